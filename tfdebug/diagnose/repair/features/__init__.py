"""What is known of an edit that mends the op at fault, as the numbers that its cost is made of."""

from __future__ import annotations

import math
import re
from collections import Counter

from tfdebug.core.facts import UNCHECKED, UNSEEN
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.features import (
    comments,
    context,
    custom,
    failing_op,
    likeness,
    meaning,
    naming,
    place,
    precedent,
)
from tfdebug.diagnose.repair.features.terms import Features, lines_before_and_after, ops_reached
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import IS_THE_KNOWN_WAY, Edit, text_of
from tfdebug.infer.sizes import shapes_in

_OF_GUESSES = (
    *("kind:", "case:", "words added", "words removed", "changes the op for a rank"),
    *("loses sight", "passes an op without a rule", "its rule abstains"),
)
_TOKEN = re.compile(r"\w+")


def features_before_replay(case: Case, edit: Edit) -> Features:
    kind = {f"kind: {edit.kind}": 1.0, f"kind: {edit.kind} for {case.finding.kind.name.lower()}": 1.0}
    kind[f"kind: {edit.kind} at {case.node.family.name.lower()}"] = 1.0
    return kind | edit.traits | edit.costly_traits() | place.of_the_place(case, edit) | _of_the_text(edit)


def _of_the_text(edit: Edit) -> Features:
    """A slip is a small change, and the author had a use for each variable that they wrote."""
    if edit.group:  # how long a size is to write is the tool's choice
        return {}
    old = [token for change in edit.changes for token in _TOKEN.findall(text_of(change.node))]
    new = [token for change in edit.changes for token in _TOKEN.findall(change.text)]
    added, removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
    return {"words added": math.log1p(added.total()), "words removed": math.log1p(removed.total())}


def features(case: Case, edit: Edit, outcome: Outcome) -> Features:
    reached, lines = ops_reached(case, outcome), lines_before_and_after(edit)
    found = features_before_replay(case, edit) | _of_the_effects(case, outcome)
    found |= place.of_the_edited_tensor(case, edit, outcome) | meaning.of_the_meaning(case, edit, outcome)
    found |= failing_op.of_the_case(case) | failing_op.of_the_op(case, edit, outcome)
    found |= failing_op.of_the_violation(case, edit, outcome) | precedent.of_what_worked(case, outcome)
    found |= context.of_the_surroundings(case, edit) | context.of_what_was_given(case, outcome)
    found |= likeness.of_the_echoes(case, *lines) | likeness.of_the_neighbours(case, edit)
    found |= likeness.of_the_shapes(case, edit, outcome) | likeness.of_idle_ops(edit, outcome, reached)
    found |= naming.of_the_namesakes(case, outcome) | naming.of_the_parameter(case, edit)
    found |= comments.of_the_comments(case, outcome) | naming.of_the_measure(case, edit)
    found |= custom.of_the_custom(case, outcome, reached)
    found |= custom.of_the_phrasing(*lines, _telling_phrases(edit, found))
    if IS_THE_KNOWN_WAY in found:  # how other edits fare with such a failure says nothing of this one
        found = {name: value for name, value in found.items() if not name.startswith(_OF_GUESSES)}
        found["is the known way out, unchecked"] = not outcome.certain
        found["is the known way out, and fails later"] = found.get("fails later", False)
    return {name: float(value) for name, value in found.items() if value}


def _telling_phrases(edit: Edit, found: Features) -> tuple[str, ...]:
    """Where the tool or a rule chose the spelling, its being rare says nothing of the edit."""
    if edit.kind == "other size" or IS_THE_KNOWN_WAY in found:
        return ()
    return ("taken",) if found.get("asked for") else ("brought", "taken")


def _of_the_effects(case: Case, outcome: Outcome) -> Features:
    """Code that ran without trouble is evidence for the shapes that it had, and code that had yet to run for others."""
    before, aside, later, lost, retyped = set(), set(), set(), set(), set()
    for node, fact in outcome.facts.items():
        if not node.op or node is case.node or node.scope.library:
            continue
        if not node.ran and fact is not UNSEEN:
            later.add(node.site)
        elif fact is UNSEEN or fact is UNCHECKED:
            lost.add(node.site)
        elif node.ran and shapes_in(fact) != shapes_in(node.fact) and node in case.distance:
            before.add(node.site)
        elif node.ran and shapes_in(fact) != shapes_in(node.fact):
            aside.add(node.site)
        elif node not in case.distance and getattr(fact, "is_float", None) != getattr(node.fact, "is_float", None):
            retyped.add(node.site)
    for node in outcome.accepted:
        (aside if node.ran else later).add(node.site)
    return {
        "changes what led here": math.log1p(len(before)),
        "changes what worked": math.log1p(len(aside)),
        "retypes what worked": math.log1p(len(retyped)),
        "borne out later": math.log1p(len(later)),
        "loses sight": math.log1p(len(lost)),
        "nothing bears it out": not later,
        "uncovers an activation" if _uncovers_an_activation(case, outcome) else "fails later": bool(outcome.later),
        "passes an op without a rule": not outcome.certain,
        "passes blindly": outcome.passes_blindly,
        "its rule abstains": outcome.now(case.node) is UNSEEN and not outcome.later,
    }


def _uncovers_an_activation(case: Case, outcome: Outcome) -> bool:
    """A loss looks at the activation last, so a second slip may show there once the targets fit."""
    if case.finding.kind is not Kind.TARGET_ENCODING:
        return False
    return all(node.site is case.node.site and found.kind is Kind.ACTIVATION_MISMATCH for node, found in outcome.later)
