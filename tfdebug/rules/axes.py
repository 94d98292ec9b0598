"""What every rule needs to know about axes and sizes."""

from __future__ import annotations

import operator
from collections.abc import Iterable

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.core.violations import WrongAxis
from tfdebug.rules.kinds import expect


def same_size(first: int | None, second: int | None) -> bool:
    """Equal, or not known to differ."""
    return first is None or second is None or first == second


def same_shape(first: Shape, second: Shape) -> bool:
    return len(first) == len(second) and not differing_axes(first, second)


def differing_axes(first: Shape, second: Shape) -> list[int]:
    """The axes, lined up from the left, on which both sizes are known and differ."""
    return [axis for axis, sizes in enumerate(zip(first, second, strict=False)) if not same_size(*sizes)]


def known_size(sizes: Iterable[int | None]) -> int | None:
    """The first of some equal sizes that is known."""
    return next((size for size in sizes if size is not None), None)


def size_product(sizes: Iterable[int | None]) -> int | None:
    """The number of elements. An empty axis makes it 0 even where other sizes are unknown."""
    sizes = list(sizes)
    known = [size for size in sizes if size is not None]
    if len(known) < len(sizes):
        return 0 if 0 in known else None
    product = known[0] if known else 1
    for size in known[1:]:
        product = product * size
    return product


def size_sum(sizes: Iterable[int | None]) -> int | None:
    """The length of some parts that are joined end to end."""
    sizes = list(sizes)
    known = [size for size in sizes if size is not None]
    if len(known) < len(sizes):
        return None
    return sum(known[1:], known[0]) if known else 0


def computed_from(size: int, value: int) -> int:
    """`value`, with the history of the size that it was worked out from by other means than integer arithmetic."""
    return size if value == size else size + (value - int(size))


def normalize_axis(axis: int, tensor: Tensor, op: str, *, new_axes: int = 0, negative: bool = True) -> int:
    """The axis counted from 0. `new_axes` is 1 where the op inserts one, as stack does."""
    axis = operator.index(expect(axis, int))
    rank = tensor.rank + new_axes
    lowest = -rank if negative else 0
    if lowest <= axis < rank:
        return axis % rank
    tensor = tensor.called("input")
    owner = "the result" if new_axes else f"`{tensor.name}`"
    raise ShapeError(
        Finding(
            Kind.AXIS_OUT_OF_RANGE,
            op,
            f"there is no place for axis {axis} in `{tensor.name}`" if new_axes else f"{owner} has no axis {axis}",
            [tensor.operand()],
            notes=[f"{'The result' if new_axes else 'It'} has {count_axes(rank)}{_valid_axes(rank, lowest)}."],
            advice=[f"Check whether `{tensor.name}` lost an axis earlier. If not, name one that exists."],
            violation=WrongAxis(int(axis)),
        )
    )


def _valid_axes(rank: int, lowest: int) -> str:
    if rank == 0:
        return ", as it is a single number"
    if rank == 1:
        return ": axis 0" + (", also called -1" if lowest else "")
    return f": 0 to {rank - 1}" + (f", or {lowest} to -1 from the end" if lowest else "")


def count_axes(rank: int) -> str:
    """`no axes`, `1 axis`, `3 axes`."""
    return {0: "no axes", 1: "1 axis"}.get(rank, f"{rank} axes")


def name_axes(axes: Iterable[int]) -> str:
    """`axis 3`, `axes 2 and 3`, `axes 0, 2 and 3`."""
    words = [str(axis) for axis in axes]
    return f"axis {words[0]}" if len(words) == 1 else f"axes {', '.join(words[:-1])} and {words[-1]}"
