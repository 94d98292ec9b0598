"""Writes counts as JSON with one table on each line, so that a new count gives a readable diff."""

import json
from collections.abc import Mapping
from pathlib import Path


def write_tables(file: Path, tables: Mapping[str, Mapping[str, int]]) -> None:
    lines = [f" {json.dumps(key)}: {json.dumps(table)}" for key, table in tables.items()]
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
