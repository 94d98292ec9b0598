# A bidirectional GRU labels each amino acid as helix, sheet or coil, and Q3 accuracy skips the padding.
# %%
import random
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
# %%
AMINO = "ACDEFGHIKLMNPQRSTVWY"
aa2id = {a: i + 1 for i, a in enumerate(AMINO)}
proteins = ["".join(random.sample(AMINO, 20)) + "GA" * k for k in (0, 3, 1, 4, 2, 1, 3)]

def structure(p):
    return [0 if a in "AELM" else 1 if a in "VIYFW" else 2 for a in p]

residues = pad_sequence([torch.tensor([aa2id[a] for a in p]) for p in proteins], batch_first=True)
states = [torch.tensor(structure(p)) for p in proteins]
states = pad_sequence(states, batch_first=True, padding_value=-1)
# %%
class Folder(nn.Module):
    def __init__(self, n_tokens, emb=9, hid=13):
        super().__init__()
        self.emb = nn.Embedding(n_tokens, emb, padding_idx=0)
        self.gru = nn.GRU(emb, hid, batch_first=True, bidirectional=True)
        self.to_state = nn.Linear(2 * hid, 3)

    def forward(self, tokens):
        outputs, _ = self.gru(self.emb(tokens))
        return self.to_state(outputs)

folder = Folder(len(aa2id) + 1)
# %%
ce = nn.CrossEntropyLoss(ignore_index=-1)
opt = torch.optim.Adam(folder.parameters(), lr=0.03)
for ep in range(3):
    logits = folder(residues)
    loss = ce(logits.permute(0, 2, 1), states)
    opt.zero_grad()
    loss.backward()
    opt.step()
# %%
with torch.no_grad():
    guess = folder(residues).argmax(dim=-1)
real = states != -1
q3 = (guess[real] == states[real]).float().mean().item()
print("Q3:", round(q3, 3))
