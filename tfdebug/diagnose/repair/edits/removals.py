"""A step is there by mistake."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import TARGETS, Names, variables, words
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    is_value,
    moved,
    statement_before,
)
from tfdebug.diagnose.walks import (
    ancestors,
    arguments,
    assigned_name,
    callee_name,
    last_to_compute,
    taker_of,
    tensor_arguments,
)
from tfdebug.infer import semantics
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.python_semantics import length
from tfdebug.infer.symbols import Method, Repeated
from tfdebug.libraries.families import Family, Formula

_REMOVABLE = {
    Family.REORDER: "remove reorder",
    Family.ADD_AXIS: "remove layout",
    Family.DROP_AXIS: "remove layout",
    Family.FLATTEN: "remove layout",
    Family.RESHAPE: "remove reshape",
    Family.INDEX: "remove index",
    Family.POOL: "remove pooling",
    Family.CAST: "remove cast",
    Family.ENCODE: "remove encoding",
    Family.PICK: "remove encoding",
    Family.REDUCE: "remove reduction",
    Family.STATISTIC: "remove reduction",
    Family.SOFTMAX: "remove activation",
    Family.SIGMOID: "remove activation",
}
_KINDS_BY_SYNTAX: dict[type, str] = {
    ast.Call: "remove call",
    ast.BinOp: "remove operator",
    ast.Subscript: "remove item",
    ast.Attribute: "remove attribute",
}
_HOLD_DATA = (Tensor, list, tuple, Repeated)
MOST_OPERANDS_KEPT = 2


def remove_op(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    sources = tensor_arguments(node) if node.op and is_value(node) else []
    adds_axes = node.family is Family.INDEX and _only_adds_axes(node)
    kind = "remove layout" if adds_axes else _REMOVABLE.get(node.family)
    if not kind or not sources:
        return
    if (kind == "remove index" and node.operands[0] not in sources) or (adds_axes and _is_computed(node.operands[-1])):
        return
    if kind == "remove index" and getattr(node.fact, "rank", None) == sources[0].fact.rank:
        kind = "remove slice"
    hides_a_bad_index = case.out_of_range and (kind in ("remove reshape", "remove index") or node is case.node)
    if not hides_a_bad_index and not (kind == "remove activation" and node is case.node):
        traits = dict(THE_KNOWN_WAY) if _picks_from_class_ids(case, node) else {}
        if kind == "remove activation" and case.finding.kind is Kind.ACTIVATION_MISMATCH:
            traits["asked for"] = 1.0
        title = "leave out the new axis." if adds_axes else _leave_out(node, sources[0])
        yield Edit(kind, title, [Change(node, moved(sources[0], node))], traits)


def remove_any_step(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """An operand stands for the whole expression, where the two differ in shape or size."""
    kind = _KINDS_BY_SYNTAX.get(type(node.site))
    if not kind or node is case.node or not is_value(node) or node.family in _REMOVABLE or _is_a_models_step(node):
        return
    operands = arguments(node) if node.call else node.operands[: 2 if isinstance(node.site, ast.BinOp) else 1]
    for operand in [each for each in operands if _could_stand_for(each, node)][:MOST_OPERANDS_KEPT]:
        kind = "remove term" if is_size(operand.fact) else kind
        yield Edit(kind, _leave_out(node, operand), [Change(node, moved(operand, node))])


def _is_a_models_step(node: Node) -> bool:
    """Without it the shapes often fit, and nothing is learnt or predicted."""
    calls_a_layer = node.call is not None and isinstance(node.operands[0].fact, Layer)
    return calls_a_layer or node.family.is_learnt or node.family is Family.LOSS or Formula.PREDICT.names(node.op)


def _could_stand_for(operand: Node, whole: Node) -> bool:
    given, result = operand.fact, whole.fact
    if is_size(given):
        return is_size(result) and given != result and not whole.call and not isinstance(operand.site, ast.Constant)
    if not isinstance(given, _HOLD_DATA) or not (isinstance(result, _HOLD_DATA) or is_size(result)):
        return False
    if whole.family is Family.FROM_DATA and not isinstance(given, Tensor):  # a list has the shape of its array
        return False
    if isinstance(given, Tensor) and isinstance(result, Tensor):
        return given.rank > 0 and given.shape != result.shape
    return type(given) is not type(result) or length(given) != length(result)


def _leave_out(step: Node, kept: Node) -> str:
    if isinstance(step.site, ast.Subscript):
        return f"leave out the index `[{step.operands[-1].name}]`."
    if isinstance(step.site, ast.BinOp) or not (step.call or step.op):
        return f"write `{kept.name}` in place of `{step.name}`."
    return f"leave out `{callee_name(step)}`."


def remove_brackets(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`predict([X])`, where `X` is a table already."""
    if isinstance(node.site, ast.List) and is_value(node) and len(node.operands) == 1:
        item = node.operands[0]
        if item.site is node.site.elts[0] and isinstance(item.fact, Tensor | list | tuple | Repeated):
            title = f"leave out the square brackets around `{item.name}`."
            yield Edit("remove brackets", title, [Change(node, moved(item, node))], slip="brackets")


def _is_computed(key: Node) -> bool:
    """A `None` that a call gave was not meant as a new axis."""
    return maker(key).call is not None


def _picks_from_class_ids(case: Case, pick: Node) -> bool:
    """`labels.argmax(axis=1)` was written for one-hot rows."""
    if pick is not case.node or pick.family is not Family.PICK or case.finding.kind is not Kind.AXIS_OUT_OF_RANGE:
        return False
    taker = taker_of(case.graph.parent, pick)
    is_scored = taker is not None and taker.family is Family.SAMPLES
    vectors = [given for given in tensor_arguments(pick) if given.fact.rank == 1]
    return any(not given.fact.is_float and (is_scored or _are_labels(case, given)) for given in vectors)


def _are_labels(case: Case, vector: Node) -> bool:
    """And not counts, of which the largest is wanted."""
    if case.graph.axes.role(vector.fact.shape[0]) == "batch" or last_to_compute(vector).family is Family.PICK:
        return True
    return not TARGETS.isdisjoint(words(vector.name))


def scores_for_a_loss(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A loss was given the classes that were picked, and not the scores that they were picked from."""
    given = [case.expression(operand) for operand in case.operands if operand.role == "prediction"]
    if case.node.family is not Family.LOSS or node not in given or last_to_compute(node).family is not Family.PICK:
        return
    pick = last_to_compute(node)
    scores = tensor_arguments(pick)[0]
    steps = [maker(scores), *map(maker, tensor_arguments(maker(scores)))]
    for name, value in variables(node):
        if maker(value) in steps and value.fact.shape == scores.fact.shape:
            title = f"give the loss `{name}`, the scores that `{node.name}` was picked from."
            yield Edit("scores", title, [Change(node, name)], dict(THE_KNOWN_WAY), group=node.site)
    title = f"leave out `{callee_name(pick)}`, since a loss takes scores."
    yield Edit("scores", title, [Change(pick, moved(scores, pick))], dict(THE_KNOWN_WAY), group=node.site)


def remove_a_copy(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A line such as `x = pool(x)` was pasted once too often."""
    sources = [source for source in tensor_arguments(node) if source.name == assigned_name(node)] if node.op else []
    statement = node.scope.source.statement(node.site)
    before = statement_before(node.scope.source, statement) if sources else None
    if before and ast.dump(before) == ast.dump(statement):
        yield Edit(
            "remove a copy", "leave out this step, which the line above has made.", [Change(node, sources[0].name)]
        )


def remove_step(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A call in a chain that gives an object like its own, as a dataset's second `batch` does."""
    method = node.operands[0] if node.call and node.op and isinstance(node.fact, Layer) else None
    if method and isinstance(method.fact, Method) and method.operands and not semantics.updates(method.fact):
        owner = method.operands[0]
        if isinstance(owner.fact, Layer) and owner.fact.kind == node.fact.kind:
            traits = {"repeats an earlier step": float(any(source.op == node.op for source in ancestors(owner)))}
            yield Edit("remove step", f"leave out `{node.op}`.", [Change(node, moved(owner, node))], traits)


def _only_adds_axes(node: Node) -> bool:
    key = node.operands[-1].fact
    return all(
        part is None or part is ... or part == slice(None) for part in (key if isinstance(key, tuple) else [key])
    )


EDITS = (scores_for_a_loss, remove_a_copy, remove_op, remove_any_step, remove_brackets, remove_step)
