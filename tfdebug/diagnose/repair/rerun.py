"""Which cells to run again after a fix, and in which order."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence

from tfdebug.core.bindings import assigned, default_values, imported, mentioned, needed, used_up
from tfdebug.core.sources import Source
from tfdebug.diagnose.repair.cell_order import is_version_of, latest_versions
from tfdebug.infer.past import Run

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def cells_to_rerun(runs: Sequence[Run], changed: Collection[Source], failing: Source | None) -> list[int]:
    """The changed cells, those that use their results, the failing one, and those that give them a fresh start."""
    cells, latest = _in_order(runs, changed, failing), latest_versions(runs)
    chosen = {cell for cell in cells if cell in changed or cell is failing}
    traced_back: set[Source] = set()
    while chosen - traced_back:
        pending = list(chosen - traced_back)
        for cell in pending:
            traced_back.add(cell)
            starts = _fresh_starts(runs, cells, latest, cell) - chosen
            chosen |= starts
            pending += starts
        chosen |= _users(cells, chosen - {failing} | set(changed))
    needs_running, renewed = [], set[str]()
    for cell in cells:
        if cell in chosen and (cell in changed or not _only_defines(cell) or renewed & _kept_by_definitions(cell)):
            needs_running.append(cell)
            renewed |= _makes(cell)
    return [cell.cell for cell in needs_running if cell.cell is not None]


def _in_order(runs: Sequence[Run], changed: Collection[Source], failing: Source | None) -> list[Source]:
    failed = {run.source: run.failed_at is not None for run in runs}
    cells = [cell for cell in failed if not cell.outdated and not cell.is_deleted and cell is not failing]
    cells = [cell for cell in cells if cell in changed or not failed[cell]]
    spare = _spare_cells_below(cells, failing) - set(changed) if failing else set()
    cells = sorted((cell for cell in cells if cell not in spare), key=lambda cell: cell.position or 0)
    return [*_after_what_they_need(cells), *filter(None, [failing])]


def _spare_cells_below(cells: list[Source], failing: Source) -> set[Source]:
    """They would change what the failing cell reads. One that alone makes what is needed above is not among them."""
    spare = {cell for cell in cells if cell.stands_below(failing)}
    while True:
        kept = [cell for cell in cells if cell not in spare]
        lacking = set().union(*map(_needs, [*kept, failing])).difference(*map(_makes, kept))
        needed_above = {cell for cell in spare if lacking & _makes(cell)}
        if not needed_above:
            return spare
        spare -= needed_above


def _after_what_they_need(cells: list[Source]) -> list[Source]:
    """A cell that was written anew comes last in the history, but belongs before those that use its variables."""
    ordered: list[Source] = []
    needed_so_far: set[str] = set()
    for cell in cells:
        known: set[str] = set()
        position, may_move = len(ordered), needed_so_far & _makes(cell) - _needs(cell)
        needed_so_far |= _needs(cell)
        for number, earlier in enumerate(ordered if may_move else ()):
            if not _only_defines(earlier) and (_needs(earlier) - known) & _makes(cell) - _needs(cell):
                position = number
                break
            known |= _makes(earlier)
        ordered.insert(position, cell)
    return ordered


def _users(cells: Sequence[Source], changed: Collection[Source | None]) -> set[Source]:
    stale: set[str] = set()
    users = set()
    for cell in cells:
        if cell in changed or stale & _needs(cell):
            users.add(cell)
            stale |= _makes(cell) | used_up(cell.tree)
        else:
            stale -= _makes(cell)
    return users


def _fresh_starts(
    runs: Sequence[Run], cells: Sequence[Source], latest: dict[Source, Source], cell: Source
) -> set[Source]:
    """For each variable that a cell reads, and that is no longer what it should get: the cell that makes it."""
    first = next((number for number, run in enumerate(runs) if is_version_of(run.source, cell)), len(runs))
    starts = set()
    for name in _needs(cell) - imported(cell.tree):
        makers = (latest[run.source] for run in reversed(runs[:first]) if name in run.assigns)
        maker = next((each for each in makers if name in assigned(each.tree)), None)
        # A cell that is only thought to stand above may as well have been deleted.
        above = [each for each in cells if (each.saved_at is not None or each.is_inserted) and cell.stands_below(each)]
        nearest = next((each for each in reversed(above) if name in _makes(each)), None)
        if nearest and (not maker or nearest.stands_below(maker) or maker.stands_below(cell)):
            maker = nearest
        last = next((run for run in reversed(runs) if name in run.assigns or name in run.uses_up), None)
        is_as_it_left_it = last is not None and last.source is maker and name in last.assigns
        if maker and not is_as_it_left_it and not maker.outdated and name not in imported(maker.tree):
            starts.add(maker)
    return starts


def _only_defines(cell: Source) -> bool:
    return all(isinstance(statement, _DEFINITIONS) for statement in cell.tree.body)


def _kept_by_definitions(cell: Source) -> set[str]:
    """A default, a base class and a class's own attribute keep the value that a variable had at the time."""
    parts: list[ast.AST] = []
    for site in ast.walk(cell.tree):
        if isinstance(site, ast.FunctionDef):
            parts += default_values(site).values()
        elif isinstance(site, ast.ClassDef):
            parts += [*site.bases, *(statement for statement in site.body if not isinstance(statement, _DEFINITIONS))]
    return {name for part in parts for name in mentioned(part)}


def _needs(cell: Source) -> frozenset[str]:
    return needed(cell.tree)


def _makes(cell: Source) -> frozenset[str]:
    return assigned(cell.tree) - imported(cell.tree)
