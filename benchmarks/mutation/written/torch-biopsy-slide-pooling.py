# Attention pooling over the tiles of a biopsy slide gives one tumour grade per slide.
# %%
import torch
import torch.nn as nn
import torch.nn.functional as F

config = {"slides": 15, "tiles": 11, "px": 8, "embed": 18, "att": 7, "grades": 4}
# %%
slides = torch.rand(config["slides"], config["tiles"], 3, config["px"], config["px"])
grade = torch.arange(config["slides"]) % config["grades"]
slides[:, 2] += 0.2 * grade.view(-1, 1, 1, 1)
grade_weights = torch.tensor([1.0, 1.0, 2.0, 3.0])
# %%
class SlideGrader(nn.Module):
    def __init__(self, cfg):
        super().__init__()
        self.tile_cnn = nn.Sequential(nn.Conv2d(3, cfg["embed"], 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1))
        self.score = nn.Sequential(nn.Linear(cfg["embed"], cfg["att"]), nn.Tanh(), nn.Linear(cfg["att"], 1))
        self.head = nn.Linear(cfg["embed"], cfg["grades"])

    def forward(self, bag):
        b, n, c, h, w = bag.shape
        feats = self.tile_cnn(bag.reshape(b * n, c, h, w))
        feats = feats.view(b, n, -1)
        alpha = F.softmax(self.score(feats), dim=1)
        pooled = torch.bmm(alpha.transpose(1, 2), feats).squeeze(1)
        return self.head(pooled), alpha.squeeze(-1)

grader = SlideGrader(config)
# %%
optimizer = torch.optim.Adam(grader.parameters(), lr=0.01)
losses = []
for idx in torch.randperm(config["slides"]).split(5):
    logits, _ = grader(slides[idx])
    loss = F.cross_entropy(logits, grade[idx], weight=grade_weights)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
# %%
with torch.no_grad():
    slide_logits, attention = grader(slides[6:7])
top_tiles = attention[0].topk(3).indices
suspicious = slides[6][top_tiles]
