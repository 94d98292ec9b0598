"""Failures of JAX's transformations, which check their arguments outside any op."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.libraries.describe import describe
from tfdebug.libraries.jax_stand_ins import require_float_input
from tfdebug.rules.arrays import transforms


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    if not str(frame.f_globals.get("__name__")).startswith("jax."):
        return None
    try:
        match frame.f_code.co_name, frame.f_locals:
            case "_mapped_axis_size", {"vals": values, "dims": axes, "name": str(op)}:
                mapped = zip(_tensors(values, "argument {}"), axes, strict=False)
                transforms.mapped_size([(tensor, axis) for tensor, axis in mapped if tensor and type(axis) is int], op)
            case "_check_scalar", {"x": tuple(results) | list(results)}:
                transforms.one_output([tensor for tensor in _tensors(results, "result {}") if tensor], len(results))
            case "_check_scalar", {"x": result}:
                for tensor in filter(None, _tensors([result], "result")):
                    transforms.scalar_output(tensor)
            case "_check_input_dtype_revderiv", {"aval": given, "allow_int": False}:
                for tensor in filter(None, _tensors([given], "argument input")):
                    require_float_input(tensor)
            case "_check_carry_type", {"in_carry": given, "out_carry": returned, "name": str(op)}:
                _compare_carries(given, returned, op.split()[0])
            case "_check_scan_carry_type" | "_check_carry_type", {"in_carry": given, "out_avals": returned}:
                _compare_carries(given, returned, "scan")  # as older versions name them
    except ShapeError as rejection:
        return rejection.finding
    return None


def _compare_carries(given: Any, returned: Any, op: str) -> None:
    before, after = _tensors(_leaves(given), "carry"), _tensors(_leaves(returned), "next carry")
    if len(before) == len(after):
        for first, second in zip(before, after, strict=True):
            if first and second:
                transforms.same_carry(first, second, op)


def _leaves(tree: Any) -> list[Any]:
    return list(
        tree
        if any(base.__name__ == "FlatTree" for base in type(tree).__mro__)
        else sys.modules["jax"].tree.leaves(tree)
    )


def _tensors(values: Any, name: str) -> list[Tensor | None]:
    """JAX hands its checks arrays, tracers, or only their types."""
    abstract = sys.modules["jax"].core.ShapedArray
    facts = [Tensor(v.shape, v.dtype.name, "jax") if isinstance(v, abstract) else describe(v) for v in values]
    return [fact.called(name.format(number)) if isinstance(fact, Tensor) else None for number, fact in enumerate(facts)]
