"""A call or an operator is a sibling of the one that was meant."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.ways_out import Converted
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import named_arguments, parameters_of
from tfdebug.diagnose.repair.edits.arguments import is_asked_for
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import (
    Change,
    Edit,
    rewritten,
    text_of,
    tight,
    without_item,
)
from tfdebug.diagnose.walks import ancestors, callee_name
from tfdebug.infer import semantics
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Method
from tfdebug.libraries import alternatives, registry
from tfdebug.libraries.families import Family, family_of, takes_one_number

_OTHER_OPERATOR = {ast.Mult: "@", ast.MatMult: "*"}


def sibling_op(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    site = node.site
    if isinstance(site, ast.Constant) and isinstance(site.value, str):
        quote = text_of(node)[-1]
        for name in alternatives.siblings(site.value):
            yield _sibling(case, node, name, Change(node, f"{quote}{name}{quote}"))
    elif isinstance(site, ast.BinOp) and type(site.op) in _OTHER_OPERATOR:
        operator = _OTHER_OPERATOR[type(site.op)]
        have_axes = all(isinstance(operand.fact, Tensor) and operand.fact.rank for operand in node.operands)
        if node.op and (have_axes or operator == "*"):
            code = f"{tight(node.operands[0])} {operator} {tight(node.operands[1])}"
            kind, old = ("product", "*") if operator == "@" else ("sibling", "@")
            yield Edit(kind, f"use `{operator}`, not `{old}`.", [Change(node, code)])
    elif node.call and not _stacks_ragged_samples(node):
        yield from _renamed(case, node, names)
    elif isinstance(site, ast.Attribute):
        is_called = getattr(node.scope.source.parents.get(site), "func", None) is site
        for name in () if is_called else alternatives.siblings(site.attr):
            yield _sibling(case, node, name, Change(node, text_of(node).removesuffix(site.attr) + name))


def _stacks_ragged_samples(call: Node) -> bool:
    """Batches are of one length but for the last. Samples of any length need padding, and not another join."""
    shapes = {tensor.shape for operand in call.operands for tensor in tensors_in(operand.fact)}
    is_a_callback = call.scope.caller is not None and (call.scope.caller.library or not call.scope.returns_to_caller)
    is_written_out = any(isinstance(given.site, ast.List | ast.Tuple) for given in call.operands)
    axes = [given.fact for name, given in named_arguments(call).items() if name in alternatives.AXIS_PARAMETERS]
    may_be_samples = call.family is Family.STACK and not is_written_out and not any(axes)
    return may_be_samples and len(shapes) > (1 if is_a_callback else 2)


def _renamed(case: Case, call: Node, names: Names) -> Iterator[Edit]:
    callee = call.operands[0]
    old = getattr(callee.site, "attr", getattr(callee.site, "id", ""))
    if old in alternatives.APPLIED_AGAIN and not _was_fitted(case, callee):
        return  # this is what fits it
    if case.out_of_range and takes_one_number(call.op):
        return  # it would be the same number
    for name in alternatives.siblings(old):
        if _would_misread_its_arguments(call, family_of(name)):
            continue
        if isinstance(callee.site, ast.Attribute) and callee.operands:
            code: str | None = text_of(callee).removesuffix(old) + name
            sibling = _method(callee.operands[0], name)
        else:
            code = name if name in call.scope.globals else names.reach_beside(call, old, name)
            sibling = names.fact(call, code or "")
        if not code or sibling is UNSEEN or (isinstance(sibling, Method) and not semantics.callee_op(sibling)):
            continue
        text = rewritten(call, {callee.site: code})
        taken = parameters_of(sibling)
        for parameter, given in named_arguments(call).items():
            is_an_axis = parameter in alternatives.AXIS_PARAMETERS and not isinstance(given.fact, Tensor)
            if is_an_axis and alternatives.AXIS_PARAMETERS.isdisjoint(taken):
                keyword = call.scope.source.parents[given.site]
                bare = without_item(call, keyword if isinstance(keyword, ast.keyword) else given.site)
                text = code + bare.removeprefix(text_of(callee))
        yield _sibling(case, call, name, Change(call, text))


def _would_misread_its_arguments(call: Node, sibling: Family) -> bool:
    """A function that makes an array from data takes almost anything, so no replay would object."""
    if sibling is Family.FROM_DATA:
        is_given_a_shape = call.family is Family.OTHER and isinstance(call.operands[-1].fact, int | tuple)
        return call.family.joins or is_given_a_shape
    if call.family is not Family.FROM_DATA:
        return False
    if sibling.joins:  # samples of any length need padding
        return not any(isinstance(operand.site, ast.List | ast.Tuple) for operand in call.operands)
    return sum(isinstance(operand.site, ast.List) for operand in call.operands) > 1  # rows, and no shape


def _method(owner: Node, name: str) -> Fact:
    """Classes that share their rows may each lack some of them."""
    cls = registry.resolve(owner.fact.kind) if isinstance(owner.fact, Layer) else None
    if cls is not None and name not in dir(cls):
        return UNSEEN
    return semantics.apply(ast.Attribute(ast.Name(owner.name), name), [owner.fact])


def _was_fitted(case: Case, method: Node) -> bool:
    owner = text_of(method).rpartition(".")[0]
    earlier = (call for call in case.graph.calls if call.id < method.id)
    fits = [call for call in earlier if call.family is Family.SAMPLES and text_of(call).startswith(f"{owner}.fit")]
    return bool(fits) or any(step.family is Family.SAMPLES for step in ancestors(method))


def _sibling(case: Case, node: Node, name: str, change: Change) -> Edit:
    old = (
        node.fact
        if isinstance(node.fact, str)
        else (callee_name(node) if node.call else text_of(node)).rpartition(".")[2]
    )
    family = family_of(name)
    kind = {Family.LOSS: "other loss", Family.JOIN: "other join", Family.STACK: "other join", Family.PRODUCT: "product"}
    traits = {"asked for": float(is_asked_for(case, name)), f"kind: use {alternatives.SYNONYMS.get(name, name)}": 1.0}
    means: object = (node.site, "siblings") if family.joins or family is Family.PRODUCT else None
    wants_a_conversion = any(isinstance(way, Converted) for way in case.finding.ways_out)
    converts_by_itself = node is case.node and family is node.family and wants_a_conversion  # `reshape` for `view`
    if converts_by_itself or (family in (Family.FROM_DATA, Family.CAST) and case.finding.kind is Kind.DTYPE_MISMATCH):
        means = "converts"
    revalue = None if family.keeps_values or family is Family.LOSS else lambda _: None  # the values are others now
    return Edit(
        kind.get(family, "sibling"), f"use `{name}`, not `{old}`.", [change], traits, revalue=revalue, means=means
    )


EDITS = (sibling_op,)
