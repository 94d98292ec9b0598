# Assignment 5: a restricted Boltzmann machine, trained with contrastive divergence on binarised digits.
# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn import datasets
# %%
digits = datasets.load_digits()
V = (digits.data[:230] > 7).astype(float)
num_examples, num_visible = V.shape
num_hidden = 15
batch_size = 50
# %%
W = np.random.normal(0, 0.05, (num_visible, num_hidden))
a = np.zeros(num_visible)
b = np.zeros(num_hidden)
velocity = np.zeros_like(W)

def sigmoid(z):
    return 1 / (1 + np.exp(-z))

def bernoulli(p):
    return (np.random.random(p.shape) < p).astype(float)

def up(v):
    return sigmoid(np.dot(v, W) + b)

def down(h):
    return sigmoid(np.dot(h, W.T) + a)
# %%
n_epochs = 8
errors = np.zeros(n_epochs)
for epoch in range(n_epochs):
    for k in range(0, num_examples, batch_size):
        v0 = V[k:k + batch_size]
        h0 = up(v0)
        v1 = down(bernoulli(h0))
        h1 = up(v1)
        velocity = 0.5 * velocity + (v0.T @ h0 - v1.T @ h1) / len(v0)
        W += 0.1 * velocity
        a += 0.1 * (v0 - v1).mean(axis=0)
        b += 0.1 * (h0 - h1).mean(axis=0)
    errors[epoch] = np.mean((V - down(up(V))) ** 2)
# %%
filters = W.T.reshape(num_hidden, 8, 8)
plt.imshow(np.hstack(filters), cmap="gray")
plt.title(f"reconstruction error {errors[-1]:.3f}")
