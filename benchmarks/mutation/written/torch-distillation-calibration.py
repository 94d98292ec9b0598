# Distils a wide teacher into a narrow student, then checks how well the student is calibrated.
# %%
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.datasets import make_classification
from sklearn.metrics import confusion_matrix
from torch.utils.data import DataLoader, TensorDataset, random_split
# %%
X, y = make_classification(150, 17, n_informative=8, n_classes=4, random_state=1)
full = TensorDataset(torch.from_numpy(X).float(), torch.from_numpy(y).long())
train_set, val_set = random_split(full, [110, 40])
loaders = {"train": DataLoader(train_set, 32, shuffle=True), "val": DataLoader(val_set, 16)}
# %%
def make_net(width, n_out=4):
    return torch.nn.Sequential(torch.nn.Linear(X.shape[1], width), torch.nn.ReLU(), torch.nn.Linear(width, n_out))

def fit(net, objective, epochs=2):
    opt = torch.optim.Adam(net.parameters(), 0.01)
    for _ in range(epochs):
        for inputs, targets in loaders["train"]:
            opt.zero_grad()
            objective(net(inputs), inputs, targets).backward()
            opt.step()
    return net

teacher = fit(make_net(60), lambda out, inputs, targets: F.cross_entropy(out, targets))
# %%
def kd_loss(out, inputs, targets, T=3.0):
    soft = F.softmax(teacher(inputs).detach() / T, dim=1)
    kl = F.kl_div(F.log_softmax(out / T, dim=1), soft, reduction="batchmean")
    return 0.7 * T * T * kl + 0.3 * F.cross_entropy(out, targets)

student = fit(make_net(9), kd_loss)
# %%
all_probs = []
with torch.no_grad():
    for inputs, _ in loaders["val"]:
        all_probs.append(student(inputs).softmax(1))
probs = torch.cat(all_probs)
truth = torch.tensor(y[val_set.indices])
conf, preds = probs.max(dim=1)
correct = preds == truth
print("accuracy", correct.float().mean().item())
# %%
edges = np.linspace(0, 1, 6)
rows = []
for lo, hi in zip(edges[:-1], edges[1:]):
    inside = (conf > lo) & (conf <= hi)
    rows.append([inside.sum().item(), conf[inside].mean().item(), correct[inside].float().mean().item()])
print(pd.DataFrame(rows, columns=["count", "confidence", "accuracy"]))
print(confusion_matrix(truth, preds))
