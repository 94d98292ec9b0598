# A plain RNN forecasts the daily visitors of a cafe from the two weeks before, then rolls forward.
# %%
import numpy as np
import pandas as pd
import torch
import torch.nn as nn
from sklearn.preprocessing import MinMaxScaler

look_back = 14
hidden_size = 18
# %%
dates = pd.date_range("2023-03-01", periods=110)
cafe = pd.DataFrame({"visitors": 80 + 30 * (dates.dayofweek >= 5) + np.random.normal(0, 6, 110)}, index=dates)
scaler = MinMaxScaler()
series = scaler.fit_transform(cafe[["visitors"]].values)
# %%
def create_sequences(values, length):
    xs, ys = [], []
    for i in range(len(values) - length):
        xs.append(values[i:i + length])
        ys.append(values[i + length])
    return torch.FloatTensor(np.array(xs)), torch.FloatTensor(np.array(ys))

trainX, trainY = create_sequences(series, look_back)
# %%
class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.RNN(input_size=1, hidden_size=hidden_size, num_layers=2, batch_first=True)
        self.head = nn.Linear(hidden_size, 1)

    def forward(self, x):
        h0 = torch.zeros(2, x.size(0), hidden_size)
        out, _ = self.rnn(x, h0)
        return self.head(out[:, -1, :])
# %%
rnn = Forecaster()
adam = torch.optim.Adam(rnn.parameters(), lr=0.02)
for it in range(12):
    adam.zero_grad()
    error = nn.functional.mse_loss(rnn(trainX), trainY)
    error.backward()
    adam.step()
# %%
window = trainX[-1:]
future = []
with torch.no_grad():
    for day in range(7):
        nxt = rnn(window)
        future.append(nxt.item())
        window = torch.cat([window[:, 1:], nxt.unsqueeze(1)], dim=1)
# %%
people = scaler.inverse_transform(np.array(future).reshape(-1, 1))
next_week = pd.date_range(dates[-1], periods=7)
print(pd.Series(people[:, 0], index=next_week).round())
