"""`%tfcheck fix`: hands over a repaired cell in any front end, and says how to leave a notebook that runs again."""

from __future__ import annotations

from typing import Any

from tfdebug.core.report import Fix
from tfdebug.render.fixes import name_cells


def hand_over(shell: Any, fix: Fix, reported: int | None) -> None:
    """`reported` is the execution count of the cell that got the card."""
    repaired = [(name_cells([cell.cell]), cell.source) for cell in fix.cells]
    if not repaired and fix.cell is not None:
        repaired = [("the cell with the card" if reported is None else name_cells([reported]), fix.cell)]
    rerun = name_cells(fix.rerun) if fix.rerun else "it"
    if not repaired:
        print(f"No code has to change. Run {rerun} again, and delete this cell.")
        return
    (name, source), *others = repaired
    shell.set_next_input(source, replace=False)
    if not hasattr(shell, "kernel"):
        print(f"The next input is {name}, repaired. It has not been run.")
    else:
        print(f"The new cell below is {name}, repaired. It has not been run.")
        print(f"Copy its code over {name}. Then delete the new cell and this one, so that Run All gets through.")
    # A front end takes only one new cell from each run.
    for name, source in others:
        print(f"\nAlso replace {name} with this:\n\n{source}\n")
    print(f"Then run {rerun} again.")
