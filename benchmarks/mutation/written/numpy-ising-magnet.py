# Checkerboard Metropolis sampling of the Ising model on a strip, at several temperatures.
# %%
import numpy as np
import matplotlib.pyplot as plt

LX, LY = 12, 20
SWEEPS = 90
BURN_IN = SWEEPS // 3
temps = np.linspace(1.5, 3.5, 7)
# %%
def neighbour_sum(s):
    return sum(np.roll(s, step, axis=ax) for step in (1, -1) for ax in (0, 1))

def observables(s):
    energy = -0.5 * np.mean(s * neighbour_sum(s))
    return energy, abs(s.mean())

black = np.indices((LX, LY)).sum(axis=0) % 2 == 0
# %%
def sweep(s, T):
    for colour in (black, ~black):
        dE = 2 * s * neighbour_sum(s)
        accept = np.random.rand(*s.shape) < np.exp(-dE / T)
        s[accept & colour] *= -1
    return s
# %%
record = np.zeros((len(temps), SWEEPS, 2))
snapshots = []
for a, T in enumerate(temps):
    spins = np.random.choice([-1, 1], size=(LX, LY))
    for n in range(SWEEPS):
        spins = sweep(spins, T)
        record[a, n] = observables(spins)
    snapshots.append(spins.copy())
# %%
settled = record[:, BURN_IN:]
E, M = settled[..., 0], settled[..., 1]
heat_capacity = LX * LY * E.var(axis=1) / temps ** 2
magnetisation = M.mean(axis=1)
# %%
fig, axs = plt.subplots(1, 3, figsize=(10, 3))
axs[0].plot(temps, magnetisation, "o-")
axs[1].plot(temps, heat_capacity, "s-")
axs[2].imshow(snapshots[-1], cmap="binary")
plt.show()
