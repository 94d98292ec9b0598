import random

import jax
import jax.numpy as jnp
import keras
import numpy as np
import pytest
import tensorflow as tf
import torch

from tests.rules.agreement import agree, random_shape
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.libraries.base import Op
from tfdebug.rules.arrays import gather
from tfdebug.rules.arrays.bounds import INDEXING, Outcome, flat_offset, look_up, position_at, strides
from tfdebug.rules.arrays.gather_nd import gather_nd, scatter_nd
from tfdebug.rules.dialects import Dialect

NUMPY, JAX, TORCH, TF, KERAS = Dialect.NUMPY, Dialect.JAX, Dialect.TORCH, Dialect.TENSORFLOW, Dialect.KERAS
MAKE = {NUMPY: np.asarray, JAX: jnp.asarray, TORCH: torch.from_numpy, TF: tf.constant, KERAS: tf.constant}
F = torch.nn.functional

# The dialect, the rule, the real function, and the ranks of the source. Each takes a source, indices and an axis.
ANY_RANK, SOME_AXES = (0, 1, 2, 2, 3), (1, 2, 2, 3)
CALLS = {
    "np.take": (NUMPY, lambda x, i, a: gather.take(x, i, a, NUMPY), np.take, ANY_RANK),
    "jnp.take": (JAX, lambda x, i, a: gather.take(x, i, a, JAX), jnp.take, SOME_AXES),
    "tf.gather": (TF, lambda x, i, a: gather.take(x, i, a, TF), lambda x, i, a: tf.gather(x, i, axis=a), ANY_RANK),
    "keras.take": (KERAS, lambda x, i, a: gather.take(x, i, a, KERAS), keras.ops.take, SOME_AXES),
    "torch.take": (TORCH, lambda x, i, _: gather.take_flat(x, i), lambda x, i, _: torch.take(x, i), ANY_RANK),
    "index_select": (TORCH, gather.index_select, lambda x, i, a: x.index_select(a, i), SOME_AXES),
    "torch.gather": (TORCH, gather.gather_elements, lambda x, i, a: x.gather(a, i), ANY_RANK),
    "np.take_along_axis": (NUMPY, lambda *args: gather.take_along_axis(*args, NUMPY), np.take_along_axis, SOME_AXES),
    "jnp.take_along_axis": (JAX, lambda *args: gather.take_along_axis(*args, JAX), jnp.take_along_axis, SOME_AXES),
    "take_along_dim": (TORCH, lambda *args: gather.take_along_axis(*args, TORCH), torch.take_along_dim, SOME_AXES),
    "F.embedding": (TORCH, lambda x, i, _: gather.embedding(x, i, TORCH), lambda x, i, _: F.embedding(i, x), SOME_AXES),
    "embedding_lookup": (
        TF,
        lambda x, i, _: gather.embedding(x, i, TF),
        lambda x, i, _: tf.nn.embedding_lookup(x, i),
        SOME_AXES,
    ),
    "scatter": (
        TORCH,
        lambda x, i, a: gather.scatter_elements(x, i, x, a),
        lambda x, i, a: x.scatter(a, i, x),
        SOME_AXES,
    ),
    "tf.gather_nd": (
        TF,
        lambda x, i, a: gather_nd(x, i, TF, max(a, 0)),
        lambda x, i, a: tf.gather_nd(x, i, max(a, 0)),
        ANY_RANK,
    ),
    "F.one_hot": (TORCH, lambda _, i, a: gather.one_hot(i, 2, TORCH), lambda _, i, a: F.one_hot(i, 2), SOME_AXES),
    "tf.one_hot": (TF, lambda _, i, a: gather.one_hot(i, 2, TF), lambda _, i, a: tf.one_hot(i, 2), SOME_AXES),
    "jax.one_hot": (
        JAX,
        lambda _, i, a: gather.one_hot(i, 2, JAX, axis=a),
        lambda _, i, a: jax.nn.one_hot(i, 2, axis=a),
        SOME_AXES,
    ),
    "to_categorical": (
        NUMPY,
        lambda _, i, a: gather.one_hot(i, 2, NUMPY),
        lambda _, i, a: keras.utils.to_categorical(i, 2),
        SOME_AXES,
    ),
}


def random_indices(rng, shape):
    values = [rng.choice([0] * 12 + [1, 1, 1, 2, 3, -1, -4]) for _ in range(int(np.prod(shape)))]
    return np.reshape(values, shape).astype(rng.choice(["int64"] * 8 + ["int32", "int16", "int8", "float32"]))


@pytest.mark.parametrize("name", CALLS)
def test_agrees_with_the_framework(name):
    dialect, rule, call, ranks = CALLS[name]
    rng, verdicts = random.Random(0), set()
    for _ in range(40 if dialect is JAX else 300):
        shape = random_shape(rng, ranks, (1, 2, 2, 3, 3))
        index_shape = random_shape(rng, (len(shape), len(shape), 0, 1, 2), (1, 1, 2, 3))
        if name == "to_categorical" and index_shape[-1:] == (1,):
            continue  # Keras drops that axis, which is its adapter's business
        indices = random_indices(rng, index_shape)
        if dialect is KERAS and indices.dtype == "int8":
            continue  # that depends on Keras's backend
        operands = MAKE[dialect](np.zeros(shape, "float32")), MAKE[dialect](indices)
        axis = rng.choice([0, 0, -1, -1, 1, 2, -3])
        verdicts.add(agree(Op(rule, reads_values=True), call, *operands, axis).accepted)
    assert verdicts == {True, False}


def test_batch_dims_and_scatter_nd_agree_with_tensorflow():
    rng = random.Random(2)
    batched = Op(lambda x, i, axis, batch_dims: gather.take(x, i, axis, TF, batch_dims=batch_dims), reads_values=True)
    scatter = Op(lambda x, i, updates: scatter_nd(x, i, updates, TF), reads_values=True)
    for _ in range(200):
        source = tf.zeros(random_shape(rng, (2, 3), (2, 2, 3)))
        indices = tf.cast(random_indices(rng, random_shape(rng, (2,), (1, 2, 2))), "int32")
        agree(batched, tf.gather, source, indices, axis=rng.choice([1, -1]), batch_dims=1)
        agree(scatter, tf.tensor_scatter_nd_update, source, indices, tf.zeros(random_shape(rng, (1, 2), (2, 2, 3))))


@pytest.mark.parametrize("dialect", [NUMPY, JAX, TORCH, TF])
def test_look_up_predicts_the_entry_that_the_framework_reads(dialect):
    source = np.arange(6).reshape(2, 3)
    for index in [(row, column) for row in range(-4, 4) for column in range(-5, 5)]:
        tensor, columns = MAKE[dialect](source), tuple(MAKE[dialect](np.array([at])) for at in index)
        try:
            read = int((tf.gather_nd(tensor, [index]) if dialect is TF else tensor[columns])[0])
        except (IndexError, tf.errors.InvalidArgumentError):
            read = None
        position = look_up(index, source.shape, INDEXING[dialect]).position
        assert read == (None if position is None else source[position]), index


def test_tensorflow_js_checks_only_the_flat_offset():
    bounds = INDEXING[Dialect.TFJS]
    assert look_up([0, 4], (2, 3), bounds) == (Outcome.SPILLS, (1, 1))
    assert look_up([1, -1], (2, 3), bounds) == (Outcome.SPILLS, (0, 2))
    assert look_up([1, 3], (2, 3), bounds) == (Outcome.RAISES, None)


def test_offset_arithmetic_matches_numpy():
    array = np.empty((4, 3, 5), "uint8")
    assert strides(array.shape) == array.strides
    assert strides((None, None, 5)) == (None, 5, 1)
    for offset, index in enumerate(np.ndindex(array.shape)):
        assert (flat_offset(index, array.shape), position_at(offset, array.shape)) == (offset, index)
    assert position_at(-1, array.shape) is position_at(array.size, array.shape) is None


def ids(*values, framework="numpy"):
    array = np.array(values)
    return Tensor(array.shape, "int32", framework, values=array, name="ids")


def finding_of(rule, *arguments, **options):
    with pytest.raises(ShapeError) as caught:
        rule(*arguments, **options)
    return caught.value.finding


TABLE = Tensor((5, 4), "float32", name="table")


def test_a_silent_index_is_a_warning_that_says_what_is_read():
    finding = finding_of(gather.take, TABLE, ids(1, 5, 7), 0, Dialect.CUPY)
    assert (finding.severity, finding.summary) == ("warning", "`ids` holds 5, but axis 0 of `table` runs from 0 to 4")
    assert finding.notes == [
        "`ids[1]` is 5: with strides (4, 1) that is offset 20, past all 20 elements.",
        "CuPy raises nothing and wraps around to entry 0 (indices affected: 2 of 3).",
    ]
    assert [finding.details[key] for key in ("axis", "size", "index", "low", "high")] == [0, 5, 5, 1, 7]
    assert "returns NaN" in finding_of(gather.take, TABLE, ids(5), 0, JAX).notes[1]
    assert finding_of(gather.one_hot, ids(0, 3), 3, TF).severity == "warning"


def test_indices_that_are_meant_stay_quiet():
    assert gather.take(TABLE, ids(-1), 0, JAX).shape == (1, 4)
    assert gather.take(TABLE, ids(9), 0, JAX, mode="clip").shape == (1, 4)
    assert gather.one_hot(ids(-1, 2), 3, JAX).shape == (2, 3)
    assert gather.take(Tensor((None, 4)), ids(9), 0, TF).shape == (1, 4)


def test_a_huge_source_is_explained_without_being_allocated():
    finding = finding_of(gather_nd, Tensor((10**9, 10**9, 10**9)), ids([1, 10**9, 0]), Dialect.STRICT)
    assert f"= {2 * 10**18}, which belongs to [2, 0, 0]" in finding.notes[0]
