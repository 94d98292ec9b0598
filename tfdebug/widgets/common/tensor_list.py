"""What the concat and add_n widgets share: an editable list of tensors, their blocks, and their table of sizes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from string import ascii_uppercase
from typing import Any

import ipywidgets

from tfdebug.core.facts import Tensor
from tfdebug.core.limits import MOST_OPERANDS
from tfdebug.core.report import Finding, Operand, Shape, format_shape
from tfdebug.core.violations import JoinClash
from tfdebug.render.document import in_view, one_line
from tfdebug.render.palette import FAULT, GREY, series
from tfdebug.render.scene import Box, Scene, text_width
from tfdebug.widgets.common.base import Field, ShapeWidget, field_label, row
from tfdebug.widgets.common.drawing import SMALL, Scale, block, code, face, odd_ones, shape_text, squared
from tfdebug.widgets.common.given import given_tensor, is_shape
from tfdebug.widgets.common.typed import parse_shape

SHOWN = 6
DTYPES = ("float32", "float64", "float16", "int32", "int64", "bool")
NAME_LIMIT = 16
_LAYER_OFFSET = 5


class TensorListWidget(ShapeWidget):
    """Of a long list, only both ends and the first tensors that clash have a field and a block."""

    def __init__(self, name: str, shapes: Iterable[object], *, with_dtypes: bool) -> None:
        """Without a control for dtypes, a clash between them could not be mended, so they are then left out."""
        given = _given_tensors(shapes)
        usual = next((tensor.dtype for tensor in given if tensor.dtype), DTYPES[0])
        self._tensors = [replace(tensor, dtype=(tensor.dtype or usual) if with_dtypes else None) for tensor in given]
        self._with_dtypes = with_dtypes
        super().__init__(name)
        self._rows = ipywidgets.VBox()
        self._fields: list[Field] = []
        self._dtypes: list[Any] = []
        self._removers: list[Any] = []
        self._positions: list[int] = []
        """For each row in use, the place of its tensor in the list."""
        self._add = self._button("Add a tensor", self._add_tensor, icon="plus")

    def _outcome(self) -> Tensor | Finding:
        raise NotImplementedError

    def finding(self) -> Finding | None:
        outcome = self._outcome()
        return outcome if isinstance(outcome, Finding) else None

    def _lay_out_rows(self) -> None:
        outcome = self._outcome()
        clash = outcome.violated(JoinClash) if isinstance(outcome, Finding) else None
        offenders = list(clash.offenders) if clash else []
        if isinstance(outcome, Finding) and not offenders:
            named = {operand.name for operand in outcome.operands}
            offenders = [position for position, tensor in enumerate(self._tensors) if tensor.name in named]
        places = in_view(len(self._tensors), SHOWN, keep=[0, len(self._tensors) - 1, *offenders])
        self._positions = [position for position in places if position is not None]
        # Rows are kept and used again, so that a button that has the focus stays in the page.
        while len(self._fields) < len(self._positions):
            self._add_row(len(self._fields))
        for field, position in zip(self._fields, self._positions, strict=False):
            field.relabel(field_label(self._tensors[position].name))
        for slot, controls in enumerate(self._rows.children):
            controls.layout.display = None if slot < len(self._positions) else "none"
            self._removers[slot].disabled = len(self._tensors) == 1

    def _add_row(self, slot: int) -> None:
        field = self._field("", parse_shape, lambda shape: self._change(slot, shape=shape), 260)
        remove = self._button("Remove", partial(self._remove, slot))
        self._fields.append(field)
        self._removers.append(remove)
        if self._with_dtypes:
            options = list(dict.fromkeys([*DTYPES, *(tensor.dtype for tensor in self._tensors)]))
            self._dtypes.append(self._dropdown("dtype", options, lambda dtype: self._change(slot, dtype=dtype)))
        self._rows.children += (row(field.text, *self._dtypes[-1:], remove, field.problem),)

    def _sync(self) -> None:
        for field, tensor in zip(self._fields, self._shown(), strict=False):
            field.show(format_shape(tensor.shape))
        for dropdown, tensor in zip(self._dtypes, self._shown(), strict=False):
            dropdown.value = tensor.dtype

    def _change(self, slot: int, **changes: Any) -> None:
        for position in self._positions[slot : slot + 1]:
            self._tensors[position] = replace(self._tensors[position], **changes)

    def _add_tensor(self) -> None:
        taken = {tensor.name for tensor in self._tensors}
        name = next(name for name in map(_default_name, count()) if name not in taken)
        self._tensors.append(replace(self._tensors[-1], name=name))
        self._lay_out_rows()

    def _remove(self, slot: int) -> None:
        # A second click can arrive after the first has taken this row away.
        if slot < len(self._positions) and len(self._tensors) > 1:
            del self._tensors[self._positions[slot]]
            self._lay_out_rows()

    def _shown(self) -> list[Tensor]:
        return [self._tensors[position] for position in self._positions]

    def _odd_among_all(self, values: Sequence[Hashable]) -> list[bool]:
        """Given a value for each tensor of the list, which of those that are shown have an unusual one."""
        marks = odd_ones(values)
        return [marks[position] for position in self._positions]

    def _left_out(self) -> list[str]:
        shown, total = len(self._positions), len(self._tensors)
        return [f"{shown} of the {total:,} tensors are drawn."] if total > shown else []


def _given_tensors(shapes: Any) -> list[Tensor]:
    if isinstance(shapes, str) or hasattr(shapes, "shape") or not isinstance(shapes, Iterable):
        raise TypeError("shapes: expected a list of arrays or shapes, such as [(2, 3), (2, 4)]")
    items = list(islice(shapes, MOST_OPERANDS + 1))
    if not 0 < len(items) <= MOST_OPERANDS:
        raise ValueError(f"shapes: expected from 1 to {MOST_OPERANDS:,} arrays or shapes")
    if is_shape(items):
        raise TypeError(f"shapes: that is one shape. Put it in a list: [{format_shape(tuple(items[:8]))}, ...]")
    # Where a tensor lives is no part of these pictures.
    tensors = (given_tensor(item, _default_name(position)) for position, item in enumerate(items))
    return [Tensor(tensor.shape, tensor.dtype, name=tensor.name) for tensor in tensors]


def _default_name(position: int) -> str:
    return ascii_uppercase[position] if position < len(ascii_uppercase) else f"T{position}"


def marked_operands(tensors: Sequence[Tensor], marks: Sequence[Sequence[bool]]) -> list[Operand]:
    """`marks[axis][position]` says whether that size is at fault."""
    return [
        tensor.operand(axis for axis, marked in enumerate(marks) if marked[position])
        for position, tensor in enumerate(tensors)
    ]


@dataclass(frozen=True)
class Exhibit:
    """A tensor in a line of blocks."""

    tensor: Tensor
    colour: str
    before: str = ""
    """The sign in front of it."""
    odd: bool = False
    stretched_to: Shape | None = None


def exhibits(tensors: Sequence[Tensor], sign: str, odd: Sequence[bool]) -> list[Exhibit]:
    return [Exhibit(tensor, series(place), sign if place else "", odd[place]) for place, tensor in enumerate(tensors)]


def result_exhibit(result: Tensor) -> Exhibit:
    return Exhibit(replace(result, name="result"), GREY, "=")


def side_by_side(scene: Scene, y: float, line: Sequence[Exhibit]) -> float:
    """Each tensor's last two axes to one scale, with layers behind for further axes. Returns the `y` below them."""
    rows, columns = zip(*(face(exhibit.tensor.shape) for exhibit in line), strict=True)
    down, across = squared(
        Scale.fitting(rows, 104), Scale.fitting(columns, min(180, max(scene.room / len(line) - 50, 80)))
    )
    height = max(map(down, rows))
    depth = 2 * _LAYER_OFFSET * any(exhibit.tensor.rank > 2 for exhibit in line)
    x, bottom = 0.0, y
    for exhibit in line:
        tensor = exhibit.tensor
        name, shape = one_line(tensor.name, NAME_LIMIT), shape_text(tensor.shape)
        full_rows, full_columns = face(tensor.shape if exhibit.stretched_to is None else exhibit.stretched_to)
        captions = [shape, *filter(None, [tensor.dtype])]
        width = max(
            across(full_columns) + depth,
            text_width(name),
            *(text_width(text, 13) for text in captions),
            84 + 8 * exhibit.odd,
        )
        if x and x + width > scene.room:
            x, y = 0, bottom + 12
        top = y + 30 + depth
        if exhibit.before:
            scene.text(
                x + 12, top + height / 2, exhibit.before, anchor="middle", size=22 if len(exhibit.before) < 2 else 15
            )
        x += 30 if exhibit.before or x else 0
        middle = x + 8 + width / 2
        left, upper = middle - (across(full_columns) + depth) / 2, top + (height - down(full_rows)) / 2
        if exhibit.stretched_to is not None:
            ghost = Box(left, upper, across(full_columns), down(full_rows), exhibit.colour, 0.06, 1.2, dashed=True)
            block(scene, ghost, full_rows, full_columns)
        _layered(scene, left, upper, exhibit, down, across)
        scene.text(middle, y + 14, code(name), anchor="middle", bold=True)
        below = top + height + 14
        for caption in captions:
            scene.text(middle, below, code(caption), anchor="middle", size=13)
            below += 18
        if exhibit.odd:
            scene.text(middle, below, "✗ odd one out", anchor="middle", size=SMALL, bold=True)
            below += 18
            scene.box(Box(x, y, width + 16, below - y - 4, FAULT, 0.05, 2))
        x, bottom = x + width + 22, max(bottom, below)
    return bottom + 10


def _layered(scene: Scene, x: float, y: float, exhibit: Exhibit, down: Scale, across: Scale) -> None:
    shape = exhibit.tensor.shape
    rows, columns = face(shape)
    width, height = across(columns), down(rows)
    if any(size != 1 for size in shape[:-2]):
        for offset in (_LAYER_OFFSET, 2 * _LAYER_OFFSET):
            left, top, inset = x + offset, y - offset, _LAYER_OFFSET
            corners = [(0, inset), (0, 0), (width, 0), (width, height), (width - inset, height)]
            scene.stroke([(left + dx, top + dy) for dx, dy in corners], exhibit.colour)
    block(scene, Box(x, y, width, height, exhibit.colour, 0.35, 1.5, None in (rows, columns)), rows, columns)
