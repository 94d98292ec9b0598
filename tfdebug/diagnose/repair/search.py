"""Tries the edits, keeps those that a replay bears out, and says how likely each is to be what the author meant."""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections.abc import Iterator, Sequence

from tfdebug.core.errors import ShapeError
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.below import IS_NOT_REPLAYED_BELOW, IS_REPLAYED_BELOW, LEAVES_A_FAILURE, CellsBelow
from tfdebug.diagnose.repair.cost import probabilities
from tfdebug.diagnose.repair.edits import edits_for
from tfdebug.diagnose.repair.effects import effect_of, is_beside_the_point
from tfdebug.diagnose.repair.features import features, features_before_replay
from tfdebug.diagnose.repair.features.rivals import of_the_rivals
from tfdebug.diagnose.repair.outcome import Outcome, Repair
from tfdebug.diagnose.repair.pieces import infer_pieces
from tfdebug.diagnose.repair.replay import Replayer
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Edit, text_of, together
from tfdebug.diagnose.walks import ancestors
from tfdebug.infer.evaluator import named
from tfdebug.infer.graph import Node

MOST_STEPS = 5_000
"""Nodes worked out in finding the edits that mend the op, and as many again in following those through the rest.

Being a count, it gives the same card on any machine.
"""
MOST_EDITS = 400
"""The nearest come first. For under one slip in a thousand does the right edit come later."""
MOST_STEPS_FOR_A_SECOND_EDIT = 500
MOST_FIRST_EDITS = 4
"""Of those that mend the op but fail later, so many are given a second edit."""
WORTH_A_SECOND_EDIT = 0.005
MOST_REPLAYED_BELOW = 10

_MEND_A_TYPE = ("cast", "remove cast")
_MEND_A_SHAPE = ("add axis", "drop axis", "reorder", "flatten samples")


def search(case: Case, names: Names, given: Sequence[Edit] = ()) -> list[Repair]:
    """The likeliest first. `given` are edits that each repair comes on top of."""
    infer_pieces(case)
    repairs = _ranked(_survivors(case, names, given, MOST_STEPS))
    unfinished = [repair for repair in repairs if repair.outcome.later]
    for repair in unfinished[:MOST_FIRST_EDITS]:
        if repair.probability > WORTH_A_SECOND_EDIT and (both := _second_edit(case, names, given, repair)):
            repairs[repairs.index(repair)] = both
    if repairs and (graph := case.with_the_cells_below()):
        _weigh_against(CellsBelow(case, names, graph), _ranked(repairs), given)
    return _ranked(repairs)


def _weigh_against(below: CellsBelow, repairs: Sequence[Repair], given: Sequence[Edit]) -> None:
    if not below.share_data_or_code:
        return
    verdicts = {repair: below.replay([*given, *repair.edits]) for repair in repairs[:MOST_REPLAYED_BELOW]}
    if not any(found.keys() - {LEAVES_A_FAILURE} for found, _ in verdicts.values()):  # no repair matters there
        return
    for repair, (found, broken) in verdicts.items():
        repair.features |= found | {IS_REPLAYED_BELOW: 1.0}
        repair.breaks_below = broken
    for repair in repairs[MOST_REPLAYED_BELOW:]:
        repair.features[IS_NOT_REPLAYED_BELOW] = 1.0


def _survivors(
    case: Case, names: Names, given: Sequence[Edit], most_steps: int, kinds: Sequence[str] = ()
) -> list[Repair]:
    replayer = Replayer(case, names)
    mending: list[Edit] = []
    for edit in itertools.islice(edits_for(case, names), MOST_EDITS):
        is_worth_a_try = (not kinds or edit.kind in kinds) and not is_beside_the_point(case, edit)
        if is_worth_a_try and replayer.replay([*given, edit], in_full=False):
            mending.append(edit)
        if replayer.steps > most_steps:
            break
    replayer.steps = 0
    ways: dict[object, Repair] = {}
    for edit in _most_promising(case, mending):
        known = ways.get(edit.group or edit)
        if replayer.steps > most_steps or (known and not known.outcome.later):
            continue
        outcome = replayer.replay([*given, edit])
        if outcome and not (known and outcome.later):
            ways[edit.group or edit] = Repair([edit], outcome, {}, effect=effect_of(case, edit, outcome))
    repairs = _without_synonyms(list(ways.values()))
    for repair in repairs:
        repair.features = features(case, repair.edits[0], repair.outcome) | of_the_rivals(repair, repairs)
    return repairs


def _without_synonyms(repairs: list[Repair]) -> list[Repair]:
    """Of like edits at one place with one effect, as `vstack` and `concatenate` may be, the first stands for all."""
    first: dict[object, Repair] = {}
    for repair in repairs:
        first.setdefault((repair.edits[0].node.site, repair.edits[0].kind, repair.effect), repair)
    return list(first.values())


def _most_promising(case: Case, edits: list[Edit]) -> list[Edit]:
    """The ways to write one thing stay together, and in their order."""
    chances = probabilities("edits", [features_before_replay(case, edit) for edit in edits])
    best: dict[object, float] = {}
    for edit, chance in zip(edits, chances, strict=True):
        best.setdefault(edit.group or edit, chance)
    return sorted(edits, key=lambda edit: -best[edit.group or edit])


def _ranked(repairs: list[Repair]) -> list[Repair]:
    for repair, probability in zip(repairs, probabilities("edits", [r.features for r in repairs]), strict=True):
        repair.probability = probability
    return sorted(repairs, key=lambda repair: -repair.probability)


def _second_edit(case: Case, names: Names, given: Sequence[Edit], first: Repair) -> Repair | None:
    """The same slip is often made twice, as in the training data and the test data. Or the op has a second fault."""
    node, finding = first.outcome.later[0]
    has_two_faults = first.outcome.uncovers_a_fault_of(case.node)
    kinds: Sequence[str] = [first.edits[0].kind]
    if has_two_faults:
        kinds = _MEND_A_TYPE if finding.kind is Kind.DTYPE_MISMATCH else _MEND_A_SHAPE
    with _as_if_made(first.outcome, node):
        try:
            node.compute([named(source) for source in node.inputs])
        except ShapeError as error:
            finding = error.finding
        as_if = copy.copy(case.graph)  # what edits have noted of the graph no longer holds
        options = _survivors(Case(as_if, finding, node), names, (), MOST_STEPS_FOR_A_SECOND_EDIT, kinds)
    for option in _ranked(options):
        one, other = first.edits[0], option.edits[0]
        edits = together(one, other)
        outcome = Replayer(case, names).replay([*given, *edits]) if edits else None
        if outcome and not outcome.later:
            known = features(case, one, outcome) | {
                name: first.features[name] for name in first.features if name.startswith("case:")
            }
            if has_two_faults:
                known["second fault of the op"] = 1.0
            elif _rewrites(one) != _rewrites(other):  # the very same slip twice is one mistaken idea
                known["second edit"] = 1.0
            return Repair(edits, outcome, known, effect=effect_of(case, one, outcome))
    return None


def _rewrites(edit: Edit) -> list[tuple[str, str]]:
    return [(text_of(change.node), change.text) for change in edit.changes]


@contextlib.contextmanager
def _as_if_made(outcome: Outcome, reached: Node) -> Iterator[None]:
    """The graph as it would be if the edited code had run as far as a node."""
    nodes = [*outcome.facts, *ancestors(reached)]
    recorded = {node: (node.fact, node.predicted, node.verdict, node.ran) for node in nodes}
    for node in nodes:
        node.ran = node.ran or node.id <= reached.id
        if node in outcome.facts:
            node.fact, node.predicted, node.verdict = outcome.facts[node], outcome.facts[node], None
    try:
        yield
    finally:
        for node, state in recorded.items():
            node.fact, node.predicted, node.verdict, node.ran = state
