"""The fact of an expression, from the facts of its operands. Recording, inference and replay all use it."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.infer import python_semantics as python
from tfdebug.infer.symbols import MISSING, Method, Symbol, observe, peek
from tfdebug.libraries import registry
from tfdebug.libraries.base import Op
from tfdebug.libraries.describe import dtype_name

NO_VERDICT = (NoVerdict, TypeError, ValueError, AttributeError, LookupError, ArithmeticError)
"""What Python's own operations raise for facts outside their domain."""


class Invocation(NamedTuple):
    name: str
    op: Op
    args: list[Fact]
    kwargs: dict[str, Fact]


def operands(site: ast.AST) -> list[ast.expr]:
    """The sub-expressions that an expression is computed from, in the order of evaluation."""
    match site:
        case ast.Call():
            found = [site.func, *site.args, *(keyword.value for keyword in site.keywords)]
        case ast.BinOp():
            found = [site.left, site.right]
        case ast.AugAssign():
            found = [site.target, site.value]
        case ast.Compare(comparators=[right]):
            found = [site.left, right]
        case ast.UnaryOp():
            found = [site.operand]
        case ast.Attribute() | ast.NamedExpr():
            found = [site.value]
        case ast.Subscript():
            found = [site.value, site.slice]
        case ast.Slice():
            found = [bound for bound in (site.lower, site.upper, site.step) if bound]
        case ast.Tuple() | ast.List():
            found = site.elts
        case ast.Dict() if all(site.keys):
            found = [part for pair in zip(site.keys, site.values, strict=True) for part in pair if part]
        case _:
            found = []
    return [part.value if isinstance(part, ast.Starred) else part for part in found]


def attempt(compute: Callable[..., Fact], *args: Any) -> Fact:
    """The result, or `UNSEEN` for no verdict. A `ShapeError` goes through."""
    try:
        return compute(*args)
    except ShapeError:
        raise
    except NO_VERDICT:
        return UNSEEN


def follow(op: Op, args: Sequence[Fact], kwargs: dict[str, Fact]) -> Fact:
    """A row's result. A bug in it becomes an error that `attempt` does not take for an abstention."""
    try:
        return op.apply(args, kwargs)
    except ShapeError:
        raise
    except NO_VERDICT as error:
        raise RuntimeError(f"a rule failed: {error!r}") from error


def apply(site: ast.AST, facts: Sequence[Fact]) -> Fact:
    if invocation := invocation_of(site, facts):
        return follow(invocation.op, invocation.args, invocation.kwargs)
    match site:
        case ast.Constant():
            return site.value
        case ast.Call():
            return _call(facts[0], *arguments(site, facts[1:]))
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.UnaryOp(op=op) | ast.Compare(ops=[op]):
            return python.operate(python.OPERATOR_NAMES[type(op)], list(facts))
        case ast.Attribute():
            return _attribute(facts[0], site.attr)
        case ast.Subscript():
            return python.subscript(*facts)
        case ast.Slice():
            bounds = iter(facts)
            return slice(*(bound and next(bounds) for bound in (site.lower, site.upper, site.step)))
        case ast.Tuple():
            return tuple(_spread(site.elts, facts))
        case ast.List():
            return _spread(site.elts, facts)
        case ast.Dict() if all(site.keys):
            return dict(zip(facts[::2], facts[1::2], strict=True))
        case ast.NamedExpr():
            return facts[0]
    return UNSEEN


def invocation_of(site: ast.AST, facts: Sequence[Fact]) -> Invocation | None:
    """The table row that an expression follows, with its arguments. A subscript with a third fact assigns it."""
    match site:
        case ast.Call():
            if found := callee_op(facts[0]):
                name, op, receiver = found
                args, kwargs = arguments(site, facts[1:])
                return Invocation(name, op, receiver + args, kwargs)
        case ast.AugAssign():
            name = python.OPERATOR_NAMES[type(site.op)]
            return _operator(f"i{name}", facts, facts[:1]) or _operator(name, facts, facts)
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.Compare(ops=[op]) if type(op) in python.OPERATOR_NAMES:
            return _operator(python.OPERATOR_NAMES[type(op)], facts, facts)
        case ast.Subscript():
            return _operator("getitem" if len(facts) == 2 else "setitem", facts, facts[:1])
        case ast.Attribute() if isinstance(facts[0], Tensor):
            if row := _rows(facts[0], "attributes").get(site.attr):
                return Invocation(site.attr, row, [facts[0]], {})
    return None


def callee_op(callee: Fact) -> tuple[str, Op, list[Fact]] | None:
    """A callee's name, its row, and the arguments that it brings along."""
    if isinstance(callee, Symbol):
        found = registry.index().functions.get(callee.identity)
        return (found[0].rpartition(".")[2], found[1], []) if found else None
    if isinstance(callee, Method):
        op = _rows(callee.receiver, "methods").get(callee.name)
        return (callee.name, op, [callee.receiver]) if op else None
    if isinstance(callee, Layer) and (op := registry.rows(callee.framework, "layers").get(callee.kind)):
        return callee.kind.rpartition(".")[2], op, [callee]
    return None


def arguments(call: ast.Call, facts: Sequence[Fact]) -> tuple[list[Fact], dict[str, Fact]]:
    facts = [(dtype_name(fact.target()) or fact) if isinstance(fact, Symbol) else fact for fact in facts]
    kwargs: dict[str, Fact] = {}
    for keyword, fact in zip(call.keywords, facts[len(call.args) :], strict=True):
        kwargs |= {keyword.arg: fact} if keyword.arg else fact
    return _spread(call.args, facts), kwargs


def _spread(sites: Sequence[ast.expr], facts: Sequence[Fact]) -> list[Fact]:
    pairs = zip(sites, facts, strict=False)
    return [item for site, fact in pairs for item in (fact[:] if isinstance(site, ast.Starred) else [fact])]


def _rows(owner: Fact, table: registry.TableName) -> dict[str, Op]:
    if isinstance(owner, Layer):
        return registry.rows(owner.framework, "layer_methods")
    if isinstance(owner, Tensor) and owner.framework in registry.ADAPTERS:
        return registry.rows(owner.framework, table)
    return {}


def _operator(name: str, facts: Sequence[Fact], owners: Sequence[Fact]) -> Invocation | None:
    # NumPy gives way to any other framework's operator, and every framework to a symbolic Keras tensor.
    ranked = sorted(owners, key=lambda owner: {"keras": 0, "numpy": 2}.get(getattr(owner, "framework", ""), 1))
    for owner in ranked:
        if op := _rows(owner, "methods").get(f"__{name}__"):
            return Invocation(name, op, list(facts), {})
    return None


def _attribute(owner: Fact, name: str) -> Fact:
    if isinstance(owner, Tensor) and name in ("shape", "ndim", "dtype"):
        return {"shape": owner.shape, "ndim": owner.rank, "dtype": owner.dtype or UNSEEN}[name]
    if isinstance(owner, Layer) and name in owner.config:
        return owner.config[name]
    if isinstance(owner, Symbol):
        found = peek(owner.target(), name)
        return UNSEEN if found is MISSING else observe(found)
    if isinstance(owner, tuple) and name in ("values", "indices") and len(owner) == 2:  # of `max`, `sort` or `top_k`
        return owner[name == "indices"]
    if isinstance(owner, Opaque) or (isinstance(owner, Layer) and name not in _rows(owner, "methods")):
        return UNSEEN
    return Method(owner, name)


def _call(callee: Fact, args: list[Fact], kwargs: dict[str, Fact]) -> Fact:
    if isinstance(callee, Method):
        return python.call_method(callee, args)
    if not isinstance(callee, Symbol):
        return UNSEEN
    if builtin := python.BUILTINS.get(callee.identity):
        return builtin(*args, **kwargs)
    cls = callee.target()
    if isinstance(cls, type) and (listed := registry.index().layers.get(cls)):
        return Layer(listed[0], listed[1].name, constructor_arguments(cls, args, kwargs))
    return UNSEEN


@lru_cache(maxsize=512)
def constructor_signature(cls: type) -> inspect.Signature:
    # PyTorch's recurrent layers take (*args, **kwargs), and hand them to their base after its `mode`.
    for base in cls.__mro__[:-1]:
        parameters = list(inspect.signature(base.__init__).parameters.values())[1:]  # type: ignore[misc]
        if [parameter.name for parameter in parameters] != ["args", "kwargs"]:
            return inspect.Signature([p for p in parameters if base is cls or p.name != "mode"])
    raise TypeError(f"{cls.__name__} names no parameters")


def constructor_arguments(cls: type, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments by parameter name, with the plain defaults filled in."""
    signature = constructor_signature(cls)
    plain = (int, float, str, tuple, type(None))
    named = {name: p.default for name, p in signature.parameters.items() if isinstance(p.default, plain)}
    for name, value in signature.bind_partial(*args, **kwargs).arguments.items():
        named |= value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    return named


def with_name(fact: Fact, name: str) -> Fact:
    """The fact under the user's name for it, so that a rule's finding speaks of their variables."""
    if isinstance(fact, Tensor | Layer):
        return replace(fact, name=name)
    if isinstance(fact, tuple | list):
        return type(fact)(with_name(item, f"{name}[{position}]") for position, item in enumerate(fact))
    if isinstance(fact, dict):
        return {key: with_name(item, f"{name}[{key!r}]") for key, item in fact.items()}
    return fact
