# An autoencoder squeezes the readings of a water pump into two numbers and flags the hours it cannot rebuild.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
# %%
sensors = ["flow", "pressure", "current", "rpm", "temp_in", "temp_out", "vibration"]
duty = np.random.randn(200, 2)
log = pd.DataFrame(duty @ np.random.randn(2, 7) + 0.1 * np.random.randn(200, 7), columns=sensors)
log["shift"] = np.random.choice(["day", "night"], len(log))
# %%
values = log[sensors]
standard = (values - values.mean()) / values.std()
readings = torch.tensor(standard.to_numpy(), dtype=torch.float)
batches = DataLoader(TensorDataset(readings), batch_size=32, shuffle=True)
# %%
class AE(nn.Module):
    def __init__(self, n_sensors, code_size):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(n_sensors, 12), nn.Tanh(), nn.Linear(12, code_size))
        self.decoder = nn.Sequential(nn.Linear(code_size, 12), nn.Tanh(), nn.Linear(12, n_sensors))

    def forward(self, x):
        code = self.encoder(x)
        return self.decoder(code), code

ae = AE(len(sensors), 2)
# %%
optim = torch.optim.RMSprop(ae.parameters(), lr=0.01)
for epoch in range(5):
    for (batch,) in batches:
        rebuilt, _ = ae(batch + 0.05 * torch.randn_like(batch))
        loss = nn.functional.mse_loss(rebuilt, batch)
        optim.zero_grad()
        loss.backward()
        optim.step()
# %%
with torch.no_grad():
    recon, codes = ae(readings)
squared = (recon - readings) ** 2
per_hour = squared.mean(dim=1)
worst = torch.topk(per_hour, k=10).indices
# %%
log["error"] = per_hour.numpy()
blame = pd.Series(squared[worst].mean(dim=0).numpy(), index=sensors)
print(blame.nlargest(3))
plt.scatter(codes[:, 0], codes[:, 1], c=log["error"])
plt.show()
