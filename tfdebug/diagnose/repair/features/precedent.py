"""Where the op at fault has worked before, it shows how its operands are meant to look."""

from __future__ import annotations

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.replay import Outcome
from tfdebug.diagnose.walks import tensor_arguments

OTHER_RANK = 3
"""How many axes of another size it counts for."""


def of_what_worked(case: Case, outcome: Outcome) -> Features:
    if not case.precedent:
        return {}
    pairs = list(zip(tensor_arguments(case.precedent), tensor_arguments(case.node), strict=False))
    was = sum(_gap(earlier.fact, given.fact) for earlier, given in pairs)
    now = sum(_gap(earlier.fact, outcome.now(given)) for earlier, given in pairs)
    return {
        "is as it worked before": now == 0 < was,
        "stays unlike what worked": now > 0,
        "strays from what worked": now > was,
        "changes a run that worked": case.precedent in outcome.facts,
    }


def _gap(worked: Tensor, given: Fact) -> int:
    """The number of samples may differ."""
    if not isinstance(given, Tensor) or given.rank != worked.rank:
        return OTHER_RANK
    sizes = zip(worked.shape[1:], given.shape[1:], strict=True)
    return sum(one != other and None not in (one, other) for one, other in sizes)
