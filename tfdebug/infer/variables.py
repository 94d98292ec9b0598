"""Which node each variable stands for, and what the real variable can still tell about code that has run."""

from __future__ import annotations

import ast
import builtins
import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from tfdebug.core.bindings import built_on, local_names, loop_and_with_targets
from tfdebug.core.sources import Definition, Position, end, start
from tfdebug.core.sources import contains as lies_in
from tfdebug.infer.graph import Names, Node, Scope
from tfdebug.infer.symbols import Remembered
from tfdebug.libraries.peeking import MISSING

NEVER: Position = (sys.maxsize, 0)

Evidence = tuple[Any, bool]
"""A real value or `MISSING`, and whether it is sure to be the one that the code had."""


class Variables:
    def __init__(self) -> None:
        self._modules: dict[int, Names] = {}
        self.latest_scope: dict[ast.AST, Scope] = {}
        self.doubting = 0
        """Above 0 in an earlier turn of a loop, since the real variables are those of its last."""
        self.resuming = False
        """Whether the code in hand comes after the failure, and so never ran."""

    def of_module(self, namespace: dict[str, Any]) -> Names:
        return self._modules.setdefault(id(namespace), {})

    def home(self, scope: Scope, name: str) -> Scope | None:
        """The run of the function that a variable belongs to. `None` for one of the module."""
        inner = scope
        for owner in (scope.owner, *scope.source.ancestors(scope.owner)):
            if isinstance(owner, Definition):
                if owner is not scope.owner:
                    inner = inner.enclosing or self.latest_scope.get(owner, scope)
                if name in local_names(owner):
                    return inner
        return None

    def names(self, scope: Scope, name: str) -> Names:
        home = self.home(scope, name)
        return home.names if home else self.of_module(scope.globals)

    def latest(self, scope: Scope, name: str) -> Node | None:
        history = self.names(scope, name).get(name)
        return history[-1] if history else None

    def bind(self, scope: Scope, name: str, node: Node) -> None:
        self.names(scope, name).setdefault(name, []).append(node)
        scope.doubtful.discard(name)
        if self.resuming:
            scope.real.settled[name] = NEVER

    @contextlib.contextmanager
    def unsettled(self, scope: Scope, names: frozenset[str]) -> Iterator[None]:
        """The real variables of these names are other ones."""
        settled = scope.real.settled
        scope.real.settled = settled | dict.fromkeys(names, NEVER)
        try:
            yield
        finally:
            scope.real.settled = settled

    @contextlib.contextmanager
    def own(self, scope: Scope, names: frozenset[str]) -> Iterator[None]:
        """For a comprehension, whose variables hide any others of those names, and then are gone."""
        lengths = {name: len(self.names(scope, name).get(name, ())) for name in names}
        doubtful = scope.doubtful & names
        with self.unsettled(scope, names):
            yield
        scope.doubtful |= doubtful
        for name, length in lengths.items():
            values = self.names(scope, name).get(name, [])
            scope.passing_names.setdefault(name, []).extend(values[length:])
            del values[length:]

    def real_value(self, scope: Scope, site: ast.Name) -> Evidence:
        """What a variable held where it was read, in code that was not tapped."""
        name, real = site.id, scope.real
        if start(site) < real.settled.get(name, (0, 0)):
            return MISSING, False
        at_the_stop = real.stop is not None and lies_in(real.stop, site) and name not in built_on(real.stop)
        if name in real.variables or self.home(scope, name):
            certain = (at_the_stop or name not in real.unstable) and not self.doubting
            return real.variables.get(name, MISSING), certain
        cell, position, at_the_stop = self._in_its_cell(scope, site, at_the_stop)
        if position < cell.real.settled.get(name, (0, 0)):
            return MISSING, False
        value, certain = self._global(cell, name)
        return value, (certain or (at_the_stop and not cell.recalled)) and not self.doubting

    def _in_its_cell(self, scope: Scope, site: ast.AST, at_the_stop: bool) -> tuple[Scope, Position, bool]:
        """A function reads its module's variables as they were where the cell called it."""
        inner = scope
        for caller in scope.callers():
            if not caller.caller and caller.globals is scope.globals and inner.call_site:
                is_live = caller.real.stop is not None and lies_in(caller.real.stop, inner.call_site)
                return caller, start(inner.call_site), is_live
            inner = caller
        return scope, start(site), at_the_stop

    def _global(self, cell: Scope, name: str) -> Evidence:
        real = cell.real
        if name in real.replaced:
            return (Remembered(real.remembered[name]) if name in real.remembered else MISSING), False
        return cell.globals.get(name, vars(builtins).get(name, MISSING)), name not in real.unstable

    def class_left_by(self, scope: Scope, statement: ast.ClassDef) -> Any:
        """The class that a cell defined, which objects may still have after it has been defined again."""
        is_last = scope.real.settled.get(statement.name, end(statement)) == end(statement)
        if self.resuming or self.home(scope, statement.name) or not is_last:
            return MISSING
        return self._global(scope, statement.name)[0]

    def value_left_by(self, scope: Scope, target: ast.Name) -> Evidence:
        """What an assignment gave a variable, if that was its last."""
        name, real = target.id, scope.real
        if self.resuming or real.settled.get(name, NEVER) == NEVER:
            return MISSING, False
        statement = scope.source.statement(target)
        if statement is real.stop and not self.doubting:
            return MISSING, False
        if not start(statement) <= real.settled[name] <= end(_outermost_loop(scope, statement)):
            return MISSING, False
        starts = [start(whole) for whole in loop_and_with_targets(statement) if lies_in(whole, target)]
        certain = real.settled[name] in (end(statement), *starts) and not self.doubting
        if self.home(scope, name):
            return real.variables.get(name, MISSING), certain and name not in real.unstable
        value, is_stable = self._global(scope, name)
        return value, certain and (is_stable or name in real.replaced)


def _outermost_loop(scope: Scope, statement: ast.stmt) -> ast.AST:
    """What a finished loop left in a variable is a hint at what each turn put there."""
    found, stop = statement, scope.real.stop
    for outer in scope.source.ancestors(statement):
        if outer is scope.owner or (isinstance(outer, ast.stmt) and stop and lies_in(outer, stop)):
            break
        found = outer if isinstance(outer, ast.stmt) else found
    return found
