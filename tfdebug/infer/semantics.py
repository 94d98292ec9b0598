"""The fact of an expression, from the facts of its operands. Recording, inference and replay all use it."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

from tfdebug.core.budget import check_the_clock
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.infer import python_semantics as python
from tfdebug.infer.repeats import apply_to_repeated
from tfdebug.infer.sizes import bulk
from tfdebug.infer.symbols import Method, Repeated, Symbol, observe
from tfdebug.libraries import conversions, registry
from tfdebug.libraries.base import Op
from tfdebug.libraries.describe import dtype_name
from tfdebug.libraries.peeking import MISSING, peek
from tfdebug.libraries.stand_ins import ON_FACTS

MOST_ROWS_SPREAD = 16
_GIVE_ROWS = ("numpy", "torch", "jax")


class Row(NamedTuple):
    name: str
    op: Op
    brought: Sequence[Fact]
    """The arguments that come before the written ones, such as a method's object."""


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
        case ast.JoinedStr([ast.Constant(str(stem)), ast.FormattedValue(number, -1, None)]) if stem.isidentifier():
            found = [number]  # a numbered key, as in `weights[f"W{layer}"]`
        case _:
            found = []
    return [part.value if isinstance(part, ast.Starred) else part for part in found]


def apply(site: ast.AST, facts: Sequence[Fact]) -> Fact:
    """`UNSEEN` where that cannot be told. Raises `ShapeError` for what a rule rejects."""
    row = row_of(site, facts)
    if isinstance(site, ast.Call):
        given = arguments(site, facts[1:])
        if given is None:
            return UNSEEN
        if not row:
            return _call(facts[0], *given)
        result = apply_row(row.op, [*row.brought, *given[0]], given[1])
        if result is ACCEPTED and isinstance(facts[0], Symbol):  # a layer's row may only check its arguments
            layer = _call(facts[0], *given)
            return result if layer is UNSEEN else layer
        return result
    if row:
        return apply_row(row.op, row.brought, {})
    match site:
        case ast.Constant():
            return site.value
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.UnaryOp(op=op) | ast.Compare(ops=[op]):
            name = python.OPERATOR_NAMES.get(type(op))
            return python.operate(name, list(facts)) if name else UNSEEN
        case ast.Attribute():
            return _attribute(facts[0], site.attr)
        case ast.Subscript():
            return python.subscript(*facts) if len(facts) == 2 else python.with_item(*facts)
        case ast.Slice():
            bounds = iter(facts)
            return slice(*(bound and next(bounds) for bound in (site.lower, site.upper, site.step)))
        case ast.Tuple() | ast.List():
            items = _spread(site.elts, facts)
            return UNSEEN if items is None else tuple(items) if isinstance(site, ast.Tuple) else items
        case ast.Dict() if all(site.keys) and all(isinstance(key, str | int) for key in facts[::2]):
            return dict(zip(facts[::2], facts[1::2], strict=True))
        case ast.NamedExpr():
            return facts[0]
        case ast.JoinedStr([ast.Constant(str(stem)), _]) if facts and isinstance(facts[0], int):
            return f"{stem}{facts[0]}"
    return UNSEEN


def apply_row(op: Op, args: Sequence[Fact], kwargs: dict[str, Fact]) -> Fact:
    check_the_clock()
    try:
        return _apply_row(op, args, kwargs)
    except ShapeError as error:
        if not conversions.may_excuse(error.finding):
            raise
        converted = partial(conversions.without_dtypes, finding=error.finding)
    return _apply_row(op, list(map(converted, args)), {name: converted(fact) for name, fact in kwargs.items()})


def _apply_row(op: Op, args: Sequence[Fact], kwargs: dict[str, Fact]) -> Fact:
    if any(isinstance(fact, Repeated) for fact in (*args, *kwargs.values())):
        return apply_to_repeated(op, args, kwargs)
    return op.apply(args, kwargs)


def op_name(site: ast.AST, facts: Sequence[Fact]) -> str | None:
    row = row_of(site, facts)
    return row.name if row else None


def row_of(site: ast.AST, facts: Sequence[Fact]) -> Row | None:
    """The table row that an expression follows. A subscript with a third fact assigns it."""
    match site:
        case ast.Call():
            return callee_op(facts[0])
        case ast.AugAssign():
            name = python.OPERATOR_NAMES[type(site.op)]
            return _operator(f"i{name}", facts, facts[:1]) or _operator(name, facts, facts)
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.Compare(ops=[op]) if type(op) in python.OPERATOR_NAMES:
            return _operator(python.OPERATOR_NAMES[type(op)], facts, facts)
        case ast.Subscript():
            return _operator("getitem" if len(facts) == 2 else "setitem", facts, facts[:1])
        case ast.Attribute() if isinstance(facts[0], Tensor):
            if row := _rows(facts[0], "attributes").get(site.attr):
                return Row(site.attr, row, facts[:1])
            methods = _rows(facts[0], "methods")
            if site.attr in (facts[0].labels or ()) and site.attr not in methods and "__getattr__" in methods:
                return Row(site.attr, methods["__getattr__"], [facts[0], site.attr])
    return None


def callee_op(callee: Fact) -> Row | None:
    if isinstance(callee, Symbol):
        found = registry.index().functions.get(callee.identity)
        found = found or registry.class_row(callee.target(), "")
        return Row(found[0].rpartition(".")[2], found[1], []) if found else None
    if isinstance(callee, Method) and isinstance(callee.receiver, Symbol):
        found = registry.class_row(callee.receiver.target(), callee.name)
        return Row(*found, [callee.receiver]) if found else None
    if isinstance(callee, Method):
        op = _rows(callee.receiver, "methods").get(callee.name)
        return Row(callee.name, op, [callee.receiver]) if op else None
    if isinstance(callee, Layer) and (op := registry.rows(callee.framework, "layers").get(callee.kind)):
        return Row(callee.kind.rpartition(".")[2], op, [callee])
    return None


def updates(callee: Fact) -> bool:
    """Whether calling a method changes its object, whose new fact is then the call's."""
    if not isinstance(callee, Method):
        return False
    if isinstance(callee.receiver, list | Repeated):
        return callee.name in ("append", "extend")
    row = callee_op(callee)
    return row is not None and row.op.updates_receiver


def also_updates(callee: Fact) -> bool:
    """Whether calling a method changes its object, besides giving a result."""
    row = callee_op(callee) if isinstance(callee, Method) else None
    return row is not None and row.op.leaves_receiver is not None


def receiver_after(call: ast.Call, facts: Sequence[Fact]) -> Fact:
    row, given = callee_op(facts[0]), arguments(call, facts[1:])
    if not row or not row.op.leaves_receiver or given is None:
        return UNSEEN
    try:
        return apply_row(row.op.leaves_receiver, [*row.brought, *given[0]], given[1])
    except ShapeError:  # the call's own result reports it
        return UNSEEN


def truth(facts: Sequence[Fact]) -> Fact:
    """Not which it is, but whether a tensor can be true or false at all."""
    row = _rows(facts[0], "methods").get("__bool__")
    return row.apply(facts, {}) if row else UNSEEN


def with_part(name: str, facts: Sequence[Fact]) -> Fact:
    """A model as it is after one of its layers was replaced."""
    row = _rows(facts[0], "methods").get("__setattr__")
    return row.apply([facts[0], name, facts[1]], {}) if row else UNSEEN


def arguments(call: ast.Call, facts: Sequence[Fact]) -> tuple[list[Fact], dict[str, Fact]] | None:
    """`None` where a `*` or `**` holds something unseen."""
    facts = [(dtype_name(fact.target()) or fact) if isinstance(fact, Symbol) else fact for fact in facts]
    kwargs: dict[str, Fact] = {}
    for keyword, fact in zip(call.keywords, facts[len(call.args) :], strict=True):
        if not keyword.arg and not (isinstance(fact, dict) and all(isinstance(key, str) for key in fact)):
            return None
        kwargs |= {keyword.arg: fact} if keyword.arg else fact
    args = _spread(call.args, facts)
    return None if args is None else (args, kwargs)


def _spread(sites: Sequence[ast.expr], facts: Sequence[Fact]) -> list[Fact] | None:
    items: list[Fact] = []
    for site, fact in zip(sites, facts, strict=False):
        more = _starred(fact) if isinstance(site, ast.Starred) else [fact]
        if more is None:
            return None
        items += more
    return items


def _starred(fact: Fact) -> Sequence[Fact] | None:
    """An array gives its rows, as in `scatter(*points.T)`."""
    if not isinstance(fact, Tensor):
        return python.spread(fact)
    count = fact.shape[0] if fact.rank and fact.framework in _GIVE_ROWS else None
    if count is None or count > MOST_ROWS_SPREAD:
        return None
    rows = [python.item(fact, position) for position in range(count)]
    return with_name(rows, fact.name, fact.node) if fact.name else rows


def _rows(owner: Fact, table: registry.TableName) -> dict[str, Op]:
    if isinstance(owner, Layer):
        return registry.rows(owner.framework, "layer_methods")
    if isinstance(owner, Tensor) and owner.framework in registry.ADAPTERS:
        return registry.rows(owner.framework, table)
    return {}


def _operator(name: str, facts: Sequence[Fact], owners: Sequence[Fact]) -> Row | None:
    found = [(owner, op) for owner in owners if (op := _rows(owner, "methods").get(f"__{name}__"))]
    if len(found) > 1 and found[0][0].framework != found[1][0].framework:
        found.sort(key=lambda pair: -registry.adapter(pair[0].framework).operator_priority)
    return Row(name, found[0][1], facts) if found else None


def _attribute(owner: Fact, name: str) -> Fact:
    if isinstance(owner, Tensor) and name in ("shape", "ndim", "dtype", "device"):
        facts = {"shape": owner.shape, "ndim": owner.rank, "dtype": owner.dtype, "device": owner.device}
        return UNSEEN if facts[name] is None else facts[name]
    if isinstance(owner, Layer) and name in owner.config:
        return owner.config[name]
    if isinstance(owner, dict) and name in owner and not hasattr(dict, name):  # as in a model's named outputs
        return owner[name]
    if isinstance(owner, Symbol):
        if registry.class_row(owner.target(), name):
            return Method(owner, name)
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
        return builtin.apply(args, kwargs)
    if rule := ON_FACTS.get(callee.identity):
        return rule.apply(args, kwargs)
    cls = callee.target()
    if isinstance(cls, type) and (listed := registry.index().layers.get(cls)):
        config = constructor_arguments(cls, args, kwargs)
        return UNSEEN if config is None else listed[1].constructed(Layer(listed[0], listed[1].name, config))
    return UNSEEN


@lru_cache(maxsize=512)
def constructor_signature(cls: type) -> inspect.Signature:
    """A constructor that takes only `*args` and `**kwargs` hands them to its base, after a first one of its own."""
    for base in cls.__mro__[:-1]:
        signature = python.really(inspect.signature, base.__init__)  # type: ignore[misc]
        parameters = [] if signature is UNSEEN else list(signature.parameters.values())[1:]
        if [parameter.name for parameter in parameters] != ["args", "kwargs"]:
            return inspect.Signature([p for p in parameters if base is cls or p.name != "mode"])
    return inspect.Signature()


def constructor_arguments(cls: type, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any] | None:
    """The arguments by parameter name, with the plain defaults filled in. `None` if they do not fit."""
    signature = constructor_signature(cls)
    bound = python.really(lambda: signature.bind_partial(*args, **kwargs))
    if bound is UNSEEN:
        return None
    plain = (int, float, str, tuple, type(None))
    named = {name: p.default for name, p in signature.parameters.items() if isinstance(p.default, plain)}
    for name, value in bound.arguments.items():
        named |= value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    return named


def with_name(fact: Fact, name: str, node: int | None = None) -> Fact:
    """The fact under the user's name for it, so that a rule's finding speaks of their variables."""
    if isinstance(fact, Tensor):
        return fact.renamed(name, node)
    if isinstance(fact, Layer):
        return replace(fact, name=name)
    if isinstance(fact, Repeated) and bulk(fact):
        return Repeated(with_name(fact.item, f"{name}[i]", node), fact.length)
    if isinstance(fact, Repeated) and (items := python.spread(fact)):
        fact = items
    if isinstance(fact, tuple | list):
        return type(fact)(with_name(item, f"{name}[{position}]", node) for position, item in enumerate(fact))
    if isinstance(fact, dict):
        return {key: with_name(item, f"{name}[{key!r}]", node) for key, item in fact.items()}
    return fact
