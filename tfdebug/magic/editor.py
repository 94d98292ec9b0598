"""What the lab extension needs to act on a card: which cells it speaks of, and each fix's new code."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from tfdebug.core.report import Fix, RepairedCell, Report
from tfdebug.core.sources import Source
from tfdebug.render.fixes import numbered_fixes

CARD = "application/vnd.tfdebug.card+json"


def editor_data(
    report: Report, reported: int | None, linked: Iterable[int], cell_at: Callable[[int], Source | None]
) -> dict[str, Any]:
    """Cells are known by their execution counts. A fix that involves a cell of which nothing is known is `None`."""
    cells: dict[str, dict[str, Any]] = {}

    def describe(count: int) -> bool:
        source = cell_at(count)
        if source is None or source.raw is None:
            return False
        # A checksum tells whether the cell has changed, and leaves no copy of it in another cell's output.
        checksum = zlib.crc32(source.raw.encode(errors="replace"))
        cells[str(count)] = {"id": source.cell_id, "checksum": checksum}
        return True

    for count in [*linked, *([] if reported is None else [reported])]:
        describe(count)
    fixes: list[dict[str, Any] | None] = []
    for fix in numbered_fixes(report):
        repaired = _repaired_cells(fix, reported)
        edited = [cell.cell for cell in repaired]
        rerun = fix.rerun or edited
        is_known = bool(rerun) and all(describe(count) for count in {*edited, *rerun})
        fixes.append({"cells": [asdict(cell) for cell in repaired], "rerun": rerun} if is_known else None)
    return {"has_finding": bool(report.findings), "reported": reported, "cells": cells, "fixes": fixes}


def _repaired_cells(fix: Fix, reported: int | None) -> list[RepairedCell]:
    if fix.cells or fix.cell is None or reported is None:
        return fix.cells
    return [RepairedCell(reported, fix.cell)]
