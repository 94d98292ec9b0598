"""A loop runs on for longer than the data lasts."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.bindings import assigned
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, spellings_of, variable
from tfdebug.diagnose.repair.text import Change, Edit
from tfdebug.diagnose.story import counts_positions
from tfdebug.diagnose.walks import tensor_arguments
from tfdebug.infer.graph import Node


def stop_sooner(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The turn that failed becomes the first that is left out."""
    counted = case.counters.get(node)
    if not counted or not counted.call or counts_positions(case) or node.fact not in counted.fact[1:]:
        return
    stop = counted.operands[min(2, len(counted.operands) - 1)]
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


EDITS = (stop_sooner,)
