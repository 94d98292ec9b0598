"""The trace: one node for each time that an expression was evaluated."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

from tfdebug.core.facts import UNSEEN, Fact
from tfdebug.core.report import Finding, Location
from tfdebug.core.sources import Position, Source, Sources

Compute = Callable[[Sequence[Fact]], Fact]
Names = dict[str, list["Node"]]
"""Every value that each variable has had, oldest first."""


class Link(Enum):
    """How a node's fact follows from its inputs'."""

    EXPRESSION = auto()
    """By its syntax. Its inputs are its operands."""
    SAME = auto()
    """It is its first input's value: a variable, a parameter, a call's result."""
    PART = auto()
    """It is taken out of its input, or put together from its inputs."""
    OUTSIDE = auto()
    """It was made where the trace could not see."""


@dataclass(eq=False, slots=True)
class Turn:
    """One traced turn of a loop, or call of a function. It stands for the untraced ones after it."""

    site: ast.AST
    parent: Turn | None
    index: int = 0
    weight: int = 1


@dataclass(eq=False)
class Scope:
    """One run of a function or a cell."""

    source: Source
    owner: ast.AST
    globals: dict[str, Any]
    caller: Scope | None = None
    call_site: ast.AST | None = None
    returns_to_caller: bool = False
    """Whether its result is the value of `call_site`."""
    names: Names = field(default_factory=dict)
    module_names: Names = field(default_factory=dict)
    cache: dict[ast.AST, Node] = field(default_factory=dict)
    """The evaluated parts of the current statement."""
    statement: ast.stmt | None = None
    turn: Turn | None = None
    returned: Node | None = None
    recalled: bool = False
    """It ran before this trace began."""
    library: bool = False
    """It is a library's code, which is looked into only to explain a failure."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The real variables, while a frame that was not traced is being worked out."""
    settled: dict[str, Position] = field(default_factory=dict)
    """From where on each of `variables` has had its present value."""
    finished: bool = False
    """It reached a `return`."""
    branching: int = 0
    """How many branches that may not have been taken are around the statement in hand."""
    doubtful: set[str] = field(default_factory=set)
    """Variables last assigned by code that may or may not have run."""

    def visible(self, name: str) -> list[Node]:
        """The values that a variable has had, as seen from here."""
        return self.names.get(name) or self.module_names.get(name, [])

    def callers(self) -> Iterator[Scope]:
        scope = self.caller
        while scope:
            yield scope
            scope = scope.caller


@dataclass(eq=False, slots=True)
class Node:
    id: int
    site: ast.AST
    scope: Scope
    link: Link
    inputs: Sequence[Node]
    compute: Compute
    turn: Turn | None
    ran: bool
    """False for code after the failure, and for a branch that may not have been taken."""
    fact: Fact = UNSEEN
    predicted: Fact = UNSEEN
    verdict: Finding | None = None
    op: str | None = None
    """The name of its table row."""
    operands: Sequence[Node] = ()
    """Its sub-expressions. For a call of the user's own function they are not its inputs."""
    inner: Scope | None = None
    """The user's function that it called."""

    @property
    def line(self) -> int:
        """Where Python would report it: for a chain of methods, at the method's name."""
        site: Any = self.site
        method = site.func if isinstance(site, ast.Call) else site
        return int(method.end_lineno or 0) if isinstance(method, ast.Attribute) else int(site.lineno)

    @property
    def call(self) -> ast.Call | None:
        """Its syntax, if it is a call whose operands are the callee and the arguments as written."""
        return self.site if isinstance(self.site, ast.Call) and self.operands and self.link is not Link.PART else None

    @property
    def place(self) -> tuple[Source, int]:
        return self.scope.source, self.line

    @property
    def name(self) -> str:
        return self.site.arg if isinstance(self.site, ast.arg) else self.scope.source.name(self.site)


class Watcher(Protocol):
    """Hears of a run as it goes."""

    def __call__(self, node: Node) -> None:
        """An op has run."""

    def foresee(self, node: Node) -> None:
        """A call that may take long, such as `fit`, is about to run."""

    def turn_ended(self) -> None:
        """A loop has been through its body."""


@dataclass
class Trace:
    sources: Sources
    nodes: list[Node] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    internal_errors: list[str] = field(default_factory=list)

    def location(self, node: Node) -> Location:
        return self.sources.location(node.scope.source, node.line)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
