"""A comment such as `# (batch, seq)` after a line says what shape the author expects there."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable

from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.sources import end
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.scope import variable
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size

_SHAPE = re.compile(r"[(\[]([\w *+]+,[\w *+,]*)[)\]]")


def of_the_comments(case: Case, outcome: Outcome) -> Features:
    known, unedited = _expected(case)
    gain = unedited - _contradictions(known, outcome.now)
    return {"bears out a comment": gain > 0, "belies a comment": gain < 0}


@remembered
def _expected(case: Case) -> tuple[dict[Node, list[str]], int]:
    """The sizes that comments give, and how many of them the unedited code contradicts."""
    tensors = [node for node in case.graph.written if isinstance(node.fact, Tensor)]
    known = {node: sizes for node in tensors if (sizes := _commented_sizes(node))}
    return known, _contradictions(known, lambda node: node.fact)


def _commented_sizes(node: Node) -> list[str]:
    """Of the last shape in the comment, since one may read `(b, t) -> (b, t, d)`."""
    source = node.scope.source
    statement = source.parents.get(node.site)
    if not isinstance(statement, ast.Assign | ast.Return) or statement.value is not node.site:
        return []
    line, column = end(statement)
    rest = source.lines[line - 1].encode()[column:].decode().strip()
    shapes = _SHAPE.findall(rest) if rest.startswith("#") else []
    return [size.strip() for size in shapes[-1].split(",") if size.strip()] if shapes else []


def _contradictions(expected: dict[Node, list[str]], fact_of: Callable[[Node], Fact]) -> int:
    """Another number of axes, or one word or number for two sizes."""
    count = 0
    meanings: dict[str, set[int]] = defaultdict(set)
    for node, written in expected.items():
        shape = getattr(fact_of(node), "shape", None)
        if shape is None or len(shape) != len(written):
            count += 1
            continue
        for word, size in zip(written, shape, strict=True):
            meanings[word] |= {number for number in (size, _value_of(word, node, fact_of)) if number is not None}
    return count + sum(len(sizes) > 1 for sizes in meanings.values())


def _value_of(word: str, place: Node, fact_of: Callable[[Node], Fact]) -> int | None:
    if word.isdecimal():
        return int(word)
    named = variable(place, word)
    return fact_of(named) if named and is_size(fact_of(named)) else None
