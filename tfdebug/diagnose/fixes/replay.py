"""Checks an edit by applying the recorded rules again, from the edit onward, on facts alone."""

from __future__ import annotations

import ast
import builtins
import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tfdebug.core.bindings import assigned
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.sources import contains
from tfdebug.diagnose.fixes.edits import Proposal
from tfdebug.diagnose.lints.broadcasts import pairs_everything
from tfdebug.diagnose.walks import Case, tensor_arguments
from tfdebug.infer import semantics
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import patch
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import observe

MOST_RULES_APPLIED = 20_000
"""For all the replays of one finding."""


@dataclass
class Outcome:
    mends: bool = False
    """The op at fault now passes, and so does all that passed before it."""
    certain: bool = True
    """No op without a rule lies between the edit and that op."""
    fails_later: Node | None = None


def variable(node: Node, name: str) -> Node | None:
    """What a variable held when the node was evaluated."""
    statement = node.scope.source.statement(node.site)
    earlier = (value for value in reversed(node.scope.visible(name)) if value.id < node.id)
    # In `a, b = f(), g()`, the first value is there before the second, but is not yet called `a`.
    unpacks = isinstance(statement, ast.Assign) and name in assigned(statement)
    return next((v for v in earlier if not (unpacks and v.scope is node.scope and contains(statement, v.site))), None)


class Replayer:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._budget = MOST_RULES_APPLIED
        self._users: dict[Node, list[Node]] = defaultdict(list)
        self._runs: dict[ast.AST, list[Node]] = defaultdict(list)
        self._facts: dict[Node, Fact] = {}
        for node in case.trace.nodes:
            self._runs[node.site].append(node)
            for source in node.inputs:
                self._users[source].append(node)

    def replay(self, proposal: Proposal) -> Outcome:
        target, outcome = self._case.node, Outcome()
        edits = () if proposal.assume else proposal.edits
        try:
            texts = {edit.node.site: ast.parse(f"({edit.text}\n)", mode="eval").body for edit in edits}
        except SyntaxError:  # as where a comment sits inside the expression
            return outcome
        self._facts = {}
        pending = {node.id: node for site in texts for node in self._runs[site] if self._is_the_value(node)}
        if proposal.assume:
            pending[proposal.assume[0].id] = proposal.assume[0]
        queue = sorted(pending)
        while queue:
            node = pending[heapq.heappop(queue)]
            self._budget -= 1
            if self._budget < 0:
                return replace(outcome, certain=False)
            try:
                fact = self._fact(node, texts.get(node.site) if self._is_the_value(node) else None, outcome)
            except ShapeError as error:
                if node is target and (error.finding.severity, self._case.finding.severity) == ("warning", "error"):
                    if error.finding.kind in (self._case.finding.kind, Kind.SILENT_BROADCAST):
                        return Outcome()
                    return replace(outcome, mends=True, fails_later=node)
                if node is target or node.id < target.id or (node.ran and not node.verdict):
                    return Outcome()
                if error.finding.severity == "error" or not node.verdict:
                    outcome.fails_later = outcome.fails_later or node
                continue
            if proposal.assume and node is proposal.assume[0]:
                fact = proposal.assume[1](fact)
            elif node is not target and _is_unchanged(fact, node.fact):
                continue
            self._facts[node] = fact
            for user in self._users[node]:
                if user.id not in pending:
                    pending[user.id] = user
                    heapq.heappush(queue, user.id)
        return outcome

    def _is_the_value(self, node: Node) -> bool:
        """The items of a list that was recognised share its site, and an edit there is to the list."""
        return not any(user.site is node.site for user in self._users[node])

    def _now(self, node: Node) -> Fact:
        return self._facts.get(node, node.fact)

    def _fact(self, node: Node, text: ast.expr | None, outcome: Outcome) -> Fact:
        target = self._case.node
        if text:
            predicted = self._evaluate(text, node)
        else:
            predicted = semantics.attempt(node.compute, [self._now(source) for source in node.inputs])
            operands = tensor_arguments(node) if node.op else []
            was_fine = node is target or not pairs_everything(node, [operand.fact for operand in operands])
            if was_fine and pairs_everything(node, [self._now(operand) for operand in operands]):
                raise ShapeError(self._case.finding)
        if node is target:
            outcome.mends = predicted is not UNSEEN and not self._only_broadcasts_more(predicted)
        if predicted is UNSEEN:
            return UNSEEN if text else self._carried_through(node, outcome)
        return patch(node.fact, node.predicted, predicted)

    def _only_broadcasts_more(self, result: Fact) -> bool:
        """One more axis of size 1 makes almost any element-wise op pass."""
        finding, before = self._case.finding, self._case.node.fact
        if not isinstance(result, Tensor) or finding.align != "right" or "loss" in finding.details:
            return False
        if finding.kind is Kind.SILENT_BROADCAST:
            return _elements(result) >= _elements(before) > 1
        return result.rank > max(len(operand.shape or ()) for operand in finding.operands)

    def _carried_through(self, node: Node, outcome: Outcome) -> Fact:
        """An op without a rule is taken to keep a shape that it kept before. So is `fit`, but for the batch axis."""
        if not any(tensors_in(node.fact)):
            return node.fact
        pairs = (zip(tensors_in(source.fact), tensors_in(self._now(source)), strict=False) for source in node.inputs)
        kept = int(isinstance(node.site, ast.arg))
        shape = node.fact.shape if isinstance(node.fact, Tensor) else ()
        alike = (pair for group in pairs for pair in group if pair[0].rank == len(shape))
        before, after = next((pair for pair in alike if pair[0].shape[kept:] == shape[kept:]), (None, None))
        if kept and before and before == after:
            return node.fact
        if node.id < self._case.node.id and node in self._case.ancestors:
            outcome.certain = False
        if not before or not after or not isinstance(node.fact, Tensor):
            return UNSEEN
        dtype = after.dtype if before.dtype == node.fact.dtype else node.fact.dtype
        shape = after.shape if before.shape == shape else (*shape[:kept], *after.shape[kept:])
        return replace(node.fact, shape=shape, dtype=dtype)

    def _evaluate(self, site: ast.expr, node: Node) -> Fact:
        """New text, in which the parts of the old expression keep their facts."""
        known = {ast.dump(part.site): part for part in _parts(node)}

        def fact(part: ast.expr) -> Fact:
            if (old := known.get(ast.dump(part))) is node:
                inputs = [self._now(source) for source in node.inputs]
                changed = inputs != [source.fact for source in node.inputs] or node.verdict
                return (
                    patch(node.fact, node.predicted, semantics.attempt(node.compute, inputs)) if changed else node.fact
                )
            if old or (isinstance(part, ast.Name) and (old := variable(node, part.id))):
                return self._now(old)
            if isinstance(part, ast.IfExp):
                test = fact(part.test)
                return fact(part.body if test else part.orelse) if isinstance(test, bool) else UNSEEN
            if isinstance(part, ast.Name):
                namespace = vars(builtins) | node.scope.globals
                return observe(namespace[part.id]) if part.id in namespace else UNSEEN
            return semantics.attempt(semantics.apply, part, [fact(operand) for operand in semantics.operands(part)])

        return fact(site)


def _elements(fact: Fact) -> int:
    return math.prod(size or 1 for size in fact.shape) if isinstance(fact, Tensor) else 0


def _is_unchanged(fact: Fact, recorded: Fact) -> bool:
    pairs = zip(tensors_in(fact), tensors_in(recorded), strict=False)
    same_values = all(a.values is None or b.values is None or np.array_equal(a.values, b.values) for a, b in pairs)
    return bool(fact == recorded) and same_values


def _parts(node: Node) -> Sequence[Node]:
    found = [node]
    for part in found:
        found += part.operands
    return found
