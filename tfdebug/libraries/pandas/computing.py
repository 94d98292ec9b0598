"""Rows for arithmetic, reductions and conversions. In arithmetic, two pandas objects are lined up by label."""

from __future__ import annotations

from dataclasses import replace

from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.libraries.base import Rule, Table
from tfdebug.libraries.pandas.frames import frame, is_across, is_labelled, picked_from, series, table_of, with_rows
from tfdebug.rules.arguments import unlabelled
from tfdebug.rules.arrays import exports
from tfdebug.rules.arrays.broadcast import require_fit
from tfdebug.rules.arrays.creation import array
from tfdebug.rules.arrays.matmul import matmul
from tfdebug.rules.axes import normalize_axis, size_product
from tfdebug.rules.data.tables import require_column, require_length
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.dtypes import category, stored_dtype

_ARITHMETIC = "add sub mul truediv floordiv mod pow"
_COMPARISONS = "lt le gt ge eq ne"
_KEEP_THE_SHAPE = "fillna ffill bfill abs round clip replace map diff pct_change cumsum rank interpolate"


def _binary(op: str, dtype: str | None) -> Rule:
    def row(first: Fact, second: Fact) -> Fact:
        table, other = (first, second) if is_labelled(first) else (second, first)
        table = table_of(table)
        if is_labelled(other):
            if dtype == "bool" and table.rank == other.rank:  # a comparison does not line them up
                require_length(other.called("other"), 0, table, 0, op, "row")
            if not _line_up(table, other):
                return UNSEEN
        elif isinstance(other, Tensor) and other.framework == "numpy":
            _require_fit(op, table, other.called("other"))
        elif not isinstance(other, str | int | float):
            return UNSEEN
        stays_whole = op in ("add", "sub") and table.is_integer and isinstance(other, int)
        known = table.dtype if stays_whole else dtype
        return replace(with_rows(table, table.shape[0]), dtype=known if table.rank == 1 else None)

    return row


def _line_up(table: Tensor, other: Tensor) -> bool:
    """Objects of one shape are taken to have the same labels."""
    return table.shape == other.shape and (table.rank == 1 or table.labels == other.labels)


def _require_fit(op: str, table: Tensor, values: Tensor) -> None:
    if table.rank == 2:
        require_fit(op, table, values, "An array meets a frame's columns, and a frame cannot stretch.")
    elif values.rank and size_product(values.shape) != 1:
        require_column(values, op)
        require_length(values, 0, table, 0, op, "value")


def _matmul(first: Fact, second: Fact) -> Fact:
    product = matmul(unlabelled(first), unlabelled(second), Dialect.NUMPY)
    return Tensor(product.shape, None, "pandas") if product.rank in (1, 2) else UNSEEN


def _reduction(table: Fact, axis: Fact = 0, *, numeric_only: bool = False, skipna: Fact = True, ddof: Fact = 1) -> Fact:
    table = table_of(table)
    if isinstance(axis, int):
        normalize_axis(axis, table, "reduce", negative=False)
    if table.rank == 1:
        return UNSEEN
    return series(table.shape[0] if is_across(axis) else None if numeric_only else table.shape[1])


def _same_shape(table: Fact, *_: Fact, inplace: bool = False, **__: Fact) -> Fact:
    return None if inplace else replace(with_rows(table, table_of(table).shape[0]), dtype=None)


def _same_values(table: Fact, *_: Fact, inplace: bool = False, **__: Fact) -> Fact:
    return None if inplace else picked_from(table, with_rows(table, table_of(table).shape[0]))


def _astype(table: Tensor, dtype: Fact, **_: Fact) -> Fact:
    is_number = isinstance(dtype, str) and category(dtype) is not None and table.rank == 1
    converted = replace(_same_shape(table), dtype=stored_dtype(dtype, Dialect.NUMPY) if is_number else None)
    return replace(converted, non_numbers=tuple(pair for pair in table.non_numbers if pair[1] == "text"))


def _test(table: Fact, *_: Fact, **__: Fact) -> Tensor:
    return replace(with_rows(table, table_of(table).shape[0]), dtype="bool" if table.rank == 1 else None)


def _to_numpy(table: Tensor, dtype: Fact = None, *_: Fact, **__: Fact) -> Tensor:
    """Columns of several kinds make an array of objects."""
    values = array(table, dtype, Dialect.NUMPY)
    kinds = [holds for _, holds in table.non_numbers]
    if dtype is not None or not kinds or kinds.count("bool") == table.shape[-1]:
        return values
    return replace(values, dtype="object", non_numbers=table.non_numbers)


def _of_each_pair(table: Tensor) -> Fact:
    return frame(table.shape[1], table.shape[1], table.labels) if table.rank == 2 else UNSEEN


def _transposed(table: Tensor) -> Tensor:
    return frame(table.shape[1], table.shape[0]) if table.rank == 2 else table.result()


METHODS: Table = {
    **{f"__{name}__ __i{name}__": _binary(name, None) for name in _ARITHMETIC.split()},
    **{f"__{name}__": _binary("compare", "bool") for name in _COMPARISONS.split()},
    "__and__ __or__": _binary("compare", None),
    "__bool__": exports.to_truth,
    "__len__": exports.length,
    "__matmul__ dot": _matmul,
    "__neg__ __invert__ copy sort_values": _same_values,
    "mean sum std var min max median idxmax idxmin prod skew nunique count any all": _reduction,
    _KEEP_THE_SHAPE: _same_shape,
    "reset_index": lambda x, *, drop=False: _same_values(x) if drop is True else UNSEEN,
    "shift": lambda x, periods=1, **_: _same_shape(x) if isinstance(periods, int) else UNSEEN,
    "astype": _astype,
    "cov corr": _of_each_pair,
    "transpose": _transposed,
    "to_numpy": _to_numpy,
    "isna notna isnull notnull isin between": _test,
}

ATTRIBUTES: Table = {"values": _to_numpy, "T": _transposed}
