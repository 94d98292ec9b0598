"""Which parameter each argument of a call goes to."""

from __future__ import annotations

import ast
import inspect
from functools import lru_cache

from tfdebug.core.facts import Fact
from tfdebug.infer import semantics
from tfdebug.infer.graph import Node
from tfdebug.infer.symbols import Symbol
from tfdebug.libraries import registry

_signature = lru_cache(maxsize=1024)(inspect.signature)


def parameter_names(call: Node) -> list[str]:
    return parameters_of(call.operands[0].fact) if call.call else []


def parameters_of(callee: Fact) -> list[str]:
    """The parameters that a call's own arguments go to, as far as a layer's class or a table row names them."""
    return [f"*{p.name}" if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) else p.name for p in _parameters(callee)]


def is_optional(call: Node, name: str) -> bool:
    return any(p.name == name and p.default is not p.empty for p in _parameters(call.operands[0].fact))


def _parameters(callee: Fact) -> list[inspect.Parameter]:
    cls = callee.target() if isinstance(callee, Symbol) else None
    if isinstance(cls, type) and cls in registry.index().layers:
        return list(semantics.constructor_signature(cls).parameters.values())
    row = semantics.callee_op(callee)
    return list(_signature(row.op.rule).parameters.values())[len(row.brought) :] if row else []


def named_arguments(call: Node) -> dict[str, Node]:
    if not call.call:
        return {}
    found = {}
    for name, written, node in zip(parameter_names(call), call.call.args, call.operands[1:], strict=False):
        if name.startswith("*") or isinstance(written, ast.Starred):
            break
        found[name] = node
    keywords = zip(call.call.keywords, call.operands[1 + len(call.call.args) :], strict=False)
    return found | {keyword.arg: node for keyword, node in keywords if keyword.arg}


def parameters_by_argument(call: Node) -> dict[Node, str]:
    """Also for a call of one of the user's functions."""
    received = [values[0] for values in call.inner.names.values() if values] if call.inner else []
    own = {node.inputs[0]: node.name for node in received if isinstance(node.site, ast.arg) and node.inputs}
    return {argument: name for name, argument in named_arguments(call).items()} | own


def setting(call: Node, name: str) -> Fact:
    """The argument's fact, or else its default in the call's row. `None` where there is neither."""
    given = named_arguments(call).get(name)
    return given.fact if given else default_of(call, name)


def default_of(call: Node, name: str) -> Fact:
    row = semantics.callee_op(call.operands[0].fact) if call.call else None
    parameter = _signature(row.op.rule).parameters.get(name) if row else None
    return None if not parameter or parameter.default is parameter.empty else parameter.default
