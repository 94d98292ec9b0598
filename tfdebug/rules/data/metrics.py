"""What a metric asks of the true values and the predicted ones."""

from __future__ import annotations

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import NotLabels
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.axes import count_axes, same_size
from tfdebug.rules.data.estimators import require_flat, require_same_samples
from tfdebug.rules.layers.weights import counted


def compare_labels(true: Tensor, predicted: Tensor, op: str, *, multilabel: bool) -> None:
    """A `multilabel` metric also takes two tables of 0 and 1, with a column for each label."""
    _require_rows(true, predicted, op)
    widths = [_width(true), _width(predicted)]
    if None in widths:
        return
    if multilabel and 1 not in widths:
        _require_same_width(true, predicted, op)
    else:
        for position, labels in enumerate((true, predicted)):
            if widths[position] != 1:
                summary = f"`{labels.name}` holds rows of {widths[position]} values, but `{op}` compares class labels"
                advice = f"If they are one-hot rows or scores, take `{followed_by(labels, '.argmax(axis=1)')}`."
                raise _not_labels(true, predicted, op, summary, advice, NotLabels(position, "argmax"))
    for position, labels in enumerate((true, predicted)):
        if _has_fractions(labels):
            summary = f"`{labels.name}` holds fractions, but `{op}` compares class labels"
            advice = "Turn probabilities into labels first, as with `> 0.5`. For a quantity, use a regression metric."
            raise _not_labels(true, predicted, op, summary, advice, NotLabels(position, "threshold"))


def compare_scores(true: Tensor, scores: Tensor, op: str, *, many_classes: bool) -> None:
    """A curve ranks the samples by one score. A metric for `many_classes` also takes three or more columns."""
    _require_rows(true, scores, op)
    if not many_classes:
        require_flat(true, op, op, "label")
    require_labels_first(true, scores, op)
    width = _width(scores)
    if _width(true) == 1 and width not in (1, None) and (width == 2 or not many_classes):
        summary = f"`{scores.name}` has {width} columns, but `{op}` takes one score for each sample"
        advice = f"Pass the column of the positive class: `{followed_by(scores, '[:, 1]')}`."
        raise _not_labels(true, scores, op, summary, advice, NotLabels(1, "column"))


def require_labels_first(true: Tensor, scores: Tensor, op: str) -> None:
    if _has_fractions(true):
        summary = f"`{true.name}` holds fractions, but `{op}` takes the true labels first"
        advice = "Check the order of the arguments: the true labels come first, and then the scores."
        raise _not_labels(true, scores, op, summary, advice, NotLabels(0, "threshold"))


def compare_values(true: Tensor, predicted: Tensor, op: str) -> None:
    _require_rows(true, predicted, op)
    _require_same_width(true, predicted, op)


def _width(x: Tensor) -> int | None:
    return x.shape[1] if x.rank > 1 else 1


def _has_fractions(x: Tensor) -> bool:
    if x.values is None:
        return x.is_float and x.activation is not None and x.activation.name != "linear"
    return x.values.dtype.kind == "f" and bool((np.isfinite(x.values) & (x.values != np.trunc(x.values))).any())


def _require_rows(true: Tensor, predicted: Tensor, op: str) -> None:
    require_same_samples([true, predicted], op)
    for x in (true, predicted):
        if x.rank > 2:
            summary = f"`{x.name}` has {count_axes(x.rank)}, but `{op}` takes 1 or 2"
            advice = f"Find the step that gave `{x.name}` its extra axis. If each entry is a sample, flatten both."
            operands = [true.operand(role="target"), predicted.operand(role="prediction")]
            raise ShapeError(Finding(Kind.RANK_MISMATCH, op, summary, operands, advice=[advice]))


def _require_same_width(true: Tensor, predicted: Tensor, op: str) -> None:
    if same_size(_width(true), _width(predicted)):
        return
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH if true.rank == predicted.rank else Kind.RANK_MISMATCH,
            op,
            f"`{true.name}` has {counted(_width(true), 'value')} for each sample, "
            f"but `{predicted.name}` has {_width(predicted)}",
            [true.operand(range(1, true.rank), "target"), predicted.operand(range(1, predicted.rank), "prediction")],
            advice=["Check that the model predicts the same columns that it is scored against."],
        )
    )


def _not_labels(true: Tensor, predicted: Tensor, op: str, summary: str, advice: str, why: NotLabels) -> ShapeError:
    operands = [true.operand(role="target"), predicted.operand(role="prediction")]
    odd = operands[why.operand]
    if why.conversion != "threshold":
        odd.axes = [1]
    return ShapeError(Finding(Kind.TARGET_ENCODING, op, summary, operands, advice=[advice], violation=why))
