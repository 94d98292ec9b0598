"""What the user has just changed is meant. The fix is to make the rest fit it, and not to take it back."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.cell_order import is_version_of
from tfdebug.diagnose.repair.choice import Choice, choose
from tfdebug.diagnose.repair.effects import REPEAT_A_STEP, moves_only_axes, resizes
from tfdebug.diagnose.repair.outcome import Repair
from tfdebug.diagnose.repair.text import text_of
from tfdebug.diagnose.walks import taker_of
from tfdebug.infer.merging import is_size
from tfdebug.infer.past import Run

WORTH_PUTTING_FIRST = 0.06
"""It is low, since the weights were fitted on slips, where to take a change back is always right."""


def choose_in_view_of_new_lines(case: Case, repairs: Sequence[Repair], runs: Sequence[Run]) -> Choice:
    """Nobody turns or drops an axis for its own sake, so a new line that does so is as likely a slip as any."""
    choice, old_lines = choose(repairs), _lines_when_it_last_worked(case, runs)
    undoing = [repair for repair in repairs if old_lines and _takes_back_new_code(case, repair, old_lines)]
    if not undoing or moves_only_axes(undoing[0].edits[0]) or (choice.fixes and choice.fixes[0] not in undoing):
        return choice
    rest = [repair for repair in repairs if repair not in undoing]
    if not rest or not _follows_suit(case, rest[0]) or not rest[0].checked:
        return choice
    chance = sum(repair.probability for repair in rest if repair.effect == rest[0].effect)
    if chance < WORTH_PUTTING_FIRST:
        return choice
    return Choice([rest[0], *choice.fixes[:1]], [])


def _follows_suit(case: Case, repair: Repair) -> bool:
    """Whether it does to one array what was done to another, or writes the very size that the change has brought."""
    edit = repair.edits[0]
    if edit.kind in REPEAT_A_STEP:
        return True
    written = repair.outcome.now(edit.node)
    return resizes(edit) and is_size(written) and any(written == size for _, size, _ in case.misfits)


def _lines_when_it_last_worked(case: Case, runs: Sequence[Run]) -> set[str]:
    failing = case.node.scope.root.source
    for number, run in reversed(list(enumerate(runs[:-1]))):
        if run.failed_at is None and is_version_of(run.source, failing):
            return {line.strip() for earlier in runs[: number + 1] for line in earlier.source.lines}
    return set()


def _takes_back_new_code(case: Case, repair: Repair, old_lines: set[str]) -> bool:
    """A line may have been changed only in part, and the fix may be to change the rest of it."""
    edit = repair.edits[0]
    node, source = edit.node, edit.node.scope.source
    if source.file or source.line(node.line) in old_lines or edit.kind in REPEAT_A_STEP:
        return False
    step = node if node.op or node.call else taker_of(case.graph.parent, node)
    return step is None or not any(text_of(step) in line for line in old_lines)
