# Hand-written self-attention over the events of a football possession predicts how it ends.
# %%
import math
import torch
import torch.nn as nn

EVENTS = ["<pad>", "pass", "carry", "cross", "duel", "dribble", "throw-in"]
OUTCOMES = ["lost", "shot", "foul"]
D_MODEL, HEADS, MAX_EVENTS = 20, 4, 16
# %%
possessions = [torch.randint(1, len(EVENTS), (n,)) for n in [6, 11, 3, 9, 8, 5, 10, 7, 4]]
events = nn.utils.rnn.pad_sequence(possessions, batch_first=True)
outcome = torch.arange(len(possessions)) % len(OUTCOMES)
# %%
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads, self.dk = heads, dim // heads
        self.qkv = nn.Linear(dim, 3 * dim)

    def forward(self, x, is_pad):
        B, T, C = x.shape
        q, k, v = [t.view(B, T, self.heads, self.dk).transpose(1, 2) for t in self.qkv(x).chunk(3, dim=-1)]
        scores = q @ k.transpose(-2, -1) / math.sqrt(self.dk)
        scores = scores.masked_fill(is_pad[:, None, None, :], -1e9)
        mixed = scores.softmax(-1) @ v
        return mixed.transpose(1, 2).contiguous().view(B, T, C)
# %%
class PossessionModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(len(EVENTS), D_MODEL)
        self.position = nn.Parameter(0.1 * torch.randn(MAX_EVENTS, D_MODEL))
        self.attend = SelfAttention(D_MODEL, HEADS)
        self.classify = nn.Linear(D_MODEL, len(OUTCOMES))

    def forward(self, ids):
        h = self.embed(ids) + self.position[:ids.size(1)]
        h = h + self.attend(h, ids == 0)
        return self.classify(h.mean(dim=1))
# %%
model = PossessionModel()
sgd = torch.optim.SGD(model.parameters(), lr=0.1)
for it in range(4):
    sgd.zero_grad()
    loss = nn.functional.cross_entropy(model(events), outcome)
    loss.backward()
    sgd.step()
# %%
shot_chance = model(events).softmax(dim=1)[:, OUTCOMES.index("shot")].detach()
