"""`keras.ops`, the activation functions, and the operators of symbolic tensors and variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.facts import UNSEEN, Fact, Tensor, as_tensor
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.keras.calls import ELEMENTWISE_ACTIVATIONS, KERAS, as_ids, on_backend, paths
from tfdebug.libraries.operators import operator_rows
from tfdebug.rules.arguments import operand
from tfdebug.rules.arrays import creation, elementwise, gather, matmul, reduce, repeat, reshape, split, transpose
from tfdebug.rules.arrays.concat import concat, lifted_concat, stack
from tfdebug.rules.arrays.einsum import einsum
from tfdebug.rules.arrays.linalg import wrong_rank
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import Returns, stored_dtype
from tfdebug.rules.kinds import Count, expect
from tfdebug.rules.layers import activations

_UNARY: dict[Returns, str] = {
    "same": "abs absolute negative sign copy stop_gradient",
    "float": "exp expm1 log log1p log2 log10 sqrt rsqrt sin cos tan tanh erf reciprocal",
    "unknown": "square round floor ceil tril triu nan_to_num",
    "bool": "isnan isinf isfinite logical_not",
}
_BINARY: dict[Returns, str] = {
    "same": "add subtract multiply maximum minimum mod floor_divide power",
    "float": "divide true_divide divide_no_nan logaddexp arctan2",
    "bool": "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor",
}
_REDUCTIONS: dict[Returns, str] = {
    "same": "max min amax amin",
    "sum": "sum prod",
    "float": "mean std var median logsumexp",
    "bool": "all any",
    "index": "argmax argmin",
}


def _unary(returns: Returns) -> Rule:
    return lambda x, *_, **__: elementwise.unary(x, KERAS, returns)


def _binary(name: str, returns: Returns) -> Rule:
    return lambda x1, x2: elementwise.elementwise(name, [x1, x2], KERAS, returns)


def _reduction(name: str, returns: Returns) -> Rule:
    return lambda x, axis=None, keepdims=False, dtype=None, **_: reduce.reduce(
        name, x, axis, keepdims, KERAS, returns, dtype
    )


def _lifted(name: str) -> Rule:
    return lambda xs: lifted_concat(name, xs, KERAS)


def _softmax(*, log: bool) -> Rule:
    return lambda x, axis=-1: activations.softmax(on_backend(operand(x)), axis, log=log)


def _to_categorical(x: Fact, num_classes: Fact = None) -> Fact:
    labels = as_ids(as_tensor(x).called("x"))
    if labels.framework not in ("numpy", "python", "pandas"):
        return UNSEEN
    shape = labels.shape[:-1] if labels.rank > 1 and labels.shape[-1] == 1 else labels.shape
    values = None if labels.values is None else labels.values.reshape([size or 0 for size in shape])
    if not num_classes and values is not None and values.size:
        num_classes = int(values.max()) + 1
    ids = replace(labels, shape=shape, dtype="int64", framework="numpy", values=values)
    return gather.one_hot(ids, num_classes or None, Dialect.NUMPY, dtype="float64")


def _pad_sequences(sequences: Sequence[Fact], maxlen: Count | None = None, dtype: Fact = "int32", **_: Fact) -> Fact:
    if sequences and all(isinstance(step, int | float) for step in sequences):
        advice = "It takes a list of sequences. Put a single one in square brackets."
        raise wrong_rank("pad_sequences", operand(sequences, "sequences"), "2", advice)
    expect(sequences, Sequence[Sequence[Fact]])
    if not sequences or not all(isinstance(step, int | float) for steps in sequences for step in steps[:1]):
        return UNSEEN
    longest = max(map(len, sequences)) if maxlen is None else maxlen
    return Tensor((len(sequences), longest), stored_dtype(dtype, Dialect.NUMPY))


def _ops(rows: Table) -> Table:
    return {paths("keras.ops", names): row for names, row in rows.items()}


FUNCTIONS: Table = {
    **_ops({names: _unary(returns) for returns, names in _UNARY.items()}),
    **_ops({name: _binary(name, returns) for returns, names in _BINARY.items() for name in names.split()}),
    **_ops({name: _reduction(name, returns) for returns, names in _REDUCTIONS.items() for name in names.split()}),
    **_ops({name: _lifted(name) for name in ("hstack", "vstack")}),
    **_ops(
        {
            "relu relu6 leaky_relu elu selu gelu silu softplus softsign hard_sigmoid log_sigmoid": _unary("unknown"),
            "softmax": _softmax(log=False),
            "log_softmax": _softmax(log=True),
            "sigmoid": lambda x: activations.sigmoid(on_backend(operand(x))),
            "clip": lambda x, x_min, x_max: replace(elementwise.clip(x, x_min, x_max, KERAS), dtype=None),
            "where": lambda condition, x1, x2: elementwise.where(condition, x1, x2, KERAS),
            "cast": lambda x, dtype: elementwise.cast(x, dtype, KERAS),
            "array convert_to_tensor": lambda x, dtype=None: creation.array(x, dtype, KERAS),
            "convert_to_numpy": lambda x: replace(elementwise.same_values(x, KERAS), framework="numpy", device=None),
            "shape": lambda x: operand(x).shape,
            "zeros ones empty": lambda shape, dtype=None: creation.filled("zeros", shape, dtype, KERAS),
            "full": lambda shape, fill_value, dtype=None: creation.filled("full", shape, dtype, KERAS),
            "zeros_like ones_like": lambda x, dtype=None: creation.like(x, dtype, KERAS),
            "eye": lambda N, M=None, k=0, dtype=None: creation.eye(N, M, dtype, KERAS),
            "arange": lambda start, stop=None, step=1, dtype=None: creation.arange(start, stop, step, dtype, KERAS),
            "concatenate": lambda xs, axis=0: concat(xs, axis, KERAS),
            "stack": lambda x, axis=0: stack(x, axis, KERAS),
            "unstack": lambda x, num=None, axis=0: list(split.unstack(x, axis)),
            "split": lambda x, indices_or_sections, axis=0: list(split.split(x, indices_or_sections, axis)),
            "reshape": lambda x, newshape: reshape.reshape(x, newshape, KERAS),
            "ravel": lambda x: reshape.flatten(x, KERAS),
            "squeeze": lambda x, axis=None: reshape.squeeze(x, axis, KERAS),
            "expand_dims": lambda x, axis: reshape.expand_dims(x, axis),
            "transpose": lambda x, axes=None: transpose.transpose(x, axes, KERAS),
            "swapaxes": lambda x, axis1, axis2: transpose.swap_axes(x, axis1, axis2, KERAS),
            "moveaxis": lambda x, source, destination: transpose.move_axes(x, source, destination, KERAS),
            "tile": lambda x, repeats: repeat.tile(x, repeats, KERAS),
            "repeat": lambda x, repeats, axis=None: repeat.repeat(x, repeats, axis),
            "pad": lambda x, pad_width, *_, **__: repeat.pad(x, pad_width, KERAS),
            "matmul": lambda x1, x2: matmul.matmul(x1, x2, KERAS),
            "dot": lambda x1, x2: matmul.dot(x1, x2, KERAS),
            "tensordot": lambda x1, x2, axes=2: matmul.tensordot(x1, x2, axes, KERAS),
            "outer": lambda x1, x2: matmul.outer(x1, x2, KERAS),
            "einsum": lambda subscripts, *operands, **_: einsum(subscripts, operands, KERAS),
            "cumsum cumprod": lambda x, axis=None, dtype=None: reduce.along_flat(
                "cumsum", x, axis, KERAS, "sum", dtype
            ),
            "top_k": lambda x, k, sorted=True: reduce.top_k(x, k, -1, KERAS),
            "take": Op(lambda x, indices, axis=None: gather.take(x, indices, axis, KERAS), reads_values=True),
            "take_along_axis": Op(
                lambda x, indices, axis=None: gather.take_along_axis(x, indices, axis, KERAS), reads_values=True
            ),
            "one_hot": lambda x, num_classes, axis=-1, dtype=None: gather.one_hot(
                as_ids(as_tensor(x)),
                num_classes,
                KERAS,
                axis=axis,
                dtype=dtype or "float32",
            ),
        }
    ),
    paths("keras.activations", ELEMENTWISE_ACTIVATIONS): _unary("unknown"),
    "keras.activations.softmax": _softmax(log=False),
    "keras.activations.log_softmax": _softmax(log=True),
    "keras.activations.sigmoid": lambda x: activations.sigmoid(on_backend(operand(x))),
    paths("keras.random", "normal uniform truncated_normal"): lambda shape, *_, dtype=None, **__: creation.filled(
        "random", shape, dtype, KERAS
    ),
    "keras.utils.pad_sequences": _pad_sequences,
    "keras.utils.to_categorical": Op(_to_categorical, reads_values=True),
}

METHODS: Table = {
    **operator_rows(KERAS),
    "numpy": lambda x: Tensor(x.shape, x.dtype),
}
