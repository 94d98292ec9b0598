"""pytest rewrites a module's `assert` statements as it imports it, so its code is not what its text compiles to.

To find a test's source, and to give its twin the same messages, pytest's own rewriter is run here too.
"""

from __future__ import annotations

import ast
import copy
import sys
from collections.abc import Sequence
from types import CodeType
from typing import Any

from tfdebug.core.silence import no_warnings

_REWRITER = "_pytest.assertion.rewrite"


def _names(code: CodeType) -> set[str]:
    names = {*code.co_names, *code.co_varnames}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names(constant)
    return names


def is_rewritten(code: CodeType) -> bool:
    """pytest's variables have names that nobody can type."""
    return _REWRITER in sys.modules and any(name.startswith("@py") for name in _names(code))


def mark_as_tap(call: ast.Call) -> None:
    """A tap returns its last argument, and has no place in an assertion's message."""
    vars(call)["is_tap"] = True


def _tapped_part(site: ast.expr) -> ast.expr | None:
    return site.args[-1] if isinstance(site, ast.Call) and vars(site).get("is_tap") else None


class _SeesThroughTaps:
    """Mixed into pytest's rewriter, whose visitors give an expression for a value, and the text that explains it."""

    def visit_Call(self: Any, call: ast.Call) -> tuple[ast.expr, str]:
        part = _tapped_part(call)
        if part is None:
            return super().visit_Call(call)  # type: ignore[misc, no-any-return]
        value, explanation = self.visit(part)
        if isinstance(part, ast.Compare) and vars(call).get("is_compared"):
            explanation = f"({explanation})"
        return self.assign(ast.copy_location(ast.Call(call.func, [*call.args[:-1], value], []), call)), explanation

    def visit_Compare(self: Any, comparison: ast.Compare) -> Any:
        for operand in (comparison.left, *comparison.comparators):
            vars(operand)["is_compared"] = True  # pytest puts a comparison in brackets here, if it can see it
        return super().visit_Compare(comparison)  # type: ignore[misc]


def as_pytest_compiles(statements: Sequence[ast.stmt], text: str, like: CodeType) -> list[ast.stmt]:
    """Rewritten copies of statements from the file with this text, after the imports that pytest adds."""
    rewriter_class = type("Rewriter", (_SeesThroughTaps, sys.modules[_REWRITER].AssertionRewriter), {})
    rewriter = rewriter_class(like.co_filename, None, text.encode())
    rewriter.enable_assertion_pass_hook = "_call_assertion_pass" in _names(like)
    module = copy.deepcopy(ast.Module(list(statements), []))
    with no_warnings():
        rewriter.run(module)
    return module.body
