"""Chooses the repairs that are sure enough to offer. Those that do the same thing count as one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfdebug.diagnose.repair.below import IS_REPLAYED_BELOW, lets_the_cells_below_run
from tfdebug.diagnose.repair.edits.reductions import CROPS
from tfdebug.diagnose.repair.outcome import Repair

MOST_FIXES = 3
SURE_ENOUGH = 0.5
"""Below this chance that the first fix does what the author meant, the card gives advice in its place."""
WORTH_A_MENTION = 0.12
WORTH_A_GUESS = 0.2
CLOSE = 0.75


class Choice(NamedTuple):
    fixes: list[Repair]
    guesses: list[Repair]
    """Where none is sure enough: those that are worth naming all the same."""


def choose(repairs: Sequence[Repair]) -> Choice:
    """`repairs` have the likeliest first, which stands for all with its effect.

    Another takes its place that is checked and comes close, or that alone lets the cells below run.
    """
    chances: dict[object, float] = {}
    best: dict[object, Repair] = {}
    for repair in repairs:
        chances[repair.effect] = chances.get(repair.effect, 0.0) + repair.probability
        leader = best.setdefault(repair.effect, repair)
        is_better_checked = repair.checked and not leader.checked and repair.probability > CLOSE * leader.probability
        if is_better_checked or (lets_the_cells_below_run(repair.features) and _holds_them_up(leader)):
            best[repair.effect] = repair
    ranked = sorted(chances, key=lambda effect: -chances[effect])[:MOST_FIXES]
    likely = [best[effect] for effect in ranked if chances[effect] >= _worth_a_mention(best[effect])]
    # Where the rule names two ways out, as another loss or other targets, either is right.
    asked_for = [repair.effect for repair in likely if repair.features.get("asked for")]
    right = asked_for if ranked and ranked[0] in asked_for else ranked[:1]
    if likely and sum(chances[effect] for effect in right) >= SURE_ENOUGH:
        return Choice([likely[0], *filter(_hides_nothing, likely[1:])], [])
    guesses = [repair for repair in likely if chances[repair.effect] >= WORTH_A_GUESS]
    return Choice([], [repair for repair in guesses if repair.checked and _hides_nothing(repair)])


def _worth_a_mention(repair: Repair) -> float:
    return WORTH_A_MENTION / 2 if repair.features.get("asked for") else WORTH_A_MENTION


def _holds_them_up(repair: Repair) -> bool:
    return IS_REPLAYED_BELOW in repair.features and not lets_the_cells_below_run(repair.features)


def _hides_nothing(repair: Repair) -> bool:
    """To leave out data, or to pair all with all, gets past most failures. So that is named only if sure enough."""
    pairs_all = repair.features.get("pairs all with all", 0) > 0 and "asked for" not in repair.features
    if pairs_all and "nothing bears it out" in repair.features:
        return False
    return not any(edit.kind in CROPS for edit in repair.edits)
