"""Applies a rule to a list of like items, however long: by what two and three of them give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries.base import Op


def apply_to_repeated(op: Op, args: Sequence[Fact], kwargs: dict[str, Fact]) -> Fact:
    lengths = [fact.length for fact in (*args, *kwargs.values()) if isinstance(fact, Repeated)]
    length = lengths[0]
    if any(other != length for other in lengths):
        return UNSEEN

    def given(count: int) -> Fact:
        return op.apply([_listed(a, count) for a in args], {key: _listed(a, count) for key, a in kwargs.items()})

    if length is not None and length <= 1:
        return given(length)
    if len(args) + len(kwargs) > len(lengths) and any(_is_data(fact) for fact in (*args, *kwargs.values())):
        return UNSEEN if length is None else given(length)  # its length must match another operand's
    return _extended(given(2), given(3), length)


def _is_data(fact: Fact) -> bool:
    return isinstance(fact, Tensor | list) or hasattr(fact, "config")


def _listed(fact: Fact, count: int) -> Fact:
    return [_as_one(fact.item)] * count if isinstance(fact, Repeated) else fact


def _as_one(item: Fact) -> Fact:
    """A list inside the list is read as a row."""
    inner = _as_one(item.item) if isinstance(item, Repeated) else None
    return replace(inner, shape=(item.length, *inner.shape)) if isinstance(inner, Tensor) else item


def _extended(two: Fact, three: Fact, length: int | None) -> Fact:
    if isinstance(two, list) and isinstance(three, list) and (len(two), len(three)) == (2, 3):
        return Repeated(two[0], length)
    if not isinstance(two, Tensor) or not isinstance(three, Tensor) or two.rank != three.rank:
        return two if two == three else UNSEEN
    shape: list[int | None] = []
    for size, larger in zip(two.shape, three.shape, strict=True):
        if size == larger:
            shape.append(size)
        elif size is None or larger is None or length is None:
            shape.append(None)
        else:
            shape.append(length if (size, larger) == (2, 3) else size + (larger - size) * (length - 2))
    return replace(two, shape=tuple(shape), values=None)
