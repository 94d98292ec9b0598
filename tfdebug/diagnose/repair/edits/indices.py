"""An index is on the wrong axis, or a shape has an entry too many or too few."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import named_arguments
from tfdebug.diagnose.repair.edits.wraps import lacks_a_step
from tfdebug.diagnose.repair.scope import Names, spelling_of
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    is_value,
    past_the_failure,
    rewritten,
    text_of,
    tight,
    without_item,
)
from tfdebug.diagnose.walks import arguments, taker_of, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.libraries.alternatives import NOT_SHAPES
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
        counts: Counter[str] = Counter()
        form = text_of(source), *(type(item.site) for item in _items(key))
        for kind, items in _other_keys(_items(key), getattr(source.fact, "rank", 2), _neighbours_key(case, node)):
            counts[kind] += 1
            if kind in _MAKE_SLICES and case.out_of_range and node is case.node:
                continue  # a slice past the end is empty, and raises nothing
            code = ", ".join(items)
            title = f"index `{source.name}` with `[{code}]`."
            yield Edit(kind, title, [Change(key, code)], slip=(form, kind, counts[kind]))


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
    if table.fact.framework == "numpy" and (grid := names.spelling(table).function("ix_")):
        title = f"take every row of `{items[0].name}` with every column of `{items[1].name}`."
        traits = {} if node is case.node and is_value(node) else dict(THE_KNOWN_WAY)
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
    if node.fact.shape == whole.fact.shape and (key.fact.dtype == "bool" or key.fact.rank == 1):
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
    lengths = [dict(_other_slices(item, has_neighbours=False)).get("slice of a length") for item in items]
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
        if is_size(fact):
            stop = "" if fact == -1 else str(fact + 1) if isinstance(item.site, ast.Constant) else f"{text} + 1"
            yield "index keeps its axis", replaced(position, f"{text}:{stop}")
            if not isinstance(item.site, ast.Constant | ast.UnaryOp):
                yield "slice for an index", replaced(position, f"{text}:")
                yield "slice for an index", replaced(position, f":{text}")
            if written[position + 1 :] and written[position + 1].startswith(f"{text} +"):
                yield "colon for a comma", [*written[:position], ":".join(written[position : position + 2])]
            if position == len(items) - 1 > 0:
                yield "drop an index", written[:-1]
        elif text == ":" and position < len(beside) and beside[position] != text:
            yield "index like its neighbour", replaced(position, beside[position])
        elif isinstance(fact, slice) and item.operands:
            first = text.partition(":")[0].strip()
            yield "index drops its axis", replaced(position, first or "0")
            yield from ((kind, replaced(position, new)) for kind, new in _other_slices(item, len(items) > 1))
        elif fact is None:
            yield "other new axis", replaced(position, text, text)
            if len(items) > 2:
                yield "other new axis", replaced(position)


def _other_slices(part: Node, has_neighbours: bool) -> Iterator[tuple[str, str]]:
    site, segment = part.site, part.scope.source.segment
    if not isinstance(site, ast.Slice) or site.step:
        return
    if has_neighbours:
        yield "whole axis", ":"
    if site.lower and site.upper:
        yield "slice of a length", f"{segment(site.lower)}:{segment(site.lower)} + {segment(site.upper)}"
    elif site.lower:
        yield "other side of a slice", f":{segment(site.lower)}"
    elif site.upper:
        yield "other side of a slice", f"{segment(site.upper)}:"


def other_rank(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """For a shape that a new tensor or a model's input is given."""
    if case.out_of_range or (node.family is Family.INPUT and lacks_a_step(case)):  # a sample would pass for a batch
        return
    if not node.call or not (node.op or node.inner or hasattr(node.fact, "config")) or node.family is Family.REORDER:
        return
    samples = [operand.shape[1:] for operand in case.operands if operand.shape and len(operand.shape) > 1]
    if node.family in (Family.FROM_DATA, Family.COUNT):  # their numbers are values
        return
    windows = [argument for name, argument in named_arguments(node).items() if name in NOT_SHAPES]
    shapes = [argument for argument in node.operands[1:] if _is_shape(argument) and argument not in windows]
    for shape in shapes:
        if isinstance(shape.site, ast.Tuple | ast.List):
            sizes = [text_of(size) for size in shape.operands]
            for kind, new in _other_sizes(sizes, shape.fact):
                yield Edit(
                    kind, f"give the shape as `{_as_tuple(shape, new)}`.", [Change(shape, _as_tuple(shape, new))]
                )
        else:
            title = f"leave the number of samples out of `{shape.name}`."
            yield Edit("shape without samples", title, [Change(shape, f"{text_of(shape)}[1:]")])
        if node.family is Family.INPUT or hasattr(node.fact, "config"):
            for sample in dict.fromkeys(samples):
                if None not in sample and len(sample) != len(shape.fact):
                    code = _as_tuple(shape, [spelling_of(case, shape, size or 0) for size in sample])
                    yield Edit("shape of a sample", f"give the shape of one sample, `{code}`.", [Change(shape, code)])
    sizes_written = [argument for argument in node.operands[1 : 1 + len(node.call.args)] if is_size(argument.fact)]
    makes_a_shape = node.family is Family.RESHAPE or (node.op and not tensor_arguments(node))
    if not shapes and makes_a_shape and sizes_written and len(sizes_written) == len(node.call.args):
        last = sizes_written[-1]
        yield Edit(
            "shape gains a 1",
            f"give `{node.name}` a last axis of size 1.",
            [Change(node, rewritten(node, {last.site: f"{text_of(last)}, 1"}))],
        )
        for size in sizes_written if len(sizes_written) > 1 else ():
            if size.fact == 1:
                yield Edit(
                    "shape loses a 1", "leave out the axis of size 1.", [Change(node, without_item(node, size.site))]
                )


def _is_shape(node: Node) -> bool:
    return (
        isinstance(node.fact, tuple | list)
        and len(node.fact) > 0
        and all(is_size(size) or size is None for size in node.fact)
    )


def _other_sizes(sizes: list[str], facts: tuple[int, ...]) -> Iterator[tuple[str, list[str]]]:
    yield "shape gains a 1", [*sizes, "1"]
    yield "shape gains a 1", ["1", *sizes]
    for position, fact in enumerate(facts if len(facts) == len(sizes) > 1 else ()):
        if fact == 1 or position == 0:
            yield "shape loses a 1" if fact == 1 else "shape without samples", sizes[:position] + sizes[position + 1 :]


def _as_tuple(shape: Node, sizes: list[str]) -> str:
    if isinstance(shape.site, ast.List):
        return f"[{', '.join(sizes)}]"
    return f"({', '.join(sizes)}{',' * (len(sizes) == 1)})"


EDITS = (other_index, last_position, one_from_each_row, every_combination, same_part, other_rank)
