"""Walks a trace backwards: from an operand to its expression, and from a size to its birth."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Finding, Kind, Operand, Shape
from tfdebug.infer.graph import Link, Node, Trace
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size, sizes_in, tensors_in
from tfdebug.infer.symbols import Method

MOST_ANCESTORS = 400
MOST_PIECES = 64
MOST_OPERANDS = 6


def ancestors(node: Node, through: Callable[[Node], bool] = lambda _: True) -> list[Node]:
    """The node and what it was computed from, nearest first."""
    found, seen = [node], {node}
    for current in found:
        for source in current.inputs[-MOST_PIECES:]:
            if source not in seen and len(found) < MOST_ANCESTORS and through(source):
                seen.add(source)
                found.append(source)
    return found


def trail(node: Node, size: Size) -> list[Node]:
    """The expressions that carried a size, or those that it was computed from, to the node."""
    family = {id(member) for member in size.lineage()}
    return ancestors(node, lambda source: any(id(held) in family for held in sizes_in(source.fact)))


def maker(node: Node) -> Node:
    """The expression that made a value, seen through variables, parameters and returns."""
    while node.link is Link.SAME:
        node = node.inputs[0]
    return node


def arguments(node: Node) -> Iterator[Node]:
    """An op's operands as a reader sees them: a method's object, and each item of a written list."""
    for operand in node.operands:
        is_method = isinstance(operand.fact, Method) and operand.operands
        if is_method or isinstance(operand.site, ast.Tuple | ast.List | ast.Dict | ast.Slice):
            yield from arguments(operand)
        else:
            yield operand


def tensor_arguments(node: Node) -> list[Node]:
    return [operand for operand in arguments(node) if isinstance(operand.fact, Tensor)]


def creates(call: Node) -> bool:
    """Whether a call makes a tensor out of nothing but numbers, and perhaps a random key."""
    tensors = [operand.fact for operand in tensor_arguments(call)]
    return all(t.dtype is None or t.dtype.startswith("key") or (t.dtype, t.shape) == ("uint32", (2,)) for t in tensors)


def item_of(node: Node, key: object) -> Node | None:
    """The expression that gave one item of a list or a dict."""
    made = maker(node)
    if not isinstance(made.fact, list | tuple | dict) or made.op:
        return None
    if isinstance(made.fact, dict):
        values = made.inputs[1::2] if isinstance(made.site, ast.Dict) else made.inputs
        return dict(zip(made.fact, values, strict=False)).get(key) if len(values) == len(made.fact) else None
    while isinstance(made.site, ast.Call) and made.inputs and isinstance(made.inputs[0].fact, Method):  # `append`
        if key == len(made.fact) - 1:
            return made.inputs[-1]
        made = maker(made.inputs[0].inputs[0])
    is_whole = isinstance(made.fact, list | tuple) and len(made.inputs) == len(made.fact)
    return made.inputs[key] if is_whole and isinstance(key, int) and key < len(made.inputs) else None


def callee_name(node: Node) -> str:
    """The op as the user called it."""
    if node.call:
        callee = node.operands[0]
        is_variable = isinstance(callee.fact, Layer) or not node.op
        if is_variable and not isinstance(callee.site, ast.Call):
            return callee.name
    return node.name if isinstance(node.site, ast.Subscript) or not node.op else node.op


def axis_parent(size: Size) -> Size | None:
    return next(iter(axis_parents(size)), None)


def axis_parents(size: Size) -> list[Size]:
    """The axes of operands that this one was computed from."""
    operands = (operand.fact for operand in size.node.inputs) if size.node else ()
    axes = {id(axis) for fact in operands for tensor in tensors_in(fact) for axis in tensor.shape}
    return [parent for parent in size.parents if id(parent) in axes]


def changes(size: Size) -> list[Size]:
    """One axis, from its birth to this size, at each op that changed it."""
    chain = [size]
    while (parent := axis_parent(chain[-1])) is not None:
        if parent == chain[-1]:
            chain.pop()
        chain.append(parent)
    return chain[::-1]


def is_seen(node: Node) -> bool:
    """Whether a value was really made there, in the user's code, and was not just first read there."""
    is_read = node.link is Link.OUTSIDE and not isinstance(node.site, ast.Call | ast.ListComp)
    return not node.scope.library and not is_read


def wholes(node: Node) -> list[Node]:
    """For a batch from a loader, a dataset or `fit`: the tensors that it may have been cut from, nearest first."""
    batch = node.fact
    if node.link not in (Link.PART, Link.OUTSIDE) or not isinstance(batch, Tensor) or isinstance(node.site, ast.Call):
        return []
    sizes = {id(size) for size in batch.shape}
    tensors = (n for n in ancestors(node)[1:] if isinstance(n.fact, Tensor) and n.link in (Link.EXPRESSION, Link.SAME))
    alike = (n for n in tensors if n.fact.rank == batch.rank and n.fact.shape[1:] == batch.shape[1:])
    return [n for n in alike if any(id(size) in sizes for size in n.fact.shape[1:]) or n.fact.dtype == batch.dtype]


def assigned_name(node: Node) -> str | None:
    """The variable that an expression's value was put in."""
    parent = node.scope.source.parents.get(node.site)
    if isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value is node.site:
        return node.scope.source.name(parent.targets[0] if isinstance(parent, ast.Assign) else parent.target)
    return None


@dataclass(frozen=True)
class Clash:
    """A size that does not fit, and the size that would."""

    operand: Operand
    size: Size
    wanted: int | None


@dataclass(eq=False)
class Case:
    """A finding, with the op that it is about."""

    trace: Trace
    finding: Finding
    node: Node

    @cached_property
    def ancestors(self) -> list[Node]:
        return ancestors(self.node)

    def expression(self, operand: Operand) -> Node | None:
        """The argument that is or holds an operand."""
        pieces = list(arguments(self.node))[: MOST_PIECES * 4]
        named = [piece for piece in pieces if operand.name == piece.name]
        for piece in pieces:
            if key := re.fullmatch(rf"{re.escape(piece.name)}\[(?:(\d+)|'(.*)')\]", operand.name):
                named += filter(None, [item_of(piece, int(key[1]) if key[1] else key[2])])
        named += [piece for piece in pieces if operand.name.startswith((f"{piece.name}[", f"{piece.name}."))]
        sizes = {id(member) for size in operand.shape or () if isinstance(size, Size) for member in size.lineage()}
        shared = {piece: sum(id(size) in sizes for size in sizes_in(piece.fact)) for piece in pieces}
        holders = sorted(filter(shared.get, pieces), key=lambda piece: (is_size(piece.fact), -shared[piece]))
        if operand.role in ("prediction", "expected", "weight"):
            holders = [piece for piece in pieces if isinstance(piece.fact, Layer)] + holders
        return next(iter(named + holders), None)

    @cached_property
    def changed_operand(self) -> tuple[Operand, Shape] | None:
        """Where the op ran before: the one operand whose shape has changed since, and the shape that it had."""
        node = self.node
        runs = (n for n in reversed(self.trace.nodes[: node.id]) if n.site is node.site and n.op and n.ran)
        before = next((run for run in runs if not run.verdict), None)
        if not before or self.finding.severity != "error":
            return None
        shapes = {argument.site: argument.fact.shape for argument in tensor_arguments(before)}
        now = ((operand, self.expression(operand)) for operand in self.finding.operands[:MOST_OPERANDS])
        changed = [
            (operand, shapes[argument.site])
            for operand, argument in now
            if argument and argument.site in shapes and operand.shape == argument.fact.shape != shapes[argument.site]
        ]
        return changed[0] if len(changed) == 1 else None

    @cached_property
    def short_batch(self) -> Operand | None:
        """The operand that has fewer samples than when the op last ran. It is the other one that is at fault."""
        operand, before = self.changed_operand or (None, ())
        now = operand and operand.shape
        return operand if now and before and now[1:] == before[1:] and (now[0] or 0) < (before[0] or 0) else None

    @cached_property
    def counts_positions(self) -> bool:
        """Whether an embedding was looked up at 0, 1, 2 and so on."""
        is_lookup = self.finding.op == "embedding" and "high" in self.finding.details
        return is_lookup and any(maker(node).op in ("arange", "range") for node in tensor_arguments(self.node))

    @cached_property
    def began_as_one(self) -> bool:
        """Whether the same axis of two operands was once one size. If so, it was meant to stay equal."""
        chains = [(clash.operand, changes(clash.size)) for clash in self.clashes if clash.operand.role != "weight"]
        return any(
            first is not second and chain[0] is other[0] and chain[-1] != other[-1]
            for (first, chain), (second, other) in itertools.combinations(chains, 2)
        )

    @cached_property
    def clashes(self) -> list[Clash]:
        finding = self.finding
        operands = finding.operands[:MOST_OPERANDS]
        found: list[tuple[Operand, int | None, Any]]
        if finding.kind is Kind.SIZE_MISMATCH and len(operands) == 2:
            given, asked = operands
            sizes = (given.shape or ())[None in (asked.shape or ())[:1] and len(given.shape or ()) > 1 :]
            found = [(given, size, None) for size in sizes[::-1] if size not in (asked.shape or ())]
        elif "high" in finding.details:
            axes = [(o, o.shape[axis]) for o in operands if o.shape and o.role != "indices" for axis in o.axes]
            found = [(o, size, finding.details["high"] + 1) for o, size in axes if size == finding.details["size"]]
        else:
            found = list(_unequal_sizes(operands)) if finding.kind in (Kind.DIM_MISMATCH, Kind.SILENT_BROADCAST) else []
        return [Clash(operand, size, wanted) for operand, size, wanted in found if isinstance(size, Size) and size.node]


def _unequal_sizes(operands: list[Operand]) -> Iterator[tuple[Operand, int | None, Any]]:
    offending = [(operand, [operand.shape[axis] for axis in operand.axes]) for operand in operands if operand.shape]
    for operand, sizes in offending:
        others = [other for owner, other in offending if owner is not operand and len(other) == len(sizes)]
        for position, size in enumerate(sizes):
            yield operand, size, next((other[position] for other in others if other[position] != size), None)
