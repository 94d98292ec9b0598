"""A loop's body is compiled twice, but a `SyntaxWarning` in it must show once. So the tapped copy is hushed.

The compiler warns of a literal in the wrong place, as in `x is 1`. It does not look into `1 if True else None`.
"""

from __future__ import annotations

import ast
import copy
from typing import TypeVar

from tfdebug.core.sources import Definition

Site = TypeVar("Site", bound=ast.AST)

_DISPLAYS = (ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.JoinedStr)
_FOLDED = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.Tuple, ast.Subscript, ast.unaryop, ast.operator, ast.Load)


def is_constant(site: ast.expr) -> bool:
    """Whether the compiler works it out."""
    return all(isinstance(part, _FOLDED) for part in ast.walk(site))


def _is_literal(site: ast.expr) -> bool:
    return isinstance(site, (*_DISPLAYS, ast.Tuple, ast.Lambda)) or is_constant(site)


def _is_singleton(site: ast.expr) -> bool:
    return isinstance(site, ast.Constant) and any(site.value is value for value in (None, True, False, ...))


def _cannot_take(literal: ast.expr, index: ast.expr) -> bool:
    if isinstance(literal, ast.Dict | ast.DictComp):
        return False
    is_text = isinstance(literal, ast.Constant) and isinstance(literal.value, str | bytes)
    if not is_text and not isinstance(literal, ast.List | ast.Tuple | ast.ListComp | ast.JoinedStr):
        return True
    number = index.operand if isinstance(index, ast.UnaryOp) else index
    return _is_literal(index) and not (isinstance(number, ast.Constant) and isinstance(number.value, int))


def _suspects(site: ast.AST) -> list[ast.expr]:
    """The parts of a node that the compiler may warn of."""
    match site:
        case ast.Compare(ops=ops) if any(isinstance(op, ast.Is | ast.IsNot) for op in ops):
            return [part for part in (site.left, *site.comparators) if _is_literal(part) and not _is_singleton(part)]
        case ast.Assert(test=ast.Tuple() as test):
            return [test]
        case ast.Call(func=callee) if _is_literal(callee) and not isinstance(callee, ast.Lambda):
            return [callee]
        case ast.Subscript(value=value, slice=index) if _is_literal(value) and _cannot_take(value, index):
            return [value]
    return []


def _may_warn(tree: ast.AST) -> bool:
    return any(_suspects(site) for site in ast.walk(tree))


def can_be_hushed(tree: ast.AST) -> bool:
    """Not where it would change a function, which must keep the very code that its text compiles to."""
    return not any(isinstance(site, Definition) and _may_warn(site) for site in ast.walk(tree))


def hushed(tree: Site) -> Site:
    if not _may_warn(tree):
        return tree
    tree = copy.deepcopy(tree)
    for site in list(ast.walk(tree)):
        hidden = {part: _hidden(part) for part in _suspects(site)}
        if not hidden:
            continue
        for name, value in ast.iter_fields(site):
            if isinstance(value, list):
                setattr(site, name, [hidden.get(part, part) for part in value])
            else:
                setattr(site, name, hidden.get(value, value))
    return tree


def _hidden(literal: ast.expr) -> ast.expr:
    always, unreached = (ast.copy_location(ast.Constant(value), literal) for value in (True, None))
    return ast.copy_location(ast.IfExp(always, literal, unreached), literal)
