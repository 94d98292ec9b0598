"""The loss widget's picture: the verdict, the target as given and as wanted, and the losses that accept it."""

from __future__ import annotations

from tfdebug.core.report import Kind
from tfdebug.render.document import ELLIPSIS, in_view
from tfdebug.render.palette import BLUE, FAULT, GREEN, GREY
from tfdebug.render.scene import Box, Scene, text_width
from tfdebug.widgets.common.drawing import (
    CELL_HEIGHT,
    GAP,
    SIGNS,
    SKIP,
    SMALL,
    Chip,
    chips,
    code,
    number,
    sentence,
    shape_text,
    spread,
    verdict,
)
from tfdebug.widgets.common.elements import ElementFormat
from tfdebug.widgets.loss_widget.numbers import Numbers, wrong_and_right
from tfdebug.widgets.loss_widget.pair import ROWS, Holds, Pair
from tfdebug.widgets.loss_widget.ways import as_wanted, label_without_column

COLUMNS = 7
_CELL_WIDTH = 38


def draw_loss(scene: Scene, pair: Pair, notice: str) -> None:
    finding, framework = pair.finding, pair.dialect.display_name
    y = verdict(scene, 0, "warning", notice) if notice else 0
    if finding is None:
        reason = f"`{pair.call.name}` takes this target for an output of `{shape_text(pair.output.shape)}`."
        y = verdict(scene, y, "fits", f"{framework} accepts this pair.", [reason])
    else:
        how = "rejects this pair" if finding.severity == "error" else "accepts this pair, but it is wrong"
        reasons = [sentence(finding), *finding.notes, *finding.advice]
        if (label := label_without_column(pair)) is not None:
            classes = f"the output's {pair.call.classes} classes, which count from 0"
            reasons.append(f"The target cannot be made one-hot yet: label {label} has no column among {classes}.")
        y = verdict(scene, y, finding.severity, f"{framework} {how}.", reasons)
    # These two findings are about the output, so the target stays as it is.
    target_fits = finding is None or finding.kind in (Kind.ACTIVATION_MISMATCH, Kind.LABEL_OUT_OF_RANGE)
    title = "The target as given" if pair.has_own_values else "The target, with example values"
    right, bottom = _draw_rows(scene, 0, y, title, pair, BLUE)
    middle = y + 44 + ROWS * CELL_HEIGHT / 2
    if target_fits:
        scene.text(right + 40, middle, "=", anchor="middle", size=22)
    else:
        scene.arrow(right + 20, middle, 40, GREY, 2)
    if label_without_column(pair) is None:
        _draw_rows(scene, right + 80, y, "As this loss wants it", pair if target_fits else as_wanted(pair), GREEN)
    else:
        scene.text(right + 80, middle, "✗ a label has no column", bold=True)
    y = bottom + GAP
    if numbers := wrong_and_right(pair):
        y = _draw_numbers(scene, y, numbers) + GAP
    _draw_accepting(scene, y, pair)


def _draw_rows(scene: Scene, x: float, y: float, title: str, pair: Pair, colour: str) -> tuple[float, float]:
    """Returns the right edge and the bottom."""
    caption = f"{shape_text(pair.target.shape)} {pair.target.dtype}, {pair.holds}"
    scene.text(x, y + 8, title, bold=True)
    scene.text(x, y + 28, code(caption), size=SMALL)
    y += 44
    right = x + max(text_width(caption, SMALL), text_width(title))
    if 0 in pair.target.shape:
        scene.text(x, y + 14, "no elements", muted=True)
        return right, y + ROWS * CELL_HEIGHT
    rows = range(min(ROWS, (pair.target.shape or (1,))[0] or ROWS))
    write = number if pair.first_rows is None else ElementFormat.of(pair.first_rows)
    left = x + text_width(pair.row_position(0), 11) + 8
    columns = in_view(pair.width, COLUMNS, [pair.class_of(row) for row in rows] if pair.holds is Holds.ONE_HOT else [])
    for row in rows:
        top = y + row * CELL_HEIGHT
        scene.text(x, top + CELL_HEIGHT / 2, code(pair.row_position(row)), size=11, muted=True)
        for column, at in spread(columns, left, _CELL_WIDTH):
            if column is None:
                scene.text(at + SKIP / 2, top + CELL_HEIGHT / 2, ELLIPSIS, anchor="middle")
                continue
            value = pair.cell(row, column)
            stands_out = bool(value) or pair.width == 1
            box = Box(at, top, _CELL_WIDTH, CELL_HEIGHT, colour, 0.3 if stands_out else 0.04)
            scene.box(box, write(value), bold=stands_out)
            right = max(right, at + _CELL_WIDTH)
    return right, y + ROWS * CELL_HEIGHT


def _draw_numbers(scene: Scene, y: float, numbers: Numbers) -> float:
    scene.text(0, y + 8, numbers.what, bold=True)
    for x, value, caption, colour in (
        (0, numbers.wrong, "✗ as written", FAULT),
        (180, numbers.right, "✓ as meant", GREEN),
    ):
        scene.box(Box(x, y + 24, 164, 58, colour, 0.16, 2))
        scene.text(x + 82, y + 45, value, anchor="middle", size=22, bold=True)
        scene.text(x + 82, y + 69, caption, anchor="middle", size=SMALL)
    scene.description += f" {numbers.what}: {numbers.wrong} as written, {numbers.right} as meant."
    return y + 82


def _draw_accepting(scene: Scene, y: float, pair: Pair) -> None:
    accepting = sorted(pair.accepting(), key=lambda entry: not entry[1])
    if not accepting:
        scene.text(0, y + 8, f"No loss of {pair.dialect.display_name} accepts this pair.", bold=True)
        return
    scene.text(0, y + 8, "Losses that accept this pair", bold=True)
    if not all(right for _, right in accepting):
        scene.text(250, y + 8, f"{SIGNS['warning']} runs, but is wrong", size=SMALL, muted=True)
    offered = []
    for loss, right in accepting:
        name, chosen = loss.spelling(pair.dialect), loss.name == pair.loss.name
        offered.append(Chip(name, "fits" if right else "warning", f"loss {loss.name}", f"choose {name}", chosen))
    chips(scene, y + 24, offered)
