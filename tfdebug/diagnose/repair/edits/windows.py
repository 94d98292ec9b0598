"""A window that moves over data runs off its end, grows as it goes, or is one short."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.bindings import LOOPS, local_names, mentioned
from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.sources import end, start
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.counters import range_of, stop_of
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, past_the_failure, text_of, tight
from tfdebug.diagnose.walks import arguments, assigned_name, is_in_a_loop
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.python_semantics import length
from tfdebug.libraries.families import Family


def whole_windows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`series[i:i + width]` raises nothing at the end of the series. It only gets shorter."""
    if not isinstance(node.site, ast.Subscript) or len(node.operands) != 2:
        return
    series, rows = _table_behind(node.operands[0]), _slices_in(node.operands[1])[:1]
    if not rows or case.finding.kind is not Kind.DIM_MISMATCH:
        return
    first, last = rows[0].operands
    looped, width = range_of(case.graph.runs, first), _added_to(first.name, last)
    counted = maker(looped) if looped else None
    if not counted or not counted.call or not width or not is_size(width.fact) or counted.fact.step >= width.fact:
        return
    is_short = any(
        size == length(node.fact) < wanted == width.fact for _, size, wanted in case.misfits if size and wanted
    )
    stop = stop_of(counted)
    if stop.fact == length(series.fact) and (is_short or case.node.family in (Family.FROM_DATA, Family.STACK)):
        code = f"{text_of(stop)} - {tight(width)} + 1"
        title = f"stop the loop at `{code}`, where the last whole window starts."
        yield past_the_failure(case.node, "whole windows", title, Change(stop, code, ""))


def _slices_in(key: Node) -> list[Node]:
    """Those with a start and an end, and no step."""
    items = key.operands if isinstance(key.site, ast.Tuple) else [key]
    return [item for item in items if isinstance(item.fact, slice) and not item.fact.step and len(item.operands) == 2]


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


def count_its_samples(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A dataset's `__len__` takes no account of the steps that it reads past a position, or counts other data."""
    source, method = node.scope.source, node.scope.owner
    if not isinstance(method, ast.FunctionDef) or method.name != "__getitem__" or len(method.args.args) != 2:
        return
    if not case.out_of_range or node not in list(arguments(case.node))[1:2]:
        return
    itself, position = (parameter.arg for parameter in method.args.args)
    series, reach = text_of(_table_behind(case.node.operands[0])), _added_to(position, node)
    count = _count_beside(source.parents[method])
    if not count:
        return
    is_its_length = source.segment(count) in (f"len({series})", f"{series}.shape[0]", f"{series}.size(0)")
    if reach and is_its_length and local_names(method).isdisjoint(mentioned(reach.site) - {itself}):
        code, what = f"{source.segment(count)} - {tight(reach)}", "only whole windows"
    elif node.name == position and itself not in mentioned(count) and series.startswith(f"{itself}."):
        if len(_lengths_indexed_by(case, node)) > 1:  # its arrays do not belong together
            return
        code, what = f"len({series})", "the dataset's own samples"
    else:
        return
    change = Change(replace(node, site=count), code, "")
    yield past_the_failure(case.node, "whole windows", f"count {what}: `{code}`.", change)


def _lengths_indexed_by(case: Case, position: Node) -> set[object]:
    takers = [case.graph.parent.get(read) for read in case.graph.reads_like(position)]
    return {length(_table_behind(taker.operands[0]).fact) for taker in takers if taker and taker.family is Family.INDEX}


def _count_beside(cls: ast.AST) -> ast.expr | None:
    for method in getattr(cls, "body", ()):
        match method:
            case ast.FunctionDef("__len__", _, [*_, ast.Return(ast.expr() as count)]):
                return count
    return None


def slide_it(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Each turn adds a prediction to the window, and none takes the oldest step out."""
    is_a_join = node.family.joins or isinstance(getattr(node.site, "op", None), ast.Add)
    pieces = list(arguments(node))[bool(node.call) :] if is_a_join and is_in_a_loop(node) and case.precedent else []
    if len(pieces) < 2 or pieces[0].name != assigned_name(node):
        return
    window, code = pieces[0], None
    if _is_read_after_its_loop(window):  # then it is meant to grow
        return
    if isinstance(window.fact, list) and length(node.fact) == len(window.fact) + 1:
        code = f"{text_of(window)}[1:]"
    elif isinstance(window.fact, Tensor) and isinstance(node.fact, Tensor) and node.fact.rank == window.fact.rank:
        for axis, (before, after) in enumerate(zip(window.fact.shape, node.fact.shape, strict=True)):
            if before and before > 1 and after == before + 1:
                code = names.spelling(window).indexed(axis, "1:")
    if code:
        title = f"leave out the oldest step of `{window.name}`, so that it keeps its length."
        yield Edit("slide it", title, [Change(window, code)], dict(THE_KNOWN_WAY))


def _is_read_after_its_loop(window: Node) -> bool:
    source = window.scope.source
    loop = next(outer for outer in source.ancestors(window.site) if isinstance(outer, LOOPS))
    sites = (site for site in ast.walk(window.scope.owner) if getattr(site, "id", None) == window.name)
    return any(start(site) > end(loop) for site in sites)


def around_its_centre(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`image[r - half:r + half]` ends before `r + half`."""
    if not isinstance(node.site, ast.Subscript) or len(node.operands) != 2 or not node.op:
        return
    changes = []
    for first, last in (part.operands for part in _slices_in(node.operands[1])):
        signs = [type(getattr(bound.site, "op", None)) for bound in (first, last)]
        if signs == [ast.Sub, ast.Add] and [*map(text_of, first.operands)] == [*map(text_of, last.operands)]:
            changes.append(Change(last, f"{text_of(last)} + 1"))
    if changes:
        title = "end the slice one later, since it leaves out its end."
        yield Edit("around its centre", title, changes, dict(THE_KNOWN_WAY))


EDITS = (whole_windows, count_its_samples, slide_it, around_its_centre)
