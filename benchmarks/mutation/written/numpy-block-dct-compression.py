# JPEG by hand: cut a picture into 8 x 8 blocks, quantise their cosine transforms and put it back together.
# %%
import numpy as np
from matplotlib import pyplot as plt
from scipy.fft import dctn, idctn

B = 8
# %%
rows, cols = np.mgrid[0:50, 0:75]
red = 127 + 120 * np.sin(cols / 7)
green = 5 * rows
blue = 255 * ((rows - 25) ** 2 + (cols - 40) ** 2 < 200)
photo = np.dstack([red, green, blue]).astype(np.uint8)
# %%
luma = photo @ np.array([0.299, 0.587, 0.114])
h, w = luma.shape
padded = np.pad(luma, ((0, -h % B), (0, -w % B)), mode="edge")
padded -= 127.5
# %%
def to_blocks(img):
    nr, nc = img.shape[0] // B, img.shape[1] // B
    return img.reshape(nr, B, nc, B).swapaxes(1, 2)

def from_blocks(blocks):
    nr, nc = blocks.shape[:2]
    return blocks.swapaxes(1, 2).reshape(nr * B, nc * B)

steps = 6 + 5 * np.add.outer(np.arange(B), np.arange(B))
# %%
coeffs = dctn(to_blocks(padded), axes=(2, 3), norm="ortho")
quantised = np.round(coeffs / steps)
print(f"{np.mean(quantised == 0):.0%} of the coefficients are zero")
decoded = from_blocks(idctn(quantised * steps, axes=(2, 3), norm="ortho"))
restored = decoded[:h, :w] + 127.5
# %%
mse = np.mean((restored - luma) ** 2)
print("PSNR", 10 * np.log10(255 ** 2 / mse))
fig, ax = plt.subplots(1, 3)
ax[0].imshow(photo)
ax[1].imshow(restored, cmap="gray")
ax[2].imshow(quantised[2, 4])
plt.show()
