# My first PyTorch model: ice cream sales from the weather, first with plain tensors and then with nn.Linear.
# %%
import numpy as np
import pandas as pd
import torch
import torch.nn as nn
import matplotlib.pyplot as plt
# %%
days = 75
shop = pd.DataFrame({
    "temp": np.random.uniform(12, 34, days),
    "sun_hours": np.random.uniform(0, 12, days),
    "weekend": np.random.rand(days) < 0.3,
})
shop["sales"] = 0.4 * shop.temp + 0.2 * shop.sun_hours + 2 * shop.weekend + np.random.randn(days)
# %%
x_np = shop[["temp", "sun_hours", "weekend"]].astype(float).values
mean, std = x_np.mean(axis=0), x_np.std(axis=0)
inputs = torch.from_numpy((x_np - mean) / std).float()
targets = torch.tensor(shop["sales"].values, dtype=torch.float32).view(-1, 1)
# %%
w = torch.zeros(3, 1, requires_grad=True)
b = torch.zeros(1, requires_grad=True)
for step in range(40):
    preds = torch.mm(inputs, w) + b
    loss = ((preds - targets) ** 2).mean()
    loss.backward()
    with torch.no_grad():
        w -= 0.1 * w.grad
        b -= 0.1 * b.grad
    w.grad.zero_()
    b.grad.zero_()
# %%
model = nn.Linear(inputs.shape[1], 1)
opt = torch.optim.SGD(model.parameters(), lr=0.1)
EPOCHS = 30
losses = []
for epoch in range(EPOCHS):
    opt.zero_grad()
    cost = nn.MSELoss()(model(inputs), targets)
    cost.backward()
    opt.step()
    losses.append(cost.item())
# %%
plt.plot(range(1, EPOCHS + 1), losses)
plt.show()
tomorrow = (np.array([28.0, 9.5, 1.0]) - mean) / std
print(model(torch.tensor(tomorrow, dtype=torch.float32)).item())
