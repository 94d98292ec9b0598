# A two-layer LSTM over hourly vital signs, joined with age and weight, predicts sepsis.
# %%
import numpy as np
import torch
import torch.nn as nn
from sklearn.metrics import roc_auc_score
# %%
n_stays, n_hours, n_vitals = 44, 18, 5
vitals = np.random.normal([85, 120, 37, 16, 96], [12, 15, 0.6, 3, 2], (n_stays, n_hours, n_vitals))
static = np.random.randn(n_stays, 2)
septic = np.arange(n_stays) % 3 == 0
vitals[septic, -6:, 0] += 25
vitals = (vitals - vitals.mean(axis=(0, 1))) / vitals.std(axis=(0, 1))
V = torch.tensor(vitals, dtype=torch.float32)
S = torch.tensor(static).float()
Y = torch.tensor(septic).float()
# %%
class SepsisLSTM(nn.Module):
    def __init__(self, input_size, hidden_size, num_layers):
        super(SepsisLSTM, self).__init__()
        self.hidden_size, self.num_layers = hidden_size, num_layers
        self.lstm = nn.LSTM(input_size, hidden_size, num_layers, batch_first=True)
        self.fc = nn.Linear(hidden_size + 2, 1)

    def forward(self, seq, extra):
        h0 = torch.zeros(self.num_layers, seq.size(0), self.hidden_size)
        out, _ = self.lstm(seq, (h0, torch.zeros_like(h0)))
        last = out[:, -1, :]
        joined = torch.cat([last, extra], dim=1)
        return torch.sigmoid(self.fc(joined)).squeeze(1)

net = SepsisLSTM(n_vitals, 12, 2)
# %%
bce = nn.BCELoss()
optim = torch.optim.RMSprop(net.parameters(), lr=0.005)
for start in range(0, 33, 11):
    rows = slice(start, start + 11)
    loss = bce(net(V[rows], S[rows]), Y[rows])
    optim.zero_grad()
    loss.backward()
    optim.step()
# %%
net.eval()
risk = net(V[33:], S[33:]).detach().numpy()
auc = roc_auc_score(septic[33:], risk)
print("AUROC", auc)
