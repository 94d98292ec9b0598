"""The names that a value is unpacked into are one too many or too few, or a loop's own name is not the one in use."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfdebug.core.bindings import reads_in
from tfdebug.core.facts import Fact
from tfdebug.core.sources import contains
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, is_left_over
from tfdebug.diagnose.repair.text import Change, Edit, without_item
from tfdebug.infer.graph import Link, Node, Scope
from tfdebug.infer.python_semantics import length

_VALUE = "_unpacked"
"""What the replay calls the value."""


def one_name_less(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only a name that is never read can go."""
    target = _target_that_failed(case, node)
    if not target or _count(case) != len(target.elts) - 1 or len(target.elts) < 3:
        return
    readers = _code_that_can_read(case, node.scope)
    for spare in target.elts:
        name = node.scope.source.segment(spare)
        if not _is_read(name, *readers):
            code = without_item(replace(node, site=target), spare)
            traits = {"at the end": float(spare is target.elts[-1]), "is unnamed": float(name == "_")}
            edit = Edit("one name less", f"leave out `{name}`, which this code does not use.", traits=traits)
            yield _unpacking(case, edit, target, code, [site for site in target.elts if site is not spare])


def one_name_more(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """What follows shows which item is not needed. The body of a loop that never began is not followed."""
    target = _target_that_failed(case, node)
    if not target or _count(case) != len(target.elts) + 1 or isinstance(node.scope.source.parents[target], ast.For):
        return
    for position in range(len(target.elts) + 1):
        padded = [*target.elts[:position], None, *target.elts[position:]]
        code = ", ".join(node.scope.source.segment(site) if site else "_" for site in padded)
        title = f"unpack it into `{code}`, with `_` for the item that is not needed."
        edit = Edit("one name more", title, traits={"at the end": float(position == len(target.elts))})
        yield _unpacking(case, edit, target, code, padded)


def _target_that_failed(case: Case, node: Node) -> ast.Tuple | None:
    if case.node.op != "unpack" or node is not case.node.operands[0]:
        return None
    match case.node.scope.source.statement(case.node.site):
        case ast.Assign([ast.Tuple(items) as target]) | ast.For(ast.Tuple(items) as target):
            return target if all(isinstance(item, ast.Name) for item in items) else None
    return None


def _is_of_a_shape(case: Case) -> bool:
    """That step is given the tensor, and not its sizes."""
    return isinstance(case.node.site, ast.Tuple)


def _count(case: Case) -> Fact:
    value = case.node.operands[-1].fact
    return value.rank if _is_of_a_shape(case) else length(value)


def _unpacking(case: Case, edit: Edit, target: ast.Tuple, code: str, sites: Sequence[ast.expr | None]) -> Edit:
    value = f"{_VALUE}.shape" if _is_of_a_shape(case) else _VALUE
    items = [site and case.graph.run_beside(case.node, site) for site in sites]
    assumes = {item: f"{value}[{position}]" for position, item in enumerate(items) if item} | {case.node: "None"}
    change = Change(replace(case.node, site=target), code, "")
    return replace(edit, changes=[change], assumes=assumes, brings={_VALUE: case.node.operands[-1]})


def _code_that_can_read(case: Case, scope: Scope) -> list[ast.AST]:
    """Any cell can read a cell's variables, and so can the cells below."""
    if scope.owner is not scope.source.tree:
        return [scope.owner]
    return [source.tree for source in (case.with_the_cells_below() or case.graph).sources]


def _is_read(name: str, *within: ast.AST) -> bool:
    return any(read.id == name for root in within for read in reads_in(root))


def name_in_use(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A loop unpacks into `label`, and goes on with the `labels` that an earlier loop left."""
    if not isinstance(node.site, ast.Name) or node.link is not Link.SAME or not is_left_over(node, node.inputs[0]):
        return
    loop = next((outer for outer in node.scope.source.ancestors(node.site) if isinstance(outer, ast.For)), None)
    if not loop:
        return
    reads = [read for read in case.graph.reads_like(node) if contains(loop, read.site) and read.scope is node.scope]
    for site in ast.walk(loop.target) if len({read.place for read in reads}) > 1 else ():
        runs = [run for run in case.graph.runs.get(site, ()) if run.id < node.id]
        if runs and isinstance(site, ast.Name) and not _is_read(site.id, loop):
            title = f"call it `{node.name}`, as the lines of this loop do, and not `{site.id}`."
            change = Change(runs[-1], node.name, "")
            yield Edit("name in use", title, [change], rebinds=dict.fromkeys(reads, runs[-1]))


EDITS = (one_name_less, one_name_more, name_in_use)
