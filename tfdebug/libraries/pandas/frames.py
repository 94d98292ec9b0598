"""How the rows of pandas make their results, and read the names of columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.limits import MOST_LABELS
from tfdebug.rules.axes import computed_from

Labels = tuple[str | int, ...]


def series(rows: int | None, dtype: str | None = None) -> Tensor:
    return Tensor((rows,), dtype, "pandas")


def frame(rows: int | None, columns: int | None, labels: Sequence[str | int] | None = None) -> Tensor:
    is_named = labels is not None and len(set(labels)) == len(labels) <= MOST_LABELS
    return Tensor((rows, columns), None, "pandas", labels=tuple(labels) if labels is not None and is_named else None)


def with_rows(table: Tensor, rows: int | None) -> Tensor:
    return frame(rows, table.shape[1], table.labels) if table.rank == 2 else series(rows, table.dtype)


def with_labels(table: Tensor, labels: Sequence[str | int]) -> Tensor:
    """A frame with other columns, whose number still owes its history to that of the old ones."""
    before = table.shape[1]
    return frame(table.shape[0], len(labels) if before is None else computed_from(before, len(labels)), labels)


def picked_from(table: Fact, part: Fact) -> Fact:
    """A part of a frame whose cells are unchanged, and so hold what they held."""
    if not isinstance(table, Tensor) or not isinstance(part, Tensor) or part.rank != 2:
        return part
    return replace(part, non_numbers=tuple(pair for pair in table.non_numbers if pair[0] in (part.labels or ())))


def has_levels(labels: Fact) -> bool:
    """A list of lists or arrays gives the levels of an index, and not one label for each item."""
    if not isinstance(labels, list):
        return False
    return any(isinstance(item, list | tuple | range) or (isinstance(item, Tensor) and item.rank) for item in labels)


def labels_of(fact: Fact) -> Labels | None:
    """The names in a list or an Index."""
    if isinstance(fact, Tensor):
        return fact.labels if fact.rank == 1 else None
    if isinstance(fact, list) and all(isinstance(item, str | int) and not isinstance(item, bool) for item in fact):
        return tuple(item if isinstance(item, str) else int(item) for item in fact)
    return None


def is_labelled(fact: Fact) -> bool:
    """pandas lines such a value up by its labels, whatever its length."""
    return isinstance(fact, Tensor) and fact.framework == "pandas"


def is_across(axis: Fact) -> bool:
    if axis not in (0, 1, "index", "rows", "columns"):
        raise NoVerdict("not an axis of a table")
    return axis in (1, "columns")


def table_of(fact: Fact) -> Tensor:
    """A frame or a Series, by its name."""
    if not is_labelled(fact) or fact.rank not in (1, 2):
        raise NoVerdict("not a frame or a Series")
    table: Tensor = fact.called("table")
    return table
