"""An op is missing from a tensor's way, or is there by mistake."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Kind, Shape, format_shape
from tfdebug.core.violations import LossMisfit, WrongDtype
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, spelling_of
from tfdebug.diagnose.repair.text import Change, Edit, in_place_of, is_value, moved, text_of, tight
from tfdebug.diagnose.walks import ancestors, arguments, callee_name, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.libraries.families import Family
from tfdebug.libraries.spelling import Spelling, spelling_for

FARTHEST_WRAP = 14
"""In ops from the failure."""
MOST_EARLIER_SHAPES = 40

_NOT_OF_SHAPE = (Kind.DTYPE_MISMATCH, Kind.DEVICE_MISMATCH, Kind.ACTIVATION_MISMATCH, Kind.LABEL_OUT_OF_RANGE)
_REMOVABLE = {
    Family.REORDER: "remove reorder",
    Family.ADD_AXIS: "remove layout",
    Family.DROP_AXIS: "remove layout",
    Family.FLATTEN: "remove layout",
    Family.RESHAPE: "remove reshape",
    Family.CAST: "remove cast",
    Family.ENCODE: "remove encoding",
    Family.PICK: "remove encoding",
    Family.REDUCE: "remove reduction",
    Family.STATISTIC: "remove reduction",
    Family.SOFTMAX: "remove activation",
    Family.SIGMOID: "remove activation",
}

Option = tuple[str, str, str | None]
"""A kind of edit, its title, and its code."""


def _can_wrap(case: Case, node: Node) -> bool:
    if not isinstance(node.fact, Tensor) or not is_value(node) or node is case.node or node not in case.distance:
        return False
    if getattr(node.scope.source.parents.get(node.site), "arg", None) == "out":  # a copy would get the result
        return False
    parent = case.graph.parent.get(node)
    if parent and isinstance(parent.site, ast.Attribute) and parent.site.attr in ("shape", "size", "dtype"):
        return False
    return case.distance[node] <= FARTHEST_WRAP and spelling_for(node.fact.framework) is not None


def _edits(node: Node, options: Iterator[Option]) -> Iterator[Edit]:
    for kind, title, code in options:
        if code:
            yield Edit(kind, title.replace("{x}", f"`{node.name}`"), [Change(node, code)])


def insert_layout(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if _can_wrap(case, node) and case.finding.kind not in _NOT_OF_SHAPE:
        spelling = names.spelling(node)
        yield from _edits(node, _layouts(case, node.fact.shape, spelling))
        yield from _edits(node, _reshapes(case, node, spelling))
        yield from _edits(node, _reductions(case, node, spelling))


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
    lacking = max((len(operand.shape or ()) for operand in case.operands), default=0) - rank
    if rank and lacking > 1:
        yield "add axes", f"give {{x}} {lacking} more axes of size 1.", spelling.with_last_axes(lacking)
    if shape.count(1) > 1:
        yield "drop axis", "drop the axes of size 1 of {x}.", spelling.without_axis(None)
    if sum(size != 1 for size in shape) > 1 and not case.out_of_range:
        yield "flatten", "flatten {x}.", spelling.flat()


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
        yield "merge leading", "merge all axes of {x} but the last.", reshaped(-1, shape[-1])
    if case.distance[node] > FARTHEST_WRAP // 2:
        return
    total = math.prod(shape)
    for sample in dict.fromkeys(operand.shape[1:] for operand in case.operands if operand.shape):
        fits = None not in sample and math.prod(_known(sample)) in (total, math.prod(shape[1:]))
        if fits and len(sample) > max(1, len(shape) - 1):
            title = f"give each sample of {{x}} the shape {format_shape(sample)}."
            yield "unflatten", title, reshaped(-1, *_known(sample))
    for source in ancestors(node)[1:MOST_EARLIER_SHAPES]:
        earlier = _known(source.fact.shape) if isinstance(source.fact, Tensor) else []
        if len(earlier) > len(shape) and 1 not in earlier and math.prod(earlier) == total:
            yield "shape back", f"give {{x}} back the shape {format_shape(tuple(earlier))}.", reshaped(*earlier)
            break
    for size in dict.fromkeys(clash.wanted for clash in case.clashes if len(shape) == 1):
        if size and 1 < size < total and total % size == 0:
            yield "unflatten", f"cut {{x}} into rows of {size}.", reshaped(-1, size)


def _known(sizes: Sequence[int | None]) -> list[int]:
    return [size for size in sizes if size is not None]


def _reductions(case: Case, node: Node, spelling: Spelling) -> Iterator[Option]:
    tensor: Tensor = node.fact
    if not tensor.rank or case.distance[node] > FARTHEST_WRAP // 2:
        return
    if not tensor.is_integer and _takes_ids(case):
        for axis in dict.fromkeys([tensor.rank - 1, min(1, tensor.rank - 1)]):
            if tensor.shape[axis] != 1:
                code = spelling.class_ids(axis if axis == 1 else -1)
                yield "class ids", f"take the class with the highest score on axis {axis} of {{x}}.", code
    if tensor.rank == 3 and tensor.shape[1] != 1:
        yield "take one", "take only the last step of {x}.", spelling.indexed(1, -1)
        yield "average", "average {x} over axis 1.", spelling.averaged(1)


def _takes_ids(case: Case) -> bool:
    """Whether whole numbers could belong among the failing op's operands."""
    computes = (Family.ARITHMETIC, Family.PRODUCT, Family.DENSE, Family.CONVOLUTION, Family.RECURRENT, Family.POOL)
    return case.node.family not in computes or any("int" in (operand.dtype or "") for operand in case.operands)


def encode(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not _can_wrap(case, node) or node.fact.is_float or case.finding.kind in _NOT_OF_SHAPE:
        return
    misfit = case.finding.violated(LossMisfit)
    widths = [operand.shape[-1] for operand in case.operands if operand.shape and len(operand.shape) > 1]
    labels = [tensor.fact.values for tensor in tensor_arguments(case.node) if tensor.fact.is_integer]
    low, high = next(((ids.min(), ids.max()) for ids in labels if ids is not None and ids.size), (0, 0))
    for classes in dict.fromkeys(widths):
        if not classes or classes == 1 or (misfit and classes != misfit.classes):
            continue
        title, ids = f"turn the class ids in `{node.name}` into one-hot rows", None
        if (low, high) == (1, classes):
            title, ids = f"{title}, counted from 0", f"({tight(node)} - 1)"
        elif low < 0 or high >= classes:
            continue
        if code := names.spelling(node, ids).one_hot(spelling_of(case, node, classes)):
            yield Edit("one-hot", f"{title}.", [Change(node, code)])


def convert(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not _can_wrap(case, node):
        return
    spelling, wrong = names.spelling(node), case.finding.violated(WrongDtype)
    if case.finding.kind is Kind.DTYPE_MISMATCH:
        wanted = wrong.wanted if wrong else None
        for dtype in dict.fromkeys([wanted, *(operand.dtype for operand in case.operands)]):
            if dtype and dtype != node.fact.dtype and (code := spelling.cast(dtype)):
                traits = {"asked for": dtype == wanted, "truncates": node.fact.is_float and "float" not in dtype}
                yield Edit("cast", f"convert `{node.name}` to {dtype}.", [Change(node, code)], dict(traits))
    if case.finding.kind is Kind.DEVICE_MISMATCH and node in arguments(case.node):
        for other in tensor_arguments(case.node):
            if other.fact.device != node.fact.device and (code := spelling.beside(text_of(other))):
                traits = {"asked for": float("cpu" in (node.fact.device or "cpu"))}
                yield Edit("cast", f"move `{node.name}` to the device of `{other.name}`.", [Change(node, code)], traits)


def renumber(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only where that makes the labels fill their range exactly. Anything else would hide wrong ones."""
    bounds = case.out_of_range
    if not bounds or not _can_wrap(case, node) or not (node.fact.is_integer or node.fact.dtype is None):
        return
    low, high, classes = bounds.low, bounds.high, bounds.size or 2
    spelling, span = names.spelling(node), f"it runs from {low:g} to {high:g}"
    if low in (1, -1) and high - low + 1 == classes:
        code = in_place_of(node, f"{spelling.x} {'-' if low > 0 else '+'} 1")
        match node.site:
            case ast.BinOp(op=ast.Add(), right=ast.Constant(1)) if low > 0:
                code = moved(node.operands[0], node)
        title = f"count the classes in `{node.name}` from 0: {span}."
        yield Edit("renumber", title, [Change(node, code)], revalue=lambda values: values - int(low))
    values = [tensor.fact.values for tensor in tensor_arguments(case.node) if tensor.fact.values is not None]
    if low == 0 and high == 255 and classes == 2 and any(((v == 0) | (v == high)).all() for v in values):
        title = f"turn the 255 in `{node.name}` into 1: it holds only 0 and 255."
        code = in_place_of(node, f"{spelling.x} // 255")
        yield Edit("renumber", title, [Change(node, code)], revalue=lambda values: values // 255)


def start_without_rows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if isinstance(node.fact, Tensor) and node.fact.shape == (0,) and node.call and not tensor_arguments(node):
        for shape in dict.fromkeys(operand.shape for operand in case.operands if operand.shape):
            sizes = [spelling_of(case, node, size) for size in shape[1:] if size]
            if sizes and (code := names.spelling(node).no_rows(sizes)):
                yield Edit(
                    "no rows", "start with no rows, but with the columns of those to come.", [Change(node, code)]
                )


def take_the_tensor(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A recurrent or attention layer returns its output in a tuple."""
    if node.op and isinstance(node.fact, tuple) and node.fact and isinstance(node.fact[0], Tensor) and node.call:
        title = f"take the first of the things that `{callee_name(node)}` returns."
        yield Edit("first item", title, [Change(node, f"{text_of(node)}[0]")])


def remove_op(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    sources = tensor_arguments(node) if node.op and is_value(node) else []
    adds_axes = node.family is Family.INDEX and _only_adds_axes(node)
    kind = "remove layout" if adds_axes else _REMOVABLE.get(node.family)
    hides_a_bad_index = kind == "remove reshape" and case.out_of_range
    only_silences = hides_a_bad_index or (kind == "remove activation" and node is case.node)
    if kind and sources and not only_silences:
        what = "the new axis" if adds_axes else f"`{callee_name(node)}`"
        yield Edit(kind, f"leave out {what}.", [Change(node, moved(sources[0], node))])


def _only_adds_axes(node: Node) -> bool:
    key = node.operands[-1].fact
    return all(
        part is None or part is ... or part == slice(None) for part in (key if isinstance(key, tuple) else [key])
    )


EDITS = (remove_op, convert, renumber, encode, start_without_rows, take_the_tensor, insert_layout)
