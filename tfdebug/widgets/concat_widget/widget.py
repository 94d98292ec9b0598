"""concat: tensors laid end to end along the joined axis, with whatever sticks out on the other axes."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence

import ipywidgets

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import JoinClash
from tfdebug.render.document import one_line
from tfdebug.render.palette import GREEN, series
from tfdebug.render.scene import Box, Scene, text_width
from tfdebug.render.sizes import size_table
from tfdebug.rules.arrays.concat import concat
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.base import row
from tfdebug.widgets.common.drawing import (
    GAP,
    SIGNS,
    SMALL,
    THINNEST,
    Scale,
    attempt,
    block,
    code,
    number,
    sentence,
    shape_text,
    squared,
    verdict,
)
from tfdebug.widgets.common.tensor_list import NAME_LIMIT, TensorListWidget, exhibits, marked_operands, side_by_side

EXAMPLE = [(4, 3), (6, 5), (4, 2)]
EXAMPLE_AXIS = 1
_SPACING = 6


class ConcatWidget(TensorListWidget):
    def __init__(self, shapes: Iterable[object] | None, axis: int | None) -> None:
        super().__init__("concat", EXAMPLE if shapes is None else shapes, with_dtypes=False)
        try:
            self._axis = (EXAMPLE_AXIS if shapes is None else 0) if axis is None else operator.index(axis)
        except TypeError:
            raise TypeError(f"axis: expected a whole number, not {type(axis).__name__}") from None
        if -self._tensors[0].rank <= self._axis < 0:
            self._axis += self._tensors[0].rank
        self._axes = self._watch(ipywidgets.ToggleButtons(style={"button_width": "auto"}), self._choose_axis)
        self._lay_out_rows()
        self._open(self._rows, row(self._add, ipywidgets.Label("Join on"), self._axes))

    def _choose_axis(self, axis: int) -> None:
        self._axis = axis

    def _outcome(self) -> Tensor | Finding:
        return attempt(concat, self._tensors, self._axis, Dialect.STRICT)

    def _sync(self) -> None:
        super()._sync()
        distinct = list(dict.fromkeys(self._tensors))
        options = []
        for axis in sorted({*range(max(tensor.rank for tensor in distinct)), self._axis}):
            fits = isinstance(attempt(concat, distinct, axis, Dialect.STRICT), Tensor)
            options.append((f"axis {axis} {SIGNS['fits' if fits else 'error']}", axis))
        if tuple(options) != self._axes.options:
            self._axes.options = tuple(options)
        self._axes.value = self._axis

    def _draw(self, scene: Scene) -> None:
        outcome, shown = self._outcome(), self._shown()
        if isinstance(outcome, Tensor):
            self._draw_result(scene, shown, outcome)
        elif outcome.kind is Kind.DIM_MISMATCH:
            self._draw_clash(scene, shown, outcome)
        else:
            y = verdict(scene, 0, "error", sentence(outcome), [*outcome.notes, *outcome.advice, *self._left_out()])
            y = side_by_side(scene, y, exhibits(shown, "", self._odd_among_all([each.rank for each in self._tensors])))
            scene.table(0, y, size_table([tensor.operand() for tensor in shown], kind=outcome.kind))

    def _draw_result(self, scene: Scene, shown: list[Tensor], result: Tensor) -> None:
        axis = self._axis % result.rank
        terms = " + ".join(number(tensor.shape[axis]) for tensor in shown) + " + …" * bool(self._left_out())
        reasons = [f"On axis {axis} the sizes add up: {terms} = {number(result.shape[axis])}.", *self._left_out()]
        y = verdict(scene, 0, "fits", f"They join into {shape_text(result.shape)}.", reasons)
        other = max((other for other in range(result.rank) if other != axis), default=None)
        right, bottom = _Panel(shown, axis, other).draw(scene, 0, y)
        scene.arrow(right + 14, (y + bottom) / 2 + 10, 40, GREEN, 2)
        _Panel(shown, axis, other).draw_joined(scene, right + 74, y, result)
        operands = [tensor.operand() for tensor in (*shown, result.called("result"))]
        captions = ["joined" if at == axis else "equal" for at in range(result.rank)]
        scene.table(0, bottom + GAP, size_table(operands, captions=captions))

    def _draw_clash(self, scene: Scene, shown: list[Tensor], finding: Finding) -> None:
        y = verdict(scene, 0, "error", sentence(finding), [*finding.notes, *finding.advice, *self._left_out()])
        failing = sorted({axis for operand in finding.operands for axis in operand.axes})
        x, bottom = 0.0, y
        joined = (clash.axis or 0) if (clash := finding.violated(JoinClash)) else 0
        for other in failing:
            if x > scene.room * 0.7:
                x, y = 0, bottom + GAP
            right, below = _Panel(shown, joined, other).draw(scene, x, y)
            x, bottom = right + 50, max(bottom, below)
        marks = [
            self._odd_among_all(
                [each.shape[axis] if axis in failing and axis < each.rank else None for each in self._tensors]
            )
            for axis in range(shown[0].rank)
        ]
        # Of two tensors, neither is the odd one.
        operands = finding.operands if len(self._tensors) == 2 else marked_operands(shown, marks)
        scene.table(0, bottom + GAP, size_table(operands, captions=finding.captions))


class _Panel:
    """The tensors seen along two axes. As in a matrix, the earlier axis runs down and the later one across."""

    def __init__(self, tensors: Sequence[Tensor], joined: int, other: int | None) -> None:
        self.tensors, self.joined, self.other = tensors, joined, other
        self.downwards = other is not None and joined < other
        self.lengths = [tensor.shape[joined] for tensor in tensors]
        self.breadths = [1 if other is None else tensor.shape[other] for tensor in tensors]
        self.along, self.across = squared(
            Scale.fitting(self.lengths, 190 if self.downwards else 300, end_to_end=True),
            Scale.fitting(self.breadths, 220 if self.downwards else 156),
        )

    def draw(self, scene: Scene, x: float, y: float) -> tuple[float, float]:
        """Returns the right edge and the bottom."""
        title = f"axis {self.joined} →"
        if self.other is not None:
            title = f"axis {min(self.joined, self.other)} ↓   axis {max(self.joined, self.other)} →"
        scene.text(x, y + 6, code(title), size=SMALL, muted=True)
        right, bottom = x + text_width(title, SMALL), y
        top = y + (24 if self.downwards else 44)
        shared = min((breadth for breadth in self.breadths if breadth is not None), default=None)
        position = 0.0
        for place, (tensor, length, breadth) in enumerate(zip(self.tensors, self.lengths, self.breadths, strict=True)):
            name = one_line(tensor.name, NAME_LIMIT)
            extra = 0 if breadth is None or shared is None else breadth - shared
            overhang = max(self.across(breadth) - self.across(shared), THINNEST) if extra else 0
            box = self._block(scene, x, top, position, place, length, shared, unknown=breadth is None)
            note = f"+{number(extra)}" if extra else ""
            if self.downwards:
                if extra:
                    scene.hatched(box.x + box.width, box.y, overhang, box.height)
                label, left = f"{name}  {note}".strip(), x + max(map(self.across, self.breadths)) + 16
                scene.text(left, box.y + box.height / 2, code(label), bold=True)
                position += max(box.height, 12) + _SPACING
                right, bottom = max(right, left + text_width(label)), top + position
            else:
                scene.text(box.x, top - 12, code(name), bold=True)
                if extra:
                    scene.hatched(box.x, box.y + box.height, box.width, overhang)
                    scene.text(box.x, box.y + box.height + overhang + 12, code(note), bold=True)
                position += max(box.width, text_width(name), text_width(note)) + _SPACING
                right, bottom = max(right, x + position), max(bottom, top + box.height + overhang + 20 * bool(extra))
        return right, bottom

    def draw_joined(self, scene: Scene, x: float, y: float, result: Tensor) -> None:
        top = y + (24 if self.downwards else 44)
        scene.text(x, top - 14, code(f"result {shape_text(result.shape)}"), bold=True)
        breadth = 1 if self.other is None else result.shape[self.other]
        position = 0.0
        for place, length in enumerate(self.lengths):
            self._block(scene, x, top, position, place, length, breadth, unknown=breadth is None)
            position += self.along(length)

    def _block(
        self,
        scene: Scene,
        x: float,
        y: float,
        position: float,
        place: int,
        length: int | None,
        breadth: int | None,
        *,
        unknown: bool,
    ) -> Box:
        along, across = self.along(length), self.across(breadth)
        corner, size = ((x, y + position), (across, along)) if self.downwards else ((x + position, y), (along, across))
        box = Box(*corner, *size, series(place), 0.35, 1.5, unknown or length is None)
        block(scene, box, *((length, breadth) if self.downwards else (breadth, length)))
        return box
