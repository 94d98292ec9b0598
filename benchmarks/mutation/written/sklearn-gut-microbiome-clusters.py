# Clusters gut microbiome samples after a log-ratio transform and PCA, and assigns new donors.
# %%
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score
# %%
rng = np.random.default_rng(8)
taxa = [f"otu_{i}" for i in range(17)]
diet = rng.integers(0, 3, 58)
profiles = rng.dirichlet(np.ones(17), size=3)
otu_table = pd.DataFrame(rng.poisson(400 * profiles[diet]).T, index=taxa)
donors = pd.DataFrame({"diet": diet, "bmi": rng.normal(25, 3, 58)})
# %%
def clr(counts):
    logs = np.log(counts + 0.5)
    return logs - logs.mean(axis=1)[:, None]

abundance = clr(otu_table.T.to_numpy())
# %%
pca = PCA(n_components=4)
coords = pca.fit_transform(abundance)
loadings = pd.DataFrame(pca.components_.T, index=taxa, columns=["PC1", "PC2", "PC3", "PC4"])
# %%
km = KMeans(n_clusters=3, n_init=2, random_state=0).fit(coords)
donors["enterotype"] = km.labels_
silhouette = silhouette_score(coords, km.labels_)
agreement = adjusted_rand_score(donors["diet"], donors["enterotype"])
# %%
typical = pca.inverse_transform(km.cluster_centers_)
marker_taxa = [taxa[j] for j in typical.argmax(axis=1)]
# %%
new_counts = rng.poisson(400 * profiles[[2, 0]])
new_coords = pca.transform(clr(new_counts))
new_types = km.predict(new_coords)
print(marker_taxa, new_types)
