"""Reads the arguments of the validators and the ops as people bring them, and says what is wrong with the rest."""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.errors import bad_argument
from tfdebug.core.facts import Tensor
from tfdebug.core.limits import MOST_AXES, MOST_OPERANDS
from tfdebug.core.report import Shape
from tfdebug.libraries import registry
from tfdebug.libraries.describe import dtype_name
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import stored_dtype

PLAIN_VALUES = (list, tuple, range, bool, int, float, complex)


def a_type(obj: object) -> str:
    return "`None`" if obj is None else f"of type {type(obj).__name__}"


def is_plain(obj: object) -> bool:
    """A Python number or nested list, which has no dtype of its own."""
    return isinstance(obj, PLAIN_VALUES) and not isinstance(obj, np.generic)


def has_shape(obj: object) -> bool:
    """Whether it claims to be a tensor. This does not run a `shape` property."""
    return hasattr(type(obj), "shape") or "shape" in getattr(obj, "__dict__", ())


def _is_ordered(obj: object) -> bool:
    return isinstance(obj, Iterable) and not isinstance(obj, str | bytes | Mapping | Set)


def read_integer(obj: Any, name: str, op: str) -> int:
    try:
        if not isinstance(obj, bool):
            return operator.index(obj)
    except TypeError:
        pass
    raise bad_argument(op, f"`{name}` is {reprlib.repr(obj)}, but must be an integer")


def read_list(obj: Any, name: str, op: str) -> list[Any]:
    if has_shape(obj) or not _is_ordered(obj):
        what = "one tensor" if has_shape(obj) else a_type(obj)
        raise bad_argument(op, f"`{name}` is {what}, where a list belongs", "Pass a list, even of one item.")
    items = list(islice(obj, MOST_OPERANDS + 1))
    if len(items) > MOST_OPERANDS:
        raise bad_argument(op, f"`{name}` has more than {MOST_OPERANDS:,} items", "Work through it in parts.")
    return items


def read_shape(obj: Any, name: str, op: str) -> Shape:
    if not _is_ordered(obj):
        raise bad_argument(op, f"`{name}` is {reprlib.repr(obj)}, not a shape", "Write a shape as a tuple: `(2, 3)`.")
    if has_shape(obj) and (len(obj.shape) != 1 or "int" not in str(obj.dtype)):
        raise bad_argument(op, f"`{name}` is a tensor, where a shape belongs", "Pass its `.shape`.")
    try:
        sizes = list(islice(obj, MOST_AXES + 1))
    except ValueError as error:  # TensorShape(None)
        raise bad_argument(op, f"the number of axes of `{name}` is not known") from error
    if len(sizes) > MOST_AXES:
        raise bad_argument(op, f"`{name}` has more than {MOST_AXES} axes")
    return tuple(_read_size(size, f"{name}[{axis}]", op) for axis, size in enumerate(sizes))


def _read_size(obj: Any, name: str, op: str) -> int | None:
    if obj is None or (isinstance(obj, float) and np.isnan(obj)):  # NaN is how Dask writes an unknown size
        return None
    size = read_integer(obj, name, op)
    if size < 0:
        raise bad_argument(op, f"`{name}` is {size}, but a size cannot be negative", "Write an unknown size as `None`.")
    return size


def read_plain(obj: object, name: str, op: str) -> NDArray[Any]:
    """A number or nested list as an array."""
    try:
        return np.asarray(obj)
    except (ValueError, TypeError, RuntimeError) as error:
        advice = "Every row needs the same length, and must hold plain numbers."
        raise bad_argument(op, f"the nested lists of `{name}` do not form a tensor", advice) from error


def read_tensor(obj: Any, name: str, op: str, *, with_values: bool = False) -> Tensor:
    """Any object with `.shape` and `.dtype`, or a nested list. It has values only if it is a real array."""
    if is_plain(obj) and not has_shape(obj):
        values = read_plain(obj, name, op)
        return Tensor(values.shape, values.dtype.name, "python", values=values if with_values else None, name=name)
    for framework in registry.index().frameworks:
        if (tensor := framework.tensor(obj)) is not None:
            return replace(tensor, name=name, values=framework.values(obj) if with_values else None)
    try:
        shape, dtype = obj.shape, getattr(obj, "dtype", None)
    except Exception as error:
        if isinstance(error, AttributeError) and not has_shape(obj):
            advice = "Pass an array, or any object with `.shape` and `.dtype`."
            raise bad_argument(op, f"`{name}` is {a_type(obj)}, not a tensor", advice) from None
        summary = f"reading the shape and dtype of `{name}` raised {type(error).__name__}: {str(error)[:200]}"
        raise bad_argument(op, summary) from error
    named = (stored_dtype(dtype, Dialect.NUMPY) or dtype) if isinstance(dtype, str) else dtype_name(dtype)
    return Tensor(read_shape(shape, f"{name}.shape", op), named, name=name)
