"""Follows a call into the user's function, or into the stand-in for a library's."""

from __future__ import annotations

import ast
import contextlib
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from tfdebug.core.bindings import default_values, parameters
from tfdebug.core.budget import NODES_FOR_A_CALL_OR_LOOP
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.sources import Definition, file_source
from tfdebug.infer import python_semantics as python
from tfdebug.infer import semantics
from tfdebug.infer.graph import Function, Link, Node, Scope, maker
from tfdebug.infer.merging import agrees
from tfdebug.infer.sizes import identity
from tfdebug.infer.symbols import Method, Symbol
from tfdebug.libraries import models, registry
from tfdebug.libraries.peeking import MISSING, peek

if TYPE_CHECKING:
    from tfdebug.infer.interpreter import Interpreter

DEEPEST_CALL = 14
MOST_SPREAD_ARGUMENTS = 32

Callee = tuple[Function | None, Node | None]
"""The function that a call runs, and its `self`."""

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE


@dataclass
class Arguments:
    positional: list[Node] = field(default_factory=list)
    keywords: dict[str, Node] = field(default_factory=dict)
    complete: bool = True
    """False where a `*` or `**` held more that could not be seen."""

    def after(self, receiver: Node | None) -> Arguments:
        return Arguments([receiver, *self.positional], self.keywords, self.complete) if receiver else self


class Arrived(Exception):
    """The function that was sought is about to be called."""

    def __init__(self, function: Function, arguments: Arguments, *, is_direct: bool) -> None:
        self.function, self.arguments, self.is_direct = function, arguments, is_direct


@dataclass
class _Search:
    definition: Definition
    seen: Mapping[str, Fact]
    depth: int


class Calls:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter, self._objects = interpreter, interpreter.objects
        self._depth = 0
        self._search: _Search | None = None

    def arguments(self, scope: Scope, site: ast.Call, operands: Sequence[Node]) -> Arguments:
        found, interpreter = Arguments(), self._interpreter
        for written, node in zip(site.args, operands[1:], strict=False):
            if not isinstance(written, ast.Starred):
                found.positional.append(node)
            elif (items := python.spread(node.fact)) is not None and len(items) <= MOST_SPREAD_ARGUMENTS:
                found.positional += [interpreter.item(scope, written, node, at) for at in range(len(items))]
            else:
                found.complete = False
                break
        for keyword, node in zip(site.keywords, operands[1 + len(site.args) :], strict=True):
            if keyword.arg:
                found.keywords[keyword.arg] = node
            elif isinstance(node.fact, dict) and len(node.fact) <= MOST_SPREAD_ARGUMENTS:
                for key in node.fact:
                    found.keywords[key] = interpreter.add(scope, keyword, Link.PART, [node], partial(_entry, key))
            else:
                found.complete = False
        return found

    def bind_parameters(
        self, scope: Scope, given: Arguments | None, seen: Mapping[str, Fact], context: Sequence[Node] = ()
    ) -> None:
        """`seen` has the real values that are known. Without `given`, they came from `context` in some unseen way."""
        interpreter, definition = self._interpreter, scope.owner
        assert isinstance(definition, Definition)
        nodes = self._match(scope, definition, given) if given else {}
        defaults = default_values(definition)
        for arg in parameters(definition):
            stored, fact = nodes.get(arg.arg), seen.get(arg.arg, MISSING)
            if not stored and arg in defaults and ((given and given.complete) or fact is not MISSING):
                stored = interpreter.evaluate(scope, defaults[arg])
            if isinstance(fact, Tensor) and not stored:
                stored = next((n for n in context if identity(n.fact) == fact.identity and agrees(n.fact, fact)), None)
            if isinstance(fact, Tensor) and interpreter.tapped and not (stored and agrees(stored.fact, fact)):
                # The library's own tensors may reuse the `id` of one that is known.
                node = interpreter.outside(scope, arg, fact, [stored] if stored else context)
            else:
                node = interpreter.read(scope, arg, stored, fact, () if stored else context)
            interpreter.variables.bind(scope, arg.arg, node)

    def real_arguments(self, scope: Scope) -> dict[str, Fact]:
        """Those that a dead frame still holds."""
        assert isinstance(scope.owner, Definition)
        real = scope.real
        kept = [arg for arg in parameters(scope.owner) if arg.arg in real.variables and arg.arg not in real.settled]
        return {arg.arg: self._interpreter.observe(scope, arg, real.variables[arg.arg]) for arg in kept}

    def _match(self, scope: Scope, definition: Definition, given: Arguments) -> dict[str, Node]:
        written = definition.args
        names = [arg.arg for arg in (*written.posonlyargs, *written.args)]
        nodes = dict(zip(names, given.positional, strict=False))
        names += [arg.arg for arg in written.kwonlyargs]
        nodes |= {name: node for name, node in given.keywords.items() if name in names}
        if written.vararg and given.complete:
            rest = given.positional[len(written.posonlyargs) + len(written.args) :]
            nodes[written.vararg.arg] = self._interpreter.add(scope, written.vararg, Link.PART, rest, tuple)
        if written.kwarg and given.complete:
            more = {name: node for name, node in given.keywords.items() if name not in names}
            pack = python.packer(dict.fromkeys(more))
            nodes[written.kwarg.arg] = self._interpreter.add(scope, written.kwarg, Link.PART, [*more.values()], pack)
        return nodes

    def follow(self, scope: Scope, site: ast.Call, operands: Sequence[Node], value: Any) -> Node | None:
        """The value of a call whose callee's code is at hand."""
        function, receiver = self._callee(scope, operands)
        if not function:
            return None
        inner = self._descend(scope, site, function, self.arguments(scope, site, operands).after(receiver))
        if not inner:
            return None
        return self.result_of(scope, site, operands, inner, self._interpreter.observe(scope, site, value))

    def _callee(self, scope: Scope, operands: Sequence[Node]) -> Callee:
        """Running code is followed only where no tap can go: into a graph, and into what only wraps a function."""
        callee = operands[0]
        stand_in = registry.index().stand_ins.get(callee.fact.identity) if isinstance(callee.fact, Symbol) else None
        if stand_in and (stand_in.__name__.startswith("wrap") or not self._interpreter.tapped):
            return self._stand_in(stand_in), None
        if self._interpreter.tapped:
            return self._live(scope, callee)
        if function := maker(callee).function:
            return function, None
        if unrun := self._objects.unrun_classes.get(maker(callee)):
            instance = self._interpreter.outside(scope, callee.site, self._objects.instance_of(unrun), ())
            return unrun.methods.get("__init__"), instance
        if function := self._layers_method(callee.fact, "__call__"):
            return function, callee
        method = callee.site.attr if isinstance(callee.site, ast.Attribute) and callee.operands else None
        if method and (function := self._layers_method(callee.operands[0].fact, method)):
            return function, callee.operands[0]
        if identity(callee.fact) == id(len) and len(operands) == 2:
            return self._method(operands[1].fact, "__len__"), None
        if self._objects.behind(callee.fact) is not None or semantics.callee_op(callee.fact):
            return self._live(scope, callee)
        cls = self._objects.class_of(callee.fact)
        if cls and (function := self._method(callee.fact, models.call_method_of(cls))):
            return function, callee
        return (self._method(callee.operands[0].fact, method), callee.operands[0]) if method else (None, None)

    def _live(self, scope: Scope, callee: Node) -> Callee:
        obj, tapped = self._objects.behind(callee.fact), self._interpreter.tapped
        if type(obj) is MethodType and not tapped and (stand_in := registry.index().stand_ins.get(id(obj.__func__))):
            return self._stand_in(stand_in), self._receiver(scope, callee, obj.__self__, None)
        found = None if obj is None or semantics.callee_op(callee.fact) else models.entry(obj)
        if not found or found.transformed or (tapped and not found.in_graph):
            return None, None
        function = self._users(found.function)
        return function, self._receiver(scope, callee, found.receiver, obj) if function else None

    def _receiver(self, scope: Scope, callee: Node, real: Any, cls: Any) -> Node | None:
        """The node of a method's `self`. `real` is `None` for the object that a call of `cls` makes."""
        interpreter = self._interpreter
        if real is MISSING:
            return None
        if real is None:
            return interpreter.outside(scope, callee.site, self._objects.unmade(cls), ())
        for node in (callee, *callee.operands):
            if identity(node.fact) == id(real):
                return node
        return interpreter.recognise(scope, callee.site, interpreter.observe(scope, callee.site, real))

    def _users(self, function: Any) -> Function | None:
        if type(function) is not FunctionType or function.__code__.co_flags & _SUSPENDS:
            return None
        source = self._interpreter.trace.sources.of(function.__code__)
        definition = source and source.definition(function.__code__)
        if not source or not definition:
            return None
        return Function(source, definition, function.__globals__, closure=_closure(function))

    def _stand_in(self, function: Any) -> Function:
        source = file_source(function.__code__.co_filename)
        return Function(
            source, source.function_at(function.__code__.co_firstlineno), function.__globals__, library=True
        )

    def has_a_stand_in(self, owner: Fact, name: str) -> bool:
        return self._layers_method(owner, name) is not None

    def _layers_method(self, owner: Fact, name: str) -> Function | None:
        stand_in = registry.adapter(owner.framework).stand_in(owner, name) if isinstance(owner, Layer) else None
        return self._stand_in(stand_in) if stand_in else None

    def _method(self, owner: Fact, name: str) -> Function | None:
        if unrun := self._objects.unrun_method(owner, name):
            return unrun
        cls = self._objects.class_of(owner) if isinstance(owner, Opaque | Layer) else None
        found = models.entry(peek(cls, name)) if cls else None
        return self._users(found.function) if found and not found.transformed else None

    def special_method(self, scope: Scope, site: ast.AST, name: str, operands: Sequence[Node]) -> Node | None:
        """What indexing an object or iterating over it gives, where its own code or a stand-in says."""
        owner = operands[0].fact
        function = self._layers_method(owner, name) or (self._method(owner, name) if name != "__iter__" else None)
        is_unreported = name == "__iter__" and self._interpreter.tapped
        inner = function and self._descend(scope, site, function, Arguments(list(operands)), recalled=is_unreported)
        return inner.returned if inner else None

    def decorated(self, scope: Scope, decorator: Node, function: Node) -> Node | None:
        wrapper, _ = self._callee(scope, [decorator])
        inner = wrapper and self._descend(scope, decorator.site, wrapper, Arguments([function]))
        return inner.returned if inner else None

    def _descend(
        self, scope: Scope, site: ast.AST, function: Function, given: Arguments, *, recalled: bool = False
    ) -> Scope | None:
        interpreter = self._interpreter
        if self._search and self._search.definition is function.definition and self._fits(function, given):
            raise Arrived(function, given, is_direct=self._depth == self._search.depth)
        if self._depth >= DEEPEST_CALL or not interpreter.may_go_deeper():
            return None
        inner = Scope(function.source, function.definition, function.globals, scope, site, True, function.enclosing)
        inner.turn, inner.library = scope.turn, function.library
        inner.recalled = recalled or scope.recalled or self._search is not None
        inner.real.variables = function.closure
        self._depth += 1
        try:
            with interpreter.inferring(), interpreter.allowing(NODES_FOR_A_CALL_OR_LOOP):
                self.bind_parameters(inner, given, {})
                interpreter.run_function(inner)
        finally:
            self._depth -= 1
        return inner

    def result_of(self, scope: Scope, site: ast.Call, operands: Sequence[Node], inner: Scope, seen: Fact) -> Node:
        returned = inner.returned
        if getattr(inner.owner, "name", "") == "__init__":
            is_a_class = isinstance(operands[0].fact, Symbol) or maker(operands[0]) in self._objects.unrun_classes
            returned = next(iter(inner.names.values()))[0] if is_a_class else None
        node = self._interpreter.read(scope, site, returned, seen, operands)
        node.operands, node.inner = operands, inner
        return node

    def seek(self, scope: Scope, site: ast.Call, definition: Definition, seen: Mapping[str, Fact]) -> Arrived | None:
        """How a call that is known to have reached a function with these values got there."""
        interpreter, outer = self._interpreter, self._search
        operands = interpreter.operands(scope, site)
        self._search = _Search(definition, seen, self._depth)
        try:
            with interpreter.inferring():
                self.follow(scope, site, operands, MISSING)
        except Arrived as arrival:
            return arrival
        finally:
            self._search = outer
        return None

    def _fits(self, function: Function, given: Arguments) -> bool:
        """A library may call one function for several layers. The user's own call can mean only the one."""
        assert self._search
        if self._depth == self._search.depth or not given.positional or not parameters(function.definition):
            return True
        first, seen = given.positional[0].fact, self._search.seen.get(parameters(function.definition)[0].arg)
        if isinstance(first, Tensor) and isinstance(seen, Tensor):
            return first.shape[1:] == seen.shape[1:]
        return not isinstance(seen, Opaque | Layer) or identity(first) <= 0 or identity(first) == identity(seen)

    def learn_output(self, scope: Scope, method: Node, inner: Scope) -> None:
        """While a method such as `fit` runs, the model's own code shows what its rule cannot work out: the output."""
        model = method.fact.receiver if isinstance(method.fact, Method) else None
        first = next(iter(inner.names.values()), [method])[0]
        cls = self._objects.class_of(model)
        if not isinstance(model, Layer) or not cls or identity(first.fact) != model.identity or not inner.returned:
            return
        if getattr(inner.owner, "name", "") == models.call_method_of(cls):
            node = self._interpreter.add(scope, method.site, Link.PART, [method, inner.returned], _with_output)
            scope.cache[method.site], node.operands = node, method.operands

    def remember_fields(self, scope: Scope, site: ast.Call, operands: Sequence[Node], node: Node) -> None:
        """A dataclass or a library's config object keeps its arguments as attributes."""
        cls: Any = operands[0].fact.target() if isinstance(operands[0].fact, Symbol) else None
        if not issubclass(type(cls), type) or node.verdict:
            return
        has_contents = site.keywords or "__dataclass_fields__" in vars(cls) or "__getitem__" in vars(cls)
        if node.fact is UNSEEN and has_contents and not node.op:
            node.fact = self._objects.unmade(cls)
        if isinstance(node.fact, Layer) and node.op and not node.fact.identity and registry.class_row(cls, ""):
            node.fact = replace(node.fact, identity=self._objects.unmade(cls).identity)
        if identity(node.fact) and (type(node.fact) is Opaque or registry.class_row(cls, "")):
            given = self.arguments(scope, site, operands)
            fields = dict(zip(vars(cls).get("__match_args__", ()), given.positional, strict=False)) | given.keywords
            for name, value in fields.items():
                self._objects.set_attribute(node.fact, name, value)


def _with_output(facts: Sequence[Fact]) -> Fact:
    method, returned = facts
    if not isinstance(method, Method) or not isinstance(method.receiver, Layer):
        return UNSEEN
    return Method(registry.adapter(method.receiver.framework).with_output(method.receiver, returned), method.name)


def _entry(key: str, facts: Sequence[Fact]) -> Fact:
    return facts[0].get(key, UNSEEN) if isinstance(facts[0], dict) else UNSEEN


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            found[name] = cell.cell_contents
    return found
