"""The ways out of a loss's finding, each as the pair that it leads to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfdebug.core.report import Shape
from tfdebug.core.violations import LossMisfit, OutOfRange, WrongActivation, WrongDtype, WrongLayout
from tfdebug.rules.losses.call import without_axis
from tfdebug.rules.losses.catalog import find_loss
from tfdebug.widgets.loss_widget.pair import LABELS_KEPT, ROWS, Holds, Pair, offers

Way = tuple[str, Pair]


def ways_out(pair: Pair) -> list[Way]:
    finding = pair.finding
    if finding is None:
        return []
    misfit = finding.violated(LossMisfit) or LossMisfit(pair.call.name, None, None, None)
    return [*_other_loss(pair, misfit), *_other_target(pair, misfit), *_other_output(pair, misfit)]


def as_wanted(pair: Pair) -> Pair:
    """The same samples, encoded as the loss wants them."""
    return _encoded(pair, *pair.wanted_encoding())


def label_without_column(pair: Pair) -> int | None:
    """A class id that the one-hot rows which this loss wants would have no place for."""
    classes = pair.call.classes
    if pair.holds is not Holds.IDS or pair.labels is None or not pair.labels.size or not classes:
        return None
    if pair.wanted_encoding()[1] is not Holds.ONE_HOT or pair.finding is None:
        return None
    extremes = np.nan_to_num([pair.labels.min(), pair.labels.max()], posinf=0, neginf=0)
    return next((int(label) for label in extremes if not 0 <= label < classes), None)


def _encoded(pair: Pair, shape: Shape, holds: Holds) -> Pair:
    new = pair.with_target(shape, holds)
    if not pair.width or not 0 < new.width <= LABELS_KEPT:
        return new
    ids = np.array([[pair.class_of(row)] for row in range(ROWS)])
    if holds is Holds.ONE_HOT and new.width > 1:
        rows = (ids == np.arange(new.width)).astype(int)
    elif holds is Holds.IDS and new.width == 1:
        rows = ids
    elif holds is pair.holds and pair.first_rows is not None and new.width == pair.width:
        return replace(new, first_rows=pair.first_rows, labels=pair.labels, has_own_values=pair.has_own_values)
    else:
        return new
    labels = pair.labels if holds is pair.holds else None
    return replace(new, first_rows=rows, labels=labels, has_own_values=pair.has_own_values)


def _other_loss(pair: Pair, misfit: LossMisfit) -> Iterator[Way]:
    if (name := misfit.fitting_loss) and (loss := find_loss(name)) and offers(pair.dialect, loss):
        keeps_logits = (
            pair.loss.reads == "logits" and pair.loss.keras and loss.reads and pair.call.name == pair.loss.keras
        )
        yield f"Use {name}", replace(pair, loss=loss.using({"from_logits": bool(keeps_logits)}))


def _other_target(pair: Pair, misfit: LossMisfit) -> Iterator[Way]:
    shape, axis = pair.target.shape, misfit.axis or 0
    match misfit.conversion:
        case "one_hot" if label_without_column(pair) is None:
            yield "Make the target one-hot", _encoded(pair, pair.output.shape, Holds.ONE_HOT)
        case "argmax":
            yield "Turn the target into class ids", _encoded(pair, pair.call.ids_shape, Holds.IDS)
        case "squeeze":
            yield f"Drop axis {axis} of the target", _encoded(pair, without_axis(shape, axis), pair.holds)
        case "add_axis":
            yield f"Add axis {axis} to the target", _encoded(pair, _with_axis(shape, axis), pair.holds)
        case "cast" if isinstance(misfit.cause, WrongDtype):
            dtype = misfit.cause.wanted
            yield f"Convert the target to {dtype}", replace(pair, target=replace(pair.target, dtype=dtype))


def _other_output(pair: Pair, misfit: LossMisfit) -> Iterator[Way]:
    cause, axis, shape = misfit.cause, misfit.axis or 0, pair.output.shape
    conversion, class_axis = misfit.conversion, pair.call.class_axis

    def shaped(new: Shape) -> Pair:
        activation = pair.output.activation
        return replace(pair, output=replace(pair.output, shape=new)).with_activation(activation and activation.name)

    def with_units(units: int) -> Way:
        title = f"Give the output {units} unit{'s' * (units != 1)}"
        return title, shaped((*shape[:class_axis], units, *shape[class_axis + 1 :]))

    if (label := label_without_column(pair)) is not None:
        if label > 0:
            yield with_units(label + 1)
    elif conversion == "add_axis":
        yield f"Drop axis {axis} of the output", shaped(without_axis(shape, axis))
    elif conversion == "squeeze" and pair.target.rank > len(shape):
        yield f"Add axis {axis} to the output", shaped(_with_axis(shape, axis))
    elif isinstance(cause, WrongLayout) and cause.permutation:
        yield f"Move the classes to axis {class_axis}", shaped(tuple(shape[axis] for axis in cause.permutation))
    elif isinstance(cause, WrongActivation):
        wanted = cause.wanted
        title = f"End the model with a {wanted}" if wanted else f"Remove the {cause.activation}"
        yield title, pair.with_activation(wanted or "linear")
    elif isinstance(cause, OutOfRange) and cause.size is not None and cause.low >= 0:
        yield with_units(int(cause.high) + 1)
    elif conversion is None and len(shape) > 1 and pair.width != pair.call.classes:
        way = with_units(pair.width)
        if way[1].finding is None:
            yield way


def _with_axis(shape: Shape, axis: int) -> Shape:
    return (*shape[:axis], 1, *shape[axis:])
