"""How fixes are numbered and worded, alike on a card, for `%tfcheck fix` and for the Apply button."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.report import Fix, Report


def is_for_cells(fix: Fix) -> bool:
    """Whether it repairs a cell, or only has cells run again. A fix to a file is neither."""
    return fix.cell is not None or bool(fix.cells) or (bool(fix.rerun) and not fix.diff)


def numbered_fixes(report: Report) -> list[Fix]:
    """Fix 1, fix 2 and so on, through all of the report's findings."""
    return [fix for finding in report.findings for fix in finding.fixes if is_for_cells(fix)]


def name_cells(counts: Sequence[int]) -> str:
    """`cell [2]`, or `cells [2], [3] and [5]`."""
    *first, last = (f"[{count}]" for count in counts)
    return f"cells {', '.join(first)} and {last}" if first else f"cell {last}"


def rerun_sentence(fix: Fix) -> str | None:
    """There is none where only the reported cell has to run again, which goes without saying."""
    edits = bool(fix.diff or fix.cells) or fix.cell is not None
    if not fix.rerun or (edits and len(fix.rerun) == 1):
        return None
    return f"{'Then run' if edits else 'Run'} {name_cells(fix.rerun)} again."
