# Rates the teams of a handball league by least squares on goal margins and simulates the next round.
# %%
import numpy as np

teams = np.array(["Kiel", "Berlin", "Flensburg", "Magdeburg", "Lemgo", "Wetzlar", "Hannover", "Leipzig"])
n_teams = len(teams)
# %%
skill = np.random.normal(0, 2, n_teams)
fixtures = np.array([(h, a) for h in range(n_teams) for a in range(n_teams) if h != a])
goals = np.random.poisson(27 + skill[fixtures] + [1, 0])
results = np.concatenate([fixtures, goals], axis=1)
home, away = results[:, 0], results[:, 1]
margin = results[:, 2] - results[:, 3]
n_games = len(results)
# %%
design = np.zeros((n_games, n_teams))
design[np.arange(n_games), home] = 1
design[np.arange(n_games), away] = -1
design = np.hstack([design, np.ones((n_games, 1))])
# %%
ridge = 0.1 * np.eye(n_teams + 1)
coef = np.linalg.solve(design.T @ design + ridge, design.T @ margin)
rating, home_edge = coef[:-1], coef[-1]
residual = margin - design @ coef
sigma = residual.std()
# %%
table = np.column_stack([np.arange(n_teams), rating])
for place, i in enumerate(np.argsort(-table[:, 1]), start=1):
    print(place, teams[i], round(rating[i], 2))
# %%
next_round = np.array([[0, 3], [2, 5], [4, 7], [6, 1]])
expected = rating[next_round[:, 0]] - rating[next_round[:, 1]] + home_edge
n_sims = 500
simulated = expected + sigma * np.random.randn(n_sims, len(next_round))
home_win = (simulated > 0.5).mean(axis=0)
print(home_win)
