"""Counts how the working notebooks use ops and names, for tfdebug/diagnose/repair/usage.json."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.mutation.running import play
from benchmarks.mutation.tables import write_tables
from tfdebug.diagnose import investigation
from tfdebug.diagnose.repair import usage
from tfdebug.diagnose.repair.usage import Use, uses_of

USAGE = Path(usage.__file__).with_name("usage.json")
FEWEST_NOTEBOOKS = 3
"""An op or a word that fewer show is left out."""
FAILING_CELL = "import numpy\nnumpy.ones(2) @ numpy.ones(3)"
"""A card has all the cells before it worked out."""


def uses_in(cells: list[str]) -> set[Use]:
    found: set[Use] = set()

    def collect(case: Any, runs: Any) -> None:
        for node in case.graph.written:
            if node.ran and node.scope.root is not case.node.scope.root:
                found.update(uses_of(node, lambda each: each.fact))

    with mock.patch.object(investigation, "explain", collect):
        run = play([*cells, FAILING_CELL], "errors", lambda shell, error: found)
    return run.callback_result or set()


def counted(notebooks: Iterable[set[Use]]) -> Counter[Use]:
    counts: Counter[Use] = Counter()
    subjects: Counter[tuple[str, str]] = Counter()
    for uses in notebooks:
        counts.update(uses)
        subjects.update({use[:2] for use in uses})
    return Counter({use: count for use, count in counts.items() if subjects[use[:2]] >= FEWEST_NOTEBOOKS})


def store(counts: Counter[Use]) -> None:
    tables: dict[str, dict[str, int]] = defaultdict(dict)
    for use, count in sorted(counts.items()):
        tables[f"{use.aspect} {use.subject}"][use.pattern] = count
    write_tables(USAGE, tables)
