"""Reads a layer's settings for its row. One that is missing, unseen or of the wrong kind gives no verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.rules.kinds import Count, Positive, expect

_NAMES_OF_KIND: dict[Any, str] = {
    Count: "in_channels out_channels input_size num_features num_channels num_parameters n",
    Positive: "hidden_size num_layers embed_dim d_model num_heads nhead key_dim depth_multiplier batch_size",
    Count | None: "filters proj_size kdim vdim length",
    bool: """
        affine track_running_stats training batch_first bidirectional add_bias_kv add_zero_attn return_sequences
        return_state keepdims
        """,
    str | None: "data_format merge_mode",
    Layer: "layer encoder_layer decoder_layer",
    Layer | None: "backward_layer",
    Sequence[Fact] | None: "layers",
    Sequence[Fact]: "args",
    Sequence[int]: "dims",
    Sequence[Tensor]: "tensors",
    Sequence[Count | None] | None: "input_shape",
    Count | Sequence[Count] | None: "output_shape",
}
_KINDS = {name: kind for kind, names in _NAMES_OF_KIND.items() for name in names.split()}
"""By the constructor's parameter name. A setting that is not listed is left to the rule that it is handed to."""


class Settings:
    def __init__(self, layer: Layer) -> None:
        self._config = layer.config

    def __contains__(self, name: str) -> bool:
        return name in self._config

    def __getitem__(self, name: str) -> Fact:
        if name not in self._config:
            raise NoVerdict(f"the layer has no `{name}`")
        return expect(self._config[name], _KINDS[name]) if name in _KINDS else self._config[name]

    def get(self, name: str, default: Fact = None) -> Fact:
        return self[name] if name in self._config else default


def with_usual_stride(pool: Layer, stride: str, window: str) -> Layer:
    """Unless it is told otherwise, a pool steps by its window. So another window is another stride too."""
    if window not in pool.config or pool.config.get(stride, UNSEEN) is not None:
        return pool
    return replace(pool, config=pool.config | {stride: pool.config[window]})
