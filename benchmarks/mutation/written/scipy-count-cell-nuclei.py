# Counts and measures the nuclei in a two-channel microscope picture with scipy.ndimage.
# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage as ndi

HEIGHT, WIDTH = 72, 96
MIN_AREA = 12
# %%
rng = np.random.default_rng(21)
seeds = np.zeros((HEIGHT, WIDTH))
seeds[rng.integers(4, HEIGHT - 4, 14), rng.integers(4, WIDTH - 4, 14)] = 9000
dapi = ndi.gaussian_filter(seeds, sigma=2.5) + rng.poisson(8, seeds.shape)
gfp = dapi * np.linspace(0.2, 1, WIDTH)
stack = np.stack([dapi, gfp]).astype(np.uint16)
# %%
def segment(channel, threshold=70):
    blurred = ndi.gaussian_filter(channel.astype(float), sigma=(1, 1))
    mask = ndi.binary_opening(blurred > threshold, structure=np.ones((3, 3)))
    labelled, count = ndi.label(mask)
    return labelled, count

labels, n_found = segment(stack[0])
# %%
ids = np.arange(1, n_found + 1)
areas = np.bincount(labels.ravel())[1:]
brightness = ndi.mean(stack[1], labels, ids)
centres = np.array(ndi.center_of_mass(labels > 0, labels, ids))
# %%
keep = areas >= MIN_AREA
table = np.column_stack([ids, areas, brightness])[keep]
pixel = np.round(centres[keep]).astype(int)
peak = stack[1, pixel[:, 0], pixel[:, 1]]
print(len(table), "nuclei, brightest centre", peak.max())
# %%
overlay = np.zeros((HEIGHT, WIDTH, 3))
overlay[..., 2] = stack[0] / stack[0].max()
outline = ndi.binary_dilation(labels > 0) & (labels == 0)
overlay[outline] = [1, 1, 0]
plt.imshow(overlay)
plt.scatter(pixel[:, 1], pixel[:, 0], s=table[:, 1], c="red")
plt.show()
