"""Replays a repair through the cells below the one that failed. Their author meant those to run too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.facts import UNSEEN, Layer, Tensor
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.replay import Replayer
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Edit
from tfdebug.infer.graph import Link, Node

BELOW = "below: "
"""How the name of each feature starts that these cells give."""
IS_REPLAYED_BELOW = BELOW + "is replayed"
IS_NOT_REPLAYED_BELOW = BELOW + "is not replayed"
LEAVES_A_FAILURE = BELOW + "leaves a failure"
FAILS_BELOW = BELOW + "fails"


def lets_the_cells_below_run(features: Features) -> bool:
    return IS_REPLAYED_BELOW in features and not features.keys() & {FAILS_BELOW, LEAVES_A_FAILURE}


def _computed_from(sources: set[Node], nodes: Sequence[Node]) -> set[Node]:
    found = set(sources)
    for node in nodes:
        if not found.isdisjoint(node.inputs):
            found.add(node)
    return found


class CellsBelow:
    def __init__(self, case: Case, names: Names, graph: Graph) -> None:
        """The `graph` is the case's own, followed by those cells."""
        self._graph, self._first = graph, len(case.trace.nodes)
        self._replayer = Replayer(Case(graph, case.finding, case.node), names)
        data = [node for node in case.distance if isinstance(node.fact, Tensor | Layer | list) or node is case.node]
        shared = {*data, *(run for node in data for run in graph.runs.get(node.site, ()))}
        self._related = _computed_from(shared, graph.trace.nodes[min(node.id for node in shared) :])
        self._failing = {node for node in self._related if self._is_below(node) and node.failed}

    @property
    def share_data_or_code(self) -> bool:
        return any(map(self._is_below, self._related))

    def replay(self, edits: Sequence[Edit]) -> tuple[Features, Node | None]:
        """With the first step there that the edits would break."""
        outcome = self._replayer.replay([self._carried_on(edit) for edit in edits])
        if not outcome:
            return {FAILS_BELOW: 1.0}, None
        faulty = [node for node, found in outcome.later if self._is_below(node) and found.severity == "error"]
        broken = [node for node in faulty if not node.failed]
        changed = {node: fact for node, fact in outcome.facts.items() if self._is_below(node)}
        passed = [node for node, fact in changed.items() if node.link is Link.EXPRESSION and isinstance(fact, Tensor)]
        passed += filter(self._is_below, outcome.accepted)
        unmended = self._failing - {*changed, *outcome.accepted}
        found = {
            FAILS_BELOW: bool(broken),
            LEAVES_A_FAILURE: bool(unmended),
            BELOW + "mends a failure": unmended != self._failing,
            BELOW + "borne out": math.log1p(len({node.site for node in passed})),
            BELOW + "reaches": bool(changed),
            BELOW + "loses sight": any(fact is UNSEEN for fact in changed.values()),
        }
        return {name: float(value) for name, value in found.items() if value}, next(iter(broken), None)

    def _is_below(self, node: Node) -> bool:
        return node.id >= self._first

    def _carried_on(self, edit: Edit) -> Edit:
        """The reads that it gives other values were found before those cells were followed."""
        rebinds = dict(edit.rebinds)
        for read, value in edit.rebinds.items():
            for again in filter(self._is_below, self._graph.runs.get(read.site, ())):
                is_local = value.scope is read.scope
                rebinds[again] = (is_local and self._graph.run_beside(again, value.site)) or value
            later = [other for other in self._graph.reads_like(read) if other.id > read.id]
            if all(self._is_below(other) or other in edit.rebinds for other in later):
                rebinds |= dict.fromkeys(filter(self._is_below, later), value)
        return replace(edit, rebinds=rebinds)
