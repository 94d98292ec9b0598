"""An edit replaces one expression's text, and leaves the user's comments and layout as they are."""

from __future__ import annotations

import ast
import difflib
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tfdebug.core.facts import Fact
from tfdebug.core.report import Fix
from tfdebug.core.sources import Source, end, start
from tfdebug.infer import semantics
from tfdebug.infer.graph import Node, Trace
from tfdebug.infer.interpreter import split_arguments
from tfdebug.infer.symbols import Symbol

_BINDS_TIGHTLY = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.ListComp)


class Edit(NamedTuple):
    node: Node
    text: str

    @property
    def is_editable(self) -> bool:
        site = self.node.site
        is_value = isinstance(site, ast.expr) and not isinstance(getattr(site, "ctx", None), ast.Store)
        return is_value and not self.node.scope.library and self.text != text_of(self.node)


@dataclass
class Proposal:
    title: str
    """What to do, and when that is right. It follows "On line 7, "."""
    edits: Sequence[Edit]
    cost: float
    idea: str
    """Proposals with the same idea differ only in where they put it, so one of them is enough."""
    assume: tuple[Node, Callable[[Fact], Fact]] | None = None
    """What the edit does to an operand, where a replay cannot work that out: a change of values, or an assignment."""


def text_of(node: Node) -> str:
    return node.scope.source.segment(node.site)


def suffixed(node: Node, suffix: str) -> str:
    text = text_of(node)
    return f"{text}{suffix}" if isinstance(node.site, _BINDS_TIGHTLY) else f"({text}){suffix}"


def rewritten(node: Node, parts: Mapping[ast.AST, str]) -> str:
    """The node's text, with some of its sub-expressions replaced."""
    return _spliced(text_of(node).split("\n"), parts, start(node.site))


def _spliced(lines: Sequence[str], parts: Mapping[ast.AST, str], origin: tuple[int, int] = (1, 0)) -> str:
    data = "\n".join(lines).encode()

    def offset(position: tuple[int, int]) -> int:
        row = position[0] - origin[0]
        return sum(len(line.encode()) + 1 for line in lines[:row]) + position[1] - (0 if row else origin[1])

    for site in sorted(parts, key=start, reverse=True):
        data = data[: offset(start(site))] + parts[site].encode() + data[offset(end(site)) :]
    return data.decode()


def parameter_names(call: Node) -> list[str]:
    """The parameters that a call's own arguments go to, as far as its table row or its class names them."""
    callee = call.operands[0].fact if call.call else None
    if isinstance(callee, Symbol) and isinstance(cls := callee.target(), type) and hasattr(call.fact, "config"):
        try:
            return list(semantics.constructor_signature(cls).parameters)
        except (TypeError, ValueError):
            return []
    if not (found := semantics.callee_op(callee)):
        return []
    parameters = list(inspect.signature(found[1].rule).parameters.values())[len(found[2]) :]
    return [f"*{p.name}" if p.kind is p.VAR_POSITIONAL else p.name for p in parameters]


def named_arguments(call: Node) -> dict[str, Node]:
    if not call.call:
        return {}
    args, kwargs = split_arguments(call.call, call.operands)
    names = parameter_names(call)
    names = names[: next((position for position, name in enumerate(names) if name[0] == "*"), None)]
    return dict(zip(names, args, strict=False)) | kwargs


def set_argument(call: Node, name: str, value: str) -> Edit:
    if given := named_arguments(call).get(name):
        return Edit(given, value)
    assert isinstance(call.site, ast.Call)
    last = max([*call.site.args, *call.site.keywords], key=end, default=None)
    text = text_of(call)
    if last is None:
        return Edit(call, f"{text[:-1]}{name}={value})")
    if isinstance(last, ast.keyword) or not text[:-1].rstrip(", \n").endswith(")") or isinstance(last, _BINDS_TIGHTLY):
        return Edit(call, rewritten(call, {last: f"{call.scope.source.segment(last)}, {name}={value}"}))
    return Edit(call, f"{text[:-1].rstrip(', ')}, {name}={value})")  # the last argument may be in brackets of its own


def renamed(function: Node, name: str) -> Edit | None:
    """The same module's function or class of another name, if the code reaches it through its module."""
    if not isinstance(function.site, ast.Attribute):
        return None
    return Edit(function, text_of(function).removesuffix(function.site.attr) + name)


def without_item(container: Node, item: ast.expr) -> Edit:
    """A list or a call without one of its items, and without the line that it had to itself."""
    text = rewritten(container, {item: "\0"})
    for pattern in (r"\n[ \t]*\0,?[ \t]*(?=\n)", r",\s*\0", r"\0,?\s*"):
        if re.search(pattern, text):
            return Edit(container, re.sub(pattern, "", text))
    raise AssertionError(text)


def to_fix(trace: Trace, proposal: Proposal, *, checked: bool) -> Fix | None:
    first = proposal.edits[0].node
    by_source: dict[Source, dict[ast.AST, str]] = {}
    for edit in proposal.edits:
        by_source.setdefault(edit.node.scope.source, {})[edit.node.site] = edit.text
    diff: list[str] = []
    cell = None
    for source, parts in by_source.items():
        new = _spliced(source.lines, parts).split("\n")
        changes = [
            op for op in difflib.SequenceMatcher(None, source.lines, new, False).get_opcodes() if op[0] != "equal"
        ]
        for _, first_old, last_old, first_new, last_new in changes:
            diff += [f"- {line}" for line in source.lines[first_old:last_old]]
            diff += [f"+ {line}" for line in new[first_new:last_new]]
        if source is trace.sources.current and len(by_source) == 1 and source.raw is not None:
            cell = _repaired_cell(source, new, changes)
    at = trace.location(first)
    return Fix(f"{'In' if at.file else 'On'} {at}, {proposal.title}", checked, cell, diff, at) if diff else None


def _repaired_cell(source: Source, new: Sequence[str], changes: Sequence[tuple[str, int, int, int, int]]) -> str | None:
    """The editor's lines may be indented, or start with a magic, where Python's do not."""
    lines = re.split(r"\r\n|\r|\n", source.raw or "")
    for _, first_old, last_old, first_new, last_new in reversed(changes):
        row = first_old + source.offset
        prefix, found, _ = lines[row].rpartition(source.lines[first_old].rstrip()) if row < len(lines) else ("", "", "")
        if not found:
            return None
        lines[row : last_old + source.offset] = [prefix + line for line in new[first_new:last_new]]
    return "\n".join(lines)
