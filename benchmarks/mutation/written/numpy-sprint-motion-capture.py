# Works out the knee angle, centre of mass and speed of a sprinter from motion capture markers.
# %%
import numpy as np
import pandas as pd

FPS = 120
markers = {"shoulder": 0, "hip": 1, "knee": 2, "ankle": 3, "toe": 4}
mass_share = np.array([0.35, 0.38, 0.17, 0.07, 0.03])
# %%
n_frames = 84
time = np.arange(n_frames) / FPS
pose = np.array([[0, 0, 1.5], [0, 0, 1.0], [0.15, 0, 0.55], [0, 0, 0.1], [0.2, 0, 0.0]])
export = np.tile(pose.ravel(), (n_frames, 1)) + np.random.normal(0, 0.004, (n_frames, 15))
export[:, 0::3] += 9.2 * time[:, None]
xyz = export.reshape(n_frames, len(markers), 3)
# %%
def unit(v):
    return v / np.linalg.norm(v, axis=1, keepdims=True)

def joint_angle(a, b, c):
    cosine = np.sum(unit(a - b) * unit(c - b), axis=1)
    return np.degrees(np.arccos(cosine))

hip, knee, ankle = (xyz[:, markers[m]] for m in ("hip", "knee", "ankle"))
knee_deg = joint_angle(hip, knee, ankle)
# %%
com = np.average(xyz, axis=1, weights=mass_share)
velocity = np.diff(com, axis=0) / np.diff(time)[:, None]
speed = np.linalg.norm(velocity, axis=1)
smooth = np.convolve(speed, np.ones(7) / 7, mode="same")
# %%
summary = pd.DataFrame({
    "time": time[1:],
    "knee": knee_deg[1:],
    "speed": smooth,
})
top_speed = summary["speed"].max()
print(summary.describe())
