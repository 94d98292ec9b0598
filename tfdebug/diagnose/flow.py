"""The shape flow: the ops of a trace, with repeats folded and each axis followed from line to line."""

from __future__ import annotations

import ast
import itertools
import string
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.core.limits import MOST_STEPS
from tfdebug.core.report import Axis, Operand, Step
from tfdebug.diagnose.walks import arguments, assigned_name, callee_name
from tfdebug.infer.axes import Axes
from tfdebug.infer.evaluator import named
from tfdebug.infer.graph import Link, Node, Scope, Trace, maker
from tfdebug.infer.semantics import with_name
from tfdebug.infer.sizes import Size, axis_parents, sizes_in, tensors_in

MOST_SHAPES_FOR_A_LINE = 4
MOST_TENSORS_IN_A_STEP = 6
MOST_EARLIER_NODES = 2_000
"""Of earlier cells, that are read for what the axes mean."""
LONGEST_LABEL = 12
LONGEST_SOURCE = 120


@dataclass
class _Event:
    """One run of one op, with the runs of the user's functions inside it."""

    scope: Scope
    site: ast.AST
    node: Node | None
    inside: list[Scope] = field(default_factory=list)


@dataclass
class _Fold:
    step: Step
    inside: dict[Hashable, _Fold] = field(default_factory=dict)
    unfolded: int = 0
    """How many of its runs were traced inside."""


class AxisNumbers:
    """Numbers and names the axes. An axis is the same on every turn of a loop."""

    def __init__(self, trace: Trace, axes: Axes) -> None:
        self._trace, self._axes = trace, axes
        self._by_birth: dict[Hashable, Axis] = {}
        self._letters = (f"{letter}{lap or ''}" for lap in itertools.count() for letter in string.ascii_lowercase)

    @property
    def all(self) -> list[Axis]:
        return list(self._by_birth.values())

    def ids(self, shape: Sequence[int | None], step: int | None) -> list[int]:
        return [self._axis(size, position, step).id for position, size in enumerate(shape)]

    def _axis(self, size: int | None, position: int, step: int | None, depth: int = 0) -> Axis:
        if not isinstance(size, Size) or not size.node:
            key: Hashable = size, position
            return self._by_birth.setdefault(key, Axis(len(self._by_birth), "?" if size is None else "", None, step))
        role = self._axes.role(size)
        while (parents := axis_parents(size := self._axes.leader(size))) and parents[0] == size:
            size = parents[0]
        birth = size.node
        assert birth
        key = birth.site, int(size), next((i for i, held in enumerate(sizes_in(birth.fact)) if held is size), 0)
        if key not in self._by_birth:
            sources = [self._axis(parent, position, step, depth + 1).id for parent in parents if depth < 32]
            label = self._variable(birth) or next(self._letters)
            born = self._trace.location(birth)
            self._by_birth[key] = Axis(len(self._by_birth), label, born, step, list(dict.fromkeys(sources)), role)
        return self._by_birth[key]

    def _variable(self, birth: Node) -> str | None:
        parent = birth.scope.source.parents.get(birth.site)
        name = parent.arg if isinstance(parent, ast.keyword) else assigned_name(birth)
        if isinstance(birth.site, ast.Name):
            name = birth.site.id
        fits = isinstance(birth.fact, Size) and name and len(name) <= LONGEST_LABEL
        return name if fits and all(axis.label != name for axis in self._by_birth.values()) else None


class Flow:
    def __init__(self, trace: Trace, first_node: int, failed: Node | None) -> None:
        self._trace, self._failed, self._nodes = trace, failed, trace.nodes[first_node:]
        self.axes = AxisNumbers(trace, Axes(trace.nodes[max(0, first_node - MOST_EARLIER_NODES) :]))
        self._steps: dict[Node, Step] = {}
        self._makers: dict[int, list[Node]] = {}
        self._unfinished = {failed.scope, *failed.scope.callers()} if failed else set()
        self._events: dict[Scope, list[_Event]] = defaultdict(list)

    def steps(self) -> list[Step]:
        roots = self._collect(self._nodes)
        top: dict[Hashable, _Fold] = {}
        for scope in roots:
            self._fold(scope, top, 0)
        steps = list(_in_order(top))
        if len(steps) > MOST_STEPS:
            self._trace.note(f"The shape flow leaves out {len(steps) - MOST_STEPS:,} steps from its middle.")
            steps = steps[: MOST_STEPS // 2] + steps[-MOST_STEPS // 2 :]
        numbers = {step.id: number for number, step in enumerate(steps)}
        for step in steps:
            sources = (self._steps[node].id for node in self._makers[step.id] if node in self._steps)
            step.inputs = sorted({numbers[source] for source in sources if source in numbers})
        for step in steps:
            step.id = numbers[step.id]
        for axis in self.axes.all:
            axis.step = None if axis.step is None else numbers.get(axis.step)
        return steps

    def _collect(self, nodes: Sequence[Node]) -> list[Scope]:
        roots: list[Scope] = []
        waiting: dict[Scope, list[Scope]] = defaultdict(list)
        known: set[Scope] = set()
        for node in nodes:
            scope = node.scope
            if scope.recalled or scope.library or not (node.ran or node.site in _call_sites(waiting[scope])):
                continue
            for unseen in itertools.takewhile(lambda other: other not in known, (scope, *scope.callers())):
                known.add(unseen)
                (waiting[unseen.caller] if unseen.caller and unseen.call_site else roots).append(unseen)
            inside = [inner for inner in waiting[scope] if inner.call_site is node.site]
            if inside:
                waiting[scope] = [inner for inner in waiting[scope] if inner.call_site is not node.site]
            if inside or node is self._failed or _is_step(node):
                self._events[scope].append(_Event(scope, node.site, node, inside))
        for scope, left in waiting.items():
            self._events[scope] += [_Event(scope, inner.call_site, None, [inner]) for inner in left if inner.call_site]
        return roots

    def _fold(self, scope: Scope, folds: dict[Hashable, _Fold], depth: int) -> None:
        variants: dict[ast.AST, int] = defaultdict(int)
        for event in self._events[scope]:
            node = event.node
            failed = (node is self._failed and node is not None) or not self._unfinished.isdisjoint(event.inside)
            has_result = node is not None and node.ran and not failed
            tensors = [*_tensors(node), *(_first(node.fact) if has_result else ())] if node else []
            key = event.site, failed, *((tensor.shape, tensor.dtype, tensor.device) for tensor in tensors)
            if key not in folds:
                variants[event.site] += 1
                if variants[event.site] > MOST_SHAPES_FOR_A_LINE and not failed and not event.inside:
                    self._trace.note(f"A line whose shapes keep changing shows its first {MOST_SHAPES_FOR_A_LINE}.")
                    continue
                operands, results = _operands(node) if node else [], _results(node) if node and has_result else []
                folds[key] = _Fold(self._step(event, operands, results, depth, failed))
            fold = folds[key]
            fold.step.count += 1 if failed else _weight(node)
            fold.unfolded += _weight(node) if event.inside else 0
            for inner in event.inside:
                self._fold(inner, fold.inside, depth + 1)
            if node:
                self._steps[node] = fold.step

    def _step(self, event: _Event, operands: list[Tensor], results: list[Tensor], depth: int, failed: bool) -> Step:
        node, source, number = event.node, event.scope.source, len(self._makers)
        at = self._trace.sources.location(source, node.line if node else getattr(event.site, "lineno", 1))
        text = " ".join(source.segment(event.site).split())
        sources = [part for operand in (arguments(node) if node else ()) for part in _items(operand)]
        self._makers[number] = [self._shown(part) for part in sources + (list(node.inputs) if node else [])]
        return Step(
            number,
            at.line,
            at,
            text if len(text) <= LONGEST_SOURCE else text[: LONGEST_SOURCE - 1] + "…",
            callee_name(node) if node else source.name(getattr(event.site, "func", event.site)),
            operands=[self._operand(tensor, number) for tensor in operands],
            results=[self._operand(tensor, number) for tensor in results],
            count=0,
            depth=depth,
            failed=failed,
        )

    def _shown(self, node: Node) -> Node:
        """The nearest step that a value came from."""
        while node not in self._steps and (sources := [n for n in node.inputs if any(tensors_in(n.fact))]):
            node = sources[0]
        return node

    def _operand(self, tensor: Tensor, step: int) -> Operand:
        operand = tensor.operand()
        operand.axis_ids = self.axes.ids(tensor.shape, step)
        return operand


def _call_sites(scopes: Sequence[Scope]) -> list[ast.AST | None]:
    return [scope.call_site for scope in scopes[-1:]]


def _items(node: Node) -> Sequence[Node]:
    made = maker(node)
    return made.inputs[:MOST_TENSORS_IN_A_STEP] if isinstance(made.fact, list | tuple) and not made.op else [node]


def _first(fact: Fact) -> list[Tensor]:
    return list(itertools.islice(tensors_in(fact), MOST_TENSORS_IN_A_STEP))


def _tensors(node: Node) -> list[Tensor]:
    return _first([operand.fact for operand in node.operands])


def _operands(node: Node) -> list[Tensor]:
    return _first([named(operand) for operand in arguments(node) if not isinstance(operand.fact, Layer)])


def _results(node: Node) -> list[Tensor]:
    name = assigned_name(node) or (node.name if node.link is Link.PART else "result")
    name = node.scope.source.name(node.site.target) if isinstance(node.site, ast.AugAssign) else name
    return _first(with_name(node.fact, name))


def _is_step(node: Node) -> bool:
    if isinstance(node.site, ast.Name):  # a loop's item, or one of several results
        return node.link is Link.PART and isinstance(node.site.ctx, ast.Store) and isinstance(node.fact, Tensor)
    if not (node.op or isinstance(node.site, ast.Call)) or (isinstance(node.fact, list) and not node.op):
        return False
    result = next(tensors_in(node.fact), None)
    operands = _tensors(node)
    if result is None:
        return node.op is not None and len(operands) > 1
    # An op in the middle of a line that changes no shape or dtype is not worth a row.
    unchanged = {(t.shape, t.dtype) for t in operands} == {(result.shape, result.dtype)}
    is_layer = bool(node.operands) and isinstance(node.operands[0].fact, Layer)
    return not unchanged or is_layer or isinstance(node.scope.source.parents.get(node.site), ast.stmt)


def _weight(node: Node | None) -> int:
    weight, turn = 1, node.turn if node else None
    while turn:
        weight, turn = weight * turn.weight, turn.parent
    return weight


def _in_order(folds: dict[Hashable, _Fold], scale: float = 1) -> Iterator[Step]:
    for fold in folds.values():
        is_sampled = fold.unfolded and not fold.step.failed
        inside = list(_in_order(fold.inside, scale * fold.step.count / fold.unfolded if is_sampled else scale))
        fold.step.count = round(fold.step.count * scale)
        if inside or fold.step.operands or fold.step.results or fold.step.failed:
            yield fold.step
            yield from inside
