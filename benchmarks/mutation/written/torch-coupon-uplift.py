# Estimates how much a coupon raises each customer's chance of buying, with one head for each arm of the trial.
# %%
import numpy as np
import pandas as pd
import torch
from torch import nn

rs = np.random.RandomState(11)
crm = pd.DataFrame({
    "recency": rs.rand(120), "spend": rs.gamma(2, 0.5, 120),
    "channel": rs.choice(["web", "app", "phone"], 120), "coupon": rs.randint(0, 2, 120),
})
crm["bought"] = (rs.rand(120) < 0.2 + 0.5 * crm.coupon * crm.recency).astype(int)
# %%
design = pd.get_dummies(crm.drop(columns=["coupon", "bought"]), dtype=float)
feats = torch.tensor(design.values, dtype=torch.float32)
arm = torch.tensor(crm["coupon"].values).unsqueeze(1)
bought = torch.tensor(crm["bought"].values, dtype=torch.float32).view(-1, 1)
# %%
class TarNet(nn.Module):
    def __init__(self, d_in, d_shared=16):
        super().__init__()
        self.shared = nn.Sequential(nn.Linear(d_in, d_shared), nn.ELU())
        self.control = nn.Linear(d_shared, 1)
        self.treated = nn.Linear(d_shared, 1)

    def forward(self, x):
        rep = self.shared(x)
        return torch.cat([self.control(rep), self.treated(rep)], dim=1)

tarnet = TarNet(feats.shape[1])
# %%
bce = nn.BCEWithLogitsLoss()
solver = torch.optim.Adam(tarnet.parameters(), lr=0.02)
for _ in range(25):
    factual = tarnet(feats).gather(1, arm)
    cost = bce(factual, bought)
    solver.zero_grad()
    cost.backward()
    solver.step()
# %%
with torch.no_grad():
    p_buy = torch.sigmoid(tarnet(feats)).numpy()
crm["uplift"] = p_buy[:, 1] - p_buy[:, 0]
by_channel = crm.groupby("channel")["uplift"].mean()
# %%
prospect = torch.tensor([[0.9, 1.4, 0.0, 0.0, 1.0]])
p_without, p_with = torch.sigmoid(tarnet(prospect))[0].tolist()
