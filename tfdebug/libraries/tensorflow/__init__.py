"""TensorFlow, eager and in graphs. `tf.keras` has the Keras adapter."""

from __future__ import annotations

import sys
from typing import Any

from numpy.typing import NDArray

from tfdebug.core.facts import Tensor
from tfdebug.libraries.base import Framework
from tfdebug.libraries.tensorflow import arrays, data, maths, nn, stand_ins
from tfdebug.libraries.tensorflow.failures import from_frame


def _tensor(obj: Any) -> Tensor | None:
    """Sparse and ragged tensors follow other rules, and one of unknown rank has no shape: they stay opaque."""
    tf = sys.modules["tensorflow"]
    if not issubclass(type(obj), tf.Tensor | tf.Variable) or type(obj).__module__.startswith("keras."):
        return None
    shape = obj.shape
    if shape.rank is None:
        return None
    # Keras's activations leave their input on their result. In a graph, it also finds the input of `tf.nn`'s.
    has_logits = "_keras_logits" in vars(obj) if issubclass(type(obj), tf.__internal__.EagerTensor) else None
    return Tensor(tuple(shape), obj.dtype.base_dtype.name, "tensorflow", has_logits=has_logits)


def _values(obj: Any) -> NDArray[Any] | None:
    tf = sys.modules["tensorflow"]
    if not issubclass(type(obj), tf.__internal__.EagerTensor) or not obj.dtype.is_numeric:
        return None
    values: NDArray[Any] = obj.__array__()
    return values


FRAMEWORK = Framework(
    "tensorflow",
    tensor=_tensor,
    values=_values,
    functions={**arrays.FUNCTIONS, **maths.FUNCTIONS, **nn.FUNCTIONS, **data.FUNCTIONS},
    methods=maths.METHODS,
    layers=data.LAYERS,
    layer_methods=data.METHODS,
    layer=data.describe_dataset,
    from_frame=from_frame,
    stand_in=stand_ins.for_layer,
    shapes_are_tensors=True,
)
