"""Ops that make a tensor from sizes, from Python data or at random."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Tensor, as_tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape, format_shape
from tfdebug.rules import dtypes
from tfdebug.rules.arguments import array_like, as_shape, operand, require_no_results, unlabelled
from tfdebug.rules.arrays.broadcast import broadcast_shape, broadcast_to
from tfdebug.rules.arrays.elementwise import operands, owner
from tfdebug.rules.arrays.linalg import diagonal, wrong_rank
from tfdebug.rules.arrays.slices import range_length
from tfdebug.rules.axes import count_axes, differing_axes, normalize_axis, size_product
from tfdebug.rules.devices import require_main_memory
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked, expect

MOST_VALUES_LISTED = 4096


def _new(shape: Shape, dtype: Fact, default: str | None, dialect: Dialect, device: str | None) -> Tensor:
    return Tensor(shape, default if dtype is None else dtypes.stored_dtype(dtype, dialect), str(dialect), device)


def _sizes(op: str, shape: Fact) -> Shape:
    sizes = as_shape(shape, op)
    if negative := [axis for axis, size in enumerate(sizes) if size is not None and size < 0]:
        raise ShapeError(
            Finding(
                Kind.BAD_ARGUMENT,
                op,
                f"the size {sizes[negative[0]]} is negative",
                [Operand("shape", sizes, None, negative, "expected")],
                notes=["A new tensor needs every size. Only a reshape can work out a -1."],
                advice=["Check how this size is computed."],
            )
        )
    return sizes


def filled(
    op: str, shape: Fact, dtype: Fact, dialect: Dialect, *, fill: Fact = 0.0, device: str | None = None
) -> Tensor:
    """`zeros`, `full` and their kin. With no `dtype`, the result has that of `fill`."""
    if isinstance(dtype, int) and isinstance(shape, int):
        raise bad_argument(
            op,
            f"the second size, {dtype}, is read as the dtype",
            f"Give the shape as one tuple: `{op}(({shape}, {dtype}))`.",
        )
    sizes, value = _sizes(op, shape), operand(fill, "fill value")
    extra = max(value.rank - len(sizes), 0)
    dropped = extra if dialect is Dialect.NUMPY and set(value.shape[:extra]) == {1} else 0
    broadcast_to(replace(value, shape=value.shape[dropped:]), sizes, dialect, op)
    return _new(sizes, dtype, dtypes.own_dtype(value, dialect), dialect, device)


def like(x: Fact, dtype: Fact, dialect: Dialect, *, shape: Fact = None, device: str | None = None) -> Tensor:
    """`zeros_like` and its kin, and PyTorch's `new_zeros`."""
    model = owner([operand(x)], dialect)
    sizes = model.shape if shape is None else _sizes("zeros", shape)
    return _new(sizes, dtype, model.dtype, dialect, device or model.device)


def eye(rows: Fact, columns: Fact, dtype: Fact, dialect: Dialect, *, device: str | None = None) -> Tensor:
    return filled("eye", (rows, rows if columns is None else columns), dtype, dialect, device=device)


def arange(start: Fact, stop: Fact, step: Fact, dtype: Fact, dialect: Dialect, *, device: str | None = None) -> Tensor:
    """With no `stop`, `start` is the end. Pass a `Tensor(())` for a bound that is unknown."""
    bounds = (0 if stop is None else start, start if stop is None else stop, 1 if step is None else step)
    if any(bound is None or isinstance(bound, Tensor) for bound in bounds):
        return _new((None,), dtype, None, dialect, device)
    if not all(math.isfinite(expect(bound, float)) for bound in bounds) or bounds[2] == 0:
        raise NoVerdict("the range has no end")
    whole = all(isinstance(bound, int) for bound in bounds)
    length = range_length(*bounds) if whole else max(math.ceil((bounds[1] - bounds[0]) / bounds[2]), 0)
    default = dtypes.default_dtype(dtypes.INTEGER if whole else dtypes.FLOAT, dialect)
    result = _new((length,), dtype, default, dialect, device)
    listed = whole and result.is_integer and length <= MOST_VALUES_LISTED
    return replace(result, values=np.arange(*map(int, bounds))) if listed else result


def linspace(
    start: Fact, stop: Fact, count: Fact, dtype: Fact, dialect: Dialect, *, device: str | None = None
) -> Tensor:
    ends = operands([start, stop])
    shape = (*_sizes("linspace", [count]), *broadcast_shape("linspace", ends))
    default = dtypes.result_dtype("float", dtypes.promote(ends, dialect), dialect)
    return _new(shape, dtype, default, dialect, device)


def array(data: Fact, dtype: Fact, dialect: Dialect, *, device: str | None = None, op: str = "array") -> Tensor:
    """A tensor from numbers, nested lists or another tensor."""
    if isinstance(dtype, Tensor | list | int) and isinstance(data, Tensor | list | int):
        parts = [part.operand() for part in operands([data, dtype])]
        summary = f"`{parts[1].name}` is read as the dtype, since `{op}` takes all its data as one argument"
        advice = "Put the rows or numbers inside one more pair of square brackets."
        raise bad_argument(op, summary, advice, parts)
    if dtype is not None and dtypes.category(dtypes.stored_dtype(dtype, dialect)) is None:
        raise NoVerdict("an array of objects or records may be ragged")
    if isinstance(data, tuple) and any(isinstance(item, dict) for item in data):
        require_no_results(data, "items")
    source = _nested(op, data, "items", dialect)
    if dialect is Dialect.NUMPY:
        require_main_memory(source, op)
    result = _new(source.shape, dtype, dtypes.own_dtype(source, dialect), dialect, device)
    if source.framework == dialect:
        result = replace(result, device=device or source.device)
    return replace(result, activation=source.activation) if result.is_float else result


def _nested(op: str, data: Fact, name: str, dialect: Dialect) -> Tensor:
    if isinstance(data, range):
        return Tensor((len(data),), "int64", "python", name=name)
    if dialect is Dialect.NUMPY and isinstance(data, list | tuple) and {type(item) for item in data} == {str}:
        return Tensor((len(data),), None, "python", name=name)
    if not isinstance(data, list | tuple) or all(isinstance(item, int | float) for item in data):
        return as_tensor(data).called(name)
    items = [_nested(op, item, f"{name}[{i}]", dialect) for i, item in enumerate(data)]
    first = items[0]
    for item in items:
        if item.rank != first.rank or differing_axes(first.shape, item.shape):
            raise ShapeError(_ragged(op, first, item))
    kinds = {(dtypes.own_dtype(item, dialect), item.framework == "python"): item for item in items}
    dtype = dtypes.promote([replace(item, shape=(1,)) for item in kinds.values()], dialect)
    return Tensor((len(items), *first.shape), dtype, str(dialect), name=name)


def _ragged(op: str, first: Tensor, other: Tensor) -> Finding:
    same_rank = first.rank == other.rank
    axes = differing_axes(first.shape, other.shape) if same_rank else []
    return Finding(
        Kind.DIM_MISMATCH if same_rank else Kind.RANK_MISMATCH,
        op,
        f"`{first.name}` has shape {format_shape(first.shape)}, but `{other.name}` has {format_shape(other.shape)}",
        [first.operand(axes), other.operand(axes)],
        notes=["An array is a full grid, so all the items of the list need the same shape."],
        advice=[
            "Find the step where the shapes came apart. If they are meant to differ, pad or resize the items, "
            "join them end to end with a concat, or keep them in a list."
        ],
    )


def sample(op: str, parameters: Sequence[Fact], size: Fact, dtype: Fact, dialect: Dialect) -> Tensor:
    """Random numbers. The distribution's parameters broadcast to `size`, or else to each other."""
    tensors = operands([parameter for parameter in parameters if parameter is not None])
    shape = broadcast_shape(op, tensors) if size is None else _sizes(op, size)
    for tensor in tensors:
        broadcast_to(tensor, shape, dialect, op)
    return _new(shape, dtype, None, dialect, None)


def from_sizes(op: str, sizes: Sequence[Fact], dialect: Dialect) -> Tensor:
    """NumPy's `rand` and `randn`, which take each size as an argument of its own."""
    if len(sizes) == 1 and isinstance(sizes[0], tuple | list):
        shape = as_shape(sizes[0], op)
        advice = f"Leave out the inner brackets, or unpack the shape with `*`: `{op}(*{format_shape(shape)})`."
        summary = f"`{op}` takes each size as an argument of its own, not a whole shape"
        asked = Operand("shape", shape, role="expected")
        raise bad_argument(op, summary, advice, [asked])
    return sample(op, [], sizes, "float64", dialect)


def _population(items: Fact, dialect: Dialect) -> Tensor:
    """An integer stands for the numbers below it."""
    if isinstance(items, int):
        return arange(items, None, 1, None, dialect)
    return owner([operand(array_like(items, "a"))], dialect)


def permutation(items: Fact, dialect: Dialect) -> Tensor:
    population = _population(items, dialect)
    return population.result(population.shape or (None,))


@checked
def choice(items: Fact, size: Fact, repeats: Fact, weights: Fact, axis: int | None, dialect: Dialect) -> Tensor:
    """An `axis` of `None` is NumPy's older `choice`, which takes only a vector."""
    population = _population(items, dialect).called("a")
    if not population.rank:
        raise NoVerdict("the number of items is unknown")
    if axis is None and population.rank > 1:
        summary = f"`{population.name}` has {count_axes(population.rank)}, but this `choice` takes only 1"
        advice = f"Choose row numbers with `choice(len({population.name}))`, and index with them."
        raise ShapeError(Finding(Kind.RANK_MISMATCH, "choice", summary, [population.operand()], advice=[advice]))
    axis = normalize_axis(axis or 0, population, "choice")
    count, shape = population.shape[axis], () if size is None else _sizes("choice", size)
    if weights is not None:
        _require_one_weight_each(population, axis, operand(weights, "p"))
    if repeats is False and count is not None and (asked := size_product(shape) or 0) > count:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                "choice",
                f"{asked} different items are asked for, but there are only {count}",
                [population.operand([axis]), Operand("size", shape, None, list(range(len(shape))), "expected")],
                advice=[f"Check why there are only {count}. If that is right, ask for fewer, or pass `replace=True`."],
            )
        )
    return population.result((*population.shape[:axis], *shape, *population.shape[axis + 1 :]))


def _require_one_weight_each(population: Tensor, axis: int, weights: Tensor) -> None:
    if weights.rank == 1 and not differing_axes(weights.shape, population.shape[axis:]):
        return
    flat = weights.rank == 1
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH if flat else Kind.RANK_MISMATCH,
            "choice",
            f"there are {population.shape[axis]} items, but `{weights.name}` has shape {format_shape(weights.shape)}",
            [population.operand([axis] if flat else []), weights.operand([0] if flat else [])],
            advice=["Give a flat vector with one probability for each item."],
        )
    )


@checked
def meshgrid(vectors: Sequence[Fact], indexing: str, dialect: Dialect) -> tuple[Tensor, ...]:
    tensors = [owner([tensor], dialect) for tensor in operands(vectors)]
    shape = [size_product(tensor.shape) for tensor in tensors]
    if indexing == "xy":
        shape[:2] = shape[:2][::-1]
    return tuple(tensor.result(shape) for tensor in tensors)


def open_mesh(vectors: Sequence[Fact], dialect: Dialect) -> tuple[Tensor, ...]:
    """`ix_`: each vector on an axis of its own."""
    tensors = [owner([tensor], dialect) for tensor in operands(vectors)]
    if any(tensor.rank != 1 or not (tensor.is_integer or tensor.is_float) for tensor in tensors):
        raise NoVerdict("not vectors of indices")
    axes = range(len(tensors))
    return tuple(t.result(t.shape[0] if axis == i else 1 for axis in axes) for i, t in enumerate(tensors))


@checked
def diag(x: Fact, offset: int, dialect: Dialect) -> Tensor:
    """A vector becomes a diagonal matrix, and a matrix gives its diagonal."""
    tensor = owner([operand(unlabelled(x))], dialect).called("input")
    if tensor.rank == 2:
        return diagonal(tensor, offset, 0, 1, dialect, "diag")
    if tensor.rank != 1:
        raise wrong_rank("diag", tensor, "1 or 2", "For the diagonals of a batch of matrices, use `diagonal`.")
    (size,) = tensor.shape
    return tensor.result([size + max(offset, -offset) if offset and size is not None else size] * 2)
