"""A thread that dies of an exception leaves Python's exit status as it is, but its file is not clean."""

from __future__ import annotations

import os
import threading
import traceback
from collections.abc import Callable

from tfdebug.cli.ending import unexplained
from tfdebug.cli.results import Failure
from tfdebug.core.report import Report
from tfdebug.core.sources import Sources
from tfdebug.diagnose.investigation import Investigation


def watch_threads(sources: Callable[[], Sources], hear: Callable[[Report, Failure | None], None]) -> None:
    """Explains each death in the thread itself, while the variables are as it left them."""
    usual_hook, process, one_at_a_time = threading.excepthook, os.getpid(), threading.Lock()
    seen: set[object] = set()

    def hook(death: threading.ExceptHookArgs) -> None:
        usual_hook(death)
        error = death.exc_value
        if error is None or isinstance(error, SystemExit) or os.getpid() != process:
            return
        path = tuple((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
        with one_at_a_time:
            if path in seen:  # the workers of a pool all die alike
                return
            seen.add(path)
            known = sources()
            report = Investigation(known).conclude(error)
            report.notes = ["This error ended a thread, and the rest of the code ran on."] if report.findings else []
            if failure := unexplained(error, report, known):
                failure.message = f"A thread died of {failure.message}"
            hear(report, failure)

    threading.excepthook = hook
