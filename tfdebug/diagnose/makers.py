"""For each operand of a finding, the expression that gave it the property at fault: its rank, dtype or values."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind, Operand, format_shape
from tfdebug.diagnose.sizes_in_code import entries
from tfdebug.diagnose.walks import MOST_OPERANDS, Case, ancestors, is_seen, maker, tensor_arguments, wholes
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import Size


def makers(case: Case) -> Iterator[tuple[Node, str]]:
    """Each comes with a clause that says what happens there."""
    operands = case.finding.operands[:MOST_OPERANDS]
    if "high" in case.finding.details:
        operands = [operand for operand in operands if operand.role in ("indices", "target")]
    if case.finding.kind is Kind.ACTIVATION_MISMATCH:
        operands = [operand for operand in operands if operand.role != "target"]
    if (position := case.finding.details.get("operand")) is not None and position < len(operands):
        operands = [operands[position]]
    told: set[object] = set()
    for operand in operands:
        node = case.expression(operand)
        found = _maker(case, operand, node) if node else None
        if found and is_seen(found[0]) and found[0].place not in told and found[0] is not case.node:
            told.add(found[0].place)
            yield found


def _maker(case: Case, operand: Operand, node: Node) -> tuple[Node, str] | None:
    name, kind = f"`{operand.name}`", case.finding.kind
    if operand.shape is None:
        return maker(node), f"{name} becomes `None`"
    if not isinstance(node.fact, Tensor):
        found = _maker_inside(operand, node)
        return (found, f"{name} gets its shape {format_shape(operand.shape)}") if found else None
    if "high" in case.finding.details:
        made = _last_to_change(node, lambda _: None, arithmetic=True, column=case.finding.details.get("axis") or 0)
        return made, f"{name} gets its values"
    if kind is Kind.DTYPE_MISMATCH:
        return _last_to_change(node, lambda tensor: tensor.dtype), f"{name} becomes {operand.dtype}"
    if kind is Kind.DEVICE_MISMATCH:
        return _last_to_change(node, lambda tensor: tensor.device), f"{name} is put on {operand.device}"
    if kind is Kind.ACTIVATION_MISMATCH:
        return _last_to_change(node, lambda tensor: tensor.activation), f"{name} gets its last activation"
    if kind is Kind.BAD_ARGUMENT:
        return None
    if kind in (Kind.RANK_MISMATCH, Kind.AXIS_OUT_OF_RANGE):
        rank = node.fact.rank
        what = "becomes a scalar" if not rank else "gets its one axis" if rank == 1 else f"gets its {rank} axes"
        return _last_to_change(node, lambda tensor: tensor.rank), f"{name} {what}"
    return _last_to_change(node, lambda tensor: tensor.shape), f"{name} gets its shape"


def _maker_inside(operand: Operand, holder: Node) -> Node | None:
    """For an operand that is part of a model or of a list."""
    if not isinstance(holder.fact, Layer):
        return next((source for source in ancestors(holder) if isinstance(source.fact, Tensor) and source.op), None)
    if operand.role == "expected":
        return next((source for source in ancestors(holder) if source.op == "Input"), None)
    sizes = [size for size in operand.shape or () if isinstance(size, Size) and operand.role != "weight"]
    calls = (entry.call for size in sizes[::-1] for entry in entries(holder, size))
    return next((call for call in calls if isinstance(call.fact, Layer)), None)


def _last_to_change(node: Node, of: Callable[[Tensor], object], *, arithmetic: bool = False, column: int = 0) -> Node:
    """Goes back through the ops that left a property of a tensor as it was. A layer counts as changing it."""
    while True:
        node = maker(node)
        is_layers = bool(node.operands) and isinstance(node.operands[0].fact, Layer)
        if (is_layers and node.op) or (arithmetic and isinstance(node.site, ast.BinOp | ast.AugAssign)):
            return node
        sources = [source for source in wholes(node) or tensor_arguments(node) if is_seen(maker(source))]
        sources = [source for source in sources if of(source.fact) == of(node.fact) or source in wholes(node)]
        if not sources or not isinstance(maker(sources[0]).fact, Tensor):
            return node
        node = sources[min(column, len(sources) - 1) if node.op in ("stack", "column_stack") else 0]
