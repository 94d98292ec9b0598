"""The kernel's one history: the cells that have run, in order, and the graph of what they computed."""

from __future__ import annotations

import ast
import difflib
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tfdebug.core.bindings import assigned, imported, needed
from tfdebug.core.facts import Fact, Opaque
from tfdebug.core.page import Page
from tfdebug.core.sources import Source, Sources
from tfdebug.infer import past
from tfdebug.infer.graph import Trace
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.past import Run
from tfdebug.infer.symbols import observe

MOST_RUNS = 500
MOST_NODES_KEPT = 20_000
"""A larger graph is dropped between cells, and the part that is needed is worked out again from the runs."""
MOST_NAMES_NOTED = 64
LIKENESS_OF_AN_EDITED_CELL = 0.8

_WORD = re.compile(r"[^\W\d]\w*")


class History:
    def __init__(self, namespace: dict[str, Any] | None = None) -> None:
        self.runs: list[Run] = []
        self.running: Run | None = None
        self._namespace = {} if namespace is None else namespace
        self._cells: Counter[Source] = Counter()
        self._texts: Counter[str | None] = Counter()
        """Both count the `runs`, so that a new cell need not go through them."""
        self._unfollowed: list[Run] = []
        """The runs that the graph may lack."""
        self._identities: dict[str, int] = {}
        self._interpreter: Interpreter | None = None

    def cell(self, count: int) -> Source | None:
        return next((run.source for run in reversed(self.runs) if run.count == count), None)

    def sources(self, current: Source | None) -> Sources:
        return Sources(current, self._cells.keys())

    def begin(self, source: Source) -> Run:
        """A cell is about to run. If it ran before with the same text, it keeps the source that it had."""
        count = source.cell
        if count is not None and any(run.count is not None and run.count >= count for run in self.runs[-3:]):
            self._keep_latest(0)  # the shell has started a new session
            self.forget_graph()
        for run in reversed(self.runs) if source.raw in self._texts else ():
            old = run.source
            same_place = old.cell_id == source.cell_id or not old.cell_id
            if same_place and old.raw == source.raw and (source.cell_id or not old.outdated):
                old.cell, old.cell_id, old.outdated = count, source.cell_id, False
                source = old
                break
        for run in self.runs if source.cell_id else ():
            if run.source is not source and run.source.cell_id == source.cell_id:
                run.source.outdated = True
        self.running = Run(source, count)
        self.runs.append(self.running)
        self._unfollowed.append(self.running)
        self._cells[source] += 1
        self._texts[source.raw] += 1
        self._keep_latest(MOST_RUNS)
        return self.running

    def _keep_latest(self, count: int) -> None:
        while len(self.runs) > count:
            run = self.runs.pop(0)
            if self._unfollowed and self._unfollowed[0] is run:
                del self._unfollowed[0]
            _count_one_less(self._cells, run.source)
            _count_one_less(self._texts, run.source.raw)

    def note_variables(self, run: Run) -> None:
        """Keeps the shapes of what a cell assigned, since a later one may assign the same names."""
        remembered: dict[str, Fact] = {}
        for name in dict.fromkeys(_WORD.findall(run.source.text)):
            value = self._namespace.get(name)
            if value is not None and self._identities.get(name) != id(value) and len(remembered) < MOST_NAMES_NOTED:
                self._identities[name] = id(value)
                if _is_quick_to_describe(value) and type(fact := observe(value, in_full=False)) is not Opaque:
                    remembered[name] = fact
        run.remembered = remembered

    def catch_up(self, sources: Sources, names: Iterable[str], *, has_run: bool) -> Interpreter:
        """The graph, brought up to the start of the current cell. `names` are the variables that the cell needs."""
        if not self._interpreter or len(self._interpreter.trace.nodes) > MOST_NODES_KEPT:
            self.forget_graph()
            self._interpreter = Interpreter(Trace(sources))
        interpreter, current = self._interpreter, self.running
        interpreter.trace.sources, interpreter.trace.notes, interpreter.trace.internal_errors = sources, [], []
        self._unfollowed = [run for run in self._unfollowed if not run.scope]
        unseen = [run for run in self._unfollowed if run is not current]
        if unseen:
            past.follow_runs(interpreter, unseen, self._namespace, names, current if has_run else None)
        return interpreter

    def forget_graph(self) -> None:
        self._interpreter, self._unfollowed = None, list(self.runs)
        for run in self.runs:
            run.scope = None

    def find_edited_cells(self) -> None:
        """Without ids, a cell that assigns the same names in much the same words is taken to replace another."""
        definitions: dict[str, ast.stmt] = {}
        assigners: dict[frozenset[str], list[Source]] = {}
        for source in dict.fromkeys(run.source for run in reversed(self.runs)):
            if source.cell_id or not (names := assigned(source.tree)):
                continue
            newer = assigners.setdefault(names, [])
            source.outdated = any(_is_edit_of(source, other) for other in newer[-3:])
            newer.append(source)
            for definition in source.definitions[::-1]:
                latest = definitions.setdefault(definition.name, definition)
                if latest not in source.tree.body and ast.dump(latest) != ast.dump(definition):
                    source.redefined.add(definition)

    def compare_with(self, page: Page) -> None:
        """A file that is older than a cell's last run says nothing of that cell, and neither does a text that ran."""
        for source, run in {run.source: run for run in self.runs}.items():
            source.saved_at = page.position_of(source, self._cells[source] if run is self.running else 1)
            source.is_deleted = source.saved_at is None and run is not self.running and page.lacks(source, run.began)
            typed = None if source.outdated or run is self.running else page.edited(source, run.began)
            source.typed = typed if typed and typed.raw not in self._texts and typed.tree.body else None


def _count_one_less(counts: Counter[Any], key: object) -> None:
    counts[key] -= 1
    if not counts[key]:
        del counts[key]


def _is_edit_of(old: Source, new: Source) -> bool:
    """A cell that builds on the variables that it assigns continues the old one, and does not replace it."""
    if assigned(new.tree) & needed(new.tree) - imported(new.tree):
        return False
    return likeness(old.text, new.text) >= LIKENESS_OF_AN_EDITED_CELL


def likeness(one: str, other: str) -> float:
    """The share of their words that two texts have in common."""
    return difflib.SequenceMatcher(None, _WORD.findall(one), _WORD.findall(other), autojunk=False).quick_ratio()


def _is_quick_to_describe(value: object) -> bool:
    cls = type(value)
    return cls in (int, tuple, list, dict, type) or any("shape" in vars(base) for base in cls.__mro__)
