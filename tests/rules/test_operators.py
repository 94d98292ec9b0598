"""Operators and square brackets, against each framework."""

import operator

import dask.array as da
import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
import torch

from tests.rules.agreement import agree, agree_method
from tests.rules.arrays import Draw
from tfdebug.libraries import registry

CONVERT = {"numpy": np.asarray, "torch": torch.as_tensor, "tensorflow": tf.constant, "jax": jnp.asarray}
TRIALS = {"numpy": 600, "torch": 600, "tensorflow": 200, "jax": 15}
"""JAX compiles anew for each shape."""

OPERATORS = ["__add__", "__sub__", "__mul__", "__truediv__", "__lt__", "__iadd__", "__imul__", "__itruediv__"]


def draw_for(framework):
    return Draw(framework, CONVERT[framework])


def both_verdicts(outcomes):
    return {outcome.accepted for outcome in outcomes} == {True, False}


@pytest.mark.parametrize("framework", CONVERT)
def test_arithmetic(framework):
    d = draw_for(framework)
    assert both_verdicts(agree_method(d.some(), d.pick(*OPERATORS), d.operand()) for _ in range(TRIALS[framework]))


@pytest.mark.parametrize("framework", CONVERT)
def test_matrix_product(framework):
    d = Draw(framework, CONVERT[framework], dtypes=("float32", "float32", "float32", "float64"))
    pairs = ((d.x(0, 1, 2, 2, 3, 4), d.x(1, 2, 2, 3, 4)) for _ in range(TRIALS[framework]))
    assert both_verdicts(agree_method(a, "__matmul__", b) for a, b in pairs)


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax"])
def test_reading(framework):
    d = draw_for(framework)
    assert both_verdicts(agree_method(d.x(1, 2, 3, 3, 4), "__getitem__", d.key()) for _ in range(3 * TRIALS[framework]))


def test_tensorflow_reading():
    d = draw_for("tensorflow")
    keys = (tuple(d.pick(d.slice(), d.axis(), None) for _ in range(d.pick(1, 2, 3))) for _ in range(150))
    assert both_verdicts(agree_method(d.x(1, 2, 3), "__getitem__", key) for key in keys)


def test_dask_reading():
    # Only forward slices: Dask differs from NumPy on a backward one that starts before the first element.
    d = Draw(0, da.from_array)
    parts = (lambda: slice(d.axis(), d.axis()), lambda: slice(None), d.axis)
    keys = ((d.pick(*parts)(), d.pick(*parts)(), d.pick(0, [0, 0], None)) for _ in range(100))
    assert both_verdicts(agree_method(d.x(2, 3), "__getitem__", key) for key in keys)


def test_tensorflow_takes_a_mask_but_no_index_array():
    d = draw_for("tensorflow")
    assert both_verdicts(agree_method(d.x(2, 3), "__getitem__", d.mask(1, 2)) for _ in range(20))
    finding = agree_method(tf.ones((3, 2)), "__getitem__", tf.constant([0, 1])).finding
    assert finding.advice == ["Use `tf.gather` instead."]


@pytest.mark.parametrize("framework", ["numpy", "torch"])
def test_assignment(framework):
    d = Draw(framework, CONVERT[framework], dtypes=("float32", "float32", "float32", "float64"))
    calls = ((d.x(2, 3, 3, 4), d.key(), d.operand()) for _ in range(3 * TRIALS[framework]))
    assert both_verdicts(agree_method(x, "__setitem__", key, value, abstain=True) for x, key, value in calls)


@pytest.mark.parametrize("method", ["set", "add"])
def test_jax_update(method):
    d, row = Draw(method, jnp.asarray, dtypes=("float32",)), registry.rows("jax", "layer_methods")[method]
    places = (d.x(2, 3).at[d.key()] for _ in range(25))
    assert both_verdicts(agree(row, getattr(at, method), d.operand(), receiver=at) for at in places)


@pytest.mark.parametrize("framework", CONVERT)
def test_a_numpy_array_on_the_right(framework):
    d, host = Draw(0, CONVERT[framework], dtypes=("float32",)), Draw(1)
    row = registry.rows(framework, "methods")["__mul__"]
    assert both_verdicts(agree(row, operator.mul, d.some(), host.some()) for _ in range(20))


def test_a_numpy_scalar_is_not_changed_in_place():
    assert agree_method(np.float64(1), "__iadd__", np.ones(3)).predicted.shape == (3,)


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax"])
def test_subtracting_masks(framework):
    mask = CONVERT[framework](np.ones(3, bool))
    assert agree_method(mask, "__sub__", mask).finding.kind == "dtype-mismatch"
