"""Failures that come from the order in which cells were run, and that no edit of the text would mend."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfdebug.core.sources import Source
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.text import Edit
from tfdebug.diagnose.walks import ancestors
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.python_semantics import is_known


@dataclass
class Disorder:
    sentence: str
    cell: Source
    """The cell to start again from."""
    read: Node
    """Where it read the variable."""
    undo: Edit
    """What the variables would hold, had the cells been run once each from the top."""


def cell_name(case: Case, source: Source) -> str:
    if source is case.trace.sources.current:
        return "this cell"
    return "an earlier cell" if source.cell is None else f"cell [{source.cell}]"


def _reads(case: Case) -> Iterator[Node]:
    """Of the notebook's variables, by a cell's own statements or by a function that it called."""
    for node in case.distance:
        if not isinstance(node.site, ast.Name) or node.link is not Link.SAME or node.scope.library:
            continue
        if node.inputs[0] in node.scope.module_names.get(node.site.id, ()) and not node.scope.root.source.file:
            yield node


def run_twice(case: Case) -> Disorder | None:
    """A cell such as `x = x.T` reads what its own last run left."""
    first_reads: dict[Node, Node] = {}
    for read in _reads(case):
        runs = [run for run in case.graph.runs[read.site] if run in case.distance and run.id < read.id]
        earlier = [run for run in runs if run.scope.root is not read.scope.root and not run.scope.caller]
        if earlier and earlier[0].fact != read.fact and earlier[0] in ancestors(read):
            first_reads[read] = earlier[0]
    if not first_reads:
        return None
    read = max(first_reads, key=lambda node: node.id)
    count = len({run.scope.root for run in case.graph.runs[read.site] if run in case.distance})
    times = "twice" if count == 2 else f"{count} times"
    name = cell_name(case, read.scope.source)
    sentence = f"{name[0].upper()}{name[1:]} has run {times}, and each run changes `{read.name}` again."
    return Disorder(sentence, read.scope.source, read, Edit("run once", sentence, rebinds=first_reads))


def not_run_again(case: Case) -> Iterator[Disorder]:
    """A cell whose result is still in use read a setting, or an edited cell's variable, that has changed since."""
    stale: dict[Source, dict[Node, Node]] = {}
    for read in _reads(case):
        if newer := _newer_value(case, read):
            stale.setdefault(read.scope.root.source, {})[read] = newer
    for cell, reads in stale.items():
        read, newer = next(iter(reads.items()))
        changer = cell_name(case, newer.scope.root.source)
        sentence = f"`{read.name}` was changed in {changer} after {cell_name(case, cell)} had used it."
        yield Disorder(sentence, cell, read, Edit("run again", sentence, rebinds=reads))


def _newer_value(case: Case, read: Node) -> Node | None:
    old, cell = read.inputs[0], read.scope.root
    if cell is case.node.scope.root or cell.source.outdated:
        return None
    history = read.scope.module_names[read.scope.source.segment(read.site)]  # its `name` is cut short if it is long
    values = [value for value in history if value.ran and value.id < case.node.id]
    new = values[-1] if values else old
    if new.id < read.id or new.scope.root is cell or new.fact == old.fact:
        return None
    is_a_setting = is_known(old.fact) and is_known(new.fact) and new.turn is None
    was_replaced = old.scope.root.source.outdated or old.scope.root.source is new.scope.root.source
    return new if (was_replaced or is_a_setting) and old not in ancestors(new) else None


def old_code(case: Case) -> Disorder | None:
    """Running the cell of a class or a function again leaves what was made with the old one as it was."""
    for node in sorted(case.distance, key=lambda node: node.id):
        scope, cell = node.scope, node.scope.root.source
        if scope.caller and not scope.library and scope.source.is_gone(node.site) and not cell.file:
            name = getattr(scope.source.top_statement(node.site), "name", None)
            call = [scope, *scope.callers()][-2].call_site
            runs = case.graph.runs.get(call, []) if call else []
            if name and runs and scope.root is not case.node.scope.root:
                sentence = f"`{name}` has been defined again since {cell_name(case, cell)} used it"
                return Disorder(f"{sentence}, and what that made is still as it was.", cell, runs[0], Edit("", ""))
    return None
