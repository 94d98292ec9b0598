"""Writes a lint's remedies as edits. Shapes cannot tell these from the slip, so a replay shows only that they run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.sources import contains
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.lints.suspicion import (
    AddAxis,
    OtherAxis,
    OtherKey,
    PickInEachRow,
    Recount,
    Remedy,
    Reorder,
    Swap,
    Switch,
    Threshold,
    Turn,
)
from tfdebug.diagnose.parameters import named_arguments, parameter_names
from tfdebug.diagnose.repair.edits.arguments import name_of, set_argument
from tfdebug.diagnose.repair.edits.swaps import swap
from tfdebug.diagnose.repair.outcome import Repair
from tfdebug.diagnose.repair.replay import Replayer
from tfdebug.diagnose.repair.scope import Names, spelling_of
from tfdebug.diagnose.repair.text import Change, Edit, rewritten, text_of, tight
from tfdebug.diagnose.walks import tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.libraries.alternatives import AXIS_PARAMETERS
from tfdebug.libraries.families import Family
from tfdebug.libraries.spelling import spelling_for


def first_that_runs(case: Case, names: Names, remedies: Sequence[Remedy]) -> list[Repair]:
    for remedy in remedies:
        edit = _written(case, remedy, names)
        outcome = Replayer(case, names).replay([edit]) if edit and _can_be_edited(edit.node) else None
        if edit and outcome:
            return [Repair([edit], outcome, {}, probability=1.0)]
    return []


def _can_be_edited(node: Node) -> bool:
    return not node.scope.library and not node.scope.source.is_gone(node.site)


def _written(case: Case, remedy: Remedy, names: Names) -> Edit | None:
    match remedy:
        case OtherAxis(call, axis):
            given = [name for name in (*named_arguments(call), *parameter_names(call)) if name in AXIS_PARAMETERS]
            title = f"apply {name_of(call)} along axis {axis}."
            return Edit("other axis", title, [set_argument(call, given[0], _axis_code(call, axis))]) if given else None
        case Switch(call, name, on):
            return Edit("switch on", f"give {name_of(call)} `{name}={on}`.", [set_argument(call, name, str(on))])
        case Swap(first, second):
            return swap("swap operands", first, second)
        case OtherKey(subscript, key):
            code = ", ".join(part if isinstance(part, str) else text_of(part) for part in key)
            source, written = subscript.operands
            return Edit("index on other axis", f"index `{source.name}` with `[{code}]`.", [Change(written, code)])
        case Recount():
            return _recounted(case, remedy, names)
        case _ if not spelling_for(remedy[0].fact.framework):
            return None
        case Turn(tensor, order):
            title = f"put the axes of `{tensor.name}` in the order {order}."
            return _replacing(tensor, "reorder", title, names.spelling(tensor).reordered(order))
        case AddAxis(tensor, axis):
            title = f"give `{tensor.name}` an axis of size 1 at position {axis}."
            return _replacing(tensor, "add axis", title, names.spelling(tensor).with_axis(axis))
        case PickInEachRow(subscript, indices):
            rows = names.spelling(indices).row_numbers()
            title = f"take one entry of `{indices.name}` for each row."
            return _replacing(subscript.operands[1], "other index", title, rows and f"{rows}, {text_of(indices)}")
        case Threshold(pick, axis):
            return _replacing(pick, "sibling", "compare the probability with 0.5.", _thresholded(pick, axis, names))
        case Reorder():
            return _replacing(remedy.reshape, "reorder", "move the axes with a transpose.", _reordered(remedy, names))


def _recounted(case: Case, remedy: Recount, names: Names) -> Edit | None:
    limit, places = remedy.limit, remedy.tensor
    size = spelling_of(case, limit, remedy.size)
    is_inside = limit.scope is places.scope and contains(places.site, limit.site)
    spelling = names.spelling(places, rewritten(places, {limit.site: size}) if is_inside else None)
    code = spelling.reordered((1, 0, 2)) if places.fact.rank == 3 else spelling.with_axis(1)
    if not code or size.isdigit():  # a number would hold for this batch only
        return None
    changes = [Change(places, code)] if is_inside else [Change(limit, size), Change(places, code)]
    return Edit("other size", f"count up to `{size}`, along the other axis.", changes)


def _thresholded(pick: Node, axis: int, names: Names) -> str | None:
    source = tensor_arguments(pick)[0]
    flat = names.spelling(source, f"({tight(source)} > 0.5)").without_axis(axis)
    return flat and names.spelling(source, flat).cast("int64")


def _replacing(node: Node, kind: str, title: str, code: str | None) -> Edit | None:
    return Edit(kind, title, [Change(node, code)]) if code else None


def _axis_code(call: Node, axis: int) -> str:
    rank = max((source.fact.rank for source in tensor_arguments(call)), default=0)
    return "-1" if axis == rank - 1 > 1 else str(axis)


def _reordered(remedy: Reorder, names: Names) -> str | None:
    source = tensor_arguments(remedy.reshape)[0]
    if source.family is Family.COPY and source.op == "contiguous":  # it was there only for the sake of a view
        source = tensor_arguments(source)[0]
    spelling = names.spelling(source)
    code: str | None = spelling.x
    if remedy.before:
        code = spelling.reordered(remedy.before)
    if code and remedy.sizes:
        code = replace(spelling, x=code).reshaped([text_of(size) for size in remedy.sizes])
    if code and remedy.after:
        code = replace(spelling, x=code, rank=len(remedy.after)).reordered(remedy.after)
    ends_in_a_transpose = remedy.after or not remedy.sizes
    return replace(spelling, x=code).packed() if code and ends_in_a_transpose else code
