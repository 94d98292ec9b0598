"""JAX: its arrays and tracers, `jax.numpy`, `jax.nn`, `jax.lax`, `jax.random` and `x.at[...]`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries import numpy_like
from tfdebug.libraries.base import Describe, Framework, Op, Rule, Table
from tfdebug.libraries.describe import describe as describe_fully
from tfdebug.libraries.jax_failures import from_frame
from tfdebug.libraries.jax_stand_ins import STAND_INS
from tfdebug.libraries.numpy import name_of
from tfdebug.libraries.settings import Settings
from tfdebug.rules.arguments import as_shape, operand
from tfdebug.rules.arrays import concat, creation, elementwise, gather, matmul, reduce, reshape, transpose
from tfdebug.rules.arrays.indexing import getitem, setitem
from tfdebug.rules.arrays.repeat import resized
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers import activations
from tfdebug.rules.layers.conv import conv
from tfdebug.rules.layers.windows import Window

JAX = Dialect.JAX

_AT = "jax._src.numpy.array_methods._IndexUpdateHelper"
_AT_INDEX = "jax._src.numpy.array_methods._IndexUpdateRef"


def _tensor(obj: Any) -> Tensor | None:
    jax, cls = sys.modules["jax"], type(obj)
    if not cls.__module__.startswith("jax") or not issubclass(cls, jax.Array | jax.core.Tracer):
        return None
    aval = obj.aval
    if not hasattr(aval, "shape") or not hasattr(aval, "dtype"):  # a tracer of a token or the like
        return None
    shape = tuple(size if isinstance(size, int) else None for size in aval.shape)
    is_plain = isinstance(aval.dtype, np.dtype)
    # An array that is not committed goes to whichever device it is needed on.
    is_pinned = (
        is_plain and not issubclass(cls, jax.core.Tracer) and obj._committed and len(obj.sharding.device_set) == 1
    )
    device = str(next(iter(obj.sharding.device_set))) if is_pinned else None
    return Tensor(shape, name_of(aval.dtype) if is_plain else str(aval.dtype), "jax", device)


def _values(obj: Any) -> NDArray[Any] | None:
    if issubclass(type(obj), sys.modules["jax"].core.Tracer) or not isinstance(obj.dtype, np.dtype):
        return None
    return None if obj.is_deleted() or not obj.is_fully_addressable else np.asarray(obj)


def _layer(obj: Any, kind: str, describe: Describe) -> Layer:
    """`x.at` and `x.at[index]`. Only the method that follows says whether an index out of range is meant."""
    array = describe(obj.array)
    if kind == _AT:
        return Layer(kind, "jax", {"array": array})
    index = describe_fully(obj.index, read_values=True)
    return Layer(kind, "jax", {"array": array, "index": index if _is_suspect(array, index) else describe(obj.index)})


def _is_suspect(array: Fact, index: Fact) -> bool:
    """The values of an index that is fine are not kept."""
    try:
        getitem(array, index, JAX)
    except (ShapeError, NoVerdict) as error:
        return isinstance(error, ShapeError)
    return False


def _softmax(*, log: bool) -> Rule:
    def row(x: Fact, axis: Fact = -1, where: Fact = None) -> Tensor:
        if not isinstance(axis, int) or where is not None:
            return reduce.along("softmax", x, axis, JAX, "math")
        tensor = replace(operand(x), dtype=elementwise.unary(x, JAX, "math").dtype, framework="jax")
        return activations.softmax(tensor, axis, log=log)

    return row


_NN: Table = {
    "relu relu6": lambda x: elementwise.unary(x, JAX),
    "elu celu selu gelu silu softplus soft_sign leaky_relu log_sigmoid hard_sigmoid hard_silu hard_tanh mish": (
        lambda x, *_, **__: elementwise.unary(x, JAX, "math")
    ),
    "sigmoid": lambda x: activations.sigmoid(replace(operand(x), dtype=elementwise.unary(x, JAX).dtype)),
    "softmax": _softmax(log=False),
    "log_softmax": _softmax(log=True),
    "logsumexp": lambda a, axis=None, *, keepdims=False: reduce.reduce("logsumexp", a, axis, keepdims, JAX, "math"),
    "standardize": lambda x, axis=-1, *, epsilon=None: reduce.along("standardize", x, axis, JAX, "math"),
    "one_hot": Op(
        lambda x, num_classes, *, dtype="float32", axis=-1: replace(
            elementwise.cast(gather.one_hot(x, num_classes, JAX, axis=axis), dtype, JAX), framework="jax"
        ),
        reads_values=True,
    ),
}


@checked
def _conv(
    lhs: Tensor,
    rhs: Tensor,
    window_strides: Fact,
    padding: Fact,
    lhs_dilation: Sequence[int] | None = None,
    rhs_dilation: Fact = None,
    dimension_numbers: Sequence[str] | Sequence[Sequence[int]] | None = None,
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    precision: Fact = None,
) -> Fact:
    if batch_group_count != 1 or any(factor != 1 for factor in lhs_dilation or ()):
        return UNSEEN
    layouts: Fact = ("NC*", "OI*", "NC*") if dimension_numbers is None else dimension_numbers
    if len(layouts) != 3:
        return UNSEEN
    if not isinstance(layouts[0], str):
        layouts = [_layout(order, named) for order, named in zip(layouts, ("NC", "OI", "NC"), strict=True)]
    spatial = set(layouts[0]) - set("NC")
    for layout, named in zip(layouts, ("NC", "OI", "NC"), strict=True):
        if sorted(layout) != sorted((*spatial, *named)):
            return UNSEEN
    window = Window(window_strides, padding, rhs_dilation or 1)
    return conv(
        lhs,
        rhs,
        window,
        JAX,
        layout=layouts[0],
        kernel_layout=layouts[1],
        result_layout=layouts[2],
        groups=feature_group_count,
    )


def _layout(order: tuple[int, ...], named: str) -> str:
    """The letters for one entry of `ConvDimensionNumbers`, which lists the two named axes and then the others."""
    if not 3 <= len(order) <= 5:
        raise NoVerdict("not one to three spatial axes")
    letters = named + "DHW"[5 - len(order) :]
    return "".join(letter for _, letter in sorted(zip(order, letters, strict=True)))


_LAX: Table = {
    "conv": lambda lhs, rhs, window_strides, padding, precision=None: _conv(lhs, rhs, window_strides, padding),
    "conv_general_dilated": _conv,
    "conv_with_general_padding": lambda lhs, rhs, window_strides, padding, lhs_dilation, rhs_dilation: _conv(
        lhs, rhs, window_strides, padding, lhs_dilation, rhs_dilation
    ),
    "dot": lambda lhs, rhs, *, precision=None: (
        replace(matmul.dot(lhs, rhs, JAX), dtype=None) if {operand(lhs).rank, operand(rhs).rank} <= {1, 2} else UNSEEN
    ),
    "concatenate": lambda operands, dimension: concat.concat(operands, dimension, JAX),
    "reshape": lambda operand, new_sizes: reshape.reshape(operand, new_sizes, JAX),
    "transpose": lambda operand, permutation: transpose.transpose(operand, permutation, JAX),
    "squeeze": lambda array, dimensions: reshape.squeeze(array, dimensions, JAX),
    "expand_dims": lambda array, dimensions: reshape.expand_dims(array, dimensions),
    "top_k": lambda operand, k, *, axis=-1: reduce.top_k(operand, k, axis, JAX, "top_k"),
    "stop_gradient": lambda x: elementwise.same_values(x, JAX) if isinstance(x, Tensor) else UNSEEN,
    "rsqrt sqrt exp log tanh erf": lambda x: elementwise.unary(x, JAX),
}


def _draw(name: str, parameters: list[Fact], shape: Fact, dtype: Fact) -> Tensor:
    return creation.sample(name, parameters, shape, dtype or "float32", JAX)


def _categorical(key: Fact, logits: Fact, axis: int = -1, shape: Fact = None) -> Tensor:
    batch = reduce.reduce("categorical", logits, axis, False, JAX, "index")
    return batch if shape is None else _draw("categorical", [batch], shape, "int32")


def _split_key(key: Tensor, num: Fact = 2) -> Tensor:
    return key.result((*as_shape(num, "split"), *key.shape))


_RANDOM: Table = {
    "normal gumbel exponential laplace logistic cauchy": lambda key, shape=(), dtype=None: _draw(
        "random", [], shape, dtype
    ),
    "uniform": lambda key, shape=(), dtype=None, minval=0.0, maxval=1.0: _draw(
        "uniform", [minval, maxval], shape, dtype
    ),
    "truncated_normal": lambda key, lower, upper, shape=None, dtype=None: _draw("random", [lower, upper], shape, dtype),
    "randint": lambda key, shape, minval, maxval, dtype="int32": _draw("randint", [minval, maxval], shape, dtype),
    "bernoulli": lambda key, p=0.5, shape=None: _draw("bernoulli", [p], shape, "bool"),
    "categorical": _categorical,
    "permutation": lambda key, x, axis=0, independent=False: creation.permutation(x, JAX),
    "choice": lambda key, a, shape=(), replace=True, p=None, axis=0: creation.choice(a, shape, replace, p, axis, JAX),
    "split": _split_key,
}


def _array_of(at: Layer) -> Tensor:
    return operand(Settings(at)["array"], at.name.partition(".at[")[0] or "array")


def _update(at: Layer, values: Fact, *, mode: Fact = None, **_: Fact) -> Tensor:
    return setitem(_array_of(at), Settings(at)["index"], values, JAX, checked=mode is None)


def _get(at: Layer, *, mode: Fact = None, fill_value: Fact = None, **_: Fact) -> Tensor:
    return getitem(_array_of(at), Settings(at)["index"], JAX, checked=mode is None and fill_value is None)


FRAMEWORK = Framework(
    "jax",
    tensor=_tensor,
    values=_values,
    functions={
        **numpy_like.under("jax.numpy", numpy_like.function_rows(JAX)),
        **numpy_like.under("jax.nn", _NN),
        **numpy_like.under("jax.lax", _LAX),
        **numpy_like.under("jax.random", _RANDOM),
        "jax.image.resize": lambda image, shape, method, **_: replace(resized(image, shape), dtype=None),
    },
    methods={**numpy_like.method_rows(JAX), "block_until_ready": lambda x: elementwise.same_values(x, JAX)},
    attributes={**numpy_like.attribute_rows(JAX), "at": lambda x: Layer(_AT, "jax", {"array": x})},
    layers={f"{_AT} {_AT_INDEX}": lambda *_: UNSEEN},
    layer_methods={
        "__getitem__": lambda at, index: Layer(_AT_INDEX, "jax", {**at.config, "index": index}),
        "set add subtract multiply mul min max": Op(_update, reads_values=True),
        "get": Op(_get, reads_values=True),
    },
    layer=_layer,
    from_frame=from_frame,
    stand_ins=STAND_INS,
)
