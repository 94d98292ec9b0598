"""What the op at fault gets after an edit, and what its finding says of any edit."""

from __future__ import annotations

import ast
import math
from collections import Counter

from tfdebug.core.facts import UNCHECKED, Fact, Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import NoRule, WrongLayout
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.features.terms import Features, batch_axes, elements
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import Edit
from tfdebug.diagnose.walks import (
    ancestors,
    arguments,
    tensor_arguments,
)
from tfdebug.infer.axes import arguments_of, paired_sizes
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import Size, shapes_in, tensors_in
from tfdebug.libraries.families import Family, family_of


def of_the_case(case: Case) -> Features:
    """The same for all its edits, and so evidence for or against there being a right one among them."""
    return {
        f"case: {case.finding.kind.name.lower()}": 1.0,
        "case: a written list has the size": bool(case.written_lists),
        "case: off by one": any(size and wanted and abs(size - wanted) == 1 for _, size, wanted in case.misfits),
        "case: comes through a call without a rule": case.nearest_unknown_call is not None,
        "case: escapes its rule": case.escapes_its_rule,
        "case: has no rule": case.finding.violated(NoRule) is not None,
    }


def of_the_violation(case: Case, edit: Edit, outcome: Outcome) -> Features:
    """A rule may know which other layout would fit."""
    layout = case.finding.violated(WrongLayout)
    operand = case.expression(case.operands[0]) if layout and case.operands else None
    if layout and layout.permutation and isinstance(case.node.site, ast.AugAssign):
        # What is updated in place sets the layout, and the update has to fit it.
        target, update = (outcome.now(each) for each in case.node.operands[:2])
        fits = shapes_in(update) == shapes_in(target) == shapes_in(case.node.operands[0].fact)
        return {"gives the layout that fits": fits, "passes over the layout that fits": not fits}
    if not layout or not operand or not isinstance(operand.fact, Tensor):
        return {}
    if edit.kind == "other order" and layout.permutation:  # the rule keeps the other axes as the slip has put them
        return {"gives the layout that fits": True}
    shape, now = operand.fact.shape, getattr(outcome.now(operand), "shape", None)
    wanted = None
    if layout.permutation and len(layout.permutation) == len(shape):
        wanted = tuple(shape[axis] for axis in layout.permutation)
    elif layout.add_axis is not None:
        position = layout.add_axis % (len(shape) + 1)
        wanted = (*shape[:position], 1, *shape[position:])
    elif layout.flatten_from is not None:
        wanted = (*shape[: layout.flatten_from], math.prod(size or 1 for size in shape[layout.flatten_from :]))
    if not wanted:
        return {}
    found: Features = {"gives the layout that fits": now == wanted, "passes over the layout that fits": now != wanted}
    # Image libraries differ in their layouts, so one that no step has spoilt is changed where it is handed over.
    is_handed_over = case.node.family is Family.IMAGE and edit.node is operand
    if now == wanted and is_handed_over and not any(source.family.lays_out for source in ancestors(operand)):
        found["asked for"] = True
    return found


def of_the_op(case: Case, edit: Edit, outcome: Outcome) -> Features:
    node, axes = case.node, case.graph.axes
    given = [outcome.now(source) for source in node.inputs]
    now = arguments_of(node, given)
    family = Family.PRODUCT if edit.kind == "product" and edit.node is node else node.family
    pairs = [(a, b) for a, b in paired_sizes(family, now) if isinstance(a, Size) and isinstance(b, Size) and a == b > 1]
    tensors = [tensor for fact in now for tensor in tensors_in(fact)]
    result, edited = outcome.now(node), outcome.now(edit.node)
    stretched = family.broadcasts and len({tensor.shape for tensor in tensors if tensor.rank}) > 1
    had_one_rank = len({len(operand.shape) for operand in case.operands if operand.shape}) == 1
    odd = _odd_one_out(node)
    mixes_types = (
        family is Family.ARITHMETIC
        and len({t.is_integer for t in tensors if t.rank and t.dtype not in (None, "bool")}) > 1
    )
    numbers_before = sum(elements(tensor) for source in node.inputs for tensor in tensors_in(source.fact))
    numbers_now = sum(elements(tensor) for fact in given for tensor in tensors_in(fact))
    return {
        "gives the op more numbers": numbers_now > numbers_before,
        "gives the op fewer numbers": numbers_now < numbers_before,
        "pairs an axis with itself": any(axes.are_one(a, b) for a, b in pairs),
        "pairs unrelated axes": any(not axes.are_one(a, b) for a, b in pairs),
        "loses the samples": batch_axes(case, [source.fact for source in node.inputs]) > batch_axes(case, given),
        "gives a layer all samples as one": _lumps_the_samples(node, outcome),
        "moves the first axis": edit.kind == "reorder" and _moves_the_samples(case, edit.node.fact, edited),
        "operands share their first size": len(tensors) > 1 and len({tensor.shape[:1] for tensor in tensors}) == 1,
        "gives equal shapes": family.broadcasts and len({tensor.shape for tensor in tensors}) == 1,
        "compares with a single number": family is Family.COMPARISON and any(not t.rank for t in tensors),
        "changes the other operand too": sum(shapes_in(outcome.now(a)) != shapes_in(a.fact) for a in arguments(node))
        > 1,
        "changes the odd one out": odd is not None and outcome.now(odd) != odd.fact,
        "leaves the odd one out": odd is not None and outcome.now(odd) == odd.fact,
        "leaves a sequence one step": _leaves_one_step(case, outcome),
        "reshapes to a square": family is Family.RESHAPE and _ends_in_a_square(result),
        "gets no verdict": result is UNCHECKED,
        "relies on broadcasting": stretched and had_one_rank,
        "stretches a single number": family.broadcasts and any(t.shape and set(t.shape) == {1} for t in tensors),
        "stretches ids over scores": stretched and mixes_types,
        "compares ids with scores": family is Family.COMPARISON and len({t.is_float for t in tensors if t.rank}) > 1,
        "gives more axes": isinstance(result, Tensor)
        and result.rank > max((len(o.shape or ()) for o in case.operands), default=0)
        and not family.joins,
        "changes the op for a rank": edit.node is node and case.finding.kind is Kind.RANK_MISMATCH,
    }


def _ends_in_a_square(result: Fact) -> bool:
    shape = result.shape if isinstance(result, Tensor) else ()
    return len(shape) > 1 and shape[-1] == shape[-2] != 1


def _leaves_one_step(case: Case, outcome: Outcome) -> bool:
    """Whether a recurrent layer's input gains its third axis where that layer reads the time."""
    given = tensor_arguments(case.node)
    if family_of(case.finding.op.upper()) is not Family.RECURRENT or not given:
        return False
    config = getattr(case.node.operands[0].fact, "config", {})
    time = 0 if config.get("batch_first") is False else 1
    shape = getattr(outcome.now(given[0]), "shape", ())
    return bool(given[0].fact.rank == 2 and len(shape) == 3 and shape[time] == 1)


def _odd_one_out(op: Node) -> Node | None:
    """The one of three or more operands whose first size the others do not share."""
    given = tensor_arguments(op)
    counts = Counter(each.fact.shape[:1] for each in given)
    odd = [each for each in given if counts[each.fact.shape[:1]] == 1]
    return odd[0] if len(given) > 2 and len(counts) == 2 and len(odd) == 1 else None


def _lumps_the_samples(node: Node, outcome: Outcome) -> bool:
    if not node.call or not isinstance(node.operands[0].fact, Layer):
        return False
    batches = [given for given in tensor_arguments(node) if given.fact.rank > 1 and given.fact.shape[0] != 1]
    return any(getattr(outcome.now(given), "shape", None) == (elements(given.fact),) for given in batches)


def _moves_the_samples(case: Case, was: Fact, now: Fact) -> bool:
    """They are taken to be on the first axis, unless the op works on a single image."""
    is_moved = getattr(was, "shape", ())[:1] != getattr(now, "shape", ())[:1]
    return is_moved and not (case.node.family is Family.IMAGE and getattr(was, "rank", 0) == 3)
