"""Checks a script in a process of its own."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tfdebug.cli.results import Failure, FileResult, read_runs, threads_journal
from tfdebug.cli.time_limit import POLL_SECONDS, TimeLimit, family, kill

CAN_SEND_INTERRUPT = sys.platform != "win32"
"""On Windows `os.kill` ends a process at once, so there the script watches for a file, and interrupts itself."""


def check_script(
    file: str, arguments: Sequence[str], journal: Path, limit: TimeLimit, stdout: int | None, stderr: int | None
) -> FileResult:
    stop_file, deaths = journal.with_name("stop"), Path(threads_journal(str(journal)))
    deaths.touch()
    command = [sys.executable, "-P", "-m", "tfdebug.cli.in_script", str(journal)]
    command += ["" if CAN_SEND_INTERRUPT else str(stop_file), file, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
    started = []

    def has_ended() -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
        return process.returncode is not None

    def interrupt() -> None:
        started.extend(family(process.pid))  # once the script has ended, nothing leads to its children
        if CAN_SEND_INTERRUPT:
            os.kill(process.pid, signal.SIGINT)
        else:
            stop_file.touch()

    try:
        limit.wait(has_ended, interrupt)
    finally:
        kill(started + (family(process.pid) if process.returncode is None else []))
        process.wait()
    result = FileResult(file, list(read_runs(journal)))
    if limit.reached:
        result.stop_for_time(limit.seconds, None)
    elif process.returncode < 0:
        result.stopped = Failure(f"The process was ended by a signal: {signal.strsignal(-process.returncode)}.")
    elif process.returncode or not result.runs:
        result.stopped = Failure(f"The process ended abruptly, with status {process.returncode}.")
    for death in read_runs(deaths):
        death.exercises = result.exercises
        result.runs.append(death)
    return result
