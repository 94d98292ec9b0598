# Forecasts three weeks of takings for a chain of shops from the last eight weeks and the floor area.
# %%
import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import StandardScaler
from torch.utils.data import DataLoader, TensorDataset
# %%
shops = ["Leeds", "York", "Hull", "Derby", "Bath"]
season = 100 + 20 * np.sin(np.arange(36) / 3)
sales = pd.DataFrame({s: season * (1 + i / 4) + np.random.randn(36) for i, s in enumerate(shops)})
area = np.array([0.4, 0.6, 0.7, 0.9, 1.2])
scaler = StandardScaler()
scaled = scaler.fit_transform(sales)
# %%
LOOKBACK, HORIZON = 8, 3
rows, ahead = [], []
for j in range(len(shops)):
    for t in range(LOOKBACK, len(scaled) - HORIZON + 1):
        rows.append(np.append(scaled[t - LOOKBACK:t, j], area[j]))
        ahead.append(scaled[t:t + HORIZON, j])
X = torch.from_numpy(np.array(rows)).float()
Y = torch.from_numpy(np.array(ahead)).float()
train_dl = DataLoader(TensorDataset(X, Y), batch_size=32, shuffle=True)
# %%
net = torch.nn.Sequential(
    torch.nn.Linear(LOOKBACK + 1, 20),
    torch.nn.GELU(),
    torch.nn.Linear(20, HORIZON),
)
week_weight = torch.tensor([1.0, 0.7, 0.5])
# %%
adam = torch.optim.Adam(net.parameters(), 0.01)
running = 0.0
for epoch in range(3):
    for xb, yb in train_dl:
        err = ((net(xb) - yb).abs() * week_weight).mean()
        adam.zero_grad()
        err.backward()
        adam.step()
        running += err.item()
# %%
latest = np.hstack([scaled[-LOOKBACK:].T, area.reshape(-1, 1)])
raw = net(torch.tensor(latest, dtype=torch.float32)).detach().numpy()
# %%
forecast = pd.DataFrame(scaler.inverse_transform(raw.T), columns=shops)
forecast["week"] = np.arange(36, 36 + HORIZON)
print(forecast.round(1))
