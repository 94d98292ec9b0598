"""A checked notebook's cells go by their position, since nobody ever sees the execution counts of the check."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from tfdebug.core.report import Location, Report

_EXECUTION_COUNT = re.compile(r"(?<=\d of cell )\[(\d+)\]")
_USERS_TEXT = ("source", "cell", "diff", "name")


def renumbered(report: Report, positions: Mapping[int, int]) -> Report:
    """`positions` has each cell's position by its execution count."""

    def visit(value: Any) -> Any:
        if isinstance(value, str):
            return _EXECUTION_COUNT.sub(lambda count: str(positions.get(int(count[1]), count[0])), value)
        if isinstance(value, list):
            return [visit(item) for item in value]
        if not is_dataclass(value):
            return value
        changed = copy.copy(value)
        vars(changed).update({name: visit(part) for name, part in vars(value).items() if name not in _USERS_TEXT})
        if isinstance(changed, Location) and changed.cell is not None:
            changed.cell = positions.get(changed.cell)
        return changed

    result: Report = visit(report)
    return result


def without_brackets(card: str) -> str:
    """A card writes `cell [3]`, which in a notebook means an execution count."""
    return _EXECUTION_COUNT.sub(r"\1", card)
