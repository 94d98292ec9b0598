"""The plain card, for a call that failed on its arrays where no rule says why."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import NoRule
from tfdebug.diagnose.failure.second_look import visible_operands
from tfdebug.diagnose.failure.trials import Trials
from tfdebug.infer import semantics
from tfdebug.infer.evaluator import named, unknown
from tfdebug.infer.graph import Node
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import parts, tensors_in
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries import complaints
from tfdebug.libraries.device_asserts import reports_an_assert
from tfdebug.libraries.families import in_words
from tfdebug.libraries.memory_errors import request_in

MOST_ARRAYS = 6
MOST_NAMED = 3


def explain(interpreter: Interpreter, error: BaseException, written: Node) -> Finding | None:
    """Also gives the node the only check of an edit that there can be: a trial on dummies, or none."""
    if request_in(error) or reports_an_assert(error):  # neither says that these arrays do not fit
        return None
    text, arrays = complaints.text_of(error), _arrays(written)
    can_be_at_fault = [array for array in arrays if array.rank or complaints.is_about_ranks(text)]
    if not text or all(array.framework == "python" for array in can_be_at_fault):
        return None
    trials = Trials.of(interpreter, written, error)
    if not trials and complaints.is_about_values(text):
        return None
    clashing = trials.clashing_axes() if trials else {}
    if not clashing and not _reads_as_shapes(error, text, written, arrays):
        return None
    axes = [clashing.get(array.node, []) for array in arrays] if clashing else _quoted_axes(text, arrays)
    finding = _card(_op(written), arrays, axes, of_ranks=complaints.is_about_ranks(text))
    finding.restate(NoRule(tried_on_dummies=trials is not None))
    finding.notes = [
        "tfdebug has no rule for this failure. "
        + ("It tried the call on made-up arrays of such shapes." if trials else "It goes by the error's own message.")
    ]
    written.compute = trials.as_rule(finding) if trials else unknown
    written.fact, written.predicted, written.verdict = UNSEEN, UNSEEN, finding
    return finding


def _reads_as_shapes(error: BaseException, text: str, written: Node, arrays: Sequence[Tensor]) -> bool:
    if any(complaints.quotes_shape(text, array.shape) for array in arrays):
        return True
    options = [operand.fact for operand in written.operands if isinstance(operand.fact, str)]
    shapes = [array.shape for array in arrays]
    return complaints.is_about_shapes(text, shapes) and not complaints.names_an_option(error, options)


def _arrays(written: Node) -> list[Tensor]:
    found: dict[str, Tensor] = {}
    for node in visible_operands(written):
        for array in _held(named(node), node):
            if array.rank or array.framework != "python":
                found.setdefault(array.name or node.name, array.called(node.name))
    for operand in written.operands:
        if isinstance(operand.site, ast.List) and (listed := _as_vector(operand.fact, operand)):
            found.setdefault(listed.name, listed)
    return list(found.values())[:MOST_ARRAYS]


def _held(fact: Fact, node: Node) -> Iterator[Tensor]:
    """A dataset holds the arrays of its batches. A model's are its own affair."""
    if isinstance(fact, Layer):
        yield from tensors_in(semantics.with_name(fact.config.get("element"), fact.name, node.id))
    elif listed := _as_vector(fact, node):
        yield listed
    else:
        yield from tensors_in(fact)


def _as_vector(fact: Fact, node: Node) -> Tensor | None:
    is_listed = isinstance(fact, list) or (isinstance(fact, tuple) and not all(map(is_size, fact)))  # not a shape
    if is_listed and fact and all(isinstance(item, str | int | float) for item in parts(fact)):
        return Tensor((len(fact),), None, "python", name=node.name, node=node.id)
    if isinstance(fact, Repeated) and fact.length is not None:
        return Tensor((fact.length,), None, "python", name=node.name, node=node.id)
    return None


def _quoted_axes(text: str, arrays: Sequence[Tensor]) -> list[list[int]]:
    """The one axis of each array whose size the error quotes. None is marked where that leaves any doubt."""
    quoted = complaints.numbers_in(text) - {0, 1}
    if not quoted and len(arrays) == 2 and arrays[0].rank == arrays[1].rank == 1:
        quoted = {size for array in arrays for size in array.shape if size is not None}
    if len(arrays) > 1:
        quoted -= set.intersection(*({size for size in array.shape if size is not None} for array in arrays))
    axes = [[axis for axis, size in enumerate(array.shape) if size in quoted] for array in arrays]
    is_clear = all(len(found) <= 1 for found in axes) and sum(map(len, axes)) <= 2
    return axes if is_clear else [[] for _ in arrays]


def _op(written: Node) -> str:
    if isinstance(written.site, ast.Call):
        callee = written.site.func
        return callee.attr if isinstance(callee, ast.Attribute) else written.scope.source.name(callee)
    return "index" if isinstance(written.site, ast.Subscript) else in_words(written.op or "operator")


def _card(op: str, arrays: Sequence[Tensor], axes: Sequence[list[int]], *, of_ranks: bool) -> Finding:
    names = [f"`{array.name}`" for array in arrays[:MOST_NAMED]] + ["others"] * (len(arrays) > MOST_NAMED)
    given = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
    return Finding(
        Kind.RANK_MISMATCH if of_ranks else Kind.DIM_MISMATCH,
        op,
        f"it fails on a shape, and was given {given}",
        [array.operand([] if of_ranks else found) for array, found in zip(arrays, axes, strict=True)],
        advice=["Compare these shapes with the error's message, and with what the library's documentation asks for."],
    )
