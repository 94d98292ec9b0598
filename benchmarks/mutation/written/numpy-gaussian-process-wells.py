# Gaussian process regression from scratch: maps the water table from a few wells.
# %%
import matplotlib.pyplot as plt
import numpy as np
# %%
rs = np.random.RandomState(11)
wells = rs.uniform(0, 10, size=(23, 2))
depth = np.sin(wells[:, 0] / 2) + 0.1 * wells[:, 1] + 0.05 * rs.randn(len(wells))
east, north = np.linspace(0, 10, 16), np.linspace(0, 10, 12)
E, N = np.meshgrid(east, north)
sites = np.c_[E.ravel(), N.ravel()]
# %%
def rbf(P, Q, ell):
    sq = np.sum(P ** 2, axis=1)[:, np.newaxis] + np.sum(Q ** 2, axis=1) - 2 * P.dot(Q.T)
    return np.exp(-0.5 * sq / ell ** 2)

class GP:
    def __init__(self, ell, noise=0.01):
        self.ell, self.noise = ell, noise

    def fit(self, X, t):
        self.X, self.t = X, t
        K = rbf(X, X, self.ell) + self.noise * np.eye(X.shape[0])
        self.L = np.linalg.cholesky(K)
        self.alpha = np.linalg.solve(self.L.T, np.linalg.solve(self.L, t))
        return self

    def evidence(self):
        return -0.5 * self.t @ self.alpha - np.log(np.diag(self.L)).sum()

    def predict(self, X_new):
        K_s = rbf(self.X, X_new, self.ell)
        v = np.linalg.solve(self.L, K_s)
        return K_s.T @ self.alpha, rbf(X_new, X_new, self.ell) - v.T @ v
# %%
scales = np.logspace(-0.3, 0.8, 9)
evidences = [GP(ell).fit(wells, depth).evidence() for ell in scales]
gp = GP(scales[np.argmax(evidences)]).fit(wells, depth)
# %%
mu, cov = gp.predict(sites)
sd = np.sqrt(np.diag(cov).clip(0))
# %%
plt.contourf(east, north, mu.reshape(len(north), len(east)))
plt.contour(E, N, sd.reshape(E.shape), colors="k")
plt.scatter(*wells.T, c=depth)
