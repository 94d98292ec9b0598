# Bootstrap intervals and a permutation test for blood pressure in a small drug trial.
# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

rng = np.random.default_rng(11)
N_BOOT = 400
# %%
weeks = np.array([0, 2, 4, 8, 12])
placebo = rng.normal(150, 9, (31, 1)) + rng.normal(0, 4, (31, len(weeks)))
drug = rng.normal(150, 9, (27, 1)) + rng.normal(0, 4, (27, len(weeks))) - 0.8 * weeks
# %%
def change_from_baseline(bp):
    return bp[:, 1:] - bp[:, [0]]

d_placebo = change_from_baseline(placebo)
d_drug = change_from_baseline(drug)
tvals, pvals = stats.ttest_ind(d_drug, d_placebo, equal_var=False)
print(pvals.round(4))
# %%
def boot_means(sample):
    n = sample.shape[0]
    idx = rng.integers(0, n, size=(N_BOOT, n))
    return sample[idx].mean(axis=1)

effect = boot_means(d_drug) - boot_means(d_placebo)
lo, hi = np.percentile(effect, [2.5, 97.5], axis=0)
centre = effect.mean(axis=0)
# %%
pooled = np.concatenate([d_drug[:, -1], d_placebo[:, -1]])
treated = np.arange(len(pooled)) < len(d_drug)
null = np.empty(250)
for k in range(len(null)):
    shuffled = rng.permutation(treated)
    null[k] = pooled[shuffled].mean() - pooled[~shuffled].mean()
print("permutation p =", np.mean(np.abs(null) >= abs(centre[-1])))
# %%
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3))
left.errorbar(weeks[1:], centre, yerr=[centre - lo, hi - centre], fmt="o-")
left.set_xlabel("week")
right.hist(null, bins=20)
plt.show()
