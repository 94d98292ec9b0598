"""Where a plain integer in the user's code becomes the size of a tensor or a layer."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfdebug.core.facts import Layer, Tensor
from tfdebug.diagnose.walks import ancestors, arguments, maker, trail
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.sizes import Size, sizes_in
from tfdebug.infer.symbols import Method


class Entry(NamedTuple):
    call: Node
    """The call that made a tensor or layer of that size."""
    number: Node
    """Its argument that holds the size."""

    def chain(self) -> list[Node]:
        """The expressions that passed the number along, from the argument back to where it was written."""
        size = self.number.fact

        def is_plain_holder(node: Node) -> bool:
            return not isinstance(node.fact, Tensor | Layer | Method) and any(s is size for s in sizes_in(node.fact))

        return [node for node in ancestors(self.number, is_plain_holder) if node.fact is size]


def entries(node: Node, size: Size, became: Size | None = None) -> list[Entry]:
    """Nearest first. `became` is the size that the node has, where that was computed from `size`."""
    found = []
    for call in trail(node, size if became is None else became):
        if call.link is Link.EXPRESSION and call.call and (isinstance(call.fact, Tensor | Layer) or call is node):
            found += [Entry(call, number) for number in _numbers(call) if number.fact is size]
    return found


def _numbers(call: Node) -> list[Node]:
    """Its arguments, and the items of a shape that was put in a variable first."""
    direct = list(arguments(call))
    shapes = [maker(part) for part in direct if isinstance(maker(part).site, ast.Tuple | ast.List)]
    return direct + [item for shape in shapes for item in shape.inputs]
