"""Objects of running code that the trace can look at, without making them live any longer."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator, MutableMapping
from typing import Any


class Borrowed(MutableMapping[int, Any]):
    """By `id`. A `WeakValueDictionary` would run Python code when an object dies, and lose an interrupt in it."""

    def __init__(self) -> None:
        self._references: dict[int, weakref.ref[Any]] = {}

    def __getitem__(self, key: int) -> Any:
        return self._references[key]()

    def __setitem__(self, key: int, value: Any) -> None:
        with contextlib.suppress(TypeError):  # it cannot be referred to weakly, so it is not followed
            self._references[key] = weakref.ref(value)

    def __delitem__(self, key: int) -> None:
        del self._references[key]

    def __iter__(self) -> Iterator[int]:
        return iter(self._references)

    def __len__(self) -> int:
        return len(self._references)

    def clear(self) -> None:
        self._references.clear()
