# Predicts several side effects at once from a drug's fingerprint and dose, with Monte Carlo dropout.
# %%
import numpy as np
import pandas as pd
import torch
import torch.nn as nn

effects = ["nausea", "rash", "headache", "dizziness", "insomnia", "fatigue"]
n_drugs, n_bits = 64, 48
# %%
bits = (np.random.rand(n_drugs, n_bits) < 0.3).astype(int)
dose_mg = np.random.uniform(5, 200, n_drugs)
reported = bits[:, :6] | bits[:, 6:12]
features = np.hstack([bits, np.log10(dose_mg).reshape(-1, 1)])
x = torch.as_tensor(features, dtype=torch.float32)
t = torch.as_tensor(reported).float()
x_fit, t_fit, x_val, t_val = x[:50], t[:50], x[50:], t[50:]
# %%
def make_mlp(sizes, p=0.2):
    layers = []
    for a, b in zip(sizes[:-2], sizes[1:-1]):
        layers += [nn.Linear(a, b), nn.ReLU(), nn.Dropout(p)]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))

net = make_mlp([n_bits + 1, 28, 16, len(effects)])
# %%
positives = t_fit.sum(dim=0)
criterion = nn.BCEWithLogitsLoss(pos_weight=(len(t_fit) - positives) / positives)
opt = torch.optim.AdamW(net.parameters(), lr=0.01)
for epoch in range(6):
    loss = criterion(net(x_fit), t_fit)
    opt.zero_grad()
    loss.backward()
    opt.step()
# %%
with torch.no_grad():
    draws = torch.stack([net(x_val).sigmoid() for _ in range(9)])
mean_prob = draws.mean(0)
doubt = draws.std(0)
# %%
called = mean_prob > 0.5
true_pos = (called & t_val.bool()).sum(0)
recall = true_pos / t_val.sum(0).clamp(min=1)
report = pd.DataFrame({"recall": recall.numpy(), "doubt": doubt.mean(0).numpy()}, index=effects)
print(report)
