"""Ops that work on each element: arithmetic, comparisons, `where`, masks and casts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import Activation, Fact, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.rules import dtypes
from tfdebug.rules.arguments import followed_by, operand
from tfdebug.rules.arrays.broadcast import broadcast_shape, require_fit
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import BOOL, NUMPY_LIKE, Returns, category
from tfdebug.rules.kinds import checked

_ORDINALS = ("first", "second", "third")
_BRACKETS = "To combine comparisons, put each in brackets of its own."
_ON_BITS = {"and": ("&", _BRACKETS), "or": ("|", _BRACKETS), "xor": ("^", "For a power, write `**`.")}
_NONZERO_NEEDS_AN_AXIS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
_HANDS_OVER_TO = {Dialect.NUMPY: {"torch", "tensorflow", "keras", "jax"}, Dialect.TORCH: {"numpy"}}
"""With an operand of one of these frameworks, that framework may be the one that promotes."""


def operands(facts: Sequence[Fact]) -> list[Tensor]:
    return [operand(fact, _ORDINALS[i] if i < len(_ORDINALS) else f"operand {i}") for i, fact in enumerate(facts)]


def owner(tensors: Sequence[Tensor], dialect: Dialect) -> Tensor:
    """The operand whose framework and device the result has."""
    best = min(tensors, key=lambda t: (t.framework == "python", t.framework == "numpy", not t.rank))
    if best.framework in ("python", "numpy") and best.framework != dialect:
        return Tensor(best.shape, dtypes.own_dtype(best, dialect), str(dialect))
    return best


def common_dtype(op: str, tensors: Sequence[Tensor], dialect: Dialect, *, first_leads: bool = False) -> str | None:
    """The dtype in which an op on several tensors computes.

    TensorFlow converts numbers and NumPy arrays to the dtype of the tensor beside them, and nothing else. Some of
    its functions convert their first argument before they look at the second: that is `first_leads`.
    """
    if dialect is not Dialect.TENSORFLOW:
        frameworks = {tensor.framework for tensor in tensors}
        handed_over = frameworks & _HANDS_OVER_TO.get(dialect, set())
        return None if handed_over else dtypes.promote(tensors, dialect)
    fixed = [t for i, t in enumerate(tensors) if t.framework not in ("python", "numpy") or (first_leads and not i)]
    fixed = [replace(tensor, dtype=dtypes.own_dtype(tensor, dialect)) for tensor in fixed or tensors[:1]]
    if op == "multiply" and any(tensor.dtype == "bool" for tensor in fixed):
        return None
    dtype = dtypes.require_same_dtype(op, fixed, dialect)
    fraction = next((t for t in tensors if t.framework == "python" and t.is_float), None)
    if fraction is not None and fixed[0].is_integer:
        why = "TensorFlow does not turn a Python float into an integer."
        dtypes.reject_dtype(op, [fixed[0], fraction], 0, "float32", why)
    return dtype


def unary(x: Fact, dialect: Dialect, returns: Returns = "same", op: str = "this function") -> Tensor:
    tensor = owner([operand(x)], dialect)
    if returns == "math" and dialect is Dialect.TENSORFLOW:
        dtypes.require_float(op, tensor, dialect)
    return replace(tensor.result(), dtype=dtypes.result_dtype(returns, tensor.dtype, dialect))


def elementwise(
    op: str,
    facts: Sequence[Fact],
    dialect: Dialect,
    returns: Returns = "same",
    *,
    in_place: bool = False,
    first_leads: bool = False,
) -> Tensor:
    """Broadcast any number of operands. With `in_place`, the result is written into the first."""
    tensors = operands(facts)
    home = owner(tensors, dialect)
    check_same_device(tensors, op, dialect, host_scalars=True)
    dtype = dtypes.result_dtype(returns, common_dtype(op, tensors, dialect, first_leads=first_leads), dialect)
    shape = broadcast_shape(op, tensors)
    if op in _ON_BITS and dialect in (Dialect.NUMPY, Dialect.TORCH):
        _require_no_fractions(op, tensors)
    if op == "subtract":
        _require_no_bool_subtraction(tensors, dialect)
    # A NumPy scalar is immutable, and another framework's tensor on the right takes the op over.
    if in_place and home.framework == tensors[0].framework and (tensors[0].rank or dialect is not Dialect.NUMPY):
        home, shape, dtype = tensors[0], tensors[0].shape, _written_dtype(op, tensors, dtype, dialect)
    return Tensor(shape, dtype, home.framework, home.device, _biased(tensors) if op == "add" else None)


def _require_no_fractions(op: str, tensors: Sequence[Tensor]) -> None:
    sign, advice = _ON_BITS[op]
    for tensor in tensors:
        if tensor.is_float:
            summary = f"`{sign}` takes masks or whole numbers, but `{tensor.name}` is {tensor.dtype}"
            raise bad_argument(op, summary, advice, [tensor.operand()])


def _require_no_bool_subtraction(tensors: Sequence[Tensor], dialect: Dialect) -> None:
    masks = [i for i, tensor in enumerate(tensors) if tensor.dtype == "bool"]
    if masks and (dialect is Dialect.TORCH or (len(masks) == len(tensors) and dialect is not Dialect.KERAS)):
        why = f"{dialect.display_name} does not subtract booleans."
        advice = f"Convert `{tensors[masks[0]].name}` to a number type. To invert a mask, write `~mask`."
        dtypes.reject_dtype("subtract", tensors, masks[0], "float32", why, advice)


def _written_dtype(op: str, tensors: Sequence[Tensor], dtype: str | None, dialect: Dialect) -> str | None:
    """Check that a result fits into the first operand."""
    slot = tensors[0]
    why = f"An in-place op writes its result into `{slot.name}`, whose shape cannot grow."
    for value in tensors[1:]:
        require_fit(op, slot, value, why)
    have, need = category(slot.dtype), category(dtype)
    if dtype is not None and have is not None and need is not None:
        loses_sign = dialect in NUMPY_LIKE and str(slot.dtype).startswith("uint") and dtype.startswith("int")
        if need > have or loses_sign:
            why = f"The result is {dtype}, and an in-place op has to store it in `{slot.name}`."
            advice = f"Convert `{slot.name}` to {dtype} first, or use the op that makes a new tensor."
            dtypes.reject_dtype(op, tensors, 0, dtype, why, advice)
    return slot.dtype


def _biased(tensors: Sequence[Tensor]) -> Activation | None:
    """Logits plus a bias are still logits. A vector as the bias shows that the last axis holds the units."""
    main, *others = sorted(tensors, key=lambda tensor: -tensor.rank)
    is_bias = all(other.rank < main.rank and other.activation is None for other in others)
    if not is_bias or main.activation is None or main.activation.name != "linear":
        return None
    has_units = main.activation.axis is None and all(other.shape == main.shape[-1:] for other in others)
    return Activation("linear", main.rank - 1) if has_units else main.activation


def logarithm(x: Fact, dialect: Dialect) -> Tensor:
    result, before = unary(x, dialect, "math", "log"), operand(x).activation
    return (
        replace(result, activation=Activation("log_softmax", before.axis))
        if before and before.name == "softmax"
        else result
    )


def clip(x: Fact, low: Fact, high: Fact, dialect: Dialect) -> Tensor:
    return elementwise("clip", [x, *(bound for bound in (low, high) if bound is not None)], dialect)


def where(condition: Fact, x: Fact, y: Fact, dialect: Dialect) -> Tensor | tuple[Tensor, ...]:
    """Without `x` and `y`, the positions of the true elements."""
    if x is None and y is None:
        return nonzero(condition, dialect, as_tuple=dialect is not Dialect.TENSORFLOW)
    tensors = operands([operand(condition, "condition"), x, y])
    mask = tensors[0]
    check_same_device(tensors, "where", dialect, host_scalars=True)
    if dialect is Dialect.TENSORFLOW or (dialect is Dialect.TORCH and mask.dtype != "uint8"):
        _require_mask("where", tensors, 0, dialect)
    dtype, home = common_dtype("where", tensors[1:], dialect), owner(tensors, dialect)
    return Tensor(broadcast_shape("where", tensors), dtype, home.framework, home.device)


@checked
def nonzero(x: Fact, dialect: Dialect, *, as_tuple: bool) -> Tensor | tuple[Tensor, ...]:
    tensor = owner([operand(x)], dialect)
    dtype = dtypes.result_dtype("index", None, dialect)
    if as_tuple and not tensor.rank and tensor.framework == "numpy" and _NONZERO_NEEDS_AN_AXIS:
        tensor = tensor.called("condition")
        summary = f"`{tensor.name}` is a single value, which has no positions"
        advice = (
            f"Find the step that left `{tensor.name}` no axes, such as a reduction, or a comparison of a whole list."
        )
        raise ShapeError(Finding(Kind.RANK_MISMATCH, "nonzero", summary, [tensor.operand()], advice=[advice]))
    if as_tuple:
        return (tensor.result((None,), dtype),) * max(tensor.rank, 1)
    return tensor.result((None, tensor.rank), dtype)


@checked
def masked_fill(x: Tensor, mask: Fact, dialect: Dialect, *, in_place: bool = False) -> Tensor:
    tensors = [x.called("input"), operand(mask, "mask")]
    check_same_device(tensors, "masked_fill", dialect, host_scalars=True)
    _require_mask("masked_fill", tensors, 1, dialect)
    shape = broadcast_shape("masked_fill", tensors)
    if in_place:
        why = f"An in-place op writes its result into `{tensors[0].name}`, whose shape cannot grow."
        require_fit("masked_fill", tensors[0], tensors[1], why, roles=("input", "mask"))
    return x.result(x.shape if in_place else shape)


def _require_mask(op: str, tensors: Sequence[Tensor], position: int, dialect: Dialect) -> None:
    mask = tensors[position]
    if mask.framework != "python" and category(mask.dtype) not in (BOOL, None):
        advice = f"Make the mask with a comparison, such as `{followed_by(mask, ' != 0')}`."
        dtypes.reject_dtype(op, tensors, position, "bool", f"{dialect.display_name} takes only a boolean mask.", advice)


def same_values(x: Fact, dialect: Dialect) -> Tensor:
    """A copy, a view or a detached tensor."""
    tensor = owner([operand(x)], dialect)
    return replace(tensor.result(), activation=tensor.activation)


def cast(x: Fact, dtype: Fact, dialect: Dialect) -> Tensor:
    name = dtypes.stored_dtype(dtype, dialect)
    tensor = replace(same_values(x, dialect), dtype=name)
    return tensor if tensor.is_float else tensor.result()
