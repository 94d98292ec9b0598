"""Whether a loss can use a target's element type and values."""

from __future__ import annotations

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.report import Finding, Kind, Operand
from tfdebug.core.violations import OutOfRange
from tfdebug.core.ways_out import OtherWayRound
from tfdebug.rules.axes import same_shape
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.layers.weights import counted
from tfdebug.rules.losses.call import LossCall
from tfdebug.rules.losses.catalog import Target

ROUNDING = 1e-3
"""How far a probability may stray from 0 to 1 before it is more than rounding."""

_TEXT_DTYPES = ("str", "bytes")
_TARGET_OF_SAME_DTYPE = {
    (Dialect.TORCH, "binary_crossentropy"),
    (Dialect.TENSORFLOW, "sigmoid_cross_entropy_with_logits"),
    (Dialect.TENSORFLOW, "weighted_cross_entropy_with_logits"),
}
_TORCH_FLOAT_TARGETS = {"binary_cross_entropy_with_logits", "kl_div"}
_TORCH_FLOAT_PREDICTIONS = _TORCH_FLOAT_TARGETS | {"binary_crossentropy", "cross_entropy", "nll_loss", "huber"}
_PADDING_BY_CONVENTION = (-1, -100)


def check_dtypes(call: LossCall) -> None:
    target, prediction, name = call.target, call.prediction, call.loss.name
    if target.dtype is None or target.framework == "python":
        return
    if target.dtype.startswith(_TEXT_DTYPES):
        raise call.error(
            Kind.DTYPE_MISMATCH,
            f"`{target.name}` holds text, but `{call.name}` wants numbers",
            [],
            ["Number the classes first, as `np.unique(labels, return_inverse=True)` does."],
            cause=call.wrong_dtype("target", None),
        )
    is_whole = prediction.is_integer or prediction.dtype == "bool"
    if call.dialect is Dialect.TORCH and name in _TORCH_FLOAT_PREDICTIONS and is_whole:
        raise call.error(
            Kind.DTYPE_MISMATCH,
            f"`{prediction.name}` is {prediction.dtype}, but `{call.name}` wants the model's scores",
            ["Whole numbers, such as those from `argmax`, have no gradient."],
            ["Pass the model's output as it is, first, and the labels second."],
            cause=call.wrong_dtype("prediction", None),
        )
    if wanted := _wanted_dtype(call):
        what = "class ids" if wanted.startswith("int") else "its target"
        raise call.error(
            Kind.DTYPE_MISMATCH,
            f"`{target.name}` is {target.dtype}, but `{call.name}` wants {what} as {wanted}",
            [],
            [f"Convert `{target.name}` to {wanted}."],
            cause=call.wrong_dtype("target", wanted),
            conversion="cast",
        )


def _wanted_dtype(call: LossCall) -> str | None:
    """What the target must become, if its dtype will not do."""
    dtype, name, of_scores = call.target.dtype, call.loss.name, call.prediction.dtype
    if call.loss.target is Target.CLASS_IDS or name == "multilabel_margin_loss":
        if call.dialect is Dialect.JAX:
            return None if call.target.is_integer else "int32"
        takes_bytes = name in ("cross_entropy", "nll_loss") and call.prediction.rank <= 2
        accepted = {
            Dialect.TORCH: ("int64", "uint8") if takes_bytes else ("int64",),
            Dialect.TENSORFLOW: ("int64", "int32"),
        }.get(call.dialect)
        return "int64" if accepted and dtype not in accepted else None
    if (call.dialect, name) in _TARGET_OF_SAME_DTYPE and of_scores not in (dtype, None):
        return of_scores
    if call.dialect is Dialect.TORCH:
        subtracts = name in ("mean_absolute_error", "multilabel_soft_margin_loss")
        if (name in _TORCH_FLOAT_TARGETS and not call.target.is_float) or (subtracts and dtype == "bool"):
            return of_scores or "float32"
    return None


def check_class_weights(call: LossCall, weight: Fact) -> None:
    if call.loss.target not in (Target.CLASS_IDS, Target.ONE_HOT) or not isinstance(weight, Tensor):
        return
    if same_shape(weight.shape, (call.classes,)):
        return
    weight, prediction = weight.called("weight"), call.prediction
    operands: list[Operand] = [
        weight.operand([0] if weight.rank == 1 else [], "weight"),
        prediction.operand([call.class_axis], "prediction"),
    ]
    raise ShapeError(
        Finding(
            Kind.DIM_MISMATCH if weight.rank == 1 else Kind.RANK_MISMATCH,
            call.loss.name,
            f"`{weight.name}` does not have one value for each of the {call.classes} classes of `{prediction.name}`",
            operands,
            advice=["Give a weight for every class, also for one that is missing from the data."],
        )
    )


def check_labels(call: LossCall) -> None:
    values = call.target.values
    if values is None or values.dtype.kind not in "iuf" or not values.size:
        return
    if call.loss.target is Target.BINARY:
        _check_binary(call, values.ravel())
    elif call.loss.target is Target.CLASS_IDS:
        _check_ids(call, values.ravel())


def _check_binary(call: LossCall, labels: np.ndarray) -> None:
    on_torch = call.dialect is Dialect.TORCH or (call.dialect is Dialect.KERAS and call.backend == "torch")
    rejects = on_torch and (call.loss.reads == "probabilities" or "focal" in call.loss.name)
    if rejects and call.dialect is Dialect.TORCH:
        _check_order(call, labels)
    slack = 0 if rejects else ROUNDING
    outside = labels[(labels < -slack) | (labels > 1 + slack)]
    if not outside.size or not (rejects or call.reduced):
        return
    low, high = np.nanmin(labels).item(), np.nanmax(labels).item()
    fitting = call.loss_for(Target.CLASS_IDS)
    raise call.error(
        Kind.LABEL_OUT_OF_RANGE,
        f"`{call.target.name}` runs from {low:g} to {high:g}, but `{call.name}` wants 0 to 1",
        [
            f"{outside.size:,} of its {labels.size:,} values are outside that range."
            + ("" if rejects else " For those the loss has no lowest point, and falls below 0.")
        ],
        [
            "For two classes or a mask, scale or renumber the labels to 0 and 1.",
            f"For more classes, give the output one unit for each, and use `{fitting}`.",
        ],
        severity="error" if rejects or call.is_strict else "warning",
        cause=OutOfRange(outside[0].item(), low, high),
    )


def _check_order(call: LossCall, labels: np.ndarray) -> None:
    """Labels in the prediction's place make the gradient infinite, so from the second step on the model gives NaN."""
    first = call.prediction.values
    if first is None or not np.isfinite(first).all() or not ((first == 0) | (first == 1)).any():
        return
    has_diverged = bool(np.isnan(labels).all())
    holds_scores = ((first == 0) | (first == 1)).all() and ((labels < 0) | (labels > 1)).any() and (labels % 1).all()
    if not has_diverged and not holds_scores:
        return
    target, prediction = call.target.name, call.prediction.name
    advice = ["Pass the model's output first, and the labels second."]
    note = f"`{target}` is all NaN by now: the gradient for a target is infinite where the prediction is 0 or 1."
    if holds_scores:
        note = f"`{prediction}` holds only 0 and 1, and `{target}` holds raw scores."
        advice.append(f"Raw scores also need a sigmoid, or `{call.loss_for(Target.BINARY)}`.")
    raise ShapeError(
        Finding(
            Kind.SWAPPED_ARGUMENTS,
            call.loss.name,
            f"`{call.name}` takes the prediction first, but gets `{prediction}` there and `{target}` second",
            [call.prediction.operand(role="prediction"), call.target.operand(role="target")],
            notes=[note],
            advice=advice,
            ways_out=[OtherWayRound()],
        )
    )


def _check_ids(call: LossCall, labels: np.ndarray) -> None:
    outcome = _outcome_of_bad_id(call)
    padding = [] if call.loss.ignored is None else [call.loss.ignored]
    if outcome is not None:
        padding.extend(_PADDING_BY_CONVENTION)
    elif call.dialect is Dialect.KERAS and call.backend == "torch":
        padding.append(-100)
    labels = labels[~np.isin(labels, padding)]
    fractions = labels[~np.isfinite(labels) | (labels != np.trunc(labels))] if labels.dtype.kind == "f" else labels[:0]
    labels = np.trunc(labels[np.isfinite(labels)]) if fractions.size else labels
    if call.classes is not None and (outside := labels[(labels < 0) | (labels >= int(call.classes))]).size:
        # Optax never reduces. Whether its terms are masked shows only in what the code does with them.
        if outcome is None or call.reduced or call.dialect is Dialect.JAX:
            raise _out_of_range(call, labels, outside, outcome)
    elif fractions.size:
        raise call.error(
            Kind.TARGET_ENCODING,
            f"`{call.target.name}` holds {fractions[0]:g}, which is not a class id",
            [f"`{call.name}` wants whole numbers, and {fractions.size:,} of the labels are not."],
            ["To predict a quantity, use a loss such as `mse`. For classes, pass their ids, unscaled."],
            severity="error" if call.is_strict else "warning",
        )


def _outcome_of_bad_id(call: LossCall) -> str | None:
    """What a framework that lets such a label through makes of it."""
    if call.dialect is Dialect.JAX:
        return "turn the loss into NaN"
    if call.dialect is not Dialect.KERAS:
        return None
    if call.loss.name == "sparse_categorical_focal_crossentropy":
        return "turn the loss into NaN"
    if call.loss.name == "categorical_generalized_cross_entropy":
        return "turn the gradients into NaN"
    if call.backend == "jax":
        return "are skipped without a word, so the model never learns them"
    return None


def _out_of_range(call: LossCall, labels: np.ndarray, outside: np.ndarray, outcome: str | None) -> ShapeError:
    classes, target, prediction = int(call.classes or 0), call.target.name, call.prediction.name
    first, low, high = int(outside[0]), int(labels.min()), int(labels.max())
    fitting = call.loss_for(Target.BINARY) if classes == 1 and (low, high) in ((0, 1), (1, 1)) else None
    return call.error(
        Kind.LABEL_OUT_OF_RANGE,
        f"`{target}` holds the label {first}, but `{prediction}` has "
        + ("only class 0" if classes == 1 else f"classes 0 to {classes - 1}"),
        [
            f"The labels run from {low} to {high}.",
            f"{outside.size:,} of {labels.size:,} have no output unit" + (f", and {outcome}." if outcome else "."),
        ],
        _ways_into_range(call, [int(label) for label in np.unique(labels)], classes, fitting),
        prediction_axes=[call.class_axis],
        severity="warning" if outcome else "error",
        fitting_loss=fitting,
        cause=OutOfRange(first, low, high, call.class_axis, classes),
    )


def _ways_into_range(call: LossCall, distinct: list[int], classes: int, fitting: str | None) -> list[str]:
    """More output units make any label run, so they come first only where the labels look like that many classes."""
    target, low, high = call.target.name, distinct[0], distinct[-1]
    keyword = "ignore_index" if call.dialect is Dialect.TORCH else "ignore_class"
    widen = f"If there are {high + 1} classes, give the model's last layer {high + 1} units, one for each."
    leaves_no_room = len(distinct) > classes  # so no renumbering can do
    if low < 0:
        padding = f"If {low} marks padding, pass `{keyword}={low}`."
        return [padding] if leaves_no_room else [f"Number the classes from 0. {padding}"]
    if fitting:
        return [widen, f"Or keep the one unit, and use `{fitting}`."]
    if low == 1 and high == classes:
        return [f"If the labels count from 1, subtract 1 from `{target}`.", widen]
    if high >= 2 * max(classes, len(distinct)):
        held = f"only {low} and {high}" if len(distinct) == 2 else counted(len(distinct), "distinct value")
        ignore = f"If {high} marks what is to be left out, pass `{keyword}={high}`."
        if leaves_no_room:
            return [ignore, f"`{target}` holds {held}. If each is a class, number them from 0, and give each a unit."]
        return [f"`{target}` holds {held}, so number its classes from 0 to {classes - 1}.", ignore]
    return [widen, f"If there are only {classes}, number them from 0 to {classes - 1}."]
