"""Rows for convolution, pooling and resizing, as functions and as layers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tfdebug.core.errors import bad_argument
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Rule, Table
from tfdebug.libraries.settings import Settings
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive, bind, expect
from tfdebug.rules.layers import conv, pooling
from tfdebug.rules.layers.weights import layer_weight
from tfdebug.rules.layers.windows import Window, per_axis

TORCH = Dialect.TORCH

_SPATIAL_AXES_OF_MODE = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}


def _conv(
    spatial: int,
    input: Tensor,
    weight: Tensor,
    bias: Fact = None,
    stride: Fact = 1,
    padding: Fact = 0,
    dilation: Fact = 1,
    groups: int = 1,
) -> Tensor:
    window = Window(stride, padding, dilation)
    if padding == "same" and (step := max(per_axis(stride, spatial))) > 1:
        summary = f'`padding="same"` needs a stride of 1 in PyTorch, but the stride is {step}'
        advice = "Give the padding as a number, such as half the kernel's size, rounded down."
        raise bad_argument("conv", summary, advice, [weight.called("weight").operand()])
    return conv.conv(input, weight, window, TORCH, groups=groups, spatial=spatial)


def _conv_transpose(
    spatial: int,
    input: Tensor,
    weight: Tensor,
    bias: Fact = None,
    stride: Fact = 1,
    padding: Fact = 0,
    output_padding: Fact = 0,
    groups: int = 1,
    dilation: Fact = 1,
) -> Tensor:
    window = Window(stride, padding, dilation)
    return conv.conv_transpose(
        input, weight, window, TORCH, output_padding=output_padding, groups=groups, spatial=spatial
    )


def kernel_of(layer: Layer, spatial: int, whole: str, grouped: str) -> Tensor:
    config = Settings(layer)
    groups = expect(config["groups"], Positive)
    share = config[grouped] if groups == 1 else config[grouped] // groups
    return layer_weight(layer, (config[whole], share, *per_axis(config["kernel_size"], spatial)))


def _settings(layer: Layer, names: str) -> dict[str, Fact]:
    return {name: Settings(layer)[name] for name in names.split() if name in layer.config}


def _conv_layer(spatial: int, layer: Layer, input: Tensor) -> Tensor:
    weight = kernel_of(layer, spatial, "out_channels", "in_channels")
    return _conv(spatial, input, weight, **_settings(layer, "stride padding dilation groups"))


def _conv_transpose_layer(
    spatial: int, layer: Layer, input: Tensor, output_size: Sequence[int] | None = None
) -> Tensor:
    weight = kernel_of(layer, spatial, "in_channels", "out_channels")
    result = _conv_transpose(
        spatial, input, weight, **_settings(layer, "stride padding output_padding groups dilation")
    )
    if output_size is None:
        return result
    return replace(result, shape=(*result.shape[:-spatial], *output_size[-spatial:]))


def _with_indices(result: Tensor, wanted: bool) -> Fact:
    return (result, result.result(dtype="int64")) if wanted else result


def _max_pool(
    spatial: int,
    input: Tensor,
    kernel_size: Fact,
    stride: Fact = None,
    padding: Fact = 0,
    dilation: Fact = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    op: str = "max_pool",
) -> Fact:
    window = Window(stride or kernel_size, padding, dilation, ceil_mode)
    return _with_indices(pooling.pool(input, kernel_size, window, TORCH, spatial=spatial, op=op), return_indices)


def _avg_pool(
    spatial: int,
    input: Tensor,
    kernel_size: Fact,
    stride: Fact = None,
    padding: Fact = 0,
    ceil_mode: bool = False,
    *_: Fact,
    **__: Fact,
) -> Fact:
    return _max_pool(spatial, input, kernel_size, stride, padding, ceil_mode=ceil_mode, op="avg_pool")


def _lp_pool(
    spatial: int, input: Tensor, norm_type: Fact, kernel_size: Fact, stride: Fact = None, ceil_mode: bool = False
) -> Fact:
    return _avg_pool(spatial, input, kernel_size, stride, ceil_mode=ceil_mode)


def _adaptive_max_pool(spatial: int, input: Tensor, output_size: Fact, return_indices: bool = False) -> Fact:
    result = pooling.resize(input, TORCH, spatial=spatial, size=output_size, op="adaptive_pool")
    return _with_indices(result, return_indices)


def _adaptive_avg_pool(spatial: int, input: Tensor, output_size: Fact) -> Fact:
    # Down to a single pixel it is a plain mean, which takes any number of leading axes.
    if spatial > 1 and input.rank >= spatial and output_size in (1, (1,) * spatial, [1] * spatial):
        return input.result((*input.shape[:-spatial], *per_axis(output_size, spatial)))
    return _adaptive_max_pool(spatial, input, output_size)


def _interpolate(
    input: Tensor, size: Fact = None, scale_factor: Fact = None, mode: str = "nearest", *_: Fact, **__: Fact
) -> Fact:
    if isinstance(size, Tensor):
        return UNSEEN
    spatial = _SPATIAL_AXES_OF_MODE.get(mode) or min(max(input.rank - 2, 1), 3)
    # Unlike the layers, it never takes a sample without its batch axis.
    return pooling.resize(input, Dialect.STRICT, spatial=spatial, size=size, scale=scale_factor, op="interpolate")


def _as_layer(function: Rule, parameters: str) -> Rule:
    return lambda layer, input: bind(function, [input], _settings(layer, parameters))


def _pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    return pooling.pixel_shuffle(input, upscale_factor)


def _pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    return pooling.pixel_shuffle(input, downscale_factor, inverse=True)


_POOLS: list[tuple[str, str, Rule, str]] = [
    ("max_pool", "MaxPool", _max_pool, "kernel_size stride padding dilation ceil_mode return_indices"),
    ("avg_pool", "AvgPool", _avg_pool, "kernel_size stride padding ceil_mode"),
    ("lp_pool", "LPPool", _lp_pool, "norm_type kernel_size stride ceil_mode"),
    ("adaptive_max_pool", "AdaptiveMaxPool", _adaptive_max_pool, "output_size return_indices"),
    ("adaptive_avg_pool", "AdaptiveAvgPool", _adaptive_avg_pool, "output_size"),
]
_RANKS = (1, 2, 3)

FUNCTIONS: Table = {
    **{f"torch.conv{n}d": partial(_conv, n) for n in _RANKS},
    **{f"torch.conv_transpose{n}d": partial(_conv_transpose, n) for n in _RANKS},
    **{f"torch.nn.functional.{name}{n}d": partial(rule, n) for name, _, rule, _ in _POOLS for n in _RANKS},
    **{f"torch.max_pool{n}d": partial(_max_pool, n) for n in _RANKS},
    "torch.nn.functional.interpolate torch.nn.functional.upsample": _interpolate,
    "torch.pixel_shuffle": _pixel_shuffle,
    "torch.pixel_unshuffle": _pixel_unshuffle,
}

LAYERS: Table = {
    **{f"torch.nn.Conv{n}d": partial(_conv_layer, n) for n in _RANKS},
    **{f"torch.nn.ConvTranspose{n}d": partial(_conv_transpose_layer, n) for n in _RANKS},
    **{f"torch.nn.{name}{n}d": _as_layer(partial(rule, n), keys) for _, name, rule, keys in _POOLS for n in _RANKS},
    "torch.nn.Upsample torch.nn.UpsamplingNearest2d torch.nn.UpsamplingBilinear2d": _as_layer(
        _interpolate, "size scale_factor mode"
    ),
    "torch.nn.PixelShuffle": _as_layer(_pixel_shuffle, "upscale_factor"),
    "torch.nn.PixelUnshuffle": _as_layer(_pixel_unshuffle, "downscale_factor"),
}
