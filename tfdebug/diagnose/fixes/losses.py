"""Fixes for a loss and what it is given. Where the loss or the labels could change, both are proposed."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.fixes import places as spell
from tfdebug.diagnose.fixes.edits import (
    Edit,
    Proposal,
    named_arguments,
    parameter_names,
    renamed,
    set_argument,
    text_of,
    without_item,
)
from tfdebug.diagnose.fixes.layout import unwrapped, wrapped
from tfdebug.diagnose.fixes.places import operands_with_tensors, places
from tfdebug.diagnose.walks import Case, ancestors, arguments, maker, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.symbols import Symbol
from tfdebug.rules.losses.catalog import Loss, find_loss

_ENCODES = ("one_hot", "to_categorical")
_KEEPS_VALUES = frozenset({
    "getitem", "reshape", "view", "squeeze", "unsqueeze", "expand_dims", "flatten", "ravel", "long", "int", "to",
    "astype", "cast", "array", "asarray", "tensor", "from_numpy", "constant",
})  # fmt: skip
_LAYER_NAMES = {"softmax": "Softmax", "log_softmax": "LogSoftmax", "sigmoid": "Sigmoid"}


def _loss_named(name: object) -> Loss | None:
    with contextlib.suppress(ShapeError):
        return find_loss(name) if isinstance(name, str) else None
    return None


def _quoted(node: Node, word: str) -> str:
    quote = text_of(node)[-1]
    return f"{quote}{word}{quote}"


def another_loss(case: Case) -> Iterator[Proposal]:
    details = case.finding.details
    current, fitting = _loss_named(details.get("loss")), _loss_named(details.get("fitting_loss"))
    if not current or not fitting or fitting.name == current.name:
        return
    is_about_labels = case.finding.kind is not Kind.ACTIVATION_MISMATCH
    for node in case.ancestors:
        edit = None
        if isinstance(node.site, ast.Constant) and _loss_named(node.fact) is current:
            edit = Edit(node, _quoted(node, fitting.keras or fitting.name))
        elif isinstance(node.fact, Symbol) and isinstance(node.site, ast.Attribute):
            name = node.site.attr
            edit = renamed(node, _spelt_like(name, fitting)) if _loss_named(name) is current else None
        if edit:
            when = ", if the labels are as they should be" if is_about_labels else ""
            yield Proposal(f"use `{edit.text.strip(chr(34) + chr(39))}`{when}.", [edit], 0.8, "loss")


def _spelt_like(name: str, loss: Loss) -> str:
    """As a function, a PyTorch class or a Keras class, whichever `name` is."""
    if name.islower():
        return "binary_cross_entropy" if "cross_entropy" in name and loss.torch == "BCELoss" else loss.name
    return loss.torch if name.endswith("Loss") and loss.torch else loss.name.title().replace("_", "")


def encode_the_target(case: Case) -> Iterator[Proposal]:
    details = case.finding.details
    for operand, node in operands_with_tensors(case):
        name = f"`{operand.name}`"
        if operand.role != "target":
            continue
        if details.get("conversion") == "one_hot" and details.get("classes"):
            title = f"turn the class ids in {name} into one-hot rows, if the loss is the one that you want."
            yield from wrapped(node, partial(spell.one_hot, classes=int(details["classes"])), title, 1.0, "target")
        else:
            title = f"give class ids in {name}, if the loss is the one that you want."
            for encoding in (source for source in ancestors(node)[:12] if source.op in _ENCODES):
                for ids in tensor_arguments(encoding)[:1]:
                    yield Proposal(title, [Edit(encoding, unwrapped(encoding, ids))], 0.9, "target")
            values = node.fact.values
            are_hard = values is None or ((values == 0) | (values == 1)).all()  # an argmax would throw soft labels away
            if are_hard and details.get("conversion") == "argmax":
                axis = 1 if node.fact.framework == "torch" else node.fact.rank - 1
                yield from wrapped(node, partial(spell.class_ids, axis=axis), title, 1.0, "target")


def count_from_zero(case: Case) -> Iterator[Proposal]:
    details = case.finding.details
    low, high = details.get("low"), details.get("high", 0)
    if low not in (1, -1) or high - low + 1 != details.get("size"):
        return
    for operand, node in operands_with_tensors(case):
        if (
            operand.role not in ("target", "indices")
            or node.fact.values is None
            or (low < 0 and operand.role != "target")
        ):
            continue
        source = node
        while maker(source).op in _KEEPS_VALUES and not isinstance(source.site, ast.Name):
            source = next(iter(tensor_arguments(maker(source))), None) or maker(source).operands[0]
        title = f"count from 0, if all of `{operand.name}` are classes: it runs from {low} to {high}."
        cost = 1.4 if case.finding.op == "embedding" else 0.8
        for place, extra in places(source) if isinstance(source.fact, Tensor) else ():
            assumed = _as_passed(case, node), partial(_lowered, low)
            yield Proposal(title, [Edit(place, _minus(place, low))], cost + extra, "shift", assumed)


def _minus(node: Node, amount: int) -> str:
    match node.site:
        case ast.BinOp(op=ast.Add(), right=ast.Constant(1)) if amount == 1:
            return text_of(node.operands[0])
    text = f"({text_of(node)})" if isinstance(node.site, ast.IfExp | ast.BoolOp | ast.Compare) else text_of(node)
    text += " - 1" if amount == 1 else " + 1"
    binds_tighter = isinstance(node.scope.source.parents.get(node.site), ast.Attribute | ast.BinOp | ast.Subscript)
    return f"({text})" if binds_tighter else text


def _as_passed(case: Case, node: Node) -> Node:
    return node if node in arguments(case.node) else next(n for n in arguments(case.node) if node in ancestors(n))


def _lowered(amount: int, fact: object) -> object:
    return replace(fact, values=fact.values - amount) if isinstance(fact, Tensor) and fact.values is not None else fact


def another_activation(case: Case) -> Iterator[Proposal]:
    if case.finding.kind is not Kind.ACTIVATION_MISMATCH:
        return
    details = case.finding.details
    has, wanted = details.get("activation"), details.get("wanted")
    title = f"use a {wanted} in place of the {has}." if wanted else f"leave out the {has}."
    for distance, node in enumerate(case.ancestors):
        cost = 0.7 + distance / 1000
        if isinstance(node.site, ast.Constant) and node.fact == has and has != wanted:
            yield Proposal(title, [Edit(node, _quoted(node, wanted) if wanted else "None")], cost, "activation")
        elif node.call and has in _LAYER_NAMES:
            is_layer = isinstance(node.fact, Layer) and node.fact.kind.endswith(f".{_LAYER_NAMES[has]}")
            if is_layer or node.op in (has, _LAYER_NAMES[has]):
                yield from _over_the_steps(case, node)
                edits = _changed_activation(case, node, is_layer, has, wanted)
                yield from (Proposal(title, [edit], cost, "activation") for edit in edits if edit)
    yield from _from_logits(case, has, wanted)


def _over_the_steps(case: Case, softmax: Node) -> Iterator[Proposal]:
    """Attention scores of shape (batch, steps, 1) are to be normalised over the steps."""
    operand = case.finding.operands[0]
    if len(operand.shape or ()) == 3 and operand.axes == [2] and "loss" not in case.finding.details:
        edit = set_argument(softmax, "dim" if "dim" in parameter_names(softmax) else "axis", "1")
        yield Proposal("take the softmax over axis 1, if these are attention scores.", [edit], 0.6, "loss")


def _changed_activation(case: Case, node: Node, is_layer: bool, has: str, wanted: str | None) -> Iterator[Edit | None]:
    if wanted == has:
        name = "dim" if getattr(node.fact, "framework", "") == "torch" else "axis"
        yield set_argument(node, name, str(case.finding.details.get("axis")))
    elif wanted == "log_softmax" and has == "softmax":
        yield renamed(node.operands[0], _LAYER_NAMES[wanted] if is_layer else wanted)
    elif wanted and (edit := renamed(node.operands[0], _LAYER_NAMES[wanted] if is_layer else wanted)):
        operands = [operand for operand in tensor_arguments(node) if operand in node.operands]
        yield Edit(node, f"{edit.text}({', '.join(map(text_of, operands))})")
    elif not wanted and is_layer:
        holders = (other for other in case.ancestors if node in other.operands and isinstance(node.site, ast.expr))
        yield from (without_item(holder, node.site) for holder in holders)  # type: ignore[arg-type]
    elif not wanted:
        yield from (Edit(node, unwrapped(node, operand)) for operand in tensor_arguments(node)[:1])


def _from_logits(case: Case, has: str | None, wanted: str | None) -> Iterator[Proposal]:
    is_raw = has in (None, "linear")
    for node in case.ancestors:
        is_keras = getattr(node.fact, "framework", None) == "keras" and node.call
        if is_keras and isinstance(node.fact, Layer) and node.op is None:
            if "from_logits" in node.fact.config:
                title = f"tell the loss that it gets {'raw scores' if is_raw else 'probabilities'}."
                yield Proposal(title, [set_argument(node, "from_logits", str(is_raw))], 0.75, "from_logits")
            elif is_raw and wanted and "units" in node.fact.config and "activation" not in named_arguments(node):
                title = f"end the model with a {wanted}."
                yield Proposal(title, [set_argument(node, "activation", f'"{wanted}"')], 0.9, "activation")


PROPOSERS = (another_loss, encode_the_target, count_from_zero, another_activation)
