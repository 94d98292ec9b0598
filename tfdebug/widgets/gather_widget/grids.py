"""The source of a gather, drawn twice: as grids, and as the flat strip of memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

from tfdebug.render.document import ELLIPSIS, in_view
from tfdebug.render.palette import BLUE, FAULT, GREY
from tfdebug.render.scene import Box, Scene, Target, text_width
from tfdebug.rules.arrays.bounds import flat_offset, position_at
from tfdebug.widgets.common.drawing import CELL_HEIGHT, SKIP, SMALL, code, heading, number, shape_text, spread
from tfdebug.widgets.gather_widget.state import Gather

GRID_ROWS = 5
GRIDS_WIDTH = 450
_PANEL_GAP = 24


def extent(count: int, room: int, pitch: float) -> float:
    """The most space that `room` of `count` cells can take. Reserving it keeps the picture still under the pointer."""
    return count * pitch if count <= room else room * pitch + 2 * SKIP


@dataclass(frozen=True)
class SourceView:
    gather: Gather
    lit: range
    """The row-major offsets of the chosen slice."""
    faulty: bool
    clickable: bool
    coordinates: tuple[int, ...] = ()
    """Of the chosen slice."""

    @property
    def total(self) -> int:
        return prod(self.gather.sizes)

    @cached_property
    def cell_width(self) -> float:
        gather = self.gather
        characters = len(number(gather.memory.length - 1)) if gather.source.values is None else gather.write.longest
        return max(32, text_width("0" * characters, SMALL) + 12)

    def cell(self, scene: Scene, x: float, y: float, offset: int, *, in_source: bool = True) -> Box:
        """The chosen slice has a heavy outline and bold numbers, as well as its colour."""
        box = Box(x, y, self.cell_width, CELL_HEIGHT, fill=0.06, outline=0.7)
        if is_lit := offset in self.lit:
            colour = FAULT if self.faulty else BLUE
            box = Box(x + 1, y + 1, self.cell_width - 2, CELL_HEIGHT - 2, colour, 0.32, 2, dashed=self.faulty)
        scene.box(box, self.gather.element(offset), size=SMALL + 1, bold=is_lit)
        if self.clickable and in_source:
            position = list(position_at(offset, self.gather.sizes) or ())
            scene.targets.append(Target(box, f"cell {offset}", f"index the cell at {position}"))
        return box

    def draw_grids(self, scene: Scene, y: float) -> tuple[float, float]:
        """One grid of the last two axes for each position on the others. Returns the right edge and the bottom."""
        source = self.gather.source
        y = heading(scene, 0, y, source.name, shape_text(source.shape))
        right = scene.right
        if not self.total:
            scene.text(0, y + 14, "no elements", muted=True)
            return right, y + CELL_HEIGHT
        leading, (rows, columns) = self.gather.sizes[:-2], (1, 1, *self.gather.sizes)[-2:]
        margin = text_width(number(rows - 1), 11) + 8 if source.rank > 1 else 0
        room = max(3, int((GRIDS_WIDTH if not leading else GRIDS_WIDTH / 2.3) // self.cell_width))
        longest_title = text_width(_title([size - 1 for size in leading]), SMALL) if leading else 0
        width = max(margin + extent(columns, room, self.cell_width), longest_title) + _PANEL_GAP
        height = extent(rows, GRID_ROWS, CELL_HEIGHT) + (44 if leading else 20)
        per_line = max(1, int((GRIDS_WIDTH + 2 * _PANEL_GAP) // width))
        first = self.lit.start if self.lit and 0 <= self.lit.start < self.total else 0
        chosen_panel, within = divmod(first, rows * columns)
        panels = in_view(prod(leading), per_line * (2 if height < 150 else 1), [chosen_panel])
        shown_rows = in_view(rows, GRID_ROWS, [within // columns])
        shown_columns = in_view(columns, room, [within % columns])
        place = 0
        for panel in panels:
            left, top = place % per_line * width, y + place // per_line * height
            if panel is None:
                # It goes after the grid before it, or before the first one.
                after = max(place - 1, 0)
                x = (after % per_line + 1) * width - _PANEL_GAP / 2 if place else -4
                scene.text(x, y + after // per_line * height + height / 2 + 8, ELLIPSIS, anchor="middle")
                continue
            if leading:
                scene.text(left, top + 8, code(_title(position_at(panel, leading) or ())), size=SMALL)
                top += 18
            self._grid(scene, left + margin, top + 18, panel * rows * columns, shown_rows, shown_columns)
            place += 1
        return max(right, min(place, per_line) * width), y + -(-place // per_line) * height

    def _grid(
        self, scene: Scene, x: float, y: float, start: int, rows: list[int | None], columns: list[int | None]
    ) -> None:
        sizes = self.gather.sizes
        for column, left in spread(columns, x, self.cell_width):
            if sizes:
                middle = left + (SKIP if column is None else self.cell_width) / 2
                scene.text(middle, y - 9, _tick(column), anchor="middle", size=11, muted=True)
        for row, top in spread(rows, y, CELL_HEIGHT):
            if len(sizes) > 1:
                middle = top + (SKIP if row is None else CELL_HEIGHT) / 2
                scene.text(x - 5, middle, "⋮" if row is None else number(row), anchor="end", size=11, muted=True)
            for column, left in spread(columns, x, self.cell_width):
                if row is not None and column is not None:
                    self.cell(scene, left, top, start + row * (sizes[-1] if sizes else 1) + column)

    def draw_strip(self, scene: Scene, y: float) -> float:
        """Returns the `y` below it."""
        gather, memory = self.gather, self.gather.memory
        has_values = gather.source.values is not None
        y = scene.paragraph(0, y - 2, scene.room, _strip_title(gather)) + 5
        start = memory.offset(self.coordinates)
        pitch = max(self.cell_width, text_width(number(memory.length), 11) + 6)
        shown = in_view(memory.length, int((scene.room - 3 * SKIP) // pitch), self._near(start) if self.lit else [])
        x = 0.0
        for offset, x in spread(shown, 0, pitch):
            if offset is None:
                scene.text(x + SKIP / 2, y + CELL_HEIGHT / 2, ELLIPSIS, anchor="middle")
                continue
            if (position := memory.position(offset, self.coordinates)) is None:
                scene.box(Box(x, y, self.cell_width, CELL_HEIGHT, fill=0, outline=0.7, dashed=True))
            else:
                self.cell(scene, x, y, flat_offset(position, gather.sizes))
            if has_values:
                scene.text(x + self.cell_width / 2, y + CELL_HEIGHT + 10, number(offset), anchor="middle", size=11)
            if self.clickable and memory.is_row_major and gather.slice_size > 1 and offset % gather.slice_size == 0:
                scene.stroke([(x, y - 5), (x, y + CELL_HEIGHT + 5)], GREY, 2)
        if self.lit and not 0 <= start < memory.length:
            side = "before the start" if start < 0 else "past the end"
            text = f"✗ offset {number(start)} is {side}"
            scene.text(max(x + pitch, text_width(text)), y + CELL_HEIGHT + 28, text, anchor="end", bold=True)
            y += 20
        return y + CELL_HEIGHT + (20 if has_values else 6)

    def _near(self, start: int) -> list[int]:
        """The offsets in memory of the slice's ends and first elements, and of its neighbours."""
        gather = self.gather
        within = gather.sizes[len(self.coordinates) :]
        positions = (position_at(place, within) for place in (gather.slice_size - 1, 1, 2))
        inside = [gather.memory.offset((*self.coordinates, *at)) for at in positions if at is not None]
        return [start, *inside, start - 1, max([start, *inside]) + 1]


def _strip_title(gather: Gather) -> str:
    numbering = "each element numbered by its offset" if gather.source.values is None else "with each offset below"
    if gather.strides is None:
        return f"The same tensor in row-major order, {numbering}"
    strides = "" if gather.memory.is_row_major else f" Its strides are `{shape_text(gather.strides)}`."
    return f"The same tensor in memory, {numbering}.{strides}"


def _title(position: Sequence[int]) -> str:
    return f"[{''.join(f'{number(at)}, ' for at in position)}:, :]"


def _tick(position: int | None) -> str:
    return ELLIPSIS if position is None else number(position)
