# An autoencoder of one-bar drum patterns, used to blend one groove into another.
# %%
import matplotlib.pyplot as plt
import torch
from torch import nn

kit = ["kick", "snare", "hat", "tom", "ride"]
STEPS, LATENT = 16, 3
density = torch.tensor([0.3, 0.2, 0.7, 0.1, 0.15])
grooves = (torch.rand(44, STEPS, len(kit)) < density).float()
# %%
encoder = nn.Sequential(nn.Flatten(), nn.Linear(STEPS * len(kit), 28), nn.Tanh(), nn.Linear(28, LATENT))
decoder = nn.Sequential(nn.Linear(LATENT, 28), nn.Tanh(), nn.Linear(28, STEPS * len(kit)))

def decode(code):
    return decoder(code).view(-1, STEPS, len(kit))
# %%
hit_rate = grooves.mean(dim=(0, 1))
loss_fn = nn.BCEWithLogitsLoss(pos_weight=(1 - hit_rate) / hit_rate)
opt = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=0.01)
# %%
curve = []
for epoch in range(6):
    for bars in grooves.split(12):
        rebuilt = decode(encoder(bars))
        loss = loss_fn(rebuilt, bars)
        opt.zero_grad()
        loss.backward()
        opt.step()
    curve.append(loss.detach())
curve = torch.stack(curve)
# %%
with torch.no_grad():
    a, b = encoder(grooves[[2, 17]])
    mix = torch.linspace(0, 1, 7).unsqueeze(1)
    blends = decode((1 - mix) * a + mix * b).sigmoid()
# %%
halfway = blends[3]
hits = {name: int((halfway[:, k] > 0.5).sum()) for k, name in enumerate(kit)}
plt.imshow(halfway.T, cmap="Greys")
plt.title("halfway between the grooves")
