"""Where an edit lies, and what it does to the tensor that it is applied to."""

from __future__ import annotations

import ast
import math

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Shape
from tfdebug.core.violations import LossMisfit, NotLabels
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.features.terms import Features, batch_axes, elements
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import Edit
from tfdebug.diagnose.walks import (
    assigned_name,
    is_in_a_loop,
    last_to_change,
    last_to_compute,
    taker_of,
    tensor_arguments,
)
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.python_semantics import length
from tfdebug.libraries.families import Family, draws_at_random

_UNDONE_BY = {
    "transpose": (Family.REORDER,),
    "reorder": (Family.REORDER,),
    "add axis": (Family.DROP_AXIS, Family.FLATTEN, Family.REDUCE, Family.STATISTIC, Family.INDEX, Family.RESHAPE),
    "drop axis": (Family.ADD_AXIS, Family.RESHAPE, Family.INDEX, Family.STACK, Family.REDUCE, Family.STATISTIC),
    "flatten": (Family.ADD_AXIS, Family.RESHAPE, Family.STACK),
    "flatten samples": (Family.STACK, Family.RESHAPE),
    "merge leading": (Family.STACK, Family.RESHAPE),
    "merge heads": (Family.STACK, Family.RESHAPE),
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


def of_the_place(case: Case, edit: Edit) -> Features:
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
            "wraps what is looped over": getattr(statement, "iter", None) is node.site,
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
            "picks along the indexed axis": edit.kind == "class ids" and _is_as_long_as_the_indexed(case, node),
            "wraps scores": edit.kind == "class ids" and case.graph.axes.role(node.fact.shape[-1]) == "class",
            "wraps where the shape is made": last_to_change(node, of) is maker(node) and node.link is not Link.SAME,
        }
    return found


def _comes_from_a_model(node: Node) -> bool:
    made = last_to_compute(node)
    return made.family.is_learnt or made.family in (Family.SOFTMAX, Family.PRODUCT, Family.SAMPLES, Family.ENCODE)


def _is_as_long_as_the_indexed(case: Case, scores: Node) -> bool:
    """As in `rates[errors.argmin()]`."""
    for user in (case.node, *case.graph.users[case.node]):
        if isinstance(user.site, ast.Subscript) and user.operands:
            return bool(length(user.operands[0].fact) == scores.fact.shape[-1])
    return False


def _is_computed(node: Node) -> bool:
    made = last_to_compute(node)
    return bool(tensor_arguments(made)) or draws_at_random(made.op)


def _conversion(case: Case) -> str | None:
    """What the rule says would make the labels fit. A whole number from a row of scores is a class."""
    if case.finding.op == "int":
        return "argmax"
    return getattr(case.finding.violated(NotLabels) or case.finding.violated(LossMisfit), "conversion", None)


def of_the_edited_tensor(case: Case, edit: Edit, outcome: Outcome) -> Features:
    node = edit.node if isinstance(edit.node.fact, Tensor) else taker_of(case.graph.parent, edit.node)
    was, now = (node.fact, outcome.now(node)) if node else (None, None)
    if not isinstance(was, Tensor) or not isinstance(now, Tensor):
        return {}
    had_samples = batch_axes(case, [was]) > 0
    return {
        "leaves fewer numbers": edit.kind in (*_UNDONE_BY, "index drops its axis") and elements(now) < elements(was),
        "leaves a single number": was.rank > 0 and now.rank == 0,
        "displaces the samples": had_samples and was.shape[:1] != now.shape[:1] and was.shape[0] in now.shape,
        "puts the samples first": not had_samples and batch_axes(case, [now]) > 0,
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
