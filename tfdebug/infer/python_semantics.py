"""What Python's own operators, builtins and containers do, on facts. Each gives `UNSEEN` where it cannot tell."""

from __future__ import annotations

import ast
import collections
import copy
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.infer.symbols import Method, Repeated, Stream
from tfdebug.libraries import registry
from tfdebug.libraries.base import Op
from tfdebug.rules import dtypes
from tfdebug.rules.arrays import exports
from tfdebug.rules.arrays.transforms import unpack_shape

LONGEST_SEQUENCE = 10_000
LARGEST_NUMBER = 1 << 128

OPERATOR_NAMES: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Is: "is_", ast.IsNot: "is_not",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "not_",
}  # fmt: skip

SOME_TEXT = Tensor((), "str", "python")
"""An item of a list that is known to be a string, but not which. Taken out of its list, it is unseen."""

_DTYPE_OF_NUMBER = {bool: "bool", float: "float64"}
_HOLD_ONLY_NUMBERS = ("torch", "jax")


def is_known(fact: Fact) -> bool:
    """Whether the fact is the value itself, so that Python can compute with it."""
    if isinstance(fact, tuple | list):
        return all(map(is_known, fact))
    return not isinstance(fact, Tensor | Layer | Opaque | Method | Stream | Repeated | dict)


def really(function: Callable[..., Any], *values: Any) -> Fact:
    """Python's own result for real values. Where it rejects them, the error is not one of shapes."""
    try:
        return function(*values)
    except (TypeError, ValueError, ArithmeticError, LookupError):
        return UNSEEN


def truth(fact: Fact) -> bool | None:
    return bool(fact) if is_known(fact) or isinstance(fact, tuple | list | dict) else None


def operate(name: str, operands: list[Fact]) -> Fact:
    left, right = operands[0], operands[-1]
    if name in ("is_", "is_not"):
        return (left is right) == (name == "is_") if None in operands and UNSEEN not in operands else UNSEEN
    if name == "add" and isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return type(left)([*left, *right]) if len(left) + len(right) <= LONGEST_SEQUENCE else UNSEEN
    if name == "add" and isinstance(left, list) and not left and isinstance(right, Repeated):
        return right
    for sequence, times in ((left, right), (right, left)):
        if name == "mul" and isinstance(sequence, tuple | list | str):
            if isinstance(sequence, list) and len(sequence) == 1 and isinstance(times, int) and times > 64:
                return repeated(sequence[0], times)
            return sequence * times if isinstance(times, int) and len(sequence) * times <= LONGEST_SEQUENCE else UNSEEN
    if not is_known(operands) or any(isinstance(x, int) and abs(x) > LARGEST_NUMBER for x in operands):
        return UNSEEN
    if (name == "mod" and isinstance(left, str)) or (name in ("pow", "lshift") and really(abs, right) not in range(65)):
        return really(operator.pow, left, right) if name == "pow" and isinstance(right, float) else UNSEEN
    return really(getattr(operator, f"__{name}__", None) or getattr(operator, name), *operands)


def subscript(container: Fact, index: Fact) -> Fact:
    if isinstance(container, Repeated):
        if isinstance(index, slice):
            kept = really(operator.getitem, range(container.length or 0), index)
            return Repeated(container.item, None if kept is UNSEEN or container.length is None else len(kept))
        return UNSEEN if container.item == SOME_TEXT else container.item
    if not isinstance(container, tuple | list | dict | range):
        return UNSEEN
    if (
        isinstance(container, list)
        and not is_known(index)
        and container
        and container.count(container[0]) == len(container)
    ):
        return container[0] if isinstance(container[0], Tensor) else UNSEEN
    return really(operator.getitem, container, index)


def with_item(container: Fact, index: Fact, value: Fact) -> Fact:
    """A list or a dict as it is after `container[index] = value`."""
    if isinstance(container, dict) and isinstance(index, str | int):
        return {**container, index: value}
    if isinstance(container, list) and isinstance(index, int) and -len(container) <= index < len(container):
        changed = list(container)
        changed[index] = value
        return changed
    return UNSEEN


def length(fact: Fact) -> Fact:
    size: Fact = None
    if isinstance(fact, Tensor):
        size = fact.shape[0] if fact.rank else None
    elif isinstance(fact, Repeated):
        size = fact.length
    elif isinstance(fact, Stream):
        sizes = [length(source) for source in fact.sources]
        size = None if UNSEEN in sizes or not sizes else min(sizes)
    elif isinstance(fact, Layer):
        size = _of_layer(fact, "__len__")
    elif isinstance(fact, range) and fact.start == 0 and fact.step == 1:
        size = max(fact.stop, 0)
    elif isinstance(fact, tuple | list | dict | range | str):
        size = really(len, fact)
    return UNSEEN if size is None else size


def item(iterable: Fact, position: int) -> Fact:
    """What a loop or an unpacking gets at that position."""
    if isinstance(iterable, Tensor):
        if iterable.rank and iterable.dtype == "object" and (row := _items_row(iterable)):
            return row.apply([iterable], {})
        return iterable.result(iterable.shape[1:]) if iterable.rank else UNSEEN
    if isinstance(iterable, Stream):
        return tuple(item(source, position) for source in iterable.sources)
    if isinstance(iterable, Layer):
        first = _of_layer(iterable, "__iter__")
        return _of_layer(iterable, "__getitem__", position) if first is UNSEEN else first
    return subscript(list(iterable) if isinstance(iterable, dict) else iterable, position)


def makes_its_items(iterable: Fact) -> bool:
    """As a loader does, whose first item stands for them all."""
    return isinstance(iterable, Layer) and _of_layer(iterable, "__getitem__", 0) is UNSEEN


def _items_row(array: Tensor) -> Op | None:
    """For an array whose items are no numbers."""
    return registry.rows(array.framework, "methods").get("__iter__") if array.framework in registry.ADAPTERS else None


def _of_layer(layer: Layer, method: str, *args: Fact) -> Fact:
    row = registry.rows(layer.framework, "layer_methods").get(method)
    return row.apply([layer, *args], {}) if row else UNSEEN


def spread(fact: Fact) -> Sequence[Fact] | None:
    """The items that a `*` takes out, if they are known and not too many."""
    count = length(fact) if isinstance(fact, tuple | list | range | Repeated) else UNSEEN
    if not isinstance(count, int) or count > LONGEST_SEQUENCE:
        return None
    return [fact.item] * count if isinstance(fact, Repeated) else list(fact)


def repeated(example: Fact, count: int | None) -> Repeated:
    """A list of items like this one. One turn's number says nothing of the others'."""
    if isinstance(example, int | float):
        example = Tensor((), _DTYPE_OF_NUMBER.get(type(example), "int64"), "python")
    return Repeated(SOME_TEXT if isinstance(example, str) else example, count)


def packer(like: Fact) -> Callable[[Sequence[Fact]], Fact]:
    """Puts facts together as the items of a tuple, a list or a dict are."""
    if isinstance(like, dict):
        keys = list(like)
        return lambda facts: dict(zip(keys, facts, strict=True))
    return list if isinstance(like, list) else tuple


def unpack(names: Sequence[str], facts: Sequence[Fact]) -> Fact:
    return unpack_shape(facts[0], names) if isinstance(facts[0], Tensor) else UNSEEN


def call_method(method: Method, args: list[Fact]) -> Fact:
    match method.receiver, method.name, args:
        case dict() as receiver, "items" | "keys" | "values", []:
            return list(getattr(receiver, method.name)())
        case dict() as receiver, "get", [str() | int() as key, *default]:
            return receiver.get(key, *default[:1])
        case list() as receiver, "append", [added]:
            return [*receiver, added]
        case list() as receiver, "extend", [added]:
            items = spread(added)
            return [*receiver, *items] if items is not None else repeated(item(added, 0), None)
        case Repeated() as receiver, "append" | "extend", [_]:
            return Repeated(receiver.item, None)
        case tuple() as receiver, "as_list", []:
            return list(receiver)
        case Tensor() as receiver, "tolist", [] if receiver.rank > 1 and not receiver.is_float:
            return _nested_lists(receiver)
    return UNSEEN


def _nested_lists(ids: Tensor) -> Fact:
    """Enough to see that its items are no positions. Any other list is left to be observed, with its values."""
    nested: Fact = UNSEEN
    for size in reversed(ids.shape):
        nested = Repeated(nested, size)
    return nested


def _on_known(function: Callable[..., Any]) -> Callable[..., Fact]:
    def row(*args: Fact) -> Fact:
        is_cheap = is_known(args) and not any(isinstance(arg, range) for arg in args)
        return really(function, *args) if is_cheap else UNSEEN

    return row


def _as_number(kind: type, fact: Fact) -> Fact:
    if isinstance(fact, Tensor):
        return exports.to_number(fact, kind.__name__)
    if not is_known(fact):
        return UNSEEN
    return fact if isinstance(fact, kind) else really(kind, fact)


def _holds_numbers(fact: Fact) -> bool:
    """An item of an array of texts or objects has no axes either, but may be a sequence."""
    if not isinstance(fact, Tensor):
        return False
    return fact.framework in _HOLD_ONLY_NUMBERS or (
        fact.framework == "numpy" and dtypes.category(fact.dtype) is not None
    )


def _len(fact: Fact) -> Fact:
    return exports.length(fact) if _holds_numbers(fact) else length(fact)


def _as_sequence(container: type, fact: Fact = ()) -> Fact:
    if isinstance(fact, tuple | list | dict | str):
        return container(fact)
    count = length(fact) if isinstance(fact, Tensor | Stream | Repeated | range) else UNSEEN
    return UNSEEN if count is UNSEEN and not isinstance(fact, Repeated) else _like(fact, count)


def _like(iterable: Fact, count: Fact) -> Fact:
    if isinstance(iterable, Stream | range) and count <= 64:
        return [item(iterable, position) for position in range(count)]
    return repeated(item(iterable, 0), None if count is UNSEEN else count)


def _range(*bounds: Fact) -> Fact:
    if all(isinstance(bound, int) for bound in bounds):
        return really(range, *bounds)
    return UNSEEN


def _reversed(fact: Fact) -> Fact:
    if isinstance(fact, tuple | list):
        return list(fact[::-1])
    return fact[::-1] if isinstance(fact, range) else fact if isinstance(fact, Repeated) else UNSEEN


def _sorted(items: Fact, /, *, key: Fact = None, reverse: Fact = False) -> Fact:
    """Where the order cannot be told, the number of items still can."""
    listed = _as_sequence(list, items)
    if isinstance(listed, Repeated):
        return listed
    if not isinstance(listed, list):
        return UNSEEN
    if key is None and is_known([listed, reverse]):
        return really(partial(sorted, reverse=reverse), listed)
    are_alike = bool(listed) and listed.count(listed[0]) == len(listed)
    return repeated(item(listed, 0) if are_alike else UNSEEN, len(listed))


def _dict(pairs: Fact = (), /, **items: Fact) -> Fact:
    start = really(dict, pairs) if isinstance(pairs, tuple | list | dict) else UNSEEN
    return start | items if isinstance(start, dict) else UNSEEN


def _copied(fact: Fact) -> Fact:
    if isinstance(fact, Tensor | Layer):
        return replace(fact, name="", identity=0)
    if isinstance(fact, tuple | list):
        return type(fact)(map(_copied, fact))
    if isinstance(fact, dict):
        return {key: _copied(item) for key, item in fact.items()}
    return UNSEEN if isinstance(fact, Opaque) else fact


def _sum(items: Fact) -> Fact:
    if isinstance(items, Tensor) and items.framework in ("numpy", *_HOLD_ONLY_NUMBERS):
        has_rows = items.rank and items.shape[0] != 0 and items.dtype != "object"
        return (
            Tensor(items.shape[1:], items.dtype if items.is_float else None, items.framework, items.device)
            if has_rows
            else UNSEEN
        )
    first = item(items, 0) if isinstance(items, Repeated | list | tuple) else UNSEEN
    return first.result() if isinstance(first, Tensor) else _on_known(sum)(items)


def _abs(fact: Fact) -> Fact:
    if not isinstance(fact, Tensor) or fact.framework not in registry.ADAPTERS:
        return _on_known(abs)(fact)
    row = registry.rows(fact.framework, "methods").get("__abs__")
    return row.apply([fact], {}) if row else UNSEEN


_ON_NUMBERS: list[Any] = [min, max, math.prod, math.ceil, math.floor, math.sqrt]
_ON_NUMBERS += [math.log, math.log2, math.log10, math.exp, math.pow, math.sin, math.cos, math.tan, math.gcd]

_BUILTINS: dict[Any, Callable[..., Fact]] = {
    len: _len,
    int: partial(_as_number, int),
    float: partial(_as_number, float),
    round: lambda number: _on_known(round)(number),
    str: lambda number: str(number) if isinstance(number, int) else UNSEEN,
    abs: _abs,
    sum: _sum,
    range: _range,
    tuple: partial(_as_sequence, tuple),
    list: partial(_as_sequence, list),
    reversed: _reversed,
    sorted: _sorted,
    slice: lambda *bounds: really(slice, *bounds),
    copy.copy: _copied,
    copy.deepcopy: _copied,
    dict: _dict,
    collections.OrderedDict: _dict,
    zip: lambda *sources, **_: Stream(sources),
    enumerate: lambda source, start=0: Stream((_range(start, 1 << 62), source)),
    iter: lambda source: source if isinstance(source, Layer) else UNSEEN,
    next: lambda source: item(source, 0) if isinstance(source, Layer) else UNSEEN,
    **{function: _on_known(function) for function in _ON_NUMBERS},
}
BUILTINS = {id(function): Op(rule) for function, rule in _BUILTINS.items()}
