"""For a pair that is accepted but wrong: the number that comes out, and the number that was meant."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdebug import losses
from tfdebug.core.report import Kind
from tfdebug.rules.arrays.broadcast import clashes, stretched
from tfdebug.rules.axes import size_product
from tfdebug.rules.losses.catalog import Target
from tfdebug.widgets.common.drawing import number
from tfdebug.widgets.loss_widget.pair import LABELS_KEPT, ROWS, Pair
from tfdebug.widgets.loss_widget.ways import as_wanted

CONFIDENT_SCORE = 4.0
_ELEMENTWISE = {"mean_squared_error": losses.mean_squared_error, "mean_absolute_error": losses.mean_absolute_error}


class Numbers(NamedTuple):
    what: str
    wrong: str
    right: str


def wrong_and_right(pair: Pair) -> Numbers | None:
    finding = pair.finding
    if finding is None or finding.severity == "error" or pair.call.is_strict:
        return None
    if finding.kind is Kind.ACTIVATION_MISMATCH:
        return _of_activation(pair)
    return _of_broadcast(pair) if finding.kind in (Kind.SILENT_BROADCAST, Kind.TARGET_ENCODING) else None


def example_rows(pair: Pair) -> NDArray[np.float64]:
    return np.array([[pair.cell(row, column) for column in range(pair.width)] for row in range(ROWS)], np.float64)


def _of_broadcast(pair: Pair) -> Numbers | None:
    target, output, wanted = pair.target, pair.output, as_wanted(pair)
    if clashes(target.shape, output.shape) or target.shape == output.shape:
        return None
    one_row_each = target.shape[:1] == output.shape[:1] and {target.rank, output.rank} in ({2}, {1, 2})
    widths = {pair.width, wanted.width}
    rows_tell_all = one_row_each and (widths == {1} if target.rank != output.rank else max(widths) <= LABELS_KEPT)
    if (function := _ELEMENTWISE.get(pair.loss.name)) and rows_tell_all and min(widths):
        given, perfect = example_rows(pair), example_rows(wanted)
        as_run = np.broadcast_arrays(
            given[:, 0] if target.rank == 1 else given, perfect[:, 0] if output.rank == 1 else perfect
        )
        what = "The loss of a model that gets these three rows exactly right"
        return Numbers(what, _mean(function(*as_run)), _mean(function(perfect, perfect)))
    terms, meant = size_product(stretched(target.shape, output.shape)), size_product(target.shape)
    if terms == meant:
        meant = size_product(output.shape)
    return Numbers("The terms that the loss averages", number(terms), number(meant)) if terms and meant else None


def _of_activation(pair: Pair) -> Numbers | None:
    """Scores that are sure and right go through the model's activation, and then into the loss."""
    classes, activation = pair.call.classes or ROWS, pair.output.activation
    binary = pair.loss.target is Target.BINARY
    is_plain = "cross" in pair.loss.name or pair.loss.name == "nll_loss"
    if activation is None or not is_plain or "focal" in pair.loss.name or classes > LABELS_KEPT:
        return None
    if classes == 1 and not binary:
        return None
    truth = (
        example_rows(as_wanted(pair))
        if binary
        else np.eye(classes)[[pair.class_of(row) % classes for row in range(ROWS)]]
    )
    scores = CONFIDENT_SCORE * (2 * truth - 1 if binary else truth)
    exponentials = np.exp(scores)
    softmax = exponentials / exponentials.sum(-1, keepdims=True)
    outputs = {"softmax": softmax, "log_softmax": np.log(softmax), "sigmoid": exponentials / (1 + exponentials)}
    output = outputs.get(activation.name, scores)
    entropy = losses.binary_crossentropy if binary else losses.categorical_crossentropy
    if pair.loss.reads == "log_probabilities":
        wrong = -(truth * output).sum(-1)
    else:
        wrong = entropy(truth, output, from_logits=pair.loss.reads == "logits")
    what = f"The loss of a model whose raw score for the right answer is {CONFIDENT_SCORE:g}"
    return Numbers(what, _mean(wrong), _mean(entropy(truth, scores, from_logits=True)))


def _mean(values: Any) -> str:
    return f"{float(np.mean(values)) + 0:.3f}"
