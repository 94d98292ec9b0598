# Scores sleep stages from three EEG channels and evaluates the network batch by batch.
# %%
import numpy as np
import torch
from sklearn.metrics import cohen_kappa_score
from torch import nn
from torch.utils.data import DataLoader, Dataset, random_split
# %%
class Night(Dataset):
    def __init__(self, n_epochs=52, samples=60):
        self.stage = np.arange(n_epochs) % 5
        self.eeg = np.random.randn(n_epochs, samples, 3) * (1 + self.stage[:, None, None])

    def __len__(self):
        return len(self.eeg)

    def __getitem__(self, i):
        window = torch.tensor(self.eeg[i].T, dtype=torch.float)
        return window, self.stage[i]

night = Night()
train_set, val_set = random_split(night, [35, 17])
train_loader = DataLoader(train_set, batch_size=10, shuffle=True)
val_loader = DataLoader(val_set, batch_size=10)
# %%
stager = nn.Sequential(
    nn.Conv1d(3, 8, kernel_size=7), nn.BatchNorm1d(8), nn.ReLU(), nn.MaxPool1d(3),
    nn.Conv1d(8, 12, kernel_size=5), nn.ReLU(), nn.MaxPool1d(2),
    nn.Flatten(), nn.Linear(12 * 7, 5),
)
# %%
opt = torch.optim.SGD(stager.parameters(), lr=0.02, momentum=0.9)
for signal, stage in train_loader:
    opt.zero_grad()
    nn.functional.cross_entropy(stager(signal), stage).backward()
    opt.step()
# %%
@torch.no_grad()
def collect(model, loader):
    model.eval()
    scores, truth = [], []
    for signal, stage in loader:
        scores.append(model(signal))
        truth.append(stage)
    return torch.cat(scores), torch.cat(truth)

val_scores, val_truth = collect(stager, val_loader)
val_pred = val_scores.argmax(dim=1)
# %%
kappa = cohen_kappa_score(val_truth.numpy(), val_pred.numpy())
print(f"kappa = {kappa:.2f}")
