"""A shape has an entry too many or too few."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import named_arguments, parameter_names
from tfdebug.diagnose.repair.edits.wraps import lacks_a_step
from tfdebug.diagnose.repair.scope import Names, spelling_of
from tfdebug.diagnose.repair.text import (
    Change,
    Edit,
    is_value,
    rewritten,
    text_of,
    without_item,
)
from tfdebug.diagnose.walks import arguments, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.libraries.alternatives import NOT_SHAPES
from tfdebug.libraries.families import Family

MOST_SIZES_ADDED = 4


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


def one_more_size(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """It goes before or after those that are written, as where `np.zeros(n)` is to hold rows and not numbers."""
    if not node.call or not node.op or not isinstance(node.fact, Tensor) or case.out_of_range:
        return
    is_new = node.family in (Family.INPUT, Family.OTHER) and not tensor_arguments(node)
    written = [size for size in arguments(node) if is_size(size.fact) and size.fact in (*node.fact.shape, -1)]
    if not (is_new or node.family is Family.RESHAPE) or not written:
        return
    is_a_vector = is_new and node.fact.rank == 1
    first, last = written[-1 if is_a_vector else 0], written[-1]
    lacking = _sizes_that_it_lacks(case, node)[:MOST_SIZES_ADDED] if case.finding.severity == "error" else []
    for size in dict.fromkeys([*lacking, *([1, last.fact] if is_a_vector else [])]):
        code = text_of(last) if size == last.fact else spelling_of(case, first, size)
        ways = {"last": (last, f"{text_of(last)}, {code}"), "first": (first, f"{code}, {text_of(first)}")}
        for end, (beside, sizes) in ways.items():
            sizes = f"({sizes})" if is_a_vector and _needs_brackets(node, beside) else sizes
            traits = {f"as the {end} size": 1.0, "makes a square": float(size == last.fact)}
            traits["asked for"] = float(not is_value(case.node) and is_a_vector and size > 1)
            title, change = (
                f"give the shape `{code}` as its {end} size.",
                Change(node, rewritten(node, {beside.site: sizes})),
            )
            yield Edit("shape gains a 1" if size == 1 else "one more size", title, [change], traits)


def _sizes_that_it_lacks(case: Case, made: Node) -> list[int]:
    """Those of the data at the failing op, and the number of rows that a reshape is given."""
    shapes = [operand.shape or () for operand in case.operands if operand.role != "weight"]
    shapes += [given.fact.shape[:1] for given in tensor_arguments(made)]
    sizes = [size for shape in shapes for size in shape if size and size > 1 and size not in made.fact.shape]
    return list(dict.fromkeys(sizes))


def _needs_brackets(call: Node, size: Node) -> bool:
    """The second argument of `np.zeros(n)` would be its dtype."""
    is_in_a_shape = isinstance(call.scope.source.parents[size.site], ast.Tuple | ast.List)
    return not is_in_a_shape and not any(name.startswith("*") for name in parameter_names(call)[:1])


EDITS = (other_rank, one_more_size)
