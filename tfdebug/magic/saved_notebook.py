"""What the notebook's saved file tells of the page: the order of its cells, and the text that has not run."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tfdebug.core.page import Page
from tfdebug.core.silence import no_warnings
from tfdebug.core.sources import Source
from tfdebug.history import LIKENESS_OF_AN_EDITED_CELL, likeness
from tfdebug.magic.cells import source_of

PATH_FROM_JUPYTER = "JPY_SESSION_NAME"
PATH_FROM_VS_CODE = "__vsc_ipynb_file__"
MOST_BYTES = 20_000_000
MOST_CHARACTERS_BELOW = 20_000


class _SavedCell(NamedTuple):
    id: str | None
    text: str


class SavedNotebook(Page):
    """It is read when it is first asked, and tells nothing where the file cannot be found or read."""

    def __init__(self, shell: Any, running: Source | None) -> None:
        """A file that lacks the id of the `running` cell may not use the front end's ids at all."""
        self._shell, self._running_id = shell, (running and running.cell_id) or ""
        self._sources: dict[_SavedCell, Source] = {}
        self._file = Path(str(shell.user_ns.get(PATH_FROM_VS_CODE) or os.environ.get(PATH_FROM_JUPYTER, "")))

    @cached_property
    def _cells(self) -> list[_SavedCell]:
        return _code_cells(self._file)

    def cells_below(self, cell: Source) -> Iterator[Source]:
        position, characters = _likely_position_of(cell, self._cells), 0
        for below in self._cells[position + 1 :] if position is not None else ():
            characters += len(below.text)
            if characters > MOST_CHARACTERS_BELOW:
                return
            yield self._source(below)

    def cells_between(self, first: Source, last: Source) -> Iterator[Source]:
        if first.saved_at is not None and last.saved_at is not None:
            yield from map(self._source, self._cells[first.saved_at + 1 : last.saved_at])

    def position_of(self, cell: Source, copy: int = 1) -> int | None:
        return _position_of(cell, self._cells, copy)

    def lacks(self, cell: Source, since: float) -> bool:
        ids = {each.id for each in self._cells}
        return bool(cell.cell_id) and self._running_id in ids and cell.cell_id not in ids and self._modified > since

    def edited(self, cell: Source, since: float) -> Source | None:
        saved = next((each for each in self._cells if each.id == cell.cell_id), None) if cell.cell_id else None
        return self._source(saved) if saved and saved.text != cell.raw and self._modified > since else None

    @cached_property
    def _modified(self) -> float:
        try:
            return self._file.stat().st_mtime
        except OSError:
            return 0.0

    def _source(self, cell: _SavedCell) -> Source:
        if cell not in self._sources or cell.id is None:  # two cells of one text stay two
            with no_warnings():  # the shell itself would look up a cell such as `data.total`, and so run a property
                source = self._sources[cell] = source_of(self._shell.input_transformer_manager, cell.text, None)
            source.cell_id = cell.id
        return self._sources[cell]


def _code_cells(file: Path) -> list[_SavedCell]:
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
                        found.append(_SavedCell(str(cell["id"]) if "id" in cell else None, "".join(map(str, lines))))
    return found


def _position_of(cell: Source, saved: list[_SavedCell], copy: int = 1) -> int | None:
    """An old format has no ids."""
    by_id = [position for position, each in enumerate(saved) if cell.cell_id and each.id == cell.cell_id]
    positions = by_id or [position for position, each in enumerate(saved) if each.text == cell.raw][:copy]
    return positions[-1] if positions else None


def _likely_position_of(cell: Source, saved: list[_SavedCell]) -> int | None:
    """The cell may have been edited since the notebook was saved."""
    if (position := _position_of(cell, saved)) is not None:
        return position
    texts, raw = [each.text for each in saved], cell.raw or ""
    closest = max(texts, key=lambda text: likeness(text, raw), default=None)
    return texts.index(closest) if closest and likeness(closest, raw) >= LIKENESS_OF_AN_EDITED_CELL else None
