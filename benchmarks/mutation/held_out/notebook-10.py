# Gaussian-process regression in JAX maps soil moisture from a few probes, and picks where to put the next one.
# %%
from typing import NamedTuple

import jax
import matplotlib.pyplot as plt
import numpy as np
from jax import numpy as jnp
from jax.scipy.linalg import cho_solve


class Hyper(NamedTuple):
    log_reach: jax.Array
    log_noise: jax.Array


def kernel(theta: Hyper, a: jax.Array, b: jax.Array) -> jax.Array:
    lag = (a[:, None, :] - b[None, :, :]) / jnp.exp(theta.log_reach)
    return jnp.exp(-0.5 * (lag**2).sum(axis=-1))


def factor(theta: Hyper, where: jax.Array) -> jax.Array:
    jitter = jnp.exp(theta.log_noise) * jnp.eye(where.shape[0])
    return jnp.linalg.cholesky(kernel(theta, where, where) + jitter)


def evidence(theta: Hyper, where: jax.Array, level: jax.Array) -> jax.Array:
    chol = factor(theta, where)
    return 0.5 * level @ cho_solve((chol, True), level) + jnp.log(jnp.diag(chol)).sum()


@jax.jit
def posterior(theta: Hyper, where: jax.Array, level: jax.Array, query: jax.Array):
    cross = kernel(theta, where, query)
    blend = cho_solve((factor(theta, where), True), cross)
    return blend.T @ level, 1 - (cross * blend).sum(axis=0)
# %%
n_probes, n_coords, n_days = 26, 2, 6
probe_xy = np.random.rand(n_probes, n_coords) * np.array([8.0, 5.0])
readings = np.sin(probe_xy @ np.array([[0.6], [0.9]])) + 0.2 * np.random.randn(n_probes, n_days)
readings[[3, 11, 19], 2] = np.nan

working = ~np.isnan(readings).any(axis=1)
sites = jnp.asarray(probe_xy[working])
daily = readings[working]
wetness = daily.mean(axis=1)
anomaly = jnp.asarray(wetness - wetness.mean())
# %%
@jax.jit
def descend(theta: Hyper):
    value, slope = jax.value_and_grad(evidence)(theta, sites, anomaly)
    return jax.tree.map(lambda p, g: p - 0.03 * g, theta, slope), value


theta = Hyper(log_reach=np.zeros(n_coords, "float32"), log_noise=np.float32(-2))
descent = []
for _ in range(10):
    theta, value = descend(theta)
    descent.append(float(value))
# %%
n_east, n_north = 16, 11
east, north = np.linspace(0, 8, n_east), np.linspace(0, 5, n_north)
lattice = np.stack(np.meshgrid(east, north), axis=-1)
spots = lattice.reshape(n_east * n_north, n_coords)

estimate, doubt = posterior(theta, sites, anomaly, spots)
moisture_map = np.asarray(estimate).reshape(n_north, n_east)
next_probe = spots[int(doubt.argmax())]
eastward_change = (moisture_map[:, 1:] - moisture_map[:, :-1]) / np.diff(east)

plt.contourf(east, north, moisture_map)
plt.scatter(*np.asarray(sites).T, c=wetness)
plt.plot(*next_probe, "r*")
