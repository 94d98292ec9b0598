"""One run, from its first statement to its report."""

from __future__ import annotations

import ast
import copy
import traceback
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfdebug.capture.recorder import Recorder
from tfdebug.core.report import Finding, Report
from tfdebug.core.sources import Source, Sources, compile_quietly
from tfdebug.diagnose.failure import postmortem
from tfdebug.diagnose.fixes import find_fixes
from tfdebug.diagnose.flow import Flow
from tfdebug.diagnose.lints.watcher import SilentBugs
from tfdebug.diagnose.origins import rank_origins
from tfdebug.diagnose.story import story
from tfdebug.diagnose.walks import Case
from tfdebug.infer.graph import Node, Scope, Trace
from tfdebug.infer.recall import Recaller
from tfdebug.libraries import faults

UNTRACED_NOTE = "This cell was not traced. With `%%tfcheck` as its first line you also get the shape flow."

_NOT_ABOUT_TENSORS = (NameError, ImportError, MemoryError, OSError, RecursionError, SyntaxError)


def warn_of_fault(report: Report) -> None:
    cause = report.internal_errors[0].strip().splitlines()[-1]
    with warnings.catch_warnings():
        warnings.simplefilter("always")  # never an error, whatever the user's filters say
        warnings.warn(f"tfdebug failed, and your code was not affected: {cause}", RuntimeWarning, stacklevel=2)


class Investigation:
    def __init__(self, sources: Sources, announce: Callable[[Finding], None] = lambda _: None) -> None:
        """`announce` hears of a warning at once where the code may go on for long."""
        self._trace, self._announce = Trace(sources), announce
        self._silent = SilentBugs(self._trace, self._announce_case)
        self._recorder: Recorder | None = None

    def _announce_case(self, case: Case) -> None:
        finding = copy.deepcopy(case.finding)
        finding.at = self._trace.location(case.node)
        self._announce(finding)

    def record(self, source: Source, namespace: dict[str, Any], names: Iterable[str] = ()) -> Recorder:
        """Starts tracing. `names` are the variables whose history in earlier cells is of interest."""
        recorder = self._recorder = Recorder(self._trace, self._silent)
        self._guard(recorder.evaluator.recall, self._trace.sources.earlier, namespace, names)
        recorder.start(Scope(source, source.tree, namespace))
        return recorder

    def rewrite(self, source: Source, namespace: dict[str, Any], names: Iterable[str] = ()) -> ast.Module | None:
        """Starts tracing, and gives the tree to run in place of the source's own. `None` if there is none."""
        rewriter = self.record(source, namespace, names).rewriter(source)
        try:
            tree = rewriter.module(source.tree)
            compile_quietly(tree.body)
        except SyntaxError:  # the user's own, which Python is about to report
            return None
        except RecursionError:
            self._trace.note("An expression is nested too deeply to trace. The code ran as written.")
            return None
        return tree

    def conclude(self, error: BaseException | None) -> Report:
        report = Report(traced=self._recorder is not None)
        if self._recorder:
            self._recorder.finish()
        self._guard(self._fill, report, error)
        for scope in {node.scope for node in self._trace.nodes}:
            for holder in (scope, *scope.callers()):
                holder.variables = {}  # the trace has cycles, so its tensors would wait for the garbage collector
        report.notes, report.internal_errors = self._trace.notes, self._trace.internal_errors + faults.take_untold()
        if report.internal_errors:
            warn_of_fault(report)
        return copy.deepcopy(report)  # the copy has plain integers, and so holds nothing of the trace

    def _guard(self, work: Callable[..., object], *args: Any) -> None:
        try:
            work(*args)
        except Exception:
            self._trace.internal_errors.append(traceback.format_exc())

    def _fill(self, report: Report, error: BaseException | None) -> None:
        trace, recorder = self._trace, self._recorder
        warned = list(self._silent.cases)
        evaluator = recorder.evaluator if recorder else Recaller(trace, lambda _: None)
        evaluator.observer = lambda _: None
        failure = None
        if isinstance(error, Exception) and not isinstance(error, _NOT_ABOUT_TENSORS):
            failure = postmortem.examine(error, evaluator, recorder)
        evaluator.alive = {}
        if failure and failure.finding:
            failure.finding.at, failure.finding.severity = failure.at, "error"
            report.findings.append(failure.finding)
            if failure.node:
                self._guard(_explain, Case(trace, failure.finding, failure.node))
        for case in warned:
            case.finding.at = trace.location(case.node)
            report.findings.append(case.finding)
            self._guard(_explain, case)
        failed = failure.written if failure else None
        if recorder:
            self._add_flow(report, trace.nodes, failed)
            traced, turns = recorder.sampling()
            if traced < turns:
                trace.note(
                    f"Loops and repeated calls were sampled: {traced:,} of {turns:,} turns and calls were traced."
                )
        elif report.findings and trace.sources.current:
            trace.note(UNTRACED_NOTE)

    def _add_flow(self, report: Report, nodes: Sequence[Node], failed: Node | None) -> None:
        assert self._recorder
        self._recorder.sampling()
        flow = Flow(self._trace, failed)
        report.steps = flow.steps(nodes)
        for operand in (operand for finding in report.findings for operand in finding.operands):
            operand.axis_ids = flow.axes.ids(operand.shape or (), None)
        report.axes = flow.axes.all


def _explain(case: Case) -> None:
    case.finding.story = story(case)
    case.finding.fixes, edited = find_fixes(case)
    case.finding.origins = rank_origins(case, edited)
