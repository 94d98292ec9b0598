# A small AlphaZero-style network learns moves and outcomes from stored Connect Four positions.
# %%
import numpy as np
import torch
from torch import nn

ROWS, COLS = 6, 7
rng = np.random.default_rng(4)
boards = rng.choice([-1, 0, 1], size=(50, ROWS, COLS), p=[0.2, 0.6, 0.2])
boards[:, 0, 3] = 0
visits = rng.dirichlet(np.ones(COLS), size=50)
winner = rng.choice([-1.0, 1.0], size=50)
# %%
def encode(board):
    planes = np.stack([board == 1, board == -1, board == 0])
    return torch.tensor(planes, dtype=torch.float32)

states = torch.stack([encode(b) for b in boards])
pi = torch.tensor(visits).float()
z = torch.tensor(winner).float()
legal = torch.tensor(boards[:, 0, :] == 0)
# %%
class PolicyValue(nn.Module):
    def __init__(self, width=10):
        super().__init__()
        self.stem = nn.Conv2d(3, width, 3, padding=1)
        self.res = nn.Conv2d(width, width, 3, padding=1)
        self.policy = nn.Linear(width * ROWS * COLS, COLS)
        self.value = nn.Linear(width, 1)

    def forward(self, s):
        h = self.stem(s).relu()
        h = (h + self.res(h)).relu()
        logits = self.policy(h.view(h.size(0), -1))
        v = self.value(h.mean(dim=(2, 3))).tanh()
        return logits, v.squeeze(1)

brain = PolicyValue()
# %%
sgd = torch.optim.SGD(brain.parameters(), lr=0.05)
for it in range(6):
    logits, v = brain(states)
    policy_loss = -(pi * logits.log_softmax(1)).sum(1).mean()
    total = policy_loss + nn.functional.mse_loss(v, z)
    sgd.zero_grad()
    total.backward()
    sgd.step()
# %%
with torch.no_grad():
    scores, outlook = brain(encode(boards[9]).unsqueeze(0))
move = scores.masked_fill(~legal[9], -1e9).argmax().item()
print("drop in column", move, "value", outlook.item())
