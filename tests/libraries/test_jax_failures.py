"""JAX's transformations fail in frames whose names change between versions. `.ci/run` also tries old and new ones."""

import pytest

CELLS = {
    "rows @ placed": "dim-mismatch",
    "jax.vmap(jnp.add)(rows, jnp.ones(4))": "dim-mismatch",
    "jax.lax.scan(lambda carry, row: (row, row), jnp.ones(2), rows)": "dim-mismatch",
    "jax.grad(jnp.sin)(rows)": "rank-mismatch",
    "jax.grad(jnp.sin)(1)": "dtype-mismatch",
    "jax.grad(lambda p: p['w'].sum() * 1.0)({'w': jnp.arange(3)})": "dtype-mismatch",
    "jax.grad(lambda x: (x.sum(), x))(rows)": "bad-argument",
}


@pytest.mark.parametrize("cell", CELLS)
def test_a_failure_gets_its_card(notebook, cell):
    notebook.setup(
        "import jax, jax.numpy as jnp\nrows = jnp.ones((2, 3))\nplaced = jax.device_put(rows, jax.devices()[0])"
    )
    assert notebook.run(cell).finding.kind == CELLS[cell]
