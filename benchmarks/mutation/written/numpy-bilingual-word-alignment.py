# Maps French word vectors onto English ones with PCA and Procrustes, then translates by nearest neighbour.
# %%
import numpy as np

rng = np.random.default_rng(33)
n_words, dim_en, dim_fr = 64, 20, 26
meaning = rng.normal(size=(n_words, 6))
english = meaning @ rng.normal(size=(6, dim_en)) + 0.1 * rng.normal(size=(n_words, dim_en))
french = meaning @ rng.normal(size=(6, dim_fr)) + 0.1 * rng.normal(size=(n_words, dim_fr))
# %%
def reduce(vectors, keep):
    centred = vectors - vectors.mean(axis=0)
    cov = np.cov(centred, rowvar=False)
    eigval, eigvec = np.linalg.eigh(cov)
    top = np.argsort(eigval)[::-1][:keep]
    return centred @ eigvec[:, top] / np.sqrt(eigval[top])

def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
# %%
E = unit(reduce(english, 6))
Fr = unit(reduce(french, 6))
# %%
in_dictionary = np.zeros(n_words, dtype=bool)
in_dictionary[rng.choice(n_words, 40, replace=False)] = True
test_ids = np.where(~in_dictionary)[0]
# %%
U, s, Vt = np.linalg.svd(Fr[in_dictionary].T @ E[in_dictionary])
rotation = U @ Vt
mapped = Fr[test_ids] @ rotation
# %%
similarity = mapped @ E.T
shortlist = np.argsort(-similarity, axis=1)[:, :5]
# %%
p_at_1 = np.mean(shortlist[:, 0] == test_ids)
p_at_5 = (shortlist == test_ids[:, None]).any(axis=1).mean()
print(f"P@1 {p_at_1:.2f}  P@5 {p_at_5:.2f}")
