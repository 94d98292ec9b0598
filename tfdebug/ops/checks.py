"""Applies the rules to an op's operands. A verdict depends on shapes and dtypes alone, so it is remembered."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import Tensor
from tfdebug.core.limits import MOST_AXES
from tfdebug.core.report import Finding, Kind, format_shape
from tfdebug.libraries.inputs import read_shape
from tfdebug.ops.memo import LONGEST_REMEMBERED, remember_short
from tfdebug.ops.operands import Array, Signature
from tfdebug.rules.arrays import add_n as add_n_rule
from tfdebug.rules.arrays import concat as concat_rule
from tfdebug.rules.arrays import gather_nd as gather_rule
from tfdebug.rules.axes import differing_axes, normalize_axis
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import category, reject_dtype
from tfdebug.rules.losses.apply import apply_loss

GATHER_NAMES = ("tensor", "indices")
LOSS_NAMES = ("y_true", "y_pred")

# NumPy 1 has half the axes of NumPy 2.
_MOST_RESULT_AXES = MOST_AXES if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else 32


class Result(NamedTuple):
    shape: tuple[Any, ...]
    dtype: np.dtype[Any]
    casts: bool
    """Some operand is a Python value, or in the other byte order, and must become this dtype first."""


def item_name(position: int) -> str:
    return f"tensors[{position}]"


def _facts(signature: Signature, op: str, names: Sequence[str] = ()) -> list[Tensor]:
    tensors = []
    for position, (shape, dtype, is_plain) in enumerate(signature):
        name = names[position] if names else item_name(position)
        # An empty list holds no number, so it takes any dtype, as a list of booleans does.
        dtype_name = "bool" if is_plain and 0 in shape else dtype.name
        tensor = Tensor(read_shape(shape, name, op), dtype_name, "python" if is_plain else "numpy", name=name)
        if category(tensor.dtype) is None:
            reject_dtype(op, [tensor], 0, "a number type", "tfdebug's ops take numbers and booleans only.")
        tensors.append(tensor)
    if all(tensor.framework == "python" and 0 in tensor.shape for tensor in tensors):
        return [replace(tensor, dtype="float64") for tensor in tensors]
    return tensors


def _result(tensor: Tensor, signature: Signature) -> Result:
    dtype = np.dtype(tensor.dtype)
    return Result(tensor.shape, dtype, any(entry[1] != dtype for entry in signature))


def _by_kind(check: Callable[..., Result], signature: Signature, *options: int) -> Result:
    """A long list has few kinds of operand, and one of each settles the verdict. An error needs their positions."""
    with suppress(ShapeError):
        return check(tuple(dict.fromkeys(signature)), *options)
    return check(signature, *options)


def add_n(signature: Signature) -> Result:
    return _add_n(signature) if len(signature) <= LONGEST_REMEMBERED else _by_kind(_add_n, signature)


def concat(signature: Signature, axis: int) -> Result:
    if len(signature) <= LONGEST_REMEMBERED:
        return _concat(signature, axis)
    result = _by_kind(_concat, signature, axis)
    shape = list(result.shape)
    shape[axis] = sum(entry[0][axis] for entry in signature)
    return result._replace(shape=tuple(shape))


@remember_short
def _add_n(signature: Signature) -> Result:
    return _result(add_n_rule.add_n(_facts(signature, "add_n"), Dialect.STRICT), signature)


@remember_short
def _concat(signature: Signature, axis: int) -> Result:
    return _result(concat_rule.concat(_facts(signature, "concat"), axis, Dialect.STRICT), signature)


def _gather_facts(signature: Signature) -> tuple[Tensor, Tensor]:
    source, indices = _facts(signature, "gather_nd", GATHER_NAMES)
    if indices.framework == "python" and 0 in indices.shape:
        indices = replace(indices, dtype="int64")
    return source, indices


@remember_short
def gather_nd(signature: Signature, batch_dims: int) -> Result:
    result = gather_rule.gather_nd(*_gather_facts(signature), Dialect.STRICT, batch_dims)
    if result.rank > _MOST_RESULT_AXES:
        raise bad_argument("gather_nd", f"the result would have {result.rank} axes, more than {_MOST_RESULT_AXES}")
    return _result(result, signature[:1])


def index_values(signature: Signature, values: Array, batch_dims: int) -> None:
    """Raise the finding for the first index that is out of range."""
    source, indices = _gather_facts(signature)
    gather_rule.gather_nd(source, replace(indices, values=values), Dialect.STRICT, batch_dims)


def labels(signature: Signature, loss: str, values: Array | None) -> None:
    target, prediction = _facts(signature, loss, LOSS_NAMES)
    for tensor in (target, prediction):
        if "complex" in str(tensor.dtype):
            reject_dtype(loss, [tensor], 0, "float32", "A loss takes real numbers.")
    apply_loss(loss, replace(target, values=values), prediction, Dialect.STRICT)
    normalize_axis(-1, prediction, loss)


@remember_short
def loss(signature: Signature, name: str) -> np.dtype[Any]:
    """The dtype of the loss: the prediction's, or float64 if that is not a float."""
    labels(signature, name, None)
    dtype = signature[1][1].name
    return np.dtype(dtype if "float" in dtype else "float64")


def cast(arrays: Sequence[Array], dtype: np.dtype[Any], op: str) -> list[Array]:
    for position, array in enumerate(arrays):
        if array.dtype.name != dtype.name and dtype.kind in "iu" and array.size:
            for extreme in (int(array.min()), int(array.max())):
                if not np.iinfo(dtype).min <= extreme <= np.iinfo(dtype).max:
                    summary = f"`{item_name(position)}` holds {extreme}, which does not fit the others' {dtype.name}"
                    raise ShapeError(Finding(Kind.DTYPE_MISMATCH, op, summary, advice=["Use a wider dtype for all."]))
    return [array.astype(dtype, copy=False) for array in arrays]


def destination(out: Array, result: Result, op: str) -> None:
    """`out` must be just like the result, and every element of it must be writable."""
    if out.shape != result.shape or out.dtype != result.dtype:
        given = Tensor(out.shape, out.dtype.name if out.dtype.isnative else out.dtype.str, name="out")
        wanted = Tensor(result.shape, result.dtype.name, name="result")
        if given.shape == wanted.shape:
            reject_dtype(op, [given, wanted], 0, result.dtype.name, "`out` is filled as it is, with no cast.")
        axes = differing_axes(given.shape, wanted.shape) if given.rank == wanted.rank else []
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
                op,
                f"`out` has shape {format_shape(given.shape)}, but the result has {format_shape(wanted.shape)}",
                [given.operand(axes), wanted.operand(axes, "expected")],
                advice=["Give `out` the result's shape."],
            )
        )
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise bad_argument(op, "`out` is read-only")
    if not out.flags.c_contiguous and _overlaps_itself(out):
        raise bad_argument(op, "several elements of `out` may share one place in memory, as in a broadcast view")


def _overlaps_itself(array: Array) -> bool:
    reach = array.itemsize
    for stride, size in sorted((abs(stride), size) for stride, size in zip(array.strides, array.shape, strict=True)):
        if size > 1 and stride < reach:
            return bool(array.size)
        reach += stride * (size - 1)
    return False
