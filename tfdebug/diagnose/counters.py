"""Only a turn or two of a long loop are in the graph. A counter's `range` tells what the others do."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tfdebug.core.facts import Fact, Tensor
from tfdebug.infer.graph import Node

Runs = Mapping[ast.AST, list[Node]]


class Sweep(NamedTuple):
    """A loop's counter indexes one axis of an array."""

    array: Node
    axis: int
    counted: Node
    ahead: int
    """As the 1 of `x[i + 1]`."""

    def runs_off(self, fact_of: Callable[[Node], Fact]) -> bool:
        array, turns = fact_of(self.array), fact_of(self.counted)
        if not isinstance(array, Tensor) or not isinstance(turns, range) or self.axis >= array.rank or not turns:
            return False
        size = array.shape[self.axis]
        return size is not None and turns[-1] + self.ahead >= size


def sweeps_of(runs: Runs, index: Node) -> Iterator[Sweep]:
    if not isinstance(index.site, ast.Subscript) or len(index.operands) < 2:
        return
    array, key = index.operands[:2]
    for axis, item in enumerate(key.operands if isinstance(key.site, ast.Tuple) else [key]):
        if not isinstance(item.fact, int | slice):  # the axes after it are not counted one by one
            return
        counter, ahead = item, 0
        match item.site:
            case ast.BinOp(ast.Name(), ast.Add(), ast.Constant(int(ahead))):
                counter = item.operands[0]
        if isinstance(array.fact, Tensor) and not array.fact.labels and (counted := range_of(runs, counter)):
            yield Sweep(array, axis, counted, ahead)


def range_of(runs: Runs, read: Node) -> Node | None:
    """The rising `range` that a variable counts through."""
    is_read = isinstance(read.site, ast.Name) and isinstance(read.site.ctx, ast.Load)
    loop = _loop_that_counts(read) if is_read and isinstance(read.fact, int) else None
    if not loop:
        return None
    earlier = [run for run in runs.get(loop.iter, ()) if run.scope is read.scope and run.id < read.id]
    return earlier[-1] if earlier and isinstance(earlier[-1].fact, range) and earlier[-1].fact.step > 0 else None


def stop_of(counted: Node) -> Node:
    """The end that a call of `range` is given."""
    return counted.operands[min(2, len(counted.operands) - 1)]


def _loop_that_counts(read: Node) -> ast.For | ast.comprehension | None:
    """Unless a condition or a `break` may keep its last turn from getting there."""
    inner = read.site
    for outer in read.scope.source.ancestors(read.site):
        if isinstance(outer, ast.If | ast.IfExp) and inner is not outer.test:
            return None
        for header in getattr(outer, "generators", ()):
            if getattr(header.target, "id", None) == read.name:
                return None if header.ifs else header
        if isinstance(outer, ast.For) and getattr(outer.target, "id", None) == read.name:
            return None if any(isinstance(site, ast.Break | ast.Continue) for site in ast.walk(outer)) else outer
        inner = outer
    return None
