"""Follows values back into code that ran before the trace began: earlier cells, modules and class bodies."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from tfdebug.core.bindings import assigned, needed
from tfdebug.core.facts import Fact
from tfdebug.core.sources import Source, end
from tfdebug.infer.graph import Node, Scope
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.merging import is_size
from tfdebug.infer.symbols import Symbol

MOST_RECALLED_STATEMENTS = 200


class Recaller(Interpreter):
    def recall(
        self, sources: Sequence[Source], namespace: dict[str, Any], names: Iterable[str], stale: Iterable[str] = ()
    ) -> None:
        """Follows the statements that `names` depend on. The namespace no longer shows what they left in `stale`."""
        wanted, changed = set(names), set(stale)
        chosen: list[tuple[Source, ast.stmt, frozenset[str]]] = []
        for source, statement in ((s, statement) for s in reversed(sources) for statement in reversed(s.tree.body)):
            if not wanted or len(chosen) >= MOST_RECALLED_STATEMENTS:
                break
            if wanted & (assigned(statement) | _receiver(statement)):
                chosen.append((source, statement, frozenset(changed)))
                wanted -= assigned(statement)
                wanted |= needed(statement)
            changed |= assigned(statement)
        doubtful: set[str] = set()
        alive, self.alive = self.alive, {}
        with self.inferring():
            for source, statement, assigned_later in reversed(chosen):
                scope = Scope(source, source.tree, namespace, recalled=True, doubtful=doubtful)
                scope.settled = dict.fromkeys(assigned(statement), end(statement))
                scope.settled |= dict.fromkeys(assigned_later, (sys.maxsize, 0))
                self.run_statement(scope, statement, stopping=True)
        self.alive = alive

    def module_variable(self, namespace: dict[str, Any], name: str) -> Node | None:
        names = self.names_of_module(namespace)
        if name not in names and name in namespace:
            names[name] = []
            file = namespace.get("__file__")
            source = self.trace.sources.get(file) if isinstance(file, str) else None
            if source and source is not self.trace.sources.current and not callable(namespace[name]):
                self.recall([source], namespace, [name])
        return names[name][-1] if names.get(name) else None

    def stored(self, scope: Scope, name: str) -> Node | None:
        found = super().stored(scope, name)
        if not found and scope.source.file and self.names_for(scope, name) is self.names_of_module(scope.globals):
            return self.module_variable(scope.globals, name)
        return found

    def declared(self, owner: Node, name: str, seen: Fact) -> Node | None:
        if not (is_size(seen) or isinstance(seen, tuple | list) or owner.fact.identity < 0):
            return None
        target = owner.fact.target() if isinstance(owner.fact, Symbol) else self.classes.get(owner.fact.identity)
        if isinstance(target, type(sys)):
            return self.module_variable(vars(target), name)
        for cls in (cls for cls in (target.__mro__ if isinstance(target, type) else ()) if name in vars(cls)):
            namespace = getattr(sys.modules.get(cls.__module__), "__dict__", {})
            for source in self._sources_of(namespace):
                if value := _class_attribute(source, cls.__name__, name):
                    with self.inferring():
                        node = self.evaluate(Scope(source, source.tree, namespace, recalled=True), value)
                    self.attributes[owner.fact.identity, name] = node
                    return node
        return None

    def _sources_of(self, namespace: dict[str, Any]) -> list[Source]:
        sources = self.trace.sources
        if isinstance(file := namespace.get("__file__"), str):
            return list(filter(None, [sources.get(file)]))
        cells = [sources.current, *reversed(sources.earlier)] if namespace.get("__name__") == "__main__" else []
        return list(filter(None, cells))


def _receiver(statement: ast.stmt) -> set[str]:
    """The variable that a statement such as `model.compile(...)` or `config.width = 3` changes."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "add" | "compile" | "append"))):
            return {name}
        case ast.Assign([ast.Attribute(ast.Name(name))]):
            return {name}
    return set()


def _class_attribute(source: Source, class_name: str, name: str) -> ast.expr | None:
    classes = (site for site in source.tree.body if isinstance(site, ast.ClassDef) and site.name == class_name)
    statements = (statement for cls in classes for statement in cls.body)
    return next(
        (s.value for s in statements if isinstance(s, ast.Assign | ast.AnnAssign) and name in assigned(s)), None
    )
