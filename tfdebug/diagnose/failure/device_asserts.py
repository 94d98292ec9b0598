"""Finds the op that stopped the GPU. The line that raised is only the first to have noticed."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core import budget
from tfdebug.core.bindings import LOOPS
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.report import Finding, Kind, Origin
from tfdebug.core.sources import contains
from tfdebug.core.violations import LossMisfit, OutOfRange
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.explanation import explain
from tfdebug.diagnose.failure.clues import Clue
from tfdebug.diagnose.failure.index_sources import IndexSources
from tfdebug.diagnose.failure.indirect import IndirectFailure
from tfdebug.diagnose.failure.onward import follow_the_rest
from tfdebug.diagnose.failure.postmortem import Failure
from tfdebug.diagnose.failure.value_routes import Effect, Move, is_repeated
from tfdebug.diagnose.origins import rank_origins
from tfdebug.diagnose.story import story
from tfdebug.diagnose.walks import arguments, callee_name, is_seen, tensor_arguments
from tfdebug.infer.evaluator import named
from tfdebug.infer.graph import Node, Trace, maker
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.past import Run
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Symbol
from tfdebug.libraries import device_asserts
from tfdebug.libraries.describe import MOST_VALUES_READ
from tfdebug.libraries.families import Family

MOST_OPS_TRIED = 200
MOST_SUSPECTS = 4

RESTART = "Restart the kernel. Until then every use of the GPU fails with this error, even in correct code."

_BEYOND_ANY_SIZE = 1 << 40


@dataclass
class _Indices:
    """An argument whose values an op may check, or one entry of it, as in `model(**batch)`."""

    node: Node
    key: str | None = None

    @property
    def tensor(self) -> Tensor:
        tensor: Tensor = self.node.fact if self.key is None else self.node.fact[self.key]
        return tensor

    @property
    def name(self) -> str:
        return self.node.name if self.key is None else f"{self.node.name}[{self.key!r}]"

    def holding(self, values: NDArray[Any]) -> Fact:
        """The whole argument, with these values."""
        tensor = replace(self.tensor, values=values)
        if self.key is None:
            return tensor
        entries = copy.copy(self.node.fact)
        entries[self.key] = tensor
        return entries


def blame(error: BaseException, noticed: Failure, interpreter: Interpreter) -> Failure:
    """`noticed` is the failure as the traceback has it."""
    if device_asserts.was_reported_before(error):
        summary = "the GPU is still stopped by an earlier error, so nothing need be wrong with this line"
        return Failure(noticed.at, finding=Finding(Kind.DEVICE_ASSERT, "GPU", summary, notes=[RESTART]))
    trace = interpreter.trace
    _add_the_turn_before(interpreter, noticed)
    ops = [node for node in trace.nodes if (node.op or node.call) and is_seen(node) and _is_on_gpu(node)]
    for node in ops:
        if node.verdict and node.failed and _would_assert(node.verdict):
            return _caused_by(node, node.verdict, noticed, trace)
    sources = IndexSources(interpreter)
    suspects: dict[tuple[object, str], Node] = {}
    for node, indices in _with_indices(ops):
        if not (limit := _limit(node, indices)):
            continue
        route = [] if indices.key is None else [Move(Effect.PICK, (indices.key,))]
        clues = sources.clues(indices.node, route) if node.op else []
        for clue in clues:
            if finding := _finding_from(clue, node, indices):
                finding.advice = [f"{limit}."] if clue.source.only_extremes else finding.advice
                return _caused_by(node, finding, noticed, trace)
        if not any(_clears(clue) for clue in clues):
            suspects.setdefault((node.site, limit), node)
    return Failure(noticed.at, finding=_listing([(node, limit) for (_, limit), node in suspects.items()], trace))


def _add_the_turn_before(interpreter: Interpreter, noticed: Failure) -> None:
    """In a loop, the lines after the one that noticed have run too."""
    first = len(interpreter.trace.nodes)
    with interpreter.allowing(budget.NODES_AFTER_THE_FAILURE):
        follow_the_rest(interpreter, noticed)
    loops = {
        scope: [outer for outer in place.source.ancestors(place.statement) if isinstance(outer, LOOPS)]
        for place, scope in noticed.frames
        if place.statement
    }
    for node in interpreter.trace.nodes[first:]:
        scopes = [node.scope, *node.scope.callers()]
        for scope, site in zip(scopes, [node.site, *(inner.call_site for inner in scopes)], strict=False):
            node.ran = node.ran or any(site and contains(loop, site) for loop in loops.get(scope, ()))


def _is_on_gpu(node: Node) -> bool:
    facts = [argument.fact for argument in arguments(node)]
    return device_asserts.can_happen_on([*facts, *tensors_in(facts)])


def _would_assert(finding: Finding) -> bool:
    """Shapes and dtypes are checked on the host. Only values are left to the GPU."""
    return finding.violated(OutOfRange) is not None or finding.kind is Kind.ACTIVATION_MISMATCH


def _with_indices(ops: Sequence[Node]) -> list[tuple[Node, _Indices]]:
    """Each of the latest ops, with each of its arguments whose values it may check."""
    pairs = [
        (node, indices)
        for node in ops
        for indices in _tensors_given(node)
        if (indices.tensor.is_integer and not node.family.lays_out) or node.family is Family.LOSS
    ]
    return pairs[-MOST_OPS_TRIED:]


def _tensors_given(node: Node) -> list[_Indices]:
    given = [_Indices(argument) for argument in tensor_arguments(node)]
    for argument in arguments(node):
        if isinstance(argument.fact, dict):
            given += [_Indices(argument, key) for key, entry in argument.fact.items() if isinstance(entry, Tensor)]
    return given


def _verdict(node: Node, indices: _Indices, values: NDArray[Any]) -> Finding | None:
    """What the op's rule says to these values in the place of one argument's."""
    given = indices.holding(values.reshape(-1, *[1] * (indices.tensor.rank - 1)))
    try:
        node.compute([named(each, lambda part: given if part is indices.node else part.fact) for each in node.inputs])
    except ShapeError as error:
        finding = error.finding
        roles = ("indices", "target") if finding.violated(OutOfRange) else ("prediction",)
        checked = [operand.node for operand in finding.operands if operand.role in roles]
        if finding.severity == "error" and _would_assert(finding) and indices.node.id in checked:
            return finding
    return None


def _limit(node: Node, indices: _Indices) -> str | None:
    """What the values of an argument must be, if the op checks them."""
    if not node.op:
        callee = node.operands[0].fact
        is_a_model = isinstance(callee, Opaque | Layer) and not isinstance(callee, Symbol) and callee is not UNSEEN
        if not is_a_model or node.inner or maker(node) is not node:
            return None
        return f"The ids in `{indices.name}` must fit the tables or classes inside `{callee_name(node)}`"
    finding = _verdict(node, indices, np.array([_BEYOND_ANY_SIZE]))
    if not finding:
        return None
    bounds = finding.violated(OutOfRange)
    if not bounds or bounds.size is None:
        return f"The values in `{indices.name}` must be 0 to 1"
    what = "labels" if finding.kind is Kind.LABEL_OUT_OF_RANGE else "indices"
    return f"The {what} in `{indices.name}` must be {-bounds.size if bounds.from_end else 0} to {bounds.size - 1}"


def _clears(clue: Clue) -> bool:
    """Whether all that the op was ever given has been checked."""
    return not is_repeated(maker(clue.source.node))


def _finding_from(clue: Clue, node: Node, indices: _Indices) -> Finding | None:
    distinct = np.unique(clue.values)
    finding = _verdict(node, indices, distinct)
    bounds = finding and finding.violated(OutOfRange)
    if not finding or not bounds:
        return None
    # The rule saw each value once, so its counts and positions are not the user's.
    finding.notes = [_whereabouts(clue, bounds, indices)]
    unplaced = replace(bounds, where=None)
    misfit = finding.violated(LossMisfit)
    finding.restate(replace(misfit, cause=unplaced) if misfit else unplaced)
    if clue.source.is_drawn:
        finding.summary = finding.summary.replace(" holds ", " can hold ", 1)
    shape = [size or 1 for size in indices.tensor.shape]
    if math.prod(shape) <= MOST_VALUES_READ:  # a batch with the same faults, for edits to be tried on
        batch = np.resize(np.array([bounds.index, bounds.low, bounds.high], distinct.dtype), shape)
        indices.node.fact = indices.holding(batch)
    node.verdict, node.predicted = finding, UNSEEN
    return finding


def _whereabouts(clue: Clue, bounds: OutOfRange, indices: _Indices) -> str:
    source, span = clue.source, f"from {bounds.low:.12g} to {bounds.high:.12g}"
    if source.is_drawn:
        return f"The values of `{indices.name}` are drawn at random, {span}."
    if not source.entry:
        return f"The values of `{indices.name}` run {span}."
    entry = source.entry(clue.position_of(bounds.index))
    becomes = f", which becomes {bounds.index:.12g}" if clue.shift else ""
    held = f"`{entry}` is {bounds.index - clue.shift:.12g}{becomes}"
    found = f"{held}, in the copy on the CPU that `{indices.name}` comes from."
    return found if bounds.low == bounds.high else f"{found} The values run {span}."


def _caused_by(node: Node, finding: Finding, noticed: Failure, trace: Trace) -> Failure:
    at = trace.location(node)
    lateness = "" if str(at) == str(noticed.at) else f" It was only noticed on {noticed.at}."
    finding.notes = [*finding.notes, f"That is the cause of the device-side assert.{lateness}", RESTART]
    return IndirectFailure(at, node, node, finding, explain=_explain)


def _explain(case: Case, runs: Sequence[Run]) -> None:
    if case.out_of_range and all(given.tensor.values is None for given in _tensors_given(case.node)):
        case.finding.story, case.finding.origins = story(case), rank_origins(case, [], [])
        return  # any edit would pass without the values
    explain(case, runs)
    for fix in case.finding.fixes:  # no cell can run again in this kernel
        fix.title, fix.rerun = f"{fix.title} Then restart the kernel, and run all cells.", []


def _listing(suspects: Sequence[tuple[Node, str]], trace: Trace) -> Finding:
    summary = "an op on the GPU met a value out of range, and this line may only be the first to notice"
    finding = Finding(Kind.DEVICE_ASSERT, "GPU", summary, notes=[RESTART])
    if suspects:
        count = f"{MOST_SUSPECTS} of {len(suspects)} ops that" if len(suspects) > MOST_SUSPECTS else "what"
        finding.notes.append(f"The values are lost. This is {count} can have asserted:")
    for node, limit in suspects[-MOST_SUSPECTS:]:
        at = trace.location(node)
        finding.notes.append(f"`{callee_name(node)}` on {at}. {limit}.")
        if str(at) not in map(str, finding.origins):
            finding.origins.append(Origin(**asdict(at), reason="this may have asserted"))
    finding.advice = ["After the restart, run the same data on the CPU. There the op itself raises, and gets a card."]
    return finding
