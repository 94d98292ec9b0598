"""Rows that build a frame or a Series, add columns to one, or join several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Opaque, Tensor
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.pandas.frames import (
    frame,
    has_levels,
    is_across,
    is_labelled,
    labels_of,
    series,
    table_of,
    with_labels,
)
from tfdebug.rules.arguments import array_like
from tfdebug.rules.arrays.containers import not_an_array
from tfdebug.rules.arrays.linalg import wrong_rank
from tfdebug.rules.axes import same_size, size_sum
from tfdebug.rules.data.labelling import require_one_for_each
from tfdebug.rules.data.tables import only_single_values, require_column, require_equal_columns, require_length
from tfdebug.rules.kinds import Count


def _column(fact: Fact, name: str) -> Tensor | None:
    """Values that are taken in order, or `None` for one value for all rows. A list's items may be anything."""
    if isinstance(fact, list | range):
        return Tensor((len(fact),), None, "python", name=name)
    if isinstance(fact, Tensor) and (fact.framework in ("numpy", "pandas") or fact.dtype == "str"):
        return fact.called(name) if fact.rank else None
    if isinstance(fact, str | int | float | None):
        return None
    if isinstance(fact, Opaque):
        return Tensor((None,), None, "pandas", name=name)
    raise NoVerdict("it is not known how pandas reads this value")


def _from_columns(data: dict[Fact, Fact], index: Tensor | None) -> Tensor:
    columns = [column for name, fact in data.items() if (column := _column(fact, repr(name))) is not None]
    in_order = [column for column in columns if not is_labelled(column)]
    labelled = [column for column in columns if is_labelled(column)]
    if data and not columns and index is None:
        raise only_single_values("DataFrame")
    if index is not None:
        rows = require_equal_columns([index, *in_order], "DataFrame")
    elif len(labelled) <= 1:
        rows = require_equal_columns(columns, "DataFrame")
    else:  # the rows are those that any of the Series has
        rows = require_equal_columns(in_order, "DataFrame")
    return frame(rows, len(data), list(data))


def _data_frame(data: Fact = None, index: Fact = None, columns: Fact = None, *_: Fact, **__: Fact) -> Fact:
    rows, names = _column(index, "index"), _column(columns, "columns")
    if has_levels(index) or has_levels(columns):
        return UNSEEN
    if data is None:
        return frame(rows.shape[0] if rows else 0, names.shape[0] if names else 0, labels_of(columns))
    if isinstance(data, dict):
        return _from_columns(data, rows) if columns is None else UNSEEN
    values = array_like(data, "data")
    if values.framework == "scipy" and names is not None and names.shape[0] != 1:
        raise not_an_array(values, "DataFrame", "which pandas reads as one column of whole rows")
    if values.framework not in ("numpy", "python") or not values.rank or 0 in values.shape:
        return UNSEEN
    if values.framework == "numpy" and str(values.dtype).startswith(("void", "record")):
        return UNSEEN
    if values.rank > 2:
        if not isinstance(data, Tensor):
            return UNSEEN  # the innermost lists become single cells
        raise wrong_rank("DataFrame", values, "1 or 2", f"Find the step that gave `{values.name}` its extra axis.")
    table = values if values.rank == 2 else replace(values, shape=(values.shape[0], 1))
    if names is not None:
        require_length(names, 0, table, 1, "DataFrame", "name")
    if rows is not None:
        if table.shape[0] == 1 != rows.shape[0] and not isinstance(data, Tensor):
            return UNSEEN  # a list's single row may be repeated
        require_length(rows, 0, table, 0, "DataFrame", "label")
    labels = labels_of(columns) if columns is not None else None
    return frame(table.shape[0], table.shape[1], labels)


def _series(data: Fact = None, index: Fact = None, *_: Fact, **__: Fact) -> Fact:
    values, rows = _column(data, "data"), _column(index, "index")
    if values is None or is_labelled(values) or has_levels(index):
        return UNSEEN
    require_column(values, "Series")
    if rows is None:
        return series(values.shape[0])
    if values.shape[0] in (0, 1) and not isinstance(data, Tensor):
        return series(rows.shape[0])  # a list's single value may be repeated
    require_length(rows, 0, values, 0, "Series", "label")
    return series(values.shape[0])


def _with_column(table: Tensor, name: str | int, value: Fact) -> Tensor:
    column = _column(value, "value")
    rows = table.shape[0]
    if rows in (0, None):  # an empty frame takes its rows from its first column
        table = frame(column.shape[0] if column and rows == 0 else None, table.shape[1], table.labels)
    elif column is not None:
        if not is_labelled(column) and column.shape != (1,):
            require_length(column, 0, table, 0, "assign", "value")
        if table.labels is not None and column.shape[1:] not in ((1,), (None,)):
            require_column(column, "assign")
    if table.labels is None:
        return frame(table.shape[0], None)
    longer = with_labels(table, table.labels if name in table.labels else (*table.labels, name))
    return replace(longer, non_numbers=tuple(pair for pair in table.non_numbers if pair[0] != name))


def _setitem(table: Fact, key: Fact, value: Fact) -> Fact:
    table = table_of(table)
    if table.rank == 1:
        return UNSEEN
    if isinstance(key, str):
        return _with_column(table, key, value)
    names = labels_of(key)
    if names is None or table.labels is None or not table.shape[0] or (isinstance(value, Tensor) and value.rank > 2):
        return UNSEEN
    if isinstance(value, Tensor) and value.rank == 2 and value.framework in ("numpy", "pandas"):
        require_length(Tensor((len(names),), name="columns"), 0, value.called("value"), 1, "assign", "name")
        if not is_labelled(value):
            require_length(value.called("value"), 0, table, 0, "assign", "row")
    elif isinstance(value, Tensor) and value.rank == 1 and value.framework == "numpy" and len(names) > 1:
        require_length(Tensor((len(names),), name="columns"), 0, value.called("value"), 0, "assign", "name")
    return with_labels(table, list(dict.fromkeys((*table.labels, *names))))


def _assign(table: Tensor, /, **columns: Fact) -> Fact:
    if table.rank != 2:
        return UNSEEN
    for name, value in columns.items():
        table = replace(_with_column(table.called("table"), name, value), name=table.name)
    return replace(table, name="", identity=0)


def _insert(table: Tensor, loc: Count, column: str, value: Fact) -> Fact:
    if table.rank != 2 or table.labels is None or column in table.labels:
        return UNSEEN
    longer = _with_column(table.called("table"), column, value)
    return frame(longer.shape[0], longer.shape[1], (*table.labels[:loc], column, *table.labels[loc:]))


def _setattr(table: Fact, name: str, value: Fact) -> Fact:
    """As in `df.columns = names`."""
    table, names = table_of(table), _column(value, name)
    axis = {"index": 0, "columns": 1}.get(name, table.rank)
    if axis >= table.rank or names is None or has_levels(value):
        return UNSEEN
    require_length(names, 0, table, axis, "assign", "label")
    return replace(table, labels=labels_of(value) if axis else table.labels)


def _concat(objs: Sequence[Tensor], *, axis: Fact = 0, ignore_index: bool = False, sort: bool = False) -> Fact:
    tables = [table_of(table) for table in objs]
    if not tables:
        return UNSEEN
    labels = [label for table in tables for label in table.labels or ()]
    are_named = all(table.rank == 2 and table.labels is not None for table in tables)
    if is_across(axis):
        lengths = [table.shape[0] for table in tables]
        columns = size_sum(table.shape[1] if table.rank == 2 else 1 for table in tables)
        rows = lengths[0] if len(set(lengths)) == 1 else None
        return frame(rows, columns, labels if are_named and not ignore_index else None)
    rows = size_sum(table.shape[0] for table in tables)
    if all(table.rank == 1 for table in tables):
        return series(rows)
    if not are_named or sort:
        return frame(rows, None)
    return with_labels(frame(rows, tables[0].shape[1]), list(dict.fromkeys(labels)))


def _get_dummies(data: Fact, *_: Fact, **__: Fact) -> Fact:
    """The data decides how many columns there are."""
    values = array_like(data, "data")
    return frame(values.shape[0], None) if values.rank == 1 or (values.rank == 2 and is_labelled(values)) else UNSEEN


def _crosstab(index: Tensor, columns: Tensor, *_: Fact, **__: Fact) -> Fact:
    """Two Series are lined up by their labels. The data decides the size of the result."""
    pair = [index.called("index"), columns.called("columns")]
    if any(not each.rank or 0 in each.shape or each.framework not in ("numpy", "pandas") for each in pair):
        return UNSEEN
    matrices = [each for each in pair if each.rank > 1]
    if matrices and (any(map(is_labelled, matrices)) or same_size(index.shape[-1], columns.shape[-1])):
        return UNSEEN  # each row of an array is read as one more key
    if any(map(is_labelled, pair)) and 1 in (index.shape[-1], columns.shape[-1]):
        return UNSEEN  # beside a Series, a single value may be repeated
    if not all(map(is_labelled, pair)):
        require_equal_columns(pair, "crosstab")
    return frame(None, None)


def _date_range(start: Fact = None, end: Fact = None, periods: Count | None = None, *, freq: Fact = None) -> Fact:
    return series(periods)


def _cut(
    x: Fact, bins: Fact, right: Fact = True, labels: Fact = None, *, precision: Fact = 3, include_lowest: Fact = False
) -> Fact:
    values = array_like(x, "x")
    require_column(values, "cut")
    if isinstance(labels, list | tuple) and isinstance(bins, int | list | tuple):
        count = bins if isinstance(bins, int) else len(bins) - 1
        why = "A bin lies between two edges, so a list of edges makes one bin fewer than it has items."
        require_one_for_each(array_like(labels, "labels"), count, "bins", "cut", why)
    return series(values.shape[0]) if is_labelled(values) and values.rank else ACCEPTED


def _converted(arg: Tensor, *_: Fact, **__: Fact) -> Fact:
    return series(arg.shape[0]) if is_labelled(arg) and arg.rank == 1 else UNSEEN


FUNCTIONS: Table = {
    "pandas.to_datetime pandas.to_numeric": _converted,
    "pandas.cut": _cut,
    "pandas.crosstab": _crosstab,
    "pandas.date_range pandas.bdate_range": _date_range,
    "pandas.DataFrame": _data_frame,
    "pandas.Series": _series,
    "pandas.concat": _concat,
    "pandas.get_dummies": _get_dummies,
}

METHODS: Table = {
    "__setitem__": _setitem,
    "__setattr__": _setattr,
    "assign": _assign,
    "insert": Op(_insert, updates_receiver=True),
    "to_frame": lambda x, name=None: frame(table_of(x).shape[0], 1),
}
