"""A lesson shows silent bugs on purpose. In a student's copy, those are not the student's."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from tfdebug.cli.tutorials import course_notebooks

TAG = "shows-a-bug"

_LOADS_LESSON = re.compile(r"^exercises\.load\((\d+)", re.MULTILINE)


def demonstrations(cells: Sequence[Any]) -> set[int]:
    """The positions of the cells that are tagged so, or that came with the course. Any copy of it has their ids."""
    code = {position: cell for position, cell in enumerate(cells, start=1) if cell.cell_type == "code"}
    prefixes = tuple(f"{number:0>2}_" for cell in code.values() for number in _LOADS_LESSON.findall(cell.source))
    ids, sources = set(), set()
    for notebook in course_notebooks():
        if notebook.name.startswith(prefixes):
            for original in json.loads(notebook.read_bytes())["cells"]:
                source = "".join(original["source"])
                if not _is_exercise(source):
                    ids.add(original["id"])
                    sources.add(source)
    positions = set()
    for position, cell in code.items():
        is_the_lessons = cell.get("id") in ids or cell.source in sources
        if TAG in cell.metadata.get("tags", ()) or (is_the_lessons and not _is_exercise(cell.source)):
            positions.add(position)
    return positions


def _is_exercise(source: str) -> bool:
    return "exercises.check(" in source
