# A small RealNVP flow fitted to the two moons, with a map of its density.
# %%
import math
import matplotlib.pyplot as plt
import torch
from sklearn.datasets import make_moons
from torch import nn
# %%
points, _ = make_moons(180, noise=0.06, random_state=0)
points = torch.tensor(points).float()
points = (points - points.mean(0)) / points.std(0)
# %%
class Coupling(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.st = nn.Sequential(nn.Linear(1, hidden), nn.Tanh(), nn.Linear(hidden, 2))

    def forward(self, x):
        fixed, moving = x[:, :1], x[:, 1:]
        s, t = self.st(fixed).chunk(2, dim=1)
        return torch.cat([moving * s.exp() + t, fixed], dim=1), s.sum(dim=1)

    def inverse(self, z):
        moved, kept = z.split(1, dim=1)
        scale, shift = self.st(kept).chunk(2, dim=1)
        return torch.hstack([kept, (moved - shift) / scale.exp()])

flow = nn.ModuleList([Coupling(24) for _ in range(3)])
# %%
def log_density(x):
    log_det = torch.zeros(len(x))
    for layer in flow:
        x, ld = layer(x)
        log_det += ld
    return log_det - 0.5 * (x ** 2).sum(dim=1) - math.log(2 * math.pi)

adam = torch.optim.Adam(flow.parameters(), lr=5e-3)
for i in range(12):
    nll = -log_density(points).mean()
    adam.zero_grad()
    nll.backward()
    adam.step()
# %%
gx, gy = torch.meshgrid(torch.linspace(-2, 2, 30), torch.linspace(-2, 2, 25), indexing="ij")
grid = torch.stack([gx.flatten(), gy.flatten()], dim=1)
with torch.no_grad():
    density = log_density(grid).exp().reshape(gx.shape)
    drawn = torch.randn(70, 2)
    for layer in reversed(flow):
        drawn = layer.inverse(drawn)
# %%
plt.contourf(gx, gy, density)
plt.scatter(drawn[:, 0], drawn[:, 1], c="white", s=5)
plt.show()
