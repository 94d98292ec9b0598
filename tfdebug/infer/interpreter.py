"""Works out code that was not tapped, on facts alone: it runs nothing of the user's.

That is the inside of a `tf.function`, a dead frame, a turn of a loop that was not sampled, an earlier cell, and the
code that would have run after a failure.
"""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import inspect
import sys
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

from tfdebug.core.bindings import LOOPS, assigned, blocks, grown, parameters
from tfdebug.core.facts import UNSEEN, Fact, Opaque
from tfdebug.core.sources import Definition, contains, end
from tfdebug.infer import python_semantics as python
from tfdebug.infer import semantics
from tfdebug.infer.callees import Entry, entry
from tfdebug.infer.evaluator import Evaluator, identity
from tfdebug.infer.graph import Link, Node, Scope
from tfdebug.infer.symbols import MISSING, Method, Symbol, own_attributes, peek

DEEPEST_CALL = 8
MOST_UNROLLED_TURNS = 16
MOST_NODES_FOR_A_CALL = 3_000

_RETURN_THEIR_MODEL = frozenset({"to", "cuda", "cpu", "eval", "train", "half", "float", "double"})


class Interpreter(Evaluator):
    resuming = False
    """Whether the code in hand comes after the failure, and so never ran."""
    _depth = 0
    _node_limit = 0

    @contextlib.contextmanager
    def inferring(self, *, guessing: bool = False) -> Iterator[None]:
        tapped, self.tapped = self.tapped, False
        self.guessing += guessing
        try:
            yield
        finally:
            self.tapped = tapped
            self.guessing -= guessing

    def object_of(self, node: Node) -> Any:
        return node.fact.target() if isinstance(node.fact, Symbol) else self.alive.get(identity(node.fact))

    def call(self, scope: Scope, site: ast.Call, value: Any) -> Node:
        match site.func:
            case ast.Attribute(ast.Call() as made, name) if name in _RETURN_THEIR_MODEL:
                self.evaluate(scope, made, value if callable(value) and not self.tapped else MISSING)
        operands = self.operands(scope, site)
        callee = self.object_of(operands[0])
        found = None if callee is None or semantics.callee_op(operands[0].fact) else entry(callee)
        follows = found and not found.transformed and (found.in_graph or not self.tapped)
        if found and follows and (inner := self._descend(scope, site, operands, found, value)):
            return self.result_of(scope, site, operands, inner, self.observe(scope, site, value))
        node = super().call(scope, site, value)
        if issubclass(type(callee), type) and node.fact is UNSEEN and "__dataclass_fields__" in vars(callee):
            node.fact = self._unmade_object()
            self.classes[node.fact.identity] = callee
        if issubclass(type(callee), type) and isinstance(node.fact, Opaque) and node.fact.identity:
            self._remember_fields(site, operands, callee, node.fact.identity)
        return node

    def _unmade_object(self) -> Opaque:
        """Stands for an object that is gone or was never made, with an identity that no real one has."""
        return Opaque("object", -len(self.trace.nodes) - 1)

    def _remember_fields(self, site: ast.Call, operands: Sequence[Node], cls: type, owner: int) -> None:
        """A dataclass or a library's config object keeps its arguments as attributes."""
        args, kwargs = split_arguments(site, operands)
        fields = dict(zip(vars(cls).get("__match_args__", ()), args, strict=False)) | kwargs
        self.attributes |= {(owner, name): node for name, node in fields.items()}

    def result_of(self, scope: Scope, site: ast.Call, operands: Sequence[Node], inner: Scope, seen: Fact) -> Node:
        """The value of a call of the user's own function."""
        returned = inner.returned
        if getattr(inner.owner, "name", "") == "__init__":
            returned = next(iter(inner.names.values()))[0] if isinstance(operands[0].fact, Symbol) else None
        node = self.read(scope, site, returned, seen, operands)
        node.operands, node.inner = operands, inner
        return node

    def learn_output(self, scope: Scope, site: ast.expr, method: Node, inner: Scope) -> None:
        """While `model.fit` runs, the model's own `call` shows what its rule cannot work out: the output."""
        first = next(iter(inner.names.values()), [method])[0]
        is_models = isinstance(method.fact, Method) and identity(first.fact) == identity(method.fact.receiver)
        if is_models and inner.returned and getattr(inner.owner, "name", "") == "call":
            scope.cache[site] = self.add(scope, site, Link.PART, [method, inner.returned], _with_output)
            scope.cache[site].operands = method.operands

    def _descend(self, scope: Scope, site: ast.Call, operands: Sequence[Node], to: Entry, value: Any) -> Scope | None:
        code = to.function.__code__
        source = self.trace.sources.get(code.co_filename)
        definition = source and source.definition(code)
        if not self._depth:
            self._node_limit = len(self.trace.nodes) + MOST_NODES_FOR_A_CALL
        exhausted = self._depth >= DEEPEST_CALL or len(self.trace.nodes) > self._node_limit
        if not source or not definition or exhausted or code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
            return None
        inner = Scope(source, definition, to.function.__globals__, scope, site, True, turn=scope.turn)
        inner.recalled, inner.variables = scope.recalled, _closure(to.function)
        self._depth += 1
        alive, self.alive = self.alive, dict(self.alive)
        try:
            with self.inferring():
                self._pass_arguments(inner, definition, match_arguments(definition, site, operands, to), to, value)
                self.run_function(inner)
        finally:
            self._depth -= 1
            self.alive = alive
        return inner

    def _pass_arguments(self, inner: Scope, function: Definition, given: dict[str, Node], to: Entry, made: Any) -> None:
        defaults = default_values(function)
        for position, arg in enumerate(parameters(function)):
            stored, seen = given.get(arg.arg), MISSING
            if position == 0 and to.receiver is not MISSING:
                seen = self.observe(inner, arg, made if to.receiver is None else to.receiver)
                seen = self._unmade_object() if seen is MISSING else seen
            elif not stored and arg in defaults:
                stored = self.evaluate(inner, defaults[arg])
            self.bind_name(inner, arg.arg, self.read(inner, arg, stored, seen))

    def run_function(self, scope: Scope, stop: ast.AST | None = None) -> None:
        self.latest_scope[scope.owner] = scope
        if not isinstance(scope.owner, ast.Lambda):
            self.run(scope, scope.owner.body, stop)  # type: ignore[attr-defined]
        elif not stop:
            scope.returned = self.evaluate(scope, scope.owner.body)

    def run(self, scope: Scope, body: Sequence[ast.stmt], stop: ast.AST | None = None) -> None:
        """Follows statements, up to the one that holds `stop`."""
        for statement in body:
            if scope.finished:
                return
            scope.cache = {}
            if stop and contains(statement, stop):
                self._enter(scope, statement, stop)
                return
            self.run_statement(scope, statement, stopping=stop is not None)

    def _enter(self, scope: Scope, statement: ast.stmt, stop: ast.AST) -> None:
        taken = [block for block in blocks(statement) if any(contains(inner, stop) for inner in block)]
        if not taken:
            return
        if isinstance(statement, LOOPS):
            scope.doubtful |= assigned(statement)
        if isinstance(statement, ast.For):
            self._bind_turn(scope, statement, self.evaluate(scope, statement.iter), None)
        self.run(scope, taken[0], stop)

    def _bind_turn(self, scope: Scope, loop: ast.For, iterable: Node, position: int | None) -> None:
        seen = self.observe(scope, loop.target, self.final_value(scope, loop.target))
        if position is None and isinstance(iterable.fact, tuple | list) and seen is not MISSING:
            node = self.recognise(scope, loop.target, seen, [iterable])
        else:
            node = self.item(scope, loop.target, iterable, position or 0, seen)
        self.bind(scope, loop.target, node)
        if position is None:
            scope.doubtful |= assigned(loop.target)

    def run_statement(self, scope: Scope, statement: ast.stmt, *, stopping: bool = False) -> None:
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                known = MISSING if value in scope.cache else self.final_value(scope, targets[0])
                node = self.evaluate(scope, value, known)
                for target in targets:
                    self.bind(scope, target, node)
            case ast.AugAssign():
                self.augment(scope, statement)
            case ast.Expr():
                self.evaluate(scope, statement.value)
            case ast.Return() if not stopping:  # a frame that got further did not return here
                node = self.evaluate(scope, statement.value) if statement.value else None  # type: ignore[assignment]
                certain = not scope.branching and "return" not in scope.doubtful
                scope.returned, scope.finished = node if certain else None, not scope.branching
                scope.doubtful.add("return")
            case ast.ImportFrom(module=str(module), level=0) if module in sys.modules:
                for alias in statement.names:
                    if node := self.module_variable(vars(sys.modules[module]), alias.name):  # type: ignore[assignment]
                        self.bind_name(scope, alias.asname or alias.name, node)
            case ast.If():
                test = self.evaluate(scope, statement.test).fact
                if python.is_known(test):
                    self._run_block(scope, statement.body if test else statement.orelse, stopping)
                else:
                    self._guess(scope, blocks(statement), stopping)
            case ast.For():
                self._run_loop(scope, statement, stopping)
            case ast.With() | ast.Try():
                self._run_block(scope, statement.body, stopping)
            case _:
                scope.doubtful |= assigned(statement)

    def _run_block(self, scope: Scope, body: Sequence[ast.stmt], stopping: bool) -> None:
        for statement in body:
            if not scope.finished:
                scope.cache = {}
                self.run_statement(scope, statement, stopping=stopping)

    def _guess(self, scope: Scope, bodies: Sequence[Sequence[ast.stmt]], stopping: bool) -> None:
        scope.branching += 1
        for body in bodies:
            with self.inferring(guessing=True):
                self._run_block(scope, body, stopping)
            scope.doubtful.update(*map(assigned, body))
        scope.branching -= 1

    def _run_loop(self, scope: Scope, loop: ast.For, stopping: bool) -> None:
        iterable = self.evaluate(scope, loop.iter)
        modules = own_attributes(self.object_of(iterable)).get("_modules")
        turns = len(modules) if modules else semantics.attempt(python.length, iterable.fact)
        jumps = any(isinstance(site, ast.Break | ast.Continue) for site in ast.walk(loop))
        if not isinstance(turns, int) or turns > MOST_UNROLLED_TURNS or jumps or scope.recalled or scope.branching:
            scope.doubtful |= assigned(loop)
            self._bind_turn(scope, loop, iterable, 0)
            self._guess(scope, [loop.body], stopping)
            return
        limit = len(self.trace.nodes) + MOST_NODES_FOR_A_CALL
        for position in range(turns):
            if modules:
                seen = self.observe(scope, loop.target, list(modules.values())[position])
                self.bind(scope, loop.target, self.recognise(scope, loop.target, seen))
            else:
                self._bind_turn(scope, loop, iterable, position)
            if len(self.trace.nodes) > limit:
                scope.doubtful |= assigned(loop)
                return
            self._run_block(scope, loop.body, stopping)

    def resume(self, scope: Scope, statement: ast.stmt) -> None:
        """Follows the code from a statement that failed to the end of its function or cell."""
        scope.settled |= dict.fromkeys(assigned(statement), (sys.maxsize, 0))
        if not blocks(statement):
            self.run_statement(scope, statement)
        inner: ast.AST = statement
        for outer in scope.source.ancestors(statement):
            block = next((b for b in (*blocks(outer), getattr(outer, "body", [])) if inner in b), [])
            for later in block[block.index(inner) + 1 :] if block else []:  # type: ignore[arg-type]
                self._run_block(scope, [later], False)
            if outer is scope.owner:
                return
            if isinstance(outer, LOOPS):  # its remaining turns would have changed these
                scope.doubtful |= assigned(outer) | grown(outer)
                scope.settled |= dict.fromkeys(scope.doubtful, (sys.maxsize, 0))
            inner = outer

    def bind_name(self, scope: Scope, name: str, node: Node) -> None:
        super().bind_name(scope, name, node)
        if self.resuming:
            scope.settled[name] = (sys.maxsize, 0)

    def final_value(self, scope: Scope, target: ast.expr) -> Any:
        if self.tapped or self.resuming:
            return MISSING
        if isinstance(target, ast.Attribute) and scope.recalled:
            owner = self.object_of(self.evaluate(scope, target.value))
            return MISSING if owner is None else peek(owner, target.attr)
        if not isinstance(target, ast.Name) or target.id not in scope.settled:
            return MISSING
        statement = scope.source.statement(target)
        is_last = scope.settled[target.id] in (end(statement), (target.lineno, target.col_offset))
        return self.real_value(scope, target.id, scope.settled[target.id]) if is_last else MISSING

    def module_variable(self, namespace: dict[str, Any], name: str) -> Node | None:
        """The assignment that gave a variable of one of the user's modules its value."""
        return None


def _with_output(facts: Sequence[Fact]) -> Method:
    method, returned = facts
    model = dataclasses.replace(method.receiver, config=method.receiver.config | {"returned": returned})
    return Method(model, method.name)


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            found[name] = cell.cell_contents
    return found


def default_values(function: Definition) -> dict[ast.arg, ast.expr]:
    args = function.args
    positional = zip([*args.posonlyargs, *args.args][::-1], args.defaults[::-1], strict=False)
    return {arg: value for arg, value in (*positional, *zip(args.kwonlyargs, args.kw_defaults, strict=True)) if value}


def split_arguments(site: ast.Call, operands: Sequence[Node]) -> tuple[list[Node], dict[str, Node]]:
    """The arguments whose place is certain, which those after a `*` are not."""
    starred = [isinstance(arg, ast.Starred) for arg in site.args]
    args = operands[1 : 1 + [*starred, True].index(True)]
    keywords = zip(site.keywords, operands[1 + len(site.args) :], strict=True)
    return list(args), {keyword.arg: node for keyword, node in keywords if keyword.arg}


def match_arguments(function: Definition, site: ast.Call, operands: Sequence[Node], to: Entry) -> dict[str, Node]:
    """The node of each parameter's argument."""
    args, kwargs = split_arguments(site, operands)
    names = [arg.arg for arg in (*function.args.posonlyargs, *function.args.args)]
    return dict(zip(names[to.receiver is not MISSING :], args, strict=False)) | kwargs
