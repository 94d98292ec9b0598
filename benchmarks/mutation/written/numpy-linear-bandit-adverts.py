# Exercise: LinUCB picks which advert to show, with ridge regression for each arm.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
# %%
gen = np.random.default_rng(2)
ADS = ["shoes", "travel", "phones", "books"]
T, d = 140, 6
visitors = gen.normal(size=(T, d - 1))
contexts = np.hstack([np.ones((T, 1)), visitors])
true_theta = gen.normal(size=(len(ADS), d))
# %%
class LinUCB:
    def __init__(self, n_arms, dim, alpha=1.0):
        self.A = np.tile(np.identity(dim), (n_arms, 1, 1))
        self.b = np.zeros((n_arms, dim))
        self.alpha = alpha

    def theta(self):
        return np.linalg.solve(self.A, self.b[:, :, None])[:, :, 0]

    def choose(self, x):
        bonus = np.sqrt(np.einsum("i,aij,j->a", x, np.linalg.inv(self.A), x))
        return np.argmax(self.theta() @ x + self.alpha * bonus)

    def learn(self, arm, x, reward):
        self.A[arm] += np.outer(x, x)
        self.b[arm] += reward * x
# %%
agent = LinUCB(len(ADS), d)
shown = []
for x in contexts:
    arm = agent.choose(x)
    agent.learn(arm, x, true_theta[arm] @ x + gen.normal(scale=0.2))
    shown.append(arm)
# %%
expected = contexts @ true_theta.T
earned = expected[np.arange(T), shown]
regret = np.cumsum(expected.max(axis=1) - earned)
smooth = np.convolve(earned, np.ones(10) / 10, mode="same")
# %%
plt.plot(np.arange(T), regret, label="regret")
plt.plot(np.arange(T), smooth, label="reward")
print(pd.DataFrame(agent.theta(), index=ADS).round(2))
