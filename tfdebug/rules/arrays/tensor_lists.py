"""Checks on a list of tensors that must agree with each other, as for concat, stack and add_n."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from tfdebug.core.errors import NoVerdict, ShapeError, bad_argument
from tfdebug.core.facts import Fact, Tensor, as_tensor
from tfdebug.core.limits import MOST_OPERANDS
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import JoinClash, SeparateArguments
from tfdebug.core.ways_out import Instead
from tfdebug.rules.arguments import array_like
from tfdebug.rules.axes import count_axes, known_size, name_axes
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import BOOL, category, own_dtype, promote, require_same_dtype

SHORT_LIST = 6
"""A list up to this long is shown whole and in order. Of a longer one, only the tensors that clash are shown."""

MOST_LISTED = 100
"""Operands in one finding. Its violation still has the position of every tensor that clashes."""

_NEEDS_A_REAL_LIST = {Dialect.STRICT, Dialect.TFJS, Dialect.TORCH}
_REJECTS_AS_ITEM = {Dialect.TORCH: {"python", "numpy", "jax", "tensorflow", "cupy"}}
_ITEM_WORDS = {"python": "a plain Python value", "numpy": "a NumPy array"}


def item(tensors: Sequence[Tensor], position: int) -> Tensor:
    return tensors[position].called(f"tensors[{position}]")


def listed(tensors: Sequence[Tensor], offending: Mapping[int, Sequence[int]]) -> list[Operand]:
    """The operands of a finding, given the offending axes of each tensor that is involved."""
    positions = range(len(tensors)) if len(tensors) <= SHORT_LIST else sorted(offending)[:MOST_LISTED]
    return [item(tensors, position).operand(offending.get(position, ())) for position in positions]


def tensor_list(fact: Fact, op: str, dialect: Dialect, *, second: Fact = None) -> list[Tensor]:
    """The tensors of an op's first argument. `second` is the argument after it, which a stray tensor may have hit."""
    if isinstance(second, Tensor | list | tuple) and as_tensor(second).rank > 0:
        raise ShapeError(_separate_arguments(as_tensor(fact).called("first"), as_tensor(second).called("second"), op))
    if isinstance(fact, Tensor):
        fact = _rows(fact, op, dialect)
    if not isinstance(fact, list | tuple):
        raise NoVerdict("not a list")
    if not fact:
        raise ShapeError(empty_list(op))
    if any(entry is None for entry in fact):
        raise ShapeError(_holds_none(fact, op))
    tensors = [_entry(entry, dialect) for entry in fact]
    if rejected := _REJECTS_AS_ITEM.get(dialect):
        for position, tensor in enumerate(tensors):
            if tensor.framework in rejected:
                raise ShapeError(_foreign(tensors, position, op, dialect))
    return tensors


def _entry(fact: Fact, dialect: Dialect) -> Tensor:
    is_text = isinstance(fact, list | tuple) and any(isinstance(part, str) for part in fact)
    tensor = array_like(fact, "") if is_text and dialect is Dialect.NUMPY else as_tensor(fact)
    if tensor.framework == "scipy" and dialect is Dialect.NUMPY:  # it reads a sparse matrix as one object
        return Tensor((), "object", name=tensor.name)
    return tensor


@contextlib.contextmanager
def blaming_sparse_entries(fact: Fact, op: str, dialect: Dialect, function: str = "") -> Iterator[None]:
    """Where NumPy fails to join a sparse matrix, the shape that it saw is not the one that the user knows."""
    try:
        yield
    except ShapeError:
        entries = [entry for entry in fact if isinstance(entry, Tensor)] if isinstance(fact, list | tuple) else []
        sparse = [item(entries, position) for position, entry in enumerate(entries) if entry.framework == "scipy"]
        if not sparse or dialect is not Dialect.NUMPY:
            raise
        summary = f"`{sparse[0].name}` is a sparse matrix, which NumPy reads as one object with no axes"
        advice = "Join them with `scipy.sparse.hstack` or `scipy.sparse.vstack`, or make it dense with `.toarray()`."
        operands = listed(entries, dict.fromkeys(range(SHORT_LIST), ()))
        finding = Finding(Kind.BAD_ARGUMENT, op, summary, operands, advice=[advice])
        finding.ways_out = [Instead(f"scipy.sparse.{function}")] if function in ("hstack", "vstack") else []
        raise ShapeError(finding) from None


def _rows(tensor: Tensor, op: str, dialect: Dialect) -> list[Tensor]:
    if dialect in _NEEDS_A_REAL_LIST or (dialect, op) == (Dialect.TENSORFLOW, "stack") or tensor.rank == 0:
        tensor = tensor.called("tensors")
        raise bad_argument(
            op,
            f"`{tensor.name}` is one tensor, where a list of tensors belongs",
            "Pass the tensors in a list: `[a, b]`. If they are already joined, drop this call.",
            [tensor.operand()],
        )
    count = tensor.shape[0]
    if count is None or count > MOST_OPERANDS:
        raise NoVerdict("too many rows to take one by one")
    return [tensor.result(tensor.shape[1:])] * count


def _separate_arguments(first: Tensor, second: Tensor, op: str) -> Finding:
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        f"`{first.name}` and `{second.name}` are separate arguments, where one list belongs",
        [first.operand(), second.operand()],
        notes=[f"The first argument is the whole list, so `{second.name}` is not read as a tensor of it."],
        advice=[f"Put them in one list: `[{first.name}, {second.name}]`."],
        violation=SeparateArguments(),
    )


def empty_list(op: str) -> Finding:
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        "the list of tensors is empty",
        notes=["The result takes its shape from the tensors, so there must be at least one."],
        advice=["Check the loop or the filter that fills the list: it kept nothing."],
    )


def _holds_none(entries: Sequence[Fact], op: str) -> Finding:
    missing = [position for position, entry in enumerate(entries) if entry is None]
    present = [position for position, entry in enumerate(entries) if isinstance(entry, Tensor)]
    shown = sorted(missing[: SHORT_LIST // 2] + present[: SHORT_LIST // 2])
    operands = [
        Operand(f"tensors[{position}]", None) if entries[position] is None else item(entries, position).operand()
        for position in shown
    ]
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        f"item {missing[0]} of the list is `None`, not a tensor",
        operands,
        notes=["A function with no `return` gives `None`, and so does the gradient of a variable that was not used."],
        advice=["Find out why it is `None`. If that is expected, leave it out of the list."],
        violation=JoinClash(tuple(missing)),
    )


def _foreign(tensors: Sequence[Tensor], position: int, op: str, dialect: Dialect) -> Finding:
    stray = item(tensors, position)
    what = _ITEM_WORDS.get(stray.framework, "another library's array")
    return Finding(
        Kind.BAD_ARGUMENT,
        op,
        f"`{stray.name}` is {what}, not a {dialect.display_name} tensor",
        listed(tensors, {position: ()}),
        advice=[f"Make it a {dialect.display_name} tensor first."],
        violation=JoinClash((position,)),
    )


def _others(count: int) -> list[str]:
    return [f"{count} tensors of the list differ from the first."] if count > 1 else []


def same_rank(tensors: Sequence[Tensor], op: str, axis: int | None = None) -> None:
    rank = tensors[0].rank
    offenders = [position for position, tensor in enumerate(tensors) if tensor.rank != rank]
    if not offenders:
        return
    first, other = item(tensors, 0), item(tensors, offenders[0])
    fewer, more = sorted([first, other], key=lambda tensor: tensor.rank)
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            f"`{first.name}` has {count_axes(first.rank)}, but `{other.name}` has {other.rank or 'none'}",
            listed(tensors, dict.fromkeys([0, *offenders], ())),
            notes=[f"Every tensor of {op} needs the same number of axes.", *_others(len(offenders))],
            advice=[f"Find the step where `{fewer.name}` lost an axis, or `{more.name}` gained one."],
            violation=JoinClash(tuple(offenders), None if axis is None else int(axis)),
        )
    )


def common_sizes(tensors: Sequence[Tensor]) -> list[int | None]:
    """For each axis, the first size that is known."""
    return [known_size(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]


def size_clash(tensors: Sequence[Tensor], op: str, free_axis: int | None = None) -> Finding | None:
    """Every axis and tensor that breaks with the common sizes. The caller adds why it matters, and what to do."""
    offending: dict[int, list[int]] = {}
    offenders: set[int] = set()
    pairs = []
    for axis, sizes in enumerate(zip(*(tensor.shape for tensor in tensors), strict=True)):
        common = known_size(sizes)
        clashing = [position for position, size in enumerate(sizes) if size is not None and size != common]
        if axis == free_axis or not clashing:
            continue
        reference = sizes.index(common)
        pairs.append((reference, clashing[0]))
        offenders.update(clashing)
        for position in (reference, *clashing):
            offending.setdefault(position, []).append(axis)
    if not pairs:
        return None
    reference, offender = min(pairs)
    axes = [axis for axis in offending[offender] if axis in offending[reference]]
    every_axis = {axis for found in offending.values() for axis in found}
    return Finding(
        Kind.DIM_MISMATCH,
        op,
        f"`{item(tensors, reference).name}` and `{item(tensors, offender).name}` differ on {name_axes(axes)}",
        listed(tensors, offending),
        notes=_others(len(offenders)),
        captions=["must be equal" if axis in every_axis else "" for axis in range(tensors[0].rank)],
        violation=JoinClash(tuple(sorted(offenders))),
    )


def same_dtype(tensors: Sequence[Tensor], op: str, dialect: Dialect, *, converts_numpy: bool = False) -> str | None:
    """The one dtype of the list. Python numbers adopt it if they can, and with `converts_numpy` so do NumPy arrays."""
    adopting = {"python", "numpy"} if converts_numpy else {"python"}
    fixed = next((tensor for tensor in tensors if tensor.framework not in adopting), None)
    if fixed is None:
        return promote(tensors, Dialect.NUMPY) if dialect is Dialect.STRICT else own_dtype(tensors[0], dialect)
    first_of_dtype: dict[str | None, int] = {}
    for position, tensor in enumerate(tensors):
        too_wide = tensor.framework == "python" and (category(tensor.dtype) or BOOL) > (category(fixed.dtype) or BOOL)
        if tensor.framework not in adopting or (too_wide and fixed.dtype is not None):
            first_of_dtype.setdefault(tensor.dtype, position)
    return require_same_dtype(op, [item(tensors, position) for position in first_of_dtype.values()], dialect)
