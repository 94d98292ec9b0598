# Two stacked GRUs forecast the next three glucose readings from a monitor and an insulin log.
# %%
import keras
import numpy as np
import pandas as pd
from sklearn.preprocessing import MinMaxScaler
# %%
log = pd.DataFrame({"glucose": 120 + 35 * np.sin(np.arange(56) / 5), "insulin": np.random.rand(56)})
sugar_scaler = MinMaxScaler()
log["scaled"] = sugar_scaler.fit_transform(log[["glucose"]]).ravel()
data = log[["scaled", "insulin"]].to_numpy("float32")
# %%
LOOKBACK, AHEAD = 5, 3
past, future = [], []
for end in range(LOOKBACK, len(data) - AHEAD + 1):
    past.append(data[end - LOOKBACK:end])
    future.append(data[end:end + AHEAD, 0])
past, future = np.array(past), np.array(future)
# %%
inp = keras.Input((LOOKBACK, 2))
h = keras.layers.GRU(7, return_sequences=True, unroll=True)(inp)
h = keras.layers.GRU(4, unroll=True)(h)
out = keras.layers.Dense(AHEAD)(h)
forecaster = keras.Model(inp, out)
forecaster.compile("sgd", "mae", run_eagerly=True)
# %%
fit_loss = forecaster.train_on_batch(past[:40], future[:40])
# %%
def to_mg_dl(values):
    return sugar_scaler.inverse_transform(values.reshape(-1, 1)).reshape(values.shape)

forecast = to_mg_dl(forecaster(past[40:]).numpy())
measured = to_mg_dl(future[40:])
rmse_by_step = np.sqrt(((forecast - measured) ** 2).mean(axis=0))
# %%
latest = data[-LOOKBACK:][np.newaxis]
next_readings = to_mg_dl(forecaster(latest).numpy())[0]
