# A conditional GAN that learns to draw the 8x8 digit it is asked for.
# %%
import matplotlib.pyplot as plt
import torch
from sklearn.datasets import load_digits
from torch import nn, optim
# %%
nz, n_classes, emb_size, bs = 20, 10, 6, 48
data = load_digits()
imgs = torch.FloatTensor(data.images[:130]).unsqueeze(1) / 8 - 1
digit_ids = torch.LongTensor(data.target[:130])
dl = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(imgs, digit_ids), batch_size=bs)
# %%
class G(nn.Module):
    def __init__(self):
        super().__init__()
        self.label_emb = nn.Embedding(n_classes, emb_size)
        self.main = nn.Sequential(
            nn.ConvTranspose2d(nz + emb_size, 24, 4), nn.BatchNorm2d(24), nn.ReLU(),
            nn.ConvTranspose2d(24, 1, 4, stride=2, padding=1), nn.Tanh(),
        )

    def forward(self, z, c):
        z = torch.cat([z, self.label_emb(c)], 1)
        return self.main(z[:, :, None, None])

class D(nn.Module):
    def __init__(self):
        super().__init__()
        self.main = nn.Sequential(nn.Linear(64 + n_classes, 40), nn.LeakyReLU(0.2), nn.Linear(40, 1), nn.Sigmoid())

    def forward(self, img, c):
        onehot = nn.functional.one_hot(c, n_classes).float()
        return self.main(torch.cat([img.flatten(1), onehot], 1)).view(-1)
# %%
netG, netD = G(), D()
optG, optD = optim.Adam(netG.parameters(), 2e-4), optim.Adam(netD.parameters(), 2e-4)
criterion = nn.BCELoss()
# %%
for real, c in dl:
    b = real.size(0)
    valid, fake_label = torch.full((b,), 1.0), torch.zeros(b)
    fake = netG(torch.randn(b, nz), c)
    errD = criterion(netD(real, c), valid) + criterion(netD(fake.detach(), c), fake_label)
    optD.zero_grad()
    errD.backward()
    optD.step()
    errG = criterion(netD(fake, c), valid)
    optG.zero_grad()
    errG.backward()
    optG.step()
# %%
netG.eval()
samples = netG(torch.randn(n_classes, nz), torch.arange(n_classes)).detach()
plt.imshow(torch.cat(list(samples[:, 0]), dim=1), cmap="gray")
