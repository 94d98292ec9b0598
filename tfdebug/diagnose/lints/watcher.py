"""Bugs that raise nothing. Collects the warnings of a run, one for each mistake."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from tfdebug.core.report import Finding, Kind
from tfdebug.core.sources import end, start
from tfdebug.diagnose.lints.broadcasts import accidental_broadcast, is_used_as_pairs
from tfdebug.diagnose.walks import ancestors
from tfdebug.infer.graph import Node, Trace
from tfdebug.libraries import models

MOST_WARNINGS = 20

_IGNORE = re.compile(r"#\s*tfcheck\s*:\s*ignore\b", re.IGNORECASE)


Suspicion = tuple[Node, Finding]


class SilentBugs:
    """Observes each op that ran."""

    def __init__(self, trace: Trace, announce: Callable[[Node, Finding], None]) -> None:
        self._trace, self._announce = trace, announce
        self._announced: set[Kind] = set()
        self._suspected: list[Suspicion] = []
        self._untold: list[Suspicion] = []

    def __call__(self, node: Node) -> None:
        if node.verdict and node.verdict.severity == "warning":
            self._add(node, node.verdict)
        elif not node.verdict and (found := accidental_broadcast(node)):
            self._add(*found)

    def confirmed(self) -> list[Suspicion]:
        """Those that the rest of the code has not shown to be meant."""
        return [found for found in self._suspected if found[0].verdict or not is_used_as_pairs(self._trace, found[0])]

    def foresee(self, node: Node) -> None:
        if node.verdict and node.verdict.severity == "warning" and not is_ignored(node):
            self._tell(node, node.verdict)

    def turn_ended(self) -> None:
        """By now a loop's body has shown what it does with a broadcast's result."""
        pending, self._untold = self._untold, []
        for node, finding in pending:
            if not is_used_as_pairs(self._trace, node):
                self._tell(node, finding)

    def _add(self, node: Node, finding: Finding) -> None:
        if len(self._suspected) >= MOST_WARNINGS or node.scope.library or is_ignored(node):
            return
        # One mistake shows at several ops: on the same line, and in what is computed from its result.
        earlier = [other for other, found in self._suspected if found.kind is finding.kind]
        lines = {source.place for source in ancestors(node)} if earlier else set()
        if any(other.place in lines for other in earlier):
            return
        self._suspected.append((node, finding))
        if node.verdict and _may_run_long(node):
            self._tell(node, finding)
        elif _may_run_long(node):
            self._untold.append((node, finding))

    def _tell(self, node: Node, finding: Finding) -> None:
        if finding.kind not in self._announced:
            self._announced.add(finding.kind)
            self._announce(node, finding)


def _may_run_long(node: Node) -> bool:
    """Whether the op is in a loop of the user's, or in one that a library runs."""
    turn = node.turn
    while turn and not isinstance(turn.site, ast.For | ast.While):
        turn = turn.parent
    calls = (getattr(scope.call_site, "func", None) for scope in (node.scope, *node.scope.callers()))
    return turn is not None or any(getattr(call, "attr", "") in models.TRAINS for call in calls)


def is_ignored(node: Node) -> bool:
    source = node.scope.source
    statement = source.statement(node.site)
    site = node.site if hasattr(statement, "body") else statement
    return any(_IGNORE.search(source.line(line)) for line in range(start(site)[0], end(site)[0] + 1))
