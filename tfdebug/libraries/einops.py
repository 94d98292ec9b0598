"""einops has no tensors of its own: its functions and layers take those of any framework."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Describe, Framework
from tfdebug.rules.arrays.einops_patterns import einsum, transform
from tfdebug.rules.kinds import bind


def _reduce(tensor: Fact, pattern: str, reduction: Fact, **sizes: Fact) -> Tensor:
    result = transform("repeat" if reduction == "repeat" else "reduce", tensor, pattern, sizes)
    return result if result.is_float and reduction not in ("any", "all") else replace(result, dtype=None)


def _layer(layer: Any, kind: str, describe: Describe) -> Layer:
    stored = vars(layer)
    config = {name: stored[name] for name in ("pattern", "reduction") if name in stored} | stored["axes_lengths"]
    return Layer(kind, "einops", {name: describe(value) for name, value in config.items()})


def _rearrange(tensor: Fact, pattern: str, **sizes: Fact) -> Tensor:
    return transform("rearrange", tensor, pattern, sizes)


FRAMEWORK = Framework(
    "einops",
    functions={
        "einops.rearrange": _rearrange,
        "einops.reduce": _reduce,
        "einops.repeat": lambda tensor, pattern, **sizes: transform("repeat", tensor, pattern, sizes),
        "einops.einsum": lambda first, *others: einsum((first, *others[:-1]), others[-1]) if others else UNSEEN,
    },
    layers={
        "einops.layers.torch.Rearrange": lambda layer, input: bind(_rearrange, [input], layer.config),
        "einops.layers.torch.Reduce": lambda layer, input: bind(_reduce, [input], layer.config),
    },
    layer=_layer,
    layer_entries=("forward",),
)
