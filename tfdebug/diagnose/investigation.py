"""One run, from its first statement to its report."""

from __future__ import annotations

import ast
import copy
import traceback
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from tfdebug.capture.interrupts import is_interrupt
from tfdebug.capture.recorder import Recorder
from tfdebug.core import budget
from tfdebug.core.bindings import needed
from tfdebug.core.page import Page
from tfdebug.core.report import Finding, Report, Shape
from tfdebug.core.sources import Source, Sources, compile_quietly
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.explanation import explain
from tfdebug.diagnose.failure import attributes, device_asserts, memory, onward, postmortem
from tfdebug.diagnose.failure.indirect import IndirectFailure
from tfdebug.diagnose.failure.postmortem import Failure
from tfdebug.diagnose.flow import Flow
from tfdebug.diagnose.lints.suspicion import Suspicion
from tfdebug.diagnose.lints.watcher import SilentBugs
from tfdebug.diagnose.repair.cell_order import place_cells
from tfdebug.diagnose.unraised import judge_unraised, may_be_masked
from tfdebug.diagnose.wanted_result import require_result
from tfdebug.history import History
from tfdebug.infer.graph import Node, Scope, Trace
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import tensors_in
from tfdebug.libraries import conversions, default_device, faults
from tfdebug.libraries.device_asserts import reports_an_assert
from tfdebug.libraries.memory_errors import request_in

UNTRACED_NOTE = "This cell was not traced. With `%%tfcheck` as its first line you also get the shape flow."
OUT_OF_TIME_NOTE = f"tfdebug stopped after {budget.MOST_SECONDS} seconds, with what it knew by then."
_TOO_DEEP_NOTE = "The code is nested too deeply to follow."

_NOT_ABOUT_TENSORS = (NameError, ImportError, OSError, RecursionError, SyntaxError, ZeroDivisionError)
_ABOUT_TENSORS_ONLY_FROM_A_LIBRARY = (KeyError, AttributeError, StopIteration, UnicodeError)


def warn_of_fault(report: Report) -> None:
    cause = report.internal_errors[0].strip().splitlines()[-1]
    with warnings.catch_warnings():
        warnings.simplefilter("always")  # never an error, whatever the user's filters say
        warnings.warn(f"tfdebug failed, and your code was not affected: {cause}", RuntimeWarning, stacklevel=2)


def _takes_tensors(written: Node | None) -> bool:
    """Whether it is an op or a call on tensors or on a shape, on which earlier cells may shed light."""
    if not written or not (written.op or written.call):
        return False
    facts = [operand.fact for operand in written.operands]
    return any(any(tensors_in(fact)) or (isinstance(fact, tuple) and any(map(is_size, fact))) for fact in facts)


class Investigation:
    def __init__(
        self,
        sources: Sources,
        announce: Callable[[Finding], None] = lambda _: None,
        history: History | None = None,
        page: Page | None = None,
    ) -> None:
        """`announce` hears of a warning at once where the code may go on for long."""
        self._page = page or Page()
        self._sources, self._announce, self._history = sources, announce, history or History()
        self._interpreter = Interpreter(Trace(sources))
        self._recorder: Recorder | None = None
        self._silent: SilentBugs | None = None
        self._faults: list[str] = []
        self._first_node = 0
        self._wanted_result: tuple[Scope, Shape] | None = None

    @property
    def _trace(self) -> Trace:
        return self._interpreter.trace

    def _announce_finding(self, node: Node, finding: Finding) -> None:
        finding = copy.deepcopy(finding)
        finding.at = self._trace.location(node)
        self._announce(finding)

    def _join_the_history(self, *, has_run: bool) -> None:
        names = needed(self._sources.current.tree) if self._sources.current else frozenset()
        self._interpreter = self._history.catch_up(self._sources, names, has_run=has_run)
        self._first_node = len(self._trace.nodes)

    def record(
        self, source: Source, namespace: dict[str, Any], *, passes_data: bool = False, result: Shape | None = None
    ) -> Recorder:
        """Starts tracing. `result` is the shape that a function which is called from outside should return."""
        with budget.on_the_clock():
            self._guard(lambda: self._join_the_history(has_run=False))
        self._interpreter.let_go()
        self._silent = SilentBugs(self._trace, self._announce_finding)
        recorder = self._recorder = Recorder(self._interpreter, self._silent)
        scope = Scope(source, source.tree, namespace, passes_data=passes_data)
        if (run := self._history.running) and run.source is source:
            run.scope = scope
        if result is not None:
            self._wanted_result = scope, result
        recorder.start(scope)
        return recorder

    def rewrite(self, source: Source, namespace: dict[str, Any]) -> ast.Module | None:
        """Starts tracing, and gives the tree to run in place of the source's own. `None` if there is none."""
        rewriter = self.record(source, namespace).rewriter(source)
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
        """An interrupt passes through, and leaves nothing half done."""
        report = Report(traced=self._recorder is not None)
        try:
            if self._recorder:
                self._recorder.finish()
            with conversions.explaining(error), default_device.explaining(error), budget.on_the_clock():
                self._guard(lambda: self._fill(report, error))
        except BaseException:
            self._history.forget_graph()
            raise
        finally:
            self._interpreter.let_go()
        report.notes, report.internal_errors = (
            list(self._trace.notes),
            [*self._faults, *self._trace.internal_errors, *faults.take_untold()],
        )
        # After a failure the graph holds code that never ran, and after a stop it lacks some that did.
        if error or report.internal_errors or (self._recorder and self._recorder.stopped):
            self._history.forget_graph()
        if report.internal_errors:
            warn_of_fault(report)
        # The copy has plain integers, as the flow has, and so holds nothing of the trace.
        report.findings = copy.deepcopy(report.findings)
        return report

    def _guard(self, work: Callable[[], object]) -> None:
        try:
            work()
        except RecursionError:
            self._trace.note(_TOO_DEEP_NOTE)
        except budget.OutOfTime:
            self._trace.note(OUT_OF_TIME_NOTE)
        except Exception as error:
            if is_interrupt(error):
                raise
            self._faults.append(traceback.format_exc())

    def _fill(self, report: Report, error: BaseException | None) -> None:
        warned: list[Suspicion] = []
        recorded = self._trace.nodes[self._first_node :] if self._recorder else []
        self._guard(lambda: warned.extend(self._silent.confirmed() if self._silent else ()))
        failure = (
            self._failure(error) if isinstance(error, Exception) and not isinstance(error, _NOT_ABOUT_TENSORS) else None
        )
        trace, found, failed = self._trace, [], failure.node if failure else None
        warned = [each for each in warned if each.node is not failed and not may_be_masked(each, recorded)]
        warned += judge_unraised(trace, recorded, failed)
        if failure and failure.finding:
            failure.finding.at, failure.finding.severity = failure.at, "error"
            report.findings.append(failure.finding)
            with self._interpreter.allowing(budget.NODES_AFTER_THE_FAILURE):
                self._guard(lambda: onward.follow_the_rest(self._interpreter, failure))
            found += [(failure.node, failure.finding)] if failure.node else []
        for suspicion in warned:
            suspicion.finding.at = trace.location(suspicion.node)
            report.findings.append(suspicion.finding)
        if found or warned:
            self._history.find_edited_cells()
            self._history.compare_with(self._page)
            place_cells(self._history.runs)
            if self._wanted_result:
                require_result(self._interpreter, *self._wanted_result)
            graph = Graph(trace)
            below = cache(partial(self._graph_with_the_cells_below, failure))
            cases = [Case(graph, finding, node, page=self._page, with_the_cells_below=below) for node, finding in found]
            cases += [Case(graph, suspicion.finding, suspicion.node, suspicion, self._page) for suspicion in warned]
            for case in cases:
                how = failure.explain if isinstance(failure, IndirectFailure) and case.node is failed else explain
                self._guard(partial(how, case, self._history.runs))
        if self._recorder:
            self._add_flow(report, self._recorder, failure.written if failure else None)
        elif report.findings and trace.sources.current:
            trace.note(UNTRACED_NOTE)

    def _graph_with_the_cells_below(self, failure: Failure | None) -> Graph | None:
        failed = failure.frames[0][1] if failure and failure.frames else None
        if not failed or failed.source is not self._sources.current or failed.owner is not failed.source.tree:
            return None
        cells, longer = self._page.cells_below(failed.source), list[Trace]()
        self._guard(lambda: longer.append(onward.with_the_cells_below(self._interpreter, failed, cells)))
        return Graph(longer[0]) if longer and len(longer[0].nodes) > len(self._trace.nodes) else None

    def _failure(self, error: Exception) -> Failure | None:
        if reports_an_assert(error):  # asked first, since from then on nothing may be read from the GPU
            failure = self._failing_op(error, is_about_tensors=True)
            return failure and device_asserts.blame(error, failure, self._interpreter)
        if request := request_in(error):
            failure = self._failing_op(error, is_about_tensors=memory.may_be_for_a_shape(request))
            return failure and memory.blame(request, failure, self._trace)
        return self._failing_op(error)

    def _failing_op(self, error: Exception, *, is_about_tensors: bool = False) -> Failure | None:
        """A glance at the frames shows whether arrays are involved. Only then is all that led there worked out."""
        if self._recorder:
            return self._examine(error)
        is_pythons = isinstance(error, _ABOUT_TENSORS_ONLY_FROM_A_LIBRARY) and self._is_from_the_users_frame(error)
        if is_pythons and not attributes.may_be_about_arrays(error):
            return None
        glance = self._interpreter
        glance.glancing = True
        failure = self._examine(error)
        if not failure or (is_pythons and not failure.finding):
            return None
        if not (is_about_tensors or failure.finding or _takes_tensors(failure.written)):
            return None
        try:
            self._join_the_history(has_run=True)
            return self._examine(error)
        except (budget.OutOfTime, RecursionError) as limit:
            self._interpreter.let_go()
            self._interpreter = glance
            self._trace.note(OUT_OF_TIME_NOTE if isinstance(limit, budget.OutOfTime) else _TOO_DEEP_NOTE)
            return failure
        finally:
            glance.let_go()

    def _examine(self, error: Exception) -> Failure | None:
        with self._interpreter.allowing(budget.NODES_UP_TO_THE_FAILURE):
            return postmortem.examine(error, self._interpreter, self._recorder)

    def _is_from_the_users_frame(self, error: Exception) -> bool:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        return bool(frames and self._sources.get(frames[-1].f_code.co_filename)) and not error.__cause__

    def _add_flow(self, report: Report, recorder: Recorder, failed: Node | None) -> None:
        recorder.count_turns()
        flow = Flow(self._trace, self._first_node, failed, recorder.layer_watches.calls())
        report.steps = flow.steps()
        for operand in (operand for finding in report.findings for operand in finding.operands):
            operand.axis_ids = flow.axes.ids(operand.shape or (), None)
        report.axes = flow.axes.all
        traced, turns = recorder.sampling()
        if traced < turns:
            self._trace.note(
                f"Loops and repeated calls were sampled: {traced:,} of {turns:,} turns and calls were traced."
            )
