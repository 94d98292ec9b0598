# Reduces a game sprite to five colours with k-means, then pastes it on a background.
# %%
import matplotlib.pyplot as plt
import numpy as np

h, w = 18, 14
yy, xx = np.mgrid[:h, :w]
sprite = np.random.randint(0, 256, (h, w, 4)).astype(np.uint8)
sprite[..., 3] = 255 * ((yy - 9) ** 2 + (xx - 7) ** 2 < 45)
sky = np.full((40, 56, 3), (0.4, 0.6, 0.9))
# %%
rgb = sprite[:, :, :3] / 255
alpha = sprite[:, :, 3] / 255
pixels = rgb.reshape(-1, 3)
# %%
def nearest(points, centres):
    gaps = np.linalg.norm(points[:, None, :] - centres[None, :, :], axis=2)
    return gaps.argmin(axis=1)

K = 5
palette = pixels[np.random.choice(len(pixels), K, replace=False)]
for sweep in range(8):
    owner = nearest(pixels, palette)
    palette = np.array([pixels[owner == k].mean(axis=0) for k in range(K)])
# %%
retro = palette[owner].reshape(h, w, 3)
mse = np.mean((retro - rgb) ** 2)
# %%
top, left = 12, 30
scene = sky.copy()
behind = scene[top:top + h, left:left + w]
a = alpha[..., None]
scene[top:top + h, left:left + w] = a * retro + (1 - a) * behind
# %%
strip = np.concatenate([retro, retro[:, ::-1]], axis=1)
handheld = scene @ np.array([0.299, 0.587, 0.114])
fig, axes = plt.subplots(1, 2)
axes[0].imshow(strip)
axes[1].imshow(handheld, cmap="gray")
