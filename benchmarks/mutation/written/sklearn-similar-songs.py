# A content-based song recommender: scaled audio features plus genre, searched with nearest neighbours.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
# %%
rng = np.random.default_rng(9)
AUDIO = ["tempo", "energy", "dance", "loudness", "valence"]
songs = pd.DataFrame(rng.normal([120, 0.6, 0.5, -8, 0.5], [25, 0.2, 0.2, 3, 0.2], (130, 5)), columns=AUDIO)
songs["genre"] = rng.choice(["folk", "jazz", "metal", "pop"], len(songs))
songs["title"] = [f"Track {i}" for i in range(len(songs))]
songs = songs[songs["tempo"] > 90].reset_index(drop=True)
# %%
mms = MinMaxScaler()
ohe = OneHotEncoder(sparse_output=False)
audio_part = mms.fit_transform(songs[AUDIO])
genre_part = ohe.fit_transform(songs[["genre"]])
# %%
catalogue = np.concatenate([audio_part, 0.5 * genre_part], axis=1)
column_names = AUDIO + list(ohe.categories_[0])
index = NearestNeighbors(n_neighbors=6, metric="cosine").fit(catalogue)
# %%
def more_like(title):
    row = songs.index[songs["title"] == title][0]
    distances, neighbours = index.kneighbors(catalogue[row].reshape(1, -1))
    found = songs.iloc[neighbours[0][1:]][["title", "genre"]]
    return found.assign(distance=distances[0][1:])

print(more_like(songs["title"].iloc[-1]))
# %%
liked = [2, 19, 57]
taste = catalogue[liked].mean(axis=0, keepdims=True)
match = cosine_similarity(catalogue, taste)
songs["match"] = match[:, 0]
print(songs.nlargest(5, "match")[["title", "match"]])
# %%
plt.bar(column_names, taste[0])
plt.xticks(rotation=45)
plt.title("My taste")
plt.show()
