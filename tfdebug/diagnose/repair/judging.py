"""Whether the facts that a replay works out speak for an edit."""

from __future__ import annotations

import ast
from collections.abc import Container, Mapping, Sequence

import numpy as np

from tfdebug.core.facts import UNCHECKED, UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.lints.pairs import pairs_everything
from tfdebug.diagnose.repair.demands import is_misused
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import is_an_index
from tfdebug.diagnose.walks import assigned_name, is_in_a_loop, tensor_arguments
from tfdebug.infer.axes import arguments_of
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import shapes_in, tensors_in
from tfdebug.infer.symbols import Method, Repeated
from tfdebug.libraries.families import Family
from tfdebug.rules.axes import size_product


class Rejected(Exception):
    """The edit does not mend the op at fault, or breaks something that worked."""


class Judge:
    def __init__(self, case: Case, outcome: Outcome, edited: Container[Node], counters: Mapping[Node, Node]) -> None:
        """The replay fills the `outcome` with facts as it goes. What they amount to is noted there too."""
        self._case, self._outcome, self._edited, self._counters = case, outcome, edited, counters

    def breaks_a_later_turn(self) -> bool:
        for sweep in self._case.graph.sweeps:
            is_changed = sweep.array in self._outcome.facts or sweep.counted in self._outcome.facts
            if is_changed and sweep.runs_off(self._outcome.now) and not sweep.runs_off(lambda node: node.fact):
                return True
        return False

    def does_harm(self, node: Node, fact: Fact) -> bool:
        if node in self._edited and _is_of_no_use(node, fact):
            return True
        if node.family is Family.INDEX and node.operands[-1] in self._edited and self._takes_all(node, fact):
            return True  # to leave the index out says the same
        return node.ran and (_has_broken(node, fact) or self._starts_to_pair_everything(node))

    def _takes_all(self, index: Node, result: Fact) -> bool:
        """By accident: a slice that ends just at its axis's end may be there for shorter data."""
        whole, key = (self._outcome.now(operand) for operand in (index.operands[0], index.operands[-1]))
        if not isinstance(whole, Tensor) or None in whole.shape or whole.shape != getattr(result, "shape", None):
            return False
        items = key if isinstance(key, tuple) else [key]
        return all(isinstance(item, slice) and item.stop not in whole.shape for item in items)

    def use_of(self, node: Node, fact: Fact) -> None:
        parents = self._case.graph.parent
        if node.scope.library or not is_misused(parents, node, fact, self._outcome.now):
            return
        if not node.ran or node is self._case.node:
            self._outcome.later.append((node, Finding(Kind.BAD_ARGUMENT, node.name, "Python cannot use it so")))
        elif not is_misused(parents, node, node.fact, lambda each: each.fact):  # or what was inferred is wrong
            raise Rejected

    def _starts_to_pair_everything(self, node: Node) -> bool:
        """An edit that makes a new accidental broadcast has only moved the fault."""
        if not self._case.suspicion or node in self._edited or not node.family.broadcasts:
            return False
        before, now = [source.fact for source in node.inputs], [self._outcome.now(source) for source in node.inputs]
        return pairs_everything(node, arguments_of(node, now)) and not pairs_everything(
            node, arguments_of(node, before)
        )

    def error(self, node: Node, finding: Finding) -> None:
        case = self._case
        if node is case.node:
            is_another = finding.kind not in (case.finding.kind, Kind.SILENT_BROADCAST)
            is_milder = (finding.severity, case.finding.severity) == ("warning", "error")
            if not (is_another and (is_milder or self._was_hidden(finding))):
                raise Rejected
        elif node.verdict and (node.ran or finding.severity == "warning"):
            return  # it was no better before
        elif node.ran or node in case.distance or (node in self._edited and finding.severity == "error"):
            raise Rejected
        self._outcome.later.append((node, finding))

    def _was_hidden(self, finding: Finding) -> bool:
        """A target may have both the wrong shape and the wrong type. A rule tells of one, and then of the other."""
        was = list(tensors_in([source.fact for source in self._case.node.inputs]))
        now = list(tensors_in([self._outcome.now(source) for source in self._case.node.inputs]))
        if finding.kind is Kind.DTYPE_MISMATCH:
            return [tensor.dtype for tensor in was] == [tensor.dtype for tensor in now]
        return self._case.finding.kind is Kind.DTYPE_MISMATCH and shapes_in(was) == shapes_in(now)

    def target(self, result: Fact) -> None:
        case, node = self._case, self._case.node
        now = arguments_of(node, [self._outcome.now(source) for source in node.inputs])
        was = arguments_of(node, [source.fact for source in node.inputs])
        if isinstance(result, Layer) and result.config.get("verdict") is UNCHECKED:
            raise Rejected
        self._outcome.passes_blindly = _unknown_sizes(now) > _unknown_sizes(was)
        if result is UNSEEN and (node in self._edited or self._outcome.passes_blindly or now == was):
            raise Rejected
        if self._gains_an_axis_each_turn():
            raise Rejected
        if result is UNCHECKED or result is UNSEEN or self._outcome.passes_blindly:
            self._outcome.certain = False
        if case.finding.kind is Kind.SILENT_BROADCAST and not node.verdict and pairs_everything(node, now):
            raise Rejected
        if case.finding.kind is Kind.SILENT_BROADCAST and _most_values([result]) > _most_values(was) > 0:
            raise Rejected  # each element is to meet its own partner, so the result is no larger than an operand was
        unedited = node not in self._edited and not self._counters
        if case.out_of_range and unedited and all(_holds_the_same(self._outcome.now(s), s.fact) for s in node.inputs):
            raise Rejected
        # Labels that can no longer be read pass any check.
        if case.out_of_range and _readable(now) < _readable([source.fact for source in node.inputs]):
            if shapes_in(list(now)) == shapes_in(list(was)):
                raise Rejected
            self._outcome.passes_blindly, self._outcome.certain = True, False

    def _gains_an_axis_each_turn(self) -> bool:
        """As `out = cat([out[None], row])` does in a loop. Only the turn that failed is replayed."""
        join = self._case.node
        for piece in tensor_arguments(join) if join.family.joins and is_in_a_loop(join) else ():
            is_grown = piece in self._edited and piece.name == assigned_name(join)
            if is_grown and getattr(self._outcome.now(piece), "rank", 0) > piece.fact.rank:
                return True
        return False


def _is_of_no_use(edited: Node, fact: Fact) -> bool:
    """Unseen, or a tuple or a method where the code goes on with one tensor."""
    if fact is UNSEEN:
        return edited.fact is not UNSEEN
    if isinstance(fact, Method):
        return isinstance(edited.fact, Tensor)
    parent = edited.scope.source.parents.get(edited.site)
    is_unpacked = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple)
    return isinstance(edited.fact, Tensor) and isinstance(fact, tuple) and not (is_unpacked or is_an_index(edited))


def _has_broken(node: Node, fact: Fact) -> bool:
    """In ways that no rule rejects: a tensor is now empty, or a shape or list lacks the entry that is taken from it."""
    if isinstance(fact, Tensor) and isinstance(node.fact, Tensor):
        return 0 in fact.shape and 0 not in node.fact.shape and node.family is Family.INDEX
    is_an_entry = (
        isinstance(node.site, ast.Subscript) and bool(node.inputs) and isinstance(node.inputs[0].fact, tuple | list)
    )
    return is_an_entry and fact is UNSEEN and is_size(node.predicted)


def _unknown_sizes(facts: Sequence[Fact]) -> int:
    unseen = sum(fact is UNSEEN or (isinstance(fact, Repeated) and fact.length is None) for fact in facts)
    return unseen + sum(tensor.shape.count(None) for fact in facts for tensor in tensors_in(fact))


def _most_values(facts: Sequence[Fact]) -> int:
    return max((size_product(tensor.shape) or 0 for fact in facts for tensor in tensors_in(fact)), default=0)


def _holds_the_same(fact: Fact, recorded: Fact) -> bool:
    """Axes of size 1 bring no label into range."""
    if not isinstance(fact, Tensor) or not isinstance(recorded, Tensor):
        return fact is recorded
    if fact.values is None or recorded.values is None:
        return fact is recorded
    return np.array_equal(fact.values.squeeze(), recorded.values.squeeze())


def _readable(facts: Sequence[Fact]) -> int:
    return sum(tensor.values is not None and tensor.is_integer for fact in facts for tensor in tensors_in(fact))
