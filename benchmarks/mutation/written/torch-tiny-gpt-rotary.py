# A one-block character model with rotary positions and top-k sampling.
# %%
from types import SimpleNamespace
import torch
import torch.nn as nn
from torch.nn import functional as F
# %%
cfg = SimpleNamespace(block_size=12, n_embd=40, n_head=4, batch_size=6)
text = "she sells sea shells by the sea shore and the shells she sells are surely seashells " * 3
chars = sorted(set(text))
data = torch.tensor([chars.index(ch) for ch in text])

def get_batch():
    ix = torch.randint(len(data) - cfg.block_size - 1, (cfg.batch_size,))
    x = torch.stack([data[i:i + cfg.block_size] for i in ix])
    y = torch.stack([data[i + 1:i + cfg.block_size + 1] for i in ix])
    return x, y
# %%
def rotate(x):
    T, d = x.shape[-2:]
    angles = torch.outer(torch.arange(T), 1e4 ** (-torch.arange(0, d, 2) / d))
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * angles.cos() - b * angles.sin(), a * angles.sin() + b * angles.cos()], dim=-1)
# %%
class TinyGPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.wte = nn.Embedding(len(chars), cfg.n_embd)
        self.qkv = nn.Linear(cfg.n_embd, 3 * cfg.n_embd)
        self.lm_head = nn.Linear(cfg.n_embd, len(chars))
        self.register_buffer("tril", torch.tril(torch.ones(cfg.block_size, cfg.block_size)))

    def forward(self, idx):
        x = self.wte(idx)
        B, T, C = x.shape
        q, k, v = [t.view(B, T, cfg.n_head, -1).transpose(1, 2) for t in self.qkv(x).split(C, dim=2)]
        att = rotate(q) @ rotate(k).transpose(-2, -1) / q.size(-1) ** 0.5
        att = att.masked_fill(self.tril[:T, :T] == 0, float("-inf")).softmax(-1)
        x = x + (att @ v).transpose(1, 2).reshape(B, T, C)
        return self.lm_head(x)
# %%
m = TinyGPT()
optimizer = torch.optim.AdamW(m.parameters(), lr=1e-2)
for it in range(5):
    xb, yb = get_batch()
    loss = F.cross_entropy(m(xb).flatten(0, 1), yb.flatten())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
# %%
out = data[:3].view(1, -1)
for _ in range(15):
    top = m(out[:, -cfg.block_size:])[:, -1].topk(5)
    choice = top.indices.gather(1, torch.multinomial(top.values.softmax(-1), 1))
    out = torch.cat((out, choice), dim=1)
print("".join(chars[i] for i in out[0]))
