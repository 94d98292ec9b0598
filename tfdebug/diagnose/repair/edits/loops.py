"""A loop runs on for longer than the data lasts."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.bindings import assigned, local_names, mentioned
from tfdebug.core.facts import Layer
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.counters import range_of
from tfdebug.diagnose.repair.scope import Names, spellings_of, variable
from tfdebug.diagnose.repair.text import Change, Edit, past_the_failure, text_of, tight
from tfdebug.diagnose.story import counts_positions
from tfdebug.diagnose.walks import arguments, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.python_semantics import length
from tfdebug.libraries.families import Family


def stop_sooner(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The turn that failed becomes the first that is left out."""
    counted = case.counters.get(node)
    if not counted or not counted.call or counts_positions(case) or node.fact not in counted.fact[1:]:
        return
    stop = _stop_of(counted)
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


def whole_windows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`series[i:i + width]` raises nothing at the end of the series. It only gets shorter."""
    if not isinstance(node.site, ast.Subscript) or len(node.operands) != 2 or not _gathers_ragged_items(case):
        return
    series, key = node.operands
    rows = key.operands[0] if isinstance(key.site, ast.Tuple) and key.operands else key
    if not isinstance(rows.fact, slice) or rows.fact.step is not None or len(rows.operands) != 2:
        return
    first, last = rows.operands
    counted, width = range_of(case.graph.runs, first), _added_to(first.name, last)
    if not width:
        return
    if not counted or not counted.call or not is_size(width.fact) or counted.fact.step >= width.fact:
        return
    stop = _stop_of(counted)
    if stop.fact == length(_table_behind(series).fact):
        code = f"{text_of(stop)} - {tight(width)} + 1"
        title = f"stop the loop at `{code}`, where the last whole window starts."
        yield past_the_failure(case.node, "whole windows", title, Change(stop, code, ""))


def _table_behind(indexed: Node) -> Node:
    """`table` for `table.iloc`."""
    return indexed.operands[0] if isinstance(indexed.fact, Layer) and indexed.operands else indexed


def _added_to(position: str, total: Node) -> Node | None:
    """The other term of a sum, be that written in place or kept in a variable."""
    made = maker(total)
    if not isinstance(getattr(made.site, "op", None), ast.Add):
        return None
    others = [term for term in made.operands if term.name != position]
    return others[0] if len(others) == 1 else None


def _gathers_ragged_items(case: Case) -> bool:
    return case.node.family in (Family.FROM_DATA, Family.STACK) and case.finding.kind is Kind.DIM_MISMATCH


def fewer_windows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A dataset reads `width` steps past each position, and says that it has a sample for every step."""
    source, method, bounds = node.scope.source, node.scope.owner, case.out_of_range
    if not isinstance(method, ast.FunctionDef) or method.name != "__getitem__" or len(method.args.args) != 2:
        return
    if not bounds or node not in list(arguments(case.node))[1:2]:
        return
    reach = _added_to(method.args.args[-1].arg, node)
    if not reach or not local_names(method).isdisjoint(mentioned(reach.site) - {method.args.args[0].arg}):
        return
    series = text_of(_table_behind(case.node.operands[0]))
    for other in getattr(source.parents[method], "body", ()):
        match other:
            case ast.FunctionDef("__len__", _, [*_, ast.Return(ast.expr() as count)]):
                if source.segment(count) in (f"len({series})", f"{series}.shape[0]", f"{series}.size(0)"):
                    code = f"{source.segment(count)} - {tight(reach)}"
                    change = Change(replace(node, site=count), code, "")
                    yield past_the_failure(case.node, "whole windows", f"count only whole windows: `{code}`.", change)


def _stop_of(counted: Node) -> Node:
    return counted.operands[min(2, len(counted.operands) - 1)]


EDITS = (stop_sooner, whole_windows, fewer_windows)
