"""Fixes that change how an op is called: its axis, one of its options, or which op it is."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.fixes.edits import (
    Edit,
    Proposal,
    named_arguments,
    parameter_names,
    renamed,
    rewritten,
    set_argument,
    suffixed,
    text_of,
)
from tfdebug.diagnose.walks import Case, arguments, assigned_name, callee_name, changes, maker, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size, tensors_in

NEAREST = 80
"""How far back through a finding's history an op is suspected."""

_JOINS = frozenset({"cat", "concat", "concatenate", "Concatenate"})
_OTHER_JOINS = {"stack": None, "hstack": "vstack", "vstack": "hstack"}
_KEEPS = ("keepdims", "keepdim")
_SHAPE_KINDS = (Kind.RANK_MISMATCH, Kind.DIM_MISMATCH, Kind.SILENT_BROADCAST, Kind.INDEX_DEPTH, Kind.AXIS_OUT_OF_RANGE)


def _calls(case: Case) -> list[Node]:
    found = [node for node in case.ancestors[:NEAREST] if node.call]
    return found if case.finding.kind in _SHAPE_KINDS else [node for node in found if node is case.node]


def _at_definition(edit: Edit) -> list[Edit]:
    """An argument that is a variable is best changed where that is set."""
    made = maker(edit.node)
    return (
        [Edit(made, edit.text), edit] if made is not edit.node and not isinstance(edit.node.site, ast.Call) else [edit]
    )


def another_axis(case: Case) -> Iterator[Proposal]:
    finding = case.finding
    for call in _calls(case):
        name = next((name for name in parameter_names(call) if name in ("axis", "dim")), None)
        is_join = call.op in _JOINS or getattr(call.fact, "kind", "").endswith(".Concatenate")
        is_culprit = call is case.node or (is_join and call in map(maker, case.node.operands))
        given = named_arguments(call).get(name or "")
        if not name or (given and not is_size(given.fact)):
            continue
        if is_culprit and is_join and finding.kind is Kind.DIM_MISMATCH:
            axes, cost = [] if case.began_as_one else sorted({a for o in finding.operands for a in o.axes}), 1.15
        elif call is case.node and "high" in finding.details and not given:
            # A table whose size has a name is more likely too small than indexed on the wrong axis.
            is_named = any(clash.size.node and assigned_name(clash.size.node) for clash in case.clashes)
            axes, cost = [1, -1], 1.5 if is_named else 1.25
        elif is_culprit and finding.kind is Kind.AXIS_OUT_OF_RANGE and not is_join and not case.changed_operand:
            axes, cost = [-1], 1.4
        elif not is_culprit and (call.op == "stack" or (given and _reduces(call))):
            rank = max((tensor.rank for node in call.operands for tensor in tensors_in(node.fact)), default=0)
            axes, cost = list(range(rank + (call.op == "stack"))), 0.7 if call.op == "stack" else 1.5
        else:
            continue
        for axis in axes:
            for rank, edit in enumerate(_at_definition(set_argument(call, name, str(axis)))):
                title = f"{'join' if is_join else f'apply `{callee_name(call)}`'} along axis {axis}."
                yield Proposal(title, [edit], cost + 0.05 * rank, f"axis {call.id}")


def _reduces(call: Node) -> bool:
    return any(name in _KEEPS for name in parameter_names(call))


def keep_or_drop_the_reduced_axis(case: Case) -> Iterator[Proposal]:
    along_an_axis = (call for call in _calls(case) if {"axis", "dim"} & named_arguments(call).keys())
    for distance, call in enumerate(call for call in along_an_axis if _reduces(call) and call is not case.node):
        name = next(name for name in parameter_names(call) if name in _KEEPS)
        given = named_arguments(call).get(name)
        keeps = bool(given and given.fact is True)
        title = f"{'drop' if keeps else 'keep'} the axis that `{call.op}` reduces."
        yield Proposal(title, [set_argument(call, name, str(not keeps))], 0.6 + 0.1 * distance, "keepdims")


def another_option(case: Case) -> Iterator[Proposal]:
    """The options of a layer that decide its output's shape."""
    for call in (node for node in case.ancestors if isinstance(node.fact, Layer) and node.call):
        config, names = call.fact.config, parameter_names(call)
        if case.finding.kind not in (*_SHAPE_KINDS, Kind.TARGET_ENCODING) or call.op:
            continue
        if "return_sequences" in names:
            every = not config.get("return_sequences")
            title = f"return {'an output for each time step' if every else 'only the last time step'}."
            yield Proposal(title, [set_argument(call, "return_sequences", str(every))], 0.75, "sequences")
        if "batch_first" in names and not config.get("batch_first") and case.finding.kind is Kind.DIM_MISMATCH:
            title = "tell the layer that the batch axis comes first."
            yield Proposal(title, [set_argument(call, "batch_first", "True")], 0.7, "batch_first")
        if "Transpose" in call.fact.kind and case.finding.kind is Kind.DIM_MISMATCH:
            name, value = ("output_padding", "1") if call.fact.framework == "torch" else ("padding", '"same"')
            title = "make the transposed convolution undo its stride exactly."
            yield Proposal(title, [set_argument(call, name, value)], 1.1, "padding")
        if "ceil_mode" in names and case.began_as_one:
            title = "round the pooled size up, as the other branch does."
            yield Proposal(title, [set_argument(call, "ceil_mode", "True")], 1.4, "padding")
        if case.began_as_one and "kernel_size" in config:
            yield from _another_stride(case, call)
        shrinks = "kernel_size" in config and "Transpose" not in call.fact.kind and "Conv" in call.fact.kind
        if shrinks and "padding" not in named_arguments(call) and _wants_larger_maps(case):
            yield Proposal("pad the convolution, so that it keeps the size.", [_padded(call)], 1.0, "padding")


def _another_stride(case: Case, convolution: Node) -> Iterator[Proposal]:
    """Two branches that should shrink a map alike."""
    name = "stride" if convolution.fact.framework == "torch" else "strides"
    shrinkings = sorted(len(changes(clash.size)) - 1 for clash in case.clashes)
    if name not in named_arguments(convolution):
        others = (named_arguments(node).get(name) for node in case.ancestors if node.scope is convolution.scope)
        for stride in list(filter(None, others))[:1] if shrinkings[0] == 0 else ():
            title = "give this branch the stride that the other has."
            yield Proposal(title, [set_argument(convolution, name, text_of(stride))], 1.2, "stride")
    elif shrinkings[0] > 0:
        title = "use a stride of 1, so that this branch shrinks the map no more than the other."
        yield Proposal(title, [set_argument(convolution, name, "1")], 1.45, "stride")


def _wants_larger_maps(case: Case) -> bool:
    op = case.finding.op
    return op in ("add", "concat", "add_n") or "conv" in op or "pool" in op or "loss" in case.finding.details


def _padded(call: Node) -> Edit:
    kernel = call.fact.config["kernel_size"]
    kernel = kernel[0] if isinstance(kernel, tuple | list) else kernel
    return set_argument(
        call, "padding", str(int(kernel) // 2) if call.fact.framework == "torch" and is_size(kernel) else '"same"'
    )


def another_op(case: Case) -> Iterator[Proposal]:
    node, finding = case.node, case.finding
    function = node.operands[0] if node.call else None
    framework = next((tensor.framework for part in node.operands for tensor in tensors_in(part.fact)), None)
    join = {"torch": "cat", "tensorflow": "concat"}.get(framework or "", "concatenate")
    if function and node.op in _OTHER_JOINS and finding.kind is Kind.DIM_MISMATCH:
        if _end_in_a_short_batch(node) and (edit := renamed(function, join)):
            yield Proposal("join the batches end to end, since the last one is shorter.", [edit], 0.55, "join")
        elif (other := _OTHER_JOINS[node.op]) and not case.began_as_one and (edit := renamed(function, other)):
            yield Proposal(f"use `{other}`, to join them along the other axis.", [edit], 1.15, "join")
    scalars = finding.operands and all(operand.shape == () for operand in finding.operands)
    if function and node.op in _JOINS and scalars and (edit := renamed(function, "stack")):
        yield Proposal("stack the scalars, since they have no axis to join along.", [edit], 0.8, "stack")
    if isinstance(node.site, ast.BinOp) and isinstance(node.site.op, ast.Mult) and finding.kind is Kind.DIM_MISMATCH:
        left, right = node.operands
        if all(isinstance(part.fact, Tensor) for part in node.operands) and left.fact.rank == right.fact.rank == 2:
            text = f"{suffixed(left, '')} @ {suffixed(right, '')}"
            yield Proposal("use `@`, if a matrix product is meant.", [Edit(node, text)], 1.0, "matmul")


def _end_in_a_short_batch(join: Node) -> bool:
    shapes = [tensor.shape for operand in join.operands[1:2] for tensor in tensors_in(operand.fact)]
    if len(shapes) < 2 or not shapes[-1] or (join.op == "stack" and len(shapes[-1]) < 2 and len(shapes) == 2):
        return False
    *full, last = shapes
    rows = full[0][-1] if len(full[0]) > len(last) else full[0][0]  # `vstack` has made rows of the earlier ones
    return len(set(full)) == 1 and (last[0] or 0) < (rows or 0) and isinstance(last[0], Size) and bool(last[0].parents)


def pass_a_list(case: Case) -> Iterator[Proposal]:
    site = case.node.site
    if case.finding.details.get("separate_arguments") and isinstance(site, ast.Call):
        tensors = [node for node in tensor_arguments(case.node) if node.site in site.args]
        if len(tensors) > 1:
            first, last = tensors[0], tensors[-1]
            text = rewritten(case.node, {first.site: f"[{text_of(first)}", last.site: f"{text_of(last)}]"})
            yield Proposal("pass the tensors in one list.", [Edit(case.node, text)], 0.5, "list")


def flatten_before_dense(case: Case) -> Iterator[Proposal]:
    """A Keras model whose output still has the image's axes."""
    predictions = [operand for operand in case.finding.operands if operand.role == "prediction"]
    if not predictions or len(predictions[0].shape or ()) < 3 or case.finding.kind is Kind.DIM_MISMATCH:
        return
    for model in (node for node in case.ancestors if getattr(node.fact, "kind", "").endswith("Sequential")):
        layers = [node for node in arguments(model) if isinstance(node.fact, Layer) and node.call]
        dense = next((node for node in layers if node.fact.kind.endswith(".Dense")), None)
        is_recurrent = any("return_sequences" in node.fact.config for node in layers)
        holder = next((part for part in model.operands if dense in part.operands), None)
        if dense and holder and not is_recurrent and (edit := renamed(dense.operands[0], "Flatten")):
            text = rewritten(holder, {dense.site: f"{edit.text}(), {text_of(dense)}"})
            yield Proposal("flatten each sample before the dense layers.", [Edit(holder, text)], 0.9, "flatten")


PROPOSERS = (another_axis, keep_or_drop_the_reduced_axis, another_option, another_op, pass_a_list, flatten_before_dense)
