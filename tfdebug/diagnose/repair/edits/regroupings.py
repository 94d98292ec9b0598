"""A bracket is in the wrong place, so two steps are taken in the wrong order."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Change, Edit, in_place_of, is_value, moved, rewritten, tight
from tfdebug.diagnose.walks import tensor_arguments
from tfdebug.infer.graph import Node

_BRACKETED_NAME = re.compile(r"(?<![\w)\]])\((\w+)\)")
_OPERATORS = (ast.BinOp, ast.Compare)


def other_nesting(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`(a - b).mean(0)` for `a - b.mean(0)`, or `f(g(x))` for `g(f(x))`."""
    if not node.op or not is_value(node):
        return
    for inner in tensor_arguments(node):
        for given in tensor_arguments(inner) if inner.op else ():
            if not _is_next_to(node, inner, given):
                continue
            first = _BRACKETED_NAME.sub(r"\1", rewritten(node, {inner.site: moved(given, inner)}))
            code = rewritten(inner, {given.site: in_place_of(given, first) if _has_operator(node) else first})
            traits = {
                "moves an operator inwards": float(_has_operator(node) and not _has_operator(inner)),
                "moves an operator outwards": float(_has_operator(inner) and not _has_operator(node)),
            }
            change = Change(node, in_place_of(node, code) if _has_operator(inner) else code)
            yield Edit("other nesting", f"move the brackets: `{code}`.", [change], traits)


def method_of_the_argument(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`show(image).permute(1, 2, 0)`, where the call fails before its method is reached."""
    source = node.scope.source
    call = source.parents.get(node.site)
    method = source.parents.get(call) if isinstance(call, ast.Call) and node.site in call.args else None
    outer = source.parents.get(method) if isinstance(method, ast.Attribute) else None
    if not isinstance(node.fact, Tensor) or not call or not isinstance(outer, ast.Call) or outer.func is not method:
        return
    runs = [run for run in case.graph.runs.get(outer, ()) if run.scope is node.scope and run.id > node.id]
    if any(run.ran for run in runs) or not source.segment(outer).startswith(source.segment(call)):
        return
    first = tight(node) + source.segment(outer).removeprefix(source.segment(call))
    code = rewritten(replace(node, site=call), {node.site: first})
    assumed = dict.fromkeys(case.graph.runs[node.site], first) | dict.fromkeys(runs, source.segment(call))
    change = Change(replace(node, site=outer), code, "")
    yield Edit("method of the argument", f"move the brackets: `{code}`.", [change], assumes=assumed, at=node)


def _has_operator(node: Node) -> bool:
    return isinstance(node.site, _OPERATORS)


def _is_next_to(outer: Node, inner: Node, given: Node) -> bool:
    """Brackets can only gather operands that stand side by side. An index is not moved, since no bracket does that."""
    if isinstance(outer.site, ast.Subscript) or isinstance(inner.site, ast.Subscript):
        return False
    if any(len(tensor_arguments(step)) > 1 for step in (outer, inner) if not _has_operator(step)):
        return False
    if _has_operator(outer) and _has_operator(inner):
        return given is inner.operands[-1 if inner is outer.operands[0] else 0]
    return True


EDITS = (other_nesting, method_of_the_argument)
