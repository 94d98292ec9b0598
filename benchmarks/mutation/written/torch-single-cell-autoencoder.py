# A denoising autoencoder embeds single-cell RNA counts, and the cells are plotted in the latent space.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from torch import nn
# %%
rng = np.random.default_rng(4)
genes = [f"gene{i}" for i in range(45)]
kind = rng.integers(0, 3, 70)
cells = pd.DataFrame(rng.poisson(rng.gamma(2, 2, (3, 45))[kind]), columns=genes)
cells["cell_type"] = np.array(["T", "B", "NK"])[kind]
# %%
counts = cells[genes].values
depth = counts.sum(axis=1, keepdims=True)
expr = torch.from_numpy(np.log1p(100 * counts / depth)).float()
# %%
hp = dict(n_in=expr.shape[1], hidden=20, latent=2)
encoder = nn.Sequential(
    nn.Linear(hp["n_in"], hp["hidden"]),
    nn.BatchNorm1d(hp["hidden"]),
    nn.ELU(),
    nn.Linear(hp["hidden"], hp["latent"]),
)
decoder = nn.Sequential(
    nn.Linear(hp["latent"], hp["hidden"]),
    nn.ELU(),
    nn.Linear(hp["hidden"], hp["n_in"]),
)
# %%
adam = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=1e-2)
for _ in range(3):
    for batch in expr.split(25):
        noisy = batch + 0.2 * torch.randn_like(batch)
        mse = nn.functional.mse_loss(decoder(encoder(noisy)), batch)
        adam.zero_grad()
        mse.backward()
        adam.step()
# %%
encoder.eval()
with torch.no_grad():
    z = encoder(expr)
    cell_error = (decoder(z) - expr).pow(2).mean(dim=1)
# %%
cells["error"] = cell_error.numpy()
plt.scatter(z[:, 0], z[:, 1], c=kind)
