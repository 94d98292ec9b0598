"""The rows of NumPy's that the libraries which copy its interface do not share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Table
from tfdebug.rules.arguments import as_axes, as_shape, operand, unlabelled
from tfdebug.rules.arrays import concat, linalg, reduce, transpose
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Count

NUMPY = Dialect.NUMPY

_COLUMN_JOINER, _ROW_JOINER, _GRID_MAKER = "numpy.c_.__class__", "numpy.r_.__class__", "numpy.mgrid.__class__"
TAKE_BRACKETS = f"{_COLUMN_JOINER} {_ROW_JOINER} {_GRID_MAKER}"


def in_brackets(maker: Layer, key: Fact) -> Fact:
    """`np.c_[a, b]`, `np.r_[a, b]` and `np.mgrid[:h, :w]`."""
    parts = [unlabelled(part) for part in key] if isinstance(key, tuple) else [key]
    if maker.kind == _COLUMN_JOINER and all(operand(unlabelled(part)).rank <= 2 for part in parts):
        joined = concat.lifted_concat("column_stack", [unlabelled(part) for part in parts], NUMPY)
        return joined if all(isinstance(part, Tensor) for part in parts) else replace(joined, dtype=None)
    if maker.kind == _ROW_JOINER and not any(isinstance(part, str | slice) for part in parts):
        pieces = [replace(piece, shape=piece.shape or (1,)) for piece in map(operand, parts)]
        return replace(concat.concat(pieces, 0, NUMPY), dtype=None)
    if maker.kind == _GRID_MAKER and len(parts) > 1 and all(isinstance(part, slice) for part in parts):
        return Tensor((len(parts), *map(_points, parts)))
    return UNSEEN


def _points(span: slice) -> int | None:
    """An imaginary step is their number."""
    start, stop, step = span.start or 0, span.stop, span.step or 1
    if isinstance(step, complex):
        return int(abs(step))
    if not all(isinstance(number, int | float) and math.isfinite(number) for number in (start, stop, step)):
        return None
    return stop if start == 0 and step == 1 and isinstance(stop, int) else math.ceil((stop - start) / step)


def window(M: Count, sym: bool = True) -> Tensor:
    return Tensor((M,), "float64")


def _indices(dimensions: Sequence[int]) -> Tensor:
    return Tensor((len(dimensions), *dimensions), "int64")


def _unravel(indices: Fact, shape: Fact) -> Fact:
    return (Tensor(operand(indices).shape, "int64"),) * len(as_shape(shape, "unravel_index"))


def _gradient(f: Fact, *spacing: float, axis: int | None = None) -> Fact:
    """One array for each axis, or that array alone if there is one axis."""
    values = operand(unlabelled(f), "f")
    count = len(as_axes(axis, values, "gradient", NUMPY))
    if not count or {0, 1} & set(values.shape) or len(spacing) not in (0, 1, count):
        return UNSEEN
    return Tensor(values.shape) if count == 1 else (Tensor(values.shape),) * count


def _rotate(m: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Fact:
    if len(axes) != 2:
        return UNSEEN
    first, second = as_axes(axes, m.called("m"), "rot90", NUMPY)
    return transpose.swap_axes(m, first, second, NUMPY) if k % 2 else m.result()


def _kronecker(a: Tensor, b: Tensor) -> Fact:
    if a.rank != b.rank:
        return UNSEEN
    return Tensor(tuple(m * n if m and n else None for m, n in zip(a.shape, b.shape, strict=True)))


def _polynomial(p: Fact, x: Fact) -> Fact:
    return Tensor(operand(unlabelled(x)).shape) if operand(p).rank == 1 else UNSEEN


def _trapezoid(y: Fact, x: Fact = None, dx: float = 1.0, axis: int = -1) -> Fact:
    heights = operand(unlabelled(y), "y")
    along = normalize_axis(axis, heights, "trapezoid")
    if x is not None:
        places = operand(unlabelled(x), "x")
        if places.rank != 1 or {places.shape[0], heights.shape[along]} & {0, 1, 2}:  # one step broadcasts
            return UNSEEN
        linalg.require_same_length("trapezoid", heights, along, places, 0, "Each x needs one y.")
    return reduce.reduce("trapezoid", heights, axis, False, NUMPY, "unknown")


def _set_op(ar1: Fact, ar2: Fact, /) -> Tensor:
    first, second = operand(unlabelled(ar1)), operand(unlabelled(ar2))
    return Tensor((None,), first.dtype if first.dtype == second.dtype else None)


def _block(arrays: Fact) -> Fact:
    """The innermost lists are joined on the last axis, those around them on the one before, and so on."""
    levels = [[arrays]]
    while levels[-1] and all(isinstance(part, list) and part for part in levels[-1]):
        levels.append([inner for part in levels[-1] for inner in part])
    if any(isinstance(part, list | tuple) for part in levels[-1]):
        return UNSEEN
    depth = len(levels) - 1
    rank = max(depth, *(operand(unlabelled(part)).rank for part in levels[-1]))

    def joined(part: Fact, axis: int, name: str) -> Tensor:
        if not isinstance(part, list):
            piece = operand(unlabelled(part), name)
            return replace(piece, shape=(1,) * (rank - piece.rank) + piece.shape)
        pieces = [joined(inner, axis + 1, f"{name}[{position}]") for position, inner in enumerate(part)]
        return concat.concat(pieces, axis, NUMPY).called(name)

    return Tensor(joined(arrays, rank - depth, "arrays").shape)


FUNCTIONS: Table = {
    "block": _block,
    "hanning hamming blackman bartlett": window,
    "indices": _indices,
    "unravel_index": _unravel,
    "gradient": _gradient,
    "rot90": _rotate,
    "kron": _kronecker,
    "polyval": _polynomial,
    "trapezoid": _trapezoid,
    "setdiff1d union1d intersect1d": _set_op,
    "linalg.matrix_power": lambda a, n: replace(linalg.of_square("matrix_power", a, NUMPY), dtype=None),
    "linalg.slogdet": lambda a: (linalg.of_square("slogdet", a, NUMPY, 0),) * 2,
}
