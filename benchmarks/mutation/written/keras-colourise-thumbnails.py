# Colours grey thumbnails with an encoder, a decoder and one skip connection.
# %%
import matplotlib.pyplot as plt
import numpy as np
from tensorflow import keras
from tensorflow.keras.layers import Conv2D, Input, MaxPooling2D, UpSampling2D, concatenate
# %%
IMG_H, IMG_W = 12, 20
colour = np.random.rand(26, IMG_H, IMG_W, 3).astype("float32")
LUMA = np.array([0.299, 0.587, 0.114], dtype="float32")

def to_grey(rgb):
    return np.expand_dims(rgb @ LUMA, -1)

grey = to_grey(colour)
x_train, x_val = grey[:20], grey[20:]
y_train, y_val = colour[:20], colour[20:]
# %%
def build_colouriser():
    inp = Input((IMG_H, IMG_W, 1))
    c1 = Conv2D(6, 3, activation="relu", padding="same")(inp)
    p1 = MaxPooling2D()(c1)
    c2 = Conv2D(10, 3, activation="relu", padding="same")(p1)
    u1 = UpSampling2D()(c2)
    merged = concatenate([u1, c1])
    out = Conv2D(3, 1, activation="sigmoid")(merged)
    return keras.Model(inp, out)

net = build_colouriser()
# %%
net.compile(optimizer="sgd", loss="mae")
log = net.fit(x_train, y_train, epochs=1, batch_size=10, verbose=0)
# %%
restored = net(x_val).numpy()
mse_each = ((restored - y_val) ** 2).mean(axis=(1, 2, 3))
psnr = -10 * np.log10(mse_each)
plt.bar(range(len(x_val)), psnr)
# %%
one = net(x_val[:1]).numpy()[0]
fig, axes = plt.subplots(1, 2)
axes[0].imshow(x_val[0, :, :, 0], cmap="gray")
axes[1].imshow(one)
