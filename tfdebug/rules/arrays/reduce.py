"""Ops that run along axes: reductions, running totals, sorting and top-k."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.rules import dtypes
from tfdebug.rules.arguments import as_axes, as_size, one_axis, operand
from tfdebug.rules.arrays.elementwise import owner
from tfdebug.rules.axes import normalize_axis, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import NUMPY_LIKE, Returns
from tfdebug.rules.kinds import checked

_PICKS_AN_ELEMENT = frozenset({"max", "min", "amax", "amin", "argmax", "argmin", "nanmax", "nanmin", "ptp"})
"""These have no answer for an empty axis."""

_HAS_EMPTY_EXTREMES = frozenset({Dialect.TENSORFLOW, Dialect.KERAS})


def _typed(op: str, tensor: Tensor, dialect: Dialect, returns: Returns, dtype: Fact) -> Tensor:
    if dtype is not None:
        return replace(tensor, dtype=dtypes.stored_dtype(dtype, dialect))
    if returns == "float" and dialect in (Dialect.TORCH, Dialect.TENSORFLOW):
        dtypes.require_float(op, tensor, dialect)
    return replace(tensor, dtype=dtypes.result_dtype(returns, tensor.dtype, dialect))


def reduce(
    op: str, x: Fact, axis: Fact, keepdims: Fact, dialect: Dialect, returns: Returns = "same", dtype: Fact = None
) -> Tensor:
    """`axis` is one axis, several, or `None` for all. `dtype` is the call's own argument, if it has one."""
    tensor = owner([operand(x)], dialect).called("input")
    if not isinstance(keepdims, int | None):
        raise NoVerdict("keepdims is not known")
    if isinstance(axis, Tensor) and axis.rank and dialect in (*NUMPY_LIKE, Dialect.JAX):
        raise ShapeError(_tensor_as_axis(op, tensor, axis.called("second")))
    if dialect is Dialect.TORCH and axis in ((), []):
        axis = None
    if dialect in NUMPY_LIKE and not tensor.rank and axis in (0, -1):
        raise NoVerdict("NumPy's reductions differ on an axis of a single number")
    axes = as_axes(axis, tensor, op, dialect)
    if (empty := [i for i in axes if tensor.shape[i] == 0]) and op in _PICKS_AN_ELEMENT:
        _reject_empty(op, tensor, empty, dialect)
    shape = [1 if i in axes else size for i, size in enumerate(tensor.shape) if keepdims or i not in axes]
    return _typed(op, tensor, dialect, returns, dtype).result(shape)


def _tensor_as_axis(op: str, tensor: Tensor, other: Tensor) -> Finding:
    pairwise = {"max": "`maximum`", "min": "`minimum`", "sum": "`+`", "prod": "`*`"}.get(op)
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        f"`{other.name}` is read as the axis, since `{op}` takes only one tensor",
        [tensor.operand(), other.operand()],
        advice=[f"To combine two tensors element by element, use {pairwise}." if pairwise else "Stack them first."],
    )


def _reject_empty(op: str, tensor: Tensor, axes: list[int], dialect: Dialect) -> None:
    if dialect in _HAS_EMPTY_EXTREMES:
        raise NoVerdict("the answer depends on the op")
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH,
            op,
            f"axis {axes[0]} of `{tensor.name}` is empty, so `{op}` has nothing to pick",
            [tensor.operand(axes)],
            advice=[f"Find the slice or filter that left `{tensor.name}` empty, or handle the empty case."],
        )
    )


def along(op: str, x: Fact, axis: Fact, dialect: Dialect, returns: Returns = "same", dtype: Fact = None) -> Tensor:
    """An op that keeps the shape, such as `flip`, `roll` or `sort`. `None` is all axes."""
    tensor = owner([operand(x)], dialect).called("input")
    for each in axis if isinstance(axis, tuple | list) else [axis]:
        as_axes(each, tensor, op, dialect)
    return _typed(op, tensor, dialect, returns, dtype).result()


def along_flat(op: str, x: Fact, axis: Fact, dialect: Dialect, returns: Returns = "same", dtype: Fact = None) -> Tensor:
    """As `along`, for an op such as NumPy's `cumsum` that flattens its input when given no axis."""
    tensor = operand(x)
    if axis is None or not tensor.rank:
        tensor = replace(tensor, shape=(size_product(tensor.shape),))
    return along(op, tensor, axis, dialect, returns, dtype)


@checked
def diff(x: Fact, n: int, axis: int, dialect: Dialect) -> Tensor:
    tensor = along("diff", x, axis, dialect)
    shape = list(tensor.shape)
    size = shape[normalize_axis(axis, tensor, "diff")]
    shape[axis] = None if size is None else max(size - n, 0)
    return tensor.result(shape)


@checked
def top_k(x: Fact, k: Fact, axis: int, dialect: Dialect, op: str = "topk") -> tuple[Tensor, Tensor]:
    """The values and their indices."""
    tensor, count = operand(x), as_size(k, op)
    axis = one_axis(axis, tensor, op, dialect)
    if not tensor.rank:
        raise NoVerdict("a single number has no axis to choose from")
    size = tensor.shape[axis]
    shape = (*tensor.shape[:axis], count, *tensor.shape[axis + 1 :])
    if size is not None and count is not None and not 0 <= count <= size:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"{count} elements are asked for, but axis {axis} of `{tensor.name}` has {size}",
                [tensor.operand([axis]), Operand("asked for", shape, None, [axis], "expected")],
                advice=[f"Check that axis {axis} is the one to choose from. If it is, ask for at most {size}."],
            )
        )
    return tensor.result(shape), tensor.result(shape, "int64" if dialect is Dialect.TORCH else "int32")
