"""Pooling and resizing: the spatial axes change, and the batch and the channels stay."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive, checked
from tfdebug.rules.layers.weights import counted, rank_error
from tfdebug.rules.layers.windows import (
    CHANNELS_FIRST,
    PerAxis,
    Window,
    fit_layout,
    per_axis,
    slide,
    spatial_axes,
    spell,
    with_sizes,
)

NewSizes = int | Sequence[Fact]


@checked
def pool(
    x: Tensor,
    size: PerAxis,
    window: Window,
    dialect: Dialect,
    *,
    spatial: int,
    layout: str = CHANNELS_FIRST,
    op: str = "pool",
) -> Tensor:
    x = x.called("input")
    axes = _spatial_axes(x, layout, spatial, op, dialect)
    kernel = per_axis(size, spatial)
    shown = Operand("window", with_sizes((1,) * x.rank, axes, kernel), axes=list(axes), role="expected")
    return x.result(with_sizes(x.shape, axes, slide(x, axes, kernel, window, op, dialect, shown)))


@checked
def global_pool(
    x: Tensor, dialect: Dialect, *, spatial: int, layout: str = CHANNELS_FIRST, keepdims: bool = False
) -> Tensor:
    axes = _spatial_axes(x.called("input"), layout, spatial, "pool", dialect)
    if keepdims:
        return x.result(with_sizes(x.shape, axes, [1] * spatial))
    return x.result(size for axis, size in enumerate(x.shape) if axis not in axes)


@checked
def resize(
    x: Tensor,
    dialect: Dialect,
    *,
    spatial: int,
    size: NewSizes | None = None,
    scale: float | Sequence[float] | None = None,
    layout: str = CHANNELS_FIRST,
    op: str = "resize",
) -> Tensor:
    """To a `size`, in which `None` keeps an axis as it is, or by a `scale`. Adaptive pooling is a resize too."""
    x = x.called("input")
    axes = _spatial_axes(x, layout, spatial, op, dialect)
    if (size is None) == (scale is None):
        raise NoVerdict("give either a size or a scale")
    asked = scale if size is None else size
    if isinstance(asked, list | tuple) and len(asked) != spatial:
        raise _wrong_number_of_sizes(x, axes, asked, op, is_size=size is not None)
    sizes = [
        _scaled(x.shape[axis], value) if size is None else _chosen(x.shape[axis], value)
        for axis, value in zip(axes, per_axis(asked, spatial), strict=True)
    ]
    return x.result(with_sizes(x.shape, axes, sizes))


@checked
def pixel_shuffle(x: Tensor, factor: Positive, *, inverse: bool = False) -> Tensor:
    """Trade channels for height and width, or the reverse. They are the last three axes."""
    x = x.called("input")
    if x.rank < 3:
        raise rank_error(x, ["channels", "height", "width"], "pixel_unshuffle" if inverse else "pixel_shuffle")
    *batch, channels, height, width = x.shape
    divisor = factor if inverse else factor * factor
    divided = [x.rank - 2, x.rank - 1] if inverse else [x.rank - 3]
    if axes := [axis for axis in divided if (x.shape[axis] or 0) % divisor]:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                "pixel_unshuffle" if inverse else "pixel_shuffle",
                f"`{x.name}` has {x.shape[axes[0]]} on axis {axes[0]}, which is not a multiple of {divisor}",
                [x.operand(axes)],
                notes=[f"Each block of {factor} × {factor} pixels stands for {factor * factor} channels."],
                advice=[f"Make that size a multiple of {divisor}, or change the factor."],
            )
        )
    if inverse:
        sizes = [channels and channels * factor * factor, height and height // factor, width and width // factor]
    else:
        sizes = [channels and channels // divisor, height and height * factor, width and width * factor]
    return x.result((*batch, *sizes))


def _spatial_axes(x: Tensor, layout: str, spatial: int, op: str, dialect: Dialect) -> list[int]:
    return spatial_axes(fit_layout(x, spell(layout, spatial), op, dialect))


def _chosen(size: int | None, asked: object) -> int | None:
    if asked is None:
        return size
    return asked if isinstance(asked, int) else None


def _scaled(size: int | None, scale: float) -> int | None:
    if size is None:
        return None
    if isinstance(scale, int):
        return size * scale
    # Whole-number arithmetic keeps the size's history, so use it wherever it gives the same answer.
    numerator, denominator = scale.as_integer_ratio()
    exact, rounded = size * numerator // denominator, math.floor(size * scale)
    return exact if exact == rounded else rounded


def _wrong_number_of_sizes(
    x: Tensor, axes: list[int], asked: Sequence[float | None], op: str, *, is_size: bool
) -> ShapeError:
    sizes = tuple(value if isinstance(value, int) else None for value in asked)
    resized = "1 axis" if len(axes) == 1 else f"{len(axes)} axes"
    return ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            f"`{x.name}` has {resized} to resize, but got {counted(len(asked), 'size' if is_size else 'scale')}",
            [x.operand(), *([Operand("size", sizes, role="expected")] if is_size else [])],
            notes=["The batch axis and the channel axis are never resized."],
            advice=[
                f"Add the batch or channel axis that `{x.name}` lacks, or give one value for each spatial axis."
                if len(asked) > len(axes)
                else "Give one value for each spatial axis."
            ],
            align="right",
        )
    )
