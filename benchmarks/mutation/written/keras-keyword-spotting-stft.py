# Spots spoken keywords: waveforms become spectrograms in tf.data, and a layer of our own pools over time.
# %%
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf
from tensorflow.keras import layers, models
# %%
commands = np.array(["yes", "no", "up", "down", "stop", "go"])
SAMPLES = 800
takes = [np.random.randn(np.random.randint(600, SAMPLES)) for _ in range(20)]
waves = np.array([np.pad(w, (0, SAMPLES - len(w))) for w in takes], dtype=np.float32)
said = np.arange(len(takes)) % len(commands)
# %%
def get_spectrogram(wave):
    return tf.abs(tf.signal.stft(wave, frame_length=64, frame_step=40))

specs = get_spectrogram(waves)
train_ds = tf.data.Dataset.from_tensor_slices((specs, said)).shuffle(20).batch(10)
input_shape = specs.shape[1:]
# %%
class AttentivePool(layers.Layer):
    def build(self, shape):
        self.v = self.add_weight(shape=(shape[-1], 1), initializer="glorot_uniform")

    def call(self, frames):
        focus = tf.nn.softmax(tf.matmul(frames, self.v), axis=1)
        return tf.reduce_sum(frames * focus, axis=1)
# %%
spotter = models.Sequential([
    layers.Input(shape=input_shape),
    layers.Conv1D(14, 3, activation="relu"),
    AttentivePool(),
    layers.Dense(len(commands)),
])
spotter.compile("sgd", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
# %%
spotter.fit(train_ds, epochs=1, verbose=0)
# %%
sample = get_spectrogram(waves[3])
logits = spotter(tf.expand_dims(sample, 0))
plt.bar(commands, tf.nn.softmax(logits[0]))
