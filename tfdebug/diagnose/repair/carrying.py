"""Carries a change in what a rule predicts over to what was observed, and through an op that has no rule."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.infer.sizes import Size, parts
from tfdebug.infer.symbols import Repeated

Pair = tuple[Tensor, Tensor]
"""A tensor before an edit and after it."""


def patch(recorded: Fact, before: Fact, after: Fact) -> Fact:
    """The recorded fact, changed as the prediction has changed. What only observation knew is kept."""
    if recorded is before:
        return after
    if isinstance(recorded, Tensor) and isinstance(before, Tensor) and isinstance(after, Tensor):
        return _patch_tensor(recorded, before, after)
    if isinstance(recorded, Layer) and isinstance(before, Layer) and isinstance(after, Layer):
        if before.kind != after.kind:
            return after
        config = dict(recorded.config)
        for key, item in after.config.items():
            if item != before.config.get(key):
                config[key] = patch(config.get(key), before.config.get(key), item)
        return replace(recorded, config=config)
    if _has_gained_an_input(recorded, before, after):
        return [recorded[0], *patch(recorded[1:], before, after)]
    if isinstance(recorded, Repeated | list) and _examples(recorded, before, after):
        old, new = (fact.item if isinstance(fact, Repeated) else fact[0] for fact in (before, after))
        is_longer = isinstance(after, Repeated) and after.length != getattr(before, "length", after.length)
        if isinstance(recorded, list) and is_longer and recorded and after.length:
            return Repeated(patch(recorded[0], old, new), after.length)
        if isinstance(recorded, list):
            return [patch(item, old, new) for item in recorded]
        return Repeated(patch(recorded.item, old, new), after.length if is_longer else recorded.length)
    if all(isinstance(fact, tuple | list) and len(fact) == len(after) for fact in (after, recorded, before)):
        return type(after)(map(patch, recorded, before, after))
    if all(isinstance(fact, dict) and fact.keys() == after.keys() for fact in (after, recorded, before)):
        return {key: patch(recorded[key], before[key], item) for key, item in after.items()}
    return recorded if after == before and has_the_same_types(after, before) else after


def has_the_same_types(first: Fact, second: Fact) -> bool:
    """As a size, 4.0 is not as good as 4."""
    if isinstance(first, tuple | list | slice):
        return all(map(has_the_same_types, parts(first), parts(second)))
    return isinstance(first, float) == isinstance(second, float)


def _has_gained_an_input(recorded: Fact, before: Fact, after: Fact) -> bool:
    """A model that was built by its first data has an input before the layers that were written."""
    if not all(isinstance(fact, list) and fact for fact in (recorded, before, after)):
        return False
    return isinstance(recorded[0], Tensor) and isinstance(before[0], Layer) and len(recorded) == len(before) + 1


def _examples(recorded: Fact, before: Fact, after: Fact) -> bool:
    """Whether the predictions hold only examples of the recorded list's items."""
    if isinstance(before, Repeated):
        return isinstance(after, Repeated)
    are_lists = isinstance(before, list) and isinstance(after, list) and len(before) == len(after) > 0
    return (
        are_lists and (isinstance(recorded, Repeated) or len(recorded) > len(before)) and isinstance(before[0], Tensor)
    )


def _patch_tensor(recorded: Tensor, before: Tensor, after: Tensor) -> Fact:
    """A size that could not be predicted, or was predicted for a full batch, stays as it was seen."""
    shape = list(after.shape)
    for axis, (predicted, seen) in enumerate(zip(before.shape, recorded.shape, strict=False)):
        if predicted == seen or recorded.rank != before.rank:
            continue
        if after.shape[axis : axis + 1] == (predicted,):
            shape[axis] = seen
        elif after.shape.count(predicted) == 1 == before.shape.count(predicted):
            shape[after.shape.index(predicted)] = seen
        elif axis == 0 and after.shape[1:] == before.shape[1:] and after.rank and (seen or 0) < (predicted or 0):
            shape[0] = None  # batches of another size leave another rest
    dtype = recorded.dtype if after.dtype in (None, before.dtype) else after.dtype
    device = recorded.device if after.device == before.device else after.device
    non_numbers = recorded.non_numbers if after.non_numbers == before.non_numbers else after.non_numbers
    patched = replace(after, shape=tuple(shape), dtype=dtype, device=device, non_numbers=non_numbers)
    return with_values_of(recorded, patched)


def with_values_of(recorded: Fact, fact: Fact) -> Fact:
    """Labels that were read stay the same through a change of type, or of axes of size 1."""
    values = recorded.values if isinstance(recorded, Tensor) else None
    if values is None or not isinstance(fact, Tensor) or fact.values is not None:
        return fact
    if _squeezed(fact.shape) != _squeezed(values.shape) or fact.dtype == "bool" != recorded.dtype:
        return fact
    if fact.is_integer and recorded.is_float:
        values = np.nan_to_num(values).astype(int)
    return replace(fact, values=values.reshape([size or 0 for size in fact.shape]))


def within(positions: Fact, searched: Fact) -> Fact:
    """Positions that were seen in one tensor, as they could be in another."""
    if not isinstance(searched, Tensor) or None in searched.shape or 0 in searched.shape:
        return positions
    count = math.prod(size or 1 for size in searched.shape)
    if isinstance(positions, Tensor) and positions.values is not None and positions.values.size:
        return replace(positions, values=np.minimum(positions.values, count // positions.values.size - 1))
    if isinstance(positions, Tensor) and positions.rank and None not in positions.shape:
        shape = [size or 1 for size in positions.shape]  # along another axis now, where they may come last
        return replace(positions, values=np.broadcast_to(count // math.prod(shape) - 1, shape))
    return min(positions, count - 1) if isinstance(positions, int) else positions


def _squeezed(shape: Sequence[int | None]) -> list[int | None]:
    return [size for size in shape if size != 1]


def with_sizes(recorded: Fact, arguments: Sequence[tuple[Fact, Fact]]) -> Fact:
    """The result of an op without a rule, whose axes follow the numbers that they came from."""
    if not isinstance(recorded, Tensor):
        return recorded
    sizes: dict[int, int] = {}
    pending = list(arguments)
    for before, after in pending:
        if isinstance(before, Size) and isinstance(after, int) and after > 0:
            sizes[id(before)] = after
        elif type(before) is type(after):
            pending += zip(parts(before), parts(after), strict=False)
    shape = tuple(sizes.get(id(size), size) for size in recorded.shape)
    return replace(recorded, shape=shape, values=None) if shape != recorded.shape else recorded


def carried(recorded: Fact, pairs: Sequence[Pair]) -> Fact:
    """What an op without a rule would give now. It is taken to keep whatever it kept of its inputs before."""
    if isinstance(recorded, tuple | list):
        return type(recorded)(carried(item, pairs) for item in recorded)
    if isinstance(recorded, dict):
        return {key: carried(item, pairs) for key, item in recorded.items()}
    if not isinstance(recorded, Tensor):
        return recorded
    for before, after in pairs:
        dtype = after.dtype if before.dtype == recorded.dtype else recorded.dtype
        if before.shape == recorded.shape:
            return with_values_of(recorded, replace(recorded, shape=after.shape, dtype=dtype, values=None))
    for before, after in pairs:
        is_some_rows = before.rank == recorded.rank > 0 and before.shape[1:] == recorded.shape[1:]
        if is_some_rows and before.shape[:1] == after.shape[:1] and before.dtype in (recorded.dtype, None):
            shape = (recorded.shape[0], *after.shape[1:])
            return with_values_of(recorded, replace(recorded, shape=shape, dtype=after.dtype, values=None))
    shape = recorded.shape
    for before, after in pairs:
        if before.rank != after.rank:
            return UNSEEN
        for old, new in zip(before.shape, after.shape, strict=True):
            shape = tuple(new if size is old else size for size in shape)
    return replace(recorded, shape=shape, values=None) if shape != recorded.shape else recorded
