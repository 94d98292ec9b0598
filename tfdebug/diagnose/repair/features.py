"""What is known of an edit that mends the op at fault, as the numbers that its cost is made of."""

from __future__ import annotations

import ast
import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence

from tfdebug.core.facts import UNCHECKED, UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Kind, Shape
from tfdebug.core.violations import LossMisfit, NoRule, NotLabels, WrongLayout
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.lints.pairs import stretched_axis
from tfdebug.diagnose.repair import context, likeness
from tfdebug.diagnose.repair.replay import Outcome
from tfdebug.diagnose.repair.text import Edit, text_of
from tfdebug.diagnose.walks import (
    ancestors,
    arguments,
    assigned_name,
    is_in_a_loop,
    last_to_change,
    last_to_compute,
    measure_of,
    taker_of,
    tensor_arguments,
)
from tfdebug.infer.axes import arguments_of, contradict, paired_sizes, roles_read
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.sizes import Size, shapes_in, tensors_in
from tfdebug.libraries.families import Family, draws_at_random, family_of

Features = dict[str, float]

MOST_OPS_READ = 60

_TOKEN = re.compile(r"\w+")

_UNDONE_BY = {
    "transpose": (Family.REORDER,),
    "reorder": (Family.REORDER,),
    "add axis": (Family.DROP_AXIS, Family.FLATTEN, Family.REDUCE, Family.STATISTIC, Family.INDEX, Family.RESHAPE),
    "drop axis": (Family.ADD_AXIS, Family.RESHAPE, Family.INDEX, Family.STACK, Family.REDUCE, Family.STATISTIC),
    "flatten": (Family.ADD_AXIS, Family.RESHAPE, Family.STACK),
    "flatten samples": (Family.STACK, Family.RESHAPE),
    "merge leading": (Family.STACK, Family.RESHAPE),
    "unflatten": (Family.FLATTEN, Family.RESHAPE, Family.JOIN),
    "shape back": (),
    "like another": (),
    "repeat a step": (),
    "take the first": (),
    "take a column": (),
    "trim the start": (),
    "trim the end": (),
    "threshold": (),
    "add axes": (),
    "two more axes": (),
    "take the last": (),
    "take one": (),
    "average": (),
    "sum over samples": (),
    "sum each sample": (),
    "mean over samples": (),
    "mean of each sample": (),
    "diagonal": (),
    "look up": (),
    "call a helper": (),
    "without alpha": (),
    "positive class": (),
    "class ids": (Family.ENCODE,),
    "one-hot": (Family.PICK,),
    "cast": (Family.CAST,),
}
_CONVERSIONS = {
    "class ids": "argmax",
    "one-hot": "one_hot",
    "threshold": "threshold",
    "take a column": "column",
    "drop axis": "squeeze",
    "add axis": "add_axis",
    "reorder": "move_class_axis",
}


def features_before_replay(case: Case, edit: Edit) -> Features:
    kind = {f"kind: {edit.kind}": 1.0, f"kind: {edit.kind} for {case.finding.kind.name.lower()}": 1.0}
    kind[f"kind: {edit.kind} at {case.node.family.name.lower()}"] = 1.0
    return kind | edit.traits | edit.costly_traits() | _of_the_place(case, edit) | _of_the_text(edit)


def _of_the_text(edit: Edit) -> Features:
    """A slip is a small change, and the author had a use for each variable that they wrote."""
    if edit.group:  # how long a size is to write is the tool's choice
        return {}
    old = [token for change in edit.changes for token in _TOKEN.findall(text_of(change.node))]
    new = [token for change in edit.changes for token in _TOKEN.findall(change.text)]
    added, removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
    return {"words added": math.log1p(added.total()), "words removed": math.log1p(removed.total())}


def features(case: Case, edit: Edit, outcome: Outcome) -> Features:
    found = features_before_replay(case, edit) | _of_the_edited_tensor(case, edit, outcome)
    found |= _of_the_effects(case, outcome) | _of_the_meaning(case, edit, outcome)
    found |= context.of_the_surroundings(case, edit) | context.of_what_was_given(case, outcome)
    found |= likeness.of_the_phrases(case, edit) | likeness.of_the_shapes(case, edit, outcome)
    found |= likeness.of_the_neighbours(case, edit)
    found |= likeness.of_idle_ops(case, edit, outcome) | _of_the_violation(case, edit, outcome) | _of_the_case(case)
    if "is the known way out" in found:  # how other edits fare with such a failure says nothing of this one
        found = {name: value for name, value in found.items() if not name.startswith(("kind:", "case:"))}
    return {name: float(value) for name, value in found.items() if value}


def _of_the_edited_tensor(case: Case, edit: Edit, outcome: Outcome) -> Features:
    node = edit.node if isinstance(edit.node.fact, Tensor) else taker_of(case.graph.parent, edit.node)
    was, now = (node.fact, outcome.now(node)) if node else (None, None)
    if not isinstance(was, Tensor) or not isinstance(now, Tensor):
        return {}
    had_samples = _batch_axes(case, [was]) > 0
    return {
        "leaves fewer numbers": edit.kind in _UNDONE_BY and _elements(now) < _elements(was),
        "leaves a single number": was.rank > 0 and now.rank == 0,
        "displaces the samples": had_samples and was.shape[:1] != now.shape[:1] and was.shape[0] in now.shape,
        "puts the samples first": not had_samples and _batch_axes(case, [now]) > 0,
        "masks along the last axis": edit.kind == "add axes"
        and case.node.family is Family.SELECTION
        and was.shape[-1:] == now.shape[-1:],
        "moves only one axis": edit.kind == "reorder" and _moves_one_axis(was.shape, now.shape),
        "leaves two axes of size 1": now.shape.count(1) > max(1, was.shape.count(1)),
        "gives more axes than any operand": now.rank > max([was.rank, *(len(o.shape or ()) for o in case.operands)]),
    }


def _moves_one_axis(before: Shape, after: Shape) -> bool:
    """And so keeps a picture's height before its width."""

    def rests(shape: Shape) -> set[Shape]:
        return {(*shape[:axis], *shape[axis + 1 :]) for axis in range(len(shape))}

    return not rests(before).isdisjoint(rests(after))


def _of_the_case(case: Case) -> Features:
    """The same for all its edits, and so evidence for or against there being a right one among them."""
    return {
        f"case: {case.finding.kind.name.lower()}": 1.0,
        "case: a written list has the size": bool(case.written_lists),
        "case: off by one": any(size and wanted and abs(size - wanted) == 1 for _, size, wanted in case.misfits),
        "case: comes through a call without a rule": case.nearest_unknown_call is not None,
        "case: escapes its rule": case.escapes_its_rule,
        "case: has no rule": case.finding.violated(NoRule) is not None,
    }


def _of_the_violation(case: Case, edit: Edit, outcome: Outcome) -> Features:
    """A rule may know which other layout would fit."""
    layout = case.finding.violated(WrongLayout)
    operand = case.expression(case.operands[0]) if layout and case.operands else None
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


def _of_the_place(case: Case, edit: Edit) -> Features:
    node = edit.node
    parent = case.graph.parent.get(node)
    distance = next((case.distance[n] for n in (node, parent, *node.operands) if n and n in case.distance), 0)
    found: Features = {"distance": math.log1p(distance), "on the failing line": node.place == case.node.place}
    is_shared = node.scope.caller is not None and node.scope not in (case.node.scope, *case.node.scope.callers())
    found["in a function that has returned"] = is_shared
    if edit.kind.startswith("remove") and (target := assigned_name(node)):
        found["leaves a second name"] = edit.changes[0].text.isidentifier() and edit.changes[0].text != target
    if edit.kind in _UNDONE_BY:
        statement = node.scope.source.parents.get(node.site)
        of = (lambda t: t.dtype) if edit.kind == "cast" else (lambda t: t.shape)
        taker = taker_of(case.graph.parent, node)
        is_a_factor = taker is not None and taker.family is Family.PRODUCT
        found |= {
            "undoes an op": last_to_change(node, of).family in _UNDONE_BY[edit.kind],
            "is undone": taker is not None and taker.family.lays_out,
            "wraps a result": isinstance(statement, ast.Assign | ast.Return) or assigned_name(node) is not None,
            "wraps a variable": isinstance(node.site, ast.Name | ast.Attribute | ast.Subscript) and not node.op,
            "wraps what is indexed": taker is not None and taker.family is Family.INDEX and taker.operands[0] is node,
            "wraps a result in a loop": assigned_name(node) is not None and is_in_a_loop(node),
            "wraps what is only measured": measure_of(case.graph.parent, node) is not None,
            "wraps a factor": is_a_factor,
            "wraps the last factor": is_a_factor and taker is not None and tensor_arguments(taker)[-1:] == [node],
            "wraps for a broadcast": taker is not None and taker.family.broadcasts,
            "wraps an operand of the op": taker is case.node,
            "wraps a new tensor": bool(node.op) and not tensor_arguments(node),
            "wraps a layer's output": bool(node.op) and isinstance(node.operands[0].fact, Layer),
            "wraps inside a function": is_shared,
            "picks away from the op": edit.kind == "class ids" and taker is not case.node,
            "picks inside a function": edit.kind == "class ids" and is_shared,
            "asked for": edit.traits.get("asked for") or _CONVERSIONS.get(edit.kind, "") == _conversion(case),
            "picks from a model's scores": edit.kind == "class ids" and _comes_from_a_model(node),
            "truncates fractions": edit.kind == "cast" and bool(edit.traits.get("truncates")) and _is_computed(node),
            "wraps scores": edit.kind == "class ids" and case.graph.axes.role(node.fact.shape[-1]) == "class",
            "wraps where the shape is made": last_to_change(node, of) is maker(node) and node.link is not Link.SAME,
        }
    return found


def _comes_from_a_model(node: Node) -> bool:
    made = last_to_compute(node)
    return made.family.is_learnt or made.family in (Family.SOFTMAX, Family.PRODUCT, Family.SAMPLES, Family.ENCODE)


def _is_computed(node: Node) -> bool:
    made = last_to_compute(node)
    return bool(tensor_arguments(made)) or draws_at_random(made.op)


def _conversion(case: Case) -> str | None:
    """What the rule says would make the labels fit. A whole number from a row of scores is a class."""
    if case.finding.op == "int":
        return "argmax"
    return getattr(case.finding.violated(NotLabels) or case.finding.violated(LossMisfit), "conversion", None)


def _of_the_effects(case: Case, outcome: Outcome) -> Features:
    """Code that ran without trouble is evidence for the shapes that it had, and code that had yet to run for others."""
    before, aside, later, lost = set(), set(), set(), set()
    for node, fact in outcome.facts.items():
        if not node.op or node is case.node or node.scope.library:
            continue
        if not node.ran and fact is not UNSEEN:
            later.add(node.site)
        elif fact is UNSEEN or fact is UNCHECKED:
            lost.add(node.site)
        elif node.ran and shapes_in(fact) != shapes_in(node.fact) and node in case.distance:
            before.add(node.site)
        elif node.ran and shapes_in(fact) != shapes_in(node.fact):
            aside.add(node.site)
    for node in outcome.accepted:
        (aside if node.ran else later).add(node.site)
    return {
        "changes what led here": math.log1p(len(before)),
        "changes what worked": math.log1p(len(aside)),
        "borne out later": math.log1p(len(later)),
        "loses sight": math.log1p(len(lost)),
        "nothing bears it out": not later,
        "uncovers an activation" if _uncovers_an_activation(case, outcome) else "fails later": bool(outcome.later),
        "passes an op without a rule": not outcome.certain,
        "passes blindly": outcome.passes_blindly,
    }


def _uncovers_an_activation(case: Case, outcome: Outcome) -> bool:
    """A loss looks at the activation last, so a second slip may show there once the targets fit."""
    if case.finding.kind is not Kind.TARGET_ENCODING:
        return False
    return all(node.site is case.node.site and found.kind is Kind.ACTIVATION_MISMATCH for node, found in outcome.later)


def _of_the_meaning(case: Case, edit: Edit, outcome: Outcome) -> Features:
    edited = {change.node for change in edit.changes}
    ops = [case.node, *(node for node in outcome.facts if node.op and node is not case.node)][:MOST_OPS_READ]
    agreements: set[ast.AST] = set()
    conflicts = outer = stretches = mixes = recounts = 0
    for node in ops:
        if node in edited and node.family is Family.ARITHMETIC and edit.kind == "product":
            continue
        was = arguments_of(node, [source.fact for source in node.inputs])
        now = arguments_of(node, [outcome.now(source) for source in node.inputs])
        had_run = node.ran and node is not case.node
        result = outcome.now(node)
        conflicts += _conflicts(case, node, now, result) - (had_run and _conflicts(case, node, was, node.fact))
        if not node.ran and node is not case.node:
            sizes = paired_sizes(node.family, now)
            agreements |= {node.site for a, b in sizes if a and a == b > 1}
        if node.family.broadcasts:
            outer += _is_outer(now, result) - (had_run and _is_outer(was, node.fact))
            stretches += _stretches_by_accident(now) - (had_run and _stretches_by_accident(was))
        if node.family is Family.RESHAPE:
            recounts += _recounts(now, result) - (had_run and _recounts(was, node.fact))
            mixes += _scrambles(now, result) - (had_run and _scrambles(was, node.fact))
    return {
        "agrees with its neighbours": math.log1p(len(agreements)),
        "goes against a role": math.copysign(min(abs(conflicts), 2), conflicts),
        "pairs all with all": max(-1, min(outer, 1)),
        "broadcasts by accident": max(-1, min(stretches, 1)),
        "changes the number of samples": max(-1, min(recounts, 1)),
        "scrambles": max(-1, min(mixes, 1)),
    } | _of_the_op(case, edit, outcome)


def _of_the_op(case: Case, edit: Edit, outcome: Outcome) -> Features:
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
    return {
        "pairs an axis with itself": any(axes.are_one(a, b) for a, b in pairs),
        "pairs unrelated axes": any(not axes.are_one(a, b) for a, b in pairs),
        "loses the samples": _batch_axes(case, [source.fact for source in node.inputs]) > _batch_axes(case, given),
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
    return any(getattr(outcome.now(given), "shape", None) == (_elements(given.fact),) for given in batches)


def _moves_the_samples(case: Case, was: Fact, now: Fact) -> bool:
    """They are taken to be on the first axis, unless the op works on a single image."""
    is_moved = getattr(was, "shape", ())[:1] != getattr(now, "shape", ())[:1]
    return is_moved and not (case.node.family is Family.IMAGE and getattr(was, "rank", 0) == 3)


def _batch_axes(case: Case, facts: Sequence[Fact]) -> int:
    tensors = [tensor for fact in facts for tensor in tensors_in(fact)]
    return sum(tensor.rank > 0 and case.graph.axes.role(tensor.shape[0]) == "batch" for tensor in tensors)


def _conflicts(case: Case, node: Node, args: Sequence[Fact], result: Fact) -> int:
    role = case.graph.axes.role
    read = sum(contradict(role(size), wanted) for size, wanted in roles_read(node, args, UNSEEN))
    paired = sum(a == b != 1 and contradict(role(a), role(b)) for a, b in paired_sizes(node.family, args))
    return min(read + paired, 2)


def _is_outer(args: Sequence[Fact], result: Fact) -> bool:
    """Whether a broadcast's result is larger than each of its operands."""
    sizes = [_elements(arg) for arg in args if isinstance(arg, Tensor)]
    return isinstance(result, Tensor) and bool(sizes) and _elements(result) > max(sizes)


def _stretches_by_accident(args: Sequence[Fact]) -> bool:
    return stretched_axis([arg for arg in args if isinstance(arg, Tensor)]) is not None


def _elements(tensor: Tensor) -> int:
    return math.prod(size or 2 for size in tensor.shape)


def _recounts(args: Sequence[Fact], result: Fact) -> bool:
    """Whether a reshape leaves its result without the first size of its input."""
    source = next((arg for arg in args if isinstance(arg, Tensor)), None)
    if not source or not isinstance(result, Tensor) or source.rank < 2 or result.rank < 2:
        return False
    return source.shape[0] not in (result.shape[0], 1, None)


def _scrambles(args: Sequence[Fact], result: Fact) -> bool:
    """Whether a reshape does more than split axes and merge neighbours."""
    source = next((arg for arg in args if isinstance(arg, Tensor)), None)
    if not source or not isinstance(result, Tensor):
        return False
    before, after = ([size for size in tensor.shape if size and size != 1] for tensor in (source, result))
    if before != after and sorted(before) == sorted(after):
        return True
    cuts = sorted({math.prod(sizes[:count]) for sizes in (before, after) for count in range(1, len(sizes))})
    return any(larger % smaller for smaller, larger in itertools.pairwise(cuts))
