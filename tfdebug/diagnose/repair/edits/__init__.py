"""The kinds of edit. Each is a function that, for one expression that led to the failure, yields what to try there."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits import arguments, indices, layers, numbers, swaps, wraps
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Edit, text_of
from tfdebug.infer.graph import Node

_KINDS = (*arguments.EDITS, *swaps.EDITS, *numbers.EDITS, *indices.EDITS, *layers.EDITS, *wraps.EDITS)


def edits_for(case: Case, names: Names) -> Iterator[Edit]:
    """Nearest to the failure first."""
    tried: set[object] = set()
    for node in _suspects(case):
        if node.site in tried:
            continue
        tried.add(node.site)
        for kind in _KINDS:
            for edit in kind(case, node, names):
                key = tuple((change.node.site, change.text) for change in edit.changes)
                if key not in tried and any(change.text != text_of(change.node) for change in edit.changes):
                    tried.add(key)
                    yield edit


def _suspects(case: Case) -> Iterator[Node]:
    """What the failing op was computed from, and the tuples and calls of the user's own that passed those on."""
    for node in case.distance:
        if not node.ran or node.scope.library or not isinstance(node.site, ast.expr | ast.AugAssign):
            continue
        if node.scope.source.is_gone(node.site) or node not in case.graph.runs.get(node.site, ()):
            continue
        yield node
        parent = case.graph.parent.get(node)
        if parent and (isinstance(parent.site, ast.Tuple) or (parent.call and not parent.op)):
            yield parent
