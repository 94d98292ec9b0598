"""A size that was read from a library's dead frames has no history. This finds where the user's code gave it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from tfdebug.core.report import Finding, Operand
from tfdebug.core.violations import OddSample, OutOfRange
from tfdebug.diagnose.walks import ancestors, changes, is_seen
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.sizes import Size, identity, tensors_in


def from_the_arguments(finding: Finding, written: Node) -> None:
    """Each offending size takes the history of an equal axis behind the calls under way, if those share one birth."""
    under_way = [written, *(node for scope in written.scope.callers() for node in scope.cache.values())]
    behind = dict.fromkeys(node for start in under_way for node in ancestors(start) if is_seen(node))
    if finding.violated(OddSample):  # outside the dataset's own code there are batches, with an axis that no sample has
        behind = dict.fromkeys(node for node in behind if node.scope.caller)
    axes = [size for node in behind for tensor in tensors_in(node.fact) for size in tensor.shape if _has_a_birth(size)]

    def equal_axis(size: int) -> int | None:
        equal = [axis for axis in axes if isinstance(axis, Size) and axis == size != 1]
        return equal[0] if len({id(changes(axis)[0]) for axis in equal}) == 1 else None

    for operand in finding.operands:
        _give_births(operand, equal_axis)


def from_the_model(finding: Finding, written: Node, layers: Iterable[int]) -> None:
    """A weight's size and the number of classes are settled where a model is made. `layers` go from the inside out."""
    calls = {identity(node.fact): maker(node) for node in ancestors(written) if maker(node).call}
    made = next((calls[layer] for layer in layers if layer in calls and is_seen(calls[layer])), None)
    roles = ("weight", "prediction") if finding.violated(OutOfRange) else ("weight",)
    for operand in finding.operands:
        if made and operand.role in roles:
            _give_births(operand, lambda size: Size(int(size), made))


def _has_a_birth(size: int | None) -> bool:
    if not isinstance(size, Size):
        return False
    return any(step.node is not None and is_seen(step.node) for step in changes(size))


def _give_births(operand: Operand, born: Callable[[int], int | None]) -> None:
    if operand.shape:
        shape = list(operand.shape)
        for axis in operand.axes:
            size = shape[axis]
            if size and not _has_a_birth(size):
                shape[axis] = born(size) or size
        operand.shape = tuple(shape)
