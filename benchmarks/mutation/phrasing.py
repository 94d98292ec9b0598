"""Counts how the working notebooks are phrased, for tfdebug/diagnose/repair/phrasing.json."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from tfdebug.diagnose.repair import phrasing
from tfdebug.diagnose.repair.phrasing import ANY_LEAD, Phrase, Tables, phrases_in

PHRASING = Path(phrasing.__file__).with_name("phrasing.json")
FEWEST_NOTEBOOKS = 2
"""A phrase that fewer have is left out."""


def counted(notebooks: Iterable[list[str]]) -> Tables:
    counts: Counter[Phrase] = Counter()
    for cells in notebooks:
        counts.update(_phrases_of(cells))
    tables: Tables = defaultdict(Counter)
    for (lead, token), count in sorted(counts.items()):
        if count >= FEWEST_NOTEBOOKS:
            tables[lead][token] = count
            tables[ANY_LEAD][token] += count
    return dict(tables)


def without(tables: Tables, cells: list[str]) -> Tables:
    """As if that notebook had not been counted."""
    rest = dict(tables)
    for lead, token in _phrases_of(cells):
        if token in rest.get(lead, ()):
            counts = rest[lead] | {token: rest[lead][token] - 1}
            rest[lead] = {each: count for each, count in counts.items() if count >= FEWEST_NOTEBOOKS}
    return rest


def _phrases_of(cells: list[str]) -> set[Phrase]:
    return set(phrases_in("\n".join(cells).splitlines()))
