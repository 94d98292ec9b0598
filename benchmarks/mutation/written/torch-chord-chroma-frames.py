# Names the chord in every frame of a song from chroma features, with one-dimensional convolutions.
# %%
import matplotlib.pyplot as plt
import torch
import torch.nn as nn
import torch.nn.functional as F

N_PITCH, N_CHORDS, N_FRAMES = 12, 7, 40
# %%
templates = torch.zeros(N_CHORDS, N_PITCH)
for c, root in enumerate([0, 2, 4, 5, 7, 9, 11]):
    templates[c, [root, (root + 4) % 12, (root + 7) % 12]] = 1
chords = torch.randint(0, N_CHORDS, (30, 5)).repeat_interleave(8, dim=1)
chroma = templates[chords] + 0.3 * torch.rand(30, N_FRAMES, N_PITCH)
chroma = chroma / chroma.sum(dim=2, keepdim=True)
# %%
inputs = chroma.permute(0, 2, 1)
x_tr, y_tr = inputs[:24], chords[:24]
x_te, y_te = inputs[24:], chords[24:]
# %%
model = nn.Sequential(
    nn.Conv1d(N_PITCH, 20, kernel_size=5, padding=2),
    nn.BatchNorm1d(20),
    nn.ReLU(),
    nn.Conv1d(20, N_CHORDS, kernel_size=1),
)
optim = torch.optim.Adam(model.parameters(), lr=0.03)
# %%
history = []
for step in range(15):
    loss = F.cross_entropy(model(x_tr), y_tr)
    optim.zero_grad()
    loss.backward()
    optim.step()
    history.append(loss.item())
# %%
model.eval()
with torch.no_grad():
    guess = model(x_te).argmax(dim=1)
frame_acc = (guess == y_te).float().mean()
changes = (guess[:, 1:] != guess[:, :-1]).sum(dim=1)
# %%
with torch.no_grad():
    posterior = model(x_te[0].unsqueeze(0)).softmax(1)[0]
plt.plot(torch.arange(N_FRAMES) * 0.25, posterior.T)
plt.xlabel("seconds")
