"""An integer that remembers where it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.infer.symbols import Method, Stream

if TYPE_CHECKING:
    from tfdebug.infer.graph import Node


def _arithmetic(operation: Callable[[int, Any], Any]) -> Callable[[Size, Any], Any]:
    def method(self: Size, other: Any) -> Any:
        value = operation(self, other)
        if type(value) is not int:
            return value
        return Size(value, None, _placed(self) + _placed(other))

    return method


def _placed(value: object) -> tuple[Size, ...]:
    """Skips the intermediate results of a rule, which belong to no expression."""
    if not isinstance(value, Size):
        return ()
    return (value,) if value.node else value.parents[:_MOST_PARENTS]


_MOST_PARENTS = 8


class Size(int):
    """Rules compute with it as with any `int`, so they pass history on without knowing of it."""

    node: Node | None
    """The expression that gave it this value."""
    parents: tuple[Size, ...]

    def __new__(cls, value: int, node: Node | None = None, parents: tuple[Size, ...] = ()) -> Size:
        size = super().__new__(cls, value)
        size.node, size.parents = node, parents
        return size

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        # A copy is a plain int, which is how a report comes to hold nothing of the trace.
        return int, (int(self),)

    __add__, __radd__ = _arithmetic(int.__add__), _arithmetic(int.__radd__)
    __sub__, __rsub__ = _arithmetic(int.__sub__), _arithmetic(int.__rsub__)
    __mul__, __rmul__ = _arithmetic(int.__mul__), _arithmetic(int.__rmul__)
    __floordiv__, __rfloordiv__ = _arithmetic(int.__floordiv__), _arithmetic(int.__rfloordiv__)
    __mod__, __rmod__ = _arithmetic(int.__mod__), _arithmetic(int.__rmod__)

    def __neg__(self) -> Size:
        return Size(-int(self), None, _placed(self))

    def lineage(self, most: int = 200) -> list[Size]:
        """This size and those that it was computed from, nearest first."""
        found, seen = [self], {id(self)}
        for size in found:
            fresh = [parent for parent in size.parents if id(parent) not in seen and len(seen) < most]
            seen.update(map(id, fresh))
            found += fresh
        return found


def parts(fact: Fact) -> Iterator[Fact]:
    """The facts directly inside a fact."""
    if isinstance(fact, tuple | list):
        yield from fact
    elif isinstance(fact, dict):
        yield from fact.values()
    elif isinstance(fact, Layer):
        yield from fact.config.values()
    elif isinstance(fact, slice):
        yield from (fact.start, fact.stop, fact.step)
    elif isinstance(fact, Method):
        yield fact.receiver
    elif isinstance(fact, Stream):
        yield from fact.sources


def sizes_in(fact: Fact) -> Iterator[Size]:
    if isinstance(fact, Size):
        yield fact
    elif isinstance(fact, Tensor):
        yield from (size for size in fact.shape if isinstance(size, Size))
    else:
        for part in parts(fact):
            yield from sizes_in(part)


def tensors_in(fact: Fact) -> Iterator[Tensor]:
    """The tensors that a value is or holds. A layer's are its own affair."""
    if isinstance(fact, Tensor):
        yield fact
    elif not isinstance(fact, Layer):
        for part in parts(fact):
            yield from tensors_in(part)
