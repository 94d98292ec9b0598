# Separates the notes of a synthetic tune by factorising its spectrogram.
# %%
import numpy as np
import matplotlib.pyplot as plt
# %%
SR = 2000
FRAME = 128
HOP = 50
N_BANDS = 20
RANK = 3
# %%
t = np.arange(3000) / SR
pitches = np.array([220.0, 330.0, 523.0])
# %%
tones = np.sin(2 * np.pi * np.outer(t, pitches))
# %%
score = np.random.rand(12, 3) > 0.5
gates = np.repeat(score, 250, axis=0)
# %%
audio = np.sum(np.multiply(tones, gates), axis=1) + 0.02 * np.random.randn(len(t))
# %%
emphasised = np.append(audio[0], audio[1:] - 0.9 * audio[:-1])
# %%
starts = np.arange(0, len(emphasised) - FRAME, HOP)
frames = np.stack([emphasised[s:s + FRAME] for s in starts])
# %%
windowed = np.multiply(frames, np.hanning(FRAME))
# %%
spectrum = np.abs(np.fft.rfft(windowed, axis=1))
freqs = np.fft.rfftfreq(FRAME, 1 / SR)
# %%
edges = np.linspace(0, SR / 2, N_BANDS + 1)
centres = (edges[:-1] + edges[1:]) / 2
# %%
gap = np.abs(np.expand_dims(centres, 1) - freqs)
bank = np.maximum(0, 1 - gap / 50)
bank = np.divide(bank, np.sum(bank, axis=1, keepdims=True))
# %%
V = np.dot(bank, np.transpose(spectrum))
# %%
loudness = np.sum(V, axis=0)
voiced = loudness > np.percentile(loudness, 15)
V_voiced = V[:, voiced]
# %%
templates = np.random.rand(N_BANDS, RANK)
activations = np.random.rand(RANK, np.shape(V_voiced)[1])
# %%
for _ in range(25):
    approx = np.dot(templates, activations)
    activations *= np.dot(np.transpose(templates), V_voiced) / (np.dot(np.transpose(templates), approx) + 1e-9)
    approx = np.dot(templates, activations)
    templates *= np.dot(V_voiced, np.transpose(activations)) / (np.dot(approx, np.transpose(activations)) + 1e-9)
# %%
found_pitches = centres[np.argmax(templates, axis=0)]
pitch_error = np.sort(found_pitches) - pitches
# %%
melody = np.convolve(np.dot(found_pitches, activations / np.sum(activations, axis=0)), np.ones(5) / 5, mode="same")
# %%
seconds = starts[voiced] / SR
plt.pcolormesh(seconds, centres, V_voiced)
plt.plot(seconds, melody, "w")
plt.show()
