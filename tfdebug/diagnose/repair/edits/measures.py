"""An array, its shape and its length are mixed up, or a count starts or ends one too late."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import numpy as np

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, can_be_repeated_at
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    in_place_of,
    moved,
    rewritten,
    text_of,
    tight,
    without_item,
)
from tfdebug.diagnose.walks import arguments, assigned_name, is_in_an_index, tensor_arguments
from tfdebug.infer import python_semantics as python
from tfdebug.infer.graph import Link, Node, loop_that_binds, maker
from tfdebug.infer.merging import is_size
from tfdebug.libraries.alternatives import SPLITS_BY_LENGTHS
from tfdebug.libraries.families import Family, draws_at_random


def other_measure(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """In a call that makes a new tensor."""
    if not node.call or not node.op or node.family is not Family.OTHER:
        return
    for given in node.operands[1:]:
        options: list[tuple[str, Change]] = []
        match given.site:
            case ast.Attribute(_, "shape") if given.operands:
                options.append(("the array for its shape", Change(given, text_of(given.operands[0]))))
                options.append(("sizes for a shape", Change(node, rewritten(node, {given.site: f"*{text_of(given)}"}))))
            case ast.Call(ast.Name("len"), [_]) if given.call and isinstance(given.operands[1].fact, Tensor):
                options.append(("a shape for a length", Change(given, f"{tight(given.operands[1])}.shape")))
            case ast.BinOp(op=ast.Mult()) if is_size(given.fact):
                sides = ", ".join(map(text_of, given.operands))
                options.append(("a shape for a length", Change(given, f"({sides})")))
            case ast.Name() if isinstance(given.fact, Tensor) and draws_at_random(node.op):
                options.append(("a length for its array", Change(given, f"len({given.name})")))
        for kind, change in options:
            yield Edit(kind, f"write `{change.text}` in place of `{change.node.name}`.", [change])


def length_for_a_size(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`x.size` counts all the numbers, and not the rows."""
    array = node.operands[0] if getattr(node.site, "attr", None) == "size" and is_size(node.fact) else None
    if not array or not isinstance(array.fact, Tensor):
        return
    for axis in range(array.fact.rank):
        code, title = f"{tight(array)}.shape[{axis}]", f"measure only axis {axis} of `{array.name}`."
        yield Edit("one size", title, [Change(node, code)], {"counts the rows": float(axis == 0)})


def shape_of_a_sample(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`input_shape = X.shape`, which counts the samples too."""
    if getattr(node.site, "attr", None) != "shape" or not isinstance(node.fact, tuple):
        return
    if assigned_name(node) or any(isinstance(user.site, ast.arg) for user in case.graph.users[node]):
        title = f"leave the number of samples out of `{node.name}`."
        yield Edit("shape without samples", title, [Change(node, f"{text_of(node)}[1:]")])
    if case.node.op == "count":
        title = f"take only the first size of `{node.name}`."
        yield Edit("first size", title, [Change(node, f"{text_of(node)}[0]")], dict(THE_KNOWN_WAY))


def as_the_call_takes_sizes(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Some calls take one shape, and some each size by itself."""
    if node not in case.node.operands[1:] or not case.node.call or case.finding.kind is not Kind.BAD_ARGUMENT:
        return
    if isinstance(node.site, ast.Tuple) and all(map(is_size, node.fact)) and len(case.node.operands) == 2:
        change = Change(case.node, rewritten(case.node, {node.site: ", ".join(map(text_of, node.operands))}))
        yield Edit("sizes for a shape", "leave out the inner brackets.", [change], dict(THE_KNOWN_WAY))
    elif is_size(node.fact) and case.node.family is Family.INPUT:
        change = Change(node, f"({text_of(node)},)")
        yield Edit("a shape for a length", f"write the shape as `{change.text}`.", [change], dict(THE_KNOWN_WAY))


def the_rest(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Two shares of a dataset that are each rounded down may leave a sample over."""
    if node is not case.node or node.op != SPLITS_BY_LENGTHS or len(node.operands) < 3:
        return
    whole, lengths = node.operands[1:3]
    if not lengths.operands or not all(is_size(part.fact) for part in lengths.operands):
        return
    *others, last = lengths.operands
    place = maker(last) if assigned_name(maker(last)) else last
    is_rounded = bool(place.call) and text_of(place.operands[0]) in ("int", "round")
    total = python.length(whole.fact)
    is_close = not is_size(total) or abs(total - sum(part.fact for part in lengths.operands)) <= len(others) + 1
    if others and is_rounded and is_close and all(can_be_repeated_at(place, part) for part in (whole, *others)):
        code = " - ".join([f"len({text_of(whole)})", *map(tight, others)])
        yield Edit("the rest", f"take all that is left: `{code}`.", [Change(place, code)], dict(THE_KNOWN_WAY))


def draw_rows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`np.random.choice` draws from a vector, so rows are drawn by their numbers."""
    table = node.operands[1] if node is case.node and node.op == "choice" and len(node.operands) > 1 else None
    if table and isinstance(table.site, ast.Name) and case.finding.kind is Kind.RANK_MISMATCH:
        code = f"{table.name}[{rewritten(node, {table.site: f'len({table.name})'})}]"
        yield Edit("draw rows", "draw the numbers of the rows.", [Change(node, code)], dict(THE_KNOWN_WAY))


def repeat_as_rows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if node.op == "tile" and node.call and is_size(node.operands[-1].fact) and (given := tensor_arguments(node)):
        code = f"({text_of(node.operands[-1])}{', 1' * given[0].fact.rank})"
        yield Edit(
            "repeat as rows", f"repeat `{given[0].name}` along a new axis: `{code}`.", [Change(node.operands[-1], code)]
        )


def count_the_classes(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The highest label is one less than their number."""
    bounds = case.out_of_range
    is_the_highest = node.op == "max" and getattr(node.fact, "shape", None) == () and not node.fact.is_float
    is_added_to = isinstance(node.scope.source.parents.get(node.site), ast.BinOp)
    if bounds and bounds.high == bounds.size and is_the_highest and not is_added_to:
        change = Change(node, in_place_of(node, f"{text_of(node)} + 1"), str(int(bounds.high) + 1))
        yield Edit("count the classes", "add 1, since labels count from 0.", [change], dict(THE_KNOWN_WAY))


def count_from_zero(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Positions were counted, or drawn, from 1 or up to and including a length."""
    bounds = case.out_of_range
    if not bounds or bounds.high != bounds.size or not node.call or _counts_for_arithmetic(node):
        return
    last = int(bounds.high) - 1
    is_counted = isinstance(node.fact, range) or node.family is Family.COUNT
    if start := _start_of_1(node.call):
        yield Edit("count from 0", "count from 0.", [Change(node, without_item(node, start))])
    match node.call:
        case ast.Call(_, [ast.Constant(1), ast.BinOp(_, ast.Add(), ast.Constant(1)), *_]) if is_counted:
            start_node, stop = node.operands[1:3]
            code = rewritten(node, {stop.site: text_of(stop.operands[0])}).replace(f"{text_of(start_node)}, ", "", 1)
            yield Edit("count from 0", "count from 0.", [Change(node, code)], revalue=lambda values: values - 1)
    if not (draws_at_random(node.op) or node.family is Family.COUNT or node.op == "linspace"):
        return
    for stop in node.operands[1:3]:
        match stop.site:
            case ast.BinOp(_, ast.Add(), ast.Constant(1)) if stop.fact == bounds.high + 1:
                code = moved(stop.operands[0], stop)
            case _ if node.op == "linspace" and is_size(stop.fact) and stop.fact == bounds.high:
                code = f"{text_of(stop)} - 1"
            case _:
                continue

        change = Change(node, rewritten(node, {stop.site: code}))
        yield Edit("end sooner", f"end at `{code}`.", [change], revalue=lambda values: np.minimum(values, last))


def _start_of_1(call: ast.AST) -> ast.AST | None:
    """The argument that makes an `enumerate` count from 1."""
    match call:
        case ast.Call(ast.Name("enumerate"), [_, ast.Constant(1) as start]):
            return start
        case ast.Call(ast.Name("enumerate"), [_], [ast.keyword("start", ast.Constant(1)) as keyword]):
            return keyword
    return None


def _counts_for_arithmetic(counted: Node) -> bool:
    """Its loop also computes with the counter, as in `total / rank`. Another start would change those numbers."""
    source = counted.scope.source
    match source.parents.get(counted.site):
        case ast.For(ast.Name(counter) | ast.Tuple([ast.Name(counter), _])) as loop:
            uses = [source.parents[site] for site in ast.walk(loop) if getattr(site, "id", None) == counter]
            sums = [use for use in uses if isinstance(use, ast.BinOp) and not isinstance(use.op, ast.Mod)]
            return not all(is_in_an_index(source, use) for use in sums)
    return False


def position_before_the_count(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A count from 1 is right for the rest of the loop, and one too high as a position."""
    bounds = case.out_of_range
    is_a_key = node in arguments(case.node) and is_in_an_index(node.scope.source, node.site)
    if not bounds or bounds.high != bounds.size or not is_a_key or not isinstance(node.site, ast.Name):
        return
    loop = loop_that_binds(node.inputs[0]) if node.link is Link.SAME else None
    if loop and (_start_of_1(loop.iter) or ast.unparse(loop.iter).startswith("range(1, ")):
        change = Change(node, f"{node.name} - 1")
        yield Edit("one before", f"take `{node.name} - 1`, since positions count from 0.", [change], slip=node.name)


EDITS = (
    position_before_the_count,
    other_measure,
    length_for_a_size,
    shape_of_a_sample,
    as_the_call_takes_sizes,
    the_rest,
    draw_rows,
    repeat_as_rows,
    count_the_classes,
    count_from_zero,
)
