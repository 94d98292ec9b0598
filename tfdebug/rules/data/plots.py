"""What a plot asks of its data: an image's layout, and one y for each x."""

from __future__ import annotations

import math
from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import WrongLayout
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.arrays.linalg import require_same_length, wrong_rank
from tfdebug.rules.axes import count_axes, differing_axes, same_size, size_product
from tfdebug.rules.layers.weights import counted

_COLOUR_CHANNELS = (1, 3, 4)


def require_image(x: Tensor, op: str) -> None:
    if x.rank == 2 or (x.rank == 3 and x.shape[2] in (*_COLOUR_CHANNELS, None)):
        return
    finding = Finding(
        Kind.DIM_MISMATCH if x.rank == 3 else Kind.RANK_MISMATCH,
        op,
        f"`{x.name}` has {counted(x.shape[2], 'channel')} on its last axis, but an image has 1, 3 or 4"
        if x.rank == 3
        else f"`{x.name}` has {count_axes(x.rank)}, but an image has 2 or 3",
        [x.operand([2] if x.rank == 3 else [])],
        notes=["It reads an image as (height, width), or as (height, width, channels)."],
    )
    if x.rank == 3 and x.shape[0] in _COLOUR_CHANNELS:
        finding.advice = [f"The channels of `{x.name}` seem to come first. Reorder its axes to (1, 2, 0)."]
        finding.restate(WrongLayout(permutation=(1, 2, 0)))
    elif x.rank > 2:
        finding.advice = [f"If `{x.name}` holds several images, show one: `{followed_by(x, '[0]')}`."]
    elif x.rank == 1 and x.shape[0] and (side := math.isqrt(x.shape[0])) ** 2 == x.shape[0]:
        finding.advice = [f"If `{x.name}` is a flattened image, reshape it to ({side}, {side})."]
        finding.restate(WrongLayout(reshape=(side, side)))
    else:
        finding.advice = [f"Find the step that took the height or the width from `{x.name}`."]
    raise ShapeError(finding)


def require_rank(x: Tensor, op: str, ranks: tuple[int, ...]) -> None:
    if x.rank not in ranks:
        needed = " or ".join(str(rank) for rank in ranks if rank)
        change = "gave it an extra axis" if x.rank > max(ranks) else "took an axis from it"
        raise wrong_rank(op, x, needed, f"Check that `{x.name}` is what you mean to draw, and which step {change}.")


def require_lines(x: Tensor, y: Tensor, op: str) -> None:
    """Each column is one line."""
    for values in (x, y):
        require_rank(values, op, (0, 1, 2))
    x, y = (replace(values, shape=values.shape or (1,)) for values in (x, y))
    require_same_length(op, x, 0, y, 0, "Each point needs one x and one y.")
    if x.rank == y.rank == 2 and not {x.shape[1], y.shape[1]} & {0, 1}:
        require_same_length(op, x, 1, y, 1, "Each column is one line.")


def require_one_each(points: Tensor, values: Tensor, op: str, what: str) -> None:
    """`values` has as many elements as `points`, in whatever shape."""
    count, given = size_product(points.shape), size_product(values.shape)
    if same_size(count, given):
        return
    axes = differing_axes(points.shape, values.shape) if points.rank == values.rank else []
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
            op,
            f"`{points.name}` has {counted(count, 'value')}, but `{values.name}` has {given}",
            [points.operand(axes), values.operand(axes)],
            notes=[f"Each point needs one {what}."],
            advice=["Check that both come from the same samples, and that each is a single column."],
        )
    )


def require_errors(points: Tensor, errors: Tensor, op: str) -> None:
    """Error bars are stretched to two rows, the lower and the upper, with one column for each point."""
    if points.rank == 2 and (points.shape[0] or 0) > 2:
        require_rank(points, op, (1,))
    if points.rank != 1:
        return
    require_rank(errors, op, (0, 1, 2))
    if errors.rank == 2 and errors.shape[0] not in (1, 2, None):
        summary = f"`{errors.name}` has {errors.shape[0]} rows, but error bars have 2, the lower and the upper"
        advice = "Give a flat vector with one error for each point, or two such rows."
        raise ShapeError(
            Finding(Kind.DIM_MISMATCH, op, summary, [errors.operand([0]), points.operand()], advice=[advice])
        )
    if errors.rank == 1 and errors.shape != (1,):
        require_one_each(points, errors, op, "error")
    if errors.rank == 2 and errors.shape[1] != 1:
        require_same_length(op, points, 0, errors, 1, "Each point needs one lower and one upper error.")


def require_grid(x: Tensor, y: Tensor, heights: Tensor, op: str) -> None:
    """The coordinates are two vectors, or two matrices of the shape of `heights`."""
    require_rank(heights, op, (2,))
    why = f"`{heights.name}` has one row for each y, and one column for each x."
    for coordinates, axis in ((x, 1), (y, 0)):
        if coordinates.rank == 1:
            require_same_length(op, heights, axis, coordinates, 0, why)
        elif coordinates.rank == 2:
            require_same_length(op, heights, 0, coordinates, 0, why)
            require_same_length(op, heights, 1, coordinates, 1, why)
