"""The columns of a table: each is flat, and all are equally long."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import ShapeError, bad_argument
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import WrongLayout
from tfdebug.core.ways_out import OtherOptions
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.axes import count_axes, same_size
from tfdebug.rules.layers.weights import counted


def require_column(values: Tensor, op: str) -> None:
    if values.rank <= 1:
        return
    is_wrapped = sum(size != 1 for size in values.shape) <= 1
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            f"`{values.name}` has {count_axes(values.rank)}, but a column has 1",
            [values.operand(range(1, values.rank)), Operand("column", values.shape[:1], role="expected")],
            advice=[
                f"Drop its axes of size 1, as with `{followed_by(values, '.ravel()')}`."
                if is_wrapped
                else f"Pick one value from each row of `{values.name}`, as with `[:, 0]` or `.argmax(axis=1)`."
            ],
        )
    )


def require_equal_columns(columns: Sequence[Tensor], op: str) -> int | None:
    """The number of rows."""
    for column in columns:
        require_column(column, op)
    known = [column for column in columns if column.shape[0] is not None]
    for column in known[1:]:
        require_length(column, 0, known[0], 0, op, "value")
    return known[0].shape[0] if known else None


def require_length(given: Tensor, axis: int, other: Tensor, other_axis: int, op: str, unit: str) -> None:
    """`given` holds one `unit` for each position on an axis of `other`."""
    size, wanted = given.shape[axis], other.shape[other_axis]
    if same_size(size, wanted):
        return
    what = counted(wanted, ("row", "column")[other_axis]) if other.rank == 2 else str(wanted)
    finding = Finding(
        Kind.DIM_MISMATCH,
        op,
        f"`{given.name}` has {counted(size, unit)}, but `{other.name}` has {what}",
        [other.operand([other_axis]), given.operand([axis])],
        advice=[f"Check that `{given.name}` and `{other.name}` come from the same data, along the same axis."],
    )
    if other.rank == 2 and other.shape[1 - other_axis] == size:
        finding.advice = [f"The rows and columns of `{other.name}` may be swapped: find the step that swapped them."]
        finding.restate(WrongLayout(permutation=(1, 0)))
    raise ShapeError(finding)


def not_by_position(table: Tensor) -> ShapeError:
    """A table's square brackets were given an index for each axis, as an array's take."""
    return bad_argument(
        "index",
        f"`{table.name}` is a pandas object, whose square brackets take labels and not one index for each axis",
        f"Index its array, `{followed_by(table, '.to_numpy()')}`, or select by position with `.iloc`.",
        [table.operand(role="source")],
    )


def rows_for_columns(table: Tensor, positions: Tensor) -> ShapeError:
    positions = positions.called("positions")
    return bad_argument(
        "index",
        f"`{positions.name}` holds positions, but the square brackets of `{table.name}` pick columns by name",
        f"Pick rows by position with `{followed_by(table, '.iloc')}`.",
        [table.operand(role="source"), positions.operand(role="indices")],
    )


def position_for_a_label(table: Tensor, position: int) -> ShapeError:
    return bad_argument(
        "index",
        f"the square brackets of a pandas object look for the label {position}, and not for that position",
        "Pick rows by position with `.iloc`, or keep the array that `.to_numpy()` gives.",
        [table.renamed("table", None).operand(role="source")],
    )


def only_single_values(op: str) -> ShapeError:
    return ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            op,
            "each column is given as a single value, so nothing says how many rows there are",
            advice=["For a table of one row, pass `index=[0]`, or put the dict in a list."],
            ways_out=[OtherOptions((op,), {"index": [0]})],
        )
    )
