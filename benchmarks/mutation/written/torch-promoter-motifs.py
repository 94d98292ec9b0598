# Finds TATA boxes in one-hot DNA with a 1D convolution, then scores a point mutation.
# %%
import random
import torch
from torch import nn
import torch.nn.functional as F

BASES = "ACGT"
SEQ_LEN, N_FILTERS, WIDTH = 40, 10, 6
# %%
def make_read(promoter):
    s = "".join(random.choices(BASES, k=random.randint(44, 52)))
    return s[:12] + "TATAAA" + s[18:] if promoter else s

def encode(read):
    codes = torch.tensor([BASES.index(b) for b in read[:SEQ_LEN]])
    return F.one_hot(codes, num_classes=4).float()

is_promoter = [i % 2 for i in range(30)]
reads = [make_read(p) for p in is_promoter]
X = torch.stack([encode(r) for r in reads])
y = torch.tensor(is_promoter)
# %%
class MotifScanner(nn.Module):
    def __init__(self):
        super().__init__()
        self.scan = nn.Conv1d(4, N_FILTERS, WIDTH)
        self.out = nn.Linear(N_FILTERS, 2)

    def forward(self, onehot):
        hits = torch.relu(self.scan(onehot.transpose(1, 2)))
        best = hits.max(dim=2).values
        return self.out(best)

scanner = MotifScanner()
# %%
opt = torch.optim.Adam(scanner.parameters(), lr=0.02)
for step in range(8):
    loss = F.cross_entropy(scanner(X), y)
    opt.zero_grad()
    loss.backward()
    opt.step()
# %%
mutant = reads[1][:13] + "G" + reads[1][14:]
with torch.no_grad():
    p_wild = scanner(X[1:2]).softmax(1)[0, 1]
    p_mutant = scanner(encode(mutant).unsqueeze(0)).softmax(1)[0, 1]
effect = (p_mutant - p_wild).item()
