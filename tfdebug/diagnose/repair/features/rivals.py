"""What the other edits that mend the op say of one."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.outcome import Repair
from tfdebug.diagnose.repair.text import IS_THE_KNOWN_WAY
from tfdebug.diagnose.walks import ancestors


def of_the_rivals(repair: Repair, repairs: Sequence[Repair]) -> Features:
    edit = repair.edits[0]
    whole = [other for other in repairs if not other.outcome.later]
    known_ways = [other for other in whole if IS_THE_KNOWN_WAY in other.edits[0].traits]
    found = {}
    if known_ways and all(repair.effect != way.effect for way in known_ways):
        found["passes over the known way"] = 1.0
    if _is_mended_at_its_source(repair, repairs):
        found |= {"can be mended at its source": 1.0, f"at its source: {edit.kind}": 1.0}
    if IS_THE_KNOWN_WAY not in edit.traits:
        # Many edits that merely fit would otherwise crowd out the chance that none is right.
        found["case: ways to mend it"] = math.log(len({other.effect for other in repairs}))
    return found


def _is_mended_at_its_source(repair: Repair, repairs: Sequence[Repair]) -> bool:
    """Whether another edit does the same where the value is made. This one may then only make up for a slip there."""
    node = repair.edits[0].node
    if repair.edits[0].kind.startswith("remove"):  # it adds nothing that could make up for anything
        return False
    alike = [other.edits[0].node for other in repairs if other.effect == repair.effect]
    elsewhere = {other for other in alike if other.place != node.place}
    return bool(elsewhere) and not elsewhere.isdisjoint(ancestors(node))
