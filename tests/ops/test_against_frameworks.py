"""The ops and losses beside TensorFlow and Keras, and on every framework's tensors."""

import sys

import jax
import jax.numpy as jnp
import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import torch

import tfdebug
from tests.ops import samples
from tests.rules.agreement import agree_function, unresolved_paths


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex64"])
def test_the_ops_match_tensorflow(dtype, device):
    rng = np.random.default_rng(0)
    for _ in range(30):
        parts, axis = samples.random_parts(rng, dtype)
        joined = tfdebug.concat([device.put(part) for part in parts], axis)
        np.testing.assert_array_equal(device.get(joined), tf.concat(parts, axis).numpy(), strict=True)

        terms = [samples.random_array(rng, parts[0].shape, dtype) for _ in parts]
        total = tfdebug.add_n([device.put(term) for term in terms])
        np.testing.assert_allclose(device.get(total), tf.add_n(terms), atol=1e-3)

        source, indices, batch_dims = samples.random_gather(rng, dtype, "int64")
        picked = tfdebug.gather_nd(device.put(source), device.put(indices), batch_dims)
        np.testing.assert_array_equal(
            device.get(picked), tf.gather_nd(source, indices, batch_dims).numpy(), strict=True
        )


@pytest.mark.parametrize(("name", "options"), samples.LOSSES)
def test_the_losses_match_keras(name, options, device):
    rng = np.random.default_rng(1)
    for _ in range(25):
        target, prediction = samples.random_loss_operands(rng, name, options)
        ours = device.get(getattr(tfdebug.losses, name)(device.put(target), device.put(prediction), **options))
        theirs = getattr(keras.losses, name)(target, prediction, **options).numpy()
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


def test_any_framework_s_cpu_tensors_go_in():
    ones = np.ones((2, 2), "float32")
    learnable = torch.ones(2, 2, requires_grad=True)
    terms = [learnable, tf.constant(ones), tf.Variable(ones), keras.Variable(ones), jnp.array(ones), pd.DataFrame(ones)]
    np.testing.assert_array_equal(tfdebug.add_n([*terms, np.ma.array(ones)]), 7 * ones, strict=True)
    assert tfdebug.concat([torch.tensor([1j]).conj()]).tolist() == [-1j]
    halves = tfdebug.add_n([torch.ones(1, dtype=torch.bfloat16), jnp.ones(1, jnp.bfloat16)])
    assert (halves.dtype.name, float(halves[0])) == ("bfloat16", 2)
    assert tfdebug.gather_nd(pd.Series([5, 6], index=[1, 0]), torch.tensor([[1]])).tolist() == [6]


@pytest.mark.parametrize(
    "call",
    [
        lambda: tfdebug.concat([torch.empty(2, device="meta")]),
        lambda: tfdebug.concat([torch.zeros(2).to_sparse()]),
        lambda: tfdebug.concat([tf.sparse.from_dense([1, 0])]),
        lambda: tfdebug.concat([tf.ragged.constant([[1], [2, 3]])]),
        lambda: tfdebug.concat([keras.Input((2,))]),
        lambda: jax.jit(lambda array: tfdebug.concat([array]))(jnp.zeros(2)),
    ],
)
def test_a_tensor_with_no_dense_values_is_refused(call):
    with pytest.raises(tfdebug.ShapeError, match=r"(?s)`tensors\[0\]`.*must be made dense first"):
        call()


def test_the_adapter_gives_the_verdicts_of_the_ops():
    assert unresolved_paths("tfdebug") == []
    matrix, tensor = np.zeros((2, 3), "float32"), torch.zeros(2, 3)
    calls = [
        ("add_n", ([matrix, tensor, tf.zeros((2, 3))],), True),
        ("add_n", ([[1, 2], [3, 4.5]],), True),
        ("add_n", ([matrix, matrix.T],), False),
        ("add_n", ([matrix, None],), False),
        ("concat", ([matrix, [[1, 2, 3]]], -2), True),
        ("concat", ([matrix, tensor.double()],), False),
        ("concat", (matrix, matrix), False),
        ("gather_nd", (jnp.zeros((2, 3)), [[1], [0]], 1), True),
        ("gather_nd", (tensor, [[0, -1]]), False),
        ("losses.binary_crossentropy", (matrix, tensor, True), True),
        ("losses.mean_squared_error", (matrix[:, :1], matrix), False),
        ("losses.sparse_categorical_crossentropy", ([0, 3], matrix), False),
    ]
    for name, arguments, accepted in calls:
        assert agree_function(f"tfdebug.{name}", *arguments).accepted == accepted, name


def test_bfloat16_without_ml_dtypes_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(tfdebug.ShapeError, match="pip install ml_dtypes"):
        tfdebug.add_n([torch.ones(1, dtype=torch.bfloat16)])
