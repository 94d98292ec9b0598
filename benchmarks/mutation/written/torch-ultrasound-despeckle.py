# A convolutional autoencoder removes speckle from ultrasound patches and reports the PSNR.
# %%
import matplotlib.pyplot as plt
import torch
import torch.nn as nn
from torch.utils.data import DataLoader, TensorDataset

H, W = 24, 32
# %%
depth_fade = torch.linspace(1.0, 0.4, H).view(H, 1)
tissue = (0.5 + 0.3 * torch.rand(20, 1, 1)) * depth_fade * torch.ones(H, W)
tissue[:, 9:15, 10:20] = 0.1
clean = tissue.unsqueeze(1)
speckled = (clean * (1 + 0.3 * torch.randn_like(clean))).clamp(0, 1)
pairs = DataLoader(TensorDataset(speckled, clean), batch_size=8)
# %%
class Despeckler(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(
            nn.Conv2d(1, 6, 3, stride=2, padding=1), nn.ReLU(),
            nn.Conv2d(6, 12, 3, stride=2, padding=1), nn.ReLU())
        self.up = nn.Sequential(
            nn.ConvTranspose2d(12, 6, 2, stride=2), nn.ReLU(),
            nn.ConvTranspose2d(6, 1, 3, stride=2, padding=1, output_padding=1), nn.Sigmoid())

    def forward(self, img):
        return self.up(self.down(img))

ae = Despeckler()
# %%
l1 = nn.L1Loss()
optimiser = torch.optim.Adam(ae.parameters(), 5e-3)
running = 0.0
for noisy, wanted in pairs:
    err = l1(ae(noisy), wanted)
    optimiser.zero_grad()
    err.backward()
    optimiser.step()
    running += err.item()
# %%
with torch.no_grad():
    restored = ae(speckled)
mse = ((restored - clean) ** 2).mean(dim=(1, 2, 3))
psnr = -10 * torch.log10(mse)
mean_psnr = psnr.mean().item()
# %%
plt.imshow(restored[3].squeeze(), cmap="gray")
