"""The stride map: one slice lit in the source, in memory and in the result, and the sum that finds it."""

from __future__ import annotations

from tfdebug.core.report import Finding
from tfdebug.core.violations import OutOfRange
from tfdebug.render.document import ELLIPSIS, Span, Table, in_view, one_line, prose
from tfdebug.render.palette import BLUE, FAULT, GREY
from tfdebug.render.scene import Box, Scene, Target, text_width
from tfdebug.rules.arrays.bounds import INDEXING, Lookup, Outcome, flat_offset, look_up, strides
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.drawing import (
    CELL_HEIGHT,
    GAP,
    SKIP,
    SMALL,
    heading,
    number,
    sentence,
    shape_text,
    spread,
    verdict,
)
from tfdebug.widgets.gather_widget.grids import SourceView, extent
from tfdebug.widgets.gather_widget.state import UNKNOWN_DRAWN_AS, Gather

INDEX_ROWS = 6
INDEX_COLUMNS = 6
_ROW_PITCH = CELL_HEIGHT + 4
_ROWS_WIDTH = 200


def draw_gather(scene: Scene, gather: Gather, row: int) -> None:
    works = not isinstance(gather.layout, Finding) and gather.rows > 0
    fault = gather.fault(row) if works else None
    start = gather.offset(row) if works else 0
    lit = range(start, start + gather.slice_size) if works else range(0)
    if fault and not gather.memory.is_row_major:
        lit = range(0)  # row-major order does not say where such an index lands
    view = SourceView(gather, lit, fault is not None, works, gather.coordinates(row) if works else ())
    right, bottom = view.draw_grids(scene, 0)
    x, y = (right + 20, 0.0) if scene.room > right + _ROWS_WIDTH else (0.0, bottom + 12)
    y = max(bottom, _draw_rows(scene, x, y, view, row if works else None)) + 12
    if view.total:
        y = view.draw_strip(scene, y) + GAP
    if works:
        y = _draw_sum(scene, y, gather, row, fault) + 14
    y = _draw_verdict(scene, y, gather, row, fault)
    if fault and gather.indexing.is_usual:
        scene.table(30, y - 14, _outcomes(gather, row))


def _draw_rows(scene: Scene, x: float, title_y: float, view: SourceView, chosen: int | None) -> float:
    """The indices, each beside the slice of the result that it fills. Returns the `y` below them."""
    gather = view.gather
    name, shape = gather.indices.name, shape_text(gather.indices.shape)
    y = heading(scene, x, title_y, name, shape) + 18
    heading_end = x + text_width(f"{one_line(name, 24)} {shape}")
    keep = [row for row in (chosen, gather.first_bad_row) if row is not None]
    rows = in_view(gather.rows, INDEX_ROWS, keep)
    columns = in_view(gather.depth, INDEX_COLUMNS)
    entries = [number(gather.entry(row, at)) for row in rows if row is not None for at in columns if at is not None]
    width = max([32, *(text_width(entry, SMALL + 1) + 8 for entry in entries)])
    left = x + text_width(_row_label([size - 1 for size in gather.picks]), 11) + 8
    end = left + sum(SKIP if column is None else width for column in columns)
    result_x = max(end + 44, heading_end + 24)
    for column, at in spread(columns, left, width):
        if column is not None and chosen is not None and gather.depth <= 3:
            scene.text(at + width / 2, y - 9, f"ax {gather.batch_dims + column}", anchor="middle", size=11, muted=True)
    if not isinstance(gather.layout, Finding):
        heading(scene, result_x, title_y, "result", shape_text(gather.layout.result_shape))
    for row, top in spread(rows, y, _ROW_PITCH):
        middle = top + CELL_HEIGHT / 2
        if row is None:
            scene.text(left + width / 2, top + SKIP / 2 - 2, "⋮", anchor="middle")
            continue
        fault = gather.fault(row) if chosen is not None else None
        scene.text(left - 6, middle, _row_label(list(gather.where(row))), anchor="end", size=11, muted=True)
        for column, at in spread(columns, left, width):
            if column is None:
                scene.text(at + SKIP / 2, middle, ELLIPSIS, anchor="middle")
                continue
            box = Box(at, top, width, CELL_HEIGHT, fill=0.06, outline=0.7)
            if _overflows(gather, fault, row, gather.batch_dims + column):
                box = Box(at + 1, top + 1, width - 2, CELL_HEIGHT - 2, FAULT, 0.25, 2, dashed=True)
            elif row == chosen:
                box = Box(at + 1, top + 1, width - 2, CELL_HEIGHT - 2, BLUE, 0.32, 2)
            scene.box(box, number(gather.entry(row, column)), size=SMALL + 1, bold=row == chosen)
        if chosen is not None:
            scene.arrow(end + 8, middle, result_x - end - 16, *((BLUE, 2.5) if row == chosen else (GREY, 1)))
            right = _draw_slice(scene, result_x, top, view, row, chosen=row == chosen, faulty=fault is not None)
            area = Box(x - 2, top - 2, right - x + 4, _ROW_PITCH)
            scene.targets.append(Target(area, f"row {row}", f"index {list(gather.coordinates(row))}", on_hover=True))
    return y + extent(gather.rows, INDEX_ROWS, _ROW_PITCH)


def _overflows(gather: Gather, fault: Finding | None, row: int, axis: int) -> bool:
    if fault is None:
        return False
    lookup = look_up([gather.coordinates(row)[axis]], [gather.sizes[axis]], gather.indexing.bounds)
    return lookup.outcome is not Outcome.READS


def _draw_slice(scene: Scene, x: float, y: float, view: SourceView, row: int, *, chosen: bool, faulty: bool) -> float:
    """Returns its right edge."""
    if faulty:
        box = scene.box(Box(x, y, 112, CELL_HEIGHT, FAULT, 0.15, 2, dashed=True), "✗ out of range", size=SMALL)
        return box.x + box.width
    # Another row that reads the same slice is not the chosen one.
    cells = view if chosen else SourceView(view.gather, range(0), False, False)
    right, start = x, view.gather.offset(row)
    for element, left in spread(
        in_view(view.gather.slice_size, max(2, int(200 // view.cell_width))), x, view.cell_width
    ):
        if element is None:
            scene.text(left + SKIP / 2, y + CELL_HEIGHT / 2, ELLIPSIS, anchor="middle")
        else:
            cells.cell(scene, left, y, start + element, in_source=False)
            right = left + view.cell_width
    return right


def _row_label(where: list[int]) -> str:
    return ",".join(map(number, where))


def _draw_sum(scene: Scene, y: float, gather: Gather, row: int, fault: Finding | None) -> float:
    """`(coordinate × stride + ...) × slice size = offset`, with each number named. Returns the `y` below it."""
    memory, coordinates = gather.memory, gather.coordinates(row)
    steps = strides(gather.indexed) if memory.is_row_major else memory.strides
    parts: list[tuple[str, str, str | None]] = [("(", "", None)]
    for axis, (coordinate, stride) in enumerate(zip(coordinates, steps, strict=False)):
        caption, colour = ("batch" if axis < gather.batch_dims else f"axis {axis}"), BLUE
        if _overflows(gather, fault, row, axis):
            caption, colour = f"✗ not 0 to {number(gather.sizes[axis] - 1)}", FAULT
        parts += [("+", "", None)] if axis else []
        parts += [(number(coordinate), caption, colour), ("×", "", None), (number(stride), "stride", GREY)]
    parts += [] if gather.indexed else [("0", "no axis", GREY)]
    parts.append((")", "", None))
    if memory.is_row_major:
        parts += [("×", "", None), (number(gather.slice_size), "slice size", GREY)]
    elif memory.start:
        parts += [("+", "", None), (number(memory.start), "first element", GREY)]
    parts += [("=", "", None), (number(memory.offset(coordinates)), "offset", FAULT if fault else BLUE)]
    x = 0.0
    for text, caption, outline in parts:
        if outline is None:
            if x > scene.room - 170 and text in "+)=":
                x, y = 16, y + 62
            scene.text(x + 11, y + 17, text, anchor="middle", size=20)
            x += 22
            continue
        width = max(38, text_width(text, 18) + 14)
        room = max(width, text_width(caption, 11) * 0.9) + 6
        plain = outline == GREY
        box = Box(x + (room - width) / 2, y, width, 34, outline, 0.08 if plain else 0.3, 1 if plain else 2)
        scene.box(box, text, size=18, bold=not plain)
        scene.text(x + room / 2, y + 46, caption, anchor="middle", size=11, muted=outline != FAULT)
        x += room
    return y + 56


def _draw_verdict(scene: Scene, y: float, gather: Gather, row: int, fault: Finding | None) -> float:
    remarks = ["The index values are examples."] if gather.made_up and gather.rows else []
    remarks += gather.remarks
    if None in (*gather.source.shape, *gather.indices.shape):
        remarks.append(f"A size that is not known is drawn as {UNKNOWN_DRAWN_AS}.")
    if isinstance(layout := gather.layout, Finding):
        return verdict(scene, y, "error", sentence(layout), [*layout.notes, *layout.advice, *remarks])
    if fault:
        return verdict(scene, y, fault.severity, sentence(fault), [*_consequence(gather, fault), *remarks])
    if not gather.rows:
        return verdict(scene, y, "fits", f"With no indices, the result is empty: {shape_text(layout.result_shape)}.")
    index = f"[{', '.join(map(number, gather.coordinates(row)))}]"
    elements = "1 element" if gather.slice_size == 1 else f"{number(gather.slice_size)} elements"
    if (bad := gather.first_bad_row) is not None:
        ending = ", so the call as a whole fails" if gather.indexing.bounds.beyond is Outcome.RAISES else ""
        remarks.insert(0, f"But index row {bad} is out of range{ending}.")
    headline = f"`{index}` reads {elements} from offset {number(gather.memory.offset(gather.coordinates(row)))}."
    return verdict(scene, y, "fits" if bad is None else "warning", headline, remarks)


def _consequence(gather: Gather, fault: Finding) -> list[str]:
    """What the user's own library does about it."""
    dialect, bounds, op = gather.indexing
    if dialect is Dialect.STRICT:
        return []
    if fault.severity == "warning":
        return [note.replace(" (indices affected: 1 of 1)", "") for note in fault.notes[1:]]
    outside = fault.violated(OutOfRange)
    no_negatives = ", and does not count from the end" if outside and outside.index < 0 and not bounds.from_end else ""
    return [f"{dialect.display_name}'s `{op}` raises an error{no_negatives}."]


def _outcomes(gather: Gather, row: int) -> Table:
    """What each framework does with an index that is out of range, with those that agree on one line."""
    agreeing: dict[Lookup, list[str]] = {}
    for dialect, bounds in INDEXING.items():
        # TensorFlow.js has no batch_dims, and Keras does as its backend does.
        if dialect is not Dialect.KERAS and not (dialect is Dialect.TFJS and gather.batch_dims):
            lookup = look_up(gather.coordinates(row), gather.indexed, bounds)
            agreeing.setdefault(lookup, []).append(dialect.display_name)
    rows = [[prose("In", "muted"), prose("this index", "muted")]]
    rows += [[[Span(", ".join(names))], prose(_outcome(gather, lookup))] for lookup, names in agreeing.items()]
    return Table(rows, numeric=False)


def _outcome(gather: Gather, lookup: Lookup) -> str:
    if lookup.position is None:
        return "raises an error"
    how = {
        Outcome.FROM_END: "counts from the end",
        Outcome.CLAMPS: "is clamped",
        Outcome.WRAPS: "wraps around",
        Outcome.SPILLS: "spills into another row",
    }[lookup.outcome]
    first = gather.element(flat_offset(lookup.position, gather.indexed) * gather.slice_size)
    value = f"which is {first}" if gather.slice_size == 1 else f"starting with {first}"
    return f"{how} and reads `[{', '.join(map(number, lookup.position))}]`, {value}"
