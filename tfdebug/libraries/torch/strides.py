"""How a tensor lies in memory, which decides the shapes that `view` can give it."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import wraps
from itertools import pairwise

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.ways_out import Converted
from tfdebug.libraries.base import Rule
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.kinds import bind


def _strides(x: Fact) -> tuple[tuple[int, int], ...]:
    """Empty where they are not known."""
    if not isinstance(x, Tensor):
        return ()
    sizes = [int(size) for size in x.shape if size is not None]
    if x.is_contiguous and len(sizes) == x.rank:
        return tuple((size, math.prod(sizes[axis + 1 :])) for axis, size in enumerate(sizes))
    return x.strides if x.shape == tuple(size for size, _ in x.strides) else ()


def contiguous(x: Tensor) -> Tensor:
    return replace(x, strides=(), is_contiguous=True)


def reordering(rule: Rule) -> Rule:
    """For a row that puts axes in another order. Their numbers, given to it as sizes, show which order."""

    @wraps(rule)
    def row(input: Fact, *args: Fact, **options: Fact) -> Fact:
        result, strides = bind(rule, (input, *args), options), _strides(input)
        if not strides:
            return result
        order = rule(input.result(range(input.rank)), *args, **options).shape
        moved = tuple(strides[axis] for axis in order)
        return contiguous(result) if moved == _strides(contiguous(result)) else replace(result, strides=moved)

    return row


def require_viewable(x: Tensor, result: Tensor) -> None:
    """Two axes that are apart in memory cannot be merged, so the new shape needs a border between them too."""
    axes = [(axis, size, step) for axis, (size, step) in enumerate(_strides(x)) if size != 1]
    sizes = [size for size in result.shape if size is not None]
    if len(sizes) < result.rank or 0 in sizes:
        return
    borders, before = {math.prod(sizes[:count]) for count in range(len(sizes))}, 1
    for (axis, size, step), (next_axis, next_size, next_step) in pairwise(axes):
        before *= size
        if step != next_size * next_step and before not in borders:
            raise ShapeError(
                Finding(
                    Kind.BAD_ARGUMENT,
                    "view",
                    f"axes {axis} and {next_axis} of `{x.name}` are apart in memory, so `view` cannot merge them",
                    [x.operand()],
                    notes=["`view` never copies, and a transpose or a slice leaves the values where they were."],
                    advice=[f"Use `reshape`, or view a copy: `{followed_by(x, '.contiguous()')}`."],
                    ways_out=[Converted(".contiguous()")],
                )
            )
