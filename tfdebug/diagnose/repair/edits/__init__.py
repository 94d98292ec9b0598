"""The kinds of edit. Each is a function that, for one expression that led to the failure, yields what to try there."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits import (
    axes,
    collecting,
    conversions,
    defaults,
    groups,
    idioms,
    indices,
    layers,
    layouts,
    loops,
    measures,
    numbers,
    operators,
    options,
    patterns,
    reductions,
    regroupings,
    removals,
    renaming,
    results,
    shapes,
    siblings,
    steps,
    swaps,
    tables,
    unkept,
    unpacking,
    unused,
    variables,
    ways_out,
    windows,
    wraps,
)
from tfdebug.diagnose.repair.edits.twins import EditsAt, Twins
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Edit, text_of
from tfdebug.infer.graph import Node

Kinds = tuple[EditsAt, ...]

_CHANGES: Kinds = (
    *idioms.EDITS,
    *results.EDITS,
    *unpacking.EDITS,
    *ways_out.EDITS,
    *conversions.EDITS,
    *axes.EDITS,
    *options.EDITS,
    *siblings.EDITS,
    *swaps.EDITS,
    *unkept.EDITS,
    *numbers.EDITS,
    *operators.EDITS,
    *loops.EDITS,
    *windows.EDITS,
    *renaming.EDITS,
    *collecting.EDITS,
    *measures.EDITS,
    *patterns.EDITS,
    *indices.EDITS,
    *shapes.EDITS,
    *layers.EDITS,
    *tables.EDITS,
    *groups.EDITS,
    *unused.EDITS,
    *removals.EDITS,
    *wraps.EDITS,
)
_GUESSES: Kinds = (*variables.EDITS, *layouts.EDITS, *reductions.EDITS, *steps.EDITS, *regroupings.EDITS)
"""These fit almost any tensor, so there are many of them."""
HEAD_START = 3
"""For each op that the guesses have gone back, the other kinds have gone back so many."""


def edits_for(case: Case, names: Names) -> Iterator[Edit]:
    """Nearest to the failure first."""
    tried: set[object] = set()
    for edit in _all_edits(case, names):
        key = tuple((change.node.site, change.text) for change in edit.changes)
        if key not in tried and any(change.text != text_of(change.node) for change in edit.changes):
            tried.add(key)
            yield edit


def _all_edits(case: Case, names: Names) -> Iterator[Edit]:
    suspects: dict[ast.AST, tuple[Node, int]] = {}
    for node, distance in _suspects(case):
        suspects.setdefault(node.site, (node, distance))
    turns = [(distance, node, _CHANGES) for node, distance in suspects.values()]
    turns += [(distance * HEAD_START, node, _GUESSES) for node, distance in suspects.values()]
    twins = Twins(case, names, (node for node, _ in suspects.values()))
    yield from defaults.build_as_saved(case)
    yield from defaults.pass_an_argument(case)
    for _, node, kinds in sorted(turns, key=lambda turn: turn[0]):
        for kind in kinds:
            yield from twins.with_repeats(kind, node)


def _suspects(case: Case) -> Iterator[tuple[Node, int]]:
    """What the failing op was computed from, and the tuples and calls of the user's own that passed those on."""
    for node, distance in case.distance.items():
        if not node.ran or node.scope.library or not isinstance(node.site, ast.expr | ast.AugAssign):
            continue
        if node.scope.source.is_gone(node.site) or node not in case.graph.runs.get(node.site, ()):
            continue
        yield node, distance
        parent = case.graph.parent.get(node)
        if parent and (isinstance(parent.site, ast.Tuple) or (parent.call and not parent.op)):
            yield parent, distance
