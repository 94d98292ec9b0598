"""Why an operand was left on another device, or in another dtype, and the edit that goes with each cause.

These edits are not ranked. Moving either operand at the op would always pass a replay, so the cause is read from the
history instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.placing import dropped, of_models, of_tensors
from tfdebug.diagnose.repair.edits.placing.stray import Cause, Stray
from tfdebug.diagnose.repair.scope import Names
from tfdebug.rules.devices import HOST

__all__ = ["Cause", "causes"]

_OF_A_DEVICE = (
    dropped.dropped_copies,
    of_models.not_moved,
    of_tensors.left_in_numpy,
    of_tensors.made_on_the_host,
    of_tensors.never_copied,
)
_OF_A_DTYPE = (dropped.dropped_copies, of_models.not_converted)


def causes(case: Case, names: Names) -> list[Cause]:
    """All that has to change for the op to pass. Empty if the finding is of another kind, or no cause shows."""
    operands, kind = case.operands, case.finding.kind
    is_for_numpy = len(operands) == 1 or case.finding.library == "numpy"
    if kind is Kind.DEVICE_MISMATCH and is_for_numpy and case.node.call:
        return of_tensors.not_copied_back(case)
    if kind is Kind.DEVICE_MISMATCH and len(operands) == 2:
        # Between two GPUs, the data goes to the weights.
        stray, other = sorted(operands, key=lambda operand: (operand.device != HOST, operand.node is None))
        return _first(_OF_A_DEVICE, Stray(case, names, stray, other))
    if kind is Kind.DTYPE_MISMATCH and len(operands) == 2:
        first, second = operands
        return _first(_OF_A_DTYPE, Stray(case, names, first, second)) or _first(
            _OF_A_DTYPE, Stray(case, names, second, first)
        )
    return []


def _first(searches: Sequence[Callable[[Stray], list[Cause]]], stray: Stray) -> list[Cause]:
    for search in searches:
        if found := search(stray):
            return found
    return []
