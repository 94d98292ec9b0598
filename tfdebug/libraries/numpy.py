"""NumPy's arrays, scalars, functions and random generators."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Operand
from tfdebug.libraries import numpy_like, numpy_only, numpy_random
from tfdebug.libraries.base import Framework
from tfdebug.libraries.numpy_stand_ins import apply_along_axis
from tfdebug.rules.arguments import operand, unlabelled
from tfdebug.rules.arrays.linalg import wrong_rank
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive
from tfdebug.rules.layers.windows import Window, slide

NUMPY = Dialect.NUMPY


@lru_cache(maxsize=256)
def name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works `dtype.name` out anew each time, which takes longer than a small op."""
    return dtype.name


def _is_masked(cls: type) -> bool:
    return (cls.__module__, cls.__name__) in (("numpy.ma", "MaskedArray"), ("numpy.ma.core", "MaskedArray"))


def _tensor(obj: Any) -> Tensor | None:
    # Any other subclass may change what an op means, as `np.matrix` does with `*`.
    cls = type(obj)
    is_scalar = issubclass(cls, np.number | np.bool_) and cls.__module__ == "numpy"
    if cls is np.ndarray or is_scalar or cls is np.memmap or _is_masked(cls):
        return Tensor(obj.shape, name_of(obj.dtype))
    return None


def _values(obj: Any) -> NDArray[Any] | None:
    """What lies under a mask is not data."""
    return None if _is_masked(type(obj)) else np.asarray(obj)


def _sliding_windows(
    x: Fact, window_shape: Positive | Sequence[Positive], axis: int | Sequence[int] | None = None, **_: Fact
) -> Fact:
    op, source = "sliding_window_view", operand(unlabelled(x), "x")
    window = (window_shape,) if isinstance(window_shape, int) else tuple(window_shape)
    if axis is None and len(window) != source.rank:
        advice = "Say with `axis` where the window slides, or give it one size for each axis."
        raise wrong_rank(op, source, f"exactly {len(window)} for this window", advice)
    named = range(source.rank) if axis is None else [axis] if isinstance(axis, int) else axis
    axes = [normalize_axis(each, source, op) for each in named]
    if not len(axes) == len(set(axes)) == len(window):
        return UNSEEN
    shown = Operand("window", window, None, list(range(len(window))), "expected")
    places = dict(zip(axes, slide(source, axes, window, Window(), op, NUMPY, shown), strict=True))
    return Tensor((*(places.get(each, size) for each, size in enumerate(source.shape)), *window), source.dtype)


def _save_text(fname: Fact, X: Tensor, *_: Fact, **__: Fact) -> Fact:
    if X.rank not in (1, 2):
        advice = "A text file holds one table. Give each sample one row, or keep the shape with `np.save`."
        raise wrong_rank("savetxt", X.called("X"), "1 or 2", advice)
    return ACCEPTED


_FUNCTIONS = {
    **numpy_like.function_rows(NUMPY),
    **numpy_random.function_rows(NUMPY),
    **numpy_only.FUNCTIONS,
    "savetxt": _save_text,
    "lib.stride_tricks.sliding_window_view": _sliding_windows,
}

FRAMEWORK = Framework(
    "numpy",
    tensor=_tensor,
    values=_values,
    functions=numpy_like.under("numpy", _FUNCTIONS),
    methods=numpy_like.method_rows(NUMPY),
    attributes=numpy_like.attribute_rows(NUMPY),
    layers={**numpy_random.generator_classes("numpy"), numpy_only.TAKE_BRACKETS: lambda *_: UNSEEN},
    layer_methods={**numpy_random.generator_methods(NUMPY), "__getitem__": numpy_only.in_brackets},
    stand_ins={"numpy.apply_along_axis": apply_along_axis},
    operator_priority=0,
    layer=lambda obj, kind, describe: Layer(kind, "numpy", {}),
)
