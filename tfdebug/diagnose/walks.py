"""Walks a trace backwards: from an op to its operands, and from a size to its birth."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.sources import Source, contains
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.sizes import Size, axis_parents
from tfdebug.infer.symbols import Method
from tfdebug.libraries.families import Family, Formula, family_of
from tfdebug.rules import dtypes

MOST_ANCESTORS = 400
MOST_PIECES = 64


def ancestors(node: Node, through: Callable[[Node], bool] = lambda _: True) -> list[Node]:
    """The node and what it was computed from, nearest first."""
    found, seen = [node], {node}
    for current in found:
        for source in current.inputs[-MOST_PIECES:]:
            if source not in seen and len(found) < MOST_ANCESTORS and through(source):
                seen.add(source)
                found.append(source)
    return found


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


def taker_of(parents: Mapping[Node, Node], node: Node) -> Node | None:
    """The op or call that an expression is an argument of, perhaps inside a list or a shape."""
    parent = parents.get(node)
    while parent and not parent.op and not parent.call and not isinstance(parent.site, ast.BinOp | ast.Slice):
        parent = parents.get(parent)
    return parent if parent and (parent.op or parent.call) else None


def outermost(parents: Mapping[Node, Node], node: Node) -> Node:
    """The whole expression that a node is a part of."""
    while node in parents:
        node = parents[node]
    return node


def measure_of(parents: Mapping[Node, Node], tensor: Node) -> Node | None:
    """The `len(x)` or `x.shape[0]` that is all that is taken from a tensor."""
    parent = parents.get(tensor)
    if parent and getattr(parent.site, "attr", None) in ("shape", "size"):
        parent = parents.get(parent)
    is_measured = isinstance(tensor.fact, Tensor) and parent is not None and isinstance(parent.fact, Size)
    return parent if is_measured else None


def family_of_layer(layer: Fact) -> Family:
    """Of the op that calling it is."""
    return family_of(layer.kind.rpartition(".")[2]) if isinstance(layer, Layer) else Family.OTHER


def is_made_just_before(node: Node, value: Node) -> bool:
    return value.scope is node.scope and 0 < node.line - value.line <= 2


def callee_name(node: Node) -> str:
    """The op as the user called it."""
    if node.call:
        callee = node.operands[0]
        is_variable = isinstance(callee.fact, Layer) or not node.op
        if is_variable and not isinstance(callee.site, ast.Call):
            return callee.name
    return node.name if isinstance(node.site, ast.Subscript) or not node.op else node.op


def changes(size: Size) -> list[Size]:
    """One axis, from its birth to this size, at each op that changed it."""
    chain = [size]
    while parents := axis_parents(chain[-1]):
        if parents[0] == chain[-1]:
            chain.pop()
        chain.append(parents[0])
    return chain[::-1]


def last_to_change(node: Node, of: Callable[[Tensor], object]) -> Node:
    """Goes back through the ops that left a property of a tensor as it was. A layer counts as changing it."""
    while True:
        node = maker(node)
        if not isinstance(node.fact, Tensor) or (node.op and isinstance(node.operands[0].fact, Layer)):
            return node
        if Formula.PREDICT.names(node.op):
            return node
        sources = tensor_arguments(node) or _wholes(node)
        kept = [source for source in sources if not node.operands or of(source.fact) == of(node.fact)]
        if not kept:
            return node
        node = kept[0]


def last_to_compute(node: Node) -> Node:
    """Goes back through the ops that only moved a tensor's values."""
    while True:
        node = maker(node)
        sources = tensor_arguments(node) if node.family.keeps_values else _wholes(node)
        if not sources:
            return node
        column = _column_named(node)
        node = _before_other_columns(sources[0], column) if column else sources[0]


def _column_named(node: Node) -> str | None:
    """The one that is read or written, as in `table["name"]`."""
    key = node.operands[1].fact if isinstance(node.site, ast.Subscript) and len(node.operands) > 1 else None
    return key if isinstance(key, str) else None


def _before_other_columns(table: Node, column: str) -> Node:
    while (written := maker(table)).op == "setitem" and _column_named(written) not in (None, column):
        table = written.operands[0]
    return table


def _wholes(node: Node) -> list[Node]:
    """For a batch from a loader, a dataset or `fit`: the tensors that it may have been cut from, nearest first."""
    batch = node.fact
    if not isinstance(batch, Tensor) or node.op or (node.call and not node.scope.library):
        return []
    if node.operands and node.operands[0].fact is UNSEEN and node.operands[0].call:  # part of an unknown call's result
        return []
    behind = ancestors(node)[1:]
    tensors = [source for source in behind if isinstance(source.fact, Tensor) and is_seen(source)]
    if isinstance(node.site, ast.arg) and not any(isinstance(source.fact, Layer) for source in behind):
        # Without a model to tie them, any vector would pass for the source of another.
        tensors = [source for source in tensors if batch.rank > 1 or source.fact.shape == batch.shape]
    return [n for n in tensors if n.fact.shape[1:] == batch.shape[1:] and n.fact.dtype in (batch.dtype, None)]


def is_seen(node: Node) -> bool:
    """Whether a value was really made there, by a line of the user's that ran and still stands."""
    is_read = node.link is Link.OUTSIDE and not isinstance(node.site, ast.Call | ast.ListComp)
    return node.ran and not node.scope.library and not is_read and not node.scope.source.is_gone(node.site)


def is_only_read(node: Node) -> bool:
    """A size that is first seen where a variable is read was made somewhere else."""
    return node.link is Link.SAME and isinstance(getattr(node.site, "ctx", None), ast.Load)


def lists_columns(node: Node, table: Node) -> bool:
    """Whether it is the names of a table's columns, as `table.columns` is."""
    if not isinstance(node.site, ast.Attribute) or not isinstance(node.fact, Tensor) or node.fact.rank != 1:
        return False
    return isinstance(table.fact, Tensor) and table.fact.rank == 2 and node.fact.shape[0] is table.fact.shape[1]


def is_in_a_loop(node: Node) -> bool:
    return any(isinstance(outer, ast.For | ast.While) for outer in node.scope.source.ancestors(node.site))


def is_a_condition(node: Node) -> bool:
    return getattr(node.scope.source.parents.get(node.site), "test", None) is node.site


def is_in_an_index(source: Source, site: ast.AST) -> bool:
    return any(isinstance(outer, ast.Subscript) and contains(outer.slice, site) for outer in source.ancestors(site))


def assigned_name(node: Node) -> str | None:
    """The variable that an expression's value was put in."""
    parent = node.scope.source.parents.get(node.site)
    if isinstance(parent, ast.Assign | ast.AnnAssign) and parent.value is node.site:
        return node.scope.source.name(parent.targets[0] if isinstance(parent, ast.Assign) else parent.target)
    return None


def name_given(node: Node) -> str | None:
    """The one name that a value gets there: by an assignment, as a parameter, or as a part that is unpacked."""
    if isinstance(node.site, ast.arg) or (isinstance(node.site, ast.Name) and isinstance(node.site.ctx, ast.Store)):
        return node.name
    name = assigned_name(node)
    return name if name and "," not in name else None


def is_a_number(fact: Fact) -> bool:
    if isinstance(fact, Tensor):
        return fact.rank == 0 and dtypes.category(fact.dtype) is not None
    return isinstance(fact, int | float)
