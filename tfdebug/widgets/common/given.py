"""Reads a widget's arguments: any framework's tensors, nested lists, and plain shapes."""

from __future__ import annotations

import operator
from dataclasses import replace
from typing import Any

import numpy as np

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Shape
from tfdebug.libraries.describe import describe, dtype_name
from tfdebug.widgets.common.typed import limited, parse_shape


def given_tensor(given: object, name: str, *, read_values: bool = False, list_is_values: bool = False) -> Tensor:
    """A flat tuple of whole numbers is a shape. So is such a list, unless `list_is_values`."""
    try:
        tensor = _tensor(given, read_values, list_is_values)
        limited(tensor.shape)
    except (TypeError, ValueError) as error:
        refusal = TypeError if isinstance(error, TypeError) else ValueError
        raise refusal(f"{name}: {error}") from None
    return tensor.called(name)


def _tensor(given: Any, read_values: bool, list_is_values: bool) -> Tensor:
    if isinstance(given, Tensor):
        return given
    if isinstance(given, str):
        return Tensor(parse_shape(given))
    if isinstance(given, tuple | list):
        if is_shape(given) and not (list_is_values and isinstance(given, list)):
            return Tensor(_shape(given))
        given = _array(given)
    fact = describe(given, read_values=read_values)
    if isinstance(fact, Tensor):
        return replace(fact, shape=_shape(fact.shape))
    if isinstance(fact, tuple | int):
        return Tensor(_shape(fact if isinstance(fact, tuple) else [fact]))
    if not hasattr(given, "shape"):
        raise TypeError(f"expected an array or a shape, not {type(given).__name__}")
    return Tensor(_shape(given.shape), dtype_name(getattr(given, "dtype", None)))


def is_shape(items: Any) -> bool:
    return all(item is None or (isinstance(item, int | np.integer) and not isinstance(item, bool)) for item in items)


def _shape(sizes: Any) -> Shape:
    return tuple(None if size is None else int(operator.index(size)) for size in sizes)


def _array(nested: Any) -> Any:
    try:
        array = np.asarray(nested)
    except ValueError:
        raise ValueError("the nested lists differ in length") from None
    if array.dtype.kind not in "biufc":
        raise TypeError("a list must hold only numbers, or only sizes")
    return array
