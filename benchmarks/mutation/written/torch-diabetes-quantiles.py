# Quantile regression on the diabetes data, with the pinball loss and a plot of the intervals.
# %%
import matplotlib.pyplot as plt
import numpy as np
import torch
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
# %%
df = load_diabetes(as_frame=True).frame
features = df.drop(columns=["target", "sex"])
X_tr, X_te, y_tr, y_te = train_test_split(features, df["target"], test_size=0.2, random_state=3)
sx, sy = StandardScaler(), StandardScaler()
Xtr = torch.tensor(sx.fit_transform(X_tr), dtype=torch.float32)
Xte = torch.tensor(sx.transform(X_te), dtype=torch.float32)
ytr = torch.tensor(sy.fit_transform(y_tr.values.reshape(-1, 1)), dtype=torch.float32)
# %%
QUANTILES = torch.tensor([0.1, 0.5, 0.9])

def mlp(sizes):
    layers = []
    for n_in, n_out in zip(sizes[:-1], sizes[1:]):
        layers += [torch.nn.Linear(n_in, n_out), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])

def pinball(pred, target):
    err = target - pred
    return torch.maximum(QUANTILES * err, (QUANTILES - 1) * err).mean()

model = mlp([features.shape[1], 28, 14, len(QUANTILES)])
# %%
opt = torch.optim.AdamW(model.parameters(), lr=0.01)
history = []
EPOCHS = 6
for epoch in range(EPOCHS):
    total = 0
    for start in range(0, len(Xtr), 100):
        loss = pinball(model(Xtr[start:start + 100]), ytr[start:start + 100])
        opt.zero_grad()
        loss.backward()
        opt.step()
        total += loss.item()
    history.append(total)
# %%
with torch.no_grad():
    bands = model(Xte).numpy() * sy.scale_ + sy.mean_
low, mid, high = bands.T
print("coverage", np.mean((y_te.values >= low) & (y_te.values <= high)))
# %%
order = np.argsort(mid)
fig, (left, right) = plt.subplots(1, 2)
left.plot(range(1, EPOCHS + 1), history)
right.fill_between(np.arange(len(mid)), low[order], high[order], alpha=0.3)
right.plot(y_te.values[order], ".")
