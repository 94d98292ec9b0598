"""Chooses the repairs that are sure enough to offer. Those that do the same thing count as one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfdebug.core.facts import Fact, Layer
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.search import Repair
from tfdebug.infer.sizes import shapes_in, tensors_in

MOST_FIXES = 3
SURE_ENOUGH = 0.45
"""Below this chance that the first fix does what the author meant, the card gives advice in its place."""
WORTH_A_MENTION = 0.12

_KINDS_BY_MEANS = {
    "reshapes": (
        "flatten",
        "flatten samples",
        "merge leading",
        "unflatten",
        "shape back",
        "remove reshape",
        "free size",
    ),
    "reorders": ("transpose", "reorder", "other order", "remove reorder"),
    "indexes": ("index on other axis", "index on last axis", "swap indices"),
    "encodes": ("class ids", "one-hot", "remove encoding"),
    "converts": ("cast", "remove cast", "other type"),
    "renumbers": ("renumber",),
    "swaps": ("swap operands", "swap targets"),
    "takes one": ("take one",),
    "adds a layer": ("add layer",),
}
_MEANS = {kind: means for means, kinds in _KINDS_BY_MEANS.items() for kind in kinds}
_USES_OTHER_DATA = ("other variable", "swap operands", "swap targets", "swap factors")


class Choice(NamedTuple):
    fixes: list[Repair]
    guesses: list[Repair]
    """Where none is sure enough: those that are worth naming all the same."""


def choose(case: Case, repairs: Sequence[Repair]) -> Choice:
    """`repairs` have the likeliest first, which stands for all with its effect."""
    chances: dict[object, float] = {}
    best: dict[object, Repair] = {}
    for repair in repairs:
        effect = effect_of(case, repair)
        chances[effect] = chances.get(effect, 0.0) + repair.probability
        best.setdefault(effect, repair)
    ranked = sorted(chances, key=lambda effect: -chances[effect])[:MOST_FIXES]
    likely = [best[effect] for effect in ranked if chances[effect] >= WORTH_A_MENTION]
    if likely and chances[ranked[0]] >= SURE_ENOUGH:
        return Choice(likely, [])
    return Choice([], [repair for repair in likely if repair.checked])


def effect_of(case: Case, repair: Repair) -> object:
    """The same for repairs that give the failing op the same numbers, wherever they are made."""
    edit, outcome = repair.edits[0], repair.outcome
    if _moves_only_axes_of_size_1(case, repair):
        return "size 1", bool(outcome.later), _without_ones(outcome.now(case.node))
    tensors = [tensor for source in case.node.inputs for tensor in tensors_in(outcome.now(source))]
    given = bool(outcome.later), *((tensor.shape, tensor.dtype) for tensor in tensors)
    if edit.kind in ("add option", "other option"):
        return edit.node.place, edit.title.partition("=")[0], given
    means = _MEANS.get(edit.kind)
    if edit.traits.get("size of a reshape"):
        means = "reshapes"
    elif edit.traits.get("of a new tensor"):  # a tensor made the other way round is its transpose
        means = "reorders"
    elif edit.kind in ("other size", "other entry of a shape"):
        layers = [fact.config for source in case.node.inputs if isinstance(fact := outcome.now(source), Layer)]
        return "resizes", given, repr(layers)
    return (means, given) if means else repair


def _moves_only_axes_of_size_1(case: Case, repair: Repair) -> bool:
    facts = repair.outcome.facts
    changed = [(node.fact, facts[node]) for node in facts if node in case.distance and node is not case.node]
    if repair.edits[0].kind in _USES_OTHER_DATA or all(shapes_in(old) == shapes_in(new) for old, new in changed):
        return False
    return all(_without_ones(old) == _without_ones(new) for old, new in changed)


def _without_ones(fact: Fact) -> tuple[object, ...]:
    return tuple(tuple(size for size in tensor.shape if size != 1) for tensor in tensors_in(fact))
