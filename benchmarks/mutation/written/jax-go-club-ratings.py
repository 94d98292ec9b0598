# Fits Bradley-Terry strengths to a Go club's games, with terms for handicap and komi.
# %%
import jax
import jax.numpy as jnp
import numpy as np

gen = np.random.default_rng(19)
n_players, n_games = 9, 70
hidden_skill = gen.normal(size=n_players)
pairs = np.array([gen.choice(n_players, 2, replace=False) for _ in range(n_games)])
stones = gen.integers(0, 4, n_games)
komi = gen.choice([0.05, 0.65], n_games)
edge = hidden_skill[pairs[:, 0]] - hidden_skill[pairs[:, 1]] + 0.4 * stones - komi
# %%
games = jnp.asarray(pairs)
terms = jnp.asarray(np.column_stack([stones, komi, np.ones(n_games)]))
black_won = jnp.asarray(gen.logistic(size=n_games) < edge, dtype=jnp.float32)
# %%
params = {"skill": jnp.zeros(n_players), "beta": jnp.zeros(terms.shape[1])}

def game_logit(p, pair, x):
    return p["skill"][pair[0]] - p["skill"][pair[1]] + jnp.dot(x, p["beta"])

all_logits = jax.vmap(game_logit, in_axes=(None, 0, 0))

def neg_log_post(p):
    z = all_logits(p, games, terms)
    nll = jnp.logaddexp(0.0, z) - black_won * z
    return nll.sum() + 0.5 * jnp.sum(p["skill"] ** 2)
# %%
@jax.jit
def update(p):
    value, grads = jax.value_and_grad(neg_log_post)(p)
    return jax.tree.map(lambda w, g: w - 0.01 * g, p, grads), value

for _ in range(40):
    params, objective = update(params)
# %%
skill = np.asarray(params["skill"])
win_table = 1 / (1 + np.exp(skill[None, :] - skill[:, None]))
expected_wins = win_table.sum(axis=1) - 0.5
played = np.bincount(pairs.ravel(), minlength=n_players)
margin = 1 / np.sqrt(1 + played / 4)
cautious_rating = skill - margin
