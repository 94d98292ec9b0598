# Embeds pen strokes with a triplet loss and verifies signatures against a gallery.
# %%
import numpy as np
import torch
import torch.nn.functional as F
from sklearn.metrics import roc_auc_score
from torch import nn
# %%
n_writers, per_writer, n_points = 7, 5, 36
styles = np.random.randn(n_writers, n_points, 3)
strokes = np.repeat(styles, per_writer, axis=0)
strokes = torch.tensor(strokes + 0.4 * np.random.randn(*strokes.shape), dtype=torch.float)
writer = torch.arange(n_writers).repeat_interleave(per_writer)
is_query = torch.arange(len(strokes)) % per_writer == 0
# %%
class StrokeEncoder(nn.Module):
    def __init__(self, dim=10):
        super().__init__()
        self.conv = nn.Conv1d(3, 16, kernel_size=5)
        self.proj = nn.Linear(2 * 16, dim)

    def forward(self, pen):
        h = F.relu(self.conv(pen.transpose(1, 2)))
        stats = torch.cat([h.mean(dim=2), h.std(dim=2)], dim=1)
        return F.normalize(self.proj(stats), dim=1)
# %%
def batch_hard_loss(emb, ids, margin=0.3):
    dist = 1 - emb @ emb.t()
    same = ids[:, None] == ids[None, :]
    hardest_pos = dist.masked_fill(~same, 0).amax(dim=1)
    hardest_neg = dist.masked_fill(same, 9).amin(dim=1)
    return F.relu(hardest_pos - hardest_neg + margin).mean()
# %%
embedder = StrokeEncoder()
optimiser = torch.optim.Adam(embedder.parameters(), lr=0.01)
for step in range(8):
    loss = batch_hard_loss(embedder(strokes[~is_query]), writer[~is_query])
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
# %%
with torch.no_grad():
    queries, gallery = embedder(strokes[is_query]), embedder(strokes[~is_query])
similarity = queries @ gallery.T
genuine = writer[is_query].unsqueeze(1) == writer[~is_query]
# %%
print("AUC", roc_auc_score(genuine.flatten().numpy(), similarity.flatten().numpy()))
