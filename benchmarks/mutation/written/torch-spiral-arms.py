# Classifies three spiral arms made with NumPy, and draws what the network has learnt.
# %%
import numpy as np
import torch
from torch import nn
from matplotlib import pyplot as plt

hp = {"points": 70, "arms": 3, "hidden": 24, "lr": 0.03, "epochs": 60}
# %%
N, K = hp["points"], hp["arms"]
X = np.zeros((N * K, 2), dtype="float32")
y = np.zeros(N * K, dtype="int64")
for arm in range(K):
    ix = slice(N * arm, N * (arm + 1))
    r = np.linspace(0.05, 1, N)
    theta = np.linspace(4 * arm, 4 * (arm + 1), N) + 0.2 * np.random.randn(N)
    X[ix] = np.stack([r * np.sin(theta), r * np.cos(theta)], axis=1)
    y[ix] = arm
# %%
order = np.random.permutation(len(X))
X_t, y_t = torch.from_numpy(X[order]), torch.from_numpy(y[order])
X_train, y_train = X_t[:160], y_t[:160]
X_test, y_test = X_t[160:], y_t[160:]
# %%
model_0 = nn.Sequential(
    nn.Linear(in_features=2, out_features=hp["hidden"]),
    nn.BatchNorm1d(hp["hidden"]),
    nn.ReLU(),
    nn.Linear(in_features=hp["hidden"], out_features=K),
)
loss_fn = nn.CrossEntropyLoss()
optimizer = torch.optim.Adam(model_0.parameters(), lr=hp["lr"])

def accuracy_fn(y_true, y_pred):
    return torch.eq(y_true, y_pred).sum().item() / len(y_true)
# %%
for epoch in range(hp["epochs"]):
    y_logits = model_0(X_train)
    loss = loss_fn(y_logits, y_train)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
# %%
model_0.eval()
xx, yy = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(-1, 1, 33))
grid = torch.from_numpy(np.column_stack((xx.ravel(), yy.ravel()))).float()
with torch.inference_mode():
    test_pred = model_0(X_test).argmax(dim=1)
    zz = model_0(grid).argmax(dim=1)
# %%
print("test accuracy", accuracy_fn(y_test, test_pred))
plt.contourf(xx, yy, zz.reshape(xx.shape), alpha=0.3)
plt.scatter(X[:, 0], X[:, 1], c=y, s=12)
plt.show()
