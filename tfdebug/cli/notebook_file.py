"""Reads a notebook's file. What is wrong with it is said in its own terms, and not in nbformat's variables."""

from __future__ import annotations

import json
import warnings
from pathlib import Path
from typing import Any

import nbformat

_JSON_NAMES = {dict: "an object", list: "a list", str: "text", int: "a number", float: "a number"}


def read_notebook(path: Path) -> Any:
    """In format 4. A flaw that does not keep it from running, such as a missing id, is let through."""
    data = path.read_bytes()
    try:
        content = json.loads(data)
    except ValueError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    _require(content, dict, "its content")
    _require(content.get("nbformat"), int, "its `nbformat`")
    if content["nbformat"] == 4:
        _check_layout(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            return nbformat.convert(nbformat.reader.reads(data), 4)
    except (AttributeError, LookupError, TypeError, nbformat.ValidationError):
        raise ValueError(f"a part of it is not as notebook format {content['nbformat']} requires") from None


def _check_layout(content: dict[str, Any]) -> None:
    _require(content.get("cells"), list, "its `cells`")
    _require(content.get("metadata"), dict, "its `metadata`")
    kernel = content["metadata"].get("kernelspec", {})
    _require(kernel, dict, "its `kernelspec`")
    _require(kernel.get("language") or "", str, "its language")
    for position, cell in enumerate(content["cells"], start=1):
        _require(cell, dict, f"cell {position}")
        _require(cell.get("metadata"), dict, f"the `metadata` of cell {position}")
        _require(cell["metadata"].get("tags", []), list, f"the `tags` of cell {position}")
        source = cell.get("source", None if cell.get("cell_type") == "code" else "")
        for line in source if isinstance(source, list) else [source]:
            _require(line, str, f"the `source` of cell {position}")


def _require(value: object, wanted: type, name: str) -> None:
    if value is None:
        raise ValueError(f"{name} is missing")
    if type(value) is not wanted:
        raise ValueError(f"{name} should be {_JSON_NAMES[wanted]}, but is {_JSON_NAMES.get(type(value), value)}")
