# Cuts a picture of a chess board into squares and recognises the piece on each one.
# %%
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F

SYMBOLS = ".PNBRQKpnbrqk"
px = 10
glyphs = np.random.randint(0, 256, (len(SYMBOLS), px, px, 3), dtype=np.uint8)
position = np.random.randint(0, len(SYMBOLS), (8, 8))
picture = np.vstack([np.hstack([glyphs[p] for p in rank]) for rank in position])
# %%
def cut_squares(img):
    tiles = [img[r * px:(r + 1) * px, f * px:(f + 1) * px] for r in range(8) for f in range(8)]
    tiles = torch.from_numpy(np.stack(tiles)).float()
    return tiles.permute(0, 3, 1, 2)

squares = cut_squares(picture)
pieces = torch.from_numpy(position).flatten()
# %%
channel_mean = squares.mean(dim=(0, 2, 3))
squares = (squares - channel_mean.view(3, 1, 1)) / 64
# %%
class Net(nn.Module):
    def __init__(self):
        super(Net, self).__init__()
        self.conv1 = nn.Conv2d(3, 9, 3)
        self.conv2 = nn.Conv2d(9, 14, 3)
        self.fc1 = nn.Linear(14 * 2 * 2, 30)
        self.fc2 = nn.Linear(30, len(SYMBOLS))

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.relu(self.conv2(x))
        x = x.flatten(1)
        return F.log_softmax(self.fc2(F.relu(self.fc1(x))), dim=1)

network = Net()
# %%
optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
for i in range(10):
    optimizer.zero_grad()
    loss = F.nll_loss(network(squares), pieces)
    loss.backward()
    optimizer.step()
# %%
_, best = torch.max(network(squares), 1)
read_back = best.reshape(8, 8).numpy()
wrong = int((read_back != position).sum())
print("\n".join("".join(SYMBOLS[p] for p in rank) for rank in read_back))
