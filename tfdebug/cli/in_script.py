"""A script's own process: `python -P -m tfdebug.cli.in_script JOURNAL STOP_FILE SCRIPT [ARGUMENT...]`."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import warnings
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType

from tfdebug.cli.ending import exercises_so_far, unexplained
from tfdebug.cli.program import NoModuleError, become
from tfdebug.cli.results import Failure, Run, append_run, threads_journal
from tfdebug.cli.teachers_file import load_if_assigned
from tfdebug.cli.threads import watch_threads
from tfdebug.core.report import Report
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation

_TESTS_NOTE = "Only the tests that this file calls itself were checked. To check them all, run `pytest --tfcheck`."
_POLL_SECONDS = 0.2


def _traced(plain: CodeType, investigation: Investigation, source: Source, module: ModuleType) -> CodeType:
    tree = investigation.rewrite(source, vars(module))
    with warnings.catch_warnings(action="ignore"):  # compiling the plain code gave them
        return compile(tree, plain.co_filename, "exec", dont_inherit=True) if tree else plain


def _print_as_python_would(error: BaseException) -> None:
    if not isinstance(error, SystemExit):
        below_us = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(below_us), below_us)


def _interrupt_when_asked(stop_file: Path) -> None:
    while not stop_file.exists():
        time.sleep(_POLL_SECONDS)
    signal.raise_signal(signal.SIGINT)


def _is_a_test_file(source: Source | None) -> bool:
    name = Path(source.file).stem if source and source.file else ""
    return name.startswith("test_") or name.endswith("_test")


def run(journal: str, stop_file: str, name: str, *arguments: str) -> None:
    """`stop_file` is empty where the time limit comes as a signal. Elsewhere it is a file that appears."""
    # A shell turns interrupts off for its background jobs.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if stop_file:
        threading.Thread(target=_interrupt_when_asked, args=[Path(stop_file)], daemon=True).start()

    def record_thread(report: Report, failure: Failure | None) -> None:
        append_run(threads_journal(journal), Run(None, report, failure, None))

    process, sources = os.getpid(), Sources()
    watch_threads(lambda: Sources(sources.current), record_thread)
    investigation = Investigation(sources)
    error: BaseException | None = None
    try:
        module, path = become(name, list(arguments))
        load_if_assigned()
        filename = str(module.__file__)
        data = Path(filename).read_bytes()
        plain = compile(data, filename, "exec", dont_inherit=True)
        sources.current = sources.by_filename[filename] = Source(decode_source(data), file=path)
        exec(_traced(plain, investigation, sources.current, module), vars(module))
    except NoModuleError as missing:
        append_run(journal, Run(None, None, Failure(f"Cannot be run: {missing}."), None))
        return
    except BaseException as raised:
        if os.getpid() != process:
            raise
        error = raised
    if os.getpid() != process:  # a child that the script forked
        return
    report = investigation.conclude(error)
    if _is_a_test_file(sources.current):
        report.notes.append(_TESTS_NOTE)
    append_run(journal, Run(None, report, unexplained(error, report, sources), exercises_so_far()))
    if error is not None:
        _print_as_python_would(error)


if __name__ == "__main__":
    run(*sys.argv[1:])
