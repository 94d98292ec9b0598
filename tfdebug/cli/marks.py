"""Why an exercise was not checked, which only the whole file's result can tell."""

from __future__ import annotations

import re
from collections.abc import Mapping

from tfdebug.cli.results import FileResult, Run


def explain_unchecked(result: FileResult, cells: Mapping[int, str]) -> None:
    """`cells` has a notebook's code by position. For a script it is empty."""
    for mark in result.exercises.results if result.exercises else []:
        if not mark.solved and mark.reason is None:
            mark.reason = _reason(mark.name, result, cells)


def _reason(name: str, result: FileResult, cells: Mapping[int, str]) -> str:
    mention = re.compile(rf"(\bdef\s+|\bcheck\(\s*){re.escape(name)}\b")
    its_cells = [position for position, source in cells.items() if mention.search(source)]
    for run in result.runs:
        if (run.cell is None or run.cell in its_cells) and (error := _error(run)):
            place = "the script" if run.cell is None else f"cell {run.cell}"
            return f"it was not checked, because {place} failed: {error}"
    if stopped := result.stopped:
        if stopped.cell is None:
            return f"it was not checked. {stopped.message}"
        if any(position >= stopped.cell for position in its_cells):
            return f"it was not checked, because the notebook stopped at cell {stopped.cell}"
    return "it was never passed to `exercises.check`"


def _error(run: Run) -> str | None:
    if run.failure:
        return run.failure.message
    findings = run.report.findings if run.report else []
    return next((finding.summary for finding in findings if finding.severity == "error"), None)
