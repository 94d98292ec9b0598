"""Arithmetic, reductions and products, and the operators and methods of tensors and variables."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.libraries.base import Rule, Table
from tfdebug.libraries.operators import operator_rows
from tfdebug.libraries.tensorflow.arrays import own
from tfdebug.libraries.tensorflow.paths import TF, under
from tfdebug.rules.arguments import operand
from tfdebug.rules.arrays import elementwise, linalg, matmul, reduce
from tfdebug.rules.arrays.add_n import add_n
from tfdebug.rules.arrays.einsum import einsum
from tfdebug.rules.axes import count_axes, differing_axes, name_axes, same_shape
from tfdebug.rules.data.estimators import require_flat, require_same_samples
from tfdebug.rules.dtypes import Returns

_UNARY: dict[Returns, str] = {
    "same": "negative square sign round floor ceil",
    "real": "abs",
    "math": "exp expm1 log1p sqrt rsqrt sin cos tan tanh erf softplus log_sigmoid",
    "bool": "is_nan is_inf is_finite logical_not",
}
_BINARY: dict[Returns, str] = {
    "same": "add subtract multiply maximum minimum pow floordiv floormod squared_difference divide_no_nan atan2 xlogy",
    "float": "divide truediv",
    "bool": "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor",
}
_REDUCTIONS: dict[Returns, str] = {
    "same": "sum prod mean max min logsumexp",
    "float": "std variance",
    "bool": "all any",
}


def _unary(name: str, returns: Returns) -> Rule:
    return lambda x, **_: elementwise.unary(x, TF, returns, name)


def _binary(op: str, returns: Returns) -> Rule:
    return lambda x, y, name=None: elementwise.elementwise(op, [x, y], TF, returns)


def _reduction(op: str, returns: Returns) -> Rule:
    return lambda input_tensor, axis=None, keepdims=False, name=None: reduce.reduce(
        op, input_tensor, axis, keepdims, TF, returns
    )


def _extreme(op: str) -> Rule:
    return lambda input, axis=None, output_type="int64", name=None: reduce.reduce(
        op, input, axis or 0, False, TF, dtype=output_type
    )


def _log(x: Fact, **_: Fact) -> Tensor:
    return elementwise.logarithm(x, TF)


def _matmul(a: Fact, b: Fact, transpose_a: bool = False, transpose_b: bool = False, **options: Fact) -> Fact:
    if options.get("output_type") is not None:
        return UNSEEN
    flip_a, flip_b = transpose_a or options.get("adjoint_a", False), transpose_b or options.get("adjoint_b", False)
    return matmul.matmul(a, b, TF, transpose_a=flip_a, transpose_b=flip_b, first_leads=True)


def _matmul_operator(a: Fact, b: Fact) -> Fact:
    """Where TensorFlow refuses a vector, it hands the product to an array on the right."""
    handed_over = operand(b).framework == "numpy" and 1 in (operand(a).rank, operand(b).rank)
    return UNSEEN if handed_over else matmul.matmul(a, b, TF)


def _matvec(a: Fact, b: Fact, transpose_a: bool = False, name: Fact = None) -> Tensor:
    vector = operand(b, "b")
    product = matmul.matmul(a, replace(vector, shape=(*vector.shape, 1)), TF, "matvec", transpose_a=transpose_a)
    return product.result(product.shape[:-1])


def _top_k(input: Fact, k: Fact = 1, sorted: Fact = True, index_type: Fact = "int32", **_: Fact) -> Fact:
    values, indices = reduce.top_k(input, k, -1, TF)
    return values, replace(indices, dtype=index_type)


def _confusion_matrix(labels: Fact, predictions: Fact, num_classes: Fact = None, **_: Fact) -> Fact:
    true, predicted = operand(labels, "labels"), operand(predictions, "predictions")
    if 1 in (*true.shape[1:], *predicted.shape[1:]) or not true.rank or not predicted.rank:
        return UNSEEN  # it drops a last axis of size 1
    require_same_samples([true, predicted], "confusion_matrix")
    for each in (true, predicted):
        require_flat(each, "confusion_matrix", "confusion_matrix", "label")
    return Tensor((num_classes if isinstance(num_classes, int) else None,) * 2, None, "tensorflow")


def _assign(variable: Tensor, value: Fact, *_: Fact, **__: Fact) -> Tensor:
    slot, given = variable.called("variable"), operand(value, "value")
    elementwise.common_dtype("assign", [slot, given], TF, first_leads=True)
    if same_shape(slot.shape, given.shape):
        return slot.result()
    axes = differing_axes(slot.shape, given.shape) if slot.rank == given.rank else []
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
            "assign",
            f"`{slot.name}` and `{given.name}` differ on {name_axes(axes)}"
            if axes
            else f"`{slot.name}` has {count_axes(slot.rank)}, but `{given.name}` has {given.rank}",
            [slot.operand(axes), given.operand(axes)],
            notes=["A variable keeps its shape, and what is assigned to it is not broadcast."],
            advice=[f"Give `{given.name}` the shape of `{slot.name}`."],
        )
    )


_MATH: Table = {
    **{name: _unary(name, returns) for returns, names in _UNARY.items() for name in names.split()},
    **{name: _binary(name, returns) for returns, names in _BINARY.items() for name in names.split()},
    **{f"reduce_{name}": _reduction(name, returns) for returns, names in _REDUCTIONS.items() for name in names.split()},
    "log": _log,
    "argmax": _extreme("argmax"),
    "argmin": _extreme("argmin"),
    "count_nonzero": lambda input, axis=None, keepdims=None, dtype="int64", name=None: reduce.reduce(
        "count_nonzero", input, axis, keepdims, TF, dtype=dtype
    ),
    "cumsum cumprod": lambda x, axis=0, *_, **__: reduce.along("cumsum", x, axis, TF),
    "l2_normalize": lambda x, axis=None, *_, **__: reduce.along("l2_normalize", x, axis, TF),
    "top_k": _top_k,
    "confusion_matrix": _confusion_matrix,
    "add_n": lambda inputs, name=None: add_n(inputs, TF, second=name),
}

_OTHERS: Table = {
    "matmul": _matmul,
    "linalg.matvec": _matvec,
    "linalg.inv": lambda input, adjoint=False, name=None: linalg.of_square("inv", own(input), TF),
    "linalg.cholesky": lambda input, name=None: linalg.of_square("cholesky", own(input), TF),
    "linalg.det": lambda input, name=None: linalg.of_square("det", own(input), TF, 0),
    "tensordot": lambda a, b, axes, name=None: matmul.tensordot(a, b, axes, TF),
    "einsum": lambda equation, *inputs, **_: einsum(equation, inputs, TF),
    "norm": lambda tensor, ord="euclidean", axis=None, keepdims=None, name=None: reduce.reduce(
        "norm", tensor, axis, keepdims, TF
    ),
    "where": lambda condition, x=None, y=None, name=None: elementwise.where(condition, x, y, TF),
    "clip_by_value": lambda t, clip_value_min, clip_value_max, name=None: elementwise.clip(
        t, clip_value_min, clip_value_max, TF
    ),
    "sort": lambda values, axis=-1, *_, **__: reduce.along("sort", values, axis, TF),
    "argsort": lambda values, axis=-1, *_, **__: reduce.along("argsort", values, axis, TF, dtype="int32"),
    "reverse": lambda tensor, axis, name=None: reduce.along("reverse", tensor, axis, TF),
    "roll": lambda input, shift, axis, name=None: reduce.along("roll", input, axis, TF),
    "clip_by_norm linalg.band_part debugging.check_numerics": lambda t, *_, **__: own(t).result(),
}

FUNCTIONS: Table = {**under("math", _MATH), **under("", _OTHERS)}

METHODS: Table = {
    **operator_rows(TF),
    "__matmul__ __imatmul__": _matmul_operator,
    "numpy": lambda x: Tensor(x.shape, x.dtype, activation=x.activation),
    "value read_value": lambda x: x.result(),
    "get_shape": lambda x: x.shape,
    "assign assign_add assign_sub": _assign,
}
