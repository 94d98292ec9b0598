"""What an edit's surroundings say of it: which argument it changes, and whether it tampers with what was given."""

from __future__ import annotations

import ast
import re
from collections import Counter

from tfdebug.core.bindings import reads_in
from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.parameters import named_arguments
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.scope import is_left_over, variable
from tfdebug.diagnose.repair.text import Edit, text_of, with_operands
from tfdebug.diagnose.walks import family_of_layer, measure_of, taker_of, tensor_arguments
from tfdebug.infer.graph import Node, Scope
from tfdebug.libraries.families import Family, draws_at_random

_VARIABLE = re.compile(r"(?<![\w.\"'])[^\W\d]\w*(?![\w=])")


def of_the_surroundings(case: Case, edit: Edit) -> Features:
    node = edit.node
    taker = taker_of(case.graph.parent, node)
    found = {
        "in the failing cell": float(node.scope.source is case.trace.sources.current),
        "in the function that fails": float(node.scope is case.node.scope and node.scope.caller is not None),
        "changes what is written into": float(_is_written_into(node)),
        "changes what is only measured": float(measure_of(case.graph.parent, node) is not None),
        "changes a draw": float(draws_at_random(node.op) or (taker is not None and draws_at_random(taker.op))),
    }
    if node is case.node:
        found[f"kind: {edit.kind} of the op at fault"] = 1.0
        found["removes the op at fault"] = float(edit.kind.startswith("remove"))
    if node.op:
        found[f"kind: {edit.kind} of {node.family.name.lower()}"] = 1.0
    if isinstance(node.fact, Layer):
        found[f"kind: {edit.kind} of a {family_of_layer(node.fact).name.lower()} layer"] = 1.0
    if taker and not edit.at:
        found[f"kind: {edit.kind} inside {taker.family.name.lower()}"] = 1.0
        if isinstance(taker.fact, Layer):
            found[f"kind: {edit.kind} inside a {family_of_layer(taker.fact).name.lower()} layer"] = 1.0
        for name, argument in named_arguments(taker).items():
            if node in with_operands(argument) and not isinstance(node.fact, Tensor):
                found[f"kind: changes {name}"] = 1.0
    return found | _of_the_variables(case, edit)


def _is_written_into(node: Node) -> bool:
    around = node.scope.source.parents.get(node.site)
    return isinstance(getattr(around, "ctx", None), ast.Store) and getattr(around, "value", None) is node.site


def _of_the_variables(case: Case, edit: Edit) -> Features:
    """The author had a use for each variable that they made."""
    reads, scope = _reads(case.graph), edit.node.scope
    old = Counter(name for change in edit.changes for name in _VARIABLE.findall(text_of(change.node)))
    new = Counter(name for change in edit.changes for name in _VARIABLE.findall(change.text))
    gone, come = old - new, new - old
    brought = [variable(edit.node, name) for name in come]
    unread = [name for name in gone if _is_a_variable(scope, name) and reads[name] == gone[name]]
    was_an_entrys_only_read = (
        edit.kind in ("other entry", "other number") and len(case.graph.lookups.get(text_of(edit.node), ())) == 1
    )
    return {
        "leaves a variable unread": float(bool(unread) or was_an_entrys_only_read),
        "reads what a loop left over": float(any(value and is_left_over(edit.node, value) for value in brought)),
        "reads an unread variable": float(any(_is_a_variable(scope, name) and not reads[name] for name in come)),
    }


@remembered
def _reads(graph: Graph) -> Counter[str]:
    return Counter(name.id for source in graph.sources for name in reads_in(source.tree))


def _is_a_variable(scope: Scope, name: str) -> bool:
    """And not an import."""
    return any(not isinstance(value.site, ast.alias) for value in scope.visible(name))


def of_what_was_given(case: Case, outcome: Outcome) -> Features:
    """Made-up data stands for data that cannot be changed, and a window that kept a size was as a rule meant to."""
    changed = [(node, fact) for node, fact in outcome.facts.items() if node.ran and _is_resized(node.fact, fact)]
    draws = [(node.fact, fact) for node, fact in changed if draws_at_random(node.op)]
    samples = [(was, now) for was, now in draws if was.rank and case.graph.axes.role(was.shape[0]) == "batch"]
    kept = 0
    for node, fact in changed:
        if node.family is Family.CONVOLUTION and (sources := tensor_arguments(node)):
            kept += _keeps_its_sides(outcome.now(sources[0]), fact) - _keeps_its_sides(sources[0].fact, node.fact)
    return {
        "resizes a draw": bool(draws),
        "resizes drawn samples": bool(samples),
        "draws another number of samples": any(was.shape[:1] != now.shape[:1] for was, now in samples),
        "makes a window keep its size": max(-1, min(kept, 1)),
        "makes a picture square": any(_is_square(now) and not _is_square(was.fact) for was, now in changed),
        "makes a square picture oblong": any(_is_square(was.fact) and not _is_square(now) for was, now in changed),
    }


def _is_square(fact: Fact) -> bool:
    """A batch of pictures, with its channels first or last."""
    shape = fact.shape if isinstance(fact, Tensor) else ()
    return len(shape) == 4 and shape[2] != 1 and shape[2] in (shape[1], shape[3])


def _is_resized(was: Fact, now: Fact) -> bool:
    return isinstance(was, Tensor) and isinstance(now, Tensor) and was.shape != now.shape


def _keeps_its_sides(given: Fact, result: Fact) -> bool:
    """Only the channels change, be they first or last."""
    if not isinstance(given, Tensor) or not isinstance(result, Tensor):
        return False
    return given.shape[2:] == result.shape[2:] or given.shape[:-1] == result.shape[:-1]
