"""Convolutions, plain and transposed, in any layout. `windows` says how layouts are written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Activation, Tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.core.violations import WrongLayout
from tfdebug.rules.axes import same_size
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Count, Positive, checked
from tfdebug.rules.layers.weights import (
    check_like_weight,
    counted,
    rank_error,
    size_finding,
    suggest_moving_axis,
    swapped_channel_axis,
)
from tfdebug.rules.layers.windows import (
    CHANNELS_FIRST,
    Window,
    axis_names,
    fit_layout,
    paddings,
    per_axis,
    slide,
    spatial_axes,
    spatial_letters,
    spell,
    with_sizes,
)

_TAKES_MANY_BATCH_AXES = frozenset({Dialect.TENSORFLOW})


@checked
def conv(
    x: Tensor,
    kernel: Tensor,
    window: Window,
    dialect: Dialect,
    *,
    layout: str = CHANNELS_FIRST,
    kernel_layout: str = "OI*",
    result_layout: str | None = None,
    groups: Positive | None = 1,
    spatial: int | None = None,
) -> Tensor:
    """`groups=None` takes as many groups as the channels allow. `spatial` is the 2 of a `conv2d`."""
    x, kernel = x.called("input"), kernel.called("weight")
    layout, kernel_layout = _spell(kernel, layout, kernel_layout, spatial)
    inner, filters = kernel_layout.index("I"), kernel.shape[kernel_layout.index("O")]
    if dialect in _TAKES_MANY_BATCH_AXES and x.rank > len(layout):
        layout = "N" * (x.rank - len(layout)) + layout
    wanted = _times(kernel.shape[inner], groups or 1)
    layout = fit_layout(x, layout, "conv", dialect, weight=kernel, channels=wanted)
    channels = x.shape[layout.index("C")]
    if groups is None:
        groups = channels // wanted if channels and wanted and channels % wanted == 0 else 1
        wanted = _times(wanted, groups)
    _check_channels(x, layout, wanted, kernel, inner, dialect)
    _check_groups(kernel, kernel_layout.index("O"), groups)
    taps = spatial_axes(kernel_layout)
    axes = [layout.index(kernel_layout[axis]) for axis in taps]
    spans = tuple(kernel.shape[axis] for axis in taps)
    sizes = slide(x, axes, spans, window, "conv", dialect, kernel.operand(taps, "weight"))
    shape = with_sizes(x.shape, [layout.index("C"), *axes], [filters, *sizes])
    if result_layout is not None:
        sizes_by_letter, layout = dict(zip(layout, shape, strict=True)), spell(result_layout, len(axes))
        shape = tuple(sizes_by_letter[letter] for letter in layout)
    return _result(x, kernel, shape, layout, dialect)


@checked
def conv_transpose(
    x: Tensor,
    kernel: Tensor,
    window: Window,
    dialect: Dialect,
    *,
    layout: str = CHANNELS_FIRST,
    kernel_layout: str = "IO*",
    output_padding: Count | Sequence[Count] | None = None,
    groups: Positive = 1,
    spatial: int | None = None,
) -> Tensor:
    """The kernel's `I` axis holds all input channels, and its `O` axis the output channels of one group."""
    x, kernel = x.called("input"), kernel.called("weight")
    layout, kernel_layout = _spell(kernel, layout, kernel_layout, spatial)
    inner = kernel_layout.index("I")
    layout = fit_layout(x, layout, "conv", dialect, weight=kernel, channels=kernel.shape[inner])
    _check_channels(x, layout, kernel.shape[inner], kernel, inner, dialect)
    _check_groups(kernel, inner, groups)
    letters = spatial_letters(kernel_layout)
    axes = [layout.index(letter) for letter in letters]
    settings = (per_axis(value, len(axes)) for value in (window.stride, window.dilation, output_padding))
    sizes = [
        _spread(x.shape[axis], kernel.shape[kernel_layout.index(letter)], *setting)
        for axis, letter, *setting in zip(axes, letters, *settings, paddings(window, len(axes)), strict=True)
    ]
    if any(size is not None and size < 1 for size in sizes):
        raise NoVerdict("the padding leaves nothing of the result")
    filters = _times(kernel.shape[kernel_layout.index("O")], groups)
    return _result(x, kernel, with_sizes(x.shape, [layout.index("C"), *axes], [filters, *sizes]), layout, dialect)


def _result(x: Tensor, kernel: Tensor, shape: Shape, layout: str, dialect: Dialect) -> Tensor:
    dtype = check_like_weight(x, kernel, "conv", dialect)
    return replace(x.result(shape), dtype=dtype, activation=Activation("linear", layout.index("C")))


def _spread(
    size: int | None, taps: int | None, stride: int, dilation: int, extra: int | None, padding: tuple[int, int] | None
) -> int | None:
    if size is None or taps is None:
        return None
    span = taps if dilation == 1 else dilation * (taps - 1) + 1
    if padding is None:
        return size * stride if extra is None else (size - 1) * stride + span % 2 + extra
    if extra is None:
        extra = max(stride - span, 0)
    return (size - 1) * stride + span - sum(padding) + extra


def _times(size: int | None, groups: int) -> int | None:
    return size if size is None or groups == 1 else size * groups


def _spell(kernel: Tensor, layout: str, kernel_layout: str, spatial: int | None) -> tuple[str, str]:
    if spatial is None:
        spatial = max(kernel.rank - 2, 1) if "*" in kernel_layout else len(kernel_layout) - 2
    kernel_layout = spell(kernel_layout, spatial)
    if kernel.rank != len(kernel_layout):
        channels = {"O": "output channels", "I": "input channels"}
        names = [
            channels.get(letter, name) for letter, name in zip(kernel_layout, axis_names(kernel_layout), strict=True)
        ]
        raise rank_error(kernel, names, "conv")
    return spell(layout, spatial), kernel_layout


def _check_channels(
    x: Tensor, layout: str, wanted: int | None, kernel: Tensor, kernel_axis: int, dialect: Dialect
) -> None:
    axis = layout.index("C")
    if wanted is None or same_size(x.shape[axis], wanted):
        return
    finding = size_finding(x, axis, wanted, kernel, kernel_axis, "conv", dialect, "channel")
    finding.notes = [f"It reads `{x.name}` as ({', '.join(axis_names(layout))})."]
    if (other_end := swapped_channel_axis(x, axis, wanted, layout.count("N"))) is not None:
        suggest_moving_axis(finding, x, other_end, axis, "channel")
    elif "N" not in layout and wanted == 1:
        finding.notes = [f"With only {x.rank} axes, `{x.name}` is read as one sample whose channels are on axis 0."]
        finding.advice = [f"If axis 0 is the batch, give `{x.name}` a channel axis of size 1 after it."]
        finding.restate(WrongLayout(add_axis=1))
    raise ShapeError(finding)


def _check_groups(kernel: Tensor, axis: int, groups: int) -> None:
    size = kernel.shape[axis]
    if size is not None and size % groups:
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                "conv",
                f"the {counted(size, 'channel')} of `{kernel.name}` cannot be split into {groups} equal groups",
                [kernel.operand([axis], "weight")],
                advice=[f"Make the number of channels a multiple of {groups}, or change the number of groups."],
            )
        )
