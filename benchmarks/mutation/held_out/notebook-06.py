# A grid detector finds one bright box in each picture, written with torch's functions and a dict of weights.
# %%
import numpy as np
import pandas as pd
import torch as th
import torch.nn.functional as F

n_img, img_h, img_w, cell_px = 22, 20, 28, 4
grid_h, grid_w = img_h // cell_px, img_w // cell_px

corner = np.column_stack([np.random.randint(0, 18, n_img), np.random.randint(0, 11, n_img)])
extent = np.random.randint(5, 10, size=(n_img, 2))
boxes_xyxy = np.concatenate([corner, corner + extent], axis=1)
photos_hwc = 0.2 * np.random.rand(n_img, img_h, img_w, 3)
for photo, (x0, y0, x1, y1) in zip(photos_hwc, boxes_xyxy):
    photo[y0:y1, x0:x1] += np.array([0.8, 0.5, 0.1])

photos = th.from_numpy(np.transpose(photos_hwc, (0, 3, 1, 2))).float()
truth = th.as_tensor(boxes_xyxy, dtype=th.float32)
# %%
def anchor_grid(side=7.0):
    ys, xs = th.meshgrid(th.arange(grid_h), th.arange(grid_w), indexing="ij")
    middles = (th.stack([xs, ys], dim=-1).reshape(-1, 2) + 0.5) * cell_px
    return th.cat([middles - side / 2, middles + side / 2], dim=1)

def area(b):
    return th.prod(b[..., 2:] - b[..., :2], dim=-1)

def pairwise_iou(first, second):
    low = th.maximum(first[:, None, :2], second[:, :2])
    high = th.minimum(first[:, None, 2:], second[:, 2:])
    shared = th.prod(th.clamp(high - low, min=0), dim=2)
    return shared / (area(first)[:, None] + area(second) - shared)

def detect(w, batch):
    early = F.relu(F.conv2d(batch, w["stem"], stride=2, padding=1))
    pooled = F.max_pool2d(early, 2)
    raw = F.conv2d(pooled, w["head"], w["bias"], padding=1)
    per_cell = th.flatten(raw, start_dim=2).transpose(1, 2)
    return per_cell[:, :, 0], per_cell[:, :, 1:]

anchors = anchor_grid()
overlap = pairwise_iou(truth, anchors)
owner = th.argmax(overlap, dim=1)
positive = overlap > 0.35
offsets = (truth.unsqueeze(1) - anchors) / cell_px
# %%
w = {"stem": 0.2 * th.randn(9, 3, 3, 3), "head": 0.1 * th.randn(5, 9, 3, 3), "bias": th.zeros(5)}
for tensor in w.values():
    tensor.requires_grad_()

log = []
for it in range(12):
    objectness, deltas = detect(w, photos)
    where_loss = F.cross_entropy(objectness, owner)
    box_loss = F.smooth_l1_loss(deltas[positive], offsets[positive])
    slopes = th.autograd.grad(where_loss + box_loss, list(w.values()))
    with th.no_grad():
        for tensor, slope in zip(w.values(), slopes):
            tensor -= 0.05 * slope
    log.append((where_loss.item(), box_loss.item()))

with th.no_grad():
    objectness, deltas = detect(w, photos)
    confidence, chosen = th.max(th.softmax(objectness, dim=1), dim=1)
    guesses = anchors[chosen] + cell_px * deltas[th.arange(n_img), chosen]
    quality = th.diagonal(pairwise_iou(guesses, truth))

sure = confidence > confidence.median()
report = pd.DataFrame(guesses[sure].numpy(), columns=["x0", "y0", "x1", "y1"])
report["iou"] = quality[sure].numpy()
report.describe()
