"""einops: a pattern such as `b c (h p) w -> b h (w c p)` names each axis, and how it is split or merged."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import WrongRank
from tfdebug.rules.arguments import as_size, operand, with_axes_moved
from tfdebug.rules.arrays.concat import stack
from tfdebug.rules.arrays.einsum import ELLIPSIS, contract_terms
from tfdebug.rules.arrays.elementwise import operands, owner
from tfdebug.rules.axes import count_axes, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked

Group = list[str]
"""The names of one axis. A number is a name for itself."""

_NAME = re.compile(r"\.\.\.|\w+")
_GROUP = re.compile(r"\(((?:\w|\s|\.\.\.)*)\)|(\.\.\.|\w+)|(\S)")


def _dialect_of(tensor: Tensor) -> Dialect:
    return Dialect(tensor.framework) if tensor.framework in list(Dialect) else Dialect.NUMPY


def _sides(pattern: str) -> tuple[str, str]:
    if pattern.count("->") != 1:
        raise NoVerdict("a pattern has two sides")
    left, _, right = pattern.partition("->")
    return left, right


def _groups(side: str, batch: Sequence[str]) -> list[Group]:
    """One group for each axis, with the names in `batch` in place of the ellipsis."""
    groups: list[Group] = []
    for bracketed, single, stray in _GROUP.findall(side):
        if stray:
            raise NoVerdict(f"{stray!r} has no place in a pattern")
        written = [name for name in _NAME.findall(bracketed or single) if name != "1"]
        names = [each for name in written for each in (batch if name == ELLIPSIS else [name])]
        groups += [[name] for name in names] if single == ELLIPSIS else [names]
    return groups


@checked
def transform(op: str, x: Fact, pattern: str, given: Mapping[str, Fact]) -> Tensor:
    """`op` is `rearrange`, `reduce` or `repeat`. A list of tensors is stacked first."""
    is_list = isinstance(x, list) and x
    tensor = stack(x, 0, _dialect_of(operand(x[0]))).called("tensors") if is_list else operand(x)
    left, right = _sides(pattern)
    named = len(_groups(left, []))
    if tensor.rank < named or (tensor.rank > named and ELLIPSIS not in left):
        raise ShapeError(
            Finding(
                Kind.RANK_MISMATCH,
                op,
                f"`{tensor.name}` has {count_axes(tensor.rank)}, but `{left.strip()}` names {named}",
                [tensor.operand()],
                advice=["Name every axis on the left of `->`. `...` stands for any number of them."],
                violation=WrongRank(named),
            )
        )
    if ELLIPSIS in right and ELLIPSIS not in left:
        raise _bad_pattern(op, tensor, "`...` is only on the right of `->`", "Write it on both sides.")
    if ELLIPSIS in left and ELLIPSIS not in right and op != "reduce":
        raise _bad_pattern(op, tensor, "`...` is only on the left of `->`", "Write it on both sides.")
    batch = [f"{ELLIPSIS}{i}" for i in range(tensor.rank - named)]
    before, after = _groups(left, batch), _groups(right, batch)
    _check_names(op, tensor, before, after, given)
    sizes = {name: as_size(size, op) for name, size in given.items()}
    sizes |= {name: int(name) for group in before + after for name in group if name.isdigit()}
    for axis, group in enumerate(before):
        _solve_axis(op, tensor, axis, group, sizes)
    shape = tuple(size_product(sizes[name] for name in group) for group in after)
    if op == "reduce":
        return tensor.result(shape)
    return with_axes_moved(tensor, shape, [before.index(g) if len(g) == 1 and g in before else None for g in after])


def _bad_pattern(op: str, tensor: Tensor, summary: str, advice: str) -> ShapeError:
    return bad_argument(op, summary, advice, [tensor.operand()])


def _check_names(op: str, tensor: Tensor, before: list[Group], after: list[Group], given: Mapping[str, Fact]) -> None:
    left, right = ([name for group in side for name in group] for side in (before, after))
    for name in left + right:
        if not name.isdigit() and max(left.count(name), right.count(name)) > 1:
            raise _bad_pattern(op, tensor, f"`{name}` stands twice on one side", "Give each axis its own name.")
        if op != "reduce" and name in left and (name not in right or name.isdigit()):
            advice = "Name it on both sides. Only `reduce` can drop an axis."
            raise _bad_pattern(op, tensor, f"`{name}` is only on the left of `->`", advice)
        if op != "repeat" and name in right and (name not in left or name.isdigit()):
            advice = "Name it on both sides. Only `repeat` can add an axis."
            raise _bad_pattern(op, tensor, f"`{name}` is only on the right of `->`", advice)
        if name not in left and name not in given and not name.isdigit():
            raise _bad_pattern(op, tensor, f"the new axis `{name}` has no size", f"Pass it as `{name}=...`.")
    if unused := [name for name in given if name not in left + right]:
        raise _bad_pattern(op, tensor, f"`{unused[0]}` is not in the pattern", "Check its spelling, or leave it out.")


def _solve_axis(op: str, tensor: Tensor, axis: int, group: Group, sizes: dict[str, int | None]) -> None:
    """Check one axis against its group, and add the size of the name that was still open."""
    size, written = tensor.shape[axis], group[0] if len(group) == 1 else f"({' '.join(group)})"
    unknown = [name for name in group if name not in sizes]
    if len(unknown) > 1:
        summary = f"the sizes in `{written}` cannot be told from their product"
        raise _bad_pattern(op, tensor, summary, f"Pass all but one of them, as in `{unknown[0]}=...`.")
    known = size_product(sizes[name] for name in group if name in sizes)
    if size is None or known is None:
        sizes |= dict.fromkeys(unknown)
    elif unknown and known < 1:
        raise NoVerdict("a given size is not positive")
    elif unknown and not size % known:
        sizes[unknown[0]] = size if len(group) == 1 else size // known
    elif unknown or size != known:
        need = f"a multiple of {known}" if unknown else known
        wanted = tuple(known if i == axis else None for i in range(tensor.rank))
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"axis {axis} of `{tensor.name}` has size {size}, but `{written}` needs {need}",
                [tensor.operand([axis]), Operand("pattern", wanted, None, [axis], "expected")],
                advice=[f"Check that the names are in the order of the axes of `{tensor.name}`, and the sizes given."],
            )
        )


@checked
def einsum(facts: Sequence[Fact], pattern: str) -> Tensor:
    inputs, output = _sides(pattern)
    if "(" in pattern:
        raise NoVerdict("einops's einsum has no groups")
    tensors = operands(facts)
    terms = [_NAME.findall(term) for term in inputs.split(",")]
    return contract_terms(terms, _NAME.findall(output), tensors, _dialect_of(owner(tensors, Dialect.NUMPY)))
