"""What Keras does around every layer's call: it converts the input, and applies the activation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Shape
from tfdebug.libraries import registry
from tfdebug.libraries.keras.live import backend
from tfdebug.libraries.settings import Settings
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers import activations
from tfdebug.rules.layers.weights import layer_name

KERAS = Dialect.KERAS

ELEMENTWISE_ACTIVATIONS = """
    celu elu exponential gelu hard_sigmoid hard_silu hard_swish hard_tanh leaky_relu log_sigmoid mish relu relu6 selu
    silu softplus softsign sparsemax swish tanh
"""


def paths(module: str, names: str) -> str:
    """A table key for several names in one module."""
    return " ".join(f"{module}.{name}" for name in names.split())


def on_backend(x: Tensor) -> Tensor:
    """Keras converts whatever is not symbolic to a tensor of its backend."""
    return x if x.framework in ("keras", backend()) else replace(x, framework=backend(), device=None)


def arriving(layer: Layer, x: Fact, *, elementwise: bool = False) -> Tensor:
    """The input as the layer's `call` gets it. Only a layer that is `elementwise` needs no batch axis."""
    if not isinstance(x, Tensor):
        raise NoVerdict("the input is not a tensor")
    if not x.rank and not elementwise:
        raise NoVerdict("a single number has no batch axis")
    tensor = on_backend(x.called("input"))
    return replace(tensor, dtype=compute_dtype(layer)) if tensor.is_float else tensor


def as_ids(x: Tensor) -> Tensor:
    """Keras cuts floats down to whole numbers where it wants ids."""
    if x.is_integer or x.values is None:
        return x if x.is_integer else replace(x, dtype="int32")
    with np.errstate(invalid="ignore"):
        return replace(x, dtype="int32", values=x.values.astype("int32"))


def compute_dtype(layer: Layer) -> str | None:
    """`None` for a mixed policy as the user wrote it."""
    dtype = Settings(layer).get("dtype") or "float32"
    return dtype if isinstance(dtype, str) and not dtype.startswith("mixed") else None


@checked
def built_size(layer: Layer, x: Tensor, axis: int, which: int = 0) -> int | None:
    """The size that the layer's weights were made for. An unbuilt layer will make them for `x`."""
    shapes: list[Shape] = Settings(layer).get("built_for", [])
    shape = shapes[which] if which < len(shapes) and shapes[which] else x.shape
    return shape[axis] if -len(shape) <= axis < len(shape) else None


def activated(layer: Layer, x: Tensor) -> Fact:
    name = Settings(layer).get("activation")
    if name in (None, "linear"):
        return x
    named = x.called(f"{layer_name(layer)} output")
    if name in ("softmax", "log_softmax"):
        return activations.softmax(named, log=name == "log_softmax")
    if name == "sigmoid":
        return activations.sigmoid(named)
    # Some activations, such as glu, change the shape.
    return x.result() if name in ELEMENTWISE_ACTIVATIONS.split() else UNSEEN


def call_layer(layer: Fact, *arguments: Fact, **keywords: Fact) -> Fact:
    """Apply the row of a layer inside another."""
    row = registry.rows("keras", "layers").get(layer.kind) if isinstance(layer, Layer) else None
    return UNSEEN if row is None else row.apply((layer, *arguments), keywords)


def with_config(layer: Layer, **changes: Fact) -> Layer:
    return replace(layer, config={**layer.config, **changes})
