"""pandas. A frame is a tensor with named columns, and a Series or an Index is a vector."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import UNSEEN, Layer, NonNumbers, Tensor
from tfdebug.core.limits import MOST_LABELS
from tfdebug.libraries.base import Describe, Framework
from tfdebug.libraries.pandas import building, computing, selecting
from tfdebug.libraries.pandas.failures import from_frame
from tfdebug.rules.data.contents import is_a_word

_MAY_HOLD_TEXT = ("object", "str", "string", "category")


def _tensor(obj: Any) -> Tensor | None:
    pandas = sys.modules["pandas"]
    if type(obj) is pandas.DataFrame:
        # One dtype for all columns would take a pass over them.
        labels = _labels(obj.columns)
        return Tensor(obj.shape, None, "pandas", labels=labels, non_numbers=_non_numbers(obj, labels or ()))
    is_index = issubclass(type(obj), pandas.Index) and type(obj).__module__.startswith("pandas")
    if type(obj) is pandas.Series or is_index:
        text = "str" if isinstance(obj.dtype, pandas.StringDtype) else None
        dtype = obj.dtype.name if isinstance(obj.dtype, np.dtype) else text
        has_names = is_index and dtype in ("str", "object")
        return Tensor(obj.shape, dtype, "pandas", labels=_labels(obj) if has_names else None)
    return None


def _labels(index: Any) -> tuple[str | int, ...] | None:
    """Only if each is a plain name for one column."""
    if len(index) > MOST_LABELS or index.nlevels > 1:
        return None
    labels = tuple(index.tolist())
    is_plain = all(type(label) in (str, int) for label in labels)
    return labels if is_plain and len(set(labels)) == len(labels) else None


def _non_numbers(table: Any, labels: tuple[str | int, ...]) -> NonNumbers:
    """A column is told by its first cell, so that none is read through."""
    found: NonNumbers = ()
    for position, (label, dtype) in enumerate(zip(labels, table.dtypes.tolist() if labels else (), strict=True)):
        if isinstance(dtype, np.dtype) and dtype.kind == "b":
            found += ((label, "bool"),)
        elif dtype.name in _MAY_HOLD_TEXT and len(table) and is_a_word(table.iat[0, position]):
            found += ((label, "text"),)
    return found


def _values(obj: Any) -> NDArray[Any] | None:
    values: NDArray[Any] = obj.to_numpy()
    return values if values.dtype.kind in "biuf" else None


def _indexer(obj: Any, path: str, describe: Describe) -> Layer | None:
    return Layer(path, "pandas", {"table": describe(obj.obj)}) if obj.axis is None else None


FRAMEWORK = Framework(
    "pandas",
    tensor=_tensor,
    values=_values,
    functions=building.FUNCTIONS,
    methods={**building.METHODS, **selecting.METHODS, **computing.METHODS},
    attributes={**selecting.ATTRIBUTES, **computing.ATTRIBUTES},
    layers={f"{selecting.ILOC} {selecting.LOC}": lambda *_, **__: UNSEEN},
    layer_methods=selecting.INDEXER_METHODS,
    layer=_indexer,
    from_frame=from_frame,
)
