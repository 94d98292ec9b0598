"""Runs an answer, traced, on one trial after another."""

from __future__ import annotations

import builtins
import inspect
import traceback
from dataclasses import dataclass
from typing import Any

from IPython import get_ipython

from tfdebug.capture.hub import is_recording
from tfdebug.capture.rewrite import HUB
from tfdebug.core.report import Finding, Location, Report
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation
from tfdebug.exercises.book import Exercise, Function
from tfdebug.exercises.compare import Difference, difference
from tfdebug.exercises.draw import TRIALS


@dataclass
class Failure:
    trial: int
    arguments: dict[str, Any]
    report: Report
    difference: Difference
    at: Location | None = None

    @property
    def cause(self) -> Finding | None:
        """The finding that explains the answer's exception."""
        return next((finding for finding in self.report.findings if finding.severity == "error"), None)


def first_failure(exercise: Exercise, answer: Function) -> Failure | None:
    if is_recording():
        # The cell's own trace would show what it finds in the answer, fix included.
        getattr(builtins, HUB).stop("Tracing ended at `exercises.check`, which traces the answer itself.")
    sources = _sources(answer)
    for trial in range(TRIALS):
        expected = exercise.solution(*exercise.arguments(trial).args)
        if failure := _attempt(exercise, answer, trial, expected, sources):
            return failure
    return None


def _attempt(exercise: Exercise, answer: Function, trial: int, expected: Any, sources: Sources) -> Failure | None:
    arguments = exercise.arguments(trial)
    investigation = Investigation(sources)
    investigation.record(Source(""), {}).call_function(answer)
    try:
        result = answer(*arguments.args)
    except BaseException as error:
        report = investigation.conclude(error)
        if not isinstance(error, Exception):
            raise
        raised = Difference(f"your function raised {type(error).__name__}", [str(error)])
        return Failure(trial, arguments.arguments, report, raised, _last_line(error, sources))
    report = investigation.conclude(None)
    found = difference(result, expected)
    return Failure(trial, arguments.arguments, report, found) if found else None


def _sources(answer: Function) -> Sources:
    """The answer's own cell counts as the current one, so that a card numbers lines as the editor does."""
    shell, code = get_ipython(), getattr(inspect.unwrap(answer), "__code__", None)
    home = Sources().get(code.co_filename) if code else None
    if not shell or not home or home.file:
        return Sources()
    history = shell.history_manager
    cells = zip(history.input_hist_raw[::-1], history.input_hist_parsed[::-1], strict=True)
    raw = next((raw for raw, parsed in cells if parsed.rstrip() == home.text), home.text)
    blank_lines = raw.count("\n") - raw.lstrip().count("\n")  # IPython drops those at the top
    return Sources(Source(home.text, raw, blank_lines))


def _last_line(error: Exception, sources: Sources) -> Location | None:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if source := sources.get(frame.f_code.co_filename):
            return sources.location(source, line)
    return None
