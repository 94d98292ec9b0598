"""Follows a value back to where a module or a class body declared it."""

from __future__ import annotations

import ast
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from tfdebug.core.bindings import assigned, imported, last_assignments, needed
from tfdebug.core.facts import Fact
from tfdebug.core.sources import Source
from tfdebug.infer.graph import Leftovers, Node, Scope
from tfdebug.infer.merging import is_size
from tfdebug.infer.symbols import Symbol
from tfdebug.libraries.peeking import MISSING

if TYPE_CHECKING:
    from tfdebug.infer.interpreter import Interpreter


def run_import(interpreter: Interpreter, scope: Scope, statement: ast.Import | ast.ImportFrom) -> None:
    """Only what is imported already is looked at."""
    for alias in statement.names:
        name = alias.asname or alias.name.partition(".")[0]
        if isinstance(statement, ast.Import):
            node, value = None, sys.modules.get(alias.name if alias.asname else name, MISSING)
        else:
            namespace = getattr(sys.modules.get(statement.module or ""), "__dict__", {}) if not statement.level else {}
            node, value = module_variable(interpreter, namespace, alias.name), namespace.get(alias.name, MISSING)
        node = node or interpreter.outside(scope, alias, interpreter.observe(scope, alias, value), ())
        interpreter.variables.bind(scope, name, node)


def module_variable(interpreter: Interpreter, namespace: dict[str, Any], name: str) -> Node | None:
    """The assignment that gave a variable of one of the user's modules its value."""
    names, sources = interpreter.variables.of_module(namespace), interpreter.trace.sources
    if name not in names and name in namespace:
        names[name] = []
        file = namespace.get("__file__")
        source = sources.get(file) if isinstance(file, str) else None
        if source and source is not sources.current and not callable(namespace[name]):
            _run_what_makes(interpreter, source, namespace, name)
    return names[name][-1] if names.get(name) else None


def _run_what_makes(interpreter: Interpreter, source: Source, namespace: dict[str, Any], name: str) -> None:
    """The variables that its statement reads are followed in the same way, when they are read."""
    statements = [statement for statement in source.tree.body if name in assigned(statement) | imported(statement)]
    while len(statements) > 1 and name not in needed(statements[1]):
        del statements[0]
    scope = Scope(source, source.tree, namespace, recalled=True)
    scope.real = Leftovers(settled=last_assignments(statements, None))
    with interpreter.inferring():
        interpreter.run_block(scope, statements)


def attribute(interpreter: Interpreter, owner: Node, name: str, seen: Fact) -> Node | None:
    if not (is_size(seen) or isinstance(seen, tuple | list) or owner.fact.identity < 0):
        return None
    target = owner.fact.target() if isinstance(owner.fact, Symbol) else interpreter.objects.class_of(owner.fact)
    if isinstance(target, ModuleType):
        return module_variable(interpreter, vars(target), name)
    for cls in target.__mro__ if isinstance(target, type) else ():
        namespace = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        for source in _sources_of(interpreter, namespace) if name in vars(cls) else ():
            if value := _class_attribute(source, cls.__name__, name):
                with interpreter.inferring():
                    node = interpreter.evaluate(Scope(source, source.tree, namespace, recalled=True), value)
                interpreter.objects.set_attribute(owner.fact, name, node)
                return node
    return None


def _sources_of(interpreter: Interpreter, namespace: dict[str, Any]) -> list[Source]:
    sources = interpreter.trace.sources
    if isinstance(file := namespace.get("__file__"), str):
        return list(filter(None, [sources.get(file)]))
    cells = [sources.current, *reversed(sources.earlier)] if namespace.get("__name__") == "__main__" else []
    return list(filter(None, cells))


def _class_attribute(source: Source, class_name: str, name: str) -> ast.expr | None:
    for cls in source.tree.body:
        for statement in cls.body if isinstance(cls, ast.ClassDef) and cls.name == class_name else ():
            if isinstance(statement, ast.Assign | ast.AnnAssign) and name in assigned(statement):
                return _value_for(name, statement)
    return None


def _value_for(name: str, statement: ast.Assign | ast.AnnAssign) -> ast.expr | None:
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            pairs = zip(targets, values, strict=False)
            return next((value for target, value in pairs if getattr(target, "id", None) == name), None)
        case ast.Assign([ast.Tuple()]):
            return None
    return statement.value
