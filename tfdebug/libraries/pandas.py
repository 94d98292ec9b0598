"""pandas objects have a shape, and are often where data comes from. Their ops go by labels, so few have a row."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import Tensor
from tfdebug.libraries.base import Framework
from tfdebug.rules.arrays.creation import array
from tfdebug.rules.dialects import Dialect


def _tensor(obj: Any) -> Tensor | None:
    pandas = sys.modules["pandas"]
    if type(obj) is pandas.DataFrame:
        return Tensor(obj.shape, None, "pandas")  # one dtype for all columns would take a pass over them
    if type(obj) is pandas.Series:
        text = "str" if isinstance(obj.dtype, pandas.StringDtype) else None
        return Tensor(obj.shape, obj.dtype.name if isinstance(obj.dtype, np.dtype) else text, "pandas")
    return None


def _values(obj: Any) -> NDArray[Any] | None:
    values: NDArray[Any] = obj.to_numpy()
    return values if values.dtype.kind in "biuf" else None


FRAMEWORK = Framework(
    "pandas",
    tensor=_tensor,
    values=_values,
    methods={
        "to_numpy": lambda x, dtype=None, *_, **__: array(x, dtype, Dialect.NUMPY),
        "copy": lambda x, deep=True: x.result(),
    },
    attributes={"values": lambda x: array(x, None, Dialect.NUMPY), "T": lambda x: x.result(x.shape[::-1])},
)
