# Interpolates rain gauge readings over a valley with a Gaussian process, and compares with nearest neighbours.
# %%
import numpy as np
import matplotlib.pyplot as plt
from scipy.interpolate import griddata
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
# %%
gen = np.random.default_rng(4)
n_gauges = 34
gauges = gen.uniform([0, 0], [60, 40], size=(n_gauges, 2))
east, north = gauges.T
rain = 30 + 12 * np.sin(east / 12) + 0.3 * north + gen.normal(0, 1, n_gauges)
# %%
gx = np.linspace(0, 60, 25)
gy = np.linspace(0, 40, 18)
GX, GY = np.meshgrid(gx, gy)
targets = np.c_[GX.ravel(), GY.ravel()]
# %%
def covariance(p, q, sill=80.0, reach=14.0):
    return sill * np.exp(-0.5 * cdist(p, q, "sqeuclidean") / reach ** 2)

def krige(known, values, wanted, nugget=1.0):
    C = covariance(known, known) + nugget * np.eye(len(known))
    cross = covariance(wanted, known)
    factor = cho_factor(C)
    mean = values.mean() + cross @ cho_solve(factor, values - values.mean())
    variance = 80.0 - np.einsum("ij,ji->i", cross, cho_solve(factor, cross.T))
    return mean, variance
# %%
estimate, var = krige(gauges, rain, targets)
rain_map = estimate.reshape(GX.shape)
nearest = griddata(gauges, rain, (GX, GY), method="nearest")
print("largest difference", np.abs(rain_map - nearest).max())
# %%
errors = []
for g in range(n_gauges):
    others = np.delete(gauges, g, axis=0)
    guess, _ = krige(others, np.delete(rain, g), gauges[g:g + 1])
    errors.append(guess[0] - rain[g])
print("leave-one-out RMSE", np.sqrt(np.mean(np.square(errors))))
# %%
plt.contourf(gx, gy, rain_map, levels=10)
plt.scatter(east, north, c=errors, cmap="coolwarm")
plt.show()
