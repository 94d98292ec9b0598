"""Rows for normalisation, as functions and as layers."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.libraries.base import Rule, Table
from tfdebug.libraries.settings import Settings
from tfdebug.rules.arguments import as_shape
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.layers import norms
from tfdebug.rules.layers.weights import check_like_weight, layer_name, layer_weight, rank_error
from tfdebug.rules.layers.windows import CHANNELS_FIRST, axis_names, fit_layout, spell

TORCH = Dialect.TORCH

_HALF = ("float16", "bfloat16")


def _check_like(input: Tensor, weight: Tensor, op: str) -> None:
    check_like_weight(input.called("input"), weight, op, TORCH, promotes=input.dtype in _HALF or op == "rms_norm")


def _per_channel(input: Tensor, stats: list[Tensor | None], op: str, axis: int = 1) -> Tensor:
    for values in filter(None, stats):
        norms.channel_norm(input, values, TORCH, axis=axis, op=op)
        _check_like(input, values.called("weight"), op)
    return input.result()


def _batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    *_: Fact,
    **__: Fact,
) -> Tensor:
    result = _per_channel(input, [running_mean, running_var, weight, bias], "batch_norm")
    if training:
        norms.require_several_values(input, [0, *range(2, input.rank)], "batch_norm")
    return result


def _channel_stats(layer: Layer) -> Tensor | None:
    config = Settings(layer)
    stored = "running_mean" if config["track_running_stats"] else "weight" if config["affine"] else None
    return None if stored is None else layer_weight(layer, (config["num_features"],), stored)


def _uses_own_stats(layer: Layer) -> bool:
    """Whether it takes the mean and variance from its input."""
    return bool(Settings(layer).get("training", True) or not Settings(layer)["track_running_stats"])


def _batch_norm_layer(spatial: int, layer: Layer, input: Tensor) -> Tensor:
    input, config, stats = input.called("input"), Settings(layer), _channel_stats(layer)
    if input.rank != spatial + 2 and (spatial, input.rank) != (1, 2):
        layout = spell(CHANNELS_FIRST, spatial if input.rank > 1 or spatial > 1 else 0)
        shape = (None, config["num_features"], *[None] * (len(layout) - 2))
        raise rank_error(input, axis_names(layout), "batch_norm", layer_name(layer), weight=stats, shape=shape)
    return _batch_norm(input, stats, None, training=_uses_own_stats(layer))


def _instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    *_: Fact,
    channel_axis: int = 1,
    **__: Fact,
) -> Tensor:
    result = _per_channel(input, [running_mean, running_var, weight, bias], "instance_norm", channel_axis)
    if use_input_stats:
        norms.require_several_values(input, range(channel_axis + 1, input.rank), "instance_norm")
    return result


def _instance_norm_layer(spatial: int, layer: Layer, input: Tensor) -> Tensor:
    input, stats = input.called("input"), _channel_stats(layer)
    layout = fit_layout(input, spell(CHANNELS_FIRST, spatial), "instance_norm", TORCH, weight=stats)
    return _instance_norm(input, stats, use_input_stats=_uses_own_stats(layer), channel_axis=layout.index("C"))


def _group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, *_: Fact, **__: Fact
) -> Tensor:
    if input.rank > 1:
        _per_channel(input, [weight, bias], "group_norm")
    return norms.group_norm(input, num_groups)


def _group_norm_layer(layer: Layer, input: Tensor) -> Tensor:
    config = Settings(layer)
    weight = layer_weight(layer, (config["num_channels"],)) if config["affine"] else None
    return _group_norm(input, config["num_groups"], weight)


def _layer_norm(op: str) -> Rule:
    def row(input: Tensor, normalized_shape: Fact, weight: Tensor | None = None, *_: Fact, **__: Fact) -> Tensor:
        shape = as_shape(normalized_shape, op)
        scale = Tensor(shape) if weight is None else replace(weight.called("weight"), shape=shape)
        result = norms.layer_norm(input, scale, op)
        _check_like(input, scale, op)
        return result

    return row


def _layer_norm_layer(op: str, layer: Layer, input: Tensor) -> Fact:
    shape = as_shape(Settings(layer)["normalized_shape"], op)
    return _layer_norm(op)(input, shape, layer_weight(layer, shape))


FUNCTIONS: Table = {
    "torch.nn.functional.batch_norm": _batch_norm,
    "torch.nn.functional.instance_norm": _instance_norm,
    "torch.nn.functional.group_norm torch.group_norm": _group_norm,
    "torch.nn.functional.layer_norm torch.layer_norm": _layer_norm("layer_norm"),
    "torch.nn.functional.rms_norm torch.rms_norm": _layer_norm("rms_norm"),
}

LAYERS: Table = {
    **{f"torch.nn.BatchNorm{n}d": partial(_batch_norm_layer, n) for n in (1, 2, 3)},
    **{f"torch.nn.InstanceNorm{n}d": partial(_instance_norm_layer, n) for n in (1, 2, 3)},
    "torch.nn.SyncBatchNorm": lambda layer, input: _per_channel(input, [_channel_stats(layer)], "batch_norm"),
    "torch.nn.GroupNorm": _group_norm_layer,
    "torch.nn.LayerNorm": partial(_layer_norm_layer, "layer_norm"),
    "torch.nn.RMSNorm": lambda layer, x: _layer_norm_layer("rms_norm", layer, x),
}
