# Minimum-variance portfolios for a pension fund, with scipy.optimize and an efficient frontier.
# %%
import numpy as np
import matplotlib.pyplot as plt
from scipy.optimize import minimize
# %%
funds = ["bonds", "gold", "europe", "usa", "asia", "property"]
n_days = 260
drift = np.array([1, 2, 4, 6, 5, 3]) * 1e-4
vol = np.array([0.002, 0.008, 0.011, 0.012, 0.015, 0.007])
shocks = np.random.standard_normal((n_days, len(funds)))
prices = 100 * np.exp(np.cumsum(drift + vol * shocks, axis=0))
days = np.arange(n_days)
# %%
returns = np.diff(prices, axis=0) / prices[:-1]
mu = returns.mean(axis=0) * 252
Sigma = np.cov(returns, rowvar=False) * 252
# %%
def risk(w, cov):
    return w @ cov @ w

def best_mix(target):
    rules = [
        {"type": "eq", "fun": lambda w: w.sum() - 1},
        {"type": "eq", "fun": lambda w: w @ mu - target},
    ]
    w0 = np.ones(len(funds)) / len(funds)
    limits = [(0, 1)] * len(funds)
    res = minimize(risk, w0, args=(Sigma,), bounds=limits, constraints=rules, method="SLSQP")
    return res.x
# %%
goals = np.linspace(mu.min(), mu.max(), 11)[1:-1]
mixes = np.vstack([best_mix(goal) for goal in goals])
sigmas = np.sqrt([risk(w, Sigma) for w in mixes])
# %%
chosen = mixes[np.argmax(goals / sigmas)]
wealth = np.cumprod(1 + returns @ chosen)
fig, (top, bottom) = plt.subplots(2, 1)
top.stackplot(goals, mixes.T, labels=funds)
bottom.plot(days[1:], wealth)
plt.show()
