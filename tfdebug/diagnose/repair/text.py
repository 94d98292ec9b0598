"""An edit replaces the text of an expression or two, and leaves the user's comments and layout as they are."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tfdebug.core.bindings import blocks
from tfdebug.core.sources import Position, Source, contains, end, start
from tfdebug.infer.graph import Node

IS_THE_KNOWN_WAY = "is the known way out"
THE_KNOWN_WAY = {"asked for": 1.0, IS_THE_KNOWN_WAY: 1.0}
"""The traits of an edit that is made for this very failure, and does not merely fit it."""

LEFT_OUT = "pass"
"""The new text of a whole statement that is taken out."""

_BINDS_TIGHTLY = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.ListComp, ast.Constant)


class Change(NamedTuple):
    node: Node
    text: str
    meaning: str | None = None
    """An expression with the same effect, where the text is not one. Empty where the edit's `rebinds` say all."""


@dataclass(eq=False)
class Edit:
    kind: str
    """What sort of slip it undoes. Each kind has its own weight in the cost."""
    title: str
    """What to do. It follows "On line 7, "."""
    changes: Sequence[Change] = ()
    traits: dict[str, float] = field(default_factory=dict)
    """What else is known of it before a replay, as features of the cost."""
    rebinds: Mapping[Node, Node] = field(default_factory=dict)
    """Reads of a variable that would get another node's value."""
    assumes: Mapping[Node, str] = field(default_factory=dict)
    """Code for what other nodes would then give, as a parameter's default does once an argument is passed for it."""
    brings: Mapping[str, Node] = field(default_factory=dict)
    """What code in its text stands for, where the program reads that nowhere."""
    revalue: Callable[[Any], Any] | None = None
    """What it does to the numbers in its tensor, where no rule follows that."""
    group: object = None
    """Edits of one group are ways to write one thing, and the first that works stands for them."""
    means: object = None
    """Edits with equal means that give equal shapes do the same thing. Without it, that goes by the kind."""
    slip: object = None
    """Equal for the edits that undo one slip at several places of a line. Those are also tried together."""
    certain: bool = True
    """False where its meaning rests on a guess, so that no replay can check it."""
    at: Node | None = None
    """Where it is, if that is not where its first change starts."""
    costly_traits: Callable[[], dict[str, float]] = dict
    """More `traits`, which are worked out only if it mends the op at fault."""

    @property
    def node(self) -> Node:
        return self.at or self.changes[0].node


def past_the_failure(failed: Node, kind: str, title: str, change: Change, at: Node | None = None) -> Edit:
    """The known way out, where what failed is then no longer asked. Only what follows from the change is replayed."""
    return Edit(kind, title, [change], dict(THE_KNOWN_WAY), assumes={failed: "None"}, at=at)


def overlap(first: Edit, second: Edit) -> bool:
    """Whether both rewrite some of the same text, and so cannot be made together."""
    for one, other in itertools.product(first.changes, second.changes):
        a, b = one.node.site, other.node.site
        if one.node.scope.source is other.node.scope.source and start(a) < end(b) and start(b) < end(a):
            return True
    return False


def together(first: Edit, second: Edit) -> list[Edit]:
    """Two steps that each follow one expression become a chain. No edits, where they overlap in any other way."""
    if not overlap(first, second):
        return [first, second]
    (one, *more), (other, *others) = first.changes, second.changes
    start_of_both = tight(one.node)
    if more or others or one.node.site is not other.node.site or one.meaning or other.meaning:
        return []
    if not one.text.startswith(start_of_both) or not other.text.startswith(start_of_both):
        return []
    chain = Change(one.node, one.text + other.text.removeprefix(start_of_both))
    return [replace(first, title=f"{first.title} Then {second.title}", changes=[chain])]


def is_value(node: Node) -> bool:
    """Whether it is an expression that is read, and so can be replaced by another."""
    return isinstance(node.site, ast.expr) and not isinstance(getattr(node.site, "ctx", None), ast.Store)


def is_an_index(node: Node) -> bool:
    parent = node.scope.source.parents.get(node.site)
    return isinstance(parent, ast.Subscript) and parent.slice is node.site


def text_of(node: Node) -> str:
    return node.scope.source.segment(node.site)


def with_operands(node: Node) -> list[Node]:
    """The node and all its sub-expressions."""
    found = [node]
    for part in found:
        found += part.operands
    return found


def tight(node: Node) -> str:
    """Its text, in brackets if a dot or an operator could not follow it."""
    text = text_of(node)
    return text if isinstance(node.site, _BINDS_TIGHTLY) or is_bracketed(node) else f"({text})"


def is_bracketed(node: Node) -> bool:
    return isinstance(node.site, ast.Tuple | ast.GeneratorExp) and text_of(node).startswith("(")


def in_place_of(node: Node, code: str) -> str:
    """Code with an operator in it, in brackets where what is around the node would take it apart."""
    parent = node.scope.source.parents.get(node.site)
    is_owner = isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node.site
    needs_brackets = is_owner or isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Starred)
    return f"({code})" if needs_brackets and isinstance(node.site, _BINDS_TIGHTLY) else code


def moved(part: Node, into: Node) -> str:
    """One expression's text, fit to stand in another's place."""
    return text_of(part) if isinstance(part.site, _BINDS_TIGHTLY) else in_place_of(into, text_of(part))


def rewritten(node: Node, parts: Mapping[ast.AST, str]) -> str:
    """The node's text, with some of its sub-expressions replaced."""
    return spliced(text_of(node).split("\n"), parts, start(node.site))


def would_assign_to_itself(node: Node, name: str) -> bool:
    """`table.columns = table.columns` gets past any failure."""
    source = node.scope.source
    match source.statement(node.site):
        case ast.Assign([target], value) if contains(value, node.site) and name in source.segment(target):
            return source.segment(target) == rewritten(replace(node, site=value), {node.site: name})
    return False


def spliced(lines: Sequence[str], parts: Mapping[ast.AST, str], origin: Position = (1, 0)) -> str:
    data = "\n".join(lines).encode()

    def offset(position: Position) -> int:
        row = position[0] - origin[0]
        return sum(len(line.encode()) + 1 for line in lines[:row]) + position[1] - (0 if row else origin[1])

    for site in sorted(parts, key=start, reverse=True):
        data = data[: offset(start(site))] + parts[site].encode() + data[offset(end(site)) :]
    return data.decode()


def with_argument(call: Node, argument: str) -> str:
    """A call with one more argument at its end."""
    text = text_of(call)
    inside = text[:-1].rstrip()
    if inside.endswith("("):
        return f"{inside}{argument})"
    assert isinstance(call.site, ast.Call)
    if "#" in inside.rpartition("\n")[2]:
        last = max([*call.site.args, *call.site.keywords], key=end)
        return rewritten(call, {last: f"{call.scope.source.segment(last)}, {argument}"})
    return f"{inside.removesuffix(',')}, {argument}{',' * inside.endswith(',')}{text[len(inside) :]}"


def without_item(container: Node, item: ast.AST) -> str:
    """A list or a call without one of its items, and without the line that it had to itself."""
    text = rewritten(container, {item: "\0"})
    for pattern in (r"\n[ \t]*\0,?[ \t]*(?=\n)", r",\s*\0"):
        if re.search(pattern, text):
            return re.sub(pattern, "", text)
    return re.sub(r"\0,?\s*", "", text)


def statement_before(source: Source, statement: ast.AST) -> ast.stmt | None:
    """In the same block."""
    outer = source.parents[statement]
    for block in (*blocks(outer), getattr(outer, "body", [])):
        if isinstance(block, list) and isinstance(statement, ast.stmt) and statement in block[1:]:
            before: ast.stmt = block[block.index(statement) - 1]
            return before
    return None


def separator_before(node: Node, *, in_a_list: bool) -> str:
    """What goes between a new item or statement and this one: a new line if this one starts its own."""
    line, column = start(node.site)
    before = node.scope.source.lines[line - 1].encode()[:column].decode()
    if before.strip():
        return ", " if in_a_list else "; "
    return f"{',' * in_a_list}\n{before}"
