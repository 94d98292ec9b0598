# Tells infected from healthy red blood cells in colour crops, with a CNN and one logit.
# %%
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset
# %%
crops = np.random.randint(90, 200, size=(50, 22, 22, 3)).astype(np.uint8)
infected = np.random.randint(0, 2, 50)
crops[infected == 1, 8:12, 9:13] = 30
images = torch.from_numpy(crops).permute(0, 3, 1, 2).float() / 255
targets = torch.tensor(infected, dtype=torch.float32)
train_dl = DataLoader(TensorDataset(images[:36], targets[:36]), batch_size=12, shuffle=True)
# %%
class SmearNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 8, kernel_size=3)
        self.conv2 = nn.Conv2d(8, 14, kernel_size=3)
        self.fc1 = nn.Linear(14 * 4 * 4, 30)
        self.fc2 = nn.Linear(30, 1)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        x = torch.flatten(x, 1)
        return self.fc2(F.relu(self.fc1(x)))

model = SmearNet()
# %%
criterion = nn.BCEWithLogitsLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.002)
for epoch in range(2):
    for xb, yb in train_dl:
        optimizer.zero_grad()
        loss = criterion(model(xb), yb.unsqueeze(1))
        loss.backward()
        optimizer.step()
# %%
with torch.no_grad():
    flagged = torch.sigmoid(model(images[36:])).squeeze(1) > 0.5
sick = targets[36:].bool()
sensitivity = (flagged & sick).sum().item() / sick.sum().item()
print(f"sensitivity {sensitivity:.2f}")
