# Predicts film ratings from a user tower and a film tower that also sees the genres.
# %%
import keras
import numpy as np
import pandas as pd
from keras import layers
# %%
rng = np.random.default_rng(5)
ratings = pd.DataFrame({"userId": rng.integers(1, 24, 160), "filmId": rng.integers(0, 37, 160)})
ratings["stars"] = rng.integers(1, 6, len(ratings))
genre_table = rng.integers(0, 2, (37, 7)).astype("float32")
n_users = int(ratings.userId.max()) + 1
n_films, n_genres = genre_table.shape
train, test = ratings.iloc[:130], ratings.iloc[130:].copy()
# %%
def to_inputs(frame):
    films = frame["filmId"].to_numpy()
    return [frame["userId"].to_numpy(), films, genre_table[films]]
# %%
FACTORS = 12
user_in = keras.Input(shape=(1,), dtype="int32")
film_in = keras.Input(shape=(1,), dtype="int32")
genre_in = keras.Input(shape=(n_genres,))
user_vec = layers.Flatten()(layers.Embedding(n_users, FACTORS)(user_in))
film_vec = layers.Flatten()(layers.Embedding(n_films, 9)(film_in))
film_vec = layers.Concatenate()([film_vec, genre_in])
film_vec = layers.Dense(FACTORS, name="film_tower")(film_vec)
score = layers.Dot(axes=1)([user_vec, film_vec])
recommender = keras.Model([user_in, film_in, genre_in], score)
# %%
recommender.compile(optimizer="sgd", loss="mse")
recommender.fit(to_inputs(train), train["stars"].to_numpy(), batch_size=65, verbose=0)
# %%
predicted = recommender(to_inputs(test)).numpy().ravel()
test["error"] = test["stars"] - predicted
print(test.groupby("stars")["error"].mean())
# %%
candidates = pd.DataFrame({"userId": np.full(n_films, 4), "filmId": np.arange(n_films)})
scores = recommender(to_inputs(candidates)).numpy()[:, 0]
print(candidates.iloc[np.argsort(-scores)[:5]])
