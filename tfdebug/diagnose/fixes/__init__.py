"""Fixes: small edits are proposed from the history of a finding, and only those that a replay bears out are offered.

Passing the replay is not enough, since cropping the data passes too. So each proposer offers only edits that keep the
data and the intent, with a cost that says how likely it is to be what the author meant.
"""

from __future__ import annotations

import contextlib

from tfdebug.core.report import Fix
from tfdebug.diagnose.fixes import calls, layout, losses, mixups, reductions, resizing
from tfdebug.diagnose.fixes.edits import Proposal, to_fix
from tfdebug.diagnose.fixes.replay import Outcome, Replayer
from tfdebug.diagnose.walks import Case
from tfdebug.infer.graph import Node
from tfdebug.infer.semantics import NO_VERDICT

MOST_FIXES = 3
MOST_REPLAYS = 60
CLOSE_ENOUGH = 1.0
"""An alternative is offered if it costs at most this much more than the best fix."""
LONG_SHOT = 1.55
"""A proposal that costs more is offered only if every op on its way could be replayed."""
ELSEWHERE = 0.6
"""The extra cost of an edit outside the cell."""

_OPEN_CHOICES = (
    {"loss", "target"},
    {"loss", "activation", "from_logits"},
    {"shift", "size"},
    {"drop", "add"},
    {"widen", "interpolate"},
    {"reorder", "batch_first"},
)
"""Ideas between which only the author can choose. Otherwise the best fix stands alone."""

_STAND_ALONE = frozenset({"size", "batch", "list", "loss", "convert", "input", "stack"})
"""Ideas that are right even where a later line fails too. A new layout is borne out only by the lines after it."""

_PROPOSERS = [propose for kind in (resizing, layout, calls, losses, mixups, reductions) for propose in kind.PROPOSERS]


def find_fixes(case: Case) -> tuple[list[Fix], list[tuple[Node, str]]]:
    """The fixes, best first, and every expression where an edit was found to help, with the reason."""
    replayer = Replayer(case)
    accepted: list[tuple[Proposal, Outcome]] = []
    partial: list[tuple[Proposal, Outcome]] = []
    helpful: list[tuple[Node, str]] = []
    for proposal in _proposals(case)[:MOST_REPLAYS]:
        if accepted and proposal.cost > accepted[0][0].cost + CLOSE_ENOUGH:
            break
        outcome = replayer.replay(proposal)
        if not outcome.certain and proposal.cost > LONG_SHOT:
            continue
        if outcome.mends and not outcome.fails_later:
            if not accepted or proposal.idea == accepted[0][0].idea or _is_another_way(proposal, accepted[0][0]):
                helpful.append((proposal.edits[0].node, "an edit here mends it"))
            if all(_is_another_way(proposal, other) for other, _ in accepted):
                accepted.append((proposal, outcome))
        elif outcome.mends and proposal.cost <= 1 and proposal.idea.split()[0] in _STAND_ALONE:
            partial.append((proposal, outcome))
    fixes = []
    for proposal, outcome in accepted[:MOST_FIXES] or partial[:1]:
        if fix := to_fix(case.trace, proposal, checked=outcome.certain and not outcome.fails_later):
            if outcome.fails_later:
                fix.title += f" After that, {case.trace.location(outcome.fails_later)} has another problem."
            fixes.append(fix)
    return fixes, helpful or [(proposal.edits[0].node, "an edit here gets past it") for proposal, _ in partial[:1]]


def _is_another_way(proposal: Proposal, other: Proposal) -> bool:
    ideas = {proposal.idea.split()[0], other.idea.split()[0]}
    return proposal.idea != other.idea and any(ideas <= choice for choice in _OPEN_CHOICES)


def _proposals(case: Case) -> list[Proposal]:
    found: list[Proposal] = []
    for propose in _PROPOSERS:
        with contextlib.suppress(*NO_VERDICT):  # like a rule, it may meet a size or an argument that was not seen
            found += propose(case)
    distinct: dict[object, Proposal] = {}
    for proposal in sorted(found, key=lambda proposal: proposal.cost):
        if all(edit.is_editable for edit in proposal.edits):
            proposal.cost += ELSEWHERE * (proposal.edits[0].node.scope.source is not case.trace.sources.current)
            distinct.setdefault(tuple((edit.node.site, edit.text) for edit in proposal.edits), proposal)
    return sorted(distinct.values(), key=lambda proposal: proposal.cost)
