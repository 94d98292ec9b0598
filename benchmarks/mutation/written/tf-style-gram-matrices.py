# Style transfer in miniature: optimises a picture until its Gram matrices match those of a painting.
# %%
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf
# %%
photo = np.random.randint(0, 255, (18, 26, 3), dtype=np.uint8)
painting = np.random.randint(0, 255, (22, 30, 3), dtype=np.uint8)

def load(pixels):
    img = tf.cast(pixels, tf.float32) / 255.0
    return img[tf.newaxis, ...]

content_image, style_image = load(photo), load(painting)
# %%
kernels = [tf.random.normal([3, 3, 3, 8], stddev=0.2), tf.random.normal([3, 3, 8, 12], stddev=0.2)]

def extract(img):
    maps = []
    for kernel in kernels:
        img = tf.nn.relu(tf.nn.conv2d(img, kernel, strides=2, padding="SAME"))
        maps.append(img)
    return maps

def gram_matrix(fmap):
    flat = tf.reshape(fmap, [-1, fmap.shape[-1]])
    n = tf.cast(tf.shape(flat)[0], tf.float32)
    return tf.matmul(flat, flat, transpose_a=True) / n
# %%
style_targets = [gram_matrix(f) for f in extract(style_image)]
content_target = extract(content_image)[-1]

def total_loss(img):
    feats = extract(img)
    style = tf.add_n([tf.reduce_mean((gram_matrix(f) - g) ** 2) for f, g in zip(feats, style_targets)])
    content = tf.reduce_mean(tf.square(feats[-1] - content_target))
    smooth = tf.reduce_mean(tf.abs(img[:, 1:] - img[:, :-1]))
    return 50 * style + content + 0.1 * smooth
# %%
canvas = tf.Variable(content_image)
for n_step in range(6):
    with tf.GradientTape() as tape:
        value = total_loss(canvas)
    grad = tape.gradient(value, canvas)
    canvas.assign(tf.clip_by_value(canvas - 0.5 * grad, 0, 1))
# %%
side_by_side = np.hstack([photo / 255, canvas.numpy()[0]])
plt.imshow(side_by_side)
