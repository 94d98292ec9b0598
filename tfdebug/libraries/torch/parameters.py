"""The weights of a layer that is known by its constructor's arguments, and a layer that is made from its weights."""

from __future__ import annotations

import re
from dataclasses import replace

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Op
from tfdebug.libraries.settings import Settings
from tfdebug.libraries.torch.spatial import kernel_of
from tfdebug.rules.arrays.linalg import wrong_rank
from tfdebug.rules.layers.weights import layer_weight

_EMBEDDING = "torch.nn.Embedding"
_CONVOLUTION = re.compile(r"torch\.nn\.Conv(Transpose)?([123])d")


def _weight(layer: Layer) -> Fact:
    config = Settings(layer)
    if layer.kind == "torch.nn.Linear":
        return layer_weight(layer, (config["out_features"], config["in_features"]))
    if layer.kind == _EMBEDDING:
        return layer_weight(layer, (config["num_embeddings"], config["embedding_dim"]))
    if found := _CONVOLUTION.fullmatch(layer.kind):
        whole, grouped = ("in_channels", "out_channels") if found[1] else ("out_channels", "in_channels")
        return kernel_of(layer, int(found[2]), whole, grouped)
    return UNSEEN


def with_parameters(layer: Layer) -> Layer:
    """They get no dtype or device, since a later `to` changes those."""
    weight = Op(_weight).apply([layer], {})
    if not isinstance(weight, Tensor):
        return layer
    config = layer.config | {"weight": Tensor(weight.shape, None, "torch")}
    if config.get("bias") is True:
        outputs = layer_weight(layer, [config.get("out_features", config.get("out_channels"))])
        config["bias"] = Tensor(outputs.shape, None, "torch")
    return replace(layer, config=config)


def _from_table(cls: Fact, embeddings: Tensor, *_: Fact, **__: Fact) -> Layer:
    if embeddings.rank != 2:
        raise wrong_rank(
            "from_pretrained", embeddings.called("embeddings"), "exactly 2", "Give it one row for each id."
        )
    rows, width = embeddings.shape
    config = {"num_embeddings": rows, "embedding_dim": width, "dtype": embeddings.dtype, "device": embeddings.device}
    return with_parameters(Layer(_EMBEDDING, "torch", config))


def class_row(cls: type, method: str) -> tuple[str, Op] | None:
    if (cls.__name__, method) == ("Embedding", "from_pretrained"):
        return "Embedding.from_pretrained", Op(_from_table, library="torch")
    return None
