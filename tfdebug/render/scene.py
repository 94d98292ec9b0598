"""A picture as plain shapes, from which both the live SVG and the matplotlib figure are drawn. Units are pixels."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from tfdebug.render.document import Line, Span, Table, literal, prose
from tfdebug.render.palette import FAULT, GREY
from tfdebug.render.text import display_width

Anchor = Literal["start", "middle", "end"]
Point = tuple[float, float]

FONT_SIZE = 14
LINE_HEIGHT = 21
MARGIN = 10
USUAL_ROOM = 860
_HATCH_GAP = 8
_ROW_HEIGHT = 28


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    colour: str = GREY
    fill: float = 0.1
    """The opacity of the inside."""
    outline: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Label:
    """Text in the theme's own colour, centred vertically on `y`."""

    x: float
    y: float
    line: Line
    anchor: Anchor = "start"
    size: float = FONT_SIZE
    bold: bool = False
    muted: bool = False


@dataclass(frozen=True)
class Stroke:
    points: list[Point]
    colour: str = GREY
    weight: float = 1
    curved: bool = False
    """Whether the four points are those of a cubic Bézier curve."""


@dataclass(frozen=True)
class Target:
    """An area that the pointer or the keyboard can choose, which sends `action` to the widget."""

    box: Box
    action: str
    description: str
    on_hover: bool = False


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """Enough room for the text in any usual font."""
    return display_width(text) * size * 0.61


@dataclass
class Scene:
    marks: list[Box | Label | Stroke] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    description: str = ""
    """What the picture says, for a reader who cannot see it."""
    room: float = USUAL_ROOM
    """The width that is in view. Whatever can wrap does so within it."""
    right: float = 0
    bottom: float = 0

    def reach(self, x: float, y: float) -> None:
        self.right, self.bottom = max(self.right, x), max(self.bottom, y)

    def box(self, box: Box, text: str = "", *, size: float = FONT_SIZE, bold: bool = False) -> Box:
        """A rectangle, with fixed-width text in its middle that is shrunk to fit."""
        self.marks.append(box)
        self.reach(box.x + box.width, box.y + box.height)
        if text:
            size = min(size, size * (box.width - 6) / text_width(text, size))
            line = [Span(literal(text), "code")]
            self.text(box.x + box.width / 2, box.y + box.height / 2, line, anchor="middle", size=size, bold=bold)
        return box

    def text(
        self,
        x: float,
        y: float,
        text: str | Line,
        *,
        anchor: Anchor = "start",
        size: float = FONT_SIZE,
        bold: bool = False,
        muted: bool = False,
    ) -> None:
        line = [Span(literal(text))] if isinstance(text, str) else text
        self.marks.append(Label(x, y, line, anchor, size, bold, muted))
        width = _line_width(line, size, bold=bold)
        self.reach(x + {"start": width, "middle": width / 2, "end": 0}[anchor], y + size * 0.7)

    def stroke(self, points: list[Point], colour: str = GREY, weight: float = 1, *, curved: bool = False) -> None:
        self.marks.append(Stroke(points, colour, weight, curved))
        self.reach(max(x for x, _ in points), max(y for _, y in points))

    def arrow(self, x: float, y: float, length: float, colour: str = GREY, weight: float = 1.5) -> None:
        tip = x + length
        self.stroke([(x, y), (tip, y)], colour, weight)
        self.stroke([(tip - 6, y - 4), (tip, y), (tip - 6, y + 4)], colour, weight)

    def hatched(self, x: float, y: float, width: float, height: float) -> None:
        """An area at fault, which stripes set apart for those who cannot tell its colour."""
        self.box(Box(x, y, width, height, FAULT, 0.15, 2))
        for reach in range(_HATCH_GAP, int(width + height), _HATCH_GAP):
            across, down = min(reach, width), min(reach, height)
            self.stroke([(x + across, y + reach - across), (x + reach - down, y + down)], FAULT)

    def paragraph(self, x: float, y: float, width: float, text: str, *, bold: bool = False) -> float:
        """Wrapped text in which `backticks` mark code. Returns the `y` below it."""
        line: Line = []
        longest = max(int(width // text_width("m")), 1)
        for span in prose(text):
            for word in re.findall(rf"\S{{1,{longest}}}\s*|\s+", span.text):
                overflows = _line_width([*line, Span(word.rstrip(), span.style)], bold=bold) > width
                if line and overflows and word.strip(" .,:;)"):
                    self.text(x, y + LINE_HEIGHT / 2, line, bold=bold)
                    line, y = [], y + LINE_HEIGHT
                if line and line[-1].style == span.style:
                    line[-1] = replace(span, text=line[-1].text + word)
                else:
                    line.append(replace(span, text=word))
        self.text(x, y + LINE_HEIGHT / 2, line, bold=bold)
        return y + LINE_HEIGHT

    def table(self, x: float, y: float, table: Table) -> float:
        """Returns the `y` below it."""
        widths: dict[int, float] = {}
        for row in table.rows:
            for column, cell in enumerate(row):
                widths[column] = max(widths.get(column, 0), _line_width(cell) + 28)
        self.stroke([(x, y + _ROW_HEIGHT - 2), (x + sum(widths.values()), y + _ROW_HEIGHT - 2)], weight=0.6)
        for row in table.rows:
            left = x
            for column, cell in enumerate(row):
                self._cell(left, y, widths[column], cell, centred=table.numeric and column > 0)
                left += widths[column]
            y += _ROW_HEIGHT
        return y

    def _cell(self, x: float, y: float, width: float, cell: Line, *, centred: bool) -> None:
        styles = {span.style for span in cell}
        if "offending" in styles:
            marked = _line_width(cell) + 18
            left = x + (width - marked) / 2 if centred else x - 5
            self.box(Box(left, y + 2, marked, _ROW_HEIGHT - 4, FAULT, 0.2, 2))
        if cell:
            anchor: Anchor = "middle" if centred else "start"
            bold, muted = "offending" in styles, "muted" in styles
            self.text(
                x + (width / 2 if centred else 4), y + _ROW_HEIGHT / 2, cell, anchor=anchor, bold=bold, muted=muted
            )


def _line_width(line: Line, size: float = FONT_SIZE, *, bold: bool = False) -> float:
    # Prose is set in a proportional font, whose letters are narrower on average than digits.
    return sum(text_width(span.text, size) * (1 if span.style == "code" else 0.98 if bold else 0.88) for span in line)
