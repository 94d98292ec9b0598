# Normalises a microarray, tests each gene between tumour and normal samples, and controls the FDR.
# %%
import numpy as np

rng = np.random.default_rng(11)
n_genes, n_tumour, n_normal = 150, 8, 6
# %%
tumour = rng.lognormal(5, 0.4, (n_genes, n_tumour))
normal = rng.lognormal(5, 0.4, (n_genes, n_normal))
tumour[:12] *= 4
raw = np.hstack((tumour, normal))
is_tumour = np.array([True] * n_tumour + [False] * n_normal)
gene_ids = np.array([f"G{i:03d}" for i in range(n_genes)])
# %%
logged = np.log2(raw)
logged = logged - np.median(logged, axis=0)
centred = logged - logged.mean(axis=1, keepdims=True)
# %%
def welch(matrix, group):
    a, b = matrix[:, group], matrix[:, ~group]
    gap = a.mean(axis=1) - b.mean(axis=1)
    se = np.sqrt(a.var(axis=1, ddof=1) / a.shape[1] + b.var(axis=1, ddof=1) / b.shape[1])
    return gap / se

t_obs = welch(centred, is_tumour)
# %%
n_perm = 40
null = np.empty((n_perm, n_genes))
for p in range(n_perm):
    null[p] = welch(centred, rng.permutation(is_tumour))
pvals = (np.abs(null).ravel()[:, None] >= np.abs(t_obs)).mean(axis=0)
# %%
order = np.argsort(pvals)
cutoffs = 0.05 * np.arange(1, n_genes + 1) / n_genes
passed = pvals[order] <= cutoffs
n_hits = np.flatnonzero(passed).max() + 1
hits = gene_ids[order][:n_hits]
print(n_hits, "genes:", hits)
