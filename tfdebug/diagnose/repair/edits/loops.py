"""A loop runs on for longer than the data lasts, or goes through values where positions belong."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.bindings import assigned
from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.counters import stop_of
from tfdebug.diagnose.repair.scope import Names, spellings_of, variable
from tfdebug.diagnose.repair.text import Change, Edit, past_the_failure, text_of
from tfdebug.diagnose.story import counts_positions
from tfdebug.diagnose.walks import is_in_an_index, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.python_semantics import length
from tfdebug.libraries.families import Family


def stop_sooner(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The turn that failed becomes the first that is left out."""
    counted = case.counters.get(node)
    if not counted or not counted.call or counts_positions(case) or node.fact not in counted.fact[1:]:
        return
    stop = stop_of(counted)
    for code, way in [*_lengths(case, node, stop), *spellings_of(case, stop, node.fact)]:
        traits = {f"size {way}": 1.0, "only the last turn fails": float(node.fact == counted.fact[-1])}
        title = f"stop the loop at `{code}`, not at `{stop.name}`."
        yield Edit("shorter loop", title, [Change(stop, code, str(node.fact))], traits, group=stop.site)


def _lengths(case: Case, counter: Node, stop: Node) -> Iterator[tuple[str, str]]:
    """Of the array that ran out. That follows the data, as a last batch needs."""
    for array in tensor_arguments(case.node)[:1]:
        is_there = isinstance(array.site, ast.Name) and array.scope is stop.scope and variable(stop, array.name)
        if (
            is_there
            and array.name not in assigned(stop.scope.source.statement(stop.site))
            and array.fact.shape[:1] == (counter.fact,)
        ):
            yield f"len({array.name})", "related"


def count_the_positions(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`for t in times: level[t]`"""
    source, loop = node.scope.source, node.scope.source.parents.get(node.site)
    if not isinstance(loop, ast.For) or not isinstance(loop.target, ast.Name) or loop.iter is not node.site:
        return
    if not isinstance(node.fact, Tensor) or node.fact.rank != 1 or case.node.family is not Family.INDEX:
        return
    reads = [site for site in ast.walk(loop) if getattr(site, "id", None) == loop.target.id and site is not loop.target]
    indexed = case.node.operands[0]
    are_values = node.fact.is_float or text_of(indexed) == text_of(node)
    is_as_long = is_size(length(indexed.fact)) and length(indexed.fact) - (node.fact.shape[0] or 0) in (0, 1)
    if are_values and is_as_long and all(is_in_an_index(source, read) for read in reads):
        change = Change(node, f"range(len({text_of(node)}))", "")
        title = f"go through the positions of `{node.name}`, and not through its values."
        yield past_the_failure(case.node, "count the positions", title, change)


EDITS = (stop_sooner, count_the_positions)
