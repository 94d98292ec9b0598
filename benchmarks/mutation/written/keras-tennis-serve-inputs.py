# Predicts where a tennis serve goes from the server's identity and the state of the match.
# %%
import keras
import numpy as np
import pandas as pd
from keras.layers import Concatenate, Dense, Embedding, Flatten, Input
# %%
n = 54
serves = pd.DataFrame({
    "server": np.arange(n) % 9,
    "speed": np.random.normal(185, 12, n) / 200,
    "second_serve": np.random.randint(0, 2, n),
    "deuce_side": np.random.randint(0, 2, n),
    "break_point": np.random.randint(0, 2, n),
    "zone": np.random.choice(["body", "T", "wide"], n),
})
# %%
state_cols = ["speed", "second_serve", "deuce_side", "break_point"]
who = serves[["server"]].values
state = serves[state_cols].values.astype("float32")
zone, zone_names = pd.factorize(serves["zone"])
# %%
who_in = Input(shape=(1,), dtype="int32")
state_in = Input(shape=(len(state_cols),))
style = Embedding(serves["server"].nunique(), 5)(who_in)
style = Flatten()(style)
both = Concatenate()([style, state_in])
hidden = Dense(12, activation="relu")(both)
zone_out = Dense(len(zone_names), activation="softmax")(hidden)
model = keras.Model([who_in, state_in], zone_out)
model.compile(optimizer="sgd", loss="sparse_categorical_crossentropy", run_eagerly=True)
# %%
model.fit([who[:42], state[:42]], zone[:42], batch_size=42, epochs=1, verbose=0)
# %%
held_out = model([who[42:], state[42:]]).numpy()
hit_rate = np.mean(held_out.argmax(axis=1) == zone[42:])
# %%
big_point = np.array([[0.98, 0, 1, 1]], dtype="float32")
odds = model([np.array([[3]]), big_point]).numpy()[0]
print(dict(zip(zone_names, odds)))
