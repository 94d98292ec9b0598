"""Checks an edit by working out its text, and then applying the rules again to all that follows, on facts alone."""

from __future__ import annotations

import ast
import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Tensor
from tfdebug.core.sources import Source
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.carrying import (
    Pair,
    carried,
    has_the_same_types,
    patch,
    with_sizes,
    with_values_of,
    within,
)
from tfdebug.diagnose.repair.judging import Judge, Rejected
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.scope import Names, lookup, variable
from tfdebug.diagnose.repair.text import Edit, is_an_index, is_value, text_of, with_operands
from tfdebug.diagnose.walks import assigned_name, outermost, tensor_arguments
from tfdebug.infer import semantics
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import extra_steps, tensors_in
from tfdebug.libraries.families import finds_a_position

MOST_STEPS_FOR_AN_EDIT = 1_500


@dataclass(frozen=True)
class _Code:
    tree: ast.expr
    texts: dict[ast.AST, str]


@lru_cache(maxsize=4096)
def _parsed(text: str, in_brackets: bool) -> _Code | None:
    source = Source(f"_[{text}\n]" if in_brackets else f"({text}\n)")
    match source.tree.body:  # there is none where a comment sits inside the expression
        case [ast.Expr(tree)]:
            parts = [tree.slice if in_brackets and isinstance(tree, ast.Subscript) else tree]
            for part in parts:
                parts += semantics.operands(part)
            return _Code(parts[0], {part: source.segment(part) for part in parts})
    return None


def _code_of(text: str, *, in_brackets: bool) -> _Code:
    if code := _parsed(text, in_brackets):
        return code
    raise Rejected


class Replayer:
    def __init__(self, case: Case, names: Names) -> None:
        self.case, self.names = case, names
        self.steps = 0
        """How many nodes all its replays have worked out."""
        self.dead_ends: set[tuple[Node, Tensor]] = set()
        """Each is a change that, with no other under way, was found not to mend the op at fault."""
        self._parts: dict[Node, dict[str, Node]] = {}
        self.counters = case.counters
        if self.counters and self.replay([], in_full=False):  # the last turn is not the worst
            self.counters = {}

    def replay(self, edits: Sequence[Edit], *, in_full: bool = True) -> Outcome | None:
        """Unless it is `in_full`, it goes only as far as the op at fault."""
        passed: list[tuple[Node, Tensor]] = []
        try:
            return _Replay(self, edits).run(in_full, passed)
        except Rejected:
            self.dead_ends.update(() if in_full else passed)
            return None

    def parts_around(self, node: Node) -> dict[str, Node]:
        """The sub-expressions of a node's statement by their text, so that new text can use them."""
        if node not in self._parts:
            top = outermost(self.case.graph.parent, node)
            others = with_operands(top) if top is not node else []
            if isinstance(getattr(node.site, "ctx", None), ast.Store):  # one of several targets
                others = list(node.inputs[:1])
            self._parts[node] = {text_of(part): part for part in (*others, *reversed(with_operands(node)))}
        return self._parts[node]


class _Replay:
    def __init__(self, replayer: Replayer, edits: Sequence[Edit]) -> None:
        self._replayer, self._case = replayer, replayer.case
        self._outcome = Outcome({}, certain=not self._case.escapes_its_rule)
        self._outcome.leaves_turns_out = self._case.has_unlike_turns_to_come
        self._facts = self._outcome.facts
        self._code: dict[Node, _Code] = {}
        self._judge = Judge(self._case, self._outcome, self._code, replayer.counters)
        self._rebinds: dict[Node, Node] = {}
        self._brought: dict[str, Node] = {}
        self._revalued: dict[Node, Callable[[Any], Any]] = {}
        self._unseen: dict[Node, list[Pair]] = {}
        """For a value that cannot be seen, the changed tensors that it comes from."""
        for edit in edits:
            self._rebinds |= edit.rebinds
            self._brought |= edit.brings
            if self._case.node in edit.assumes or not edit.certain:
                self._outcome.certain = False
            for node, text in edit.assumes.items():
                again = self._case.graph.runs.get(node.site, ()) if node is self._case.node else ()
                runs = [node, *(run for run in again if run.id > node.id)]
                self._code |= dict.fromkeys(runs, _code_of(text, in_brackets=False))
            for change in edit.changes:
                if change.meaning == "":
                    continue
                in_brackets = is_an_index(change.node)
                code = _code_of(change.meaning or change.text, in_brackets=in_brackets)
                if (in_brackets and _varies_by_turn(change.node)) or self._has_worked_unseen(change.node):
                    self._outcome.certain = False
                for node in self._case.graph.runs.get(change.node.site, ()):
                    self._code[node] = code
                    if edit.revalue:
                        self._revalued[node] = edit.revalue

    def _has_worked_unseen(self, node: Node) -> bool:
        """The same code ran before on a tensor that is not known, and an edit may break that call."""
        runs = self._case.graph.runs.get(node.site, ()) if node.scope.caller and isinstance(node.fact, Tensor) else ()
        return any(run.ran and run.fact is UNSEEN and run.scope.call_site is not node.scope.call_site for run in runs)

    def run(self, in_full: bool, passed: list[tuple[Node, Tensor]]) -> Outcome:
        """What leads to the op at fault goes first, since most edits fail there. `passed` gets the lone changes."""
        behind, users, target = self._case.distance, self._case.graph.users, self._case.node
        queued = {*self._code, *self._rebinds, *self._replayer.counters, *([target] if self._case.remedies else [])}
        if in_full:
            queued.update(self._case.repeats_ahead)
        queue = [(node not in behind, node.id, node) for node in queued]
        heapq.heapify(queue)
        limit, mended = self._replayer.steps + MOST_STEPS_FOR_AN_EDIT, False
        while queue:
            is_aside, _, node = heapq.heappop(queue)
            if is_aside and not (mended and in_full):
                break
            # The shapes that such a run worked with are gone. Its labels still show more than one batch does.
            if is_aside and not self._case.out_of_range and self._case.graph.is_out_of_date(node):
                continue
            extra = extra_steps(source.fact for source in node.inputs) if node.op else 0
            self._replayer.steps, limit = self._replayer.steps + 1 + extra, limit + extra
            if self._replayer.steps > limit:
                self._outcome.certain = False
                break
            if self._changes(node):
                if not mended and (not queue or queue[0][0]):
                    self._pass_alone(node, passed)
                for user in users[node]:
                    if user not in queued and not (node in self._code and _is_read_again(node, user)):
                        queued.add(user)
                        heapq.heappush(queue, (user not in behind, user.id, user))
            mended = mended or node is target
        if not mended or (in_full and self._judge.breaks_a_later_turn()):
            raise Rejected
        return self._outcome

    def _pass_alone(self, node: Node, passed: list[tuple[Node, Tensor]]) -> None:
        """All that follows now depends on this one fact, which many edits further back give too."""
        fact = self._facts[node]
        is_told_by_its_shape = isinstance(fact, Tensor) and not fact.is_integer and not self._case.out_of_range
        if is_told_by_its_shape and node is not self._case.node:
            if (node, fact) in self._replayer.dead_ends:
                raise Rejected
            passed.append((node, fact))

    def _changes(self, node: Node) -> bool:
        """Works a node out again, and says whether those that use it must be too."""
        try:
            fact = self._fact(node)
        except ShapeError as error:
            self._judge.error(node, error.finding)
            return False
        if node is self._case.node:
            self._judge.target(fact)
        elif self._judge.does_harm(node, fact):
            raise Rejected
        self._judge.use_of(node, fact)
        if revalue := self._revalue_of(node):
            fact = _revalued(fact, node.fact, revalue)
        elif node not in self._unseen and node is not self._case.node and _is_same(fact, node.fact):
            return False
        self._facts[node] = fact
        return True

    def _revalue_of(self, node: Node) -> Callable[[Any], Any] | None:
        if self._revalued and (not node.op or node.family.keeps_values or not isinstance(node.fact, Tensor)):
            for source in node.inputs[:1] if isinstance(node.site, ast.Subscript) else node.inputs:
                if source in self._revalued:
                    self._revalued.setdefault(node, self._revalued[source])
        return self._revalued.get(node)

    def _fact(self, node: Node) -> Fact:
        if node in self._rebinds:
            source = self._rebinds[node]
            return self._recomputed(source) if source in self._rebinds else self._outcome.now(source)
        if node in self._replayer.counters and node not in self._code:
            counted = self._outcome.now(self._replayer.counters[node])
            return counted[-1] if isinstance(counted, range) and counted else UNSEEN
        if node not in self._code:
            return self._recomputed(node)
        code, parts = self._code[node], self._replayer.parts_around(node)
        if text_of(node) in code.texts.values() or node.link is not Link.EXPRESSION:
            return with_values_of(node.fact, self._evaluate(code.tree, code, parts, node))
        fact = patch(node.fact, node.predicted, self._evaluate(code.tree, code, parts, node))
        return self._within_its_axis(node, fact)

    def _within_its_axis(self, node: Node, fact: Fact) -> Fact:
        """The position of a largest value cannot lie past the end of what is searched."""
        searched = tensor_arguments(node) if self._case.out_of_range and finds_a_position(node.op) else []
        return within(fact, self._outcome.now(searched[0])) if searched else fact

    def _recomputed(self, node: Node) -> Fact:
        facts = self._facts
        if not node.verdict and not any(source in facts for source in node.inputs):
            return node.fact
        predicted = node.compute([facts.get(source, source.fact) for source in node.inputs])
        if predicted is ACCEPTED and node is not self._case.node:
            self._outcome.accepted.append(node)
            return node.fact
        if predicted is not UNSEEN:
            return self._within_its_axis(node, patch(node.fact, node.predicted, predicted))
        if node is self._case.node:
            return UNSEEN
        if node.predicted is not UNSEEN or (node.fact is not UNSEEN and not any(tensors_in(node.fact))):
            return UNSEEN if node.predicted is not UNSEEN else self._through_unseen(node, node.fact)
        resized = with_sizes(node.fact, [(source.fact, facts[source]) for source in node.inputs if source in facts])
        return self._through_unseen(node, carried(resized, self._pairs(node)))

    def _through_unseen(self, node: Node, fact: Fact) -> Fact:
        pairs = self._pairs(node)
        if pairs and not any(tensors_in(node.fact)):
            self._unseen[node] = pairs
        elif node in self._case.distance and (pairs or any(self._is_resized(source) for source in node.inputs)):
            self._outcome.certain = False
        return fact

    def _is_resized(self, node: Node) -> bool:
        return is_size(node.fact) and self._outcome.now(node) != node.fact

    def _pairs(self, node: Node) -> list[Pair]:
        pairs: list[Pair] = []
        for source in node.inputs:
            if source in self._facts:
                both = zip(tensors_in(source.fact), tensors_in(self._facts[source]), strict=False)
                pairs += self._unseen.get(source) or [(before, after) for before, after in both if before != after]
        return pairs[:8]

    def _evaluate(self, site: ast.expr, code: _Code, parts: dict[str, Node], node: Node) -> Fact:
        """New text, in which the parts of the old statement keep their facts."""
        old = parts.get(code.texts[site]) or self._brought.get(code.texts[site])
        if old is node:
            return self._recomputed(node)
        if old and old in self._code and self._case.graph.parent.get(old) is not node:  # the two change places
            return self._recomputed(old)
        if old or (isinstance(site, ast.Name) and (old := variable(node, site.id)) and old.fact is not UNSEEN):
            return self._outcome.now(old)
        if isinstance(site, ast.Name):
            return self._replayer.names.fact(node, site.id)
        if known := lookup(self._case, node, code.texts[site]):
            return self._outcome.now(known)
        facts = [self._evaluate(operand, code, parts, node) for operand in semantics.operands(site)]
        return semantics.apply(site, facts)


def _is_read_again(read: Node, user: Node) -> bool:
    """A value that came unseen is known by its first read. To edit that leaves the variable as it is."""
    is_the_same_name = isinstance(read.site, ast.Name) and getattr(user.site, "id", None) == read.site.id
    return is_the_same_name and is_value(read) and assigned_name(read) != read.name


def _varies_by_turn(index: Node) -> bool:
    """Only the turns that ran are replayed, and a later one may run off the index's new axis."""
    loops = [outer for outer in index.scope.source.ancestors(index.site) if isinstance(outer, ast.For)]
    counters = {site.id for loop in loops for site in ast.walk(loop.target) if isinstance(site, ast.Name)}
    return any(isinstance(site, ast.Name) and site.id in counters for site in ast.walk(index.site))


def _revalued(fact: Fact, recorded: Fact, revalue: Callable[[Any], Any]) -> Fact:
    if not isinstance(fact, Tensor) or not isinstance(recorded, Tensor) or recorded.values is None:
        return fact
    return with_values_of(replace(recorded, values=revalue(recorded.values)), replace(fact, values=None))


def _is_same(fact: Fact, recorded: Fact) -> bool:
    """Equal facts may still hold different labels."""
    if type(fact) is not type(recorded) or fact != recorded or not has_the_same_types(fact, recorded):
        return False
    pairs = zip(tensors_in(fact), tensors_in(recorded), strict=False)
    return all(a.values is None or b.values is None or np.may_share_memory(a.values, b.values) for a, b in pairs)
