"""A step that like data went through elsewhere is missing here: test data was not reshaped, or labels not filtered."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tfdebug.core.facts import Layer, Tensor
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.edits.wraps import can_wrap
from tfdebug.diagnose.repair.preprocessing import is_left_out, skipped_steps, transformer_of
from tfdebug.diagnose.repair.scope import Names, can_be_repeated_at, means_the_same, variable, variables_read_in, words
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, is_value, rewritten, text_of, tight, with_operands
from tfdebug.diagnose.walks import (
    ancestors,
    assigned_name,
    callee_name,
    last_to_compute,
    taker_of,
    tensor_arguments,
)
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.python_semantics import length
from tfdebug.infer.sizes import sizes_in
from tfdebug.libraries.alternatives import APPLIED_AGAIN
from tfdebug.libraries.families import Family, Formula

FARTHEST_STEP = 6
"""In ops from the failure."""
MOST_STEPS_TRIED = 6

Step = tuple[Node, Node]
"""An op that changes a shape, and the tensor that it is applied to."""

MEANS_OF_A_STEP = {Family.RESHAPE: "reshapes", Family.FLATTEN: "reshapes", Family.REORDER: "reorders"}
MEANS_OF_A_STEP |= dict.fromkeys((Family.ENCODE, Family.PICK), "encodes")


def repeat_a_step(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not can_wrap(case, node) or case.distance[node] > FARTHEST_STEP:
        return
    if not isinstance(node.site, ast.Name | ast.Attribute) and not assigned_name(node):
        return
    taker = taker_of(case.graph.parent, node)
    taken = {source.site for source in ancestors(node) if source.family is not Family.POOL}  # a net pools often
    taken |= {maker(node).site, (taker or node).site}
    fitting = [(step, source) for step, source in _steps(case.graph) if _is_like(step, source.fact, node.fact)]
    is_indexed = taker is not None and taker.family is Family.INDEX
    fitting = [(step, source) for step, source in fitting if step.site not in taken]
    fitting = [(step, source) for step, source in fitting if not (is_indexed and step.family is Family.INDEX)]
    for step, source in sorted(fitting, key=lambda pair: abs(pair[0].id - node.id))[:MOST_STEPS_TRIED]:
        if code := _applied_to(node, step, source):
            title = f"repeat for `{node.name}` the step `{step.name}` of {case.trace.location(step)}."
            means = MEANS_OF_A_STEP.get(step.family, step.site)
            traits = partial(_traits, case, node, step, source)
            change = Change(node, code, _as_many_rows(node, step, source))
            known = THE_KNOWN_WAY if step in skipped_steps(case) else {}
            yield Edit("repeat a step", title, [change], known, means=means, costly_traits=traits)


def call_a_helper(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """One of the user's own functions. A replay cannot call it, so it must have had samples just like these."""
    if not can_wrap(case, node) or case.distance[node] > FARTHEST_STEP or not any(node.fact.shape[:1]):
        return
    for call, source in _helper_calls(case.graph):
        helper = call.operands[0].name
        is_running = call.inner is not None and call.inner.owner is node.scope.owner
        if source.fact.shape[1:] != node.fact.shape[1:] or helper == callee_name(node) or is_running:
            continue
        if not node.scope.caller and not means_the_same(node, call.operands[0]):  # it is defined further down
            continue
        zeros, code = names.spelling(node).function("zeros"), _applied_to(node, call, source)
        if zeros and code:
            shape = tuple(int(size) for size in (node.fact.shape[0], *call.fact.shape[1:]))
            title = f"pass `{node.name}` through `{helper}`, as {case.trace.location(call)} does."
            change, traits = Change(node, code, f"{zeros}({shape})"), partial(_traits, case, node, call, source)
            yield Edit("call a helper", title, [change], means=helper, costly_traits=traits)


@remembered
def _helper_calls(graph: Graph) -> list[Step]:
    """Those that gave each sample another shape."""
    found = []
    for call in graph.calls:
        is_own = call.inner and not call.inner.library and isinstance(call.operands[0].site, ast.Name)
        sources = tensor_arguments(call) if is_own and call.ran and isinstance(call.fact, Tensor) else []
        if len(sources) != 1 or None in call.fact.shape:
            continue
        before, after = sources[0].fact.shape, call.fact.shape
        if before[:1] == after[:1] and before != after:
            found.append((call, sources[0]))
    return found


def same_rows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`return self.x[i], self.y`: the same function takes one sample, or a few, from other data as long."""
    if not can_wrap(case, node) or node.op or not node.fact.rank or not node.scope.caller:
        return
    if isinstance(node.scope.source.parents.get(node.site), ast.Subscript):
        return
    for site in ast.walk(node.scope.owner):
        is_by_a_name = isinstance(site, ast.Subscript) and isinstance(site.slice, ast.Name)
        for step in case.graph.runs.get(site, [])[-1:] if is_by_a_name else ():
            if len(step.operands) == 2 and length(step.operands[0].fact) == node.fact.shape[0]:
                key = step.operands[1].name
                change = Change(node, f"{tight(node)}[{key}]")
                yield Edit("same rows", f"take `[{key}]` of `{node.name}` too.", [change], means=site)


def other_mask(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Two masks of one length have the same fact, and differ only in how many rows they were seen to keep."""
    if not _is_masked(node) or not is_value(node):
        return
    table, mask = node.operands
    for step, source in _steps(case.graph):
        other = step.operands[-1]
        if not _is_masked(step) or text_of(other) == text_of(mask) or other.fact != mask.fact:
            continue
        if can_be_repeated_at(node, other):
            change = Change(node, rewritten(node, {mask.site: text_of(other)}), _as_many_rows(table, step, source))
            traits = {"step led here": float(step in case.distance)}
            yield Edit("other mask", f"use `{other.name}`, not `{mask.name}`.", [change], traits)


def filter_both(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """After `age = age[age >= 18]`, nothing says any more which rows of `income` belong to it."""
    if not isinstance(node.site, ast.Name) or node.link is not Link.SAME or not can_wrap(case, node):
        return
    for step, source in _steps(case.graph):
        is_in_place = _is_masked(step) and assigned_name(step) == text_of(source) != node.name
        if not is_in_place or step not in case.distance or step.id > node.id or not means_the_same(step, node):
            continue
        if source.fact.shape[:1] == node.fact.shape[:1] and step.fact.shape[:1] != (None,):
            statement = step.scope.source.statement(step.site)
            code = f"{source.name}, {node.name} = {text_of(step)}, {node.name}[{text_of(step.operands[-1])}]"
            reads = [read for read in case.graph.reads_like(node) if read.id > step.id]
            assumed = dict.fromkeys(reads, f"{node.name}[:{step.fact.shape[0]}]")
            change, title = Change(replace(step, site=statement), code, ""), f"keep the same rows of `{node.name}`."
            yield Edit("filter both", title, [change], dict(THE_KNOWN_WAY), assumes=assumed, at=step)


def _is_masked(step: Node) -> bool:
    is_an_index = step.family is Family.INDEX and isinstance(step.site, ast.Subscript)
    return is_an_index and getattr(step.operands[-1].fact, "dtype", None) == "bool"


def _as_many_rows(node: Node, step: Node, source: Node) -> str | None:
    """No rule knows how many rows a mask keeps, but it keeps as many of one table as it did of another."""
    if _is_masked(step) and step.fact.shape[1:] == source.fact.shape[1:] and step.fact.shape[0]:
        return f"{tight(node)}[:{step.fact.shape[0]}]"
    return None


@remembered
def _steps(graph: Graph) -> list[Step]:
    found = []
    for step in graph.written:
        sources = tensor_arguments(step) if step.op and isinstance(step.fact, Tensor) else []
        is_one_step = len(sources) == 1 or (bool(sources) and (step.family is Family.INDEX or step.op in APPLIED_AGAIN))
        if not is_one_step or not is_value(step) or step.scope.source.is_gone(step.site):
            continue
        if sources[0].fact.shape != step.fact.shape and (step.fact.rank or step.family is Family.INDEX):
            found.append((step, sources[0]))
    return found


def _is_like(step: Node, source: Tensor, tensor: Tensor) -> bool:
    """It has the same samples, where the step picks some. Otherwise its samples have the same shape."""
    if _picks_samples(step, source):
        return source.shape[:1] == tensor.shape[:1]
    if step.family is Family.POOL:
        return source.rank == tensor.rank
    has_its_type = source.is_integer == tensor.is_integer or step.family is Family.INDEX or bool(transformer_of(step))
    return source.shape[1:] == tensor.shape[1:] and has_its_type and bool(tensor.rank)


def _picks_samples(step: Node, source: Tensor) -> bool:
    if step.family is not Family.INDEX:
        return False
    is_one_sample = step.fact.shape == source.shape[1:] and not isinstance(step.operands[-1].site, ast.Constant)
    return is_one_sample or (bool(step.fact.rank) and step.fact.shape[1:] == source.shape[1:])


def _applied_to(node: Node, step: Node, source: Node) -> str | None:
    """The step's code with the node in place of its tensor. `None` if its other names mean something else there."""
    if transformer_of(step):
        return _transformed(node, step)
    parts = {source.site: tight(node) if _is_followed(source) else text_of(node)}
    inside_the_source = with_operands(source)
    for part in variables_read_in(step):
        if part in inside_the_source:
            continue
        if text_of(part) == text_of(source) and isinstance(node.site, ast.Name) and not _is_masked(step):
            parts[part.site] = text_of(node)
        elif not means_the_same(node, part) and not _is_the_same_model(node, part):
            return None
    return rewritten(step, parts)


def _transformed(node: Node, step: Node) -> str | None:
    """Through the earlier transformers too: a scaler that is left out changes no shape, and all the numbers."""
    owner, sources = transformer_of(step), tensor_arguments(step)
    if not owner or not sources or not isinstance(owner.site, ast.Name | ast.Attribute):
        return None
    if not means_the_same(node, owner) and not _is_the_same_model(node, owner):
        return None
    earlier = last_to_compute(sources[0])
    given = _transformed(node, earlier) if is_left_out(earlier, node) else text_of(node)
    return given and f"{text_of(owner)}.{APPLIED_AGAIN.get(str(step.op), step.op)}({given})"


def _is_the_same_model(node: Node, name: Node) -> bool:
    """Fitting it has made it another value since."""
    here = variable(node, text_of(name))
    return here is not None and isinstance(name.fact, Layer) and getattr(here.fact, "kind", None) == name.fact.kind


def _is_followed(source: Node) -> bool:
    return isinstance(source.scope.source.parents.get(source.site), ast.Attribute | ast.Subscript)


def _traits(case: Case, node: Node, step: Node, source: Node) -> dict[str, float]:
    clashing = {id(member) for clash in case.clashes for member in clash.size.lineage()}
    made = [size for size in sizes_in(step.fact) if size.node is step]
    own, other = set(words(assigned_name(node) or text_of(node))), set(words(text_of(source)))
    return {
        "step picks samples": float(_picks_samples(step, source.fact)),
        "step cuts off samples": float(_picks_samples(step, source.fact) and isinstance(step.operands[-1].fact, slice)),
        "step made a clashing size": float(not clashing.isdisjoint(map(id, made))),
        "step led here": float(step in case.distance),
        "step is the trained model's": float(step.family.is_learnt or Formula.PREDICT.names(step.op)),
        "step is of a like name": float(bool(own & other) and own != other),
        "step is of the same name": float(own == other),
        "step is a model's": float(step.family is Family.SAMPLES or step.family.is_learnt),
        "step reduces": float(step.family.reduces),
        "step lays out": float(step.family.lays_out),
        "step was just taken": float(
            step.op == maker(node).op and not step.family.keeps_values and step.family is not Family.POOL
        ),
        "step is close by": float(step.scope.source is node.scope.source),
    }


EDITS = (repeat_a_step, same_rows, call_a_helper, other_mask, filter_both)
