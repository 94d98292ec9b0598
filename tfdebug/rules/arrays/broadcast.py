"""Broadcasting: shapes line up on the right, and a size of 1 stretches."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, islice, permutations

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Tensor, as_tensor
from tfdebug.core.report import Finding, Kind, Role, Shape, format_shape
from tfdebug.core.violations import TrailingAxes, WrongLayout
from tfdebug.rules.arguments import as_shape, followed_by, operand
from tfdebug.rules.axes import count_axes, name_axes, same_size
from tfdebug.rules.dialects import Dialect

_MOST_ORDERS_TRIED = 120


def clashes(first: Shape, second: Shape) -> list[int]:
    """The axes, as negative numbers, on which two shapes cannot be broadcast."""
    shared = range(-min(len(first), len(second)), 0)
    return [i for i in shared if not same_size(first[i], second[i]) and 1 not in (first[i], second[i])]


def stretched(first: Shape, second: Shape) -> Shape:
    """The broadcast of two shapes that do not clash."""
    lead = len(first) - len(second)
    pairs = zip(first[max(lead, 0) :], second[max(-lead, 0) :], strict=True)
    shared = (b if a in (1, None) and b != 1 else a for a, b in pairs)
    return (*(first[:lead] if lead > 0 else second[:-lead]), *shared)


def broadcast_shape(op: str, tensors: Sequence[Tensor]) -> Shape:
    shape: Shape = ()
    for tensor in tensors:
        if clashes(shape, tensor.shape):
            first, second = next(pair for pair in combinations(tensors, 2) if clashes(pair[0].shape, pair[1].shape))
            raise ShapeError(_clash(op, first.called("first"), second.called("second")))
        shape = stretched(shape, tensor.shape)
    return shape


def _clash(op: str, first: Tensor, second: Tensor) -> Finding:
    bad = clashes(first.shape, second.shape)
    axes = [[tensor.rank + i for i in bad] for tensor in (first, second)]
    if first.rank == second.rank:
        summary = f"`{first.name}` and `{second.name}` differ on {name_axes(axes[0])}"
        note = "On each axis the sizes must be equal, or one of them must be 1."
    else:
        summary = (
            f"axis {axes[0][-1]} of `{first.name}` ({first.shape[bad[-1]]}) meets "
            f"axis {axes[1][-1]} of `{second.name}` ({second.shape[bad[-1]]})"
        )
        note = "Broadcasting lines shapes up from the right. Sizes that meet must be equal, or one must be 1."
    width = max(first.rank, second.rank)
    finding = Finding(
        Kind.DIM_MISMATCH,
        op,
        summary,
        [first.operand(axes[0]), second.operand(axes[1])],
        notes=[note],
        align="right",
        captions=["equal or 1" if i in bad else "" for i in range(-width, 0)],
    )
    _suggest(finding, first, second)
    if op == "multiply" and first.rank == second.rank == 2 and first.shape[1] == second.shape[0]:
        finding.advice.insert(0, "`*` multiplies element by element. For the matrix product, write `@`.")
    return finding


def _suggest(finding: Finding, first: Tensor, second: Tensor) -> None:
    """Add advice for the two usual causes: axes that were meant to line up on the left, or are in another order."""
    short, long = sorted((first, second), key=lambda tensor: tensor.rank)
    for added in range(1, long.rank - short.rank + 1):
        if short.rank and long.shape[-added - short.rank : -added] == short.shape:
            axes = name_axes(range(long.rank - added - short.rank, long.rank - added))
            index = f"[{':' if short.rank == 1 else '...'}{', None' * added}]"
            finding.advice.append(_why_on_the_left(short, long, axes))
            finding.advice.append(
                f"If `{short.name}` does belong with {axes} of `{long.name}`, give it the shape "
                f"{format_shape((*short.shape, *[1] * added))}: `{followed_by(short, index)}`."
            )
            finding.restate(WrongLayout(trailing_axes=TrailingAxes(int(short is second), added)))
            return
    if order := fitting_order(first.shape, second.shape):
        finding.advice.append(
            f"They have the same sizes in another order, so find the step that swapped the axes of one. `{first.name}` "
            f"fits with its axes in the order {tuple(order)}."
        )
        finding.restate(WrongLayout(permutation=tuple(order)))
    else:
        finding.advice.append(f"Find the step that gave `{second.name}` or `{first.name}` an unexpected shape.")


def _why_on_the_left(short: Tensor, long: Tensor, axes: str) -> str:
    """Adding an axis always makes such a pair run, so the slips that it would hide come first."""
    if short.is_integer and long.is_float and long.rank == short.rank + 1:
        return (
            f"If `{short.name}` holds class ids and `{long.name}` a score for each class, make the ids one-hot rows, "
            "or take the `argmax` of the scores."
        )
    return f"`{short.name}` has the size of {axes} of `{long.name}`. Check the axis that it was computed along."


def fitting_order(shape: Shape, wanted: Shape) -> list[int] | None:
    """An order of the axes that turns one shape into the other."""
    orders = islice(permutations(range(len(shape))), _MOST_ORDERS_TRIED)
    return next((list(order) for order in orders if tuple(shape[axis] for axis in order) == wanted), None)


def require_fit(
    op: str, slot: Tensor, value: Tensor, why: str, *, roles: tuple[Role, Role] = ("input", "input")
) -> None:
    """Require that `value` broadcasts to the shape of `slot`, which cannot stretch. `why` says why it cannot."""
    shared = range(-min(slot.rank, value.rank), 0)
    bad = [i for i in shared if not same_size(slot.shape[i], value.shape[i]) and value.shape[i] != 1]
    if not bad and value.rank <= slot.rank:
        return
    slot, value = slot.called("target"), value.called("value")
    if value.rank > slot.rank:
        kind, bad = Kind.RANK_MISMATCH, []
        summary = f"`{value.name}` has {count_axes(value.rank)}, but `{slot.name}` has {slot.rank or 'none'}"
    else:
        kind = Kind.DIM_MISMATCH
        where = name_axes(slot.rank + i for i in bad)
        summary = f"`{value.name}` does not fit `{slot.name}` on {where}"
    finding = Finding(
        kind,
        op,
        summary,
        [slot.operand((slot.rank + i for i in bad), roles[0]), value.operand((value.rank + i for i in bad), roles[1])],
        notes=[why],
        align="right",
        captions=["must fit" if i in bad else "" for i in range(-max(slot.rank, value.rank), 0)],
    )
    if tuple(size for size in value.shape if size != 1) == slot.shape:
        finding.advice.append(f"Remove the axes of size 1 from `{value.name}`.")
    else:
        _suggest(finding, slot, value)
    raise ShapeError(finding)


def broadcast_to(x: Fact, shape: Fact, dialect: Dialect, op: str = "broadcast_to") -> Tensor:
    """Also PyTorch's `expand`, in which -1 keeps a size."""
    tensor, asked = operand(x), as_shape(shape, op)
    if dialect is Dialect.TORCH and (lead := len(asked) - tensor.rank) >= 0:
        kept = zip(asked[lead:], tensor.shape, strict=True)
        asked = (*asked[:lead], *(old if size == -1 else size for size, old in kept))
    if len(asked) >= tensor.rank and any(size is not None and size < 0 for size in asked):
        raise NoVerdict("a size is negative")
    slot = Tensor(asked, name="new shape")
    try:
        require_fit(op, slot, tensor, "Only an axis of size 1 can be stretched.", roles=("expected", "input"))
    except ShapeError as error:
        _put_input_first(error.finding, tensor)
        raise
    return tensor.result(asked)


def _put_input_first(finding: Finding, tensor: Tensor) -> None:
    finding.operands.reverse()
    layout = finding.violated(WrongLayout)
    if layout and layout.trailing_axes:
        finding.restate(WrongLayout(trailing_axes=layout.trailing_axes._replace(operand=0)))
        finding.advice = [advice.replace("`new shape`", "the new shape") for advice in finding.advice]
    else:
        finding.restate(None)
        finding.advice = [f"Ask for a shape that keeps every size of `{tensor.name}` other than 1."]
    finding.summary = f"`{tensor.name}` cannot be stretched to {format_shape(finding.operands[1].shape)}"


def broadcast_all(op: str, facts: Sequence[Fact]) -> tuple[Tensor, ...]:
    """Each operand, stretched to the shape of them all."""
    tensors = [as_tensor(fact) for fact in facts]
    shape = broadcast_shape(op, tensors)
    return tuple(tensor.result(shape) for tensor in tensors)
