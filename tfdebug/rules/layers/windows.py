"""The layout of an image or a signal, and the sizes that a sliding window leaves of it.

A layout has a letter for each axis: `N` is the batch and `C` the channels, or in a kernel `O` the output channels and
`I` the input channels. Any other letter is a spatial axis, and `*` stands for all of them, as in `NC*` or `*IO`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.rules.axes import name_axes
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive, expect
from tfdebug.rules.layers.weights import owner_of, rank_error

CHANNELS_FIRST = "NC*"
CHANNELS_LAST = "N*C"

PerAxis = Positive | Sequence[Positive]
Padding = str | int | Sequence[int | Sequence[int]]

_AXIS_NAMES = {"N": "batch", "C": "channels", "D": "depth", "H": "height", "W": "width"}
_BATCH_IS_OPTIONAL = frozenset({Dialect.TORCH})
_GIVES_AN_EMPTY_RESULT = frozenset({Dialect.JAX})
"""However large the window is."""


@dataclass(frozen=True)
class Window:
    """How a kernel slides. Each field holds one value for all spatial axes, or one for each."""

    stride: PerAxis = 1
    padding: Padding = 0
    """`same`, `causal` or `valid` in any case, or the amount on each side, or a (before, after) pair."""
    dilation: PerAxis = 1
    ceil: bool = False
    """Keep a last window that hangs over the end."""

    def __post_init__(self) -> None:
        expect(self.stride, PerAxis)
        expect(self.padding, Padding)
        expect(self.dilation, PerAxis)
        expect(self.ceil, bool)


def spell(layout: str, spatial: int) -> str:
    """`NCHW` for `NC*` and 2."""
    return layout.replace("*", "DHW"[-spatial:] if 0 < spatial <= 3 else "abcdefgh"[:spatial])


def spatial_letters(layout: str) -> list[str]:
    return [letter for letter in layout if letter not in "NCOI"]


def axis_names(layout: str) -> list[str]:
    lone = len(spatial_letters(layout)) == 1
    return ["length" if lone and letter not in "NC" else _AXIS_NAMES.get(letter, "space") for letter in layout]


def fit_layout(
    x: Tensor, layout: str, op: str, dialect: Dialect, *, weight: Tensor | None = None, channels: int | None = None
) -> str:
    """The spelt layout, without its batch axis if `x` rightly has none. Raises for any other number of axes."""
    if x.rank == len(layout):
        return layout
    if x.rank == len(layout) - 1 and dialect in _BATCH_IS_OPTIONAL:
        return layout.replace("N", "")
    shape = tuple(channels if letter == "C" else None for letter in layout)
    raise rank_error(x, axis_names(layout), op, owner_of(weight) if weight else "", weight=weight, shape=shape)


def per_axis(value: Any, count: int) -> tuple[Any, ...]:
    """One value for each spatial axis, from one for all."""
    values = tuple(value) if isinstance(value, list | tuple) else (value,)
    if len(values) not in (1, count):
        raise NoVerdict(f"a setting does not have {count} entries")
    return values * count if len(values) == 1 else values


def paddings(window: Window, count: int) -> list[tuple[int, int] | None]:
    """(before, after) for each axis, or `None` where the padding is whatever keeps the size."""
    if isinstance(window.padding, str):
        named = {"valid": (0, 0), "same": None, "same_lower": None, "causal": None}
        if window.padding.lower() not in named:
            raise NoVerdict("not the name of a padding")
        return [named[window.padding.lower()]] * count
    return [tuple(per_axis(amount, 2)) for amount in per_axis(window.padding, count)]


def slide(
    x: Tensor, axes: Sequence[int], kernel: Shape, window: Window, op: str, dialect: Dialect, shown: Operand
) -> list[int | None]:
    """The number of places that the kernel takes along each of `axes`. `shown` stands for the kernel in a finding."""
    strides, dilations = per_axis(window.stride, len(axes)), per_axis(window.dilation, len(axes))
    sizes: list[int | None] = []
    short: dict[int, tuple[int, int]] = {}
    for axis, taps, stride, dilation, padding in zip(
        axes, kernel, strides, dilations, paddings(window, len(axes)), strict=True
    ):
        size = x.shape[axis]
        if size is None or taps is None:
            sizes.append(None)
        elif padding is None:
            sizes.append(size if stride == 1 else (size + stride - 1) // stride)
        else:
            span = taps if dilation == 1 else dilation * (taps - 1) + 1
            places = _places(size, span, stride, padding, window.ceil)
            if places < 1 and _may_round_to_empty(size + sum(padding), span, stride, dialect):
                raise NoVerdict("whether TensorFlow gives an empty result here depends on the CPU")
            if places < 1 and dialect not in _GIVES_AN_EMPTY_RESULT:
                short[axis] = (size + sum(padding), span)
            sizes.append(max(places, 0))
    if short:
        shown.axes = [shown.axes[axes.index(axis)] for axis in short]
        raise _too_small(x, short, shown, op)
    return sizes


def _places(size: int, span: int, stride: int, padding: tuple[int, int], ceil: bool) -> int:
    before, after = padding
    if stride == 1 and before + after == span - 1:
        return size
    room = size + before + after - span
    if not ceil:
        return room // stride + 1
    places = (room + stride - 1) // stride + 1
    starts_in_padding = (places - 1) * stride >= size + before
    return places - 1 if starts_in_padding else places


def _may_round_to_empty(size: int, span: int, stride: int, dialect: Dialect) -> bool:
    """TensorFlow divides as C does, so a result just below 0 becomes 0. Its oneDNN kernels then refuse that."""
    return dialect is Dialect.TENSORFLOW and size - span + stride > -stride


def _too_small(x: Tensor, short: dict[int, tuple[int, int]], kernel: Operand, op: str) -> ShapeError:
    axis, (padded, span) = next(iter(short.items()))
    with_padding = "" if padded == x.shape[axis] else f" ({padded} with padding)"
    return ShapeError(
        Finding(
            Kind.DIM_MISMATCH,
            op,
            f"`{x.name}` is smaller than the window on {name_axes(short)}",
            [x.operand(short), kernel],
            notes=[f"The window spans {span}, and axis {axis} has only {x.shape[axis]}{with_padding}."],
            advice=["Use a larger input, fewer layers that shrink it, a smaller window, or padding."],
        )
    )


def with_sizes(shape: Shape, axes: Sequence[int], sizes: Sequence[int | None]) -> Shape:
    changed = dict(zip(axes, sizes, strict=True))
    return tuple(changed.get(axis, size) for axis, size in enumerate(shape))


def spatial_axes(layout: str) -> list[int]:
    return [layout.index(letter) for letter in spatial_letters(layout)]
