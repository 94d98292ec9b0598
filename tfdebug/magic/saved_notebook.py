"""The cells that stand below one in its notebook. A kernel is sent only what runs, so they come from the saved file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tfdebug.core.silence import no_warnings
from tfdebug.core.sources import Source
from tfdebug.history import LIKENESS_OF_AN_EDITED_CELL, likeness
from tfdebug.magic.cells import source_of

PATH_FROM_JUPYTER = "JPY_SESSION_NAME"
PATH_FROM_VS_CODE = "__vsc_ipynb_file__"
MOST_BYTES = 20_000_000
MOST_CHARACTERS_BELOW = 20_000


class _SavedCell(NamedTuple):
    id: object
    text: str


def cells_below(shell: Any, cell: Source) -> Iterator[Source]:
    """There are none where the file cannot be found or read, or does not have the cell."""
    saved = _code_cells(str(shell.user_ns.get(PATH_FROM_VS_CODE) or os.environ.get(PATH_FROM_JUPYTER, "")))
    position, characters = _position_of(cell, saved), 0
    for below in saved[position + 1 :] if position is not None else ():
        characters += len(below.text)
        if characters > MOST_CHARACTERS_BELOW:
            return
        with no_warnings():  # the shell itself would also look up a cell such as `data.total`, and so run a property
            source = source_of(shell.input_transformer_manager, below.text, None)
        yield source


def _code_cells(path: str) -> list[_SavedCell]:
    file = Path(path)
    try:
        notebook = json.loads(file.read_bytes()) if file.is_file() and file.stat().st_size <= MOST_BYTES else None
    except (OSError, ValueError):  # it may be half written
        return []
    found = []
    match notebook:
        case {"cells": list(cells)}:
            for cell in cells:
                match cell:
                    case {"cell_type": "code", "source": str(lines) | list(lines)} if lines:
                        found.append(_SavedCell(cell.get("id"), "".join(map(str, lines))))
    return found


def _position_of(cell: Source, saved: list[_SavedCell]) -> int | None:
    """An old format has no ids, and the cell may have been edited since the notebook was saved."""
    for position, each in enumerate(saved):
        if cell.cell_id and each.id == cell.cell_id:
            return position
    texts, raw = [each.text for each in saved], cell.raw or ""
    if raw in texts:
        return texts.index(raw)
    closest = max(texts, key=lambda text: likeness(text, raw), default=None)
    return texts.index(closest) if closest and likeness(closest, raw) >= LIKENESS_OF_AN_EDITED_CELL else None
