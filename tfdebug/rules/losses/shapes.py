"""Whether a target has the shape that its loss wants, and both ways out where it has not."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.report import Kind, Severity, Shape, format_shape
from tfdebug.core.violations import LossMisfit, WrongLayout
from tfdebug.rules.axes import count_axes, differing_axes, known_size, name_axes, same_shape, same_size, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.call import LossCall, without_axis
from tfdebug.rules.losses.catalog import Target

_KERAS_FUNCTIONS_THAT_ALIGN = {
    "mean_squared_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_logarithmic_error",
    "cosine_similarity",
    "huber",
    "log_cosh",
}
"""The other functions leave it to their class to line `(N,)` up with `(N, 1)`."""


def check_shapes(call: LossCall, *, batched: bool) -> Shape:
    """The shape of the terms that the loss adds up."""
    match call.loss.target:
        case Target.CLASS_IDS | Target.PER_SAMPLE:
            return _check_ids(call)
        case Target.SEQUENCES:
            return _check_sequences(call)
        case Target.ONE_HOT if call.is_strict and call.target.rank:
            axis = call.class_axis if call.target.rank == call.prediction.rank else -1
            if call.target.shape[axis] == 1:
                raise _one_class(call, "error") if call.classes == 1 else _ids_for_one_hot(call, "error")
    target, prediction = _aligned(call)
    if same_shape(target, prediction):
        return tuple(known_size(sizes) for sizes in zip(prediction, target, strict=True))
    terms = _broadcast(target, prediction) if call.loss.broadcasts and not call.is_strict else None
    # A batch of unknown size would match any axis that it is lined up with.
    short, long = sorted((target, prediction), key=len)
    batch_meets_other_axis = batched and short[:1] == (None,) and long[-len(short)] not in (1, None)
    fixed = {"soft_margin_loss": slice(None), "softmax_cross_entropy_with_logits": slice(-1)}.get(call.loss.name)
    if call.dialect is Dialect.JAX:
        fixed = None
    grows_prediction = fixed is not None and terms is not None and terms[fixed] != prediction[fixed]
    if terms is None or batch_meets_other_axis or grows_prediction:
        is_ids = call.loss.target is Target.ONE_HOT and _looks_like_ids(call)
        raise _ids_for_one_hot(call, "error") if is_ids else _values_differ(call)
    return terms


def warn_of_broadcast(call: LossCall, terms: Shape) -> None:
    if call.loss.target not in (Target.VALUES, Target.BINARY, Target.ONE_HOT):
        return
    target, prediction = _aligned(call)
    target_axes, prediction_axes = _stretched_axes(target, terms), _stretched_axes(prediction, terms)
    if target_axes is None and prediction_axes is None:
        if call.loss.target is Target.ONE_HOT and call.classes == 1 and call.prediction.rank > 1:
            raise _one_class(call, "warning")
        return
    against_a_constant = any(len(shape) <= 1 and size_product(shape) == 1 for shape in (target, prediction))
    both = target_axes is not None and prediction_axes is not None
    # Left unreduced, the distances of all pairs, or of one vector to many, are what the user is after.
    distances = len(target) == len(prediction) if both else target[-1:] == prediction[-1:]
    if against_a_constant or (distances and not call.reduced):
        return
    if call.loss.target is Target.ONE_HOT and _looks_like_ids(call):
        raise _ids_for_one_hot(call, "warning")
    names = f"`{call.target.name}`", f"`{call.prediction.name}`"
    stretched, other = names if target_axes is not None else names[::-1]
    count, meant = size_product(terms), size_product(target if target_axes is not None else prediction)
    numbers = f": {count:,} terms from {meant:,} values" if count and meant else ""
    advice, way = _ways_to_match(call)
    if not advice:
        extra_axes = call.target.rank - call.prediction.rank
        advice = [_rank_advice(call, extra_axes) if extra_axes else f"Give {names[0]} and {names[1]} the same shape."]
    error = call.error(
        Kind.SILENT_BROADCAST,
        f"every value of {names[0]} is compared with every value of {names[1]}"
        if both and len(terms) == 2
        else f"{stretched} is stretched to fit {other}",
        [
            f"The two are broadcast to {format_shape(terms)}{numbers}.",
            "The loss is lowest when every prediction is the same average, so the model learns little."
            if both
            else f"Each value of {stretched} is compared with several values of {other}.",
        ],
        advice,
        target_axes=[axis for axis in target_axes or () if axis < call.target.rank],
        prediction_axes=[axis for axis in prediction_axes or () if axis < call.prediction.rank],
        severity="warning",
        **way,
    )
    error.finding.align = "right"
    raise error


def _aligned(call: LossCall) -> tuple[Shape, Shape]:
    """The target's and the prediction's shapes, after the framework has made up for a missing last axis of 1."""
    target, prediction = call.target.shape, call.prediction.shape
    if call.is_strict:
        one_column = len(target) == 1 and len(prediction) == 2 and same_size(prediction[1], 1)
        return ((*target, 1) if one_column and call.loss.target is not Target.ONE_HOT else target), prediction
    if call.dialect is not Dialect.KERAS or not (call.loss.is_object or call.loss.name in _KERAS_FUNCTIONS_THAT_ALIGN):
        return target, prediction
    if len(target) == len(prediction) + 1 and target[-1] == 1:
        return (target, (*prediction, 1)) if len(prediction) == 1 else (target[:-1], prediction)
    if len(prediction) == len(target) + 1 and prediction[-1] == 1:
        return ((*target, 1), prediction) if len(target) == 1 else (target, prediction[:-1])
    return target, prediction


def _broadcast(first: Shape, second: Shape) -> Shape | None:
    pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=1))[::-1]
    if any(1 not in pair and not same_size(*pair) for pair in pairs):
        return None
    return tuple(known_size(size for size in pair if size != 1) if pair != (1, 1) else pair[1] for pair in pairs)


def _stretched_axes(shape: Shape, terms: Shape) -> list[int] | None:
    """Its axes of size 1 that grow. `None` if none does and no axis is put in front either."""
    added = len(terms) - len(shape)
    axes = [axis for axis, size in enumerate(shape) if size == 1 and terms[added + axis] not in (1, None)]
    return axes if axes or any(size != 1 for size in terms[:added]) else None


def _looks_like_ids(call: LossCall) -> bool:
    shape = call.target.shape
    if len(shape) == call.prediction.rank > 0 and shape[call.class_axis] == 1:
        shape = without_axis(shape, call.class_axis)
    return call.prediction.rank > 1 and call.classes != 1 and same_shape(shape, call.ids_shape)


def _check_ids(call: LossCall) -> Shape:
    shape, wanted, axis = call.target.shape, call.ids_shape, call.class_axis
    rank = call.prediction.rank
    takes_a_column = call.dialect not in (Dialect.TORCH, Dialect.TENSORFLOW, Dialect.JAX)
    one_sample = (
        rank == 1 and call.dialect is not Dialect.JAX and (call.classes != 1 or call.loss.name != "cross_entropy")
    )
    if len(shape) == rank > 0 and same_size(shape[axis], 1) and (takes_a_column or one_sample):
        shape = without_axis(shape, axis)
    if rank and same_shape(shape, wanted):
        return tuple(known_size(sizes) for sizes in zip(wanted, shape, strict=True))
    target, prediction = call.target.name, call.prediction.name
    unit = "class id" if call.loss.target is Target.CLASS_IDS else "label"
    place = "row" if rank < 3 else "set of scores"
    wants = f"`{call.name}` wants one {unit} for each {place} of `{prediction}`: the shape {format_shape(wanted)}."
    if rank > 2:
        wants += f" It reads axis {axis} as the classes."
    if len(shape) == rank > 1 and same_shape(without_axis(shape, axis), wanted):
        if shape[axis] != 1:
            raise _one_hot_for_ids(call, wants)
        raise call.error(
            Kind.RANK_MISMATCH,
            f"`{target}` has an extra axis of size 1",
            [wants],
            [f"Drop axis {axis} of `{target}`."],
            target_axes=[axis],
            conversion="squeeze",
            axis=axis,
        )
    if rank and call.prediction.is_integer and same_shape(call.target.shape, call.prediction.shape):
        raise _ids_for_scores(call)
    if rank and len(shape) == len(wanted):
        raise _classes_on_another_axis(call) or _ids_differ(call, shape, wants)
    raise call.error(
        Kind.DIM_MISMATCH if len(shape) == rank > 1 and takes_a_column else Kind.RANK_MISMATCH,
        f"`{target}` has {count_axes(call.target.rank)}, where `{prediction}` calls for {len(wanted)}"
        if rank
        else f"`{prediction}` is a single number, with no axis for the classes",
        [wants] if rank else [],
        [_rank_advice(call, len(shape) - len(wanted))],
    )


def _ids_for_scores(call: LossCall) -> ShapeError:
    return call.error(
        Kind.RANK_MISMATCH,
        f"`{call.prediction.name}` holds class ids, but `{call.name}` wants a score for each class",
        ["An `argmax` takes away the axis of the classes, and no gradient passes through it."],
        ["Give the loss the model's scores, and use the ids only to count right answers."],
    )


def _ids_differ(call: LossCall, shape: Shape, wants: str) -> ShapeError:
    axes = differing_axes(shape, call.ids_shape)
    return call.error(
        Kind.DIM_MISMATCH,
        f"`{call.target.name}` and `{call.prediction.name}` differ on {name_axes(axes)}",
        [wants],
        [_size_advice(call, axes)],
        target_axes=[axis + (axis >= call.class_axis and len(shape) < call.target.rank) for axis in axes],
        prediction_axes=[axis + (axis >= call.class_axis) for axis in axes],
    )


def _classes_on_another_axis(call: LossCall) -> ShapeError | None:
    prediction, rank = call.prediction, call.prediction.rank
    found = rank - 1 if call.class_axis == 1 else 1
    if rank < 3 or not same_shape(call.target.shape, without_axis(prediction.shape, found)):
        return None
    order = [axis for axis in range(rank) if axis != found]
    order.insert(call.class_axis, found)
    error = call.error(
        Kind.DIM_MISMATCH,
        f"`{prediction.name}` has its classes on axis {found}, but `{call.name}` looks on axis {call.class_axis}",
        [f"It sees {call.classes} classes, and so wants `{call.target.name}` to be {format_shape(call.ids_shape)}."],
        [f"Reorder the axes of `{prediction.name}` to {tuple(order)}. A reshape would mix up the scores."],
        target_axes=differing_axes(call.target.shape, call.ids_shape),
        prediction_axes=sorted({call.class_axis, found}),
        prediction_first=True,
    )
    size = prediction.shape[found]
    classes, layout = None if size is None else int(size), WrongLayout(permutation=tuple(order))
    error.finding.restate(LossMisfit(call.name, None, "move_class_axis", classes, cause=layout, setup=call.setup()))
    return error


def _one_hot_for_ids(call: LossCall, wants: str) -> ShapeError:
    target, fitting = call.target, call.loss_for(Target.ONE_HOT)
    width = target.shape[call.class_axis]
    change = f"use `{fitting}`" if fitting != call.name else "keep the rows, as floats"
    return call.error(
        Kind.TARGET_ENCODING,
        f"`{target.name}` holds rows of {width} values, but `{call.name}` wants class ids",
        [wants],
        [f"If the rows are one-hot, turn them into ids with `{call.argmax_code()}`.", f"Or {change}."],
        target_axes=[call.class_axis],
        prediction_axes=[call.class_axis],
        fitting_loss=fitting if fitting != call.name and same_size(width, call.classes) else None,
        conversion="argmax",
    )


def _ids_for_one_hot(call: LossCall, severity: Severity) -> ShapeError:
    target, fitting = call.target, call.loss_for(Target.CLASS_IDS)
    notes = [f"It wants one value for each class, in the shape of `{call.prediction.name}`."]
    if severity == "warning":
        notes.append(f"Each id is copied to all {call.classes} classes, so the loss cannot tell which one is right.")
    return call.error(
        Kind.TARGET_ENCODING,
        f"`{target.name}` looks like class ids, but `{call.name}` wants one-hot rows",
        notes,
        [f"Use `{fitting}`, which takes ids.", f"Or turn the ids into rows with `{call.one_hot_code()}`."],
        target_axes=[call.class_axis] if target.rank == call.prediction.rank else [],
        prediction_axes=[call.class_axis] if call.prediction.rank else [],
        severity=severity,
        fitting_loss=fitting,
        conversion="one_hot",
    )


def _one_class(call: LossCall, severity: Severity) -> ShapeError:
    fitting = call.loss_for(Target.BINARY)
    return call.error(
        Kind.ACTIVATION_MISMATCH if severity == "warning" else Kind.TARGET_ENCODING,
        f"`{call.prediction.name}` has one unit, so `{call.name}` has only one class to choose",
        ["That class always gets probability 1, so the loss is 0 whatever the model predicts."],
        [
            f"For a yes-or-no label, keep the one unit and use `{fitting}`.",
            "Or give the output one unit for each class, and make the target one-hot.",
        ],
        prediction_axes=[call.class_axis],
        severity=severity,
        fitting_loss=fitting,
    )


def _values_differ(call: LossCall) -> ShapeError:
    target, prediction = call.target, call.prediction
    shapes = (target.shape, prediction.shape) if target.rank == prediction.rank else _aligned(call)
    axes = differing_axes(*shapes) if len(shapes[0]) == len(shapes[1]) else []
    advice, way = _ways_to_match(call)
    what = "one-hot rows" if call.loss.target is Target.ONE_HOT else "one target for each predicted value"
    return call.error(
        Kind.DIM_MISMATCH if axes else Kind.RANK_MISMATCH,
        f"`{target.name}` and `{prediction.name}` differ on {name_axes(axes)}"
        if axes
        else f"`{target.name}` has {count_axes(target.rank)}, but `{prediction.name}` has {prediction.rank}",
        [f"`{call.name}` wants {what}: the shape {format_shape(prediction.shape)}."],
        advice or [_size_advice(call, axes) if axes else _rank_advice(call, target.rank - prediction.rank)],
        target_axes=[axis for axis in axes if axis < target.rank],
        prediction_axes=[axis for axis in axes if axis < prediction.rank],
        **way,
    )


def _ways_to_match(call: LossCall) -> tuple[list[str], dict[str, Any]]:
    """Advice and keywords for `call.error`, where the two shapes show what happened. Otherwise nothing."""
    target, prediction = call.target, call.prediction
    for longer, shorter, conversion in ((prediction, target, "add_axis"), (target, prediction, "squeeze")):
        for axis in reversed(range(longer.rank)):
            if longer.shape[axis] == 1 and same_shape(without_axis(longer.shape, axis), shorter.shape):
                advice = f"Drop axis {axis} of `{longer.name}`, or add that axis to `{shorter.name}`."
                return [advice], {"conversion": conversion, "axis": axis}
    if _looks_like_ids(call) and (prediction.rank == 2 or call.loss.target is not Target.VALUES):
        fitting = call.loss_for(Target.CLASS_IDS)
        advice_for_ids = [
            f"If there is one value to predict, give the model's last layer 1 unit in place of {call.classes}.",
            f"If `{target.name}` holds class ids, use `{fitting}`, or make rows with `{call.one_hot_code()}`.",
        ]
        are_ids = call.loss.target is not Target.VALUES or target.is_integer
        if target.is_integer:
            advice_for_ids.reverse()
        return advice_for_ids, {"fitting_loss": fitting, "conversion": "one_hot"} if are_ids else {}
    last_axis_only = target.rank == prediction.rank > 1 and same_shape(target.shape[:-1], prediction.shape[:-1])
    if last_axis_only and prediction.shape[-1] == 1 and call.loss.target is Target.BINARY:
        return [
            f"If `{target.name}` is one-hot with two classes, turn it into 0 and 1 with `{call.argmax_code()}`.",
            f"Or give the model's last layer {target.shape[-1]} units, one for each column of `{target.name}`.",
        ], {"conversion": "argmax"} if target.shape[-1] == 2 else {}
    if last_axis_only:
        return [
            f"Check that `{target.name}` is meant to have {target.shape[-1]} columns. "
            f"If so, give the model's last layer {target.shape[-1]} units."
        ], {}
    return [], {}


def _size_advice(call: LossCall, axes: list[int]) -> str:
    if axes == [0]:
        return f"Make sure that `{call.target.name}` and `{call.prediction.name}` come from the same samples."
    return f"Find the step of the model, or of preparing `{call.target.name}`, where the two sizes came apart."


def _rank_advice(call: LossCall, extra_in_target: int) -> str:
    if extra_in_target > 0:
        return (
            f"If `{call.target.name}` has a label for each step or pixel, the model must keep that axis"
            + (", as `return_sequences=True` does" if call.dialect is Dialect.KERAS else "")
            + ". Otherwise give one label for each sample."
        )
    return (
        f"If `{call.target.name}` has one label for each sample, flatten or pool the extra axes before the last layer. "
        "Otherwise give a label for each step or pixel."
    )


def _check_sequences(call: LossCall) -> Shape:
    of_torch = call.dialect is Dialect.TORCH
    target, prediction = call.target, call.prediction
    if target.rank in ((1, 2) if of_torch else (2,)) and prediction.rank in ((2, 3) if of_torch else (3,)):
        return prediction.shape[1:-1] if of_torch else prediction.shape[:1]
    layout = "(steps, batch, classes)" if of_torch else "(batch, steps, classes)"
    raise call.error(
        Kind.RANK_MISMATCH,
        f"`{target.name}` and `{prediction.name}` are not a batch of sequences and their scores",
        [f"`{call.name}` wants class ids as (batch, length), and scores as {layout}."],
        ["Keep the step axis in the model's output, and pad the label sequences to one length."],
    )
