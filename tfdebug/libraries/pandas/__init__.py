"""pandas. A frame is a tensor with named columns, and a Series or an Index is a vector."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import UNSEEN, Layer, Tensor
from tfdebug.core.limits import MOST_LABELS
from tfdebug.libraries.base import Describe, Framework
from tfdebug.libraries.pandas import building, computing, selecting


def _tensor(obj: Any) -> Tensor | None:
    pandas = sys.modules["pandas"]
    if type(obj) is pandas.DataFrame:
        # One dtype for all columns would take a pass over them.
        return Tensor(obj.shape, None, "pandas", labels=_labels(obj.columns))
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
)
