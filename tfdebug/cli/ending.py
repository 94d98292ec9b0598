"""How a script or a cell ended, as its own process sees it."""

from __future__ import annotations

import sys
import traceback

from tfdebug.cli.results import Exercises, Failure, Mark
from tfdebug.core.report import Location, Report
from tfdebug.core.sources import Sources


def unexplained(error: BaseException | None, report: Report | None, sources: Sources) -> Failure | None:
    """The exception that ended a run, unless a finding explains it or it is an ordinary exit."""
    if error is None or (report and any(finding.severity == "error" for finding in report.findings)):
        return None
    if isinstance(error, SystemExit) and error.code in (None, 0):
        return None
    summary = traceback.TracebackException(type(error), error, None)
    message = error.msg if isinstance(error, SyntaxError) else str(summary).strip()
    return Failure(": ".join(filter(None, [type(error).__name__, message])), at=_innermost_line(error, sources))


def _innermost_line(error: BaseException, sources: Sources) -> Location | None:
    lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        lines.append((error.filename, error.lineno))
    for filename, line in reversed(lines):
        source = sources.get(filename)
        if source and (source.file or source is sources.current):
            return sources.location(source, line)
    return None


def exercises_so_far() -> Exercises | None:
    if book := sys.modules.get("tfdebug.exercises.book"):
        marks = [Mark(exercise.name, exercise.solved, exercise.reason) for exercise in book.counted_exercises()]
        return Exercises(sum(mark.solved for mark in marks), len(marks), marks)
    return None
