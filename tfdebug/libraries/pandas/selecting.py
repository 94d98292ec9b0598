"""Rows that pick rows and columns: square brackets, `iloc`, `loc` and `drop`."""

from __future__ import annotations

from dataclasses import replace
from functools import wraps

from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Op, Rule, Table
from tfdebug.libraries.pandas.frames import (
    frame,
    is_across,
    is_labelled,
    labels_of,
    picked_from,
    series,
    table_of,
    with_labels,
    with_rows,
)
from tfdebug.libraries.settings import Settings
from tfdebug.rules.arguments import array_like, unlabelled
from tfdebug.rules.arrays.indexing import getitem
from tfdebug.rules.arrays.linalg import wrong_rank
from tfdebug.rules.arrays.slices import slice_length
from tfdebug.rules.data.tables import not_by_position, require_length, rows_for_columns
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import bind

ILOC = "pandas.core.indexing._iLocIndexer"
LOC = "pandas.core.indexing._LocIndexer"

_ALL = slice(None)


def _by_position(table: Tensor, key: Fact) -> Tensor:
    return getitem(replace(table, framework="numpy"), key, Dialect.NUMPY)


def _is_mask(key: Fact) -> bool:
    return isinstance(key, Tensor) and key.dtype == "bool" and key.rank == 1


def _masked_rows(table: Tensor, mask: Tensor) -> int | None:
    return None if is_labelled(mask) else _by_position(table, mask).shape[0]


def _columns(table: Tensor, key: Fact) -> Fact:
    """By name. A name that is not there is no matter of shapes."""
    if table.labels is None:
        return UNSEEN
    if isinstance(key, str | int):
        return series(table.shape[0]) if key in table.labels else UNSEEN
    names = labels_of(key)
    if names is None or not set(names) <= set(table.labels):
        return UNSEEN
    return frame(table.shape[0], key.shape[0] if isinstance(key, Tensor) else len(names), names)


def _getitem(table: Fact, key: Fact) -> Fact:
    table = table_of(table)
    if _is_mask(key):
        return with_rows(table, _masked_rows(table, key))
    if isinstance(key, slice):
        return with_rows(table, slice_length(key, table.shape[0]))
    picks_along_axes = isinstance(key, tuple) and any(part == _ALL or isinstance(part, Tensor) for part in key)
    if (isinstance(key, tuple) and None in key) or (picks_along_axes and table.labels is not None):
        raise not_by_position(table)
    is_listed = isinstance(key, Tensor) and key.rank == 1 and key.is_integer
    if table.rank == 2:
        if is_listed and key.shape[0] and table.labels and all(isinstance(label, str) for label in table.labels):
            raise rows_for_columns(table, key)
        return _columns(table, key)
    return series(key.shape[0], table.dtype) if is_listed else UNSEEN


def _iloc(table: Tensor, key: Fact) -> Fact:
    keys = [unlabelled(part) for part in key] if isinstance(key, tuple) else [unlabelled(key)]
    if isinstance(key, Tensor) and key.framework == "numpy" and key.rank > 1 and key.dtype != "bool":
        raise wrong_rank("iloc", key.called("positions"), "1", "Give one position for each row to pick.")
    if any(part is None or part is ... or (isinstance(part, Tensor) and part.rank > 1) for part in keys):
        return UNSEEN
    if len(keys) > table.rank:
        return _by_position(table, tuple(keys))
    rows, columns = (*keys, _ALL, _ALL)[:2]
    # Each axis is picked from by itself, where NumPy would pair two lists.
    picked = _by_position(table, rows).shape
    kept = picked[: len(picked) - (table.rank - 1)]
    if table.rank == 2:
        kept += _by_position(table, (_ALL, columns)).shape[1:]
    if len(kept) < 2:
        return series(kept[0]) if kept else UNSEEN
    has_names = table.labels is not None and isinstance(columns, slice) and kept[1] is not None
    return frame(kept[0], kept[1], table.labels[columns] if table.labels and has_names else None)


def _loc(table: Tensor, key: Fact) -> Fact:
    rows, columns = key if isinstance(key, tuple) and len(key) == 2 and table.rank == 2 else (key, _ALL)
    if _is_mask(rows):
        table = with_rows(table, _masked_rows(table, rows))
    elif rows != _ALL:
        return UNSEEN
    return with_rows(table, table.shape[0]) if columns == _ALL else _columns(table, columns)


def _table_under(indexer: Layer) -> Tensor:
    name = indexer.name.removesuffix(".iloc").removesuffix(".loc")
    table = table_of(Settings(indexer)["table"])
    return replace(table, name=name or table.name)


def _indexed(indexer: Layer, key: Fact) -> Fact:
    table = _table_under(indexer)
    return picked_from(table, (_iloc if indexer.kind == ILOC else _loc)(table, key))


def _set_row(indexer: Layer, key: str | int, value: Fact) -> Fact:
    """As in `table.loc[len(table)] = row`. A single value may be repeated."""
    table, row = _table_under(indexer), array_like(value, "the row")
    if table.rank != 2 or table.shape[1] == 1 or row.rank != 1 or row.shape == (1,) or is_labelled(row):
        return UNSEEN
    require_length(row, 0, table, 1, "assign", "value")
    return ACCEPTED


def _drop(table: Fact, labels: Fact = None, *, axis: Fact = 0, columns: Fact = None, inplace: bool = False) -> Fact:
    table = table_of(table)
    if inplace:
        return None
    if columns is None and not is_across(axis):
        return with_rows(table, None)
    dropped = labels if columns is None else columns
    names = labels_of([dropped] if isinstance(dropped, str | int) else dropped)
    if table.rank != 2:
        return UNSEEN
    if names is None or table.labels is None:
        return frame(table.shape[0], None)
    if not set(names) <= set(table.labels):
        return UNSEEN
    return with_labels(table, [label for label in table.labels if label not in names])


def _after_drop(table: Fact, *args: Fact, inplace: bool = False, **options: Fact) -> Fact:
    return picked_from(table, bind(_drop, (table, *args), options)) if inplace else table


def _reindex(table: Fact, *, columns: Fact, fill_value: Fact = None) -> Fact:
    names = array_like(columns, "columns")
    return frame(table_of(table).shape[0], names.shape[0], labels_of(columns)) if names.rank == 1 else UNSEEN


def _first_rows(table: Fact, n: int = 5) -> Tensor:
    return with_rows(table, slice_length(slice(n), table_of(table).shape[0]))


def _some_rows(table: Fact, *, axis: Fact = 0, inplace: bool = False, **_: Fact) -> Fact:
    return UNSEEN if inplace or is_across(axis) else with_rows(table_of(table), None)


def _picking(rule: Rule) -> Rule:
    @wraps(rule)
    def row(table: Fact, *args: Fact, **options: Fact) -> Fact:
        return picked_from(table, bind(rule, (table, *args), options))

    return row


METHODS: Table = {
    "__getitem__": Op(_picking(_getitem), reads_values=True),
    "drop": Op(_picking(_drop), leaves_receiver=Op(_after_drop)),
    "__getattr__": lambda x, name: _columns(x, name) if table_of(x).rank == 2 else UNSEEN,
    "reindex": _reindex,
    "head tail": _picking(_first_rows),
    "dropna drop_duplicates sample": _picking(_some_rows),
    "nlargest nsmallest query": _picking(lambda x, *_, **options: _some_rows(x, **options)),
    "select_dtypes": lambda x, include=None, exclude=None: frame(table_of(x).shape[0], None),
}

ATTRIBUTES: Table = {
    "iloc": lambda x: Layer(ILOC, "pandas", {"table": x}),
    "loc": lambda x: Layer(LOC, "pandas", {"table": x}),
    "index": lambda x: series(table_of(x).shape[0]),
    "columns": lambda x: Tensor(x.shape[1:], None, "pandas", labels=x.labels) if x.rank == 2 else UNSEEN,
}

INDEXER_METHODS: Table = {"__getitem__": Op(_indexed, reads_values=True), "__setitem__": _set_row}
