"""Watches each cell from IPython's events. No cell is run by tfdebug, so each ends as it would without it."""

from __future__ import annotations

import ast
import sys
import traceback
from typing import Any, Literal

from IPython.display import display

from tfdebug import latest
from tfdebug.capture.hub import is_recording
from tfdebug.core.bindings import needed
from tfdebug.core.report import Finding, Report
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation, warn_of_fault
from tfdebug.magic import cells
from tfdebug.magic.presenter import Presenter
from tfdebug.render.document import literal

Mode = Literal["on", "errors", "off"]


def announce(finding: Finding) -> None:
    print(
        literal(f"tfcheck: {finding.at}: {finding.summary}. The card follows at the end."), file=sys.stderr, flush=True
    )


class Hooks(ast.NodeTransformer):
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.mode: Mode = "errors"
        self.hints = False
        self.raw = ""
        self._history = cells.History(shell)
        self.presenter = Presenter(shell, lambda: self.sources(self._source()))
        self._running: list[Any] = []
        self._count = 0
        self._stored = False
        self._wanted: Source | None = None
        self._investigation: Investigation | None = None
        self._inner_error: BaseException | None = None
        self.after_traceback: Report | None = None
        """The report of a `%tfcheck STATEMENT` that failed."""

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

    def show(self, report: Report, *, unfolded: bool = False) -> None:
        try:
            bundle = self.presenter.bundle(report, unfolded=unfolded, hints=self.hints and not unfolded)
        except Exception:
            report.internal_errors.append(traceback.format_exc())
            warn_of_fault(report)
        else:
            display(bundle, raw=True)

    def sources(self, current: Source) -> Sources:
        return Sources(current, self._history.before(self._count if self._stored else None))

    def _before(self, info: Any) -> None:
        self._running.append(info)
        if len(self._running) > 1:  # a magic such as `%%capture` runs its body as a cell
            return
        self.raw, self._stored, self._inner_error = info.raw_cell, info.store_history, None
        self._count = len(self.shell.history_manager.input_hist_raw)
        asked = cells.asks_for_tracing(self.raw)
        self._want(self._source() if asked or (self.mode == "on" and "%tfcheck" not in self.raw) else None)
        if asked:
            latest.replace(Report(traced=True))

    def _want(self, source: Source | None) -> None:
        """IPython walks every cell's tree while it has any transformer, so this one is there only when needed."""
        self._wanted = source
        others = [other for other in self.shell.ast_transformers if other is not self]
        if source or len(others) < len(self.shell.ast_transformers):
            self.shell.ast_transformers = [*others, self] if source else others

    def _source(self) -> Source:
        return cells.source_of(self.shell, self.raw, self._count if self._stored else None)

    def visit(self, node: ast.AST) -> ast.AST:
        """Taps the cell's own tree. Others come by too, such as that of a `%timeit` statement."""
        source = self._wanted
        if not source or is_recording():
            return node
        try:
            if ast.dump(node) != ast.dump(source.tree):
                return node
        except RecursionError:
            return node
        self._wanted = None
        self._investigation = Investigation(self.sources(source), announce)
        return self._investigation.rewrite(source, self.shell.user_ns, needed(source.tree)) or node

    def _after(self, result: Any) -> None:
        if result and not self._running:  # the cell that loaded the extension
            self._before(result.info)
            self._wanted, self._count = None, self._count - self._stored
        elif result and result.info is not self._running[-1]:  # an empty or silent cell inside another
            return
        del self._running[-1:]
        error = (result and result.error_in_exec) or self._inner_error
        if self._running:
            self._inner_error = error
            return
        investigation, self._investigation, self._inner_error = self._investigation, None, None
        if investigation:
            report = investigation.conclude(error)
            asked = cells.asks_for_tracing(self.raw)
            if asked or report.findings or report.steps:
                latest.replace(report)
            if asked or report.findings:
                self.show(report)
        elif self._wanted and cells.asks_for_tracing(self.raw) and result and result.success:
            self.show(Report(notes=["This cell could not be traced, because another magic or extension runs it."]))
        elif self.after_traceback:
            self.show(self.after_traceback)
        elif error and self.mode != "off":
            report = Investigation(self.sources(self._source())).conclude(error)
            if report.findings or report.internal_errors:
                latest.replace(report)
                self.show(report)
        self._want(None)
        self.after_traceback = None
