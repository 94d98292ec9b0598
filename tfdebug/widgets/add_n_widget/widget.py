"""add_n beside `+`: the one insists on a single shape and dtype, and the other stretches and converts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.render.scene import Scene
from tfdebug.render.sizes import size_table
from tfdebug.rules.arrays.add_n import add_n
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import promote
from tfdebug.widgets.common.base import row
from tfdebug.widgets.common.drawing import attempt, odd_ones, sentence, shape_text, verdict
from tfdebug.widgets.common.stretching import draw_stretched, how_it_stretches
from tfdebug.widgets.common.tensor_list import TensorListWidget, exhibits, result_exhibit, side_by_side

EXAMPLE = [(3, 4), (3, 4), (3, 1)]


class AddNWidget(TensorListWidget):
    def __init__(self, shapes: Iterable[object] | None) -> None:
        super().__init__("add_n", EXAMPLE if shapes is None else shapes, with_dtypes=True)
        self._lay_out_rows()
        self._open(self._rows, row(self._add))

    def _outcome(self) -> Tensor | Finding:
        return attempt(add_n, self._tensors, Dialect.STRICT)

    def _draw(self, scene: Scene) -> None:
        outcome, shown = self._outcome(), self._shown()
        if isinstance(outcome, Tensor):
            headline = f"add_n gives {shape_text(outcome.shape)} {outcome.dtype}."
            y = verdict(scene, 0, "fits", headline, ["With nothing to stretch, `+` gives the same.", *self._left_out()])
            side_by_side(scene, y, [*exhibits(shown, "+", [False] * len(shown)), result_exhibit(outcome)])
            return
        self._draw_broadcast(scene, self._draw_refusal(scene, 0, shown, outcome) + 8, shown)

    def _draw_refusal(self, scene: Scene, y: float, shown: list[Tensor], finding: Finding) -> float:
        y = verdict(scene, y, "error", f"add_n refuses: {finding.summary}.", [*finding.notes[:1], *self._left_out()])
        return side_by_side(scene, y - 6, exhibits(shown, "+", self._odd()))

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
        effects = how_it_stretches(distinct, result)
        if result.dtype and any(tensor.dtype != result.dtype for tensor in distinct):
            headline = f"In NumPy, adding with `+` raises nothing, and gives {shape_text(shape)}."
            effects.append(f"NumPy converts them all to {result.dtype}. TensorFlow does not convert, and raises.")
        return draw_stretched(scene, verdict(scene, y, "warning", headline, effects) - 12, shown, "+", result)

    def _odd(self) -> list[bool]:
        tensors = self._tensors
        ranks = [tensor.rank for tensor in tensors]
        usual_rank = ranks[odd_ones(ranks).index(False)]
        aspects: list[list[Any]] = [ranks, [tensor.dtype for tensor in tensors]]
        for axis in range(usual_rank):
            aspects.append([tensor.shape[axis] if tensor.rank == usual_rank else None for tensor in tensors])
        return [any(marks) for marks in zip(*map(self._odd_among_all, aspects), strict=True)]
