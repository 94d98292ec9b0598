# Finds the one bright car in a small aerial picture: a CNN predicts its box and its type.
# %%
import matplotlib.pyplot as plt
import numpy as np
import torch
import torch.nn as nn
from torch.utils.data import DataLoader, Dataset
# %%
class ParkingLot(Dataset):
    def __init__(self, n):
        self.corners = np.random.randint(0, 14, size=(n, 2))
        self.kinds = np.random.randint(0, 5, size=n)

    def __len__(self):
        return len(self.kinds)

    def __getitem__(self, i):
        x, y = self.corners[i]
        img = np.random.rand(24, 32, 3) * 0.2
        img[y:y + 6, x:x + 9] = 1.0
        box = torch.tensor([x / 32, y / 24, (x + 9) / 32, (y + 6) / 24], dtype=torch.float32)
        return torch.from_numpy(img).permute(2, 0, 1).float(), box, self.kinds[i]

loader = DataLoader(ParkingLot(30), batch_size=12, shuffle=True)
# %%
class Localiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
            nn.Conv2d(8, 14, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
        )
        self.box_head = nn.Linear(14 * 6 * 8, 4)
        self.kind_head = nn.Linear(14 * 6 * 8, 5)

    def forward(self, x):
        f = torch.flatten(self.features(x), 1)
        return self.box_head(f).sigmoid(), self.kind_head(f)
# %%
net = Localiser()
opt = torch.optim.Adam(net.parameters(), 1e-3)
for images, boxes, kinds in loader:
    pred_boxes, pred_kinds = net(images)
    loss = nn.functional.smooth_l1_loss(pred_boxes, boxes) + nn.functional.cross_entropy(pred_kinds, kinds)
    opt.zero_grad()
    loss.backward()
    opt.step()
# %%
def iou(a, b):
    top_left = torch.max(a[:, :2], b[:, :2])
    bottom_right = torch.min(a[:, 2:], b[:, 2:])
    inter = (bottom_right - top_left).clamp(min=0).prod(dim=1)
    areas = (a[:, 2:] - a[:, :2]).prod(dim=1) + (b[:, 2:] - b[:, :2]).prod(dim=1)
    return inter / (areas - inter)

print("mean IoU", iou(pred_boxes.detach(), boxes).mean().item())
# %%
picture = loader.dataset[0][0]
x1, y1, x2, y2 = net(picture.unsqueeze(0))[0][0].tolist()
plt.imshow(picture.permute(1, 2, 0))
plt.gca().add_patch(plt.Rectangle((x1 * 32, y1 * 24), (x2 - x1) * 32, (y2 - y1) * 24, fill=False))
