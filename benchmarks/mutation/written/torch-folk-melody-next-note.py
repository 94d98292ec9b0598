# An LSTM reads pitches and durations of a folk tune and continues it note by note.
# %%
import numpy as np
import torch
from torch import nn

hp = dict(context=10, embed=6, hidden=24, layers=2)
scale = np.array([60, 62, 64, 65, 67, 69, 71, 72, 74])
tune = scale[np.cumsum(np.random.randint(-1, 2, 90)) % 9]
beats = np.random.choice([0.5, 1.0, 2.0], 90)
# %%
pitches, codes = np.unique(tune, return_inverse=True)
starts = range(len(codes) - hp["context"])
notes = torch.tensor(np.array([codes[s:s + hp["context"]] for s in starts]))
durs = torch.tensor(np.array([beats[s:s + hp["context"]] for s in starts]), dtype=torch.float32)
following = torch.tensor(codes[hp["context"]:])
# %%
class Composer(nn.Module):
    def __init__(self, vocab):
        super().__init__()
        self.emb = nn.Embedding(vocab, hp["embed"])
        self.lstm = nn.LSTM(hp["embed"] + 1, hp["hidden"], hp["layers"], batch_first=True)
        self.fc = nn.Linear(hp["hidden"], vocab)

    def forward(self, n, d):
        x = torch.cat([self.emb(n), d.unsqueeze(2)], dim=2)
        h0 = torch.zeros(hp["layers"], x.size(0), hp["hidden"])
        out, _ = self.lstm(x, (h0, torch.zeros_like(h0)))
        return self.fc(out[:, -1])

composer = Composer(len(pitches))
# %%
opt = torch.optim.RMSprop(composer.parameters(), lr=0.01)
for epoch in range(4):
    nll = nn.functional.cross_entropy(composer(notes, durs), following)
    opt.zero_grad()
    nll.backward()
    opt.step()
# %%
window, rhythm = notes[-1:], durs[-1:]
made = []
with torch.no_grad():
    for _ in range(5):
        nxt = composer(window, rhythm).argmax(dim=1, keepdim=True)
        window = torch.cat((window[:, 1:], nxt), dim=1)
        made.append(nxt.item())
melody = pitches[made]
