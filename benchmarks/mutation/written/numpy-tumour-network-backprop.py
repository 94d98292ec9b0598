# A one-hidden-layer network in plain NumPy separates malignant from benign breast tumours.
# %%
import numpy as np
from sklearn.datasets import load_breast_cancer

X_all, y_all = load_breast_cancer(return_X_y=True)
X_all = (X_all - X_all.mean(axis=0)) / X_all.std(axis=0)
y_all = y_all.reshape(-1, 1)
X_tr, y_tr, X_te, y_te = X_all[:400], y_all[:400], X_all[400:], y_all[400:]
# %%
class TinyNet:
    def __init__(self, n_features, n_hidden):
        self.W1 = 0.1 * np.random.randn(n_features, n_hidden)
        self.b1 = np.zeros(n_hidden)
        self.W2 = 0.1 * np.random.randn(n_hidden, 1)
        self.b2 = np.zeros(1)

    def forward(self, X):
        self.A1 = np.tanh(X.dot(self.W1) + self.b1)
        return 1 / (1 + np.exp(-(self.A1.dot(self.W2) + self.b2)))

    def step(self, X, y, lr):
        dZ2 = (self.forward(X) - y) / len(X)
        dZ1 = dZ2.dot(self.W2.T) * (1 - self.A1 ** 2)
        self.W2 -= lr * self.A1.T.dot(dZ2)
        self.b2 -= lr * dZ2.sum(axis=0)
        self.W1 -= lr * X.T.dot(dZ1)
        self.b1 -= lr * dZ1.sum(axis=0)
# %%
net = TinyNet(X_tr.shape[1], 9)
# %%
for epoch in range(5):
    shuffled = np.random.permutation(len(X_tr))
    for batch in np.array_split(shuffled, 8):
        net.step(X_tr[batch], y_tr[batch], lr=0.3)
# %%
p_benign = net.forward(X_te)
test_acc = ((p_benign > 0.5) == y_te).mean()
print("test accuracy", test_acc)
