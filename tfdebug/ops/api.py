"""add_n, concat and gather_nd, as users call them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfdebug.core.limits import MOST_OPERANDS
from tfdebug.libraries.inputs import has_shape, read_integer, read_list, read_tensor
from tfdebug.ops import checks, dask
from tfdebug.ops.operands import Array, Operands, place
from tfdebug.rules.arrays.tensor_lists import tensor_list
from tfdebug.rules.dialects import Dialect


def add_n(tensors: Iterable[Any], *, out: Array | None = None, device: str | None = None) -> Array:
    """The element-wise sum of a list of tensors, added from left to right.

    They need one shape and one numeric dtype: nothing is broadcast or promoted. `device` is "cpu", "gpu", or `None` to
    run where the inputs are. Raises `ShapeError`, before anything is written to `out`.
    """
    operands = place(_items(tensors, "add_n"), checks.item_name, "add_n", out, device)
    result = checks.add_n(operands.signature)
    if operands.backend is dask:
        return dask.add_n(checks.cast(operands.arrays, result.dtype, "add_n"), add_n)
    return _compute("add_n", operands, result, out, operands.backend.add_n)


def concat(tensors: Iterable[Any], axis: int = 0, *, out: Array | None = None, device: str | None = None) -> Array:
    """The tensors joined along an axis, which may count from the end.

    They need one dtype, and equal sizes on every other axis. `out` and `device` are as for `add_n`.
    """
    operands = place(_items(tensors, "concat", axis), checks.item_name, "concat", out, device)
    if type(axis) is not int:
        axis = read_integer(axis, "axis", "concat")
    result = checks.concat(operands.signature, axis)
    axis %= len(result.shape)
    if operands.backend is dask:
        return dask.concat(checks.cast(operands.arrays, result.dtype, "concat"), axis, concat)
    return _compute("concat", operands, result, out, operands.backend.concat, axis)


def gather_nd(
    tensor: Any, indices: Any, batch_dims: int = 0, *, out: Array | None = None, device: str | None = None
) -> Array:
    """The slices of `tensor` that the rows of `indices` point to.

    The last axis of `indices` lists the coordinates of one slice. The first `batch_dims` axes of both are batch axes.
    Every index must lie in range, and none counts from the end. `out` and `device` are as for `add_n`.
    """
    operands = place((tensor, indices), checks.GATHER_NAMES.__getitem__, "gather_nd", out, device)
    if type(batch_dims) is not int:
        batch_dims = read_integer(batch_dims, "batch_dims", "gather_nd")
    result = checks.gather_nd(operands.signature, batch_dims)
    backend, (source, index_array) = operands.backend, operands.arrays
    if backend is dask:
        if not dask.is_lazy(index_array):
            checks.index_values(operands.signature, index_array, batch_dims)
        return dask.gather_nd(source, index_array, batch_dims, gather_nd)
    with operands.on_device:
        if out is None or backend.in_bounds(source, index_array, batch_dims):
            gathered = _compute("gather_nd", operands, result, out, backend.gather_nd, batch_dims)
            if gathered is not None:
                return gathered
        checks.index_values(operands.signature, backend.to_host(index_array), batch_dims)
    raise RuntimeError("`indices` changed while gather_nd was reading it")


def _items(tensors: Any, op: str, second: Any = None) -> Sequence[Any]:
    if type(tensors) not in (list, tuple) or len(tensors) > MOST_OPERANDS:
        if has_shape(tensors):  # the rule says whether the list or its brackets are missing
            stray = read_tensor(second, "axis", op) if has_shape(second) else None
            tensor_list(read_tensor(tensors, "tensors", op), op, Dialect.STRICT, second=stray)
        return read_list(tensors, "tensors", op)
    items: Sequence[Any] = tensors
    return items


def _compute(
    op: str, operands: Operands, result: checks.Result, out: Array | None, run: Callable[..., Array], *options: int
) -> Array:
    arrays, backend = operands.arrays, operands.backend
    with operands.on_device:
        if result.casts:
            data = arrays[:1] if op == "gather_nd" else arrays
            arrays = [*checks.cast(data, result.dtype, op), *arrays[len(data) :]]
        if out is None:
            return run(arrays, *options, result.shape, None)
        checks.destination(out, result, op)
        # A sum may be written over its first term, since each element is read before it is replaced.
        others = arrays[1:] if op == "add_n" and out is arrays[0] else arrays
        for array in others:
            if backend.may_share_memory(out, array):
                out[...] = run(arrays, *options, result.shape, None)
                return out
        return run(arrays, *options, result.shape, out)
