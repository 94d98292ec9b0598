"""How code that works is phrased. `python -m benchmarks.mutation.fit` counts that into phrasing.json."""

from __future__ import annotations

import json
import keyword
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

Tables = dict[str, dict[str, int]]
"""For each lead, the tokens that follow it, and in how many notebooks."""

ANY_LEAD = ""
"""Its table sums up the others."""
TOKENS_IN_A_LEAD = 4
SMOOTHING = 3
"""How many notebooks' worth of trust goes to the table of any lead."""

_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | (?P<text>"[^"]*"|'[^']*')
    | (?P<fraction>\d+\.\d*|\d+e-?\d+) | (?P<number>\b(?:[3-9]|\d\d+)\b)
    | (?:self\.)?(?P<name>[^\W\d]\w*)(?![\w=]) | \.?\w+ | \S""",
    re.VERBOSE,
)
_SPELT_OUT = frozenset(("len", "range", *keyword.kwlist))


class Phrase(NamedTuple):
    lead: str
    token: str


def phrases_in(lines: Iterable[str]) -> Counter[Phrase]:
    """Each token with those before it on its line."""
    found: Counter[Phrase] = Counter()
    for line in filter(str.strip, lines):
        tokens = ["^"] * TOKENS_IN_A_LEAD + _tokens(line) + ["$"]
        for position in range(TOKENS_IN_A_LEAD, len(tokens)):
            found[Phrase(" ".join(tokens[position - TOKENS_IN_A_LEAD : position]), tokens[position])] += 1
    return found


def _tokens(line: str) -> list[str]:
    """What authors choose freely stands as its sort: a variable's name, a text, and any number above 2."""
    tokens = []
    for match in _TOKEN.finditer(line):
        if match.lastgroup != "comment":
            tokens.append(match.lastgroup if match.lastgroup and match[0] not in _SPELT_OUT else match[0])
    return tokens


def score(phrase: Phrase) -> float:
    """The log of the chance that its lead goes on so."""
    tables = known_phrasing()
    anywhere, here = tables[ANY_LEAD], tables.get(phrase.lead, {})
    overall = (anywhere.get(phrase.token, 0) + 0.3) / _count_of_all()
    return math.log((here.get(phrase.token, 0) + SMOOTHING * overall) / (sum(here.values()) + SMOOTHING))


@cache
def _count_of_all() -> int:
    return sum(known_phrasing()[ANY_LEAD].values())


@cache
def known_phrasing() -> Tables:
    tables: Tables = json.loads(files(__package__).joinpath("phrasing.json").read_text("utf-8"))
    return tables
