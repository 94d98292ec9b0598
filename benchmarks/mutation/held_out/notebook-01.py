# Tracks a ferry from noisy radar fixes with a Kalman filter, and then smooths the track backwards.
# %%
import numpy as np
from matplotlib import pyplot as plt
from numpy.linalg import inv

dt, n_fixes, dim_x, dim_z = 0.5, 45, 4, 2
kf = {
    "F": np.eye(dim_x) + dt * np.eye(dim_x, k=2),
    "H": np.hstack([np.eye(dim_z), np.zeros((dim_z, dim_z))]),
    "R": 0.8 * np.eye(dim_z),
}
push = np.vstack([0.5 * dt**2 * np.eye(2), dt * np.eye(2)])
kf["Q"] = 0.1 * push @ push.T + 1e-6 * np.eye(4)

ferry = np.array([0.0, 0.0, 1.0, 0.4])
course = np.zeros((n_fixes, dim_x))
for k in range(n_fixes):
    ferry = kf["F"] @ ferry + push @ np.random.normal(0, 0.3, size=2)
    course[k] = ferry
radar = course @ kf["H"].T + 0.9 * np.random.randn(n_fixes, dim_z)
# %%
def advance(belief):
    return {"x": kf["F"] @ belief["x"], "P": kf["F"] @ belief["P"] @ kf["F"].T + kf["Q"]}

def correct(belief, fix):
    surprise = fix.reshape(dim_z, 1) - kf["H"] @ belief["x"]
    S = kf["H"] @ belief["P"] @ kf["H"].T + kf["R"]
    gain = belief["P"] @ kf["H"].T @ inv(S)
    return {"x": belief["x"] + gain @ surprise, "P": (np.eye(dim_x) - gain @ kf["H"]) @ belief["P"]}

beliefs = [correct({"x": np.zeros((dim_x, 1)), "P": 10 * np.eye(dim_x)}, radar[0])]
for fix in radar[1:]:
    beliefs.append(correct(advance(beliefs[-1]), fix))

filtered = np.concatenate([b["x"] for b in beliefs], axis=1).T
covs = np.stack([b["P"] for b in beliefs], axis=0)
smoothed = filtered.copy()
for k in reversed(range(n_fixes - 1)):
    ahead = advance(beliefs[k])
    back = covs[k] @ kf["F"].T @ inv(ahead["P"])
    smoothed[k] += back @ (smoothed[k + 1] - ahead["x"].ravel())
# %%
clock = dt * np.arange(n_fixes)
position = smoothed[:, :2]
legs = position[1:] - position[:-1]
knots = np.linalg.norm(legs, axis=1) / dt
miss = np.sqrt(((position - course[:, :2]) ** 2).sum(axis=1))
sigma = np.sqrt(np.diagonal(covs, axis1=1, axis2=2))
settled = clock > 4
settled_z = (filtered[settled] - course[settled]) / sigma[settled]
coverage = (np.abs(settled_z) < 2).mean(axis=0)

fig, (left, middle, right) = plt.subplots(1, 3)
left.scatter(radar[:, 0], radar[:, 1], c=miss)
middle.plot(clock[1:], knots)
right.bar(["east", "north", "v east", "v north"], coverage)
