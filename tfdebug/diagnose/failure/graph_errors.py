"""Locates a failure inside a compiled graph. The error's text gives the place; a rule gives the verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfdebug.core.facts import Tensor
from tfdebug.infer.evaluator import Evaluator
from tfdebug.infer.graph import Node
from tfdebug.libraries import dead_frames
from tfdebug.libraries.peeking import MISSING

_MOST_INDICES = 1 << 22


def failing_op(evaluator: Evaluator, error: BaseException, nodes: Sequence[Node]) -> Node | None:
    """Which of a function's ops failed."""
    lines = [(evaluator.trace.sources.get(file), line) for file, line in dead_frames.lines_in_graph(error)]
    source, line = next(((source, line) for source, line in reversed(lines) if source), (None, 0))
    there = [node for node in nodes if node.op and (node.scope.source, node.line) == (source, line)]
    index = dead_frames.index_in_graph(error)
    for node in there:
        retried = node if node.verdict or not index else _with_index(evaluator, node, *index)
        if retried.failed:
            return retried
    return there[-1] if there else None


def _with_index(evaluator: Evaluator, node: Node, position: tuple[int, ...], index: list[int]) -> Node:
    """The op again, with the one index that is known in its place among zeros."""
    indices = next((n for n in reversed(node.operands) if isinstance(n.fact, Tensor) and n.fact.is_integer), None)
    if not indices or None in indices.fact.shape or np.prod(indices.fact.shape, dtype=float) > _MOST_INDICES:
        return node
    values = np.zeros(indices.fact.shape, np.int64)
    try:
        values[position] = np.squeeze(index)
    except (IndexError, ValueError):  # the text is about another op on this line
        return node
    indices.fact = replace(indices.fact, values=values)
    return evaluator.operation(node.scope, node.site, node.operands, MISSING)
