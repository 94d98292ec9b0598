"""What a notebook's kernel does around each cell. The calls are silent, so execution counts stay as in Jupyter."""

from __future__ import annotations

import ast
from typing import Any

from IPython.core.getipython import get_ipython

from tfdebug import latest
from tfdebug.cli.cell_numbers import renumbered
from tfdebug.cli.ending import exercises_so_far, unexplained
from tfdebug.cli.results import Failure, Run, append_run
from tfdebug.cli.teachers_file import load_if_assigned
from tfdebug.cli.threads import watch_threads
from tfdebug.core.report import Report
from tfdebug.core.sources import Sources
from tfdebug.magic.cells import source_of


class _Watcher:
    def __init__(self) -> None:
        self._shell: Any = get_ipython()
        self._earlier_report: Report | None = None
        self._positions: dict[int, int] = {}
        """Of each cell in the notebook, by execution count."""
        self._left_undefined: dict[str, int] = {}
        """The names in cells that a shape bug stopped, with the cell that has the finding."""
        self._deaths: list[tuple[Report, Failure | None]] = []
        watch_threads(self._sources_so_far, lambda report, failure: self._deaths.append((report, failure)))

    def _sources_so_far(self) -> Sources:
        cells = enumerate(self._shell.history_manager.input_hist_raw)
        return Sources(None, [source_of(self._shell, raw, count) for count, raw in cells if raw])

    def before(self, cell: int) -> None:
        load_if_assigned()
        # Every time, since the notebook may itself switch tracing off.
        self._shell.extension_manager.load_extension("tfdebug")
        self._shell.run_line_magic("tfcheck", "on")
        self._earlier_report = latest.get()
        self._positions[len(self._shell.history_manager.input_hist_raw)] = cell

    def after(self, cell: int, journal: str, intended: bool) -> None:
        run = Run(cell, None, None, exercises_so_far())
        if not intended:
            self._judge(run, cell)
        while self._deaths:  # each is reported under the cell that was running
            report, failure = self._deaths.pop(0)
            if failure:
                failure.cell, failure.at = cell, None
            if not intended:
                append_run(journal, Run(cell, renumbered(report, self._positions), failure, run.exercises))
        append_run(journal, run)

    def _judge(self, run: Run, cell: int) -> None:
        result, report = self._shell.last_execution_result, latest.get()
        if report and report is not self._earlier_report:
            run.report = renumbered(report, self._positions)
        error = result.error_before_exec if result.error_in_exec is None else result.error_in_exec
        if error is None:
            return
        source = source_of(self._shell, result.info.raw_cell, None)
        cause: int | None = cell
        if failure := unexplained(error, run.report, Sources(source)):
            cause = self._left_undefined.get(error.name or "") if isinstance(error, NameError) else None
            failure.cell, failure.follows, run.failure = cell, cause, failure
        if cause:
            self._left_undefined |= dict.fromkeys(_defined(source.tree), cause)


def _defined(tree: ast.Module) -> list[str]:
    names = []
    for site in ast.walk(tree):
        match site:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.append(name)
            case ast.alias():
                names.append(site.asname or site.name.partition(".")[0])
    return names


watcher = _Watcher()
