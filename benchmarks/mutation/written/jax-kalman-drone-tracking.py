# Tracks drones with a Kalman filter written as a scan, and tunes its noise by gradient descent.
# %%
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
# %%
dt, n_steps, n_drones = 0.2, 25, 3
A = np.block([[np.eye(2), dt * np.eye(2)], [np.zeros((2, 2)), np.eye(2)]])
C = np.eye(2, 4)
Q = 0.01 * np.eye(4)

def fly():
    state, track = np.random.randn(4), []
    for _ in range(n_steps):
        state = A @ state
        track.append(state)
    return np.array(track)

truth = np.stack([fly() for _ in range(n_drones)])
radar = truth[..., :2] + 0.3 * np.random.randn(n_drones, n_steps, 2)
# %%
def kalman(log_r, readings):
    R = jnp.exp(log_r) * jnp.eye(2)

    def step(carry, z):
        m, P = carry
        m, P = A @ m, A @ P @ A.T + Q
        residual = z - C @ m
        S = C @ P @ C.T + R
        gain = P @ C.T @ jnp.linalg.inv(S)
        cost = residual @ jnp.linalg.solve(S, residual) + jnp.log(jnp.linalg.det(S))
        m = m + gain @ residual
        return (m, P - gain @ C @ P), (m, cost)

    _, (means, costs) = lax.scan(step, (jnp.zeros(4), jnp.eye(4)), readings)
    return means, costs.sum()

filter_all = jax.vmap(kalman, in_axes=(None, 0))
# %%
def objective(log_r):
    tracks, costs = filter_all(log_r, radar)
    return costs.mean(), tracks

slope = jax.jit(jax.grad(objective, has_aux=True))
# %%
log_r = 0.0
for _ in range(5):
    g, estimates = slope(log_r)
    log_r -= 0.01 * float(g)
# %%
miss = np.linalg.norm(np.asarray(estimates)[:, :, :2] - truth[:, :, :2], axis=-1)
print("mean miss per drone", miss.mean(axis=1))
