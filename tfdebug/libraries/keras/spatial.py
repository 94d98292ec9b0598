"""Layers over images, volumes and signals: convolution, pooling, resizing, padding and cropping."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.libraries.base import Rule, Table
from tfdebug.libraries.keras.calls import KERAS, activated, arriving, built_size, compute_dtype, paths
from tfdebug.libraries.settings import Settings
from tfdebug.rules.axes import name_axes
from tfdebug.rules.kinds import Count, Positive, expect
from tfdebug.rules.layers import pooling
from tfdebug.rules.layers.conv import conv, conv_transpose
from tfdebug.rules.layers.weights import layer_name, layer_weight
from tfdebug.rules.layers.windows import (
    CHANNELS_FIRST,
    CHANNELS_LAST,
    Window,
    fit_layout,
    per_axis,
    spatial_axes,
    spell,
    with_sizes,
)


def _layout(layer: Layer) -> str:
    return CHANNELS_FIRST if Settings(layer).get("data_format") == "channels_first" else CHANNELS_LAST


def _window(layer: Layer) -> Window:
    config = Settings(layer)
    return Window(config["strides"] or config["pool_size"], config["padding"], config.get("dilation_rate", 1))


def _channels(layer: Layer, x: Tensor) -> int | None:
    return built_size(layer, x, 1 if _layout(layer) == CHANNELS_FIRST else -1)


def _conv(spatial: int, layer: Layer, inputs: Fact, **_: Fact) -> Fact:
    """Depthwise and separable ones too, which differ only in the number of output channels."""
    x, config = arriving(layer, inputs), Settings(layer)
    channels, groups = _channels(layer, x), expect(config.get("groups", 1), Positive)
    if channels and channels % groups:
        raise NoVerdict("the channels do not divide into the groups")
    filters = config.get("filters") or (channels and channels * config["depth_multiplier"])
    inner = channels if groups == 1 else channels and channels // groups
    kernel = layer_weight(layer, (*per_axis(config["kernel_size"], spatial), inner, filters), "kernel")
    result = conv(x, kernel, _window(layer), KERAS, layout=_layout(layer), kernel_layout="*IO", groups=groups)
    return activated(layer, replace(result, dtype=compute_dtype(layer)))


def _conv_transpose(spatial: int, layer: Layer, inputs: Fact, **_: Fact) -> Fact:
    x, config = arriving(layer, inputs), Settings(layer)
    shape = (*per_axis(config["kernel_size"], spatial), config["filters"], _channels(layer, x))
    kernel, extra = layer_weight(layer, shape, "kernel"), config.get("output_padding")
    result = conv_transpose(
        x, kernel, _window(layer), KERAS, layout=_layout(layer), kernel_layout="*OI", output_padding=extra
    )
    return activated(layer, replace(result, dtype=compute_dtype(layer)))


def _pool(spatial: int, layer: Layer, inputs: Fact, **_: Fact) -> Tensor:
    x = arriving(layer, inputs)
    return pooling.pool(x, Settings(layer)["pool_size"], _window(layer), KERAS, spatial=spatial, layout=_layout(layer))


def _global_pool(spatial: int, layer: Layer, inputs: Fact, **_: Fact) -> Tensor:
    x, keepdims = arriving(layer, inputs), Settings(layer)["keepdims"]
    return pooling.global_pool(x, KERAS, spatial=spatial, layout=_layout(layer), keepdims=keepdims)


def _up_sample(spatial: int, layer: Layer, inputs: Fact, **_: Fact) -> Tensor:
    x = arriving(layer, inputs)
    return pooling.resize(x, KERAS, spatial=spatial, scale=Settings(layer)["size"], layout=_layout(layer))


def _resize(layer: Layer, inputs: Fact, **_: Fact) -> Tensor:
    x = arriving(layer, inputs)
    layout = _layout(layer).replace("N", "") if x.rank == 3 else _layout(layer)
    size = (Settings(layer)["height"], Settings(layer)["width"])
    return pooling.resize(x.result(dtype=compute_dtype(layer)), KERAS, spatial=2, size=size, layout=layout)


def _borders(setting: str, spatial: int, layer: Layer, inputs: Fact, **_: Fact) -> Tensor:
    """Zero padding or cropping, by the name of its setting."""
    x, op = arriving(layer, inputs), "pad" if setting == "padding" else "crop"
    axes = spatial_axes(fit_layout(x, spell(_layout(layer), spatial), op, KERAS))
    amounts = [Settings(layer)[setting]] if spatial == 1 else per_axis(Settings(layer)[setting], spatial)
    sizes = []
    for axis, amount in zip(axes, amounts, strict=True):
        (before, after), size = expect(per_axis(amount, 2), Sequence[Count]), x.shape[axis]
        sizes.append(None if size is None else size + before + after if op == "pad" else size - before - after)
    if empty := [axis for axis, size in zip(axes, sizes, strict=True) if size is not None and size < 1]:
        summary = f"`{layer_name(layer)}` leaves nothing of `{x.name}` on {name_axes(empty)}"
        advice = ["Crop less. The amounts are what is cut off each side, not the size that is kept."]
        raise ShapeError(Finding(Kind.DIM_MISMATCH, op, summary, [x.operand(empty)], advice=advice))
    return x.result(with_sizes(x.shape, axes, sizes))


_FAMILIES: dict[str, Callable[..., Fact]] = {
    "Conv{n}D": _conv,
    "Conv{n}DTranspose": _conv_transpose,
    "MaxPooling{n}D AveragePooling{n}D": _pool,
    "GlobalMaxPooling{n}D GlobalAveragePooling{n}D": _global_pool,
    "UpSampling{n}D": _up_sample,
    "ZeroPadding{n}D": partial(_borders, "padding"),
    "Cropping{n}D": partial(_borders, "cropping"),
}
_ROWS: dict[str, Rule] = {
    paths("keras.layers", names.format(n=n)): partial(rule, n) for names, rule in _FAMILIES.items() for n in (1, 2, 3)
}

LAYERS: Table = {
    **_ROWS,
    **{paths("keras.layers", f"DepthwiseConv{n}D SeparableConv{n}D"): partial(_conv, n) for n in (1, 2)},
    "keras.layers.Resizing": _resize,
}
