"""Layers that join several tensors into one, and the functions that stand for them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.libraries.base import Table
from tfdebug.libraries.keras.calls import KERAS, arriving
from tfdebug.libraries.settings import Settings
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.arrays.concat import concat
from tfdebug.rules.arrays.matmul import require_equal_sizes
from tfdebug.rules.arrays.tensor_lists import tensor_list
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.layers.windows import per_axis

_PLAIN = Layer("merge", "keras", {})
_ELEMENTWISE = ("add", "subtract", "multiply", "average", "maximum", "minimum")


def _concatenate(layer: Layer, inputs: Fact, *rest: Fact, **_: Fact) -> Tensor:
    parts = tensor_list(inputs, "concat", KERAS, second=rest[0] if rest else None)
    return concat(_all_arriving(layer, parts), Settings(layer)["axis"], KERAS)


def _elementwise(op: str, layer: Layer, inputs: Fact, *rest: Fact, **_: Fact) -> Tensor:
    listed = tensor_list(inputs, op, KERAS, second=rest[0] if rest else None)
    parts = _all_arriving(layer, listed)
    rank = max(part.rank for part in parts)
    # Every input has its batch axis first, so missing axes go in after it.
    lifted = [replace(x, shape=(x.shape[0], *[1] * (rank - x.rank), *x.shape[1:])) for x in parts]
    dtypes = {part.dtype for part in parts}
    return replace(parts[0].result(broadcast_shape(op, lifted)), dtype=dtypes.pop() if len(dtypes) == 1 else None)


def _dot(layer: Layer, inputs: Fact, **_: Fact) -> Tensor:
    pair = _all_arriving(layer, tensor_list(inputs, "dot", KERAS))
    if len(pair) != 2:
        raise NoVerdict("a product has two factors")
    left, right = pair
    i, j = (
        normalize_axis(axis, x, "dot")
        for axis, x in zip(per_axis(Settings(layer)["axes"], 2), (left, right), strict=True)
    )
    if 0 in (i, j):
        raise NoVerdict("the batch axis cannot be summed over")
    require_equal_sizes("dot", left, right, [(i, j)])
    kept = (*left.shape[1:i], *left.shape[i + 1 :], *right.shape[1:j], *right.shape[j + 1 :])
    return left.result((left.shape[0], *(kept or (1,))))


def _all_arriving(layer: Layer, parts: list[Tensor]) -> list[Tensor]:
    return [arriving(layer, part.called(f"inputs[{position}]")) for position, part in enumerate(parts)]


LAYERS: Table = {
    "keras.layers.Concatenate": _concatenate,
    "keras.layers.Dot": _dot,
    **{f"keras.layers.{op.title()}": partial(_elementwise, op) for op in _ELEMENTWISE},
}

FUNCTIONS: Table = {
    "keras.layers.dot": lambda inputs, axes=-1, **_: _dot(replace(_PLAIN, config={"axes": axes}), inputs),
    "keras.layers.concatenate": lambda inputs, axis=-1, **_: _concatenate(
        replace(_PLAIN, config={"axis": axis}), inputs, axis
    ),
    **{f"keras.layers.{op}": partial(_elementwise, op, _PLAIN) for op in _ELEMENTWISE},
}
