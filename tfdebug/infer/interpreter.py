"""Works out code that was not tapped, on facts alone: it runs nothing of the user's.

That is the inside of a `tf.function`, a dead frame, a turn of a loop that was not sampled, an earlier cell, and the
code that would have run after a failure.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from tfdebug.core import budget
from tfdebug.core.bindings import LOOPS, assigned, blocks, grown, walk_scope
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.sources import contains
from tfdebug.infer import declarations, loops, semantics, skipping
from tfdebug.infer import python_semantics as python
from tfdebug.infer.calls import Calls
from tfdebug.infer.evaluator import Evaluator
from tfdebug.infer.graph import Function, Link, Node, Scope, Trace
from tfdebug.infer.merging import is_size, without_large_values
from tfdebug.infer.unrun_classes import unrun_class
from tfdebug.infer.variables import NEVER
from tfdebug.libraries.peeking import MISSING, peek_item


class Interpreter(Evaluator):
    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.calls = Calls(self)
        self.glancing = False
        """Whether it follows, of a frame, only what the statement that it stopped in is computed from."""
        self._node_limit = sys.maxsize
        self._skipped: dict[Scope, set[ast.stmt]] = {}
        self._nodes_cleared = 0

    def let_go(self) -> None:
        """The graph lasts, and has cycles besides, so it must hold none of the user's objects when their code runs."""
        self.objects.let_go()
        self._skipped.clear()
        for node in self.trace.nodes[self._nodes_cleared :]:
            node.fact, node.predicted = without_large_values(node.fact), without_large_values(node.predicted)
            for scope in (node.scope, *node.scope.callers()) if node.scope.real.variables or node.scope.caller else ():
                scope.real.variables = {}
        self._nodes_cleared = len(self.trace.nodes)

    @contextlib.contextmanager
    def inferring(self, *, guessing: bool = False) -> Iterator[None]:
        tapped, alive = self.tapped, self.objects.alive
        self.tapped = False
        self.guessing += guessing
        if tapped:
            self.objects.alive = dict(alive)
        try:
            yield
        finally:
            self.tapped = tapped
            self.guessing -= guessing
            if tapped:  # the user's code goes on, and must not find its objects held
                self.objects.alive = alive
                self.objects.forget_descriptions()

    @contextlib.contextmanager
    def allowing(self, nodes: int) -> Iterator[None]:
        """A share of the budget, within the share that is being spent."""
        limit, self._node_limit = self._node_limit, min(self._node_limit, len(self.trace.nodes) + nodes)
        try:
            yield
        finally:
            self._node_limit = limit

    def may_go_deeper(self) -> bool:
        """Whether the budget has room for a call or a loop that is about to be followed."""
        budget.check_the_clock()
        return len(self.trace.nodes) <= self._node_limit

    def compound(self, scope: Scope, site: ast.expr, value: Any) -> Node:
        node = None
        if isinstance(site, ast.Call):
            operands = self.operands(scope, site)
            node = self.calls.follow(scope, site, operands, value)
            if not node:
                node = super().compound(scope, site, value)
                self.calls.remember_fields(scope, site, operands, node)
        elif isinstance(site, ast.Lambda):
            node = self._define(scope, site, self.observe(scope, site, value))
        elif isinstance(site, loops.Comprehension) and not self.tapped:
            with self.allowing(budget.NODES_FOR_A_CALL_OR_LOOP):
                node = loops.comprehension(self, scope, site) if self.may_go_deeper() else None
        elif isinstance(site, ast.ListComp) and site.elt in scope.cache and len(site.generators) == 1:
            node = self._tapped_comprehension(scope, site, self.observe(scope, site, value))
        elif isinstance(site, ast.JoinedStr) and self.variables.resuming:  # a result is often used only to be printed
            for part in site.values:
                if isinstance(part, ast.FormattedValue):
                    self.evaluate(scope, part.value)
        elif isinstance(site, ast.Subscript) and not self.tapped:
            operands = self.operands(scope, site)
            is_object = isinstance(operands[0].fact, Opaque | Layer)
            if is_object and (item := self.calls.special_method(scope, site, "__getitem__", operands)):
                node = self.read(scope, site, item, MISSING)
                node.operands = operands
            elif is_object and (found := self._real_item(scope, site, *operands)) is not MISSING:
                node = self.recognise(scope, site, self.observe(scope, site, found), operands[:1])
                node.operands = operands
        return node or super().compound(scope, site, value)

    def _real_item(self, scope: Scope, site: ast.Subscript, container: Node, key: Node) -> Any:
        """Of a list or dict that is too long to describe. Only the statement that failed is sure to have seen it so."""
        if scope.recalled or not scope.real.stop or scope.source.statement(site) is not scope.real.stop:
            return MISSING
        return peek_item(self.objects.described_as(container.fact), int(key.fact) if is_size(key.fact) else key.fact)

    def _tapped_comprehension(self, scope: Scope, site: ast.ListComp, seen: Fact) -> Node | None:
        """Where all its items are alike, the last that was traced stands for them."""
        last, iterable = scope.cache[site.elt], scope.cache.get(site.generators[0].iter)
        if not isinstance(last.fact, Tensor) or not isinstance(seen, list) or any(item != seen[0] for item in seen):
            return None
        inputs = [last, iterable] if iterable and not site.generators[0].ifs else [last]
        return self.add(scope, site, Link.PART, inputs, loops.one_for_each, seen)

    def _define(self, scope: Scope, site: ast.FunctionDef | ast.Lambda, seen: Fact = MISSING) -> Node:
        node = self.outside(scope, site, seen, ())
        if not any(isinstance(part, ast.Yield | ast.YieldFrom) for part in walk_scope(site)):
            enclosing = None if isinstance(scope.owner, ast.Module) else scope
            node.function = Function(scope.source, site, scope.globals, enclosing, library=scope.library)
        return node

    def define(self, scope: Scope, statement: ast.FunctionDef) -> None:
        node: Node | None = self._define(scope, statement)
        with self.inferring():
            for decorator in reversed(statement.decorator_list):
                node = node and self.calls.decorated(scope, self.evaluate(scope, decorator), node)
        self.variables.bind(scope, statement.name, node or self.outside(scope, statement, MISSING, ()))

    def _define_class(self, scope: Scope, statement: ast.ClassDef) -> None:
        seen = self.observe(scope, statement, self.variables.class_left_by(scope, statement))
        made = self.outside(scope, statement, seen, ())
        if self.variables.resuming and not statement.decorator_list:
            bases = [self.evaluate(scope, base) for base in statement.bases]
            self.objects.unrun_classes[made] = unrun_class(made, bases, self.objects.unrun_classes)
        self.variables.bind(scope, statement.name, made)

    def stored(self, scope: Scope, name: str) -> Node | None:
        found = super().stored(scope, name)
        if not found and scope.source.file and not scope.library and not self.variables.home(scope, name):
            return declarations.module_variable(self, scope.globals, name)
        return found

    def declared(self, owner: Node, name: str, seen: Fact) -> Node | None:
        return declarations.attribute(self, owner, name, seen)

    def run_function(self, scope: Scope) -> None:
        self.variables.latest_scope[scope.owner] = scope
        if not isinstance(scope.owner, ast.Lambda):
            if stop := scope.real.stop:
                self._skipped[scope] = (skipping.beside_the_point if self.glancing else skipping.too_far)(scope, stop)
                self._node_limit = max(self._node_limit, len(self.trace.nodes) + budget.NODES_FOR_ANY_FRAME)
            self.run(scope, scope.owner.body)  # type: ignore[attr-defined]
        elif not scope.real.stop:
            scope.returned = self.evaluate(scope, scope.owner.body)

    def run(self, scope: Scope, body: Sequence[ast.stmt]) -> None:
        """Follows statements, up to the one that the scope stopped in."""
        stop = scope.real.stop
        for statement in body:
            if stop and contains(statement, stop):
                scope.cache = {}
                self._enter(scope, statement, stop)
                scope.cache = {}
                return
            self.run_block(scope, [statement])

    def _enter(self, scope: Scope, statement: ast.stmt, stop: ast.AST) -> None:
        for block in blocks(statement):
            if any(contains(inner, stop) for inner in block):
                if isinstance(statement, ast.For | ast.While) and block is statement.body:
                    with self.allowing(budget.NODES_FOR_A_CALL_OR_LOOP):
                        loops.enter_loop(self, scope, statement)
                self.run(scope, block)

    def run_block(self, scope: Scope, body: Sequence[ast.stmt]) -> None:
        skipped = self._skipped.get(scope, ())
        for statement in body:
            if scope.finished:
                return
            scope.cache = {}
            if statement in skipped:
                self._skip(scope, statement)
            else:
                self.run_statement(scope, statement)

    def _skip(self, scope: Scope, statement: ast.stmt) -> None:
        """What was known of the variables that it changes no longer holds."""
        for name in sorted(assigned(statement) | grown(statement)):
            if (known := self.variables.latest(scope, name)) and known.fact is not UNSEEN:
                self.variables.bind(scope, name, self.outside(scope, statement, MISSING, ()))

    def run_statement(self, scope: Scope, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                node = self.evaluate(scope, value)
                for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                    self.bind(scope, target, node)
            case ast.AugAssign():
                self.augment(scope, statement)
            case ast.Expr():
                self.evaluate(scope, statement.value)
            case ast.Return() if not scope.real.stop or self.variables.resuming:  # a frame that got further did not
                self._return(scope, statement)
            case ast.FunctionDef():
                self.define(scope, statement)
            case ast.Import() | ast.ImportFrom():
                declarations.run_import(self, scope, statement)
            case ast.If():
                self._branch(scope, statement)
            case ast.For() | ast.While() if self.may_go_deeper():
                with self.allowing(budget.NODES_FOR_A_CALL_OR_LOOP):
                    loops.run_loop(self, scope, statement)
            case ast.For() | ast.While():
                self._skip(scope, statement)
            case ast.With() | ast.Try():
                self.run_block(scope, statement.body)
            case ast.ClassDef():
                self._define_class(scope, statement)
            case _:
                scope.doubtful |= assigned(statement)

    def truth_of(self, scope: Scope, test: ast.expr) -> Node | None:
        """The step in which Python asks whether a tensor is true, if that fails."""
        value = self.evaluate(scope, test)
        asked = self.add(scope, scope.source.statement(test), Link.PART, [value], semantics.truth)
        asked.op, asked.operands = "bool", [value]
        return asked if asked.failed else None

    def _return(self, scope: Scope, statement: ast.Return) -> None:
        node = self.evaluate(scope, statement.value) if statement.value else None
        certain = not scope.branching and "return" not in scope.doubtful
        scope.returned, scope.finished = node if certain else None, not scope.branching
        scope.doubtful.add("return")

    def _branch(self, scope: Scope, statement: ast.If) -> None:
        test = python.truth(self.evaluate(scope, statement.test).fact)
        if test is not None:
            self.run_block(scope, statement.body if test else statement.orelse)
            return
        before = {name: self.variables.latest(scope, name) for name in assigned(statement)}
        outcomes: dict[str, list[Node | None]] = {name: [] for name in before}
        scope.branching += 1
        for body in (statement.body, statement.orelse):
            with self.inferring(guessing=True):
                self.run_block(scope, body)
            for name, earlier in before.items():
                outcomes[name].append(self.variables.latest(scope, name))
                if earlier:
                    self.variables.bind(scope, name, earlier)
        scope.branching -= 1
        for name, (first, second) in outcomes.items():
            if first and second and first.fact != second.fact:
                scope.doubtful.add(name)
            elif either := second or first:
                self.variables.bind(scope, name, either)

    def resume(self, scope: Scope, statement: ast.stmt) -> None:
        """Follows the code from a statement that failed to the end of its function or cell."""
        scope.real.settled |= dict.fromkeys(assigned(statement), NEVER)
        if not blocks(statement):
            self.run_statement(scope, statement)
        for outer, _, after in skipping.blocks_around(scope, statement):
            self.run_block(scope, after[: budget.MOST_STATEMENTS])
            if len(after) > budget.MOST_STATEMENTS:
                return
            if isinstance(outer, ast.For) and self.may_go_deeper():
                loops.run_next_turn(self, scope, outer)
            if isinstance(outer, LOOPS):  # its remaining turns would have changed these
                facts = {name: getattr(self.stored(scope, name), "fact", UNSEEN) for name in assigned(outer)}
                scope.doubtful |= grown(outer) | {name for name, fact in facts.items() if python.is_known(fact)}
                scope.real.settled |= dict.fromkeys(scope.doubtful, (sys.maxsize, 0))
