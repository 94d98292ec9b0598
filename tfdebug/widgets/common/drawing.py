"""Parts that several pictures share: the verdict, numbers that stay short, and blocks drawn to scale."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeVar

from tfdebug.core.errors import ShapeError
from tfdebug.core.report import Finding, Shape
from tfdebug.render.document import ELLIPSIS, Line, Span, in_view, literal, one_line
from tfdebug.render.palette import AMBER, FAULT, GREEN
from tfdebug.render.scene import Box, Scene, Target, text_width

T = TypeVar("T")
Status = Literal["fits", "warning", "error"]

SMALL = 12
GAP = 22
CELL_HEIGHT = 28
SKIP = 18
"""The room for an ellipsis."""
SIGNS = {"fits": "✓", "warning": "!", "error": "✗"}
STATUS_COLOURS = {"fits": GREEN, "warning": AMBER, "error": FAULT}
LARGEST_UNIT = 26
THINNEST = 6
_FINEST_GRID = 7
_CHIP_HEIGHT = 24


def attempt(rule: Callable[..., T], *arguments: Any, **options: Any) -> T | Finding:
    """A rule's result, or its finding."""
    try:
        return rule(*arguments, **options)
    except ShapeError as error:
        return error.finding


def verdict(scene: Scene, y: float, status: Status, headline: str, reasons: Sequence[str] = ()) -> float:
    """A sign, a headline and its reasons. Returns the `y` below them."""
    scene.box(Box(0, y, 22, 22, STATUS_COLOURS[status], 0.3, 2), SIGNS[status], bold=True)
    y = scene.paragraph(34, y, scene.room - 34, headline, bold=True) + 3
    for reason in reasons:
        y = scene.paragraph(34, y, scene.room - 34, reason)
    scene.description = " ".join([scene.description, *map(literal, [headline, *reasons])]).replace("`", "").strip()
    return y + GAP


class Chip(NamedTuple):
    """A choice in the picture, with the verdict that it would get."""

    text: str
    status: Status
    action: str
    description: str
    is_chosen: bool


def chips(scene: Scene, y: float, offered: Sequence[Chip]) -> None:
    x = 0.0
    for chip in offered:
        text = f"{SIGNS[chip.status]} {chip.text}"
        width = text_width(text, SMALL) + 14
        if x and x + width > scene.room:
            x, y = 0, y + _CHIP_HEIGHT + 6
        outline = 2.5 if chip.is_chosen else 1
        box = Box(x, y, width, _CHIP_HEIGHT, STATUS_COLOURS[chip.status], 0.14, outline, dashed=chip.status != "fits")
        scene.box(box, text, size=SMALL, bold=chip.is_chosen)
        scene.targets.append(Target(box, chip.action, chip.description))
        x += width + 6


def sentence(finding: Finding) -> str:
    return f"{finding.summary[:1].upper()}{finding.summary[1:]}."


def heading(scene: Scene, x: float, y: float, name: str, detail: str = "") -> float:
    """A name in bold with a detail after it. Returns the `y` below it."""
    scene.text(x, y + 9, code(f"{one_line(name, 24)} {detail}".strip()), bold=True)
    return y + 26


def code(text: str) -> Line:
    return [Span(literal(text), "code")]


def number(value: Any) -> str:
    """A size, an offset or an element, in a dozen characters at most."""
    value = value.item() if hasattr(value, "item") else value
    if value is None:
        return "?"
    if isinstance(value, bool):
        return str(value)[0]
    if isinstance(value, int):
        return str(value) if abs(value) < 10**12 else f"{Decimal(value):.3e}".replace("+", "")
    if isinstance(value, float):
        if 100 <= abs(value) < 10**7:
            return f"{value:.0f}"
        return f"{round(value, 2) if abs(value) >= 0.01 else value:.3g}"
    return literal(str(value), 8)


def shape_text(shape: Shape) -> str:
    sizes = [
        ELLIPSIS if axis is None else "None" if shape[axis] is None else number(shape[axis])
        for axis in in_view(len(shape), 6)
    ]
    return f"({', '.join(sizes)}{',' * (len(shape) == 1)})"


def spread(shown: Sequence[int | None], start: float, pitch: float) -> Iterator[tuple[int | None, float]]:
    """Each position with where it starts."""
    for position in shown:
        yield position, start
        start += SKIP if position is None else pitch


def odd_ones(values: Sequence[Hashable]) -> list[bool]:
    """Which values are not the most common one. In a tie the first is right, and `None` is never odd."""
    common = Counter(value for value in values if value is not None).most_common(1)
    return [value is not None and value != common[0][0] for value in values]


@dataclass(frozen=True)
class Scale:
    """Turns sizes along one axis into pixels."""

    unit: float
    unknown: int
    """The size at which one that is not known is drawn."""

    @classmethod
    def fitting(cls, sizes: Sequence[int | None], room: float, *, end_to_end: bool = False) -> Scale:
        unknown = max((size for size in sizes if size), default=3)
        drawn = [unknown if size is None else size for size in sizes]
        return cls(min(LARGEST_UNIT, room / max(sum(drawn) if end_to_end else max(drawn), 1)), unknown)

    def __call__(self, size: int | None) -> float:
        return 1 if size == 0 else max(THINNEST, (self.unknown if size is None else size) * self.unit)


def squared(first: Scale, second: Scale) -> tuple[Scale, Scale]:
    """One unit for both axes, unless that would flatten the blocks."""
    unit = min(first.unit, second.unit)
    if max(first.unit, second.unit) > 2.5 * unit:
        return first, second
    return Scale(unit, first.unknown), Scale(unit, second.unknown)


def face(shape: Shape) -> tuple[int | None, int | None]:
    """The last two sizes, as rows and columns. A vector is one row."""
    rows, columns = (1, 1, *shape)[-2:]
    return rows, columns


def block(scene: Scene, box: Box, rows: int | None, columns: int | None) -> None:
    """A rectangle ruled into its elements, where they are large enough to see."""
    scene.box(box)
    if rows and box.height / rows >= _FINEST_GRID:
        for y in (box.y + box.height * row / rows for row in range(1, rows)):
            scene.stroke([(box.x, y), (box.x + box.width, y)], box.colour, 0.4)
    if columns and box.width / columns >= _FINEST_GRID:
        for x in (box.x + box.width * column / columns for column in range(1, columns)):
            scene.stroke([(x, box.y), (x, box.y + box.height)], box.colour, 0.4)
