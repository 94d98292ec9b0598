"""Watches each cell from IPython's events. No cell is run by tfdebug, so each ends as it would without it."""

from __future__ import annotations

import ast
import contextlib
import sys
import traceback
from typing import Any, Literal

from IPython.display import display

from tfdebug import latest
from tfdebug.capture.hub import is_recording
from tfdebug.core.report import Finding, Report
from tfdebug.core.sources import Source
from tfdebug.diagnose.investigation import Investigation, warn_of_fault
from tfdebug.magic import cells, saved_notebook
from tfdebug.magic.presenter import Presenter
from tfdebug.render.document import literal

Mode = Literal["on", "errors", "off"]


class Hooks(ast.NodeTransformer):
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.mode: Mode = "errors"
        self.hints = False
        self.raw = ""
        self.history = cells.history_of(shell)
        self.presenter = Presenter(shell, self.history, lambda: self.history.sources(self._source))
        self._running: list[Any] = []
        self._source: Source | None = None
        self._wanted: Source | None = None
        self._investigation: Investigation | None = None
        self._inner_error: BaseException | None = None
        self._after_traceback: Report | None = None
        self._is_explained = False
        self._old_script_error = id(cells.error_of_a_script())

    def install(self) -> None:
        self.shell.input_transformer_manager.line_transforms.insert(0, cells.comment_out_header)
        self.shell.events.register("pre_run_cell", self._before)
        self.shell.events.register("post_run_cell", self._after)
        self.presenter.install()

    def uninstall(self) -> None:
        if self._investigation:
            self._investigation.conclude(None)
        self.shell.input_transformer_manager.line_transforms.remove(cells.comment_out_header)
        self._want(None)
        self.shell.events.unregister("pre_run_cell", self._before)
        self.shell.events.unregister("post_run_cell", self._after)
        self.presenter.uninstall()

    def show(self, report: Report, *, unfolded: bool = False, only_new: bool = False) -> None:
        try:
            bundle = self.presenter.bundle(
                report, unfolded=unfolded, hints=self.hints and not unfolded, only_new=only_new
            )
        except Exception:
            report.internal_errors.append(traceback.format_exc())
            warn_of_fault(report)
        else:
            display(bundle, raw=True)

    def show_after_traceback(self, report: Report) -> None:
        """For a statement whose error is about to end the cell."""
        self._after_traceback = report

    def show_before_traceback(self, report: Report) -> None:
        """For code that may be running in a script, where no cell is going to end."""
        self._is_explained = True
        self.show(report)

    def investigate(self, source: Source | None) -> Investigation:
        page = saved_notebook.SavedNotebook(self.shell, source)
        return Investigation(self.history.sources(source), self._announce, self.history, page)

    def _announce(self, finding: Finding) -> None:
        if "%tfcheck" in self.raw or self.presenter.is_new(finding):
            message = f"tfcheck: {finding.at}: {finding.summary}. The card follows at the end."
            print(literal(message), file=sys.stderr, flush=True)

    def _before(self, info: Any) -> None:
        self._running.append(info)
        if len(self._running) > 1:  # a magic such as `%%capture` runs its body as a cell
            return
        self._is_explained, self._old_script_error = False, id(cells.error_of_a_script())
        self._begin(info, len(self.shell.history_manager.input_hist_raw))
        asked = cells.asks_for_tracing(self.raw)
        self._want(self._source if asked or (self.mode == "on" and "%tfcheck" not in self.raw) else None)
        if asked:
            latest.replace(Report(traced=True))

    def _want(self, source: Source | None) -> None:
        """IPython walks every cell's tree while it has any transformer, so this one is there only when needed."""
        self._wanted = source
        others = [other for other in self.shell.ast_transformers if other is not self]
        if source or len(others) < len(self.shell.ast_transformers):
            self.shell.ast_transformers = [*others, self] if source else others

    def _begin(self, info: Any, count: int) -> None:
        self.raw, self._inner_error = info.raw_cell, None
        source = cells.source_of(self.shell, self.raw, count if info.store_history else None)
        source.cell_id = getattr(info, "cell_id", None)
        self._source = self.history.begin(source).source

    def visit(self, node: ast.AST) -> ast.AST:
        """Taps the cell's own tree. Others come by too, such as that of a `%timeit` statement."""
        source = self._wanted
        if not source or is_recording():
            return node
        try:
            if ast.dump(node) != ast.dump((source.with_magics or source).tree):
                return node
        except RecursionError:
            return node
        self._wanted = None
        self._investigation = self.investigate(source)
        return self._investigation.rewrite(source, self.shell.user_ns) or node

    def _after(self, result: Any) -> None:
        if result and not self._running:  # the cell that loaded the extension
            self._running.append(result.info)
            self._begin(result.info, len(self.shell.history_manager.input_hist_raw) - result.info.store_history)
        elif result and result.info is not self._running[-1]:  # an empty or silent cell inside another
            return
        del self._running[-1:]
        error = (result and result.error_in_exec) or self._inner_error
        if self._running:
            self._inner_error = error
            return
        investigation, self._investigation, self._inner_error = self._investigation, None, None
        if run := self.history.running:
            line = None if error is None else cells.failing_line(error, self._source, self.shell.user_ns)
            run.fail(0 if result and result.error_before_exec else line)
        # Otherwise IPython would print an interrupt with a traceback through tfdebug.
        with contextlib.suppress(KeyboardInterrupt):
            self._report(investigation, error, bool(result and result.success))
            self._report_script()
        self._want(None)
        self._after_traceback = None
        self._end_run()

    def _report(self, investigation: Investigation | None, error: BaseException | None, succeeded: bool) -> None:
        if investigation:
            report = investigation.conclude(error)
            if self._source and self._source.timed:  # the graph lacks what those lines did
                self.history.forget_graph()
            asked = cells.asks_for_tracing(self.raw)
            if asked or report.findings or report.steps:
                latest.replace(report)
            if asked or any(map(self.presenter.is_new, report.findings)):
                self.show(report, only_new=not asked)
        elif self._wanted and cells.asks_for_tracing(self.raw) and succeeded:
            self.show(Report(notes=["This cell could not be traced, because another magic or extension runs it."]))
        elif self._after_traceback:
            self.show(self._after_traceback)
        elif error:
            self._explain(error, self._source)

    def _report_script(self) -> None:
        error = cells.error_of_a_script()
        if error and id(error) != self._old_script_error:
            self._explain(error, None)

    def _explain(self, error: BaseException, source: Source | None) -> None:
        if self.mode == "off" or self._is_explained:
            return
        report = self.investigate(source).conclude(error)
        if report.findings or report.internal_errors:
            latest.replace(report)
            self.show(report)

    def _end_run(self) -> None:
        run, self.history.running = self.history.running, None
        try:
            if run and self.mode != "off":
                self.history.note_variables(run)
        except Exception:
            warn_of_fault(Report(internal_errors=[traceback.format_exc()]))
