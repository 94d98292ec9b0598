# Differentially private SGD in JAX: clips the gradient of each wine sample and adds noise.
# %%
import jax
import jax.numpy as jnp
import numpy as np
from sklearn.datasets import load_wine
# %%
wine = load_wine()
feats = (wine.data - wine.data.mean(axis=0)) / wine.data.std(axis=0)
labels = np.eye(3)[wine.target]
hp = dict(hidden=20, clip=1.0, noise=0.8, lr=0.2, lot=24)
# %%
params = {
    "W1": 0.2 * np.random.randn(feats.shape[1], hp["hidden"]),
    "b1": np.zeros(hp["hidden"]),
    "W2": 0.2 * np.random.randn(hp["hidden"], 3),
    "b2": np.zeros(3),
}

def predict(p, x):
    hidden = jax.nn.relu(jnp.dot(x, p["W1"]) + p["b1"])
    return jnp.dot(hidden, p["W2"]) + p["b2"]

def example_loss(p, x, y):
    return -jnp.sum(y * jax.nn.log_softmax(predict(p, x)))
# %%
@jax.jit
def private_step(p, xs, ys, noise):
    grads = jax.vmap(jax.grad(example_loss), in_axes=(None, 0, 0))(p, xs, ys)
    squares = [jnp.sum(g.reshape(len(xs), -1) ** 2, axis=1) for g in jax.tree.leaves(grads)]
    factor = jnp.minimum(1.0, hp["clip"] / jnp.sqrt(sum(squares) + 1e-12))
    summed = jax.tree.map(lambda g: jnp.tensordot(factor, g, axes=1), grads)
    return jax.tree.map(lambda w, g, n: w - hp["lr"] * (g + n) / len(xs), p, summed, noise)
# %%
for t in range(15):
    lot = np.random.choice(len(feats), hp["lot"], replace=False)
    gaussian = {name: hp["noise"] * np.random.randn(*w.shape) for name, w in params.items()}
    params = private_step(params, feats[lot], labels[lot], gaussian)
# %%
outputs = np.asarray(jax.jit(predict)(params, feats))
print("accuracy", np.mean(outputs.argmax(axis=1) == wine.target))
