"""A call has the wrong axis, or its axes in the wrong order."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import default_of, named_arguments, parameter_names
from tfdebug.diagnose.repair.edits.arguments import drop_argument, name_of, set_argument
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import (
    Change,
    Edit,
    text_of,
)
from tfdebug.diagnose.walks import arguments, assigned_name, family_of_layer, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import tensors_in
from tfdebug.libraries import alternatives
from tfdebug.libraries.families import Family

MOST_AXES_OF_A_LAYER = 4
MOST_AXES_REORDERED_FREELY = 4


def another_axis(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not node.call or _names_columns(node):
        return
    given = named_arguments(node)
    ranks = [tensor.rank for operand in node.operands for tensor in tensors_in(operand.fact)]
    count = max(ranks, default=MOST_AXES_OF_A_LAYER) + (node.family in (Family.STACK, Family.ADD_AXIS))
    for name in dict.fromkeys([*parameter_names(node), *given]):
        if name not in alternatives.AXIS_PARAMETERS or node.family is Family.REORDER:
            continue
        written = given.get(name)
        if written and isinstance(written.site, ast.Tuple | ast.List):
            yield from _one_of_several_axes(node, written, count)
        if node.family in (Family.REDUCE, Family.STATISTIC) and count > 2:
            yield from _several_axes(node, name, count, bool(written))
        if written and not is_size(written.fact):
            continue
        present = written.fact if written else default_of(node, name)
        for axis in range(count):
            if is_size(present) and present % count == axis and -count <= present < count:
                continue
            code = "-1" if axis == count - 1 > 1 else str(axis)
            title = f"apply {name_of(node)} along axis {code}" + (f", not {written.fact}." if written else ".")
            if is_size(node.fact) and not node.family.reduces:
                title = f"measure axis {code}" + (f", not {written.fact}." if written else ".")
            traits = _axis_traits(case, node, axis, count)
            if written and assigned_name(maker(written)):  # it is best changed where it is set
                written = maker(written)
            change = Change(written, code) if written else set_argument(node, name, code)
            yield Edit("other axis" if written else "add axis argument", title, [change], traits, means=_joining(node))
        if written and (dropped := drop_argument(node, name)):
            what = "to all axes at once" if node.family.reduces else "along its default axis"
            yield Edit("drop option", f"apply {name_of(node)} {what}.", [dropped], means=_joining(node))


def _names_columns(call: Node) -> bool:
    """As a table's `drop` does. The other axis does not have those names."""
    labels = [label for table in tensor_arguments(call) for label in table.fact.labels or ()]
    return any(isinstance(argument.fact, str) and argument.fact in labels for argument in arguments(call))


def _joining(call: Node) -> object:
    """Joins of the same tensors that give the same shape give the same numbers."""
    return (call.site, "siblings") if call.family.joins or family_of_layer(call.fact).joins else None


def _axis_traits(case: Case, call: Node, axis: int, count: int) -> dict[str, float]:
    """People average over samples, and pick or normalise along the last axis. Like calls use like axes."""
    source = [maker(operand) for operand in tensor_arguments(call)[:1]]
    is_alike = False
    for other in case.graph.written:
        is_sibling = other.family is call.family and other.site is not call.site and other.call
        if is_sibling and source and source == [maker(operand) for operand in tensor_arguments(other)[:1]]:
            axes = [arg.fact for name, arg in named_arguments(other).items() if name in alternatives.AXIS_PARAMETERS]
            is_alike |= any(is_size(written) and written % count == axis for written in axes)
    shape = source[0].fact.shape if source and isinstance(source[0].fact, Tensor) else ()
    is_over_samples = axis < len(shape) and case.graph.axes.role(shape[axis]) == "batch" and call.family.reduces
    return {
        "over the samples": is_over_samples,
        "over the first axis in a function": call.family.reduces and axis == 0 and call.scope.caller is not None,
        "usual axis": axis == 0 if call.family is Family.STATISTIC else axis in (1, count - 1),
        "like its siblings": is_alike,
        "at a join": call.family.joins,
    }


def _several_axes(call: Node, name: str, count: int, is_written: bool) -> Iterator[Edit]:
    """The height and the width, all but the samples, all but the features or the channels, or those within blocks."""
    usual = [(count - 2, count - 1), (1, 2), tuple(range(1, count)), tuple(range(count - 1))]
    for axes in dict.fromkeys([*usual, *([(0, 2, 3), (1, 3)] if count == 4 else [])]):
        change = set_argument(call, name, str(axes))
        yield Edit(
            "several axes", f"apply {name_of(call)} along the axes {axes}.", [change], {"replaces one": is_written}
        )


def _one_of_several_axes(call: Node, axes: Node, count: int) -> Iterator[Edit]:
    for item in axes.operands:
        for axis in range(count) if item.fact is None or is_size(item.fact) else ():
            title = f"give {name_of(call)} axis {axis}, not {item.fact}."
            yield Edit("other axis", title, [Change(item, str(axis))])
        if call.inner:
            yield Edit("other axis", f"give {name_of(call)} `None`, not {item.fact}.", [Change(item, "None")])


def another_order(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    sources = tensor_arguments(node)
    if node.family is not Family.REORDER or not sources or not sources[0].fact.rank:
        return
    rank = sources[0].fact.rank
    axes = [argument for argument in arguments(node) if is_size(argument.fact)]
    if len(axes) > 2 and abs(len(axes) - rank) == 1:
        yield from _order_for_the_rank(node, axes, rank)
    written = tuple(argument.fact % rank for argument in axes)
    for order in _other_orders(written, rank):
        is_whole = len(order) == rank
        traits = {
            "keeps first axis": order[0] == 0 if is_whole else 0 not in order,
            "moves one axis": is_whole and any(_is_sorted([a for a in order if a != axis]) for axis in order),
        }
        changes = [Change(axis, str(new)) for axis, new in zip(axes, order, strict=True)]
        yield Edit("other order", f"give {name_of(node)} the axes {order}.", changes, dict(traits))


def _order_for_the_rank(call: Node, axes: Sequence[Node], rank: int) -> Iterator[Edit]:
    """The order was written for a batch and is given one sample, or the reverse."""
    written = [axis.fact for axis in axes]
    order = [0, *(axis + 1 for axis in written)] if len(axes) < rank else [axis - 1 for axis in written[1:]]
    old = ", ".join(map(text_of, axes))
    if sorted(order) == list(range(rank)) and text_of(call).count(old) == 1:
        code = text_of(call).replace(old, ", ".join(map(str, order)))
        yield Edit("order for the rank", f"give {name_of(call)} the axes {tuple(order)}.", [Change(call, code)])


def _other_orders(written: tuple[int, ...], rank: int) -> Iterator[tuple[int, ...]]:
    if len(written) == 2 < rank:
        yield from (pair for pair in itertools.combinations(range(rank), 2) if set(pair) != set(written))
    elif len(written) == rank <= MOST_AXES_REORDERED_FREELY:
        yield from (order for order in itertools.permutations(range(rank)) if not _is_sorted(order))
    elif len(written) == rank:
        for first, second in itertools.combinations(written, 2):
            yield tuple({first: second, second: first}.get(axis, axis) for axis in written)


def _is_sorted(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


EDITS = (another_axis, another_order)
