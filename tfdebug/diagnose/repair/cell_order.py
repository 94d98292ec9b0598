"""Where each cell stands. The saved notebook says so for those that it has, and the runs suggest it for the others."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.bindings import assigned, needed
from tfdebug.core.sources import Source
from tfdebug.infer.past import Run


def is_version_of(source: Source, cell: Source) -> bool:
    if source is cell or (source.cell_id is not None and source.cell_id == cell.cell_id):
        return True
    return source.cell_id is None and source.outdated and assigned(source.tree) == assigned(cell.tree)


def latest_versions(runs: Sequence[Run]) -> dict[Source, Source]:
    """For each text that ran, the text that its cell last ran with."""
    latest: dict[Source, Source] = {}
    by_id: dict[str, Source] = {}
    for source in dict.fromkeys(run.source for run in reversed(runs)):
        if source.cell_id:
            latest[source] = by_id.setdefault(source.cell_id, source)
        else:
            newer = reversed(latest.values()) if source.outdated else ()
            latest[source] = next((cell for cell in newer if is_version_of(source, cell)), source)
    return latest


def place_cells(runs: Sequence[Run], *, above: Source | None = None, below: Source | None = None) -> None:
    """Gives each its `position`. A cell in doubt can be put `above` or `below` the one that ran last."""
    latest = latest_versions(runs)
    cells = [latest[run.source] for run in runs]
    order = sorted({cell for cell in cells if cell.saved_at is not None}, key=lambda cell: cell.saved_at or 0)
    followers = _followers(runs, cells)
    has_run: set[Source] = set()
    for cell in dict.fromkeys(cells):
        follower, is_likely = followers.get(cell, (None, False))
        goes_above = cell is above or (is_likely and cell is not below)
        cell.is_inserted = cell.saved_at is None and follower is not None and goes_above
        if follower and cell.is_inserted:
            order.insert(order.index(follower), cell)
        elif cell.saved_at is None:
            lowest = next((place for place in reversed(range(len(order))) if order[place] in has_run), -1)
            order.insert(lowest + 1, cell)
        has_run.add(cell)
    if may_be_a_copy(runs) and not below:
        order.append(order.pop(order.index(cells[-1])))
    positions = {cell: position for position, cell in enumerate(sorted(order, key=lambda cell: cell.is_deleted))}
    for source, cell in latest.items():
        source.position = positions[cell]


def may_be_a_copy(runs: Sequence[Run]) -> bool:
    """Without ids, a cell that runs again looks just like a copy of it at the end of the page."""
    return bool(runs) and runs[-1].source.cell_id is None and runs[-1].source.saved_at is None


def is_in_doubt(runs: Sequence[Run], cell: Source) -> bool:
    if cell.saved_at is not None or cell.is_deleted:
        return False
    latest = latest_versions(runs)
    return may_be_a_copy(runs) or latest.get(cell) in _followers(runs, [latest[run.source] for run in runs])


def _followers(runs: Sequence[Run], cells: Sequence[Source]) -> dict[Source, tuple[Source, bool]]:
    """For a new cell: the older one that ran next, and whether it was more likely put in above that than at the end."""
    found: dict[Source, tuple[Source, bool]] = {}
    has_worked: dict[Source, bool] = {}
    new: list[Source] = []
    for run, cell in zip(runs, cells, strict=True):
        if cell not in has_worked:
            new.append(cell)
        elif new and cell is not new[-1]:
            since = new[new.index(cell) + 1 :] if cell in new else new
            older = list(has_worked)
            for each in (each for each in since if _may_stand_above(each, cell, older[: older.index(each)])):
                leads_on = each is since[-1] and run.failed_at is None
                found[each] = cell, leads_on or not has_worked[cell]
            new = []
        has_worked[cell] = has_worked.get(cell, False) or run.failed_at is None
    return found


def _may_stand_above(cell: Source, follower: Source, older: Sequence[Source]) -> bool:
    """It needs nothing that comes only from the follower or after it, and makes something that is needed there."""
    place = older.index(follower)
    made_above = {name for each in older[:place] for name in assigned(each.tree)}
    made_below = {name for each in older[place:] for name in assigned(each.tree)}
    needed_below = {name for each in older[place:] for name in needed(each.tree)}
    return not needed(cell.tree) & made_below - made_above and bool(assigned(cell.tree) & needed_below)
