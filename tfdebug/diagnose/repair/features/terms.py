"""What the groups of features share."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import Edit, spliced
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import tensors_in

Features = dict[str, float]
MOST_OPS_READ = 60


def elements(tensor: Tensor) -> int:
    return math.prod(size or 2 for size in tensor.shape)


def ops_reached(case: Case, outcome: Outcome) -> list[Node]:
    """Those that are given something else now. A method's call takes its object by way of the attribute."""
    found: list[Node] = []
    for changed in list(outcome.facts)[: 4 * MOST_OPS_READ]:
        found.append(changed)
        for user in case.graph.users[changed][:MOST_OPS_READ]:
            found += [user] if user.op else case.graph.users[user][:1]
    return [node for node in dict.fromkeys(found) if node.op]


def lines_before_and_after(edit: Edit) -> tuple[list[str], list[str]]:
    """Those that an edit changes in its own statement."""
    source = edit.node.scope.source
    statement = source.statement(edit.node.site)
    parts = {change.node.site: change.text for change in edit.changes if change.node.scope.source is source}
    parts = {site: text for site, text in parts.items() if source.statement(site) is statement}
    first = min((getattr(site, "lineno", 1) for site in parts), default=1)
    lines = source.lines[first - 1 : max((getattr(site, "end_lineno", 0) for site in parts), default=0)]
    return lines, spliced(lines, parts, (first, 0)).split("\n")


def batch_axes(case: Case, facts: Sequence[Fact]) -> int:
    tensors = [tensor for fact in facts for tensor in tensors_in(fact)]
    return sum(tensor.rank > 0 and case.graph.axes.role(tensor.shape[0]) == "batch" for tensor in tensors)
