"""Ops that make a tensor larger: pad, tile, repeat and resize."""

from __future__ import annotations

from collections.abc import Iterable

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Opaque, Tensor
from tfdebug.core.report import Finding, Kind, format_shape
from tfdebug.rules.arguments import as_shape, as_size, operand
from tfdebug.rules.axes import count_axes, normalize_axis, same_size, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import checked


def _wrong_count(op: str, tensor: Tensor, given: str, advice: str) -> ShapeError:
    summary = f"`{tensor.name}` has {count_axes(tensor.rank)}, but {given}"
    return ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, [tensor.operand()], advice=[advice]))


def _listed(fact: Fact) -> list[Fact]:
    return list(fact) if isinstance(fact, tuple | list) else [fact]


def _total(sizes: Iterable[int | None]) -> int | None:
    first, *rest = sizes
    for size in rest:
        first = None if first is None or size is None else first + size if size else first
    return first


def _times(size: int | None, count: int | None) -> int | None:
    if count is not None and count < 0:
        raise NoVerdict("a count is negative")
    return size if count == 1 else count if size == 1 else size_product([size, count])


def pad(x: Fact, widths: Fact, dialect: Dialect) -> Tensor:
    """`widths` holds a (before, after) pair for each axis. Except in TensorFlow, one pair or number does for all."""
    tensor = operand(x)
    if isinstance(widths, Tensor):
        return tensor.result([None] * tensor.rank)
    if not isinstance(widths, int | tuple | list) or any(isinstance(w, Opaque | Tensor) for w in _listed(widths)):
        raise NoVerdict("it is not known which widths are for which axis")
    nested = all(isinstance(pair, tuple | list) for pair in _listed(widths))
    pairs = [as_shape(pair, "pad") for pair in (_listed(widths) if nested else [widths])]
    if dialect is not Dialect.TENSORFLOW:
        pairs = [pair * 2 if len(pair) == 1 else pair for pair in pairs] * (tensor.rank if len(pairs) == 1 else 1)
    if len(pairs) != tensor.rank or any(len(pair) != 2 for pair in pairs):
        advice = "Give one (before, after) pair for each axis, with (0, 0) for an axis that stays as it is."
        given = f"widths are given for {len(pairs)}" if len(pairs) != tensor.rank else "the widths are not pairs"
        raise _wrong_count("pad", tensor, given, advice)
    if any((width or 0) < 0 for pair in pairs for width in pair):
        raise NoVerdict("a width is negative")
    return tensor.result(_total([size, *pair]) for size, pair in zip(tensor.shape, pairs, strict=True))


def pad_from_last(x: Fact, widths: Fact) -> Tensor:
    """PyTorch's pad: a flat list of pairs that starts at the last axis. A negative width crops."""
    tensor, flat = operand(x), as_shape(widths, "pad")
    if len(flat) % 2 or len(flat) > 2 * tensor.rank:
        advice = "Give two numbers for each padded axis, starting with the last axis."
        raise _wrong_count("pad", tensor, f"{len(flat)} widths are given", advice)
    shape = list(tensor.shape)
    for i in range(len(flat) // 2):
        shape[-1 - i] = _total([shape[-1 - i], *flat[2 * i : 2 * i + 2]])
    if any((size or 0) < 0 for size in shape):
        raise NoVerdict("more is cropped than there is")
    return tensor.result(shape)


def tile(x: Fact, counts: Fact, dialect: Dialect, op: str = "tile") -> Tensor:
    """With `op="repeat"`, PyTorch's `Tensor.repeat`, which wants a count for every axis."""
    tensor, reps = operand(x), as_shape(counts, op)
    too_few = len(reps) < tensor.rank and op == "repeat"
    if too_few or (dialect is Dialect.TENSORFLOW and len(reps) != tensor.rank):
        advice = "Give one count for each axis, with 1 for an axis that stays as it is."
        raise _wrong_count(op, tensor, f"counts are given for {len(reps)}", advice)
    extra = len(reps) - tensor.rank
    pairs = zip((1,) * extra + tensor.shape, (1,) * -extra + reps, strict=True)
    return tensor.result(_times(size, count) for size, count in pairs)


@checked
def repeat(x: Fact, counts: Fact, axis: int | None, op: str = "repeat") -> Tensor:
    """Repeat each element, as PyTorch's `repeat_interleave` does too. With no axis, the tensor is flattened."""
    tensor = operand(x)
    shape = [size_product(tensor.shape)] if axis is None else list(tensor.shape)
    position = 0 if axis is None else normalize_axis(axis, tensor, op)
    size, each = shape[position], operand(counts, "repeats")
    if each.rank == 1 and each.shape[0] != 1 and not same_size(each.shape[0], size):
        raise ShapeError(
            Finding(
                Kind.DIM_MISMATCH,
                op,
                f"`{each.name}` has {each.shape[0]} counts, but `{tensor.name}` has {size} elements to repeat",
                [tensor.operand([] if axis is None else [position]), each.operand([0])],
                advice=["Give one count for all elements, or one for each. To repeat whole axes, use `tile`."],
            )
        )
    if isinstance(counts, Tensor):
        shape[position] = None
    else:
        listed = [as_size(count, op) for count in _listed(counts)]
        shape[position] = _times(size, listed[0]) if len(listed) == 1 else _total([0, *listed])
    return tensor.result(shape)


def resized(x: Fact, shape: Fact) -> Tensor:
    """JAX's resize, which takes the whole new shape."""
    tensor, sizes = operand(x), as_shape(shape, "resize")
    if len(sizes) != tensor.rank:
        advice = "Give the whole new shape, with the batch and the channels at their old sizes."
        raise _wrong_count("resize", tensor, f"the new shape {format_shape(sizes)} has {len(sizes)}", advice)
    return tensor.result(sizes)
