# Homework 3: a decision tree with the Gini index, and bagging, on the iris flowers.
# %%
import numpy as np
from sklearn.datasets import load_iris
# %%
X, y = load_iris(return_X_y=True)
shuffled = np.random.permutation(len(y))
train_idx, test_idx = np.split(shuffled, [110])
X_train, y_train = X[train_idx], y[train_idx]
X_test, y_test = X[test_idx], y[test_idx]
# %%
def gini(labels):
    p = np.bincount(labels) / max(len(labels), 1)
    return 1 - np.sum(p ** 2)

def best_split(data, labels):
    best = (np.inf, None, None)
    for j in range(data.shape[1]):
        for thr in np.percentile(data[:, j], [25, 50, 75]):
            left = data[:, j] <= thr
            score = left.sum() * gini(labels[left]) + (~left).sum() * gini(labels[~left])
            if left.any() and not left.all() and score < best[0]:
                best = (score, j, thr)
    return best[1:]
# %%
def grow(data, labels, depth):
    j, thr = best_split(data, labels)
    if depth == 0 or j is None or gini(labels) == 0:
        return int(np.bincount(labels).argmax())
    go = data[:, j] <= thr
    return {"j": j, "thr": thr, "yes": grow(data[go], labels[go], depth - 1),
            "no": grow(data[~go], labels[~go], depth - 1)}

def classify(node, row):
    while isinstance(node, dict):
        node = node["yes"] if row[node["j"]] <= node["thr"] else node["no"]
    return node
# %%
forest = []
for b in range(7):
    bag = np.random.randint(0, len(X_train), size=len(X_train))
    forest.append(grow(X_train[bag], y_train[bag], depth=3))
# %%
votes = np.zeros((len(forest), len(X_test)), dtype=int)
for b, tree in enumerate(forest):
    votes[b] = [classify(tree, flower) for flower in X_test]
# %%
majority = np.apply_along_axis(lambda v: np.bincount(v).argmax(), 0, votes)
print("test accuracy:", (majority == y_test).mean())
