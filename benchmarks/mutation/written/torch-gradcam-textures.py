# Grad-CAM: shows which part of a texture a small classifier looks at.
# %%
import matplotlib.pyplot as plt
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
# %%
H, W = 20, 28
CLASSES = ["wool", "denim", "silk", "linen", "felt"]
photos = np.random.randint(0, 256, (11, H, W, 3), dtype=np.uint8)
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)

def preprocess(photo):
    t = torch.from_numpy(photo).permute(2, 0, 1) / 255
    return (t - MEAN) / 0.25

batch = torch.stack([preprocess(p) for p in photos])
# %%
def block(cin, cout):
    return nn.Sequential(nn.Conv2d(cin, cout, 3, stride=2, padding=1), nn.BatchNorm2d(cout), nn.ReLU())

clf = nn.Sequential(
    block(3, 6),
    block(6, 16),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(16, len(CLASSES)),
).eval()
predicted = clf(batch).argmax(dim=1)
# %%
saved = {}

def keep(module, inputs, output):
    if output.requires_grad:
        output.retain_grad()
    saved["maps"] = output

handle = clf[1].register_forward_hook(keep)
# %%
def grad_cam(x, class_idx):
    logits = clf(x[None])
    logits[0, class_idx].backward()
    maps = saved["maps"]
    alpha = maps.grad.mean(dim=(2, 3), keepdim=True)
    cam = F.relu((alpha * maps).sum(dim=1, keepdim=True))
    cam = F.interpolate(cam, size=(H, W), mode="bilinear")
    return (cam / (cam.max() + 1e-8)).squeeze().detach().numpy()

heat = grad_cam(batch[2], predicted[2])
# %%
coloured = plt.cm.jet(heat)[..., :3]
plt.imshow(0.5 * coloured + 0.5 * photos[2] / 255)
plt.title(CLASSES[predicted[2]])
handle.remove()
