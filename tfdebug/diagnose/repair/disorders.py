"""Decides whether the order of runs is the cause, and which fault in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair import order, page_order
from tfdebug.diagnose.repair.replay import Replayer
from tfdebug.diagnose.repair.scope import Names
from tfdebug.infer.past import Run


def cause_in_the_order(case: Case, runs: Sequence[Run]) -> order.Disorder | None:
    """The first that holds. Its cells include those of the others that need no replay."""
    disorders = list(filter(None, _disorders(case, runs)))
    for disorder in disorders:
        outcome = Replayer(case, Names()).replay([disorder.undo]) if disorder.undo.rebinds else None
        mends = outcome is not None and not outcome.passes_blindly
        if mends or disorder.needs_no_replay:
            also = [cell for other in disorders if other.needs_no_replay and disorder.cells for cell in other.cells]
            is_checked = outcome is not None and mends and outcome.certain and not outcome.later
            return replace(disorder, cells=[*disorder.cells, *also], is_checked=is_checked)
    return None


def _disorders(case: Case, runs: Sequence[Run]) -> Iterator[order.Disorder | None]:
    yield page_order.edited_and_not_run(case)
    yield order.run_twice(case)
    yield order.left_by_old_code(case, runs)
    yield from order.not_run_again(case, runs)
    yield page_order.undone_from_above(case, runs)
    yield page_order.changed_from_below(case, runs)
    yield order.old_code(case)
    yield order.repeated_unseen(case, runs)
    yield page_order.skipped(case, runs)
