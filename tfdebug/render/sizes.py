"""The table at the heart of a card: a row for each operand, and a column for each axis."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import WrongDtype
from tfdebug.render.document import ELLIPSIS, Line, Span, Table, in_view, literal, one_line, prose

ROWS = 8
AXES = 8
CELL_LIMIT = 60
NAME_LIMIT = 40

_DTYPE_MATTERS = (Kind.DTYPE_MISMATCH, Kind.TARGET_ENCODING)


def size_text(size: int | None) -> str:
    return "None" if size is None else literal(str(int(size)), 24)


def table_for(finding: Finding) -> Table | None:
    if finding.table:
        return _given_table(finding.table)
    if not finding.operands:
        return None
    wrong_dtype = finding.violated(WrongDtype)
    culprit = wrong_dtype.operand if wrong_dtype else None
    odd = next((operand for place, operand in enumerate(finding.operands) if place == culprit), None)
    return size_table(
        finding.operands, kind=finding.kind, captions=finding.captions, align=finding.align, to_convert=odd
    )


def _given_table(given: list[list[str]]) -> Table:
    header, *body = given
    rows = [[prose(cell, "muted", CELL_LIMIT) for cell in header[: AXES + 2]]]
    rows += [[prose(cell, limit=CELL_LIMIT) for cell in row[: AXES + 2]] for row in body[:ROWS]]
    return Table(rows + _more(len(body) - ROWS), numeric=False)


def size_table(
    every: Sequence[Operand],
    *,
    kind: Kind | None = None,
    captions: Sequence[str] = (),
    align: str = "left",
    to_convert: Operand | None = None,
) -> Table:
    """`kind` decides which further columns matter: the number of axes, the dtype or the device."""
    offenders = [place for place, operand in enumerate(every) if operand.axes]
    places = in_view(len(every), ROWS, keep=[0, *offenders])
    operands = [every[place] for place in places if place is not None]
    ranks = {len(operand.shape) for operand in operands if operand.shape is not None}
    width = max(ranks, default=0)
    from_right = align == "right" and len(ranks) > 1
    starts = [width - len(operand.shape or ()) if from_right else 0 for operand in operands]
    failing = [start + axis for start, operand in zip(starts, operands, strict=True) for axis in operand.axes]
    columns = in_view(width, AXES, keep=failing)
    extras = _extra_columns(operands, kind, to_convert)

    rows = [_header(columns, starts[0] if starts else 0, list(extras))]
    for row, (start, operand) in enumerate(zip(starts, operands, strict=True)):
        # Lined up from the right, operands of different ranks number one column differently.
        if row and start != starts[row - 1] and operand.shape:
            rows.append(_header(columns, start, []))
        sizes = [_size_cell(operand, None if at is None else at - start, kind) for at in columns]
        name = [Span(one_line(operand.name, NAME_LIMIT), "code")]
        rows.append([name, *sizes, *(cells[row] for cells in extras.values())])
    rows += _more(len(every) - len(operands))
    words = [captions[at] if at is not None and at < len(captions) else "" for at in columns]
    if any(words):
        rows.append([[], *(prose(word, "muted", CELL_LIMIT) for word in words)])
    return Table(rows)


def _header(columns: list[int | None], start: int, extras: list[str]) -> list[Line]:
    """Each axis under its number from 0, as sentences name it, for an operand whose axis 0 is in column `start`."""
    titles = [""]
    for column in columns:
        if column is None:
            titles.append(ELLIPSIS)
        else:
            titles.append(f"axis {column - start}" if column >= start else "")
    return [[Span(title, "muted")] for title in [*titles, *extras]]


def _size_cell(operand: Operand, axis: int | None, kind: Kind | None) -> Line:
    if axis is None:
        return [Span(ELLIPSIS, "muted")]
    if operand.shape is None or not 0 <= axis < len(operand.shape):
        return [Span("·", "muted")]
    size = operand.shape[axis]
    if size is None and kind is Kind.SIZE_MISMATCH and operand.role == "expected":
        size = -1  # as the user wrote it in a reshape
    return [Span(size_text(size), "offending" if axis in operand.axes else "plain")]


def _extra_columns(operands: list[Operand], kind: Kind | None, to_convert: Operand | None) -> dict[str, list[Line]]:
    extras: dict[str, list[Line]] = {}
    if kind is Kind.RANK_MISMATCH:
        extras["axes"] = _marked(["" if each.shape is None else str(len(each.shape)) for each in operands])
    if kind in _DTYPE_MATTERS and any(operand.dtype for operand in operands):
        dtypes = [operand.dtype or "" for operand in operands]
        named = to_convert is not None or kind is not Kind.DTYPE_MISMATCH
        extras["dtype"] = _marked(dtypes, [operand is to_convert for operand in operands] if named else None)
    if kind is Kind.DEVICE_MISMATCH:
        extras["device"] = _marked([operand.device or "cpu" for operand in operands])
    if any(not operand.shape for operand in operands):
        extras[""] = [_shapeless(operand) for operand in operands]
    return extras


def _marked(values: list[str], marks: list[bool] | None = None) -> list[Line]:
    """Without `marks`, whatever differs from the first is marked."""
    marks = marks or [bool(value) and value != values[0] for value in values]
    return [
        [Span(literal(value, CELL_LIMIT), "offending" if mark else "plain")]
        for value, mark in zip(values, marks, strict=True)
    ]


def _shapeless(operand: Operand) -> Line:
    if operand.shape is None:
        return [Span("is None", "offending")]
    return [] if operand.shape else [Span("a scalar", "muted")]


def _more(hidden: int) -> list[list[Line]]:
    return [[[Span(f"{ELLIPSIS} {hidden:,} more", "muted")]]] if hidden > 0 else []
