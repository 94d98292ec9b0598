"""Ops that put the axes in another order."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import WrongRank
from tfdebug.rules.arguments import as_axes, one_axis, operand, with_axes_moved
from tfdebug.rules.axes import count_axes
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked, expect


def _in_order(tensor: Tensor, order: Sequence[int]) -> Tensor:
    return with_axes_moved(tensor, tuple(tensor.shape[axis] for axis in order), order)


def transpose(x: Fact, axes: Fact, dialect: Dialect, op: str = "transpose") -> Tensor:
    """Also `permute`. With no `axes`, the order is reversed."""
    tensor = operand(x)
    if axes is None:
        return _in_order(tensor, range(tensor.rank)[::-1])
    listed = list(axes) if isinstance(axes, tuple | list | range) else [expect(axes, int)]
    if len(listed) != tensor.rank:
        raise ShapeError(
            Finding(
                Kind.RANK_MISMATCH,
                op,
                f"`{tensor.name}` has {count_axes(tensor.rank)}, but the order {tuple(listed)} names {len(listed)}",
                [tensor.operand()],
                notes=["The new order has to name every axis exactly once."],
                advice=[f"Check whether `{tensor.name}` gained or lost an axis earlier. If not, list all its axes."],
                violation=WrongRank(len(listed)),
            )
        )
    return _in_order(tensor, as_axes(listed, tensor, op, dialect))


@checked
def swap_axes(x: Fact, first: int, second: int, dialect: Dialect, op: str = "swapaxes") -> Tensor:
    tensor = operand(x)
    first, second = (one_axis(axis, tensor, op, dialect) for axis in (first, second))
    return _in_order(tensor, [{first: second, second: first}.get(axis, axis) for axis in range(tensor.rank)])


def move_axes(x: Fact, source: Fact, destination: Fact, dialect: Dialect, op: str = "moveaxis") -> Tensor:
    tensor = operand(x)
    moved, places = (as_axes(axes, tensor, op, dialect) for axes in (source, destination))
    if len(moved) != len(places):
        raise NoVerdict("each moved axis needs one place")
    order = [axis for axis in range(tensor.rank) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return _in_order(tensor, order)


def matrix_transpose(x: Fact, dialect: Dialect) -> Tensor:
    """Swap the last two axes."""
    return swap_axes(x, -2, -1, dialect, "matrix_transpose")
