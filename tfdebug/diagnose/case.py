"""A finding, with the op that it is about and all that led to that op."""

from __future__ import annotations

import ast
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Layer, Tensor
from tfdebug.core.page import Page
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.core.sources import Source
from tfdebug.core.violations import OutOfRange
from tfdebug.diagnose.counters import Sweep, range_of, sweeps_of
from tfdebug.diagnose.lints.suspicion import Remedy, Suspicion
from tfdebug.diagnose.walks import MOST_PIECES, arguments, is_seen, tensor_arguments
from tfdebug.infer.axes import Axes
from tfdebug.infer.graph import Link, Node, Scope, Trace, maker
from tfdebug.infer.python_semantics import is_known
from tfdebug.infer.sizes import Size, shapes_in, sizes_in
from tfdebug.libraries.families import Family

MOST_OPERANDS = 6
MOST_STEPS_READ = 200
MOST_NODES_BEHIND = 4_000


@dataclass(frozen=True)
class Clash:
    """A size that does not fit, and the size that would."""

    operand: Operand
    size: Size
    wanted: int | None


class Graph:
    """A finished trace, indexed to be walked forwards."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.users: dict[Node, list[Node]] = defaultdict(list)
        self.parent: dict[Node, Node] = {}
        """The expression that each is an operand of."""
        values: dict[ast.AST, dict[Node, None]] = defaultdict(dict)
        for node in trace.nodes:
            for source in node.inputs:
                self.users[source].append(node)
                if source.site is node.site and source.scope is node.scope and not node.operands:
                    values[node.site].pop(source, None)  # only an item of the value
            for operand in node.operands:
                self.parent.setdefault(operand, node)
            if not node.scope.library:
                values[node.site][node] = None
        self.runs = {site: list(nodes) for site, nodes in values.items()}
        """Each time that an expression was evaluated."""

    def reads_like(self, read: Node) -> list[Node]:
        """Every read of the same value by the same name, this one too."""
        users = self.users[read.inputs[0]] if read.link is Link.SAME else []
        return [user for user in users if user.link is Link.SAME and user.name == read.name]

    def run_beside(self, node: Node, site: ast.AST) -> Node | None:
        """The evaluation of another expression that belongs to the same run of the code."""
        runs = [run for run in self.runs.get(site, ()) if run.scope is node.scope]
        return min(runs, key=lambda run: abs(run.id - node.id), default=None)

    @cached_property
    def written(self) -> list[Node]:
        """One node for each expression of the user's: its first run."""
        return [runs[0] for runs in self.runs.values() if runs]

    @cached_property
    def calls(self) -> list[Node]:
        return [node for node in self.written if node.call]

    @cached_property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(node.scope.source for node in self.written))

    def is_of_an_earlier_run(self, node: Node) -> bool:
        """Whether its cell has run again since."""
        run = node.scope.root
        return run.source.position is not None and self._last_runs.get(run.source.position, run) is not run

    def is_out_of_date(self, node: Node) -> bool:
        """Whether its cell has run again since, or read a variable that a cell above has made anew."""
        return self.is_of_an_earlier_run(node) or node.scope.root in self._stale_runs

    @cached_property
    def _stale_runs(self) -> set[Scope]:
        stale = set()
        for node in self.trace.nodes:
            if isinstance(node.site, ast.Name) and node.link is Link.SAME and not node.scope.caller:
                later = node.scope.module_names.get(node.site.id, [])[-1:]
                if any(new.id > node.id and node.scope.source.stands_below(new.scope.root.source) for new in later):
                    stale.add(node.scope)
        return stale

    @cached_property
    def _last_runs(self) -> dict[int | None, Scope]:
        return {node.scope.source.position: node.scope for node in self.trace.nodes if not node.scope.caller}

    @cached_property
    def lookups(self) -> dict[str, list[Node]]:
        """Reads of the numbers, tensors and layers that the code keeps in objects or dicts, by their text."""
        found = defaultdict(list)
        for node in self.written:
            match node.site:
                case ast.Attribute(ast.Name()) | ast.Subscript(ast.Name(), ast.Constant(str())):
                    if isinstance(node.fact, Size | Tensor | Layer) and node.operands and not node.op:
                        found[node.scope.source.segment(node.site)].append(node)
        return dict(found)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        return [sweep for node in self.written for sweep in sweeps_of(self.runs, node)]

    @cached_property
    def axes(self) -> Axes:
        return Axes(self.trace.nodes)


@dataclass(eq=False)
class Case:
    graph: Graph
    finding: Finding
    node: Node
    suspicion: Suspicion | None = None
    """For a bug that raised nothing."""
    page: Page = field(default_factory=Page)
    with_the_cells_below: Callable[[], Graph | None] = lambda: None
    """Makes a graph that goes on through the cells below the one that failed, if they are known."""
    sizes_at: dict[Node, list[tuple[str, int]]] = field(default_factory=dict)
    """For each place where a size was to be written, the code for those at hand."""

    @property
    def trace(self) -> Trace:
        return self.graph.trace

    @property
    def remedies(self) -> Sequence[Remedy] | None:
        """Where the shapes are as they should be, only the lint can say what mends it."""
        return self.suspicion.remedies if self.suspicion else None

    @property
    def operands(self) -> list[Operand]:
        return self.finding.operands[:MOST_OPERANDS]

    @cached_property
    def distance(self) -> dict[Node, int]:
        """The op and all that it was computed from, nearest first, each with the number of ops in between."""
        found: dict[Node, int] = {}
        pending = [(0, -self.node.id, self.node)]
        queued = {self.node}
        while pending and len(found) < MOST_NODES_BEHIND:
            steps, _, node = heapq.heappop(pending)
            found[node] = steps
            for source in node.inputs[:MOST_PIECES] if len(node.inputs) > MOST_PIECES else node.inputs:
                if source not in queued:
                    queued.add(source)
                    heapq.heappush(pending, (steps + bool(node.op and node is not self.node), -source.id, source))
        return found

    @cached_property
    def notebook_reads(self) -> list[Node]:
        """Of the notebook's variables that led here, by a cell's own statements or by a function that it called."""
        found = []
        for node in self.distance:
            if not isinstance(node.site, ast.Name) or node.link is not Link.SAME or node.scope.library:
                continue
            if node.inputs[0] in node.scope.module_names.get(node.site.id, ()) and not node.scope.root.source.file:
                found.append(node)
        return found

    @cached_property
    def out_of_range(self) -> OutOfRange | None:
        return self.finding.violated(OutOfRange)

    @cached_property
    def escapes_its_rule(self) -> bool:
        """Whether the op passes as it stands, when it is worked out from facts. Then so it will after any edit."""
        if self.finding.severity != "error" or self.node.link is Link.OUTSIDE:
            return False
        if self.finding.kind is Kind.DTYPE_MISMATCH:  # only casts are tried, to the types that the finding names
            return False
        try:
            result = self.node.compute([source.fact for source in self.node.inputs])
        except ShapeError:
            return False
        return result is not UNSEEN

    @cached_property
    def has_unlike_turns_to_come(self) -> bool:
        """Whether a loop around the op has yet to reach tensors of other shapes. No replay sees those turns."""
        scope = self.node.scope
        for loop in scope.source.ancestors(self.node.site):
            if isinstance(loop, ast.For):
                items, turns = (self.graph.runs.get(site, []) for site in (loop.iter, loop.target))
                given = items[-1].fact if items and turns else None
                if isinstance(given, list | tuple) and given and shapes_in(given[-1]) != shapes_in(turns[-1].fact):
                    return True
        return False

    @cached_property
    def repeats_ahead(self) -> list[Node]:
        """The ops that never ran, and would fail over the same sizes. A fix must mend those too."""
        sizes = _offending_sizes(self.finding)
        ahead = [node for node in self.trace.nodes[self.node.id + 1 :] if node.failed and not node.ran]
        return [node for node in ahead if sizes and node.verdict and _offending_sizes(node.verdict) == sizes]

    @cached_property
    def counters(self) -> dict[Node, Node]:
        """Where an index ran off the end: the reads of the loops' counters in that turn, each with its `range`.

        An edit must hold for the last turn, and not only for the one that failed.
        """
        if not self.out_of_range or self.out_of_range.high <= 0:
            return {}
        reads = [node for node in self.distance if self._is_the_last_read(node)]
        found = {read: counted for read in reads if (counted := range_of(self.graph.runs, read))}
        for read in self.trace.nodes[self.node.id :] if found else ():
            if (counted := range_of(self.graph.runs, read)) and counted in found.values():
                found[read] = counted
        return found

    def _is_the_last_read(self, node: Node) -> bool:
        if not isinstance(node.site, ast.Name):
            return False
        return not any(node.id < run.id <= self.node.id for run in self.graph.runs.get(node.site, ()))

    def expression(self, operand: Operand) -> Node | None:
        """The argument that is or holds an operand."""
        if operand.node is not None:
            return self.trace.nodes[operand.node]
        pieces = list(arguments(self.node))[:MOST_PIECES]
        layers = [piece for piece in pieces if isinstance(piece.fact, Layer)]
        if layers and operand.role in ("prediction", "expected", "weight"):
            return layers[0]
        sizes = {id(member) for size in operand.shape or () if isinstance(size, Size) for member in size.lineage()}
        shared = {piece: sum(id(size) in sizes for size in sizes_in(piece.fact)) for piece in pieces}
        return max((piece for piece in pieces if shared[piece]), key=shared.__getitem__, default=None)

    @cached_property
    def precedent(self) -> Node | None:
        """The last time that the op worked: in an earlier turn or call, or as another call of the same layer."""
        if self.finding.severity != "error":
            return None
        earlier = self.graph.runs.get(self.node.site, [])
        if self.node.call and isinstance(self.node.operands[0].fact, Layer):
            layer = maker(self.node.operands[0])
            earlier = [*(run for run in self.trace.nodes if run.call and maker(run.operands[0]) is layer), *earlier]
        worked = [run for run in earlier if run.id < self.node.id and run.op and run.ran and not run.verdict]
        return worked[-1] if worked else None

    @cached_property
    def changed_operand(self) -> tuple[Operand, Shape] | None:
        """Where the same code ran before: the one operand whose shape has changed since, and the shape that it had."""
        before = self.precedent
        if not before:
            return None
        shapes = {argument.site: argument.fact.shape for argument in tensor_arguments(before)}
        changed = []
        for operand in self.operands:
            argument = self.expression(operand)
            shape = shapes.get(argument.site) if argument else None
            if argument and shape is not None and operand.shape == getattr(argument.fact, "shape", None) != shape:
                changed.append((operand, shape))
        return changed[0] if len(changed) == 1 else None

    @property
    def must_take_both_shapes(self) -> bool:
        """Whether the op will meet the shape that it had before again, as in a loop's other turns."""
        return bool(self.changed_operand and self.precedent and not self.graph.is_out_of_date(self.precedent))

    @cached_property
    def written_lists(self) -> list[Node]:
        """Those that led here, are written out item by item, and are as long as a size that does not fit."""
        sizes = {size for _, size, _ in self.misfits if size and size > 1}
        lists = [node for node in self.distance if _lists_values(node) and len(node.operands) in sizes]
        return [node for node in lists if not node.scope.library and is_known(node.fact)]

    @cached_property
    def reshape_across_samples(self) -> Node | None:
        """A reshape with a -1 raises nothing when its rows are not the samples. A later op then wants either back."""
        wanted = {clash.wanted for clash in self.clashes}
        for step in itertools.islice(self.distance, MOST_STEPS_READ):
            is_to_rows = step.family is Family.RESHAPE and is_seen(step) and getattr(step.fact, "rank", 0) == 2
            given = [source.fact.shape for source in tensor_arguments(step)[:1]] if is_to_rows else []
            if given and len(given[0]) > 2 and None not in given[0]:
                (samples, *sample), (rows, width) = given[0], step.fact.shape
                if rows != samples and width not in sample and not wanted.isdisjoint([samples, math.prod(sample)]):
                    return step
        return None

    @cached_property
    def nearest_unknown_call(self) -> Node | None:
        """A call with no rule that gave a size that does not fit. A replay cannot look into it."""
        makers = (member.node for clash in self.clashes for member in clash.size.lineage())
        return next((node for node in makers if node and node.predicted is UNSEEN and not node.op), None)

    @cached_property
    def clashes(self) -> list[Clash]:
        """Those whose size has a history."""
        return [
            Clash(each, size, wanted) for each, size, wanted in self.misfits if isinstance(size, Size) and size.node
        ]

    @cached_property
    def misfits(self) -> list[tuple[Operand, int | None, int | None]]:
        """Each operand's size that does not fit, with the size that would."""
        kind, operands = self.finding.kind, [operand for operand in self.operands if operand.shape]
        found: list[tuple[Operand, int | None, int | None]] = []
        if kind is Kind.SIZE_MISMATCH and len(operands) == 2:
            given, asked = operands[0].shape or (), operands[1].shape or ()
            keeps_the_batch = asked[0] is None and len(given) > 1
            found = [(operands[0], size, None) for size in reversed(given[keeps_the_batch:]) if size not in asked]
        elif (bounds := self.out_of_range) and bounds.size is not None:
            for operand in operands:
                sizes = _offending(operand) if operand.role != "indices" else []
                found += [(operand, size, int(bounds.high) + 1) for size in sizes if size == bounds.size]
        elif kind in (Kind.DIM_MISMATCH, Kind.SILENT_BROADCAST):
            for operand in operands:
                sizes = _offending(operand)
                others = [_offending(other) for other in operands if other is not operand]
                for position, size in enumerate(sizes):
                    rivals = (other[position] for other in others if len(other) == len(sizes))
                    found.append((operand, size, next((rival for rival in rivals if rival != size), None)))
        return found


def _lists_values(node: Node) -> bool:
    """A tuple of whole numbers is as a rule a shape."""
    is_a_tuple = isinstance(node.site, ast.Tuple) and any(isinstance(item.fact, str | float) for item in node.operands)
    return is_a_tuple or isinstance(node.site, ast.List)


def _offending(operand: Operand) -> list[int | None]:
    return [operand.shape[axis] for axis in operand.axes] if operand.shape else []


def _offending_sizes(finding: Finding) -> set[int]:
    return {int(size) for operand in finding.operands for size in _offending(operand) if size is not None}
