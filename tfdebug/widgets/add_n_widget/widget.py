"""add_n beside `+`: the one insists on a single shape and dtype, and the other stretches and converts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.render.scene import Scene
from tfdebug.render.sizes import size_table
from tfdebug.rules.arrays.add_n import add_n
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.axes import size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import promote
from tfdebug.widgets.common.base import row
from tfdebug.widgets.common.drawing import attempt, number, odd_ones, sentence, shape_text, verdict
from tfdebug.widgets.common.tensor_list import TensorListWidget, exhibits, result_exhibit, side_by_side

EXAMPLE = [(3, 4), (3, 4), (3, 1)]
DTYPES = ("float32", "float64", "float16", "int32", "int64", "bool")


class AddNWidget(TensorListWidget):
    def __init__(self, shapes: Iterable[object] | None, *, broadcast_first: bool = False) -> None:
        self._broadcast_first = broadcast_first
        super().__init__("add_n", EXAMPLE if shapes is None else shapes)
        usual = next((tensor.dtype for tensor in self._tensors if tensor.dtype), DTYPES[0])
        self._tensors = [replace(tensor, dtype=tensor.dtype or usual) for tensor in self._tensors]
        self._lay_out_rows()
        self._open(self._rows, row(self._add))

    def _outcome(self) -> Tensor | Finding:
        return attempt(add_n, self._tensors, Dialect.STRICT)

    def _extra_controls(self, position: int) -> list[Any]:
        options = list(dict.fromkeys([self._tensors[position].dtype, *DTYPES]))
        return [self._dropdown("dtype", options, partial(self._convert, position))]

    def _convert(self, position: int, dtype: str) -> None:
        self._tensors[position] = replace(self._tensors[position], dtype=dtype)

    def _draw(self) -> Scene:
        scene, outcome, shown = Scene(), self._outcome(), self._shown()
        if isinstance(outcome, Tensor):
            headline = f"add_n gives {shape_text(outcome.shape)} {outcome.dtype}."
            y = verdict(scene, 0, "fits", headline, ["With nothing to stretch, `+` gives the same.", *self._left_out()])
            side_by_side(scene, y, [*exhibits(shown, "+", [False] * len(shown)), result_exhibit(outcome)])
            return scene
        parts: list[Callable[..., float]] = [partial(self._draw_refusal, finding=outcome), self._draw_broadcast]
        y = 0.0
        for draw in reversed(parts) if self._broadcast_first else parts:
            y = draw(scene, y, shown) + 8
        return scene

    def _draw_refusal(self, scene: Scene, y: float, shown: list[Tensor], finding: Finding) -> float:
        y = verdict(scene, y, "error", f"add_n refuses: {finding.summary}.", [*finding.notes[:1], *self._left_out()])
        return side_by_side(scene, y - 6, exhibits(shown, "+", _odd(shown)))

    def _draw_broadcast(self, scene: Scene, y: float, shown: list[Tensor]) -> float:
        distinct = list(dict.fromkeys(self._tensors))
        shape = attempt(broadcast_shape, "add", distinct)
        if isinstance(shape, Finding):
            y = verdict(
                scene, y, "error", "Adding with `+` fails: they do not broadcast.", [sentence(shape), *shape.notes]
            )
            return scene.table(30, y - 16, size_table(shape.operands, captions=shape.captions, align="right")) + 8
        result = Tensor(shape, promote(distinct, Dialect.NUMPY))
        headline = f"Adding with `+` raises nothing, and gives {shape_text(shape)}."
        y = verdict(scene, y, "warning", headline, _effects(distinct, result))
        line = [replace(exhibit, stretched_to=shape) for exhibit in exhibits(shown, "+", [False] * len(shown))]
        return side_by_side(scene, y - 12, [*line, result_exhibit(result)])


def _odd(tensors: list[Tensor]) -> list[bool]:
    ranks = odd_ones([tensor.rank for tensor in tensors])
    aspects = [ranks, odd_ones([tensor.dtype for tensor in tensors])]
    usual_rank = tensors[ranks.index(False)].rank
    for axis in range(usual_rank):
        aspects.append(odd_ones([tensor.shape[axis] if tensor.rank == usual_rank else None for tensor in tensors]))
    return [any(marks) for marks in zip(*aspects, strict=True)]


def _effects(tensors: list[Tensor], result: Tensor) -> list[str]:
    effects = []
    if any(tensor.shape != result.shape for tensor in tensors):
        effects.append("It lines shapes up from the right, and repeats a tensor along an axis that is 1 or missing.")
    elements, largest = size_product(result.shape), max(size_product(tensor.shape) or 0 for tensor in tensors)
    if elements and largest and elements > largest:
        effects.append(f"That is {number(elements)} elements, where the largest input has {number(largest)}.")
    if result.dtype and any(tensor.dtype != result.dtype for tensor in tensors):
        effects.append(f"NumPy converts them all to {result.dtype}.")
    return effects
