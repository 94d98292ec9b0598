"""Whether an edit leaves its line, and the ops and names that it reaches, more as they are in other people's code."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from tfdebug.core.facts import Fact
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair import phrasing, usage
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.walks import name_given
from tfdebug.infer.graph import Node

SCORE_OF_A_MIDDLING_OP = -3.0
SCALE = 3.0
"""It brings the sums to about the size of the other features."""
SCALE_OF_WORDS = 5.0


def of_the_phrasing(before: list[str], after: list[str], ways: Sequence[str]) -> Features:
    """A slip of any kind tends to leave a rare phrase, and so does an edit that only makes up for one."""
    if not ways:
        return {}
    old, new = phrasing.phrases_in(before), phrasing.phrases_in(after)
    changed, found = {"brought": new - old, "taken": old - new}, {}
    for way in ways:
        scores = [phrasing.score(phrase) / SCALE_OF_WORDS for phrase in changed[way].elements()]
        found[f"words {way} are usual"] = sum(scores) / 2
        found[f"words {way} are all usual"] = min(scores, default=0.0)
    return found


def of_the_custom(case: Case, outcome: Outcome, ops_reached: list[Node]) -> Features:
    named = [node for node in outcome.facts if name_given(node)]
    reached = {node.site: node for node in (*named, *ops_reached, case.node) if not node.scope.library}
    gains = defaultdict(list)
    unedited = _unedited_scores(case)
    for node in reached.values():
        if node not in unedited:
            unedited[node] = _scores(node, lambda each: each.fact)
        before, after = unedited[node], _scores(node, outcome.now)
        for aspect, score in after.items():
            if aspect == "op" and node is case.node:
                gains["the op at fault becomes usual"].append(score - SCORE_OF_A_MIDDLING_OP)
            elif score != before.get(aspect, score if aspect == "op" else 0.0):
                gains[f"makes each {aspect} more usual"].append(score - before.get(aspect, 0.0))
    return {name: sum(each) / math.sqrt(len(each)) / SCALE for name, each in gains.items()}


@remembered
def _unedited_scores(case: Case) -> dict[Node, dict[str, float]]:
    """It fills as edits reach nodes."""
    return {}


def _scores(node: Node, fact_of: Callable[[Node], Fact]) -> dict[str, float]:
    scores, known = defaultdict(list), usage.known_usage()
    for use in usage.uses_of(node, fact_of):
        if known.knows(use):
            scores[use.aspect].append(known.score(use))
    return {aspect: fmean(each) for aspect, each in scores.items()}
