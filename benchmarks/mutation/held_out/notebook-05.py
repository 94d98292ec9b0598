# A conditional GAN draws 12x12 tiles of three patterns. The names are Portuguese.
# %%
import matplotlib.pyplot as plt
import torch
import torch.nn as nn
from torch.utils.data import DataLoader, TensorDataset
# %%
LADO = 12
DIM_RUIDO = 9
N_TIPOS = 3
LOTE = 20
# %%
eixo = torch.linspace(-3, 3, LADO)
padroes = torch.stack([
    torch.sin(2 * eixo).unsqueeze(0).expand(LADO, LADO),
    torch.sin(2 * eixo).unsqueeze(1).expand(LADO, LADO),
    torch.cos(eixo[:, None] * eixo[None, :]),
])
tipos = torch.randint(N_TIPOS, (50,))
azulejos = padroes[tipos] + 0.1 * torch.randn(50, LADO, LADO)
# %%
imagens = torch.unsqueeze(azulejos, 1)
rotulos = nn.functional.one_hot(tipos, N_TIPOS).float()
carregador = DataLoader(TensorDataset(imagens, rotulos), batch_size=LOTE, shuffle=True)
# %%
redes = nn.ModuleDict()
redes["gerador"] = nn.Sequential(
    nn.Linear(DIM_RUIDO + N_TIPOS, 16 * 3 * 3),
    nn.Unflatten(1, (16, 3, 3)),
    nn.BatchNorm2d(16),
    nn.ReLU(),
    nn.ConvTranspose2d(16, 8, kernel_size=4, stride=2, padding=1),
    nn.ReLU(),
    nn.Upsample(scale_factor=2),
    nn.Conv2d(8, 1, kernel_size=3, padding=1),
    nn.Tanh(),
)
# %%
redes["critico"] = nn.Sequential(
    nn.Conv2d(1 + N_TIPOS, 6, kernel_size=4, stride=2, padding=1),
    nn.LeakyReLU(0.2),
    nn.Conv2d(6, 14, kernel_size=3),
    nn.AvgPool2d(2),
    nn.Flatten(),
    nn.Linear(56, 1),
    nn.Sigmoid(),
)
# %%
def gerar(condicao):
    ruido = torch.randn(len(condicao), DIM_RUIDO)
    return redes["gerador"](torch.cat([ruido, condicao], dim=1))

def julgar(figuras, condicao):
    planos = condicao.view(-1, N_TIPOS, 1, 1).repeat(1, 1, LADO, LADO)
    entrada = torch.cat([figuras, planos], dim=1)
    return redes["critico"](entrada)
# %%
perda = nn.BCELoss()
otim = {nome: torch.optim.Adam(rede.parameters(), lr=2e-3) for nome, rede in redes.items()}
historico = []

for epoca in range(3):
    for reais, condicao in carregador:
        n = reais.size(0)
        uns, zeros = torch.ones(n, 1), torch.zeros(n, 1)
        falsas = gerar(condicao)

        erro_c = perda(julgar(reais, condicao), uns) + perda(julgar(falsas.detach(), condicao), zeros)
        otim["critico"].zero_grad(); erro_c.backward(); otim["critico"].step()

        erro_g = perda(julgar(falsas, condicao), uns)
        otim["gerador"].zero_grad(); erro_g.backward(); otim["gerador"].step()
        historico.append([erro_c.item(), erro_g.item()])
# %%
redes.eval()
pedidos = torch.eye(N_TIPOS).repeat_interleave(5, dim=0)
amostras = gerar(pedidos).detach()
grelha = amostras.view(N_TIPOS, 5, LADO, LADO)
desvio = (grelha.mean(dim=1) - padroes).abs().mean()
# %%
painel = grelha.permute(0, 2, 1, 3).reshape(N_TIPOS * LADO, 5 * LADO)
plt.imshow(painel)
