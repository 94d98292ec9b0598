# Projects an age-structured salmon population with a Leslie matrix and finds its growth rate.
# %%
import matplotlib.pyplot as plt
import numpy as np
# %%
fecundity = np.array([0.0, 0.0, 3.5, 9.0, 14.0])
survival = np.array([0.25, 0.45, 0.6, 0.4])
ages = len(fecundity)
start = np.array([900.0, 240.0, 100.0, 55.0, 20.0])
# %%
def leslie(f, s):
    matrix = np.diag(s, k=-1)
    matrix[0] = f
    return matrix

A = leslie(fecundity, survival)
# %%
years = 25
N = np.zeros((ages, years + 1))
N[:, 0] = start
for yr in range(years):
    N[:, yr + 1] = A @ N[:, yr]
total = N.sum(axis=0)
# %%
plt.semilogy(np.arange(years + 1), total)
plt.xlabel("year")
plt.ylabel("salmon")
# %%
values, vectors = np.linalg.eig(A)
lead = np.argmax(values.real)
growth = values[lead].real
stable_ages = vectors[:, lead].real / vectors[:, lead].real.sum()
share = N / total
distance = np.abs(share - stable_ages[:, np.newaxis]).sum(axis=0)
print(f"lambda = {growth:.3f}, distance from the stable structure {distance[-1]:.4f}")
