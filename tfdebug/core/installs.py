"""Libraries that were installed outside site-packages, as by `pip install --target`."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from importlib.metadata import distributions

MOST_FOLDERS = 256


def is_installed_elsewhere(filename: str) -> bool:
    for folder in filter(None, sys.path):
        start = os.path.join(str(folder), "")
        if filename.startswith(start) and filename.removeprefix(start).partition(os.sep)[0] in _installed_in(start):
            return True
    return False


@lru_cache(MOST_FOLDERS)
def _installed_in(folder: str) -> frozenset[str]:
    """The packages and modules that an installer has recorded there. The user's own may lie beside them."""
    records = (each.read_text("RECORD") or "" for each in distributions(path=[folder]))
    return frozenset(line.partition(",")[0].partition("/")[0] for record in records for line in record.splitlines())
