# A PCA biplot and a hierarchical clustering of development indicators with gaps in them.
# %%
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
# %%
indicators = ["gdp", "life_exp", "schooling", "fertility", "exports", "inflation", "health"]
wealth = np.random.randn(48, 1)
raw = wealth * np.array([2, 1.5, 1.2, -1.4, 0.4, -0.3, 0.9]) + np.random.randn(48, 7)
raw[np.random.rand(48, 7) < 0.04] = np.nan
world = pd.DataFrame(raw, columns=indicators)
world.insert(0, "country", [f"country_{i:02d}" for i in range(48)])
# %%
numeric = world[indicators]
filled = KNNImputer(n_neighbors=4).fit_transform(numeric)
scaler = StandardScaler()
Z = scaler.fit_transform(filled)
# %%
pca = PCA(n_components=3)
pcs = pca.fit_transform(Z)
pc_names = ["PC1", "PC2", "PC3"]
loadings = pd.DataFrame(pca.components_.T, index=indicators, columns=pc_names)
print(loadings.round(2))
# %%
groups = AgglomerativeClustering(n_clusters=4).fit_predict(pcs)
world["group"] = groups
print("silhouette", silhouette_score(pcs, groups))
centres = np.array([pcs[groups == g].mean(axis=0) for g in range(4)])
# %%
typical = scaler.inverse_transform(pca.inverse_transform(centres))
print(pd.DataFrame(typical, columns=indicators).round(1))
# %%
fig, (scree, biplot) = plt.subplots(1, 2, figsize=(10, 4))
scree.bar(pc_names, pca.explained_variance_ratio_)
biplot.scatter(pcs[:, 0], pcs[:, 1], c=groups)
for name, (dx, dy) in zip(indicators, loadings.values[:, :2]):
    biplot.annotate(name, (3 * dx, 3 * dy))
plt.show()
