"""The reshape widget's picture: a letter painted on a tensor, and what a reshape and a transpose make of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import prod

from tfdebug.core.report import Finding
from tfdebug.core.violations import WrongElementCount
from tfdebug.render.document import one_line
from tfdebug.render.palette import FAULT, GREY, series
from tfdebug.render.scene import Box, Scene, Target, text_width
from tfdebug.rules.arrays.bounds import flat_offset, position_at
from tfdebug.widgets.common.drawing import GAP, SMALL, code, number, sentence, shape_text, verdict
from tfdebug.widgets.reshape_widget.moves import UNKNOWN_DRAWN_AS, Moves, Position, picture_axes

# An F looks different however it is turned or mirrored.
LETTER = ("#####", "#....", "####.", "#....", "#....", "#....")
SLICES = 3
SIDE = 12
MOST_NUMBERED = 96
_NUMBERED_CELL = 24
_PLAIN_CELL = 9
_BAR = 300


@dataclass(frozen=True)
class _View:
    """One of the three tensors. Its slices along two axes are drawn one under another."""

    title: str
    shape: Position
    axes: Sequence[int]
    source_offset: Callable[[Position], int]
    side: int = SIDE

    @cached_property
    def others(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis not in self.axes]

    @cached_property
    def other_sizes(self) -> list[int]:
        return [self.shape[axis] for axis in self.others]

    @property
    def slices(self) -> int:
        return prod(self.other_sizes)

    @cached_property
    def face(self) -> tuple[int, int]:
        rows, columns = (1, 1, *(self.shape[axis] for axis in self.axes))[-2:]
        return rows, columns

    def sampled(self) -> tuple[list[int], list[int]]:
        """The rows and the columns that are drawn: all, or evenly spaced ones."""
        rows, columns = self.face
        most_columns = 2 * SIDE if rows <= SIDE // 2 else SIDE
        most_rows = 2 * SIDE if columns <= SIDE // 2 else SIDE
        return _evenly(rows, most_rows), _evenly(columns, most_columns)

    @property
    def is_whole(self) -> bool:
        return self.slices <= SLICES and tuple(map(len, self.sampled())) == self.face

    def corner(self, which: int) -> Position:
        """The position of a slice's first element."""
        outer = dict(zip(self.others, position_at(which, self.other_sizes) or (), strict=True))
        return tuple(outer.get(axis, 0) for axis in range(len(self.shape)))

    def position(self, corner: Position, row: int, column: int) -> Position:
        position = list(corner)
        for axis, at in zip(self.axes[::-1], (column, row), strict=False):
            position[axis] = at
        return tuple(position)


def _evenly(size: int, most: int) -> list[int]:
    return list(range(size)) if size <= most else [(2 * place + 1) * size // (2 * most) for place in range(most)]


def draw_moves(scene: Scene, moves: Moves, chosen: int) -> None:
    """`chosen` is the offset of the element to follow."""
    views, outcome, total = _views(moves), moves.outcome, prod(moves.shape)
    remarks = []
    if None in moves.given_shape:
        remarks.append(f"A size that is not known is taken as {UNKNOWN_DRAWN_AS}.")
    if total and not all(view.is_whole for view in views):
        remarks.append(f"Of a large tensor, only evenly spaced rows and columns of {SLICES} slices are drawn.")
    if isinstance(outcome, Finding):
        y = verdict(scene, 0, "error", sentence(outcome), [*outcome.notes, *remarks])
        if counts := outcome.violated(WrongElementCount):
            y = _draw_counts(scene, y, moves, counts) + GAP
    elif outcome is None:
        y = verdict(scene, 0, "warning", "Libraries differ on a -1 beside an axis of size 0.", remarks)
    else:
        y = _draw_verdict(scene, moves, outcome, remarks)
    if not total:
        scene.text(0, y + 8, "no elements", muted=True)
        return
    numbered = total <= MOST_NUMBERED
    x, bottom = 0.0, y
    for view in views:
        width = max(text_width(view.title), len(view.sampled()[1]) * (_NUMBERED_CELL if numbered else _PLAIN_CELL))
        if x and x + width > scene.room:
            x, y = 0, bottom + GAP
        bottom = max(bottom, _draw_view(scene, x, y, view, partial(_paint, views[0]), chosen, numbered=numbered))
        x += round(width) + 40  # between two pixels, seams would show between the cells
    if isinstance(outcome, tuple):
        text = _journey(moves, outcome, chosen)
        scene.paragraph(0, bottom + 8, scene.room, text)
        scene.description += " " + text.replace("`", "")


def _views(moves: Moves) -> list[_View]:
    shape, axes = moves.shape, picture_axes(moves.shape)
    views = [_View(f"{one_line(moves.name, 20)} {shape_text(shape)}", shape, axes, partial(flat_offset, sizes=shape))]
    moved_axes = sorted(moves.order.index(axis) for axis in axes)
    if isinstance(new := moves.outcome, tuple):
        new_axes = moved_axes if new == moves.transposed else picture_axes(new)
        views.append(_View(f"reshape → {shape_text(new)}", new, new_axes, partial(flat_offset, sizes=new)))
        title = f"transpose → {shape_text(moves.transposed)}"
        views.append(_View(title, moves.transposed, moved_axes, moves.before_transpose))
    return views


def _draw_verdict(scene: Scene, moves: Moves, new: Position, remarks: list[str]) -> float:
    reasons = [
        "A reshape reads the elements in order, row by row, and fills the new shape in that same order.",
        "A transpose moves whole axes, so each element keeps its neighbours.",
        *remarks,
    ]
    if new != moves.transposed:
        headline = f"The reshape gives {shape_text(new)}, and this transpose gives {shape_text(moves.transposed)}."
        return verdict(scene, 0, "fits", headline, reasons)
    if moves.transpose_keeps_order or not prod(new):
        return verdict(scene, 0, "fits", f"Both give {shape_text(new)}, with every element in the same place.", reasons)
    return verdict(scene, 0, "warning", f"Both give {shape_text(new)}, but with the elements in other places.", reasons)


def _draw_counts(scene: Scene, y: float, moves: Moves, counts: WrongElementCount) -> float:
    """The elements that there are and the places for them, as bars to one scale. Returns the `y` below them."""
    have, places, has_gap = counts.elements, counts.wanted, -1 in moves.written and counts.wanted > 0
    if has_gap:
        places *= have // places
    unit = min(_BAR, scene.room) / max(have, places, 1)
    shared = min(have, places) * unit
    captions = [f"{number(have)} elements", f"{number(places)} places in {shape_text(moves.written)}"]
    if has_gap:
        captions[1] += f", if the -1 is {number(have // counts.wanted)}"
    for count, caption in zip((have, places), captions, strict=True):
        scene.text(0, y + 8, caption, size=SMALL + 1)
        scene.box(Box(0, y + 20, shared, 18, series(0), 0.35))
        if extra := count - min(have, places):
            scene.hatched(shared, y + 20, max(extra * unit, 6), 18)
            note = f"✗ {number(extra)} {'left over' if have > places else 'empty'}"
            scene.text(shared + max(extra * unit, 6) + 8, y + 29, note, size=SMALL + 1, bold=True)
        y += 46
    return y - 8


def _paint(source: _View, offset: int) -> tuple[str, bool]:
    """An element's colour, which tells its slice of the source, and whether it is part of the letter."""
    position = position_at(offset, source.shape) or ()
    row, column = (0, 0, *(position[axis] for axis in source.axes))[-2:]
    rows, columns = source.face
    if rows == 1 or columns == 1:
        is_ink = 2 * (row + column) < max(rows, columns)  # a line has no room for a letter
    else:
        line = LETTER[row * len(LETTER) // rows]
        is_ink = line[column * len(line) // columns] == "#"
    which = flat_offset([position[axis] for axis in source.others], source.other_sizes)
    return series(which), is_ink


def _draw_view(
    scene: Scene,
    x: float,
    y: float,
    view: _View,
    paint: Callable[[int], tuple[str, bool]],
    chosen: int,
    *,
    numbered: bool,
) -> float:
    """Returns the `y` below it."""
    scene.text(x, y + 9, code(view.title), bold=True)
    y += 26
    rows, columns = view.sampled()
    pitch = _NUMBERED_CELL if numbered else _PLAIN_CELL
    for which in range(min(view.slices, SLICES)):
        corner = view.corner(which)
        if view.others:
            index = ", ".join(":" if axis in view.axes else number(at) for axis, at in enumerate(corner))
            scene.text(x, y + 6, code(f"[{index}]"), size=SMALL, muted=True)
            y += 17
        scene.box(Box(x, y, len(columns) * pitch, len(rows) * pitch, GREY, 0.05, 0.7))
        for down, row in enumerate(rows):
            for across, column in enumerate(columns):
                position = view.position(corner, row, column)
                offset = view.source_offset(position)
                colour, is_ink = paint(offset)
                if not (is_ink or numbered or offset == chosen):
                    continue
                box = Box(x + across * pitch, y + down * pitch, pitch, pitch, colour, 0.4 if numbered else 0.85, 0)
                if is_ink:
                    scene.box(box)
                if numbered:
                    middle = box.x + pitch / 2, box.y + pitch / 2
                    scene.text(*middle, str(offset), anchor="middle", size=SMALL, bold=offset == chosen)
                    name = f"element {offset}, at {list(position)} of {view.title}"
                    scene.targets.append(Target(box, f"element {offset} {view.title}", name, on_hover=True))
                if offset == chosen:
                    scene.box(Box(box.x + 1, box.y + 1, pitch - 2, pitch - 2, FAULT, 0, 2.5))
        y += len(rows) * pitch + 10
    return y


def _journey(moves: Moves, new: Position, offset: int) -> str:
    places = position_at(offset, moves.shape), position_at(offset, new), moves.after_transpose(offset)
    start, reshaped, transposed = (f"`[{', '.join(map(number, place or ()))}]`" for place in places)
    ends = f"The reshape puts it at {reshaped}, and the transpose at {transposed}."
    return f"Element {number(offset)} starts at {start}. {ends}"
