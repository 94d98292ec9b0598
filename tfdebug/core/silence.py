"""Keeps the warnings of tfdebug's own work out of the user's cell."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_IGNORE_ALL = ("ignore", None, Warning, None, 0)


@contextmanager
def no_warnings() -> Iterator[None]:
    """`warnings.catch_warnings` would make Python forget which of the user's warnings it has shown already."""
    filters: Any = warnings.filters
    try:
        filters.insert(0, _IGNORE_ALL)
        yield
    finally:
        filters[:] = [entry for entry in filters if entry is not _IGNORE_ALL]
