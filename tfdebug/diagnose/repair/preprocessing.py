"""A model that was fitted on a transformer's output must be given that transformer's output."""

from __future__ import annotations

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.text import text_of
from tfdebug.diagnose.walks import ancestors, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.libraries.alternatives import APPLIED_AGAIN
from tfdebug.libraries.families import Family


def transformer_of(step: Node) -> Node | None:
    """The object whose `transform` the step calls, be it with a fit or without."""
    transforms = step.op in APPLIED_AGAIN or step.op in APPLIED_AGAIN.values()
    return next(iter(step.operands[0].operands), None) if transforms and step.call else None


def is_left_out(step: Node, data: Node) -> bool:
    """Whether the step is a transformer's, and the data did not go through that transformer."""
    owner = transformer_of(step)
    used = filter(None, map(transformer_of, ancestors(data)))
    return owner is not None and text_of(owner) not in map(text_of, used)


@remembered
def skipped_steps(case: Case) -> list[Node]:
    """Those that the model's training data went through, from the width that it is now given to the one it wants."""
    if case.node.family is not Family.SAMPLES:
        return []
    given, sizes = tensor_arguments(case.node), {int(clash.size) for clash in case.clashes}
    if not given or len(sizes) != 2:
        return []
    steps = ancestors(case.node.operands[0])
    return [step for step in steps if transformer_of(step) and _widths(step) == sizes and is_left_out(step, given[0])]


def _widths(step: Node) -> set[int | None]:
    tables = [step.fact, *(source.fact for source in tensor_arguments(step)[:1])]
    return {table.shape[1] for table in tables if isinstance(table, Tensor) and table.rank == 2}
