"""Arguments as people type them, and the errors for those that cannot work."""

import itertools
import pickle

import numpy as np
import pytest

import tfdebug
from tfdebug import losses
from tfdebug.core.limits import MOST_OPERANDS


def rejection(function, *args, **kwargs):
    with pytest.raises(tfdebug.ShapeError) as caught:
        function(*args, **kwargs)
    return caught.value.finding


def test_lists_and_numbers_adopt_the_dtype_beside_them(device):
    floats, small = device.put(np.ones(2, "float32")), device.put(np.ones(2, "int8"))
    np.testing.assert_array_equal(device.get(tfdebug.add_n([[1, 2], floats])), np.float32([2, 3]), strict=True)
    np.testing.assert_array_equal(device.get(tfdebug.concat([[], small, [5]])), np.int8([1, 1, 5]), strict=True)
    assert rejection(tfdebug.add_n, [small, [0.5, 1]]).kind == "dtype-mismatch"
    assert "300, which does not fit" in rejection(tfdebug.concat, [small, [300]]).summary
    assert device.get(tfdebug.gather_nd(floats, [[], []])).shape == (2, 2)


def test_plain_python_values():
    assert tfdebug.add_n([[1, 2], [0.5, 1]]).tolist() == [1.5, 3]
    assert tfdebug.add_n((1, 2, np.int64(3))) == 6
    assert tfdebug.concat([[], []]).dtype == "float64"
    assert tfdebug.concat(([row] for row in ([1], [2])), np.int64(-1)).tolist() == [[1, 2]]
    assert tfdebug.concat({"a": range(2), "b": [5]}.values()).tolist() == [0, 1, 5]
    assert tfdebug.gather_nd([[0, 1], [2, 3]], [(1, 0)]).tolist() == [2]
    assert losses.sparse_categorical_crossentropy([1], [[0.5, 0.5]]) == pytest.approx(np.log(2))


def test_the_other_byte_order_and_unaligned_memory():
    swapped = np.arange(3, dtype=">i4")
    np.testing.assert_array_equal(tfdebug.add_n([swapped, np.int32([1, 1, 1])]), np.int32([1, 2, 3]), strict=True)
    assert tfdebug.gather_nd(swapped, swapped[::-1, None]).tolist() == [2, 1, 0]
    unaligned = np.frombuffer(b"\0" + np.arange(3.0).tobytes(), offset=1)
    assert tfdebug.gather_nd(unaligned, [[2], [1]]).tolist() == [2, 1]


def test_a_result_is_never_one_of_the_inputs(device):
    array = device.put(np.ones(3))
    for result in (tfdebug.add_n([array]), tfdebug.concat([array]), tfdebug.gather_nd(array, [])):
        assert not device.xp.may_share_memory(result, array)


X = np.zeros((2, 3), "float32")


@pytest.mark.parametrize(
    ("call", "kind", "summary"),
    [
        (lambda: tfdebug.concat(X), "bad-argument", "`tensors` is one tensor, where a list of tensors belongs"),
        (lambda: tfdebug.concat(X, X), "bad-argument", "are separate arguments"),
        (lambda: tfdebug.add_n(None), "bad-argument", "`tensors` is `None`, where a list belongs"),
        (lambda: tfdebug.add_n({"a": X}), "bad-argument", "`tensors` is of type dict"),
        (lambda: tfdebug.add_n([X, None]), "bad-argument", "`tensors[1]` is `None`, not a tensor"),
        (lambda: tfdebug.add_n([X, "X"]), "bad-argument", "`tensors[1]` is of type str"),
        (lambda: tfdebug.add_n(itertools.repeat(X)), "bad-argument", f"more than {MOST_OPERANDS:,} items"),
        (lambda: tfdebug.add_n([X] * (MOST_OPERANDS + 1)), "bad-argument", f"more than {MOST_OPERANDS:,} items"),
        (lambda: tfdebug.concat([[[1], [2, 3]]]), "bad-argument", "nested lists of `tensors[0]` do not form"),
        (lambda: tfdebug.concat([X], 1.0), "bad-argument", "`axis` is 1.0, but must be an integer"),
        (lambda: tfdebug.concat([X], None), "bad-argument", "`axis` is None"),
        (lambda: tfdebug.concat([X], True), "bad-argument", "`axis` is True"),
        (lambda: tfdebug.concat([X], device="cuda"), "bad-argument", "`device` is 'cuda'"),
        (lambda: tfdebug.concat([np.array(["a"])]), "dtype-mismatch", "where a number type is needed"),
        (lambda: tfdebug.concat([[1, None]]), "dtype-mismatch", "is object"),
        (lambda: tfdebug.add_n([np.ma.masked_equal([1, 2], 2)]), "bad-argument", "has masked entries"),
        (lambda: tfdebug.add_n([X], out=[0]), "bad-argument", "`out` is of type list"),
        (lambda: tfdebug.add_n([X], out=np.broadcast_to(X, X.shape)), "bad-argument", "`out` is read-only"),
        (lambda: tfdebug.add_n([X], out=np.lib.stride_tricks.as_strided(X, strides=(4, 4))), "bad-argument", "share"),
        (lambda: tfdebug.gather_nd(X, [[0]], -1), "axis-out-of-range", "`batch_dims` is -1"),
        (lambda: tfdebug.gather_nd(X, [[0]], 1), "dim-mismatch", "differ on batch axis 0"),
        (lambda: tfdebug.gather_nd(X, [[0]], 1.5), "bad-argument", "1.5"),
        (lambda: losses.mean_squared_error(1.0, 2.0), "axis-out-of-range", "`y_pred` has no axis -1"),
        (lambda: losses.mean_squared_error(X, X + 1j), "dtype-mismatch", "`y_pred` is complex64"),
        (lambda: losses.binary_crossentropy(X, X, "no"), "bad-argument", "`from_logits` is 'no'"),
    ],
)
def test_bad_input_names_its_cause(call, kind, summary):
    finding = rejection(call)
    assert finding.kind == kind and summary in finding.summary


@pytest.mark.parametrize(
    ("shape", "dtype", "kind"),
    [((2, 4), "float32", "dim-mismatch"), ((6,), "float32", "rank-mismatch"), ((2, 3), "float64", "dtype-mismatch")],
)
def test_an_out_that_does_not_fit_stays_untouched(shape, dtype, kind, device):
    out, array = device.put(np.full(shape, 7, dtype)), device.put(X)
    assert rejection(tfdebug.add_n, [array, array], out=out).kind == kind
    assert rejection(tfdebug.concat, [array], out=out).kind == kind
    assert rejection(tfdebug.gather_nd, array, [[0], [1]], out=out).kind == kind
    assert (device.get(out) == 7).all()


def test_a_gather_error_shows_the_row_the_strides_and_the_offset(device):
    with pytest.raises(tfdebug.ShapeError) as caught:
        tfdebug.gather_nd(device.put(X), device.put(np.int32([[1, 2], [0, 4]])))
    assert str(pickle.loads(pickle.dumps(caught.value))).splitlines() == [
        "gather_nd: `indices` holds 4, but axis 1 of `tensor` runs from 0 to 2",
        "    tensor: (2, 3) float32",
        "    indices: (2, 2) int32",
        "`indices[1]` is [0, 4]: with strides (3, 1) that is offset 0×3 + 4×1 = 4, which belongs to [1, 1].",
        "Either the indices are wrong, or `tensor` needs at least 5 entries on that axis.",
    ]


@pytest.mark.parametrize(
    ("loss", "target", "kind"),
    [
        (losses.mean_squared_error, np.zeros((2, 1)), "dim-mismatch"),
        (losses.mean_absolute_error, np.zeros((1, 3)), "dim-mismatch"),
        (losses.binary_crossentropy, np.zeros(3), "rank-mismatch"),
        (losses.categorical_crossentropy, np.zeros(2), "target-encoding"),
        (losses.sparse_categorical_crossentropy, np.zeros((2, 3)), "target-encoding"),
        (losses.sparse_categorical_crossentropy, np.array([0, 3]), "label-out-of-range"),
        (losses.sparse_categorical_crossentropy, np.array([0, -1]), "label-out-of-range"),
        (losses.sparse_categorical_crossentropy, np.array([0, -100]), "label-out-of-range"),
        (losses.sparse_categorical_crossentropy, np.array([0, 0.5]), "target-encoding"),
        (losses.sparse_categorical_crossentropy, np.array([0, np.nan]), "target-encoding"),
    ],
)
def test_a_loss_broadcasts_nothing_and_checks_its_labels(loss, target, kind, device):
    assert rejection(loss, device.put(target), device.put(X + 0.3)).kind == kind


def test_a_flat_target_fits_one_output_column(device):
    result = losses.mean_squared_error(device.put([1.0, 2.0]), device.put([[1.0], [4.0]]))
    assert device.get(result).tolist() == [0, 4]


def test_half_precision_and_integers_in_a_loss(device):
    certain = device.put(np.float16([[1, 0]]))
    result = device.get(losses.binary_crossentropy(certain, certain))
    assert result.dtype == "float16" and 0 <= result[0] < 1e-6
    assert device.get(losses.mean_absolute_error(device.put(np.uint8([0, 0])), device.put(np.uint8([1, 2])))) == 1.5
