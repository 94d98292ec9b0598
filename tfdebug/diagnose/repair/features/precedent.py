"""Where the op at fault has worked before, it shows how its operands are meant to look."""

from __future__ import annotations

import ast

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.walks import tensor_arguments
from tfdebug.rules.axes import same_shape


def of_what_worked(case: Case, outcome: Outcome) -> Features:
    if not case.precedent:
        return {}
    pairs = list(zip(tensor_arguments(case.precedent), tensor_arguments(case.node), strict=False))
    if isinstance(case.node.site, ast.AugAssign) and any(then.fact.shape != now.fact.shape for then, now in pairs[:1]):
        return {}  # it updated another tensor, as in a loop over a model's weights
    was_alike = all(_is_like(earlier.fact, given.fact) for earlier, given in pairs)
    is_alike = all(_is_like(earlier.fact, outcome.now(given)) for earlier, given in pairs)
    return {
        "is as it worked before": is_alike and not was_alike,
        "changes a run that worked": case.precedent in outcome.facts,
    }


def _is_like(worked: Tensor, given: Fact) -> bool:
    """The number of samples may differ."""
    return isinstance(given, Tensor) and given.rank == worked.rank and same_shape(worked.shape[1:], given.shape[1:])
