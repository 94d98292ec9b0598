"""Dask arrays follow NumPy's rules. They are never computed, and a chunk of unknown size makes its axis unknown."""

from __future__ import annotations

import functools
import math
import sys
from dataclasses import replace
from typing import Any

from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.libraries import numpy_like, numpy_random
from tfdebug.libraries.base import Framework, Op, Table
from tfdebug.libraries.numpy import name_of
from tfdebug.rules.arrays.creation import array
from tfdebug.rules.arrays.elementwise import same_values
from tfdebug.rules.dialects import Dialect

DASK = "dask.array"
NUMPY = Dialect.NUMPY

_UNLIKE_NUMPY = ("linalg.svd", "linalg.lstsq", "random.choice", "choice")


def _tensor(obj: Any) -> Tensor | None:
    if type(obj) is not sys.modules[DASK].Array:
        return None
    return Tensor(tuple(None if math.isnan(size) else int(size) for size in obj.shape), name_of(obj.dtype), DASK)


def _as_dask(fact: Fact) -> Fact:
    if isinstance(fact, tuple):
        return tuple(_as_dask(item) for item in fact)
    return replace(fact, framework=DASK, values=None) if isinstance(fact, Tensor) else fact


def _lazy(rows: Table) -> dict[str, Op]:
    """NumPy's rows, giving Dask arrays and taking the arguments that only say how the work is cut up."""

    def adapted(op: Op) -> Op:
        @functools.wraps(op.rule)
        def rule(*args: Fact, chunks: Fact = None, split_every: Fact = None, **kwargs: Fact) -> Fact:
            return _as_dask(op.apply(args, kwargs))

        return replace(op, rule=rule)

    kept = {name: row for name, row in rows.items() if name not in _UNLIKE_NUMPY}
    return {name: adapted(row if isinstance(row, Op) else Op(row)) for name, row in kept.items()}


def _unchanged(x: Fact, *_: Fact, **__: Fact) -> Tensor:
    return same_values(x, NUMPY)


_FUNCTIONS: Table = {
    **numpy_like.function_rows(NUMPY),
    **numpy_random.function_rows(NUMPY),
    "from_array": lambda x, *_, **__: array(x, None, NUMPY),
    "rechunk": _unchanged,
}

FRAMEWORK = Framework(
    DASK,
    tensor=_tensor,
    functions=numpy_like.under(DASK, _lazy(_FUNCTIONS)),
    methods={
        **_lazy({**numpy_like.method_rows(NUMPY, immutable=True), "rechunk persist": _unchanged}),
        "compute": lambda x, **_: replace(_unchanged(x), framework="numpy"),
    },
    attributes=_lazy(numpy_like.attribute_rows(NUMPY)),
    layers=numpy_random.generator_classes(DASK),
    layer_methods=_lazy(numpy_random.generator_methods(NUMPY)),
    layer=lambda obj, kind, describe: Layer(kind, DASK, {}),
)
