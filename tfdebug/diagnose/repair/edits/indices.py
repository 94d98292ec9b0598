"""An index is on the wrong axis, or of the wrong sort."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    is_value,
    past_the_failure,
    text_of,
    tight,
)
from tfdebug.diagnose.walks import arguments, taker_of, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries.families import Family

_MAKE_SLICES = ("index keeps its axis", "slice for an index")


def other_index(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not isinstance(node.site, ast.Subscript) or len(node.operands) < 2:
        return
    source, key = node.operands[:2]
    if isinstance(source.fact, tuple) and is_size(key.fact):
        for position in range(len(source.fact)):
            title = f"take entry {position} of `{source.name}`, not {key.fact}."
            kind = "other entry of a shape" if is_size(node.fact) else "other item"
            yield Edit(kind, title, [Change(key, str(position))])
    if node.op:
        keys = _other_keys(_items(key), getattr(source.fact, "rank", 2), _neighbours_key(case, node))
    elif isinstance(source.fact, list | tuple | Repeated):
        keys = ((kind, [item]) for kind, item in _other_items(key) if kind != "index keeps its axis")
    else:
        return
    counts: Counter[str] = Counter()
    form = text_of(source), *(type(item.site) for item in _items(key))
    for kind, items in keys:
        counts[kind] += 1
        if items[0] == ":" and _rows_taken_first(node):
            continue  # that is better written as one index
        if kind in _MAKE_SLICES and case.out_of_range and node is case.node:
            continue  # a slice past the end is empty, and raises nothing
        code = ", ".join(items)
        yield Edit(
            kind, f"index `{source.name}` with `[{code}]`.", [Change(key, code)], slip=(form, kind, counts[kind])
        )


def one_index_for_two(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """In `x[:][0]` and `x[2:5][1:]`, both indices go along the first axis."""
    inner = _rows_taken_first(node)
    if inner:
        (table, rows), key = inner.operands, node.operands[1]
        both = f"{text_of(rows)}, {text_of(key)}"
        title = f"write both indices in one pair of brackets: `[{both}]`."
        traits = dict(THE_KNOWN_WAY) if text_of(rows) == ":" else {}
        changes = [Change(inner, tight(table)), Change(key, both)]
        yield Edit("one index for two", title, changes, traits, slip="chained")


def _rows_taken_first(node: Node) -> Node | None:
    inner = node.operands[0] if isinstance(node.site, ast.Subscript) and node.op else None
    if not inner or not isinstance(inner.site, ast.Subscript) or not isinstance(inner.site.slice, ast.Slice):
        return None
    return inner if len(inner.operands) == 2 and getattr(inner.fact, "rank", 0) > 1 else None


def last_position(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The last of four columns is written as `[:, 4]`, or a vector's length as `shape[1]`."""
    if case.node.op == "shape" and node is case.node.operands[-1] and isinstance(node.site, ast.Constant):
        axis = case.node.operands[0].fact.rank - 1
        if axis == node.fact - 1:
            yield Edit("other entry of a shape", f"take entry {axis}, not {node.fact}.", [Change(node, str(axis))])
    bounds = case.out_of_range
    if node is case.node and bounds and isinstance(node.site, ast.Subscript) and bounds.high == bounds.size:
        for item in _items(node.operands[1]):
            if isinstance(item.site, ast.Constant) and item.fact == bounds.size:
                last = item.fact - 1
                yield Edit("last position", f"write {last}, since positions count from 0.", [Change(item, str(last))])


def _items(key: Node) -> list[Node]:
    return list(key.operands) if isinstance(key.site, ast.Tuple) else [key]


def one_from_each_row(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`scores[picks]` takes whole rows, where each row's own pick was meant."""
    if not isinstance(node.site, ast.Subscript) or len(tensor_arguments(node)) != 2 or not is_value(node):
        return
    table, picks = tensor_arguments(node)
    key = node.operands[-1]
    has_one_for_each = table.fact.rank == 2 and picks.fact.is_integer and picks.fact.shape == table.fact.shape[:1]
    is_alone = text_of(key) in (text_of(picks), f":, {text_of(picks)}")
    if has_one_for_each and is_alone and (rows := names.spelling(table).row_numbers()):
        title = f"take one entry from each row of `{table.name}`."
        yield Edit("one from each row", title, [Change(key, f"{rows}, {text_of(picks)}")])


def every_combination(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`table[rows, columns]` pairs the two lists, where the block that they span was meant."""
    if not isinstance(node.site, ast.Subscript) or not node.op or len(node.operands) < 2 or case.out_of_range:
        return
    table, key = node.operands[:2]
    items = _items(key)
    if len(items) != 2 or not isinstance(table.fact, Tensor) or not all(map(_lists_positions, items)):
        return
    if maker(items[0]).family is Family.COUNT:  # that is how one entry of each row is taken
        return
    if table.fact.framework == "numpy" and (grid := names.spelling(table).function("ix_")):
        title = f"take every row of `{items[0].name}` with every column of `{items[1].name}`."
        stores_a_block = not is_value(node) and getattr(node.operands[-1].fact, "rank", 0) == 2
        traits = dict(THE_KNOWN_WAY) if stores_a_block or (is_value(node) and node is not case.node) else {}
        yield Edit("every combination", title, [Change(key, f"{grid}({', '.join(map(text_of, items))})")], traits)


def _lists_positions(item: Node) -> bool:
    if isinstance(item.fact, Tensor):
        return item.fact.rank == 1 and item.fact.is_integer
    return isinstance(item.fact, list) and all(map(is_size, item.fact))


def same_part(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`x[mask] = y` needs only as much of `y` as the mask picks."""
    statement = node.scope.source.parents.get(node.site)
    if node not in case.node.operands or not isinstance(statement, ast.Assign | ast.AugAssign):
        return
    target = case.node.operands[0] if isinstance(statement, ast.AugAssign) else case.node
    if statement.value is not node.site or not isinstance(target.site, ast.Subscript) or len(target.operands) < 2:
        return
    whole, key = target.operands[:2]
    if not all(isinstance(each.fact, Tensor) for each in (whole, key, node)):
        return
    is_like_the_whole = node.name != whole.name and node.fact.shape == whole.fact.shape
    if is_like_the_whole and (key.fact.dtype == "bool" or key.fact.rank == 1):
        change = Change(node, f"{tight(node)}[{text_of(key)}]", "")
        yield past_the_failure(case.node, "same part", f"take `[{key.name}]` of `{node.name}` too.", change)


def _neighbours_key(case: Case, node: Node) -> list[str]:
    """Of another index among the same call's arguments, as in `scatter(points[keep, 0], points[:, 1])`."""
    taker = taker_of(case.graph.parent, node)
    for other in arguments(taker) if taker else ():
        if other is not node and isinstance(other.site, ast.Subscript) and len(other.operands) == 2:
            return [text_of(item) for item in _items(other.operands[1])]
    return []


def _other_keys(items: list[Node], rank: int, beside: list[str]) -> Iterator[tuple[str, list[str]]]:
    written = [text_of(item) for item in items]

    def replaced(position: int, *new: str) -> list[str]:
        return [*written[:position], *new, *written[position + 1 :]]

    yield "index on other axis", [":", *written]
    lengths = [dict(_other_items(item)).get("slice of a length") for item in items]
    if sum(map(bool, lengths)) > 1:
        yield "slice of a length", [new or old for new, old in zip(lengths, written, strict=True)]
    if rank > len(items) + 1 and "..." not in written:
        yield "index on last axis", ["...", *written]
    if written[0] in (":", "...") and len(written) > 1:
        yield "index on other axis", written[1:]
    for position, item in enumerate(items):
        text, fact = written[position], item.fact
        if position + 1 < len(items) and text != written[position + 1]:
            yield "swap indices", [*written[:position], written[position + 1], text, *written[position + 2 :]]
        yield from ((kind, replaced(position, new)) for kind, new in _other_items(item))
        if is_size(fact):
            if written[position + 1 :] and written[position + 1].startswith(f"{text} +"):
                yield "colon for a comma", [*written[:position], ":".join(written[position : position + 2])]
            if len(items) > 1:
                yield "drop an index", replaced(position, *[":"] * (position < len(items) - 1))
        elif text == ":":
            if position < len(beside) and beside[position] != text:
                yield "index like its neighbour", replaced(position, beside[position])
            if position < len(items) - 1 or len(items) > 2:
                yield "drop a colon", replaced(position)
        elif isinstance(fact, slice) and len(items) > 1:
            yield "whole axis", replaced(position, ":")
        elif fact is None:
            yield "other new axis", replaced(position, text, text)
            if len(items) > 2:
                yield "other new axis", replaced(position)


def _other_items(item: Node) -> Iterator[tuple[str, str]]:
    """The other things that one item of an index could say with the same bounds."""
    if is_size(item.fact):
        text = text_of(item)
        stop = "" if item.fact == -1 else str(item.fact + 1) if isinstance(item.site, ast.Constant) else f"{text} + 1"
        yield "index keeps its axis", f"{text}:{stop}"
        if text != "0":
            yield from (("slice for an index", code) for code in (f"{text}:", f":{text}"))
    if not isinstance(item.site, ast.Slice) or not item.operands:
        return
    bounds = (item.site.lower, item.site.upper, item.site.step)
    lower, upper, step = (item.scope.source.segment(bound) if bound else "" for bound in bounds)
    if step:
        yield "drop a bound", f"{lower}:{upper}"
        return
    yield "index drops its axis", lower or "0"
    if lower and upper:
        yield "slice of a length", f"{lower}:{lower} + {upper}"
        yield from (("drop a bound", code) for code in (f"{lower}:", f":{upper}"))
        return
    yield "other side of a slice", f"{upper}:{lower}"
    bound = item.operands[0]
    negated = text_of(bound.operands[0]) if isinstance(bound.site, ast.UnaryOp) else f"-{tight(bound)}"
    yield "other sign", f"{negated}:" if lower else f":{negated}"
    if upper:
        yield "index drops its axis", upper


EDITS = (other_index, one_index_for_two, last_position, one_from_each_row, every_combination, same_part)
