"""The validators: tfdebug's rules, for shapes and tensors of any framework."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Shape
from tfdebug.libraries.inputs import read_integer, read_list, read_shape, read_tensor
from tfdebug.rules.arrays.concat import validated_shape
from tfdebug.rules.arrays.gather_nd import GatherLayout, gather_layout
from tfdebug.rules.dialects import Dialect, parse_dialect
from tfdebug.rules.dtypes import own_dtype
from tfdebug.rules.losses.targets import check_outputs


def assert_params_consistent(shapes: Iterable[Any], axis: int, *, dialect: str | None = None) -> None:
    """Raise `ShapeError` unless tensors of these shapes can be joined on `axis`.

    They need one rank, `0 <= axis < rank`, and equal sizes on every other axis. `None` is a size not yet known.
    """
    _joined(shapes, axis, parse_dialect(dialect))


def compute_out_shape(shapes: Iterable[Any], axis: int) -> Shape:
    """The shape that joining tensors of these shapes on `axis` gives. It checks as `assert_params_consistent` does."""
    return _joined(shapes, axis, Dialect.STRICT)


def _joined(shapes: Iterable[Any], axis: int, dialect: Dialect) -> Shape:
    op = "concat"
    names = ((f"shapes[{position}]", shape) for position, shape in enumerate(read_list(shapes, "shapes", op)))
    parts = [Tensor(read_shape(shape, name, op), name=name) for name, shape in names]
    return validated_shape(parts, read_integer(axis, "axis", op), dialect)


def prepare_and_validate(tensor: Any, indices: Any, *, dialect: str | None = None) -> GatherLayout:
    """Check a gather_nd by shapes and dtypes, and return `(result_shape, n_result, slice_size, strides)`.

    The strides are those of the indexed axes, counted in slices. The values of `indices` are left to `gather_nd`.
    """
    judge = parse_dialect(dialect)
    source, index = read_tensor(tensor, "tensor", "gather_nd"), read_tensor(indices, "indices", "gather_nd")
    if index.framework == "python":
        index = replace(index, dtype="int32" if 0 in index.shape else own_dtype(index, judge))
    return gather_layout(source, index, judge)


def check_loss_and_target_compatibility(
    targets: Iterable[Any], losses: Iterable[Any], output_shapes: Iterable[Any], *, dialect: str | None = None
) -> None:
    """Raise `ShapeError` unless each output of a model can be trained against its target with its loss.

    The three lists have one entry for each output. The batch axis is not compared, and a loss of `None` is skipped.
    Where a target is a real array, its labels are checked too.
    """
    op, judge = "loss", parse_dialect(dialect)
    given = read_list(targets, "targets", op)
    suffixes = [f"s[{position}]" for position in range(len(given))] if len(given) > 1 else [""]
    tensors = [
        None if target is None else read_tensor(target, f"target{suffix}", op, with_values=True)
        for target, suffix in zip(given, suffixes, strict=False)
    ]
    shapes = [
        read_shape(shape, f"output_shapes[{position}]", op)
        for position, shape in enumerate(read_list(output_shapes, "output_shapes", op))
    ]
    check_outputs(tensors, read_list(losses, "losses", op), shapes, judge)
