# Groups board games into shop shelves by weight, length and rating, and draws a map of them.
# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import RobustScaler
# %%
stats = ["weight", "minutes", "min_age", "max_players", "rating"]
typical = np.array([[1.2, 20, 7, 8, 6.4], [2.4, 60, 10, 5, 7.2], [3.9, 150, 14, 4, 8.0]])
games = pd.DataFrame(np.repeat(typical, 24, axis=0) * np.random.normal(1, 0.1, (72, 5)), columns=stats)
games["year"] = np.random.randint(1995, 2024, len(games))
games.loc[[5, 31, 44, 60], "rating"] = np.nan
# %%
rated = games.dropna().copy()
robust = RobustScaler()
Z = robust.fit_transform(rated[stats])
# %%
ks = range(2, 6)
quality = []
for k in ks:
    trial = GaussianMixture(k, init_params="random_from_data", random_state=0).fit_predict(Z)
    quality.append(silhouette_score(Z, trial))
summary = pd.Series(quality, index=ks)
# %%
gmm = GaussianMixture(3, init_params="k-means++", random_state=0).fit(Z)
rated["shelf"] = gmm.predict(Z)
rated["certainty"] = gmm.predict_proba(Z).max(axis=1)
profiles = pd.DataFrame(robust.inverse_transform(gmm.means_), columns=stats)
# %%
pca = PCA(n_components=2)
xy = pca.fit_transform(Z)
centres_xy = pca.transform(gmm.means_)
loadings = pd.DataFrame(pca.components_.T, index=stats, columns=["PC1", "PC2"])
# %%
plt.scatter(xy[:, 0], xy[:, 1], c=rated["shelf"])
arrival = robust.transform([[2.0, 45, 10, 4, 7.5]])
its_shelf = gmm.predict(arrival)[0]
