from types import SimpleNamespace

import dask.array as da
import jax
import jax.numpy as jnp
import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import torch

import tfdebug
from tfdebug.core.limits import MOST_AXES


def rejection(function, *args, **kwargs):
    with pytest.raises(tfdebug.ShapeError) as caught:
        function(*args, **kwargs)
    return caught.value.finding


@pytest.mark.parametrize(
    "shape", [(2, 3), [2, 3], torch.Size([2, 3]), tf.TensorShape([2, 3]), np.array([2, 3]), tf.constant([2, 3])]
)
def test_a_shape_may_come_from_any_framework(shape):
    joined = tfdebug.compute_out_shape([shape, (np.int8(100), np.uint64(3)), (np.int8(100), None)], np.int32(0))
    assert joined == (202, 3) and {type(size) for size in joined} == {int}


@pytest.mark.parametrize(
    ("shapes", "summary"),
    [
        ((2, 3), "`shapes[0]` is 2, not a shape"),
        (["2, 3"], "not a shape"),
        ([(2, -1)], "`shapes[0][1]` is -1, but a size cannot be negative"),
        ([(2, 1.5)], "`shapes[0][1]` is 1.5, but must be an integer"),
        ([np.zeros((2, 3))], "`shapes[0]` is a tensor, where a shape belongs"),
        ([tf.TensorShape(None)], "the number of axes of `shapes[0]` is not known"),
        ([(1,) * (MOST_AXES + 1)], f"has more than {MOST_AXES} axes"),
        ([range(10**12)], f"has more than {MOST_AXES} axes"),
        (None, "`shapes` is `None`, where a list belongs"),
    ],
)
def test_what_is_not_a_list_of_shapes_is_named(shapes, summary):
    finding = rejection(tfdebug.assert_params_consistent, shapes, 0)
    assert finding.kind == "bad-argument" and summary in finding.summary


def test_every_failing_axis_and_tensor_is_reported():
    finding = rejection(tfdebug.assert_params_consistent, [(1, 2, 3), (1, 2, 3), (5, 9, 3), (1, 2, 9)], 0)
    assert [operand.axes for operand in finding.operands] == [[1, 2], [], [1], [2]]
    many = rejection(tfdebug.assert_params_consistent, [(1, size) for size in range(10_000)], 0)
    assert many.details["offenders"] == list(range(1, 10_000)) and len(str(many.summary)) < 80
    assert tfdebug.compute_out_shape([(10**9, 10**9)] * 10_000, 1) == (10**9, 10**13)


def test_dialects():
    assert rejection(tfdebug.assert_params_consistent, [(0,), (1, 2)], 0, dialect="numpy").kind == "rank-mismatch"
    assert tfdebug.assert_params_consistent([(0,), (1, 2)], -1, dialect="torch") is None
    source, wide = np.zeros((2, 3)), np.zeros((1, 1), "int64")
    assert rejection(tfdebug.prepare_and_validate, source, wide, dialect="tfjs").details["wanted"] == "int32"
    assert tfdebug.prepare_and_validate(source, [[1]], dialect="tfjs").n_result == 1
    with pytest.raises(ValueError, match="unknown dialect 'tf'"):
        tfdebug.prepare_and_validate(source, wide, dialect="tf")


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: SimpleNamespace(shape=[4, None], dtype="f4"), (4, None)),
        (lambda: SimpleNamespace(shape=tf.TensorShape([4, 3]), dtype=torch.float32), (4, 3)),
        (lambda: np.ma.masked_all((4, 3)), (4, 3)),
        (lambda: torch.empty(4, 3, device="meta"), (4, 3)),
        (lambda: torch.zeros(4, 3).to_sparse(), (4, 3)),
        (lambda: tf.sparse.from_dense(tf.zeros((4, 3))), (4, 3)),
        (lambda: tf.ragged.constant([[1], [2, 3], [], []]), (4, None)),
        (lambda: keras.Input((3,)), (None, 3)),
        (lambda: jax.ShapeDtypeStruct((4, 3), jnp.float32), (4, 3)),
        (lambda: pd.DataFrame(np.zeros((4, 3))), (4, 3)),
        (lambda: (lambda array: array[array[:, 0] > 0])(da.zeros((4, 3))), (None, 3)),
    ],
)
def test_a_tensor_is_anything_with_a_shape(make, shape):
    layout = tfdebug.prepare_and_validate(make(), SimpleNamespace(shape=(7, 1), dtype=tf.int32))
    assert layout._asdict() == {"result_shape": (7, shape[1]), "n_result": 7, "slice_size": shape[1], "strides": (1,)}
    assert tfdebug.check_loss_and_target_compatibility([make()], ["mse"], [(None, 3)]) is None


def test_a_jax_tracer_is_checked_by_its_shape():
    def traced(labels):
        tfdebug.check_loss_and_target_compatibility([labels], ["sparse_categorical_crossentropy"], [(None, 2)])
        return tfdebug.prepare_and_validate(labels, labels[:, None]).n_result

    assert jax.jit(traced)(jnp.arange(5)) == 5


def test_an_object_whose_shape_raises_gets_a_clear_error():
    class Lazy:
        @property
        def shape(self):
            raise OSError("the file is closed")

    finding = rejection(tfdebug.prepare_and_validate, Lazy(), [[0]])
    assert finding.summary == "reading the shape and dtype of `tensor` raised OSError: the file is closed"
    assert rejection(tfdebug.prepare_and_validate, [1], "0").summary == "`indices` is of type str, not a tensor"


@pytest.mark.parametrize("make", [list, np.array, torch.tensor, tf.constant, jnp.array, pd.Series])
def test_labels_of_a_real_array_are_checked(make):
    check, loss = tfdebug.check_loss_and_target_compatibility, keras.losses.SparseCategoricalCrossentropy()
    assert check([make([0, 2])], [loss], [tf.TensorShape([None, 3])]) is None
    assert rejection(check, [None, make([0, 3])], [None, loss], [(1,), (None, 3)]).kind == "label-out-of-range"


def test_one_output_still_needs_lists():
    finding = rejection(tfdebug.check_loss_and_target_compatibility, [np.zeros(2)], "mse", [(None, 1)])
    assert finding.summary == "`losses` is of type str, where a list belongs"
