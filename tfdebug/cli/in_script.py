"""A script's own process: `python -P -m tfdebug.cli.in_script JOURNAL SCRIPT [ARGUMENT...]`."""

from __future__ import annotations

import builtins
import os
import signal
import sys
import warnings
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType

from tfdebug.cli.ending import exercises_so_far, unexplained
from tfdebug.cli.results import Run, append_run
from tfdebug.cli.teachers_file import load_if_assigned
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation


def _become(path: str, arguments: list[str]) -> ModuleType:
    """Sets the process up as `python SCRIPT` would. runpy cannot, as it compiles the file itself."""
    filename = os.path.join(os.getcwd(), path)
    module = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", filename)
    vars(module).update(
        __file__=filename, __cached__=None, __loader__=loader, __builtins__=builtins, __annotations__={}
    )
    sys.argv = [path, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    return module


def _traced(plain: CodeType, investigation: Investigation, source: Source, module: ModuleType) -> CodeType:
    tree = investigation.rewrite(source, vars(module))
    with warnings.catch_warnings(action="ignore"):  # compiling the plain code gave them
        return compile(tree, plain.co_filename, "exec", dont_inherit=True) if tree else plain


def _print_as_python_would(error: BaseException) -> None:
    if not isinstance(error, SystemExit):
        below_us = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(below_us), below_us)


def run(journal: str, path: str, *arguments: str) -> None:
    # The time limit comes as an interrupt, which a shell turns off for its background jobs.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    module, process = _become(path, list(arguments)), os.getpid()
    filename, sources = str(module.__file__), Sources()
    investigation = Investigation(sources)
    error: BaseException | None = None
    try:
        load_if_assigned()
        data = Path(path).read_bytes()
        plain = compile(data, filename, "exec", dont_inherit=True)
        sources.current = sources.by_filename[filename] = Source(decode_source(data), file=path)
        exec(_traced(plain, investigation, sources.current, module), vars(module))
    except BaseException as raised:
        if os.getpid() != process:
            raise
        error = raised
    if os.getpid() != process:  # a child that the script forked
        return
    report = investigation.conclude(error)
    append_run(journal, Run(None, report, unexplained(error, report, sources), exercises_so_far()))
    if error is not None:
        _print_as_python_would(error)


if __name__ == "__main__":
    run(*sys.argv[1:])
