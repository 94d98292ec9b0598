"""Runs a notebook's cells in a real IPython shell, in a forked process. Needs Linux."""

import ast
import contextlib
import gc
import importlib
import json
import multiprocessing
import os
import random
import re
import resource
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from benchmarks.mutation.digests import Digest, digests_of
from benchmarks.mutation.notebooks import Place
from tfdebug.libraries import registry
from tfdebug.magic.saved_notebook import PATH_FROM_JUPYTER

Json = dict[str, Any]
Mode = Literal["plain", "errors", "on"]  # without tfdebug, after `%load_ext tfdebug`, and under `%tfcheck on`
AfterFailure = Callable[[InteractiveShell, BaseException], Any]

# A slip can make a loop endless, or broadcast two vectors into a matrix that fills the memory.
CPU_SECONDS = 30
WALL_SECONDS = 240
EXTRA_BYTES = 8 << 30
NOTEBOOK = ".notebook.ipynb"
LOST = "lost"  # the error of a run that passed a limit, or whose process died


@dataclass
class Run:
    error: str | None = None  # the exception's class
    message: str = ""
    failed_cell: int = 0
    crashed_at: Place | None = None  # the innermost line of the traceback that is in a cell
    findings: list[Json] = field(default_factory=list)  # as in the report, with the cell that ran under "in"
    faults: list[str] = field(default_factory=list)  # tfdebug's internal errors
    cards: str = ""
    values: dict[str, Digest] = field(default_factory=dict)  # of a run that reached the end
    hook_ms: float = 0.0  # spent in the `post_run_cell` hooks of the failing cell
    hook_cpu_ms: float = 0.0  # the same in processor time, which a busy machine does not inflate
    callback_result: Any = None


def preload(notebooks: Iterable[list[str]]) -> None:
    """Call before the first run. Imports once what every forked run would import again."""
    for cells in notebooks:
        for cell in cells:
            for statement in ast.parse(cell).body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    with contextlib.suppress(Exception):  # the notebook's own run reports it
                        exec(ast.unparse(statement), {})
    if "torch" in sys.modules:
        importlib.import_module("torch._dynamo")  # the first optimizer imports it, which takes seconds
    importlib.import_module("tfdebug.magic")
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}})
    InteractiveShell.instance(config=config)
    registry.index()  # a kernel loads the adapters once, at its first array
    gc.freeze()  # or each child's collector would touch, and so copy, every page


def play(cells: list[str], mode: Mode, after_failure: AfterFailure | None = None, saved: Sequence[str] = ()) -> Run:
    """Runs the cells up to the first error, in a process and a folder of their own.

    `after_failure(shell, exception)` is called in that process, after the failing cell and its card. What it returns
    is pickled, and comes back as `callback_result`. If it raises, so does this. `saved` are the cells of the notebook's
    file, of which the process is told as Jupyter tells a kernel.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    answer: Run | str = Run(error=LOST)
    with tempfile.TemporaryDirectory() as folder, receiver:
        _save(saved, Path(folder, NOTEBOOK))
        arguments = (cells, mode, after_failure, folder, sender)
        process = multiprocessing.get_context("fork").Process(target=_child, args=arguments)
        process.start()
        sender.close()
        try:
            with contextlib.suppress(EOFError):
                if receiver.poll(WALL_SECONDS):
                    answer = receiver.recv()
        finally:
            process.kill()
            process.join()
    if isinstance(answer, str):
        raise RuntimeError(f"the forked run failed outside the notebook:\n{answer}")
    return answer


def _save(cells: Sequence[str], file: Path) -> None:
    file.write_text(json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}))


def _child(cells: list[str], mode: Mode, after_failure: AfterFailure | None, folder: str, sender: Connection) -> None:
    try:
        _confine(folder)
        sender.send(_run_cells(cells, mode, after_failure))
    except MemoryError:
        sender.send(Run(error=LOST))
    except Exception:
        sender.send(traceback.format_exc())
    os._exit(0)


def _confine(folder: str) -> None:
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + EXTRA_BYTES, mapped + EXTRA_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.chdir(folder)
    os.environ[PATH_FROM_JUPYTER] = str(Path(folder, NOTEBOOK))


class _Stopwatch:
    def __init__(self) -> None:
        self.restart()

    def restart(self, result: object = None) -> None:
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def milliseconds(self) -> tuple[float, float]:
        return 1000 * (time.perf_counter() - self._wall), 1000 * (time.process_time() - self._cpu)


def _run_cells(cells: list[str], mode: Mode, after_failure: AfterFailure | None) -> Run:
    shell = InteractiveShell.instance()
    stopwatch = _Stopwatch()
    shell.events.register("post_run_cell", stopwatch.restart)  # before tfdebug's hooks, so that it is called first
    if mode != "plain":
        shell.run_cell("%load_ext tfdebug\n" + ("%tfcheck on" if mode == "on" else "")).raise_error()
    _seed_everything()
    shell.execution_count = 1

    run, last_report = Run(), None
    for number, cell in enumerate(cells, 1):
        with capture_output() as captured:
            result = shell.run_cell(cell, store_history=True)
            hook_times = stopwatch.milliseconds()
        if mode != "plain" and (report := sys.modules["tfdebug"].last_report().to_dict()) != last_report:
            last_report = report
            run.findings += [{**finding, "in": number} for finding in report["findings"]]
            run.faults += report["internal_errors"]
            if report["findings"]:
                run.cards += "\n".join(output.data.get("text/plain", "") for output in captured.outputs)
        error = result.error_before_exec or result.error_in_exec
        if error is not None:
            run.error, run.message = type(error).__name__, str(error).strip()[:200]
            run.failed_cell, run.crashed_at = number, _crashing_line(error)
            run.hook_ms, run.hook_cpu_ms = hook_times
            if after_failure:
                run.callback_result = after_failure(shell, error)
            return run
    run.values = digests_of(shell.user_ns)
    return run


def _seed_everything() -> None:
    random.seed(0)
    np.random.seed(0)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)
    if "keras" in sys.modules:
        sys.modules["keras"].utils.set_random_seed(0)


def _crashing_line(error: BaseException) -> Place | None:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if cell := re.match(r"<ipython-input-(\d+)", frame.filename):
            return int(cell[1]), frame.lineno or 0
    return None
