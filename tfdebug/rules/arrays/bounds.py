"""Index values against the sizes of a tensor, and what each dialect does with one that is out of range."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.core.violations import OutOfRange, WrongDtype
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.axes import size_product
from tfdebug.rules.dialects import Dialect


class Outcome(StrEnum):
    """What becomes of an index."""

    READS = "reads"
    FROM_END = "counts from the end"
    RAISES = "raises"
    CLAMPS = "clamps"
    WRAPS = "wraps"
    FILLS = "fills"
    DROPS = "drops"
    SPILLS = "spills"
    """Only the flat offset is checked, so an index that is too large reads from the next row."""


@dataclass(frozen=True)
class Bounds:
    from_end: bool
    """Whether -1 is the last entry."""
    beyond: Outcome = Outcome.RAISES


NO_NEGATIVES = Bounds(from_end=False)
JAX_TAKE = Bounds(True, Outcome.FILLS)
JAX_UPDATE = Bounds(True, Outcome.DROPS)

INDEXING = {
    Dialect.STRICT: NO_NEGATIVES,
    Dialect.TFJS: Bounds(False, Outcome.SPILLS),
    Dialect.TENSORFLOW: NO_NEGATIVES,
    Dialect.KERAS: Bounds(True),
    Dialect.NUMPY: Bounds(True),
    Dialect.TORCH: Bounds(True),
    Dialect.JAX: Bounds(True, Outcome.CLAMPS),
    Dialect.CUPY: Bounds(True, Outcome.WRAPS),
}
"""For an array of indices, as in `x[indices]` or gather_nd. An op that differs passes its own `Bounds`."""


class Lookup(NamedTuple):
    outcome: Outcome
    position: tuple[int, ...] | None
    """The entry that is read, or `None` if none is."""


_NOT_BY_STRIDES = ("embedding", "assign")
"""An offset would say nothing of a token, or of one index among several."""


def strides(sizes: Shape) -> Shape:
    """How far one step along each axis moves in row-major order, counted in entries of `sizes`."""
    return tuple(size_product(sizes[axis + 1 :]) for axis in range(len(sizes)))


def flat_offset(index: Sequence[int], sizes: Sequence[int]) -> int:
    """The sum of each coordinate times its stride, whether or not the index is in range."""
    offset = 0
    for coordinate, size in zip(index, sizes, strict=True):
        offset = offset * int(size) + int(coordinate)
    return offset


def position_at(offset: int, sizes: Sequence[int]) -> tuple[int, ...] | None:
    """The index that a flat offset belongs to, or `None` outside the tensor."""
    if 0 in sizes:
        return None
    position = []
    for size in reversed(sizes):
        offset, coordinate = divmod(offset, int(size))
        position.append(coordinate)
    return tuple(reversed(position)) if offset == 0 else None


def look_up(index: Sequence[int], sizes: Sequence[int], bounds: Bounds) -> Lookup:
    """What one index, with a coordinate for each of `sizes`, reads under these bounds."""
    pairs = [(int(coordinate), int(size)) for coordinate, size in zip(index, sizes, strict=True)]
    if all(0 <= coordinate < size for coordinate, size in pairs):
        return Lookup(Outcome.READS, tuple(coordinate for coordinate, _ in pairs))
    if 0 in sizes:
        return Lookup(Outcome.RAISES, None)
    wrapped = tuple(coordinate % size for coordinate, size in pairs)
    if bounds.from_end and all(-size <= coordinate < size for coordinate, size in pairs):
        return Lookup(Outcome.FROM_END, wrapped)
    if bounds.beyond is Outcome.WRAPS:
        return Lookup(Outcome.WRAPS, wrapped)
    if bounds.beyond is Outcome.CLAMPS:
        return Lookup(Outcome.CLAMPS, tuple(min(at, size - 1) if at >= 0 else max(at + size, 0) for at, size in pairs))
    if bounds.beyond is Outcome.SPILLS:
        position = position_at(flat_offset(index, sizes), sizes)
        return Lookup(Outcome.RAISES if position is None else Outcome.SPILLS, position)
    return Lookup(bounds.beyond, None)


def check_index_dtype(source: Tensor, indices: Tensor, op: str, allowed: Collection[str] | None = None) -> None:
    """Indices must be integers: of any dtype, or of one in `allowed`."""
    if indices.dtype is None or (indices.is_integer if allowed is None else indices.dtype in allowed):
        return
    source, indices = source.called("tensor"), indices.called("indices")
    wanted = "int64" if allowed is None or "int64" in allowed else "int32"
    if indices.is_integer:
        needs, advice = " or ".join(sorted(allowed or ())), f"Cast `{indices.name}` to {wanted}."
    elif indices.dtype == "bool":
        needs, advice = "integers", "To keep the entries where it is true, use it as a mask instead."
    else:
        needs, advice = "integers", f"Compute it with integers, or cast it to {wanted} if it holds whole numbers."
    raise ShapeError(
        Finding(
            Kind.DTYPE_MISMATCH,
            op,
            f"`{indices.name}` is {indices.dtype}, but indices must be {needs}",
            [source.operand(role="source"), indices.operand(role="indices")],
            advice=[advice],
            violation=WrongDtype(1, wanted),
        )
    )


def check_indices(
    source: Tensor, indices: Tensor, axis: int, op: str, dialect: Dialect, bounds: Bounds | None = None
) -> None:
    """Each value of `indices` picks an entry along one axis of `source`. Unknown values or sizes pass."""
    if indices.values is not None:
        _check(source, indices, indices.values[..., None], axis, op, dialect, bounds or INDEXING[dialect], rows=False)


def check_index_rows(
    source: Tensor, indices: Tensor, first_axis: int, op: str, dialect: Dialect, bounds: Bounds | None = None
) -> None:
    """Each row along the last axis of `indices` holds coordinates for the axes of `source` from `first_axis` on."""
    if indices.values is not None:
        _check(source, indices, indices.values, first_axis, op, dialect, bounds or INDEXING[dialect], rows=True)


def _check(
    source: Tensor,
    indices: Tensor,
    values: NDArray[Any],
    first_axis: int,
    op: str,
    dialect: Dialect,
    bounds: Bounds,
    *,
    rows: bool,
) -> None:
    sizes = [int(size) for size in source.shape[first_axis : first_axis + values.shape[-1]] if size is not None]
    if values.size == 0 or len(sizes) < values.shape[-1]:
        return
    table = values.reshape(-1, len(sizes))
    outside = np.stack(
        [
            (column >= size) | (column < (-size if bounds.from_end else 0))
            for column, size in zip(table.T, sizes, strict=True)
        ],
        axis=1,
    )
    bad_rows = np.flatnonzero(outside.any(axis=1))
    if not bad_rows.size:
        return
    row = int(bad_rows[0])
    if bounds.beyond is Outcome.SPILLS:  # one row that leaves the whole tensor makes the call fail
        row = next((int(at) for at in bad_rows if look_up(table[at], sizes, bounds).position is None), row)
    column = int(outside[row].argmax())
    index = [int(coordinate) for coordinate in table[row]]
    where = [int(at) for at in np.unravel_index(row, values.shape[:-1])] if values.ndim > 1 else []
    source, indices = source.called("tensor"), indices.called("indices")
    axis, size, value = first_axis + column, sizes[column], index[column]
    lookup = look_up(index, sizes, bounds)
    label = f"`{followed_by(indices, str(where)) if where else indices.name}`"
    notes = [
        f"{label} is {index}: {_row_offset(index, sizes)}."
        if rows
        else f"{label} is {value}{'' if op in _NOT_BY_STRIDES else _step(source, axis, value)}."
    ]
    if lookup.outcome is not Outcome.RAISES:
        notes.append(_consequence(lookup, dialect, source, f"{bad_rows.size} of {len(table)}"))
    elif bad_rows.size > 1:
        notes.append(f"{bad_rows.size} of the {len(table)} indices are out of range.")
    low, high = int(table[:, column].min()), int(table[:, column].max())
    span = f"runs from 0 to {size - 1}" if size else "is empty"
    raise ShapeError(
        Finding(
            Kind.INDEX_OUT_OF_RANGE,
            op,
            f"`{indices.name}` holds {value}, but axis {axis} of `{source.name}` {span}",
            [source.operand([axis], "source"), indices.operand(role="indices")],
            "error" if lookup.outcome is Outcome.RAISES else "warning",
            notes,
            [_advice(source, op, size, low, high, bounds, dialect)],
            violation=OutOfRange(
                value,
                low,
                high,
                int(axis),
                size,
                tuple(index),
                int(first_axis),
                tuple(where),
                str(lookup.outcome),
                str(dialect),
                bounds.from_end,
            ),
        )
    )


def _row_offset(index: list[int], sizes: list[int]) -> str:
    steps = strides(tuple(sizes))
    terms = " + ".join(f"{f'({at})' if at < 0 else at}×{step}" for at, step in zip(index, steps, strict=True))
    return f"with strides {steps} that is offset {terms} = {_landing(index, sizes, 'entries')}"


def _step(source: Tensor, axis: int, value: int) -> str:
    """Where that many steps along one axis lead, counted in elements."""
    sizes = [int(size) for size in source.shape if size is not None]
    if len(sizes) < source.rank or 0 in sizes:
        return ""
    index = [value if at == axis else 0 for at in range(len(sizes))]
    return f": with strides {strides(tuple(sizes))} that is offset {_landing(index, sizes, 'elements')}"


def _landing(index: list[int], sizes: list[int], unit: str) -> str:
    offset = flat_offset(index, sizes)
    if (position := position_at(offset, sizes)) is not None:
        return f"{offset}, which belongs to {list(position)}"
    return f"{offset}, " + ("before the start" if offset < 0 else f"past all {size_product(sizes)} {unit}")


def _consequence(lookup: Lookup, dialect: Dialect, source: Tensor, share: str) -> str:
    position = lookup.position or ()
    entry = position[0] if len(position) == 1 else list(position)
    action = {
        Outcome.CLAMPS: f"reads entry {entry} instead",
        Outcome.WRAPS: f"wraps around to entry {entry}",
        Outcome.SPILLS: f"reads entry {entry} instead",
        Outcome.FILLS: f"returns {'NaN' if source.is_float else 'a filler value'} for it",
        Outcome.DROPS: "drops that update",
    }[lookup.outcome]
    return f"{dialect.display_name} raises nothing and {action} (indices affected: {share})."


def _advice(source: Tensor, op: str, size: int, low: int, high: int, bounds: Bounds, dialect: Dialect) -> str:
    if high < size:
        why = "" if bounds.from_end else f" Here {dialect.display_name} does not count from the end."
        return f"Find out where the negative index comes from.{why}"
    grow = f"`{source.name}` needs at least {high + 1} entries on that axis"
    if high == size and low == 1 and op == "embedding":
        return f"The ids run from {low} to {high}. If 0 is kept for padding, {grow}. Otherwise subtract 1."
    if high == size and low == 1:
        return f"The indices run from {low} to {high}. If they count from 1, subtract 1. Otherwise {grow}."
    return f"Either the indices are wrong, or {grow}."
