"""A tensor has the right numbers in the wrong shape: it lacks a transpose, an axis or a reshape."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Shape, format_shape
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.wraps import FARTHEST_WRAP, NOT_OF_SHAPE, Option, can_wrap, edits_of
from tfdebug.diagnose.repair.scope import Names, spelling_of
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, text_of, tight
from tfdebug.diagnose.walks import ancestors, arguments, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.libraries.families import Family
from tfdebug.libraries.spelling import Spelling

MOST_EARLIER_SHAPES = 40


def insert_layout(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if can_wrap(case, node) and case.finding.kind not in NOT_OF_SHAPE:
        spelling = names.spelling(node)
        yield from edits_of(node, _layouts(case, node.fact.shape, spelling))
        yield from edits_of(node, _reshapes(case, node, spelling))


def one_row_for_each_sample(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`x.view(-1, 400)` cuts through the samples unless each has just 400 values."""
    sources = tensor_arguments(node) if node.family is Family.RESHAPE and node.call else []
    sizes = [size for size in arguments(node) if is_size(size.fact)]
    if sources and sources[0].fact.rank > 2 and len(sizes) == 2 and sizes[0].fact == -1 and not sources[0].op:
        changes = [Change(sizes[0], f"{tight(sources[0])}.shape[0]"), Change(sizes[1], "-1")]
        yield Edit("keep the samples", "keep one row for each sample.", changes, means="reshapes", at=node)


def pad_only_the_sides(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """One number as the width pads every axis, the colours too."""
    images = tensor_arguments(node) if node.op == "pad" and len(node.operands) > 2 else []
    if images and images[0].fact.rank == 3 and images[0].fact.shape[2] in (1, 3, 4) and is_size(node.operands[2].fact):
        side = f"({text_of(node.operands[2])}, {text_of(node.operands[2])})"
        change = Change(node.operands[2], f"({side}, {side}, (0, 0))")
        yield Edit("pad the sides", "pad only the height and the width.", [change], dict(THE_KNOWN_WAY))


def _layouts(case: Case, shape: Shape, spelling: Spelling) -> Iterator[Option]:
    rank = len(shape)
    for order in _orders(shape):
        title = "transpose {x}." if rank == 2 else f"put the axes of {{x}} in the order {order}."
        yield "transpose" if rank == 2 else "reorder", title, spelling.reordered(order)
    for axis in range(rank + 1):
        if shape[axis - 1 : axis] != (1,):
            yield "add axis", f"give {{x}} an axis of size 1 at position {axis}.", spelling.with_axis(axis)
    for axis in range(rank):
        if shape[axis] == 1 and shape[axis + 1 : axis + 2] != (1,):
            yield "drop axis", f"drop axis {axis} of {{x}}, which has size 1.", spelling.without_axis(axis)
    for other in dict.fromkeys(operand.shape for operand in case.operands if operand.shape and rank):
        for kept in _ways_to_line_up(shape, other) if len(other) > rank + 1 else ():
            lined_up = format_shape(tuple(other[axis] if axis in kept else 1 for axis in range(len(other))))
            yield "add axes", f"give {{x}} axes of size 1, so that it is {lined_up}.", spelling.spread(kept, len(other))
    if any(len(operand.shape or ()) == rank + 2 for operand in case.operands) and rank:
        yield "two more axes", "give {x} two last axes of size 1.", spelling.spread(range(rank), rank + 2)
        yield "two more axes", "give {x} two first axes of size 1.", spelling.indexed(0, "None, None")
    if shape.count(1) > 1:
        yield "drop axis", "drop the axes of size 1 of {x}.", spelling.without_axis(None)
    if sum(size != 1 for size in shape) > 1 and not case.out_of_range:
        yield "flatten", "flatten {x}.", spelling.flat()


def _ways_to_line_up(shape: Shape, other: Shape) -> Iterator[tuple[int, ...]]:
    """The axes of a larger shape that a smaller one's could be. Broadcasting takes the last ones by itself."""
    for axes in itertools.combinations(range(len(other)), len(shape)):
        if axes[0] < len(other) - len(shape) and all(other[a] == size for a, size in zip(axes, shape, strict=True)):
            yield axes


def _orders(shape: Shape) -> Iterator[tuple[int, ...]]:
    """Two axes swapped, or one moved. Of orders that give the same shape, the simplest stands for all."""
    axes, shapes = list(range(len(shape))), {shape}
    swaps, moves = [], []
    for first, second in itertools.permutations(axes[::-1] if len(axes) < 6 else (), 2):
        swaps.append(tuple(second if axis == first else first if axis == second else axis for axis in axes))
        rest = [axis for axis in axes if axis != first]
        moves.append((*rest[:second], first, *rest[second:]))
    # The images of a batch keep their height before their width, so a move that leaves the batch alone comes first.
    for order in sorted([*moves, *swaps], key=lambda order: order[0] != 0):
        if (result := tuple(shape[axis] for axis in order)) not in shapes:
            shapes.add(result)
            yield order


def _reshapes(case: Case, node: Node, spelling: Spelling) -> Iterator[Option]:
    shape = _known(node.fact.shape)
    if len(shape) < node.fact.rank or 0 in shape or case.out_of_range:
        return

    def reshaped(*sizes: int) -> str | None:
        return spelling.reshaped([-1 if size < 0 else spelling_of(case, node, size) for size in sizes])

    if len(shape) > 2:
        code = spelling.flat_samples() or reshaped(-1, math.prod(shape[1:]))
        yield "flatten samples", "flatten each sample of {x} into one row.", code
        if len(shape) == 4 and _ends_in_heads(case, node):
            yield "merge heads", "merge the last two axes of {x}.", reshaped(*shape[:2], -1)
        yield "merge leading", "merge all axes of {x} but the last.", reshaped(-1, shape[-1])
    if case.distance[node] > FARTHEST_WRAP // 2:
        return
    total = math.prod(shape)
    for sample in dict.fromkeys(operand.shape[1:] for operand in case.operands if operand.shape):
        fits = None not in sample and math.prod(_known(sample)) in (total, math.prod(shape[1:]))
        if fits and len(sample) > max(1, len(shape) - 1):
            title = f"give each sample of {{x}} the shape {format_shape(sample)}."
            yield "unflatten", title, reshaped(-1, *_known(sample))
    for other in tensor_arguments(case.node) if node in arguments(case.node) else ():
        is_as_large = other.fact.rank > len(shape) and math.prod(_known(other.fact.shape)) == total
        if is_as_large and isinstance(other.site, ast.Name) and 1 not in other.fact.shape:
            yield "like another", f"give {{x}} the shape of `{other.name}`.", spelling.shaped_like(other.name)
    if earlier := _earlier_shape(node, total):
        yield "shape back", f"give {{x}} back the shape {format_shape(tuple(earlier))}.", reshaped(*earlier)
    side = math.isqrt(total)
    if case.node.family is Family.IMAGE and not earlier and len(shape) == 1 and side * side == total:
        yield "shape back", f"give {{x}} the shape of a square picture, {side} by {side}.", reshaped(side, side)
    for size in dict.fromkeys(clash.wanted for clash in case.clashes if len(shape) == 1):
        if size and 1 < size < total and total % size == 0:
            yield "unflatten", f"cut {{x}} into rows of {size}.", reshaped(-1, size)
            if case.node.family is Family.PRODUCT:
                yield "unflatten", f"cut {{x}} into {size} rows.", reshaped(size, -1)


def _ends_in_heads(case: Case, node: Node) -> bool:
    """A layer wants as many features as those axes hold together."""
    return any(wanted == math.prod(_known(node.fact.shape[2:])) for _, _, wanted in case.misfits)


def _earlier_shape(node: Node, total: int) -> list[int] | None:
    """One with more axes that its numbers had before, as a whole tensor or as one sample."""
    for source in ancestors(node)[1:MOST_EARLIER_SHAPES]:
        whole = _known(source.fact.shape) if isinstance(source.fact, Tensor) else []
        for earlier in (whole, whole[1:]):
            if len(earlier) > node.fact.rank and 1 not in earlier and math.prod(earlier) == total:
                return earlier
    return None


def _known(sizes: Sequence[int | None]) -> list[int]:
    return [size for size in sizes if size is not None]


EDITS = (insert_layout, pad_only_the_sides, one_row_for_each_sample)
