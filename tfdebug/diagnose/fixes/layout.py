"""Fixes that change how a tensor is laid out or stored, and keep every value in it."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind, Operand, format_shape
from tfdebug.diagnose.fixes import places as spell
from tfdebug.diagnose.fixes.edits import Edit, Proposal, rewritten, suffixed, text_of, without_item
from tfdebug.diagnose.fixes.places import operands_with_tensors, places
from tfdebug.diagnose.sizes_in_code import entries
from tfdebug.diagnose.walks import Case, creates, maker, tensor_arguments, trail
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import Size

_ABOUT_AXES = (Kind.RANK_MISMATCH, Kind.SILENT_BROADCAST, Kind.INDEX_DEPTH, Kind.AXIS_OUT_OF_RANGE)
_ABOUT_ORDER = (Kind.DIM_MISMATCH, Kind.INDEX_DEPTH)
_CASTS = frozenset({"float", "double", "half", "long", "int", "bool", "astype", "cast", "to", "type"})
_REORDERS = frozenset({"transpose", "permute", "T", "mT", "t", "swapaxes", "moveaxis", "movedim"})
_CHANGES_RANK = frozenset({"squeeze", "unsqueeze", "expand_dims", "flatten", "ravel"})
_COMMON_ORDERS: dict[int, list[tuple[int, ...]]] = {
    2: [(1, 0)],
    3: [(0, 2, 1), (2, 0, 1), (1, 2, 0)],
    4: [(0, 3, 1, 2), (0, 2, 3, 1), (0, 1, 3, 2)],
}


def wrapped(
    node: Node, write: Callable[[Node], str | None], title: str, cost: float, idea: str, *, nearest: bool = False
) -> Iterator[Proposal]:
    """`nearest` keeps an edit that discards something at the op, away from the tensor's other uses."""
    for place, extra in [(node, 0.0)] if nearest else places(node):
        if text := write(place):
            yield Proposal(title, [Edit(place, text)], cost + extra, idea)


def add_or_drop_an_axis(case: Case) -> Iterator[Proposal]:
    finding = case.finding
    hinted = finding.details.get("add_axis")
    converts = finding.details.get("conversion") in ("squeeze", "add_axis")
    for position, (operand, node) in enumerate(operands_with_tensors(case)):
        name, shape = f"`{operand.name}`", node.fact.shape
        if (trailing := finding.details.get("trailing_axes")) and finding.operands[trailing["operand"]] is operand:
            write = partial(spell.with_axis, axis=len(shape), count=trailing["count"])
            yield from wrapped(node, write, f"line {name} up with the leading axes.", 1.0, "add")
        if finding.kind not in _ABOUT_AXES and hinted is None and not converts:
            continue
        for axis in (axis for axis, size in enumerate(shape) if size == 1 and len(shape) > 1):
            title = f"drop axis {axis} of {name}, which has size 1."
            yield from _shorter_shape(node, shape[axis], f"leave out the 1 that becomes axis {axis} of {name}.")
            yield from wrapped(node, partial(spell.without_axis, axis=axis), title, 1.0, "drop")
        is_lower = any(len(other.shape or ()) > len(shape) for other in finding.operands)
        needs_more = finding.kind is Kind.RANK_MISMATCH and len({len(o.shape or ()) for o in finding.operands}) == 1
        if hinted is not None and position:
            continue
        if not (is_lower or needs_more or not shape or hinted is not None or finding.kind is Kind.INDEX_DEPTH):
            continue
        # Which end is right for a matrix product is a matter of which side the operand is on.
        likely = hinted if hinted is not None else 0 if finding.op == "matmul" and not position else len(shape)
        for axis in {0, min(1, len(shape)), len(shape)} if hinted is None else {hinted}:
            new = format_shape((*shape[:axis], 1, *shape[axis:]))
            title = f"give {name} {'a batch axis' if axis == 0 and shape else 'an axis of size 1'}: {new}."
            cost = (0.8 if hinted is not None else 1.1) + 0.3 * (axis != likely) + 0.5 * (operand.role == "weight")
            if axis <= len(shape) and finding.op not in ("add_n", "index"):
                yield from wrapped(node, partial(spell.with_axis, axis=axis), title, cost, "add")


def _shorter_shape(node: Node, unit: int | None, title: str) -> Iterator[Proposal]:
    """Where the 1 was written in the shape of a new tensor, it is taken out there."""
    for call, number in entries(node, unit)[:1] if isinstance(unit, Size) else ():
        holder = next((part for part in (*call.operands, call) if number in part.operands), None)
        written = getattr(holder and holder.site, "elts", None) or getattr(holder and holder.site, "args", [])
        is_new = creates(call) and isinstance(call.fact, Tensor)
        if holder and is_new and isinstance(number.site, ast.Constant) and number.site in written and len(written) > 1:
            edit = without_item(holder, number.site)
            if isinstance(holder.site, ast.Tuple) and len(written) == 2:
                edit = Edit(holder, edit.text.rstrip(",) ") + ",)")
            yield Proposal(title, [edit], 0.9, "drop")


def reorder(case: Case) -> Iterator[Proposal]:
    finding = case.finding
    if finding.kind not in _ABOUT_ORDER and "permutation" not in finding.details:
        return
    hinted = finding.details.get("permutation") or finding.details.get("index_permutation")
    for operand, node in operands_with_tensors(case):
        shape = node.fact.shape
        orders: list[tuple[tuple[int, ...], float]] = (
            [(tuple(hinted), 0.8)] if hinted and len(hinted) == len(shape) and not case.began_as_one else []
        )
        if finding.details.get("conversion") == "move_class_axis" and operand.role == "prediction":
            orders.append(((0, len(shape) - 1, *range(1, len(shape) - 1)), 0.8))
        if (
            (finding.op != "assign" or hinted)
            and not case.began_as_one
            and 1 not in shape
            and operand.role != "indices"
        ):
            orders += [(order, 1.6) for order in _COMMON_ORDERS.get(len(shape), [])]
        for order, cost in orders:
            title = f"reorder the axes of `{operand.name}` to {format_shape(tuple(shape[axis] for axis in order))}."
            write = partial(spell.permuted, order=order)
            yield from wrapped(node, write, title, cost + _reluctance(case, operand), f"reorder {operand.name}")


def transpose_earlier(case: Case) -> Iterator[Proposal]:
    """An operand was cut from a matrix that has the wanted size on its other axis."""
    for clash in case.clashes if case.finding.kind is Kind.DIM_MISMATCH else ():
        holder = case.expression(clash.operand)
        if holder and isinstance(holder.fact, Tensor) and holder.fact.rank == 1:
            sources = (node for node in trail(holder, clash.size) if isinstance(node.fact, Tensor))
            for node in [node for node in sources if node.fact.rank == 2 and clash.wanted in node.fact.shape][:1]:
                title = f"transpose `{node.name}`, whose axes look swapped."
                yield from wrapped(node, partial(spell.permuted, order=(1, 0)), title, 1.3, "reorder")


def reorder_around_a_layer(case: Case) -> Iterator[Proposal]:
    """Where the code after a layer wants the layout that the code before it has."""
    order, call = case.finding.details.get("permutation", ()), case.node
    tensors = tensor_arguments(call) if order and call.call else []
    if len(tensors) == 1 and isinstance(call.operands[0].fact, Layer) and tensors[0].fact.framework == "torch":
        there = rewritten(call, {tensors[0].site: spell.permuted(tensors[0], order) or ""})
        back = tuple(sorted(range(len(order)), key=order.__getitem__))
        title = f"reorder the axes of `{tensors[0].name}` for this layer, and back after it."
        yield Proposal(title, [Edit(call, f"{there}.permute{back}")], 0.95, "reorder")


def add_the_inner_axes(case: Case) -> Iterator[Proposal]:
    """As for a mask with a batch axis and no axis for the heads."""
    finding, operands = case.finding, list(operands_with_tensors(case))
    for (operand, node), (_, other) in itertools.permutations(operands[:3], 2) if finding.align == "right" else ():
        missing = other.fact.rank - node.fact.rank
        if missing > 0 and node.fact.rank > 1 and node.fact.shape[0] == other.fact.shape[0]:
            title = f"line axis 0 of `{operand.name}` up with the batch axis."
            yield from wrapped(node, partial(spell.with_axis, axis=1, count=missing), title, 1.05, "add")


def batch_once(case: Case) -> Iterator[Proposal]:
    batched = [node for node in case.ancestors if node.op == "batch" and node.operands[0].operands]
    if case.finding.kind is Kind.RANK_MISMATCH and len(batched) > 1:
        text = text_of(batched[0].operands[0].operands[0])
        yield Proposal(
            "leave out this `batch`: the dataset is in batches already.", [Edit(batched[0], text)], 0.7, "undo"
        )


def _reluctance(case: Case, operand: Operand) -> float:
    if case.finding.op in ("matmul", "bmm", "mm", "dot"):  # where either would do, as in `q @ k`, it is the second
        return 0.1 if operand is case.finding.operands[0] else 0.0
    return 0.1 if operand.role in ("weight", "target", "source") else 0.0


def undo(case: Case) -> Iterator[Proposal]:
    """An earlier transpose or squeeze may itself be the mistake."""
    kind = case.finding.kind
    ops = (_REORDERS if kind in _ABOUT_ORDER else frozenset()) | (_CHANGES_RANK if kind in _ABOUT_AXES else frozenset())
    for distance, node in enumerate(node for node in case.ancestors[1:60] if node.op in ops):
        if sources := tensor_arguments(node):
            # Without its flatten or its transpose, an op that then fits would as a rule compute something else.
            doubt = 0.9 * (node.op in ("flatten", "ravel") or (node in case.node.operands and node.op != "T"))
            title = f"leave out the `{node.op}`, which turns {format_shape(sources[0].fact.shape)} into "
            title += f"{format_shape(getattr(node.fact, 'shape', None))}."
            yield Proposal(title, [Edit(node, unwrapped(node, sources[0]))], 0.7 + doubt + 0.1 * distance, "undo")


def unwrapped(node: Node, inner: Node) -> str:
    """The text of an op's operand, to stand where the op stood."""
    stands_alone = isinstance(node.scope.source.parents.get(node.site), ast.stmt | ast.keyword | ast.Call | ast.List)
    return text_of(inner) if stands_alone else suffixed(inner, "")


def merge_axes(case: Case) -> Iterator[Proposal]:
    details = case.finding.details
    for operand, node in list(operands_with_tensors(case))[:1]:
        shape, name = node.fact.shape, f"`{operand.name}`"
        if "flatten_from" in details:
            write = partial(spell.flattened, first=details["flatten_from"])
            yield from wrapped(node, write, f"flatten each sample of {name}.", 0.7, "flatten")
        if "reshape" in details and "permutation" not in details:
            title = f"reshape {name} to {format_shape(tuple(details['reshape']))}, which keeps each sample whole."
            yield from wrapped(node, partial(spell.reshaped, shape=details["reshape"]), title, 0.9, "flatten")
        if len(shape) == 4 and case.finding.kind is Kind.RANK_MISMATCH and case.finding.op in ("lstm", "gru", "rnn"):
            title = f"merge the last two axes of {name}, if together they are the features of one time step."
            yield from wrapped(node, partial(spell.flattened, first=2), title, 1.5, "flatten")


def convert(case: Case) -> Iterator[Proposal]:
    finding = case.finding
    wanted, position = finding.details.get("wanted"), finding.details.get("operand")
    if finding.kind is not Kind.DTYPE_MISMATCH or not wanted or position is None:
        return
    for operand, node in operands_with_tensors(case):
        # Floats become integers only where they stand for indices or class ids.
        rounds = node.fact.is_float and "float" not in wanted and operand.role not in ("indices", "target", "mask")
        fractions = node.fact.values is not None and "int" in wanted and (node.fact.values % 1 != 0).any()
        if operand is finding.operands[position] and not rounds and not fractions:
            title = f"convert `{operand.name}` to {wanted}."
            yield from wrapped(node, partial(_converted, dtype=wanted), title, 1.0, "convert")


def _converted(node: Node, dtype: str) -> str | None:
    """A conversion that is there already is changed, and not followed by another."""
    sources = tensor_arguments(node) if node.op in _CASTS and len(node.operands) <= 1 + (node.op != "to") else []
    if node.op == "cast" or not sources:
        return spell.cast(node, dtype)
    return unwrapped(node, sources[0]) if sources[0].fact.dtype == dtype else spell.cast(sources[0], dtype)


def move(case: Case) -> Iterator[Proposal]:
    operands = list(operands_with_tensors(case)) if case.finding.kind is Kind.DEVICE_MISMATCH else []
    device = next((o.device for o in case.finding.operands if o.device not in (None, "cpu")), None)
    for operand, node in operands:
        if device and operand.device == "cpu" and node.fact.framework == "torch":
            write = partial(suffixed, suffix=f'.to("{device}")')
            yield from wrapped(node, write, f"move `{operand.name}` to {device}.", 1.0, "move")


def fit_a_sum(case: Case) -> Iterator[Proposal]:
    """`add_n` does not broadcast, so a term is stretched or reduced by hand."""
    operands = list(operands_with_tensors(case)) if case.finding.op == "add_n" else []
    largest = max(operands, key=lambda pair: math.prod(size or 1 for size in pair[1].fact.shape), default=None)
    for operand, node in operands:
        if largest and node is largest[1] and any(other.fact.rank == 0 for _, other in operands):
            title = f"average `{operand.name}` to one number, like the other terms."
            yield from wrapped(node, spell.averaged, title, 1.2, "average")
        elif len({maker(other).site for _, other in operands}) == 1 and _is_averaged_next(case):
            yield from wrapped(node, spell.averaged, "average each term before the sum.", 1.2, "average")
        elif largest and node.fact.rank and isinstance(largest[1].site, ast.Name):
            title = f"repeat `{operand.name}` to the shape of `{largest[1].name}`, as `+` would."
            yield from wrapped(node, partial(_broadcast_like, other=largest[1].name), title, 1.2, "broadcast")


def _is_averaged_next(case: Case) -> bool:
    outer = case.node.scope.source.parents.get(case.node.site)
    return isinstance(outer, ast.Call) and getattr(outer.func, "attr", "").endswith("mean")


def _broadcast_like(node: Node, other: str) -> str | None:
    module = spell.array_module(node)
    shape = f"{module}.shape({other})" if node.fact.framework == "tensorflow" else f"{other}.shape"
    return module and f"{module}.broadcast_to({text_of(node)}, {shape})"


def repeat_a_mask(case: Case) -> Iterator[Proposal]:
    repeat = case.finding.details.get("repeat")
    for operand, node in operands_with_tensors(case) if repeat else ():
        if operand.role == "mask" and repeat and maker(node).fact.framework == "torch":
            write = partial(suffixed, suffix=f".repeat_interleave({repeat['times']}, dim={repeat['axis']})")
            yield from wrapped(node, write, f"repeat `{operand.name}` once for each head.", 0.9, "repeat")


PROPOSERS = (
    add_or_drop_an_axis,
    add_the_inner_axes,
    reorder,
    transpose_earlier,
    reorder_around_a_layer,
    batch_once,
    undo,
    merge_axes,
    convert,
    move,
    fit_a_sum,
    repeat_a_mask,
)
