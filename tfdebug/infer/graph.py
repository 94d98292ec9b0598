"""The trace: one node for each time that an expression was evaluated."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Protocol

from tfdebug.core.facts import UNSEEN, Fact
from tfdebug.core.report import Finding, Location
from tfdebug.core.sources import Definition, Position, Source, Sources, contains
from tfdebug.libraries.families import Family, family_of

if TYPE_CHECKING:
    from tfdebug.infer.axes import Evidence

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
class Leftovers:
    """The real variables of code that was not tapped, and how far each can be trusted to show what that code did."""

    variables: Mapping[str, Any] = field(default_factory=dict)
    settled: dict[str, Position] = field(default_factory=dict)
    """From where on each has been bound to its present object."""
    unstable: frozenset[str] = frozenset()
    """Those that were changed in place or by a loop, and so count only where they agree with what is predicted."""
    replaced: frozenset[str] = frozenset()
    """Those that a later cell has assigned."""
    remembered: Mapping[str, Fact] = field(default_factory=dict)
    """What a cell left in them, where that was noted."""
    stop: ast.AST | None = None
    """The statement that was running when the variables were as they are."""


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
    enclosing: Scope | None = None
    """The run of the function that defined this one."""
    names: Names = field(default_factory=dict)
    module_names: Names = field(default_factory=dict)
    passing_names: Names = field(default_factory=dict)
    """Those of its comprehensions that have ended."""
    cache: dict[ast.AST, Node] = field(default_factory=dict)
    """The evaluated parts of the current statement."""
    statement: ast.stmt | None = None
    turn: Turn | None = None
    returned: Node | None = None
    recalled: bool = False
    """It is no part of the reported run: an earlier cell, a module, or the way into a library's callback."""
    library: bool = False
    """It is a library's code, or stands in for that."""
    passes_data: bool = False
    """What it passes to a function is plain data, in which no axis was added in order to broadcast."""
    real: Leftovers = field(default_factory=Leftovers)
    finished: bool = False
    """It reached a `return`."""
    branching: int = 0
    """How many branches that may not have been taken are around the statement in hand."""
    doubtful: set[str] = field(default_factory=set)
    """Variables last assigned by code that may or may not have run."""

    def visible(self, name: str) -> list[Node]:
        """The values that a variable has had, as seen from here."""
        if name not in self.names and self.enclosing:
            return self.enclosing.visible(name)
        return self.names.get(name) or self.module_names.get(name, [])

    def callers(self) -> Iterator[Scope]:
        scope = self.caller
        while scope:
            yield scope
            scope = scope.caller

    @property
    def root(self) -> Scope:
        """The run of the cell that led here."""
        scope = self
        while scope.caller:
            scope = scope.caller
        return scope


@dataclass(eq=False, slots=True)
class Function:
    """A function as the interpreter follows it."""

    source: Source
    definition: Definition
    globals: dict[str, Any]
    enclosing: Scope | None = None
    closure: Mapping[str, Any] = field(default_factory=dict)
    library: bool = False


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
    """The function that it called."""
    function: Function | None = None
    """The function that it defines."""
    evidence: Evidence | None = None
    """What it shows of axes, once a shape flow has asked."""
    cleared_with: Mapping[Node, Sequence[Node]] | None = None
    """Once no lint has objected to it: the nodes whose users the lints looked at, and those users."""
    oldest_open_op: int = 0
    """The `id` from which on the ops that led to it must be linted again when a later cell uses it."""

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

    @property
    def family(self) -> Family:
        return family_of(self.op)

    @property
    def failed(self) -> bool:
        return self.verdict is not None and self.verdict.severity == "error"


def maker(node: Node) -> Node:
    """The expression that made a value, seen through variables, parameters and returns."""
    while node.link is Link.SAME:
        node = node.inputs[0]
    return node


def loop_that_binds(value: Node) -> ast.For | None:
    """The loop whose own variable a value is."""
    if not isinstance(value.site, ast.expr):
        return None
    loop = value.scope.source.statement(value.site)
    return loop if isinstance(loop, ast.For) and contains(loop.target, value.site) else None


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
    with_evidence: deque[Node] = field(default_factory=deque)
    """The latest nodes of earlier cells that show something of axes."""
    examined: int = 0
    """How many nodes have been looked at for that."""

    def location(self, node: Node) -> Location:
        return self.sources.location(node.scope.source, node.line)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
