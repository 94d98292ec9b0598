"""Adds expressions to the trace, and keeps track of which node each variable, attribute and tensor stands for."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from types import BuiltinMethodType
from typing import Any

from tfdebug.core.bindings import local_names
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.sources import Definition, contains, start
from tfdebug.infer import python_semantics as python
from tfdebug.infer import semantics
from tfdebug.infer.graph import Compute, Link, Names, Node, Scope, Trace
from tfdebug.infer.merging import agrees, match_sizes, merge, place
from tfdebug.infer.sizes import parts, tensors_in
from tfdebug.infer.symbols import MISSING, Method, Symbol, observe, peek
from tfdebug.libraries.base import Op

Observer = Callable[[Node], None]
"""Called with each op that ran, while the values that its rule reads are still there."""

_DISPLAYS = (ast.Tuple, ast.List, ast.Dict)
_INDEXING = Op(python.subscript, reads_values=True)


def same(facts: Sequence[Fact]) -> Fact:
    return facts[0]


def unknown(_: Sequence[Fact]) -> Fact:
    return UNSEEN


def identity(fact: Fact) -> int:
    return fact.identity if isinstance(fact, Tensor | Layer | Opaque) else 0


def named(node: Node, fact_of: Callable[[Node], Fact] = lambda node: node.fact) -> Fact:
    """A node's fact, with its tensors and layers named as the user wrote them."""
    fact = fact_of(node)
    if isinstance(node.site, _DISPLAYS) and node.link is Link.EXPRESSION:
        return semantics.attempt(node.compute, [named(part, fact_of) for part in node.inputs])
    if isinstance(fact, Method) and node.operands:
        return replace(fact, receiver=semantics.with_name(fact.receiver, node.operands[0].name))
    return semantics.with_name(fact, node.name)


class Evaluator:
    """An expression's value is either handed in, by a tap or from a dead frame, or predicted from its operands."""

    def __init__(self, trace: Trace, observer: Observer) -> None:
        self.trace, self.observer = trace, observer
        self.made: dict[int, Node] = {}
        """By `id` of a tensor or layer. An `id` is reused, so an entry counts only if its fact still agrees."""
        self.attributes: dict[tuple[int, str], Node] = {}
        self.module_names: dict[int, Names] = {}
        self.latest_scope: dict[ast.AST, Scope] = {}
        self.alive: MutableMapping[int, Any] = {}
        """The models and functions of the statement in hand. Never a tensor."""
        self.classes: dict[int, type] = {}
        self.tapped = False
        """Whether the expression in hand is really running."""
        self.guessing = 0
        self.library_context: Sequence[Node] = ()
        """What the user gave to the library whose frames are in hand."""

    def add(
        self, scope: Scope, site: ast.AST, link: Link, inputs: Sequence[Node], compute: Compute, seen: Fact = MISSING
    ) -> Node:
        turn = scope.turn
        while turn and not isinstance(turn.site, Definition) and not contains(turn.site, site):
            turn = turn.parent
        node = Node(len(self.trace.nodes), site, scope, link, inputs, compute, turn, ran=not self.guessing)
        self.trace.nodes.append(node)
        scope.module_names = self.names_of_module(scope.globals)
        facts = [source.fact for source in inputs]
        try:
            node.predicted = semantics.attempt(compute, facts)
        except ShapeError as error:
            node.verdict = error.finding
            try:
                semantics.attempt(compute, [named(source) for source in inputs])
            except ShapeError as named_error:
                node.verdict = named_error.finding
        if seen is MISSING:
            node.fact = place(node.predicted, node)
        else:
            node.fact = place(match_sizes(merge(node.predicted, seen), facts), node)
        if link is not Link.SAME and isinstance(node.fact, Tensor | Layer) and node.fact.identity:
            self.made[node.fact.identity] = node
        return node

    def observe(self, scope: Scope, site: ast.AST, value: Any) -> Fact:
        if value is MISSING:
            return MISSING
        consumer = self._consumer(scope, site)
        fact = observe(value, read_values=bool(consumer and consumer.reads_values), in_full=consumer is not None)
        if isinstance(fact, Opaque | Layer):
            self.classes[id(value)] = type(value)
            if not self.tapped or (callable(value) and type(value) is not BuiltinMethodType):
                self.alive[id(value)] = value
        return fact

    def _consumer(self, scope: Scope, site: ast.AST) -> Op | None:
        """The row of the op that an expression is an argument of."""
        for parent in scope.source.ancestors(site):
            if isinstance(parent, ast.Subscript):
                return _INDEXING if site is parent.slice else None
            if isinstance(parent, ast.Call):
                callee = scope.cache.get(parent.func) if site is not parent.func else None
                found = semantics.callee_op(callee.fact) if callee else None
                return found[1] if found else None
            if not isinstance(parent, (*_DISPLAYS, ast.keyword, ast.Starred)):
                break
            site = parent
        return None

    def evaluate(self, scope: Scope, site: ast.expr, value: Any = MISSING) -> Node:
        if value is MISSING and site in scope.cache:
            return scope.cache[site]
        if isinstance(site, ast.Name):
            node = self._name(scope, site, value)
        elif isinstance(site, ast.Attribute):
            node = self._attribute(scope, site, value)
        elif isinstance(site, ast.IfExp | ast.BoolOp):
            node = self._choice(scope, site, value)
        elif isinstance(site, ast.Call):
            node = self.call(scope, site, value)
        else:
            node = self.operation(scope, site, self.operands(scope, site), self.observe(scope, site, value))
            if isinstance(site, ast.NamedExpr):
                self.bind(scope, site.target, node)
        scope.cache[site] = node
        return node

    def operands(self, scope: Scope, site: ast.AST) -> list[Node]:
        return [self.evaluate(scope, part) for part in semantics.operands(site)]

    def call(self, scope: Scope, site: ast.Call, value: Any) -> Node:
        operands = self.operands(scope, site)
        callee = operands[0].fact
        found = semantics.callee_op(callee)
        appends = isinstance(callee, Method) and isinstance(callee.receiver, list) and callee.name == "append"
        if not (appends or (found and found[1].updates_receiver)) or not isinstance(site.func, ast.Attribute):
            return self.operation(scope, site, operands, self.observe(scope, site, value))
        node = self.operation(scope, site, operands, MISSING)
        if node.fact != UNSEEN and isinstance(site.func.value, ast.Name | ast.Attribute):
            self.bind(scope, site.func.value, node)
        return node

    def operation(self, scope: Scope, site: ast.AST, operands: Sequence[Node], seen: Fact) -> Node:
        if seen is not MISSING and not operands and not isinstance(site, ast.Constant):
            return self.recognise(scope, site, seen)
        invocation = semantics.attempt(semantics.invocation_of, site, [operand.fact for operand in operands])
        known = isinstance(invocation, semantics.Invocation)
        handed_back = [part for part in (*operands, *operands[0].operands) if identity(part.fact)] if operands else []
        held = (tensor.identity for operand in operands[:1] for tensor in tensors_in(operand.fact))
        if not known and isinstance(site, ast.Call) and identity(seen) in self.made and identity(seen) in held:
            handed_back.append(self.made[identity(seen)])  # as `skips.pop()` does
        if not known and (given := [part for part in handed_back if identity(part.fact) == identity(seen)]):
            node = self.add(scope, site, Link.SAME, given[:1], same, seen)  # as `model.to(device)` does
        else:
            node = self.add(scope, site, Link.EXPRESSION, operands, partial(semantics.apply, site), seen)
        node.operands = operands
        if known:
            node.op = invocation.name
            self._forget_temporaries(node)
            if node.ran and not scope.recalled:
                self.observer(node)
        return node

    def _forget_temporaries(self, node: Node) -> None:
        for operand in node.operands:
            key = identity(operand.fact)
            if operand.op and isinstance(operand.fact, Tensor) and self.made.get(key) is operand:
                del self.made[key]

    def _choice(self, scope: Scope, site: ast.IfExp | ast.BoolOp, value: Any) -> Node:
        branches = [site.body, site.orelse] if isinstance(site, ast.IfExp) else site.values
        taken = [branch for branch in branches if branch in scope.cache][-1:]
        if not taken and not self.tapped and isinstance(site, ast.IfExp):
            test = self.evaluate(scope, site.test).fact
            taken = [branches[not test]] if python.is_known(test) else []
        stored = self.evaluate(scope, taken[0]) if taken else None
        return self.read(scope, site, stored, self.observe(scope, site, value))

    def names_for(self, scope: Scope, name: str) -> Names:
        """Where a variable lives: in this function, in one around it, or in the module."""
        for owner in (scope.owner, *scope.source.ancestors(scope.owner)):
            if isinstance(owner, Definition) and name in local_names(owner):
                return self.latest_scope.get(owner, scope).names if owner is not scope.owner else scope.names
        return self.names_of_module(scope.globals)

    def names_of_module(self, namespace: dict[str, Any]) -> Names:
        return self.module_names.setdefault(id(namespace), {})

    def stored(self, scope: Scope, name: str) -> Node | None:
        history = self.names_for(scope, name).get(name)
        return history[-1] if history else None

    def _name(self, scope: Scope, site: ast.Name, value: Any) -> Node:
        stored = self.stored(scope, site.id)
        if value is MISSING and not (scope.recalled and stored and isinstance(scope.owner, Definition)):
            value = self.real_value(scope, site.id, start(site))
        if value is MISSING and site.id in scope.doubtful:
            stored = None
        return self.read(scope, site, stored, self.observe(scope, site, value))

    def real_value(self, scope: Scope, name: str, position: tuple[int, int]) -> Any:
        """What a variable held at a position in code that was not traced, if it holds that still."""
        if position < scope.settled.get(name, position):
            return MISSING
        if name in scope.variables:
            return scope.variables[name]
        if self.names_for(scope, name) is not self.names_of_module(scope.globals):
            return MISSING
        return scope.globals.get(name, vars(builtins).get(name, MISSING))

    def _attribute(self, scope: Scope, site: ast.Attribute, value: Any) -> Node:
        owner = self.evaluate(scope, site.value)
        if isinstance(owner.fact, Opaque | Layer):
            obj = owner.fact.target() if isinstance(owner.fact, Symbol) else self.alive.get(owner.fact.identity)
            if value is MISSING and obj is not None:
                value = peek(obj, site.attr)
            seen = self.observe(scope, site, value)
            stored = self.attributes.get((owner.fact.identity, site.attr)) or self.declared(owner, site.attr, seen)
            if stored or (identity(seen) in self.made and not isinstance(seen, Opaque)):
                node = self.read(scope, site, stored, seen)
                node.operands = [owner]
                return node
            if isinstance(seen, Tensor | Layer) and not isinstance(owner.fact, Symbol):  # made out of sight
                return self.outside(scope, site, seen, [owner])
            return self.operation(scope, site, [owner], seen)
        seen = self.observe(scope, site, value)
        self.alive.pop(id(value), None)  # a tensor's bound method holds the tensor
        return self.operation(scope, site, [owner], seen)

    def declared(self, owner: Node, name: str, seen: Fact) -> Node | None:
        """The assignment in a class body or a module that gave an attribute its value."""
        return None

    def read(self, scope: Scope, site: ast.AST, stored: Node | None, seen: Fact, context: Sequence[Node] = ()) -> Node:
        if stored and (seen is MISSING or agrees(stored.fact, seen)):
            return self.add(scope, site, Link.SAME, [stored], same, seen)
        return self.recognise(scope, site, UNSEEN if seen is MISSING else seen, context)

    def recognise(self, scope: Scope, site: ast.AST, seen: Fact, context: Sequence[Node] = ()) -> Node:
        """A value that arrived by a way that was not followed. Its tensors and layers may be known all the same."""
        maker = self.made.get(identity(seen))
        if maker and agrees(maker.fact, seen):
            return self.add(scope, site, Link.SAME, [maker], same, seen)
        if isinstance(seen, tuple | list | dict) and any(
            identity(part) in self.made for part in (*parts(seen), *tensors_in(seen))
        ):
            items = [self.recognise(scope, site, part) for part in parts(seen)]
            keys = list(seen)
            pack: Compute = (lambda facts: dict(zip(keys, facts, strict=True))) if type(seen) is dict else type(seen)
            return self.add(scope, site, Link.PART, items, pack, seen)
        return self.outside(scope, site, seen, context)

    def outside(self, scope: Scope, site: ast.AST, seen: Fact, context: Sequence[Node]) -> Node:
        """A value that code out of sight made, probably from the values in `context`."""
        return self.add(
            scope, site, Link.OUTSIDE, [*context, *(self.library_context if scope.library else ())], unknown, seen
        )

    def item(self, scope: Scope, site: ast.AST, source: Node, position: int, seen: Fact = MISSING) -> Node:
        if seen is not MISSING and source.fact == Opaque(getattr(source.fact, "type_name", "")):
            # Only a layer's identity is safe here: a batch may reuse the `id` of a tensor from the last turn.
            if isinstance(seen, Layer):
                return self.recognise(scope, site, seen)
            return self.add(scope, site, Link.PART, [source, *source.operands[1:]], unknown, seen)
        return self.add(scope, site, Link.PART, [source], lambda facts: python.item(facts[0], position), seen)

    def bind(self, scope: Scope, target: ast.expr, node: Node) -> None:
        if isinstance(target, ast.Name):
            self.bind_name(scope, target.id, node)
        elif isinstance(target, ast.Attribute):
            if owner := identity(self.evaluate(scope, target.value).fact):
                self.attributes[owner, target.attr] = node
        elif isinstance(target, ast.Subscript):
            operands = [*self.operands(scope, target), node]
            scope.cache[target] = self.operation(scope, target, operands, MISSING)
        elif isinstance(target, ast.Tuple | ast.List):
            starred = any(isinstance(part, ast.Starred) for part in target.elts)
            written = node.inputs if isinstance(node.site, ast.Tuple) and node.link is Link.EXPRESSION else ()
            for position, part in enumerate(target.elts):
                if starred:
                    self.bind(scope, getattr(part, "value", part), self.recognise(scope, part, UNSEEN))
                elif len(written) == len(target.elts):
                    self.bind(scope, part, written[position])
                else:
                    seen = self.observe(scope, part, self.final_value(scope, part))
                    self.bind(scope, part, self.item(scope, part, node, position, seen))

    def final_value(self, scope: Scope, target: ast.expr) -> Any:
        """The value that an assignment gave its target, where that is known without a tap."""
        return MISSING

    def bind_name(self, scope: Scope, name: str, node: Node) -> None:
        self.names_for(scope, name).setdefault(name, []).append(node)
        scope.doubtful.discard(name)

    def augment(self, scope: Scope, statement: ast.AugAssign) -> Node:
        node = self.operation(scope, statement, self.operands(scope, statement), MISSING)
        scope.cache[statement] = node
        if not isinstance(statement.target, ast.Subscript):
            self.bind(scope, statement.target, node)
        return node
