# Bins the spikes of motor neurons, draws the population response, and decodes the reach direction.
# %%
import matplotlib.pyplot as plt
import numpy as np

gen = np.random.default_rng(3)
TRIALS, NEURONS, MS, BIN = 32, 14, 300, 25
# %%
directions = np.arange(TRIALS) % 4
angle = directions * np.pi / 2
preferred = gen.uniform(0, 2 * np.pi, NEURONS)
rate_hz = 30 + 25 * np.cos(angle[:, None] - preferred)
spikes = gen.random((TRIALS, NEURONS, MS)) < rate_hz[..., None] / 1000
# %%
n_bins = MS // BIN
binned = spikes.reshape(TRIALS, NEURONS, n_bins, BIN).sum(axis=-1)
psth = binned.mean(axis=(0, 1)) * 1000 / BIN
edges = np.arange(0, MS + 1, BIN)
# %%
plt.plot(edges[:-1], psth)
plt.xlabel("time (ms)")
# %%
counts = binned.sum(axis=2)
train, test = counts[:24], counts[24:]
tuning = np.zeros((4, NEURONS))
for d in range(4):
    tuning[d] = train[directions[:24] == d].mean(axis=0)
# %%
def log_likelihood(observed, means):
    return observed @ np.log(means).T - means.sum(axis=1)

ll = log_likelihood(test, tuning)
decoded = ll.argmax(axis=1)
correct = np.mean(decoded == directions[24:])
print(f"decoded {correct:.0%} of the reaches")
