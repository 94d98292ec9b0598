"""Works out the cells that ran untraced, from their source and from what they left behind."""

from __future__ import annotations

import ast
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tfdebug.core.bindings import (
    LOOPS,
    added_to,
    assigned,
    blocks,
    changed_in_place,
    imported,
    last_assignments,
    needed,
    used_up,
)
from tfdebug.core.budget import MOST_STATEMENTS, NODES_FOR_EARLIER_CELLS
from tfdebug.core.facts import Fact
from tfdebug.core.sources import Source, contains, end
from tfdebug.infer.graph import Leftovers, Scope
from tfdebug.infer.interpreter import Interpreter

MOST_RECENT_STATEMENTS = 150
"""These are all followed, since what worked limits what a fix may change. Older ones only if they are needed."""


@dataclass(eq=False)
class Run:
    """One run of a cell."""

    source: Source
    count: int | None
    failed_at: int | None = None
    """The line that raised. Nothing from there on ran."""
    doubted: bool = False
    """It failed before the extension was loaded, at a line that is not known."""
    remembered: Mapping[str, Fact] = field(default_factory=dict)
    scope: Scope | None = None
    """Its place in the kernel's graph, once it has one."""
    began: float = field(default_factory=time.time)

    @property
    def stop(self) -> ast.stmt | None:
        found, block = None, self.source.tree.body
        while self.failed_at is not None:
            inner = next((s for s in block if s.lineno <= self.failed_at <= end(s)[0]), None)
            if not inner:
                break
            found, block = inner, [statement for part in blocks(inner) for statement in part]
        return found

    @property
    def statements(self) -> list[ast.stmt]:
        """Those that ran, in whole or in part."""
        body = self.source.tree.body
        return body if self.failed_at is None else [s for s in body if s.lineno <= self.failed_at]

    @cached_property
    def assigns(self) -> frozenset[str]:
        return frozenset(last_assignments(self.statements, self.stop))

    @cached_property
    def changes(self) -> frozenset[str]:
        modules = imported(self.source.tree)
        return frozenset().union(*map(changed_in_place, self.statements)) - modules

    @cached_property
    def adds_to(self) -> frozenset[str]:
        return frozenset().union(*map(added_to, self.statements))

    @cached_property
    def uses_up(self) -> frozenset[str]:
        return frozenset().union(*map(used_up, self.statements))

    def fail(self, line: int | None) -> None:
        self.failed_at = line
        for known in ("assigns", "changes", "adds_to", "uses_up"):
            vars(self).pop(known, None)


def leftovers(body: list[ast.stmt], stop: ast.AST | None, variables: Mapping[str, Any]) -> Leftovers:
    """For code that has run as far as `stop`, or to its end."""
    unstable: set[str] = set()
    for statement in body:
        unstable |= changed_in_place(statement)
    for loop in _statements_around(body, stop) if stop else ():
        if isinstance(loop, LOOPS):
            target = getattr(loop, "target", None)
            this_turn = last_assignments(loop.body, stop).keys() | (assigned(target) if target else ())
            unstable |= assigned(loop) - this_turn
    return Leftovers(variables, last_assignments(body, stop), frozenset(unstable), stop=stop)


def _statements_around(body: list[ast.stmt], stop: ast.AST) -> Iterator[ast.stmt]:
    for statement in body:
        if contains(statement, stop):
            yield statement
            for block in blocks(statement):
                yield from _statements_around(block, stop)


def follow_runs(
    interpreter: Interpreter, runs: Sequence[Run], namespace: dict[str, Any], names: Iterable[str], since: Run | None
) -> None:
    """Adds runs to the graph. `names` are the variables that matter most, and `since` is a cell that ran after them."""
    chosen = _chosen_statements(runs, set(names))
    later = [*runs, since] if since else list(runs)
    replaced: dict[Run, frozenset[str]] = {}
    changed: dict[Run, frozenset[str]] = {}
    assigners: dict[str, set[Source | None]] = {}
    changed_later: frozenset[str] = frozenset()
    for run in reversed(later):
        if run in chosen:
            # A class or function that the same text has defined again is as good as the old one.
            defined = {s.name for s in run.statements if isinstance(s, ast.ClassDef | ast.FunctionDef)}
            replaced[run] = frozenset(n for n, by in assigners.items() if n not in defined or by != {run.source})
            changed[run] = changed_later
        for name in run.assigns - imported(run.source.tree):
            assigners.setdefault(name, set()).add(run.source)
        changed_later |= run.changes
    doubtful: set[str] = set()
    with interpreter.inferring(), interpreter.allowing(NODES_FOR_EARLIER_CELLS):
        for run in runs:
            scope = run.scope = Scope(run.source, run.source.tree, namespace, recalled=True, doubtful=doubtful)
            if run in chosen:
                real = scope.real = leftovers(run.statements, run.stop, {})
                real.unstable, real.replaced = real.unstable | changed[run], replaced[run]
                real.remembered = run.remembered
                real.unstable |= run.assigns if run.doubted else frozenset()
                with interpreter.inferring(guessing=run.doubted):
                    interpreter.run(scope, chosen[run])


def _chosen_statements(runs: Sequence[Run], wanted: set[str]) -> dict[Run, list[ast.stmt]]:
    chosen: dict[Run, list[ast.stmt]] = {}
    count = 0
    for run in reversed(runs):
        for statement in reversed(run.statements):
            touched = assigned(statement) | (changed_in_place(statement) - imported(run.source.tree))
            if count < MOST_RECENT_STATEMENTS or wanted & touched:
                chosen.setdefault(run, []).insert(0, statement)
                count += 1
                if wanted & touched:
                    wanted |= needed(statement)
            if count >= MOST_STATEMENTS:
                return chosen
    return chosen
