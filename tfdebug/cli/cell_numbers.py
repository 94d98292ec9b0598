"""A checked notebook's cells go by their position, since nobody ever sees the execution counts of the check."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from tfdebug.core.report import Fix, Location, RepairedCell, Report

_COUNT = re.compile(r"\[(\d+)\]")
# As in "cell [2]" and "cells [2], [3] and [5]". A card's text may be wrapped at any of the spaces.
_CELLS = r"\b[Cc]ells?\s+\[\d+\](?:,?\s+(?:(?:and|or|to|then)\s+)*\[\d+\])*"
_CODE_OR_CELLS = re.compile(rf"`[^`]*`|(?P<cells>{_CELLS})")
_USERS_TEXT = ("source", "cell", "diff", "name")


def renumbered(report: Report, positions: Mapping[int, int]) -> Report:
    """`positions` has each cell's position by its execution count."""

    def visit(value: Any) -> Any:
        if isinstance(value, str):
            return _renumbered_sentence(value, positions)
        if isinstance(value, list):
            return [visit(item) for item in value]
        if not is_dataclass(value):
            return value
        changed = copy.copy(value)
        vars(changed).update({name: visit(part) for name, part in vars(value).items() if name not in _USERS_TEXT})
        if isinstance(changed, Location) and changed.cell is not None:
            changed.cell = positions.get(changed.cell)
        if isinstance(changed, Fix):
            _renumber_fix(changed, positions)
        return changed

    result: Report = visit(report)
    return result


def _renumber_fix(fix: Fix, positions: Mapping[int, int]) -> None:
    """Code that a cell ran through `run_cell` has a count but no position, and cannot be edited or run again."""
    fix.cells = [RepairedCell(positions[edit.cell], edit.source) for edit in fix.cells if edit.cell in positions]
    fix.rerun = [positions[count] for count in fix.rerun if count in positions]


def _renumbered_sentence(sentence: str, positions: Mapping[int, int]) -> str:
    def position(count: re.Match[str]) -> str:
        return str(positions.get(int(count[1]), count[0]))

    def renumber(found: re.Match[str]) -> str:
        return _COUNT.sub(position, found[0]) if found["cells"] else found[0]

    return _CODE_OR_CELLS.sub(renumber, sentence)


def without_brackets(card: str) -> str:
    """A card writes `cell [3]`, which in a notebook means an execution count."""
    return re.sub(_CELLS, lambda cells: _COUNT.sub(r"\1", cells[0]), card)
