"""What Python's own operators, builtins and containers do, on facts."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.infer.symbols import Method, Stream
from tfdebug.libraries import registry
from tfdebug.rules.arrays.exports import require_one_element

LONGEST_SEQUENCE = 10_000
LARGEST_NUMBER = 1 << 128

OPERATOR_NAMES: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Is: "is_", ast.IsNot: "is_not",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "not_",
}  # fmt: skip


def is_known(fact: Fact) -> bool:
    """Whether the fact is the value itself, so that Python can compute with it."""
    if isinstance(fact, tuple | list):
        return all(map(is_known, fact))
    return not isinstance(fact, Tensor | Layer | Opaque | Method | Stream | dict)


def operate(name: str, operands: list[Fact]) -> Fact:
    left, right = operands[0], operands[-1]
    if name in ("is_", "is_not"):
        return (left is right) == (name == "is_") if None in operands and UNSEEN not in operands else UNSEEN
    if name == "add" and isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return type(left)([*left, *right][: LONGEST_SEQUENCE + 1])
    if name == "mul" and (sequence := next((x for x in operands if isinstance(x, tuple | list | str)), None)):
        return left * right if len(sequence) * (right if sequence is left else left) <= LONGEST_SEQUENCE else UNSEEN
    too_large = any(isinstance(x, int) and abs(x) > LARGEST_NUMBER for x in operands)
    if too_large or not is_known(operands) or (name in ("pow", "lshift") and right > 64):
        return UNSEEN
    if name == "mod" and isinstance(left, str):
        return UNSEEN
    return (getattr(operator, f"__{name}__", None) or getattr(operator, name))(*operands)


def subscript(container: Fact, index: Fact) -> Fact:
    return container[index] if isinstance(container, tuple | list | dict | range) else UNSEEN


def length(fact: Fact) -> Fact:
    if isinstance(fact, Tensor):
        return UNSEEN if fact.shape[0] is None else fact.shape[0]
    if isinstance(fact, Stream):
        return min(length(source) for source in fact.sources)
    return len(fact)


def item(iterable: Fact, position: int) -> Fact:
    """What a loop or an unpacking gets at that position."""
    if isinstance(iterable, Tensor):
        return iterable.result(iterable.shape[1:])
    if isinstance(iterable, Stream):
        return tuple(item(source, position) for source in iterable.sources)
    if isinstance(iterable, Layer):
        row = registry.rows(iterable.framework, "layer_methods").get("__iter__")
        return row.rule(iterable) if row else UNSEEN
    if isinstance(iterable, dict):
        iterable = list(iterable)
    return iterable[position] if isinstance(iterable, tuple | list | range) and position < len(iterable) else UNSEEN


def call_method(method: Method, args: list[Fact]) -> Fact:
    receiver, name = method.receiver, method.name
    if isinstance(receiver, dict) and name in ("items", "keys", "values"):
        return list(getattr(receiver, name)())
    if isinstance(receiver, list) and name == "append":
        return [*receiver, *args]
    if isinstance(receiver, tuple) and name == "as_list":
        return list(receiver)
    return UNSEEN


def _on_known(function: Callable[..., Any]) -> Callable[..., Fact]:
    return lambda *args: function(*args) if is_known(args) and not isinstance(args[0], range) else UNSEEN


def _as_number(kind: type, fact: Fact) -> Fact:
    if isinstance(fact, Tensor):
        require_one_element(fact, kind.__name__, "Pick one element, or reduce it to one, as with `argmax` or `mean`.")
    return fact if isinstance(fact, kind) else kind(fact)


def _as_sequence(container: type) -> Callable[[Fact], Fact]:
    return lambda fact: container(fact) if isinstance(fact, tuple | list) else UNSEEN


_ON_NUMBERS: list[Any] = [min, max, sum, abs, round, math.prod, math.ceil, math.floor, math.sqrt]

BUILTINS: dict[int, Callable[..., Fact]] = {
    id(len): length,
    id(int): partial(_as_number, int),
    id(float): partial(_as_number, float),
    id(range): range,
    id(tuple): _as_sequence(tuple),
    id(list): _as_sequence(list),
    id(reversed): lambda fact: list(fact[::-1]) if isinstance(fact, tuple | list) else UNSEEN,
    id(dict): lambda **items: items,
    id(zip): lambda *sources, **_: Stream(sources),
    id(enumerate): lambda source, start=0: Stream((range(start, start + (1 << 62)), source)),
    id(iter): lambda source: source if isinstance(source, Layer) else UNSEEN,
    id(next): lambda source: item(source, 0) if isinstance(source, Layer) else UNSEEN,
    **{id(function): _on_known(function) for function in _ON_NUMBERS},
}
