"""Failures where the kernel does not hold what the page, read from the top, would give."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tfdebug.core.bindings import assigned, changed_in_place, imported
from tfdebug.core.sources import Source
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.cell_order import is_in_doubt, is_version_of, latest_versions, may_be_a_copy
from tfdebug.diagnose.repair.order import Disorder, cell_name, differ_in_size, first_reads_of_each_run, with_every_read
from tfdebug.diagnose.repair.text import Edit
from tfdebug.history import LIKENESS_OF_AN_EDITED_CELL, likeness
from tfdebug.infer.graph import Link, Node, loop_that_binds
from tfdebug.infer.past import Run

_NOTHING_TO_UNDO = Edit("", "")


def edited_and_not_run(case: Case) -> Disorder | None:
    """A line that led here has been changed in the editor, or one has been added that changes such a variable."""
    for node in case.distance:
        cell = node.scope.source
        if not cell.typed:
            continue
        changed = {name for new in cell.typed.not_in(cell) for name in assigned(new) | changed_in_place(new)}
        read_as = {read.name for read in case.notebook_reads if read.inputs[0] is node}
        if cell.is_gone(node.site) or read_as & changed:
            name = cell_name(case, cell)
            sentence = f"{name.capitalize()} has been edited since it ran, so its old text still counts."
            title = f"Run your edit of {name} before you change more."
            return Disorder(sentence, [cell], node, _NOTHING_TO_UNDO, title, needs_no_replay=True)
    return None


def changed_from_below(case: Case, runs: Sequence[Run]) -> Disorder | None:
    """A cell read what one further down the page had left, as after scrolling up to run it again."""
    failing = _cell_of(case.node)  # an earlier copy of it may stand above
    reads = [read for read in _reads(case) if failing not in map(_cell_of, _values_before(read)[-1:])]
    meant = {read: value for read in reads if (value := _value_from_above(read))}
    changed = [read for read, value in meant.items() if value.fact != read.fact]
    if not changed:
        return None
    read = next((read for read in changed if differ_in_size(meant[read], read)), changed[0])
    reader, writer = _cell_of(read), _cell_of(_values_before(read)[-1])
    here, there = cell_name(case, reader), cell_name(case, writer)
    has_worked = any(run.source is reader and run.failed_at is None for run in runs if run.scope is not read.scope.root)
    if writer.is_deleted:
        sentence = f"`{read.name}` was changed by {there}, which has been deleted."
    elif writer.saved_at is not None and reader.saved_at is not None:
        sentence = f"`{read.name}` was changed by {there}, which stands below {here} in the saved notebook."
    else:
        sentence = f"`{read.name}` was changed by {there}, which seems to stand below {here}."
    undo = Edit("run again", "", rebinds=meant | with_every_read(case, meant))
    latest = latest_versions(runs)
    starts = [latest.get(_cell_of(value), _cell_of(value)) for value in meant.values()]
    is_plain = (has_worked or differ_in_size(meant[read], read)) and not may_be_a_copy(runs)
    return Disorder(sentence, starts, read, undo, needs_no_replay=is_plain)


def cell_in_doubt(case: Case, runs: Sequence[Run]) -> Source | None:
    """One that changed a variable which led here, and that may stand above or below the cell that read it."""
    for read in reversed(_reads(case)):
        *older, last = _values_before(read) or [read]
        cell = _cell_of(last)
        if older and _first_run(runs, cell) > _first_run(runs, _cell_of(read)) and is_in_doubt(runs, cell):
            return cell
    return None


def _first_run(runs: Sequence[Run], cell: Source) -> int:
    return next((number for number, run in enumerate(runs) if is_version_of(run.source, cell)), -1)


def _reads(case: Case) -> list[Node]:
    return [*first_reads_of_each_run(case), *_reads_of_a_loops_last_value(case), *_functions_called(case)]


def _reads_of_a_loops_last_value(case: Case) -> list[Node]:
    """The graph has a loop's first turn, so such a read is tied to nothing."""
    names = [node for node in case.distance if isinstance(node.site, ast.Name) and node.link is Link.OUTSIDE]
    at_top = [node for node in names if not node.scope.caller and not node.scope.library]
    return [node for node in at_top if any(map(loop_that_binds, _values_before(node)[-1:]))]


def _functions_called(case: Case) -> list[Node]:
    """The reads of the user's functions that led here. No value comes from those, so they are not among the others."""
    scopes = dict.fromkeys(node.scope for node in case.distance if node.scope.caller and not node.scope.library)
    sites = [scope.call_site.func for scope in scopes if isinstance(scope.call_site, ast.Call)]
    runs = [case.graph.runs.get(site, []) for site in sites if isinstance(site, ast.Name)]
    return [read for each in runs for read in each[-1:] if read.link is Link.SAME]


def _cell_of(node: Node) -> Source:
    return node.scope.root.source


def _values_before(read: Node) -> list[Node]:
    values = read.scope.module_names.get(read.scope.source.segment(read.site), [])
    return [value for value in values if value.ran and value.id < read.id]


def _value_from_above(read: Node) -> Node | None:
    """What a variable would hold if no cell below had run. `None` if it does hold that, or if it is made there."""
    *older, last = _values_before(read) or [read]
    if not older or not _cell_of(last).stands_below(_cell_of(read)):
        return None
    return next((value for value in reversed(older) if not _cell_of(value).stands_below(_cell_of(read))), None)


def undone_from_above(case: Case, runs: Sequence[Run]) -> Disorder | None:
    """A cell made a variable anew, and the next one, which had reshaped it, was not run again."""
    for read in reversed(first_reads_of_each_run(case)):
        *older, _ = _values_before(read) or [read]
        maker, reader = _cell_of(read.inputs[0]), _cell_of(read)
        for value in reversed(older):
            cell = _cell_of(value)
            is_between = cell.stands_below(maker) and reader.stands_below(cell)
            if not is_between or cell.outdated or value.fact == read.fact:
                continue
            is_as_before = maker in map(_cell_of, older)  # what came of its old text says nothing of the new
            undo = Edit("run again", "", rebinds=with_every_read(case, {read: value}) if is_as_before else {})
            sentence = _not_run_since(case, cell_name(case, cell), read)
            return Disorder(
                sentence, [cell], read, undo, needs_no_replay=_has_worked_with(runs, reader, cell, read.name)
            )
    return None


def _has_worked_with(runs: Sequence[Run], reader: Source, supplier: Source, name: str) -> bool:
    """Whether the reader has ever run to its end with the supplier's value of a variable."""
    current = None
    for run in runs:
        if is_version_of(run.source, reader) and run.failed_at is None and current and is_version_of(current, supplier):
            return True
        if name in run.assigns:
            current = run.source
    return False


def skipped(case: Case, runs: Sequence[Run]) -> Disorder | None:
    """The page has a cell that assigns a variable between the one that made it and the one that read it."""
    for read in reversed(first_reads_of_each_run(case)):
        made = next((number for number, run in enumerate(runs) if run.scope is read.inputs[0].scope.root), 0)
        for cell in case.page.cells_between(_cell_of(read.inputs[0]), _cell_of(read)):
            if not cell.cell_id or read.name not in assigned(cell.tree) - imported(cell.tree):
                continue
            if any(_may_be(run.source, cell) for run in runs[made:]):
                continue
            known = [run.source for run in runs if run.source.cell_id == cell.cell_id][-1:]
            line = next(cell.line(each.lineno) for each in cell.tree.body if read.name in assigned(each))
            name = cell_name(case, known[0]) if known else f"the cell with `{line}`"
            title = f"Run {name}, and the cells after it, before you change any code."
            sentence = _not_run_since(case, name, read)
            return Disorder(sentence, known, read, _NOTHING_TO_UNDO, title, needs_no_replay=True)
    return None


def _may_be(ran: Source, saved: Source) -> bool:
    """A cell that ran before the extension was loaded has no id."""
    if ran.cell_id:
        return ran.cell_id == saved.cell_id or ran.raw == saved.raw
    return likeness(ran.text, saved.text) >= LIKENESS_OF_AN_EDITED_CELL


def _not_run_since(case: Case, changer: str, read: Node) -> str:
    maker = cell_name(case, _cell_of(read.inputs[0]))
    changer = changer[0].upper() + changer[1:]
    return f"`{read.name}` is still as {maker} left it. {changer} changes it, but has not run since."
