"""The dtype of a result: each dialect's defaults, its promotion, and where it refuses to promote."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, reduce
from typing import Literal, NoReturn

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import WrongDtype
from tfdebug.rules.dialects import Dialect

Returns = Literal["same", "float", "math", "sum", "bool", "index", "real", "unknown"]
"""How a result's dtype follows from its operands': `float` as for a mean or a true division, `math` as for `exp`."""

NUMPY_LIKE = frozenset({Dialect.NUMPY, Dialect.CUPY})

BOOL, INTEGER, FLOAT, COMPLEX = range(4)

_DEFAULT_INTEGER = {Dialect.NUMPY: "int64", Dialect.CUPY: "int64", Dialect.TORCH: "int64"}
_NARROWED = {"float64": "float32", "int64": "int32", "uint64": "uint32", "complex128": "complex64"}
_REAL_PART = {"complex64": "float32", "complex128": "float64"}


@cache
def category(dtype: str | None) -> int | None:
    """`BOOL`, `INTEGER`, `FLOAT` or `COMPLEX`. `None` for a dtype that is unknown or not a number."""
    prefixes = {"bool": BOOL, "int": INTEGER, "uint": INTEGER, "float": FLOAT, "bfloat": FLOAT, "complex": COMPLEX}
    return next((kind for prefix, kind in prefixes.items() if dtype and dtype.startswith(prefix)), None)


def default_dtype(kind: int | None, dialect: Dialect) -> str | None:
    """What a Python number of this category becomes."""
    wide = dialect in NUMPY_LIKE
    names = ("bool", _DEFAULT_INTEGER.get(dialect, "int32"), "float64" if wide else "float32")
    return None if kind is None else (*names, "complex128" if wide else "complex64")[kind]


def stored_dtype(dtype: Fact, dialect: Dialect) -> str | None:
    """The dtype that a `dtype=` argument gives. JAX keeps 32 bits, unless it was configured otherwise."""
    if not isinstance(dtype, str):
        return None
    name = _numpy_name(dtype)
    return _NARROWED.get(name or "", name) if dialect is Dialect.JAX else name


@cache
def _numpy_name(spelling: str) -> str | None:
    if spelling[-1:].isdigit() and category(spelling) is not None:
        return spelling
    try:
        return str(np.dtype(spelling).name)
    except (TypeError, ValueError, SyntaxError):
        return None


def own_dtype(tensor: Tensor, dialect: Dialect) -> str | None:
    """The dtype that an operand has once this dialect has converted it to one of its own tensors."""
    if tensor.framework == "python":
        return default_dtype(category(tensor.dtype), dialect)
    return stored_dtype(tensor.dtype, dialect) if tensor.framework == "numpy" else tensor.dtype


def promote(tensors: Sequence[Tensor], dialect: Dialect) -> str | None:
    """The dtype in which a dialect that mixes dtypes computes. `None` if unsure."""
    tiers: dict[int, list[str]] = {}
    for tensor in tensors:
        if (dtype := own_dtype(tensor, dialect)) is None or category(dtype) is None:
            return None
        is_number = tensor.framework == "python" and not tensor.rank
        tiers.setdefault(2 if is_number else int(dialect is Dialect.TORCH and not tensor.rank), []).append(dtype)
    result: str | None = None
    for _, dtypes in sorted(tiers.items()):
        if (joined := reduce(lambda a, b: _join(a, b, dialect), dtypes[1:], dtypes[0] or None)) is None:
            return None
        # A weaker tier, such as a Python number, counts only if it is of a higher category.
        if result is None:
            result = joined
        elif (category(joined) or BOOL) > (category(result) or BOOL):
            if category(joined) == COMPLEX:
                return None
            result = joined
    return result


@cache
def _join(first: str | None, second: str, dialect: Dialect) -> str | None:
    if first is None or first == second:
        return first
    low, high = sorted((first, second), key=lambda dtype: category(dtype) or BOOL)
    if dialect not in NUMPY_LIKE and category(low) != category(high):
        return None if category(high) == COMPLEX else high
    if dialect is Dialect.KERAS or "bfloat16" in (first, second):
        return None
    try:
        return stored_dtype(np.promote_types(first, second).name, dialect)
    except TypeError:  # a dtype that only the framework has, such as float8
        return None


def result_dtype(returns: Returns, dtype: str | None, dialect: Dialect) -> str | None:
    """The dtype of an op's result, given the dtype in which it computes."""
    if returns == "bool":
        return "bool"
    if returns == "index":
        return "int32" if dialect in (Dialect.JAX, Dialect.KERAS) else "int64"
    kind = category(dtype)
    if returns == "unknown" or dtype is None or (kind is None and returns != "same"):
        return None
    if returns == "real":
        return _REAL_PART.get(dtype, dtype)
    if returns == "same" or kind not in (BOOL, INTEGER):
        return dtype
    if returns == "sum":
        return _sum_dtype(dtype, dialect)
    if dialect is Dialect.TENSORFLOW:
        return "float64" if dtype in ("int32", "int64") else "float32"
    if returns == "math" and dialect in NUMPY_LIKE:
        return str(np.promote_types(dtype, "float16").name)
    return None if dialect is Dialect.KERAS else default_dtype(FLOAT, dialect)


def _sum_dtype(dtype: str, dialect: Dialect) -> str | None:
    if dialect in (Dialect.TENSORFLOW, Dialect.KERAS):
        return dtype if dialect is Dialect.TENSORFLOW else None
    unsigned = dtype.startswith("u") and dialect is not Dialect.TORCH
    return f"{'u' if unsigned else ''}{default_dtype(INTEGER, dialect)}"


def require_same_dtype(op: str, tensors: Sequence[Tensor], dialect: Dialect) -> str | None:
    """The one dtype of operands that are not promoted. Unknown dtypes match."""
    known = [tensor for tensor in tensors if tensor.dtype is not None]
    other = next((tensor for tensor in known if tensor.dtype != known[0].dtype), None)
    if other is None:
        return known[0].dtype if known else None
    pair = [known[0].called("first"), other.called("second")]
    # The dtype to keep is the one that loses no fraction and that a model's weights would have.
    odd = min((1, 0), key=lambda i: (category(pair[i].dtype) or BOOL, pair[i].dtype in ("float32", "int64")))
    wanted = pair[1 - odd].dtype
    notes = [f"{dialect.display_name} does not convert between dtypes here."]
    if pair[odd].dtype == "float64":
        notes.append("float64 is NumPy's default, so it usually comes with data made in NumPy.")
    raise ShapeError(
        Finding(
            Kind.DTYPE_MISMATCH,
            op,
            f"`{pair[0].name}` is {pair[0].dtype}, but `{pair[1].name}` is {pair[1].dtype}",
            [tensor.operand() for tensor in pair],
            notes=notes,
            advice=[f"Convert `{pair[odd].name}` to {wanted}."],
            violation=WrongDtype(odd, wanted),
        )
    )


def require_float(op: str, tensor: Tensor, dialect: Dialect) -> None:
    if category(tensor.dtype) in (BOOL, INTEGER):
        reject_dtype(op, [tensor], 0, "float32", f"{dialect.display_name} computes `{op}` only for floats.")


def reject_dtype(op: str, tensors: Sequence[Tensor], odd: int, wanted: str, why: str, advice: str = "") -> NoReturn:
    """Raise the finding that the tensor at position `odd` has to be converted."""
    tensors = [tensor.called("input") for tensor in tensors]
    name = tensors[odd].name
    raise ShapeError(
        Finding(
            Kind.DTYPE_MISMATCH,
            op,
            f"`{name}` is {tensors[odd].dtype}, where {wanted} is needed",
            [tensor.operand() for tensor in tensors],
            notes=[why],
            advice=[advice or f"Convert `{name}` to {wanted}."],
            violation=WrongDtype(odd, wanted),
        )
    )
