"""Checks a notebook in a kernel of its own."""

from __future__ import annotations

import logging
import os
import queue
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from tfdebug.cli.demonstrations import demonstrations
from tfdebug.cli.marks import explain_unchecked
from tfdebug.cli.notebook_file import read_notebook
from tfdebug.cli.results import Failure, FileResult, read_runs
from tfdebug.cli.time_limit import POLL_SECONDS, TimeLimit, family, kill
from tfdebug.magic.saved_notebook import PATH_FROM_JUPYTER

_WATCHER = "__import__('importlib').import_module('tfdebug.cli.in_kernel').watcher"
_LONGEST_SOCKET_PATH = 100


class _Cell(NamedTuple):
    position: int
    """Counted from 1, with Markdown cells."""
    source: str
    is_meant_to_raise: bool
    is_demonstration: bool


class _StoppedError(Exception):
    """The kernel can run no more cells."""


def check_notebook(file: str, journal: Path, limit: TimeLimit, cell_seconds: float) -> FileResult:
    try:
        cells = _code_cells(Path(file))
    except Exception as error:  # nbformat has no one type for what is wrong with a file
        return FileResult(file, stopped=Failure(f"Cannot be read as a Python notebook: {error}"))
    result, position, overdue = FileResult(file), None, set()
    try:
        with _kernel(Path(file).absolute(), journal.with_name("kernel.json"), limit) as kernel:
            for position, source, is_meant_to_raise, _ in cells:
                kernel.call(f"before({position})")
                if limit.reached:
                    break
                if not kernel.run_cell(source, cell_seconds):
                    overdue.add(position)
                kernel.call(f"after({position}, {str(journal)!r}, {is_meant_to_raise})")
                if limit.reached:
                    break
    except _StoppedError as error:
        result.stopped = Failure(str(error), position)
    result.runs = list(read_runs(journal))
    shown = {cell.position for cell in cells if cell.is_demonstration}
    for run in result.runs:
        if run.report and run.cell in shown:
            run.report.findings = [finding for finding in run.report.findings if finding.severity == "error"]
        if run.failure and run.cell in overdue:
            run.failure.message = f"Interrupted at the time limit of {cell_seconds:g} s for a cell."
    if limit.reached:
        result.stop_for_time(limit.seconds, position)
    explain_unchecked(result, {cell.position: cell.source for cell in cells})
    return result


def _code_cells(path: Path) -> list[_Cell]:
    notebook = read_notebook(path)
    language = notebook.metadata.get("kernelspec", {}).get("language") or "python"
    if "python" not in language.lower():
        raise ValueError(f"its language is {language}")
    for position, cell in enumerate(notebook.cells, start=1):
        if (kind := cell.get("cell_type")) not in ("code", "markdown", "raw"):  # to skip it might hide code
            raise ValueError(f"cell {position} has the unknown type {kind!r}")
    shown = demonstrations(notebook.cells)
    return [
        _Cell(position, cell.source, "raises-exception" in tags, position in shown)
        for position, cell in enumerate(notebook.cells, start=1)
        if cell.cell_type == "code" and cell.source.strip()
        if "skip-execution" not in (tags := cell.metadata.get("tags", ()))
    ]


class _Kernel:
    def __init__(self, manager: Any, client: Any, limit: TimeLimit) -> None:
        self._manager, self._client, self._limit = manager, client, limit

    def run_cell(self, source: str, seconds: float) -> bool:
        """False if it had to be interrupted."""
        deadline, is_in_time = time.monotonic() + seconds, True

        def interrupt_if_late() -> None:
            nonlocal is_in_time
            if is_in_time and time.monotonic() > deadline:
                is_in_time = False
                self._manager.interrupt_kernel()

        self._client.execute(source, allow_stdin=False, stop_on_error=False)
        self._reply(interrupt_if_late)
        return is_in_time

    def _reply(self, while_waiting: Callable[[], None] = lambda: None) -> dict[str, Any]:
        reply: dict[str, Any] = {}

        def has_replied() -> bool:
            try:
                reply.update(self._client.get_shell_msg(timeout=POLL_SECONDS)["content"])
            except queue.Empty:
                if not self._manager.is_alive():
                    raise _StoppedError("The kernel died, so the cells after this one did not run.") from None
                while_waiting()
            return bool(reply)

        if not self._limit.wait(has_replied, self._manager.interrupt_kernel):
            raise _StoppedError
        return reply

    def call(self, method: str) -> None:
        self._client.execute(f"{_WATCHER}.{method}", silent=True, allow_stdin=False, stop_on_error=False)
        reply = self._reply()
        if reply["status"] != "ok":
            raise _StoppedError(f"tfdebug failed in the kernel: {reply.get('ename')}: {reply.get('evalue')}")


@contextmanager
def _kernel(notebook: Path, connection_file: Path, limit: TimeLimit) -> Iterator[_Kernel]:
    """A kernel of this Python. The one that a notebook names is its author's, and may not exist or have tfdebug."""
    manager = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        connection_file=str(connection_file),
        log=logging.Logger("kernel", logging.ERROR),
    )
    # A port that was free may be taken before the kernel binds it, above all by a kernel that starts beside it.
    sockets = str(connection_file.with_name("socket"))
    if os.name == "posix" and len(os.fsencode(sockets)) <= _LONGEST_SOCKET_PATH:
        manager.transport, manager.ip = "ipc", sockets
    manager.start_kernel(
        cwd=notebook.parent,
        env={**os.environ, PATH_FROM_JUPYTER: str(notebook)},
        extra_arguments=["--HistoryManager.hist_file=:memory:"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    client, finished = manager.client(), False
    try:
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        yield _Kernel(manager, client, limit)
        finished = not limit.reached
    finally:
        client.stop_channels()
        started = family(manager.provisioner.pid) if manager.is_alive() else []
        manager.shutdown_kernel(now=not finished)
        kill(started)
