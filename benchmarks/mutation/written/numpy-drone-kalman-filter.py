# A Kalman filter follows a drone from noisy GPS fixes, assuming constant velocity.
# %%
import numpy as np
import matplotlib.pyplot as plt

dt = 0.5
n_fixes = 45
# %%
t = np.arange(n_fixes) * dt
truth = np.column_stack([3 * t, 20 * np.sin(t / 6)])
gps = truth + np.random.normal(0, 1.5, size=truth.shape)
# %%
# the state is x, y, vx, vy
F = np.eye(4)
F[:2, 2:] = dt * np.eye(2)
H = np.array([[1, 0, 0, 0],
              [0, 1, 0, 0]])
Q = np.diag([0.01, 0.01, 0.2, 0.2])
R = 1.5 ** 2 * np.eye(2)
# %%
class Tracker:
    def __init__(self, first_fix):
        self.x = np.concatenate([first_fix, np.zeros(2)])
        self.P = 10 * np.eye(4)

    def predict(self):
        self.x = F @ self.x
        self.P = F @ self.P @ F.T + Q

    def correct(self, z):
        innovation = z - H @ self.x
        S = H @ self.P @ H.T + R
        K = self.P @ H.T @ np.linalg.inv(S)
        self.x = self.x + K @ innovation
        self.P = (np.eye(4) - K @ H) @ self.P
# %%
kf = Tracker(gps[0])
estimates = [kf.x]
for z in gps[1:]:
    kf.predict()
    kf.correct(z)
    estimates.append(kf.x)
estimates = np.array(estimates)
# %%
miss = np.linalg.norm(estimates[:, :2] - truth, axis=1)
plt.plot(t, miss)
plt.xlabel("seconds")
plt.ylabel("position error (m)")
plt.show()
