"""Ops whose indices are rows of coordinates: gather_nd, and the scatter_nd that writes to the same places."""

from __future__ import annotations

from typing import NamedTuple

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor, as_tensor
from tfdebug.core.report import Finding, Kind, Shape, format_shape
from tfdebug.core.violations import IndexTooDeep, WrongAxis
from tfdebug.rules.arrays.bounds import check_index_dtype, check_index_rows, strides
from tfdebug.rules.axes import count_axes, differing_axes, known_size, name_axes, same_shape, size_product
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked

OP = "gather_nd"

INDEX_DTYPES = {
    Dialect.TFJS: ("int32",),
    Dialect.TENSORFLOW: ("int16", "int32", "int64"),
    Dialect.TORCH: ("int32", "int64"),
}
"""Dialects that are not listed take any integer dtype."""

_READS_NOTHING_FROM_EMPTY = {Dialect.STRICT, Dialect.TENSORFLOW, Dialect.KERAS}


class GatherLayout(NamedTuple):
    result_shape: Shape
    n_result: int | None
    """The number of slices that are read."""
    slice_size: int | None
    """The elements in one slice."""
    strides: Shape
    """Of each indexed axis, counted in slices."""


@checked
def gather_nd(tensor: Fact, rows: Fact, dialect: Dialect, batch_dims: int = 0) -> Tensor:
    source, indices = as_tensor(tensor), as_tensor(rows)
    layout = gather_layout(source, indices, dialect, batch_dims)
    if dialect is Dialect.STRICT:
        check_same_device([source.called("tensor"), indices.called("indices")], OP, dialect)
    check_index_rows(source, indices, batch_dims, OP, dialect)
    return source.result(layout.result_shape)


def gather_layout(source: Tensor, indices: Tensor, dialect: Dialect, batch_dims: int = 0, op: str = OP) -> GatherLayout:
    """Everything that can be checked and worked out from shapes and dtypes."""
    source, indices = source.called("tensor"), indices.called("indices")
    _check_ranks(source, indices, batch_dims, op)
    check_index_dtype(source, indices, op, INDEX_DTYPES.get(dialect))
    check_batch_axes(source, indices, batch_dims, op)
    depth = indices.shape[-1]
    if depth is None:
        raise ShapeError(_unknown_depth(source, indices, op))
    if depth > source.rank - batch_dims:
        raise ShapeError(_too_deep(source, indices, depth, batch_dims, op))
    indexed, kept = source.shape[batch_dims : batch_dims + depth], source.shape[batch_dims + depth :]
    batch = tuple(known_size(sizes) for sizes in zip(indices.shape[:batch_dims], source.shape, strict=False))
    picks = batch + indices.shape[batch_dims:-1]
    n_result = size_product(picks)
    must_hold = source.shape if dialect in _READS_NOTHING_FROM_EMPTY or dialect is Dialect.TFJS else indexed
    if 0 in must_hold and (n_result or dialect is Dialect.TFJS):
        raise ShapeError(empty_source(source, indices, op))
    return GatherLayout(picks + kept, n_result, size_product(kept), strides(indexed))


def _check_ranks(source: Tensor, indices: Tensor, batch_dims: int, op: str) -> None:
    operands = [source.operand(role="source"), indices.operand(role="indices")]
    if source.rank == 0 or indices.rank == 0:
        scalar = source if source.rank == 0 else indices
        why = "There is no axis to index." if scalar is source else "Its last axis must list the coordinates."
        advice = "Check the order of the arguments." if scalar is source else "Write the index as a list: `[i]`."
        summary = f"`{scalar.name}` is a single number, with no axes"
        raise ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, operands, notes=[why], advice=[advice]))
    highest = min(source.rank, indices.rank) - 1
    if not 0 <= batch_dims <= highest:
        raise ShapeError(
            Finding(
                Kind.AXIS_OUT_OF_RANGE,
                op,
                f"`batch_dims` is {batch_dims}, but must be {f'from 0 to {highest}' if highest else '0'}",
                operands,
                notes=[f"After the batch axes, `{source.name}` and `{indices.name}` each need at least one more."],
                advice=[f"Lower `batch_dims`, or give `{indices.name}` a last axis for the coordinates."],
                violation=WrongAxis(int(batch_dims)),
            )
        )


def check_batch_axes(source: Tensor, indices: Tensor, batch_dims: int, op: str) -> None:
    if axes := differing_axes(source.shape[:batch_dims], indices.shape[:batch_dims]):
        source, indices = source.called("tensor"), indices.called("indices")
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"`{source.name}` and `{indices.name}` differ on batch {name_axes(axes)}",
                [source.operand(axes, "source"), indices.operand(axes, "indices")],
                notes=[f"With `batch_dims={batch_dims}`, each sample of `{source.name}` has indices of its own."],
                advice=["Build the indices from this batch, or drop `batch_dims` if all samples share them."],
                captions=["batch"] * batch_dims,
            )
        )


def _unknown_depth(source: Tensor, indices: Tensor, op: str) -> Finding:
    return Finding(
        Kind.INDEX_DEPTH,
        op,
        f"the last size of `{indices.name}` is not known, so the result's number of axes is not either",
        [source.operand(role="source"), indices.operand([indices.rank - 1], "indices")],
        advice=["State how many coordinates each index has."],
    )


def _too_deep(source: Tensor, indices: Tensor, depth: int, batch_dims: int, op: str) -> Finding:
    available = source.rank - batch_dims
    first = indices.shape[0]
    order = None
    if not batch_dims and indices.rank > 1 and first is not None and 1 < first <= available:
        advice = "The coordinates seem to run along axis 0. Stack them on the last axis instead."
        order = (*range(1, indices.rank), 0)
    else:
        advice = "If each number is an index of its own, add a last axis of size 1, or use a plain gather."
    return Finding(
        Kind.INDEX_DEPTH,
        op,
        f"each index in `{indices.name}` has {depth} coordinates, but `{source.name}` has {count_axes(available)}"
        + (" after the batch" if batch_dims else ""),
        [source.operand(role="source"), indices.operand([indices.rank - 1], "indices")],
        notes=[f"The last axis of `{indices.name}` lists the coordinates of one entry."],
        advice=[advice],
        violation=IndexTooDeep(int(batch_dims), order),
    )


def empty_source(source: Tensor, indices: Tensor, op: str) -> Finding:
    source, indices = source.called("tensor"), indices.called("indices")
    axes = [axis for axis, size in enumerate(source.shape) if size == 0]
    return Finding(
        Kind.INDEX_OUT_OF_RANGE,
        op,
        f"`{source.name}` is empty on {name_axes(axes)}, so there is nothing for `{indices.name}` to pick",
        [source.operand(axes, "source"), indices.operand(role="indices")],
        advice=[f"Find out why `{source.name}` is empty: a slice or a filter may have kept nothing."],
    )


def scatter_nd(tensor: Fact, indices: Fact, updates: Fact, dialect: Dialect) -> Tensor:
    """`updates` must have the shape that gather_nd would read from `tensor` with these indices."""
    op = "scatter_nd"
    target, indices, updates = as_tensor(tensor), as_tensor(indices), as_tensor(updates).called("updates")
    if indices.rank < 2 or 0 in indices.shape:
        raise NoVerdict("TensorFlow reads flat and empty indices in more than one way")
    slots = gather_layout(target, indices, dialect, op=op).result_shape
    if not same_shape(slots, updates.shape):
        axes = differing_axes(slots, updates.shape) if len(slots) == updates.rank else []
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
                op,
                f"`{updates.name}` has shape {format_shape(updates.shape)}, but the indices pick {format_shape(slots)}",
                [updates.operand(axes), Tensor(slots, name="picked").operand(axes, "expected")],
                advice=["Give one update for each index, shaped like the slice that it replaces."],
            )
        )
    check_index_rows(target, indices, 0, op, dialect)
    return target.result()
