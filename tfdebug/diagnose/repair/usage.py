"""How ops and names are used in code that works. `python -m benchmarks.mutation.fit` counts that into usage.json."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.repair.scope import words
from tfdebug.diagnose.walks import name_given, tensor_arguments
from tfdebug.infer.graph import Node

MOST_OPERANDS = 3
SMOOTHING = 3
"""How many notebooks' worth of trust goes to the overall counts, and not to those of one op or word."""


class Use(NamedTuple):
    aspect: str
    """`op`, or a name's `shape` or `dtype`."""
    subject: str
    """The op, or one word of the name."""
    pattern: str
    """As `ab bc ac` for a product of two matrices, `n1` for a column, or `int`."""


def uses_of(node: Node, fact_of: Callable[[Node], Fact]) -> Iterator[Use]:
    result = fact_of(node)
    given = [fact_of(operand) for operand in tensor_arguments(node)[:MOST_OPERANDS]] if node.op else []
    if node.op and given and all(isinstance(fact, Tensor) for fact in given):
        yield Use("op", node.op, _lettered([*given, result] if isinstance(result, Tensor) else given))
    if isinstance(result, Tensor):
        for word in dict.fromkeys(words((name_given(node) or "").removeprefix("self."))):
            yield Use("shape", word, "".join("1" if size == 1 else "n" for size in result.shape))
            yield Use("dtype", word, (result.dtype or "")[:3])


def _lettered(tensors: list[Tensor]) -> str:
    """Equal sizes get one letter."""
    letters: dict[int | None, str] = {1: "1"}
    for tensor in tensors:
        for size in tensor.shape:
            letters.setdefault(size, chr(ord("a") + len(letters) - 1))
    return " ".join("".join(letters[size] for size in tensor.shape) for tensor in tensors)


class Usage:
    def __init__(self, counts: Mapping[Use, int]) -> None:
        """`counts` has the number of notebooks that show each use."""
        self._counts = counts
        self._of_aspect: Counter[str] = Counter()
        self._of_subject: Counter[tuple[str, str]] = Counter()
        self._of_pattern: Counter[tuple[str, str]] = Counter()
        for (aspect, subject, pattern), count in counts.items():
            self._of_aspect[aspect] += count
            self._of_subject[aspect, subject] += count
            self._of_pattern[aspect, pattern] += count

    def knows(self, use: Use) -> bool:
        """An op that too few notebooks show is neither usual nor unusual in any shape."""
        return use.aspect != "op" or use[:2] in self._of_subject

    def score(self, use: Use) -> float:
        """The log of its chance. For a name that is taken against any name's, so that a new word scores 0."""
        overall = (self._of_pattern[use.aspect, use.pattern] + 0.3) / (self._of_aspect[use.aspect] + 1)
        chance = (self._counts.get(use, 0) + SMOOTHING * overall) / (self._of_subject[use[:2]] + SMOOTHING)
        return math.log(chance if use.aspect == "op" else chance / overall)


@cache
def known_usage() -> Usage:
    return Usage(stored_counts())


@cache
def stored_counts() -> dict[Use, int]:
    stored = json.loads(files(__package__).joinpath("usage.json").read_text("utf-8"))
    counts: dict[Use, int] = {}
    for key, patterns in stored.items():
        aspect, _, subject = key.partition(" ")
        counts |= {Use(aspect, subject, pattern): count for pattern, count in patterns.items()}
    return counts
