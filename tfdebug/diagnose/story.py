"""Tells what the axes of a finding count, where their sizes were born, and how they changed on the way."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Kind, Operand, Shape, format_shape
from tfdebug.core.violations import WrongDtype
from tfdebug.diagnose.case import Case, Clash
from tfdebug.diagnose.walks import (
    callee_name,
    changes,
    is_only_read,
    is_seen,
    last_to_change,
    last_to_compute,
    tensor_arguments,
)
from tfdebug.infer.axes import contradict
from tfdebug.infer.graph import Link, Node, loop_that_binds, maker
from tfdebug.infer.sizes import Size, axis_parents, sizes_in
from tfdebug.libraries.families import Family

MOST_SENTENCES = 2
MOST_CHANGES = 6
LONGEST_QUOTE = 70

_ONE = {"batch": "sample", "time": "time step", "height": "row of pixels", "width": "column of pixels"}
_MANY = {
    "batch": "samples",
    "time": "time steps",
    "class": "classes",
    "height": "rows of pixels",
    "width": "columns of pixels",
}


def story(case: Case) -> list[str]:
    told = list(dict.fromkeys(_sizes(case)))
    if case.out_of_range or not told:
        told += [f"{what} on {_quote(case, node)}." for node, what in makers(case)][: MOST_SENTENCES - len(told) or 1]
    if counts_positions(case):
        told.append("The indices count positions, so the sequence is longer than the table has rows.")
    if (odd := case.changed_operand) is not None:
        told.append(f"The failing line ran before, when `{odd[0].name}` was {format_shape(odd[1])}.")
    return [*_meaning(case), *_recount(case), *told]


def counts_positions(case: Case) -> bool:
    """Whether an embedding was looked up at 0, 1, 2 and so on."""
    is_lookup = case.node.family is Family.EMBEDDING and case.out_of_range is not None
    return is_lookup and any(last_to_compute(node).family is Family.COUNT for node in tensor_arguments(case.node))


def _meaning(case: Case) -> Iterator[str]:
    if case.finding.kind is not Kind.DIM_MISMATCH or len(case.clashes) != 2:
        return
    short, long = sorted(case.clashes, key=lambda clash: len(clash.operand.shape or ()))
    has, needs = (case.graph.axes.role(clash.size, by_name=False) for clash in (short, long))
    if not has or not needs or not contradict(has, needs):
        return
    name, other = short.operand.name, long.operand
    if len(short.operand.shape or ()) == 1 < len(other.shape or ()):
        yield f"`{name}` has one value for each {_ONE.get(has, has)}, but needs one for each {_ONE.get(needs, needs)}."
    else:
        first, second = (_MANY.get(role, f"{role}s") for role in (has, needs))
        yield f"The {short.size} of `{name}` counts {first}, but the {long.size} of `{other.name}` counts {second}."


def makers(case: Case) -> Iterator[tuple[Node, str]]:
    """The expression that gave each operand the property at fault, with a clause that says what happens there."""
    operands = case.operands
    if case.out_of_range:
        operands = [operand for operand in operands if operand.role in ("indices", "target")]
    elif case.finding.kind is Kind.ACTIVATION_MISMATCH:
        operands = [operand for operand in operands if operand.role != "target"]
    elif wrong := case.finding.violated(WrongDtype):
        operands = operands[wrong.operand : wrong.operand + 1]
    told: set[object] = set()
    for operand in operands:
        node = case.expression(operand)
        found = _maker(case, operand, node) if node else None
        if found and is_seen(found[0]) and found[0].place not in told and found[0] is not case.node:
            told.add(found[0].place)
            yield found


def _maker(case: Case, operand: Operand, node: Node) -> tuple[Node, str] | None:
    name, kind = f"`{operand.name}`", case.finding.kind
    if operand.shape is None:
        return maker(node), f"{name} becomes `None`"
    if operand.role == "expected" and operand.node is None and operand.name.isidentifier():  # no name of the user's
        return None
    if not isinstance(node.fact, Tensor):  # it is part of a model or of a list
        sizes = [size for size in operand.shape if isinstance(size, Size) and size.node]
        builder = _builder(case, sizes[-1], operand.shape) if sizes and operand.role != "weight" else None
        return (builder, f"{name} gets its shape {format_shape(operand.shape)}") if builder else None
    if case.out_of_range:
        return last_to_compute(node), f"{name} gets its values"
    if kind is Kind.DTYPE_MISMATCH:
        return last_to_change(node, lambda tensor: tensor.dtype), f"{name} becomes {operand.dtype}"
    if kind is Kind.DEVICE_MISMATCH:
        return last_to_change(node, lambda tensor: tensor.device), f"{name} is made on {operand.device}"
    if kind is Kind.ACTIVATION_MISMATCH:
        return last_to_change(node, lambda tensor: tensor.activation), f"{name} gets its last activation"
    if kind in (Kind.RANK_MISMATCH, Kind.AXIS_OUT_OF_RANGE):
        rank = node.fact.rank
        what = "becomes a scalar" if not rank else "gets its one axis" if rank == 1 else f"gets its {rank} axes"
        return last_to_change(node, lambda tensor: tensor.rank), f"{name} {what}"
    return (
        None
        if kind is Kind.BAD_ARGUMENT
        else (last_to_change(node, lambda tensor: tensor.shape), f"{name} gets its shape")
    )


def _builder(case: Case, size: Size, shape: Shape | None) -> Node | None:
    """The nearest call that made a tensor or a layer from this very number, if possible of that shape."""
    for node in sorted(case.distance, key=lambda node: getattr(node.fact, "shape", None) != shape):
        if node.call and node.link is Link.EXPRESSION and node is not case.node and is_seen(node):
            numbers = (part.fact for part in node.operands[1:] if not hasattr(part.fact, "framework"))
            is_given = any(held is size for fact in numbers for held in sizes_in(fact) if not isinstance(fact, list))
            if is_given and any(held is size for held in sizes_in(node.fact)):
                return node
    return None


def _quote(case: Case, node: Node) -> str:
    at, source = case.trace.location(node), node.scope.source
    text = at.source
    if len(text) > LONGEST_QUOTE or source.statement(node.site).lineno != node.line:
        call = next((site for site in (node.site, *source.ancestors(node.site)) if isinstance(site, ast.Call)), None)
        text = " ".join(source.segment(call).split()) if call else text
    run = "an earlier run of " if case.graph.is_of_an_earlier_run(node) else ""
    return f"{run}{at}, `{text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + '…'}`"


def _chosen(case: Case) -> list[Clash]:
    """One size of each operand comes before a second size of any."""
    first = {id(clash.operand): clash for clash in reversed(case.clashes)}
    ordered = sorted(case.clashes, key=lambda clash: clash is not first[id(clash.operand)])
    distinct: dict[int, Clash] = {}
    for clash in ordered:
        distinct.setdefault(int(clash.size), clash)
    return list(distinct.values())[:MOST_SENTENCES]


def _sizes(case: Case) -> Iterator[str]:
    births: list[Size] = []
    for clash in _chosen(case):
        chain = changes(clash.size)
        first, last = chain[0].node, chain[-1].node
        batch = _last_batch(chain[-1])
        if not first or not last or not (is_seen(first) or is_seen(last)) or (is_only_read(last) and not batch):
            continue
        subject = f"The {clash.size} in `{clash.operand.name}`"
        if clash.operand.name in ("required", "expected"):
            subject = f"The required {clash.size}"
        if batch:
            loop, full = case.trace.location(batch), chain[-1].parents[0]
            yield f"{subject} is the size of the last batch of the loop on {loop}. A full one has {full}."
        elif (combined := _combination(chain[-1])) and is_seen(last):
            yield f"{subject} is {combined}, from {_quote(case, last)}."
        elif len(chain) == 1:
            route = _builder(case, clash.size, clash.operand.shape)
            way = f", by way of {_quote(case, route)}" if route and route.place != first.place else ""
            yield f"{subject} comes from {_quote(case, first)}{way}."
        else:
            path = [f"`{callee_name(size.node)}` → {size}" for size in chain[1:] if size.node]
            if len(path) > MOST_CHANGES:
                path[2:-3] = ["…"]
            start = f"the {chain[0]} " + (f"from {_quote(case, first)}" if is_seen(first) else f"of `{first.name}`")
            end = f", on {case.trace.location(last)}" if is_seen(last) and last.place != first.place else ""
            start = f"that same {chain[0]}" if any(chain[0] is birth for birth in births) else start
            yield f"{subject} began as {start}: {' → '.join([str(chain[0]), *path])}{end}."
        births.append(chain[0])


def _last_batch(size: Size) -> Node | None:
    """The loop's variable, where a size is that of its short last batch."""
    node = size.node
    if not node or node.op or len(size.parents) != 1 or size >= size.parents[0]:
        return None
    return next((value for value in (node, *node.inputs[:1]) if loop_that_binds(value)), None)


def _recount(case: Case) -> Iterator[str]:
    if step := case.reshape_across_samples:
        width, values = step.fact.shape[1], math.prod(tensor_arguments(step)[0].fact.shape[1:])
        where = case.trace.location(step)
        yield f"On {where}, `{callee_name(step)}` makes rows of {width} values, but each sample has {values}."


def _combination(size: Size) -> str | None:
    """As `6 × 3 × 3` for a flatten, or `6 + 3` for a concat."""
    parts = axis_parents(size)
    if 1 < len(parts) <= MOST_CHANGES and len(parts) == len(size.parents):
        for sign, combine in ((" × ", math.prod), (" + ", sum)):
            if combine(parts) == size:
                return sign.join(map(str, parts))
    return None
