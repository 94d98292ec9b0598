"""A tensor has more numbers than belong there: it lacks an `argmax`, a mean, or an index that picks a part."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import NotLabels
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.wraps import (
    FARTHEST_WRAP,
    NOT_OF_SHAPE,
    Option,
    can_wrap,
    edits_of,
    holds_whole_numbers,
)
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Change, Edit, in_place_of
from tfdebug.diagnose.walks import ancestors, last_to_compute, taker_of, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.libraries.families import Family, Formula, takes_one_number
from tfdebug.libraries.spelling import Spelling

FARTHEST_PART = 2
"""In ops from the failure. To leave out data gets past most failures, and mends few."""

CROPS = ("take the first", "take a column", "trim the start", "trim the end", "cut to size", "without alpha")

_COMPUTE = (Family.ARITHMETIC, Family.PRODUCT, Family.DENSE, Family.CONVOLUTION, Family.RECURRENT, Family.POOL)


def insert_reduction(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not can_wrap(case, node) or not node.fact.rank or case.distance[node] > FARTHEST_WRAP // 2:
        return
    if node.fact.non_numbers:
        return
    spelling, kind = names.spelling(node), case.finding.kind
    may_be_scores = not node.fact.is_integer or (node.fact.rank > 1 and case.finding.violated(NotLabels) is not None)
    are_labels = node.fact.rank == 1 and any(holds_whole_numbers(given.fact) for given in tensor_arguments(case.node))
    may_help = kind is Kind.DTYPE_MISMATCH or kind not in NOT_OF_SHAPE
    if may_be_scores and not are_labels and may_help and _takes_ids(case) and not _meets_a_fraction(case, node):
        yield from edits_of(node, _decisions(case, node, spelling))
    if kind not in NOT_OF_SHAPE:
        yield from edits_of(node, _summaries(case, node, spelling))
        if case.distance[node] <= FARTHEST_PART and not case.out_of_range and node.op:
            yield from edits_of(node, _totals(node.fact, spelling))
        if case.distance[node] <= FARTHEST_PART and not case.out_of_range:
            yield from edits_of(node, _parts(case, node.fact, spelling))
            yield from (replace(cut, traits={"asked for": 1.0}) for cut in edits_of(node, _cuts(case, node, spelling)))
        if not case.out_of_range:
            yield from edits_of(node, _usual_parts(node, spelling))
        if node.fact.rank == 3 and isinstance(node.site, ast.Name) and _is_a_state(node):
            yield from _of_the_last_layer(case, node, spelling)


def _takes_ids(case: Case) -> bool:
    """Whether whole numbers could belong among the failing op's operands."""
    if case.node.op == "bool" or case.finding.op == "format":
        return False
    return case.node.family not in _COMPUTE or any("int" in (operand.dtype or "") for operand in case.operands)


def _meets_a_fraction(case: Case, node: Node) -> bool:
    """Nobody asks whether a class is above 0.5."""
    taker = case.graph.parent.get(node)
    if taker is None or not isinstance(taker.site, ast.Compare | ast.BinOp):
        return False
    return any(_is_one_float(part.fact) for part in taker.operands)


def _is_one_float(fact: Fact) -> bool:
    return isinstance(fact, float) or (isinstance(fact, Tensor) and fact.is_float and not fact.rank)


def _decisions(case: Case, node: Node, spelling: Spelling) -> Iterator[Option]:
    tensor: Tensor = node.fact
    fits_anything = tensor.rank == 1 and len(case.operands) > 1  # a single number is broadcast
    for axis in dict.fromkeys([tensor.rank - 1, min(1, tensor.rank - 1)]):
        if tensor.shape[axis] != 1 and not (fits_anything and case.finding.kind is not Kind.DTYPE_MISMATCH):
            code = spelling.class_ids(axis if axis == 1 else -1)
            yield "class ids", f"take the class with the highest score on axis {axis} of {{x}}.", code
    scores = case.finding.violated(NotLabels)
    if scores and scores.conversion == "threshold" and case.distance[node] <= FARTHEST_PART:
        yield "threshold", "turn the probabilities in {x} into classes.", in_place_of(node, f"{spelling.x} > 0.5")


def _summaries(case: Case, node: Node, spelling: Spelling) -> Iterator[Option]:
    tensor: Tensor = node.fact
    is_a_printed_error = case.finding.op == "format" and _measures_a_difference(last_to_compute(node))
    if takes_one_number(case.finding.op) and tensor.dtype == "bool":
        yield "count", "count where {x} is true.", spelling.total()
    elif (takes_one_number(case.finding.op) or is_a_printed_error) and not tensor.is_integer:
        yield "one number", "average {x}, so that it is one number.", spelling.one_number()
    if tensor.rank == 3 and tensor.shape[1] != 1:
        yield "take one", "take only the last step of {x}.", spelling.indexed(1, -1)
        yield "average", "average {x} over axis 1.", spelling.averaged(1)


def _measures_a_difference(op: Node) -> bool:
    return op.family is Family.LOSS or any(
        each.names(op.op) for each in (Formula.POWER, Formula.SQUARE, Formula.ABSOLUTE)
    )


def _totals(tensor: Tensor, spelling: Spelling) -> Iterator[Option]:
    """A term was worked out for each sample, or for each part of one, and never added up."""
    if tensor.rank == 2 and not tensor.is_integer and 1 not in tensor.shape:
        yield "sum over samples", "add up the rows of {x}.", spelling.summed(0)
        yield "sum each sample", "add up each row of {x}.", spelling.summed(1)
        yield "mean over samples", "average the rows of {x}.", spelling.averaged(0)
        yield "mean of each sample", "average each row of {x}.", spelling.averaged(1)
        if tensor.shape[0] == tensor.shape[1] and (diagonal := spelling.function("diag")):
            yield "diagonal", "take the diagonal of {x}.", f"{diagonal}({spelling.bare})"


def _parts(case: Case, tensor: Tensor, spelling: Spelling) -> Iterator[Option]:
    if tensor.rank > 1 and tensor.shape[0] != 1:
        yield "take the first", "take only the first of {x}.", spelling.indexed(0, 0)
    if tensor.rank == 2 and tensor.shape[1] != 1:
        column = 1 if case.finding.violated(NotLabels) and tensor.shape[1] == 2 else 0  # the positive class
        yield "take a column", f"take only column {column} of {{x}}.", spelling.indexed(1, column)
    for axis, size in enumerate(tensor.shape):
        if size and size > 2 and any(clash.size == size and clash.wanted == size - 1 for clash in case.clashes):
            yield "trim the start", f"leave out the first entry on axis {axis} of {{x}}.", spelling.indexed(axis, "1:")
            yield "trim the end", f"leave out the last entry on axis {axis} of {{x}}.", spelling.indexed(axis, ":-1")


def _usual_parts(node: Node, spelling: Spelling) -> Iterator[Option]:
    shape = node.fact.shape
    if len(shape) == 3 and shape[-1] == 4:
        yield "without alpha", "take only the red, green and blue of {x}.", spelling.indexed(2, ":3")
    are_chances = node.family is Family.SOFTMAX or node.op == "predict_proba"
    if len(shape) == 2 and shape[1] == 2 and are_chances:
        yield "positive class", "take only the chance of class 1 from {x}.", spelling.indexed(1, 1)


def _of_the_last_layer(case: Case, state: Node, spelling: Spelling) -> Iterator[Edit]:
    """In place of a `squeeze` that was meant for one layer, which would then take away a batch of one."""
    taker = taker_of(case.graph.parent, state)
    replaced = taker if taker and taker.family is Family.DROP_AXIS else state
    if code := spelling.indexed(0, -1):
        yield Edit("take the last", f"take the last layer's `{state.name}`.", [Change(replaced, code)])


def _is_a_state(node: Node) -> bool:
    """A recurrent layer gives one for each of its layers, after its output."""
    made = maker(node)
    wholes = ancestors(made, through=lambda source: isinstance(source.fact, tuple))[1:]
    given = [source.fact for source in wholes if source.family is Family.RECURRENT]
    return bool(given) and getattr(given[0][0], "shape", None) != node.fact.shape


def _cuts(case: Case, node: Node, spelling: Spelling) -> Iterator[Option]:
    """A model keeps its positions and its mask for the longest input, and uses as much of them as it needs."""
    operands = tensor_arguments(case.node)
    if not isinstance(node.site, ast.Attribute) or node.op or not case.node.family.broadcasts:
        return
    for other in operands if case.distance[node] <= 1 else ():
        if not isinstance(other.site, ast.Name) or other.fact.rank < node.fact.rank:
            continue
        cuts = []
        for axis in range(-node.fact.rank, 0):
            own, wanted = node.fact.shape[axis], other.fact.shape[axis]
            is_longer = own and wanted and own > wanted > 1
            cuts.append(f":{other.name}.shape[{axis % other.fact.rank}]" if is_longer else ":")
        while cuts[-1:] == [":"]:
            cuts.pop()
        cuts_features = len(cuts) == node.fact.rank and case.node.family is not Family.SELECTION
        if cuts and not cuts_features:
            yield "cut to size", f"take as much of {{x}} as `{other.name}` needs.", spelling.indexed(0, ", ".join(cuts))


EDITS = (insert_reduction,)
