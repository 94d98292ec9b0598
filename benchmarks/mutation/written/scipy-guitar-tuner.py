# Finds the pitch of a plucked string frame by frame, after band-pass filtering a stereo recording.
# %%
import numpy as np
import scipy.signal as sg
import matplotlib.pyplot as plt

settings = {"rate": 4000, "seconds": 1.5, "frame": 512, "hop": 200}
# %%
fs = settings["rate"]
n_samples = int(fs * settings["seconds"])
time = np.linspace(0, settings["seconds"], n_samples, endpoint=False)
harmonics = np.array([1, 2, 3])
tone = (np.sin(2 * np.pi * 196 * np.outer(time, harmonics)) / harmonics).sum(axis=1)
stereo = np.stack([tone, 0.7 * tone], axis=1) + 0.2 * np.random.randn(n_samples, 2)
# %%
b, a = sg.butter(3, [70, 900], btype="band", fs=fs)
clean = sg.filtfilt(b, a, stereo, axis=0)
mono = clean.mean(axis=1)
# %%
def split_frames(x, size, hop):
    starts = np.arange(0, len(x) - size + 1, hop)
    return np.array([x[s:s + size] for s in starts]), starts

frames, starts = split_frames(mono, settings["frame"], settings["hop"])
frames = frames * np.hanning(settings["frame"])
# %%
power = np.abs(np.fft.rfft(frames)) ** 2
freqs = np.fft.rfftfreq(settings["frame"], 1 / fs)
in_range = (freqs > 80) & (freqs < 350)
best = power[:, in_range].argmax(axis=1)
pitch = freqs[in_range][best]
# %%
smooth = np.convolve(pitch, np.ones(5) / 5, mode="same")
cents = 1200 * np.log2(pitch / 196)
print("off by", np.median(cents).round(1), "cents")
# %%
frame_times = starts / fs
plt.pcolormesh(frame_times, freqs, 10 * np.log10(power.T), shading="nearest")
plt.plot(frame_times, smooth, "w")
plt.ylim(0, 800)
plt.show()
