# An MLP guesses a basketball player's position from box scores, with per-class accuracy.
# %%
import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from torch import nn
# %%
stats = ["points", "rebounds", "assists", "steals", "blocks", "threes", "height"]
players = pd.DataFrame(np.random.gamma(3, 2, (120, 7)), columns=stats)
players["position"] = np.tile([1, 2, 3, 4, 5], 24)
players["height"] += 180 + 4 * players["position"]
# %%
X = players[stats].to_numpy()
y = players["position"].to_numpy() - 1
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=2)
scaler = StandardScaler().fit(X_train)
X_train = torch.FloatTensor(scaler.transform(X_train))
X_test = torch.FloatTensor(scaler.transform(X_test))
y_train = torch.LongTensor(y_train)
y_test = torch.LongTensor(y_test)
# %%
mlp = nn.Sequential(
    nn.Linear(7, 32), nn.ReLU(),
    nn.Linear(32, 16), nn.ReLU(),
    nn.Linear(16, 5),
)
loss_fn = nn.CrossEntropyLoss()
opt = torch.optim.Adam(mlp.parameters(), lr=0.01)
# %%
val_curve = []
for epoch in range(10):
    opt.zero_grad()
    loss_fn(mlp(X_train), y_train).backward()
    opt.step()
    with torch.no_grad():
        val_curve.append(loss_fn(mlp(X_test), y_test).item())
# %%
predicted = mlp(X_test).argmax(1)
accuracy = (predicted == y_test).float().mean()
confusion = torch.zeros(5, 5)
for t, p in zip(y_test, predicted):
    confusion[t, p] += 1
per_position = confusion.diag() / confusion.sum(1)
