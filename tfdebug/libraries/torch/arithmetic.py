"""Rows for element-wise ops, products and reductions. Most are both `torch.name(x)` and `x.name()`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.libraries.base import Rule, Table
from tfdebug.libraries.torch.strides import contiguous
from tfdebug.rules.arguments import spread
from tfdebug.rules.arrays import elementwise, linalg, matmul, reduce
from tfdebug.rules.arrays.broadcast import broadcast_all, require_fit
from tfdebug.rules.arrays.einsum import einsum
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import Returns, require_float, stored_dtype
from tfdebug.rules.kinds import checked
from tfdebug.rules.layers import activations

TORCH = Dialect.TORCH

_UNARY: dict[Returns, str] = {
    "same": "neg negative sign sgn floor ceil round trunc frac relu nan_to_num bitwise_not conj",
    "math": "exp exp2 expm1 log2 log10 log1p sqrt rsqrt reciprocal sin cos tan asin acos atan sinh cosh tanh asinh "
    "acosh atanh erf erfc erfinv lgamma digamma logit sinc deg2rad rad2deg",
    "real": "abs absolute",
    "bool": "isnan isinf isfinite isposinf isneginf signbit logical_not",
    "unknown": "square angle",
}
_BINARY: dict[Returns, str] = {
    "same": "add remainder fmod floor_divide maximum minimum fmax fmin bitwise_and bitwise_or bitwise_xor",
    "math": "atan2 arctan2 xlogy copysign",
    "bool": "eq ne lt le gt ge not_equal less less_equal greater greater_equal logical_and logical_or logical_xor",
    "unknown": "hypot logaddexp",
}
_REDUCTIONS: dict[Returns, str] = {
    "sum": "sum nansum prod",
    "float": "mean nanmean",
    "math": "logsumexp",
    "same": "amax amin",
    "index": "argmax argmin count_nonzero",
    "bool": "all any",
}
_NO_IN_PLACE = "conj isnan isinf isfinite isposinf isneginf signbit angle maximum minimum fmax fmin logaddexp"


def _unary(returns: Returns) -> Rule:
    return lambda input, *_, **__: elementwise.unary(input, TORCH, returns)


def _binary(op: str, returns: Returns, *, in_place: bool = False) -> Rule:
    def row(input: Fact, other: Fact, *, alpha: Fact = 1, rounding_mode: str | None = None) -> Tensor:
        kind = "same" if rounding_mode else returns
        return elementwise.elementwise(op, [input, other], TORCH, kind, in_place=in_place)

    return row


_BINARY_ROWS: dict[str, tuple[str, Returns]] = {
    **{name: (name, returns) for returns, names in _BINARY.items() for name in names.split()},
    **dict.fromkeys(("sub", "subtract"), ("subtract", "same")),
    **dict.fromkeys(("mul", "multiply"), ("multiply", "same")),
    **dict.fromkeys(("div", "divide", "true_divide"), ("divide", "float")),
}


def _log(input: Tensor) -> Tensor:
    return elementwise.logarithm(input, TORCH)


@checked
def softmax(input: Tensor, dim: int | None = None, dtype: Fact = None, *, log: bool = False) -> Tensor:
    if dim is None:
        dim = 0 if input.rank in (0, 1, 3) else 1
    input = input if dtype is None else replace(input, dtype=stored_dtype(dtype, TORCH))
    require_float("softmax", input, TORCH)
    return activations.softmax(input, dim, log=log)


def _reduction(op: str, returns: Returns) -> Rule:
    def row(input: Tensor, dim: Fact = None, keepdim: bool = False, *, dtype: Fact = None) -> Tensor:
        result = reduce.reduce(op, input, dim, keepdim, TORCH, returns, dtype)
        return replace(result, dtype="uint8") if returns == "bool" and input.dtype == "uint8" else result

    return row


def _spread(op: str) -> Rule:
    def row(input: Tensor, dim: Fact = None, unbiased: Fact = None, keepdim: bool = False, **_: Fact) -> Tensor:
        return reduce.reduce(op, input, None if isinstance(dim, bool) else dim, keepdim, TORCH, "float")

    return row


def _extreme(op: str) -> Rule:
    """One number, or values and their indices along an axis, or for `max` and `min` the larger of two tensors."""

    def row(input: Tensor, dim: Fact = None, keepdim: bool = False, *, other: Fact = None) -> Fact:
        if isinstance(second := dim if other is None else other, Tensor):
            return elementwise.elementwise(op, [input, second], TORCH)
        values = reduce.reduce(op, input, dim, keepdim, TORCH)
        return values if dim is None else (values, values.result(dtype="int64"))

    return row


def _norm(input: Tensor, p: Fact = None, dim: Fact = None, keepdim: bool = False, *, ord: Fact = None) -> Tensor:
    require_float("norm", input, TORCH)
    return reduce.reduce("norm", input, dim, keepdim, TORCH, "real")


def _sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: Fact = None) -> tuple[Tensor, Tensor]:
    values = reduce.along("sort", input, dim, TORCH)
    return values, values.result(dtype="int64")


def _top_k(input: Tensor, k: Fact, dim: int = -1, *_: Fact, **__: Fact) -> Fact:
    if not input.rank and isinstance(k, int) and k > 1:
        advice = "Find the reduction that left one number, and give it a `dim`."
        raise linalg.wrong_rank("topk", input.called("input"), f"one with {k} elements to choose from", advice)
    return reduce.top_k(input, k, dim, TORCH)


def _running(op: str) -> Rule:
    return lambda input, dim, *, dtype=None: reduce.along(op, input, dim, TORCH, "sum", dtype)


def _add_product(op: str, rank: int, input: Tensor, first: Tensor, second: Tensor, **_: Fact) -> Tensor:
    product = matmul.matmul(first, second, TORCH, op, ranks=(rank, rank))
    require_fit(op, product.called("the product"), input.called("input"), "It is added to the product.")
    return product


def _cdist(x1: Tensor, x2: Tensor, *_: Fact, **__: Fact) -> Fact:
    if min(x1.rank, x2.rank) < 2:
        return UNSEEN
    return matmul.matmul(x1, x2, TORCH, "cdist", transpose_b=True).result()


def _between_rows(op: str, x1: Tensor, x2: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return reduce.reduce(op, elementwise.elementwise(op, [x1, x2], TORCH), dim, keepdim, TORCH, "math")


def _compares_all(input: Tensor, other: Tensor, *_: Fact, **__: Fact) -> Fact:
    elementwise.elementwise("allclose", [input, other], TORCH)
    return UNSEEN


@checked
def _clamp(input: Tensor, min: Fact = None, max: Fact = None) -> Tensor:
    return elementwise.clip(input, min, max, TORCH)


def _einsum(equation: str, *operands: Fact) -> Tensor:
    return einsum(equation, spread(operands), TORCH)


def _three(op: str) -> Rule:
    return lambda input, first, second, **_: elementwise.elementwise(op, [input, first, second], TORCH)


SHARED: Table = {
    **{names: _unary(returns) for returns, names in _UNARY.items()},
    **{name: _binary(*row) for name, row in _BINARY_ROWS.items()},
    **{name: _reduction(name, returns) for returns, names in _REDUCTIONS.items() for name in names.split()},
    **{name: _spread(name) for name in ("std", "var")},
    **{name: _extreme(name) for name in ("max", "min", "median", "nanmedian")},
    **{name: _running(name) for name in ("cumsum", "cumprod")},
    **{name: _three(name) for name in ("lerp", "addcmul", "addcdiv")},
    "pow": lambda input, exponent: elementwise.elementwise("power", [input, exponent], TORCH),
    "isclose": lambda input, other, *_, **__: elementwise.elementwise("isclose", [input, other], TORCH, "bool"),
    "allclose": _compares_all,
    "clamp clip": _clamp,
    "clamp_min": lambda input, min: _clamp(input, min),
    "clamp_max": lambda input, max: _clamp(input, None, max),
    "log": _log,
    "sigmoid": lambda input: activations.sigmoid(input),
    "softmax": softmax,
    "log_softmax": partial(softmax, log=True),
    "masked_fill": lambda input, mask, value: elementwise.masked_fill(input, mask, TORCH),
    "nonzero": lambda input, *, as_tuple=False: elementwise.nonzero(input, TORCH, as_tuple=as_tuple),
    "argwhere": lambda input: elementwise.nonzero(input, TORCH, as_tuple=False),
    "mode": lambda input, dim=-1, keepdim=False: _extreme("mode")(input, dim, keepdim),
    "norm": _norm,
    "sort": _sort,
    "argsort": lambda input, dim=-1, *_, **__: _sort(input, dim)[1],
    "topk": _top_k,
    "bincount": lambda input, weights=None, minlength=0: replace(linalg.bincount(input, TORCH), dtype=None),
    "diff": lambda input, n=1, dim=-1: reduce.diff(input, n, dim, TORCH),
    "diagonal": lambda input, offset=0, dim1=0, dim2=1: linalg.diagonal(input, offset, dim1, dim2, TORCH),
    "inverse": lambda input: linalg.of_square("inverse", input, TORCH),
    "det": lambda input: linalg.of_square("det", input, TORCH, 0),
    "matmul": lambda input, other: contiguous(matmul.matmul(input, other, TORCH)),
    "mm": lambda input, mat2: matmul.matmul(input, mat2, TORCH, "mm", ranks=(2, 2)),
    "bmm": lambda input, mat2: contiguous(matmul.matmul(input, mat2, TORCH, "bmm", ranks=(3, 3))),
    "mv": lambda input, vec: matmul.matmul(input, vec, TORCH, "mv", ranks=(2, 1)),
    "dot": lambda input, tensor: matmul.matmul(input, tensor, TORCH, "dot", ranks=(1, 1)),
    "inner": lambda input, other: matmul.dot(input, other, TORCH, "inner", last_axes=True),
    "outer ger": lambda input, vec2: matmul.outer(input, vec2, TORCH),
    "addmm": partial(_add_product, "addmm", 2),
    "baddbmm": partial(_add_product, "baddbmm", 3),
}

FUNCTIONS: Table = {
    "torch.where": lambda condition, input=None, other=None: elementwise.where(condition, input, other, TORCH),
    "torch.einsum": _einsum,
    "torch.tensordot": lambda a, b, dims=2: matmul.tensordot(a, b, dims, TORCH),
    "torch.linalg.matmul": SHARED["matmul"],
    "torch.linalg.norm torch.linalg.vector_norm": _norm,
    "torch.linalg.inv": SHARED["inverse"],
    "torch.linalg.det": SHARED["det"],
    "torch.linalg.solve": lambda A, B: linalg.solve(A, B, TORCH),
    "torch.linalg.svd": lambda A, full_matrices=True: linalg.svd(A, full_matrices, True, TORCH),
    "torch.linalg.eigh": lambda input, UPLO="L": linalg.eigen("eigh", input, TORCH),
    "torch.linalg.cholesky": lambda input, *, upper=False: linalg.of_square("cholesky", input, TORCH),
    "torch.linalg.pinv": lambda input, **_: linalg.pseudo_inverse(input, TORCH),
    "torch.cov": lambda input, *, correction=1: linalg.covariance("cov", input, None, True, TORCH),
    "torch.corrcoef": lambda input: linalg.covariance("corrcoef", input, None, True, TORCH),
    "torch.cdist": _cdist,
    "torch.cosine_similarity": lambda x1, x2, dim=1, eps=None: _between_rows("cosine_similarity", x1, x2, dim),
    "torch.pairwise_distance": lambda x1, x2, p=2, eps=None, keepdim=False: _between_rows(
        "pairwise_distance", x1, x2, -1, keepdim
    ),
    "torch.broadcast_tensors": lambda *tensors: broadcast_all("broadcast_tensors", tensors),
    "torch.special.expit": SHARED["sigmoid"],
}

_KEEP_THE_SHAPE = [name for names in _UNARY.values() for name in names.split()] + ["log", "clamp", "clip"]

METHODS: Table = {
    **{
        f"{name}_": lambda input, *_, **__: input.result()
        for name in _KEEP_THE_SHAPE
        if name not in _NO_IN_PLACE.split()
    },
    **{
        f"{name}_": _binary(*row, in_place=True)
        for name, row in _BINARY_ROWS.items()
        if name not in _NO_IN_PLACE.split()
    },
    "__matmul__": SHARED["matmul"],
    "sigmoid_": SHARED["sigmoid"],
    "masked_fill_": lambda input, mask, value: elementwise.masked_fill(input, mask, TORCH, in_place=True),
    "where": lambda input, condition, other: elementwise.where(condition, input, other, TORCH),
}
