# Separates three piano notes with non-negative matrix factorisation of a spectrogram.
# %%
import numpy as np

sr = 2000
t = np.arange(3000) / sr
note_hz = np.array([220.0, 277.2, 329.6])
onsets = np.array([0.0, 0.4, 0.9])
age = t - onsets[:, None]
voices = np.sin(2 * np.pi * np.outer(note_hz, t)) * np.exp(-3 * age) * (age >= 0)
audio = voices.sum(axis=0)
# %%
def spectrogram(signal, n_fft, hop):
    n_frames = 1 + (len(signal) - n_fft) // hop
    frames = np.stack([signal[i * hop:i * hop + n_fft] for i in range(n_frames)])
    frames = frames * np.hanning(n_fft)
    return np.abs(np.fft.rfft(frames, axis=1)).T

N_FFT, HOP = 128, 64
V = spectrogram(audio, N_FFT, HOP)
freqs = np.fft.rfftfreq(N_FFT, 1 / sr)
# %%
rank = 3
n_bins, n_times = V.shape
W = np.random.rand(n_bins, rank)
H = np.random.rand(rank, n_times)
# %%
errors = []
for it in range(40):
    H *= (W.T @ V) / (W.T @ W @ H + 1e-9)
    W *= (V @ H.T) / (W @ H @ H.T + 1e-9)
    errors.append(np.linalg.norm(V - W @ H))
# %%
loudness = W.sum(axis=0)
atoms = W / loudness
gains = H * loudness[:, None]
centroid_hz = freqs @ atoms
# %%
lowest = np.argmin(centroid_hz)
soft_mask = np.outer(W[:, lowest], H[lowest]) / (W @ H + 1e-9)
solo = soft_mask * V
onset_found = gains.argmax(axis=1) * HOP / sr
