# Analyses a test of three checkout pages: chi-square, a regression adjustment and a bootstrap interval.
# %%
import matplotlib.pyplot as plt
import numpy as np

N = 240
page = np.random.randint(0, 3, N)
device = np.random.randint(0, 4, N)
last_month = np.random.gamma(3, 10, N)
basket = 12 + 0.6 * last_month + np.array([0, 2.5, 4])[page] + np.random.normal(0, 5, N)
# %%
observed = np.zeros((3, 4))
np.add.at(observed, (page, device), 1)
expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / N
chi2 = ((observed - expected) ** 2 / expected).sum()
# %%
dummies = np.eye(3)[page]
centred = last_month - last_month.mean()
D = np.hstack([dummies, centred[:, np.newaxis]])
# %%
coef = np.linalg.solve(D.T @ D, D.T @ basket)
resid = basket - D @ coef
sigma2 = resid @ resid / (N - D.shape[1])
se = np.sqrt(np.diag(sigma2 * np.linalg.inv(D.T @ D)))
adjusted = basket - coef[-1] * centred
# %%
B = 300
boot = np.empty((B, 3))
for g in range(3):
    values = adjusted[page == g]
    draws = np.random.choice(values, size=(B, len(values)))
    boot[:, g] = draws.mean(axis=1)
lift = boot[:, 1:] - boot[:, [0]]
# %%
low, high = np.percentile(lift, [2.5, 97.5], axis=0)
plt.bar(["old", "one page", "express"], coef[:3], yerr=1.96 * se[:3])
plt.ylabel("basket, adjusted")
print(chi2, low, high)
