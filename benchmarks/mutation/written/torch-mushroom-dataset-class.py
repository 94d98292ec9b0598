# Edible or poisonous? A custom Dataset over a DataFrame, a DataLoader and a small binary classifier.
# %%
import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, random_split

BATCH_SIZE = 16
# %%
traits = {"cap": ["bell", "flat", "convex"], "odor": ["almond", "foul", "none", "spicy"], "ring": ["one", "two"]}
shrooms = pd.DataFrame({name: np.random.choice(options, 150) for name, options in traits.items()})
shrooms["poisonous"] = shrooms["odor"].isin(["foul", "spicy"]).astype(int)
# %%
class MushroomData(Dataset):
    def __init__(self, frame):
        self.x = pd.get_dummies(frame.drop(columns="poisonous")).to_numpy(dtype=np.float32)
        self.y = frame["poisonous"].to_numpy(dtype=np.float32)

    def __len__(self):
        return len(self.y)

    def __getitem__(self, i):
        return torch.tensor(self.x[i]), torch.tensor(self.y[i])

full = MushroomData(shrooms)
train_set, val_set = random_split(full, [115, 35])
train_dl = DataLoader(train_set, batch_size=BATCH_SIZE, shuffle=True)
val_dl = DataLoader(val_set, batch_size=BATCH_SIZE)
# %%
n_inputs = full.x.shape[1]
net = nn.Sequential(nn.Linear(n_inputs, 20), nn.ReLU(), nn.Linear(20, 1))
criterion = nn.BCEWithLogitsLoss()
optimizer = torch.optim.Adam(net.parameters(), lr=0.02)
# %%
for epoch in range(4):
    for xb, yb in train_dl:
        out = net(xb).squeeze(1)
        loss = criterion(out, yb)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
# %%
chances, truths = [], []
with torch.no_grad():
    for traits_batch, label_batch in val_dl:
        chances.append(torch.sigmoid(net(traits_batch)).flatten())
        truths.append(label_batch)
correct = (torch.cat(chances) > 0.5) == torch.cat(truths)
print("accuracy", correct.float().mean().item())
