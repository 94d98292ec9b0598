"""Ops that keep the elements in order and change the shape: reshape, flatten, squeeze and expand_dims."""

from __future__ import annotations

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape, format_shape
from tfdebug.core.violations import WrongElementCount
from tfdebug.rules.arguments import as_axes, as_shape, followed_by, one_axis, operand, with_axes_moved
from tfdebug.rules.axes import name_axes, normalize_axis, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import NUMPY_LIKE
from tfdebug.rules.kinds import checked


def reshape(x: Fact, shape: Fact, dialect: Dialect, op: str = "reshape") -> Tensor:
    tensor = operand(x)
    return _reshaped(tensor, _solve(op, tensor, as_shape(shape, op), dialect))


@checked
def unflatten(x: Fact, axis: int, sizes: Fact, dialect: Dialect) -> Tensor:
    tensor = operand(x)
    axis = normalize_axis(axis, tensor, "unflatten")
    before, after = tensor.shape[:axis], tensor.shape[axis + 1 :]
    asked = (*before, *as_shape(sizes, "unflatten"), *after)
    return _reshaped(tensor, _solve("unflatten", tensor, asked, dialect))


@checked
def flatten(x: Fact, dialect: Dialect, start: int = 0, end: int = -1) -> Tensor:
    """Merge the axes from `start` to `end`, both included."""
    tensor = operand(x)
    if not tensor.rank and start in (0, -1) and end in (0, -1):
        return _reshaped(tensor, (1,))
    start, end = (one_axis(axis, tensor, "flatten", dialect) for axis in (start, end))
    if start > end:
        summary = f"the first axis to merge ({start}) comes after the last ({end})"
        raise bad_argument("flatten", summary, "Swap the two.", [tensor.operand()])
    shape = tensor.shape
    return _reshaped(tensor, (*shape[:start], size_product(shape[start : end + 1]), *shape[end + 1 :]))


def _reshaped(tensor: Tensor, shape: Shape) -> Tensor:
    sources: list[int | None] = [None] * len(shape)
    if shape and tensor.shape[-1:] == shape[-1:]:
        sources[-1] = tensor.rank - 1
    return with_axes_moved(tensor, shape, sources)


def _solve(op: str, tensor: Tensor, asked: Shape, dialect: Dialect) -> Shape:
    """The shape asked for, with its -1 filled in."""
    free = [axis for axis, size in enumerate(asked) if size is not None and size < 0]
    shown = tuple(None if size == -1 else size for size in asked)
    if len(free) > 1 or (free and asked[free[0]] != -1 and dialect not in NUMPY_LIKE):
        summary = "only one size may be -1" if len(free) > 1 else f"the size {asked[free[0]]} is negative"
        operands = [tensor.operand(), Operand("new shape", shown, None, free, "expected")]
        advice = "Give every size but one. A single -1 stands for whatever is left."
        raise bad_argument(op, summary, advice, operands)
    given = tuple(size for axis, size in enumerate(asked) if axis not in free)
    total, wanted = size_product(tensor.shape), size_product(given)
    if total is None or wanted is None:
        return tuple(None if axis in free else size for axis, size in enumerate(asked))
    if not free and total == wanted:
        return asked
    if free and wanted and not total % wanted:
        before, after = asked[: free[0]], asked[free[0] + 1 :]
        return (*before, _left_over(tensor.shape, before, after), *after)
    if free and total == wanted == 0:
        raise NoVerdict("dialects differ on a -1 beside an empty axis")
    raise ShapeError(_size_mismatch(op, tensor, asked, shown, total, wanted))


def _left_over(have: Shape, before: Shape, after: Shape) -> int | None:
    """The size of the -1. Sizes that both shapes start or end with cancel, so that it owes nothing to them."""
    have, before = _cancel(have, before)
    have, after = _cancel(have[::-1], after[::-1])
    total, divisor = size_product(have[::-1]), size_product(before + after)
    return total // divisor if total is not None and divisor and divisor != 1 else total


def _cancel(have: Shape, asked: Shape) -> tuple[Shape, Shape]:
    """Both shapes, without the leading sizes that hold the same number of elements."""
    while have and asked and have[0] == asked[0]:
        have, asked = have[1:], asked[1:]
    wanted = size_product(asked)
    count = next((count for count in range(len(have) + 1) if size_product(have[:count]) == wanted), None)
    return (have, asked) if count is None else (have[count:], ())


def _size_mismatch(op: str, tensor: Tensor, asked: Shape, shown: Shape, total: int, wanted: int) -> Finding:
    name, written = tensor.name, format_shape(asked)
    if shown != asked:
        summary = f"`{name}` has {total} elements, which is not a multiple of {wanted}"
        need = f"The -1 in {written} would have to be {total} / {wanted}, which is not a whole number."
    else:
        summary = f"`{name}` has {total} elements, but the shape {written} holds {wanted}"
        need = "A reshape only regroups the elements: it cannot add or drop any."
    notes = [f"`{name}` is {' × '.join(map(str, tensor.shape))} = {total}."] if tensor.rank > 1 else []
    advice = (
        f"Take the new sizes from `{followed_by(tensor, '.shape')}`, or change the step that gave `{name}` its size."
    )
    operands = [tensor.operand(), Operand("new shape", shown, role="expected")]
    count = WrongElementCount(int(total), int(wanted))
    return Finding(Kind.SIZE_MISMATCH, op, summary, operands, notes=[*notes, need], advice=[advice], violation=count)


def squeeze(x: Fact, axis: Fact, dialect: Dialect) -> Tensor:
    tensor = operand(x)
    if dialect in NUMPY_LIKE and not tensor.rank and axis in (0, -1):
        axis = None
    if dialect is Dialect.TENSORFLOW and axis in ([], ()):
        axis = None
    named = as_axes(axis, tensor, "squeeze", dialect)
    lenient = axis is None or dialect is Dialect.TORCH
    if lenient and any(tensor.shape[i] is None for i in named):
        raise NoVerdict("whether an unknown size is squeezed is unknown")
    if not lenient and (wide := [i for i in named if tensor.shape[i] not in (1, None)]):
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                "squeeze",
                f"`{tensor.name}` cannot lose {name_axes(wide)}, since only an axis of size 1 can be squeezed",
                [tensor.operand(wide)],
                advice=["Name an axis of size 1. To drop a longer one, index it or reduce over it."],
                captions=["must be 1" if i in wide else "" for i in range(tensor.rank)],
            )
        )
    kept = [i for i, size in enumerate(tensor.shape) if i not in named or size not in (1, None)]
    return with_axes_moved(tensor, tuple(tensor.shape[i] for i in kept), kept)


def expand_dims(x: Fact, axis: Fact, op: str = "expand_dims") -> Tensor:
    tensor = operand(x)
    listed = axis if isinstance(axis, tuple | list) else [axis]
    added = {normalize_axis(each, tensor, op, new_axes=len(listed)) for each in listed}
    if len(added) < len(listed):
        summary = "a new axis is named twice"
        raise bad_argument(op, summary, "Name each axis once.", [tensor.operand()])
    old = iter(range(tensor.rank))
    sources = [None if i in added else next(old) for i in range(tensor.rank + len(added))]
    return with_axes_moved(tensor, tuple(1 if i is None else tensor.shape[i] for i in sources), sources)


@checked
def at_least(x: Fact, rank: int) -> Tensor:
    """`atleast_1d` and its kin. The third axis is added last, as an image's channels."""
    tensor = operand(x)
    shape = (*[1] * (min(rank, 2) - tensor.rank), *tensor.shape)
    return tensor.result((*shape, *[1] * (rank - len(shape))))
