"""What scikit-learn's protocol asks of data: a table with one sample in each row, and the columns seen in `fit`."""

from __future__ import annotations

from collections.abc import Sequence

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import NotLabels, OtherColumns, WrongLayout
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.axes import count_axes, same_size, size_product
from tfdebug.rules.data.collation import check_sample_counts
from tfdebug.rules.layers.weights import counted

_ADDING_DUMMIES = "If `get_dummies` made the columns, without `drop_first`, then `{}` adds the rest."
MOST_NAMES = 3


def require_table(x: Tensor, owner: str, op: str, features: int | None = None) -> None:
    """`features` is the number of columns that `owner` was fitted on."""
    if x.rank == 2:
        _require_content(x, owner, op)
        return
    finding = Finding(
        Kind.RANK_MISMATCH,
        op,
        f"`{x.name}` has {count_axes(x.rank)}, but `{owner}` takes 2",
        [x.operand(), Operand("expected", (None, features), role="expected")],
        notes=["It reads a table, with one row for each sample and one column for each feature."],
    )
    if x.rank > 2:
        finding.advice = [f"Find the step that gave `{x.name}` its extra axis. If it is meant, flatten each sample."]
        if same_size(size_product(x.shape[1:]), features):
            finding.restate(WrongLayout(flatten_from=1))
    elif x.rank == 0:
        finding.advice = ["Write one sample with one feature as `[[value]]`."]
    elif features is not None and features > 1 and x.shape[0] == features:
        finding.advice = [f"If `{x.name}` is one sample, make it one row, as with `.reshape(1, -1)`."]
        finding.restate(WrongLayout(add_axis=0))
    elif features in (None, 1):
        column = "`[[name]]` in place of `[name]`" if x.framework == "pandas" else "`.reshape(-1, 1)`"
        finding.advice = [f"If `{x.name}` is one feature of many samples, make it one column, as with {column}."]
        finding.restate(WrongLayout(add_axis=1))
    else:
        finding.advice = [f"Find the step that left `{x.name}` without its {features} columns."]
    raise ShapeError(finding)


def _require_content(x: Tensor, owner: str, op: str) -> None:
    if 0 in x.shape:
        axis = x.shape.index(0)
        summary = f"`{x.name}` has no {('samples', 'features')[axis]}, but `{owner}` needs at least one"
        advice = f"Find the slice or filter that left `{x.name}` empty."
        raise ShapeError(Finding(Kind.DIM_MISMATCH, op, summary, [x.operand([axis])], advice=[advice]))


def require_flat(x: Tensor, owner: str, op: str, holds: str, *, takes_a_column: bool = True) -> None:
    """`holds` says what each entry is, such as `label`."""
    if x.rank == 1 or (takes_a_column and x.rank == 2 and same_size(x.shape[1], 1)):
        return
    finding = Finding(
        Kind.RANK_MISMATCH,
        op,
        f"`{x.name}` has {count_axes(x.rank)}, but `{owner}` takes one {holds} for each sample",
        [x.operand(range(1, x.rank), "target"), Operand("expected", x.shape[:1] or (None,), role="expected")],
        advice=[f"Check that `{x.name}` is the variable you mean, and that it holds nothing but the {holds}s."],
    )
    if x.rank == 2 and holds == "label":
        finding.advice.append("If its rows are one-hot, or scores for each class, take their `argmax(axis=1)`.")
        finding.restate(NotLabels(0, "argmax"))
    raise ShapeError(finding)


def require_same_samples(arrays: Sequence[Tensor], op: str) -> None:
    for array in arrays:
        if not array.rank:
            summary = f"`{array.name}` is a single number, where one value for each sample belongs"
            advice = f"Check the step that made `{array.name}`: a reduction with no `axis` leaves one number."
            raise ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, [array.operand()], advice=[advice]))
    check_sample_counts(arrays, op)


def require_features(x: Tensor, fitted: Tensor, owner: str, op: str, *, inverse: bool = False) -> None:
    """`fitted` stands for the table that `owner` was fitted on, or with `inverse` for the one that it gives."""
    size, wanted = x.shape[1], fitted.shape[1]
    names = _other_columns(x, fitted)
    if same_size(size, wanted) and names is None:
        return
    verb = "gives" if inverse else "was fitted on"
    finding = Finding(
        Kind.DIM_MISMATCH,
        op,
        f"`{x.name}` has {counted(size, 'column')}, but `{owner}` {verb} {wanted}",
        [x.operand([1]), Operand(f"{owner} {'output' if inverse else 'at fit'}", fitted.shape, None, [1], "expected")],
        advice=[
            f"Prepare `{x.name}` with the same steps as the data for `fit`, using `transform` and not `fit` again."
        ],
        captions=["samples", "features"],
    )
    if names is not None:
        _name_the_columns(finding, x, owner, names)
    elif x.shape[0] == wanted:
        finding.advice = [f"The features of `{x.name}` seem to run down its rows: find the step that put them there."]
        finding.restate(WrongLayout(permutation=(1, 0)))
    elif op == "inverse_transform":
        finding.advice = [
            f"Check that `{owner}` is the transformer that these values came from.",
            "To undo the scaling of a target, fit a transformer on the target alone.",
        ]
    raise ShapeError(finding)


def _other_columns(x: Tensor, fitted: Tensor) -> OtherColumns | None:
    """Names are compared only where both sides have them, and all are text."""
    if x.labels is None or fitted.labels is None or x.labels == fitted.labels:
        return None
    if not all(isinstance(label, str) for label in (*x.labels, *fitted.labels)):
        return None
    missing = tuple(str(label) for label in fitted.labels if label not in x.labels)
    return OtherColumns(missing, tuple(str(label) for label in x.labels if label not in fitted.labels))


def _name_the_columns(finding: Finding, x: Tensor, owner: str, names: OtherColumns) -> None:
    finding.restate(names)
    if names.missing:
        finding.summary = f"`{x.name}` lacks {listed(names.missing)}, which `{owner}` was fitted on"
        finding.notes = [f"It has {listed(names.unexpected)} instead."] if names.unexpected else []
        finding.advice.append(_ADDING_DUMMIES.format("reindex(columns=..., fill_value=0)"))
    elif names.unexpected:
        finding.summary = f"`{x.name}` has {listed(names.unexpected)}, which `{owner}` was not fitted on"
    else:
        finding.summary = f"`{x.name}` has its columns in another order than `{owner}` was fitted on"
        finding.advice = ["Select the columns in the order that they had in `fit`."]


def name_the_difference(finding: Finding, table: Tensor, other: Tensor) -> None:
    """For any finding about the numbers of columns of two tables. `table` is the one that was given."""
    names = _other_columns(table, other)
    if names is None or len(names.missing) == len(other.labels or ()):
        return  # tables with nothing in common were not meant to match
    finding.restate(names)
    if table.name == other.name:
        _name_the_change(finding, table, names)
        return
    finding.advice = [f"Give `{table.name}` the columns of `{other.name}`, in their order."]
    if names.missing:
        finding.notes.insert(0, f"`{table.name}` lacks {listed(names.missing)}, which `{other.name}` has.")
        adding = followed_by(table, f".reindex(columns={other.name}.columns, fill_value=0)")
        finding.advice.append(_ADDING_DUMMIES.format(adding))
    if names.unexpected:
        finding.notes.insert(0, f"`{table.name}` has {listed(names.unexpected)}, which `{other.name}` lacks.")


def _name_the_change(finding: Finding, table: Tensor, names: OtherColumns) -> None:
    finding.advice = [f"Select the columns that `{table.name}` had at first."]
    for verb, columns in (("lost", names.missing), ("gained", names.unexpected)):
        if columns:
            finding.notes.insert(0, f"`{table.name}` has {verb} {listed(columns)} in between.")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:MOST_NAMES])
    return shown if len(names) <= MOST_NAMES else f"{shown} and {len(names) - MOST_NAMES} more"


def require_at_most(x: Tensor, axis: int, setting: str, count: int, owner: str) -> None:
    """An estimator cannot find more components or clusters than there are features or samples."""
    size = x.shape[axis]
    if size is None or count <= size:
        return
    shape = (count, None) if axis == 0 else (None, count)
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH,
            "fit",
            f"`{owner}` has `{setting}={count}`, but `{x.name}` has only {counted(size, ('sample', 'feature')[axis])}",
            [x.operand([axis]), Operand(setting, shape, None, [axis], "expected")],
            advice=[f"Check that `{x.name}` has one row for each sample. If it has, lower `{setting}`."],
            captions=["samples", "features"],
        )
    )
