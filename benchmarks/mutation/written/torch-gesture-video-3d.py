# Recognises hand gestures in short grey clips with 3D convolutions and mixup.
# %%
import numpy as np
import torch
import torch.nn as nn
# %%
NUM_FRAMES = 6
GESTURES = ("wave", "pinch", "swipe", "fist", "point")
recordings = [np.random.rand(np.random.randint(9, 20), 16, 20).astype("float32") for _ in range(14)]
gesture_of = torch.arange(14) % len(GESTURES)

def sampleFrames(video):
    picks = np.linspace(0, len(video) - 1, NUM_FRAMES).astype(int)
    return video[picks]

clips = torch.from_numpy(np.stack([sampleFrames(v) for v in recordings]))
clips = clips.unsqueeze(1)
# %%
class GestureNet(nn.Module):
    def __init__(self, numClasses):
        super(GestureNet, self).__init__()
        self.conv1 = nn.Conv3d(1, 4, kernel_size=3, padding=1)
        self.conv2 = nn.Conv3d(4, 12, kernel_size=3, padding=1)
        self.pool = nn.MaxPool3d((1, 2, 2))
        self.gru = nn.GRU(12 * 4 * 5, 26, batch_first=True)
        self.fc = nn.Linear(26, numClasses)

    def forward(self, x):
        x = self.pool(torch.relu(self.conv1(x)))
        x = self.pool(torch.relu(self.conv2(x)))
        x = x.transpose(1, 2).flatten(2)
        out, _ = self.gru(x)
        return self.fc(out[:, -1])
# %%
def mixup(x, y, lam=0.8):
    perm = torch.randperm(x.size(0))
    soft = nn.functional.one_hot(y, num_classes=len(GESTURES)).float()
    return lam * x + (1 - lam) * x[perm], lam * soft + (1 - lam) * soft[perm]
# %%
model = GestureNet(len(GESTURES))
optimizer = torch.optim.RMSprop(model.parameters(), lr=1e-3)
criterion = nn.CrossEntropyLoss()
for xb, yb in zip(clips.split(4), gesture_of.split(4)):
    mixed, softTargets = mixup(xb, yb)
    optimizer.zero_grad()
    criterion(model(mixed), softTargets).backward()
    optimizer.step()
# %%
top2 = model(clips).topk(2, dim=1).indices
hits = (top2 == gesture_of[:, None]).any(dim=1)
print(f"top-2 accuracy: {hits.float().mean():.2f}")
