"""Joining tensors: concat, stack, and NumPy's vstack and its kin."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.core.shared_facts import SHORT_LIST, kinds_in
from tfdebug.core.violations import JoinClash, WrongAxis
from tfdebug.rules.arrays.tensor_lists import (
    blaming_sparse_entries,
    common_sizes,
    empty_list,
    item,
    listed,
    same_dtype,
    same_rank,
    size_clash,
    tensor_list,
)
from tfdebug.rules.axes import normalize_axis, size_product
from tfdebug.rules.devices import check_same_device
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import promote
from tfdebug.rules.kinds import expect

Counts = Sequence[int] | None
"""How often each tensor is in the list, where that is not once."""

_RETURNS_A_LONE_TENSOR_UNCHECKED = {Dialect.TENSORFLOW, Dialect.KERAS}
_NO_NEGATIVE_AXIS_IN_VALIDATOR = {Dialect.STRICT, Dialect.TFJS}
_FLATTENS_FOR_NO_AXIS = {Dialect.NUMPY, Dialect.CUPY, Dialect.JAX}

_LIFTS: dict[str, Callable[[Shape], Shape]] = {
    "hstack": lambda shape: shape or (1,),
    "vstack": lambda shape: (1,) * (2 - len(shape)) + shape,
    "column_stack": lambda shape: shape + (1,) * (2 - len(shape)),
    "dstack": lambda shape: (1, *shape, 1) if len(shape) == 1 else shape + (1,) * (3 - len(shape)),
}
"""The axes of size 1 that each of these functions adds before it joins."""


def concat(tensors: Fact, axis: Fact, dialect: Dialect) -> Tensor:
    if isinstance(tensors, Tensor) and dialect is Dialect.TENSORFLOW:
        tensors = [tensors] if isinstance(axis, int) else tensors

    def join(entries: Fact, counts: Counts) -> Tensor:
        parts, along = tensor_list(entries, "concat", dialect, second=axis), axis
        if axis is None and dialect in _FLATTENS_FOR_NO_AXIS:
            parts, along = [replace(part, shape=(size_product(part.shape),)) for part in parts], 0
        with blaming_sparse_entries(entries, "concat", dialect):
            return _result(parts, joined_shape(parts, expect(along, int), dialect, counts=counts), "concat", dialect)

    return _by_kinds(join, tensors)


def lifted_concat(function: str, tensors: Fact, dialect: Dialect, *, second: Fact = None) -> Tensor:
    """`hstack`, `vstack`, `dstack` or `column_stack`. `second` is the call's next positional argument, if any."""

    def join(entries: Fact, counts: Counts) -> Tensor:
        parts = tensor_list(entries, "concat", dialect, second=second)
        parts = [replace(part, shape=_LIFTS[function](part.shape)) for part in parts]
        axis = {"vstack": 0, "dstack": 2, "column_stack": 1, "hstack": int(parts[0].rank > 1)}[function]
        with blaming_sparse_entries(entries, "concat", dialect, function):
            return _result(parts, joined_shape(parts, axis, dialect, counts=counts), "concat", dialect)

    return _by_kinds(join, tensors)


def _by_kinds(join: Callable[[Fact, Counts], Tensor], tensors: Fact) -> Tensor:
    """A long list is joined by one tensor of each kind. A fault is looked for in the whole, for its positions."""
    if isinstance(tensors, list | tuple) and len(tensors) > SHORT_LIST:
        kinds = kinds_in(tensors)
        if 1 < len(kinds.facts) < len(tensors):  # a lone tensor may pass unchecked
            with contextlib.suppress(ShapeError):
                return join(kinds.facts, kinds.counts)
    return join(tensors, None)


def validated_shape(parts: Sequence[Tensor], axis: int, dialect: Dialect) -> Shape:
    """`joined_shape` as the validators give it: TensorFlow.js's own takes no negative axis, so neither does ours."""
    return joined_shape(parts, axis, dialect, negative=dialect not in _NO_NEGATIVE_AXIS_IN_VALIDATOR)


def joined_shape(
    parts: Sequence[Tensor], axis: int, dialect: Dialect, *, negative: bool = True, counts: Counts = None
) -> Shape:
    if not parts:
        raise ShapeError(empty_list("concat"))
    if len(parts) == 1 and dialect in _RETURNS_A_LONE_TENSOR_UNCHECKED:
        return parts[0].shape
    if dialect is Dialect.TORCH and any(part.shape == (0,) for part in parts):
        kept = [position for position, part in enumerate(parts) if part.shape != (0,)]
        parts, counts = [item(parts, position) for position in kept], counts and [counts[position] for position in kept]
        if not parts:
            return (0,)
    same_rank(parts, "concat", axis)
    if parts[0].rank == 0:
        raise ShapeError(_only_numbers(parts, axis))
    try:
        axis = normalize_axis(axis, item(parts, 0), "concat", negative=negative)
    except ShapeError as error:
        if wrong := error.finding.violated(WrongAxis):
            joined = tuple((item(parts, place).name, part.shape) for place, part in enumerate(parts))
            error.finding.restate(replace(wrong, joined=joined))
        raise
    if finding := size_clash(parts, "concat", axis):
        raise ShapeError(_explain_clash(finding, axis))
    sizes = [size for part in parts if (size := part.shape[axis]) is not None]
    if counts:
        sizes = [size * count for size, count in zip(sizes, counts, strict=False)]
    shape = common_sizes(parts)
    shape[axis] = sum(sizes[1:], sizes[0]) if len(sizes) == len(parts) else None
    return tuple(shape)


def _clashing_axes(finding: Finding) -> list[int]:
    return [axis for axis, caption in enumerate(finding.captions) if caption]


def _name_axis(finding: Finding, axis: int) -> None:
    if clash := finding.violated(JoinClash):
        finding.restate(replace(clash, axis=int(axis)))


def _explain_clash(finding: Finding, axis: int) -> Finding:
    clashing = _clashing_axes(finding)
    finding.captions[axis] = "joined"
    _name_axis(finding, axis)
    finding.notes.insert(0, f"Only the joined axis, {axis}, may differ in size.")
    joined_sizes = {operand.shape[axis] for operand in finding.operands if operand.shape} - {None}
    if len(clashing) == 1 and len(joined_sizes) <= 1:
        finding.advice.append(
            f"Find the step where the sizes came apart, or join on axis {clashing[0]} if that was meant."
        )
    else:
        finding.advice.append("Make the sizes equal at the step where they came apart.")
    return finding


def _only_numbers(parts: Sequence[Tensor], axis: int) -> Finding:
    return Finding(
        Kind.AXIS_OUT_OF_RANGE,
        "concat",
        f"`{item(parts, 0).name}` is a single number, with no axis to join on",
        listed(parts, {0: (), 1: ()}),
        notes=["concat lengthens an axis that exists, while stack makes a new one."],
        advice=["Use stack to collect single numbers."],
        violation=WrongAxis(int(axis)),
    )


def stack(tensors: Fact, axis: Fact, dialect: Dialect) -> Tensor:
    if dialect is Dialect.TENSORFLOW and isinstance(axis, int) and axis == 0:
        # TensorFlow first tries to read the whole argument as one tensor.
        if isinstance(tensors, Tensor):
            return tensors.result()
        if tensors in ([], ()):
            return Tensor((0,), "float32", dialect.value)
    parts = tensor_list(tensors, "stack", dialect, second=axis)
    same_rank(parts, "stack", expect(axis, int))
    axis = normalize_axis(axis, item(parts, 0), "stack", new_axes=1)
    if finding := size_clash(parts, "stack"):
        clashing = _clashing_axes(finding)
        _name_axis(finding, axis)
        finding.notes.insert(0, "stack puts whole tensors side by side on a new axis, so all need one shape.")
        joining = f", or use concat on axis {clashing[0]} to join them end to end" if len(clashing) == 1 else ""
        finding.advice.append(
            f"Find the step where the shapes came apart. If they are meant to differ, pad them{joining}."
        )
        raise ShapeError(finding)
    sizes = common_sizes(parts)
    return _result(parts, (*sizes[:axis], len(parts), *sizes[axis:]), "stack", dialect, stacked_on=axis)


def _result(parts: Sequence[Tensor], shape: Shape, op: str, dialect: Dialect, stacked_on: int | None = None) -> Tensor:
    if dialect in (Dialect.STRICT, Dialect.TENSORFLOW):
        dtype = same_dtype(parts, op, dialect, converts_numpy=dialect is Dialect.TENSORFLOW)
    elif dialect is Dialect.TFJS:
        dtype = parts[0].dtype
    elif dialect is not Dialect.JAX and any(part.framework == "python" for part in parts):
        dtype = None  # a number is not weak here, as it is in arithmetic
    else:
        dtype = promote(parts, dialect)
    lead = next((part for part in parts if part.framework not in ("python", "numpy")), None)
    framework = lead.framework if lead else "numpy" if dialect is Dialect.STRICT else dialect.value
    result = Tensor(shape, dtype, framework, check_same_device(parts, op, dialect))
    values = [part.values for part in parts if part.values is not None]
    if stacked_on is not None and len(values) == len(parts):
        return replace(result, values=np.stack(values, stacked_on))
    return result
