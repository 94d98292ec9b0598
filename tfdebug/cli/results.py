"""What checking a file found, and the journal in which the file's own process leaves it."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from tfdebug.core.report import Location, Report


class Status(IntEnum):
    """The exit status. That of several files is the highest."""

    CLEAN = 0
    FINDINGS = 1
    FAILED = 2


@dataclass
class Failure:
    """Something that went wrong, and that no finding explains."""

    message: str
    cell: int | None = None
    at: Location | None = None
    follows: int | None = None
    """The cell whose finding is the cause: it stopped before it defined a name that this one uses."""


@dataclass
class Mark:
    name: str
    solved: bool = False
    reason: str | None = None
    """Why it is not solved."""


@dataclass
class Exercises:
    solved: int
    total: int
    results: list[Mark]


@dataclass
class Run:
    """A script, or one cell."""

    cell: int | None
    report: Report | None
    failure: Failure | None
    exercises: Exercises | None
    """The marks so far, if the file uses exercises."""


@dataclass
class FileResult:
    file: str
    runs: list[Run] = field(default_factory=list)
    stopped: Failure | None = None
    """Why the file did not run to its end, where its own process could not say."""
    assigned: Exercises | None = None
    """The teacher's exercises, all unsolved, for a file that did not get far enough to report on them."""

    @property
    def reports(self) -> list[tuple[int | None, Report]]:
        return [(run.cell, run.report) for run in self.runs if run.report]

    @property
    def failures(self) -> list[Failure]:
        return list(filter(None, [*(run.failure for run in self.runs), self.stopped]))

    @property
    def finding_count(self) -> int:
        return sum(len(report.findings) for _, report in self.reports)

    @property
    def exercises(self) -> Exercises | None:
        reported = self.runs[-1].exercises if self.runs else None
        return reported or self.assigned

    @property
    def status(self) -> Status:
        if any(failure.follows is None for failure in self.failures):
            return Status.FAILED
        return Status.FINDINGS if self.finding_count else Status.CLEAN

    def stop_for_time(self, seconds: float, cell: int | None) -> None:
        """The time limit takes the place of the interrupt that it caused, and keeps its line."""
        message = f"Stopped at the time limit of {seconds:g} s. Allow more with --timeout SECONDS."
        self.stopped = Failure(message, cell)
        for run in self.runs:
            if run.cell == cell and run.failure:
                self.stopped.at, run.failure = run.failure.at, None


def append_run(journal: str, run: Run) -> None:
    """Each run is written as it ends, so that a later crash loses none."""
    with open(journal, "ab") as file:
        file.write(pickle.dumps(run))


def threads_journal(journal: str) -> str:
    """A script's threads have a journal of their own, since they may end before it or after it."""
    return f"{journal}-threads"


def read_runs(journal: Path) -> Iterator[Run]:
    with journal.open("rb") as file:
        while True:
            try:
                yield pickle.load(file)
            except (EOFError, pickle.UnpicklingError):  # the end, or a run cut short by a kill
                return
