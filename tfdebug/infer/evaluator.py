"""Adds expressions to the trace, and keeps track of which node each variable, attribute and tensor stands for."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.sources import Definition, contains
from tfdebug.infer import python_semantics as python
from tfdebug.infer import semantics
from tfdebug.infer.graph import Compute, Link, Node, Scope, Trace, loop_that_binds, maker
from tfdebug.infer.merging import agrees, is_a_shorter_batch, is_compatible, match_sizes, merge, place
from tfdebug.infer.objects import Objects
from tfdebug.infer.sizes import Size, identity, parts, tensors_in
from tfdebug.infer.symbols import Method, Symbol
from tfdebug.infer.variables import Variables
from tfdebug.libraries import models
from tfdebug.libraries.base import Op
from tfdebug.libraries.families import Family
from tfdebug.libraries.peeking import MISSING, peek

Observer = Callable[[Node], None]
"""Called with each op that ran, while the values that its rule reads are still there."""

MOST_UNSEEN_STEPS = 24
"""How far back through unseen values a result's sizes are looked for."""

_DISPLAYS = (ast.Tuple, ast.List, ast.Dict)
_INDEXING = Op(python.subscript, reads_values=True)
_ARITHMETIC = Op(python.operate)


def same(facts: Sequence[Fact]) -> Fact:
    return facts[0]


def unknown(_: Sequence[Fact]) -> Fact:
    return UNSEEN


def named(node: Node, fact_of: Callable[[Node], Fact] = lambda node: node.fact) -> Fact:
    """A node's fact, with its tensors and layers named as the user wrote them."""
    fact = fact_of(node)
    if isinstance(node.site, _DISPLAYS) and node.link is Link.EXPRESSION:
        return node.compute([named(part, fact_of) for part in node.inputs])
    if isinstance(fact, Method) and node.operands:
        owner = node.operands[0]
        return replace(fact, receiver=semantics.with_name(fact.receiver, _written_name(owner), owner.id))
    return semantics.with_name(fact, _written_name(node), node.id)


def _written_name(node: Node) -> str:
    """A stand-in's variables mean nothing to the user, so their own name for the value is looked for."""
    written = node
    while written.scope.library and written.link is Link.SAME:
        written = written.inputs[0]
    return (node if written.scope.library else written).name


class Evaluator:
    """An expression's value is either handed in, by a tap or from a dead frame, or predicted from its operands."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.observer: Observer | None = None
        self.objects, self.variables = Objects(), Variables()
        self.tapped = False
        """Whether the expression in hand is really running."""
        self.guessing = 0
        """Above 0 in code that may not have run."""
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
        scope.module_names = self.variables.of_module(scope.globals)
        try:
            predicted = compute([source.fact for source in inputs])
            node.predicted = UNSEEN if predicted is ACCEPTED else predicted
        except ShapeError as error:
            node.verdict = error.finding
            try:
                compute([named(source) for source in inputs])
            except ShapeError as named_error:
                node.verdict = named_error.finding
        if seen is not MISSING:
            self._correct(node, node.predicted, seen)
        else:
            node.fact = node.predicted if link is Link.SAME else place(node.predicted, node)
        return node

    def _correct(self, node: Node, predicted: Fact, seen: Fact) -> None:
        self.objects.recognise_unmade(predicted, seen)
        node.fact = place(match_sizes(merge(predicted, seen), _nearest_facts(node)), node)
        if node.link is not Link.SAME and isinstance(node.fact, Tensor | Layer) and node.fact.identity:
            self.objects.made[node.fact.identity] = node

    def confirm(self, node: Node, seen: Fact, *, certain: bool) -> None:
        """Corrects a prediction by a value that was found later. One that may have changed since must agree."""
        if seen is MISSING or not (certain or is_compatible(node.fact, seen)):
            return
        if node.link is Link.SAME and node.inputs[0].fact is node.fact and _learns_from(node.fact, seen):
            self.confirm(node.inputs[0], seen, certain=certain)
            node.fact = node.predicted = node.inputs[0].fact
        else:
            self._correct(node, node.fact, seen)

    def observe(self, scope: Scope, site: ast.AST, value: Any) -> Fact:
        if value is MISSING:
            return MISSING
        consumer = self._consumer(scope, site)
        reads_values = bool(consumer and consumer.reads_values)
        return self.objects.observe(value, reads_values, in_full=consumer is not None, is_running=self.tapped)

    def _consumer(self, scope: Scope, site: ast.AST) -> Op | None:
        """The row of the op that an expression is an argument of."""
        for parent in scope.source.ancestors(site):
            if isinstance(parent, ast.Subscript):
                return _INDEXING if site is parent.slice else None
            if isinstance(parent, ast.BinOp | ast.Compare):
                left = scope.cache.get(parent.left)
                return _ARITHMETIC if left and site is not parent.left and isinstance(left.fact, Tensor) else None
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
        else:
            node = self.compound(scope, site, value)
        scope.cache[site] = node
        return node

    def compound(self, scope: Scope, site: ast.expr, value: Any) -> Node:
        """An expression that is computed from its operands."""
        operands = self.operands(scope, site)
        if isinstance(site, ast.Call) and isinstance(site.func, ast.Attribute) and semantics.updates(operands[0].fact):
            node = self.operation(scope, site, operands, MISSING)
            if node.fact is not UNSEEN or self.guessing:
                self.update(scope, site.func.value, node)
            return node
        node = self.operation(scope, site, operands, self.observe(scope, site, value))
        if (
            isinstance(site, ast.Call)
            and isinstance(site.func, ast.Attribute)
            and semantics.also_updates(operands[0].fact)
        ):
            left = self.add(scope, site.func, Link.PART, operands, partial(semantics.receiver_after, site))
            if left.fact is not UNSEEN:
                self.update(scope, site.func.value, left)
        match site:
            case ast.NamedExpr(target):
                self.bind(scope, target, node)
            case ast.Call(ast.Attribute(owner, method), [ast.Constant(str(name)), _, *_]):
                if models.sets_an_attribute(method):
                    self.objects.set_attribute(self.evaluate(scope, owner).fact, name, operands[2])
        return node

    def operands(self, scope: Scope, site: ast.AST) -> list[Node]:
        return [self.evaluate(scope, part) for part in semantics.operands(site)]

    def operation(self, scope: Scope, site: ast.AST, operands: Sequence[Node], seen: Fact) -> Node:
        if seen is not MISSING and not operands and not isinstance(site, ast.Constant):
            return self.recognise(scope, site, seen)
        op = semantics.op_name(site, [operand.fact for operand in operands])
        if not op and (given := self._handed_back(site, operands, seen)):
            node = self.add(scope, site, Link.SAME, [given], same, seen)
        else:
            node = self.add(scope, site, Link.EXPRESSION, operands, partial(semantics.apply, site), seen)
        node.operands, node.op = operands, op
        if op:
            _credit_a_written_list(node)
            self._forget_temporaries(node)
            if self.observer and node.ran and not scope.recalled:
                self.observer(node)
        return node

    def _handed_back(self, site: ast.AST, operands: Sequence[Node], seen: Fact) -> Node | None:
        """The operand that a call gave back, as `model.to(device)` and `skips.pop()` do."""
        if not operands:
            return None
        if seen is MISSING and isinstance(site, ast.Call) and isinstance(site.func, ast.Attribute):
            owner = next(iter(operands[0].operands), None)
            return owner if owner and self.objects.returns_itself(owner.fact, site.func.attr) else None
        if not (key := identity(seen)):
            return None
        for part in (*operands, *operands[0].operands):
            if identity(part.fact) == key:
                return part
        is_held = any(tensor.identity == key for tensor in tensors_in(operands[0].fact))
        return self.objects.made.get(key) if is_held and isinstance(site, ast.Call) else None

    def _forget_temporaries(self, node: Node) -> None:
        for operand in node.operands:
            key = identity(operand.fact)
            if operand.op and isinstance(operand.fact, Tensor) and self.objects.made.get(key) is operand:
                del self.objects.made[key]

    def _choice(self, scope: Scope, site: ast.IfExp | ast.BoolOp, value: Any) -> Node:
        branches = [site.body, site.orelse] if isinstance(site, ast.IfExp) else site.values
        taken = next((branch for branch in reversed(branches) if branch in scope.cache), None)
        if not taken and not self.tapped:
            taken = self._predict_choice(scope, site)
        stored = self.evaluate(scope, taken) if taken else None
        return self.read(scope, site, stored, self.observe(scope, site, value))

    def _predict_choice(self, scope: Scope, site: ast.IfExp | ast.BoolOp) -> ast.expr | None:
        if isinstance(site, ast.IfExp):
            test = python.truth(self.evaluate(scope, site.test).fact)
            return None if test is None else site.body if test else site.orelse
        for branch in site.values[:-1]:
            test = python.truth(self.evaluate(scope, branch).fact)
            if test is None:
                return None
            if test == isinstance(site.op, ast.Or):
                return branch
        return site.values[-1]

    def stored(self, scope: Scope, name: str) -> Node | None:
        return self.variables.latest(scope, name)

    def _name(self, scope: Scope, site: ast.Name, value: Any) -> Node:
        stored = self.stored(scope, site.id)
        if value is not MISSING:
            return self.read(scope, site, stored, self.observe(scope, site, value))
        value, certain = self.variables.real_value(scope, site)
        seen = self.observe(scope, site, value)
        if stored and not certain and site.id not in scope.doubtful:
            node = self.read(scope, site, stored, MISSING)
            self.confirm(node, seen, certain=False)
            return node
        return self.read(scope, site, None if seen is MISSING and site.id in scope.doubtful else stored, seen)

    def _attribute(self, scope: Scope, site: ast.Attribute, value: Any) -> Node:
        owner = self.evaluate(scope, site.value)
        if not isinstance(owner.fact, Opaque | Layer):
            seen = self.observe(scope, site, value)
            self.objects.alive.pop(id(value), None)  # a tensor's bound method holds the tensor
            return self.operation(scope, site, [owner], seen)
        is_past = value is MISSING and scope.recalled
        if value is MISSING and (obj := self.objects.behind(owner.fact)) is not None:
            value = peek(obj, site.attr)
        seen = self.observe(scope, site, value)
        stored = self.objects.attribute(owner.fact, site.attr) or self.declared(owner, site.attr, seen)
        if stored and is_past:
            node = self.read(scope, site, stored, MISSING)
            self.confirm(node, seen, certain=False)
        elif stored or (identity(seen) in self.objects.made and not isinstance(seen, Opaque)):
            node = self.read(scope, site, stored, seen)
        elif isinstance(seen, Tensor | Layer) and not isinstance(owner.fact, Symbol):
            original = self.objects.attribute_of_original(owner.fact, site.attr)
            if original and type(original.fact) is type(seen) and is_compatible(original.fact, seen):
                node = self.add(scope, site, Link.SAME, [original], same, seen)
            else:
                node = self.outside(scope, site, seen, [owner])
        else:
            return self.operation(scope, site, [owner], seen)
        node.operands = [owner]
        return node

    def declared(self, owner: Node, name: str, seen: Fact) -> Node | None:
        """The assignment in a class body or a module that gave an attribute its value."""
        return None

    def read(self, scope: Scope, site: ast.AST, stored: Node | None, seen: Fact, context: Sequence[Node] = ()) -> Node:
        if stored and seen is not MISSING and stored.fact is UNSEEN and not self.tapped:
            self.confirm(stored, seen, certain=True)
        if stored and (seen is MISSING or agrees(stored.fact, seen) or _is_its_last_batch(stored, seen)):
            return self.add(scope, site, Link.SAME, [stored], same, seen)
        if stored and isinstance(seen, Tensor):
            context = [stored, *context]  # as after a turn that was not followed
        return self.recognise(scope, site, UNSEEN if seen is MISSING else seen, context)

    def recognise(self, scope: Scope, site: ast.AST, seen: Fact, context: Sequence[Node] = ()) -> Node:
        """A value that arrived by a way that was not followed. Its tensors and layers may be known all the same."""
        made = self.objects.made
        if (known := made.get(identity(seen))) and agrees(known.fact, seen):
            return self.add(scope, site, Link.SAME, [known], same, seen)
        if isinstance(seen, tuple | list | dict) and any(
            identity(part) in made for part in (*parts(seen), *tensors_in(seen))
        ):
            items = [self.recognise(scope, site, part) for part in parts(seen)]
            return self.add(scope, site, Link.PART, items, python.packer(seen), seen)
        return self.outside(scope, site, seen, context)

    def outside(self, scope: Scope, site: ast.AST, seen: Fact, context: Sequence[Node]) -> Node:
        """A value that code out of sight made, probably from the values in `context`."""
        inputs = [*context, *(self.library_context if scope.library else ())]
        return self.add(scope, site, Link.OUTSIDE, inputs, unknown, seen)

    def item(self, scope: Scope, site: ast.AST, source: Node, position: int, seen: Fact = MISSING) -> Node:
        """What a loop or an unpacking takes out of a value."""
        made = maker(source)
        is_packed = isinstance(made.site, ast.Tuple | ast.arg) and made.link is not Link.OUTSIDE and not made.op
        if is_packed and isinstance(made.fact, tuple) and position < len(made.inputs) == len(made.fact):
            part = made.inputs[position]
            if type(part.fact) is type(made.fact[position]):  # and not what a tuple of one was taken from
                return self.read(scope, site, part, seen)
        inputs = [source]
        if type(source.fact) is Opaque:
            # Only a layer's identity is safe here: a batch may reuse the `id` of a tensor from the last turn.
            if isinstance(seen, Layer):
                return self.recognise(scope, site, seen)
            inputs += source.operands[1:]
        return self.add(scope, site, Link.PART, inputs, lambda facts: python.item(facts[0], position), seen)

    def bind(self, scope: Scope, target: ast.expr, node: Node) -> None:
        if isinstance(target, ast.Name):
            if not self.tapped:
                value, certain = self.variables.value_left_by(scope, target)
                self.confirm(node, self.observe(scope, target, value), certain=certain)
            self.variables.bind(scope, target.id, node)
        elif isinstance(target, ast.Attribute):
            self._set_attribute(scope, target, node)
        elif isinstance(target, ast.Subscript):
            operands = [*self.operands(scope, target), node]
            stored = scope.cache[target] = self.operation(scope, target, operands, MISSING)
            has_other_columns = bool(getattr(stored.fact, "labels", None)) and stored.fact != operands[0].fact
            if isinstance(stored.fact, dict | list) or has_other_columns:
                self.update(scope, target.value, stored)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(scope, target, node)

    def update(self, scope: Scope, holder: ast.expr, node: Node) -> None:
        """The object that an expression names has been changed in place, and is now as the node says."""
        if isinstance(holder, ast.Name):
            self.variables.bind(scope, holder.id, node)
        elif isinstance(holder, ast.Attribute):
            self.objects.set_attribute(self.evaluate(scope, holder.value).fact, holder.attr, node)

    def _set_attribute(self, scope: Scope, target: ast.Attribute, node: Node) -> None:
        owner = self.evaluate(scope, target.value)
        if scope.recalled and (obj := self.objects.behind(owner.fact)) is not None:
            self.confirm(node, self.observe(scope, target, peek(obj, target.attr)), certain=False)
        self.objects.set_attribute(owner.fact, target.attr, node)
        if isinstance(owner.fact, Layer) and isinstance(node.fact, Layer | int | str):
            replace_part = partial(semantics.with_part, target.attr)
            changed = self.add(scope, target, Link.PART, [owner, node], replace_part)
            if changed.fact is not UNSEEN:
                self.update(scope, target.value, changed)

    def _unpack(self, scope: Scope, target: ast.Tuple | ast.List, node: Node) -> None:
        if any(isinstance(part, ast.Starred) for part in target.elts):
            for part in target.elts:
                self.bind(scope, getattr(part, "value", part), self.recognise(scope, part, UNSEEN))
            return
        if isinstance(node.site, ast.Tuple) and node.link is Link.EXPRESSION and len(node.inputs) == len(target.elts):
            values = list(node.inputs)
        else:
            self._check_unpacking(scope, target, node)
            values = [self.item(scope, part, node, position) for position, part in enumerate(target.elts)]
        for part, value in zip(target.elts, values, strict=True):
            self.bind(scope, part, value)

    def _check_unpacking(self, scope: Scope, target: ast.Tuple | ast.List, node: Node) -> None:
        """As in `batch, steps, width = x.shape`."""
        if node.fact is not UNSEEN and not (isinstance(node.fact, tuple) and python.is_known(node.fact)):
            return
        match node.site:
            case ast.Attribute(tensor, "shape") | ast.Call(ast.Attribute(tensor, "size"), [], []):
                names = [scope.source.name(part) for part in target.elts]
                operands = [self.evaluate(scope, tensor)]
                check = self.add(scope, target, Link.PART, operands, partial(python.unpack, names))
                check.op, check.operands = "unpack", operands
                scope.cache[target] = check

    def augment(self, scope: Scope, statement: ast.AugAssign) -> Node:
        node = self.operation(scope, statement, self.operands(scope, statement), MISSING)
        scope.cache[statement] = node
        if not isinstance(statement.target, ast.Subscript):
            self.bind(scope, statement.target, node)
        return node


def _credit_a_written_list(node: Node) -> None:
    """A tensor that is made of a list of numbers has its length from where that list is written."""
    if node.family is not Family.FROM_DATA or not isinstance(node.fact, Tensor) or len(node.operands) < 2:
        return
    size, written = next(iter(node.fact.shape), None), maker(node.operands[1])
    is_listed = isinstance(written.site, ast.List | ast.Tuple) and written is not node.operands[1]
    if is_listed and isinstance(size, Size) and size.node is node and python.is_known(written.fact):
        size.node = written


def _is_its_last_batch(stored: Node, seen: Fact) -> bool:
    """A loop's variable was predicted for a full batch, and is left with a shorter one."""
    return is_a_shorter_batch(stored.fact, seen) and loop_that_binds(stored) is not None


def _learns_from(predicted: Fact, seen: Fact) -> bool:
    """Whether what was seen of a value belongs with the expression that made it, and not only with this use."""
    return isinstance(predicted, Opaque) or not agrees(predicted, seen)


def _nearest_facts(node: Node) -> list[Fact]:
    """Those of its inputs. In place of an input that was not seen stand that input's own."""
    pending, facts = list(node.inputs), []
    limit = len(pending) + MOST_UNSEEN_STEPS
    for source in pending:
        if source.fact is not UNSEEN:
            facts.append(source.fact)
        elif len(pending) < limit:
            pending += source.inputs
    return facts
