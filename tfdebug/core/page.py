"""The notebook as the user sees it. A kernel is sent only what runs, so most hosts can tell nothing of it."""

from __future__ import annotations

from collections.abc import Iterator

from tfdebug.core.sources import Source


class Page:
    def cells_below(self, cell: Source) -> Iterator[Source]:
        return iter(())

    def cells_between(self, first: Source, last: Source) -> Iterator[Source]:
        return iter(())

    def position_of(self, cell: Source, copy: int = 1) -> int | None:
        """Without ids, several cells may have its text. `copy` counts those from the top."""
        return None

    def lacks(self, cell: Source, since: float) -> bool:
        """Whether it was without the cell after that time."""
        return False

    def edited(self, cell: Source, since: float) -> Source | None:
        """The cell's new text, if it got one after that time."""
        return None
