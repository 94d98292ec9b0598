"""Optax's losses. Each takes the prediction first, and gives one term for each sample or value."""

from __future__ import annotations

from dataclasses import replace
from types import FrameType

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.core.report import Finding
from tfdebug.libraries.base import Framework, Op
from tfdebug.libraries.describe import describe
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.rules.losses.catalog import LOSSES, Loss, Target


def _judge(loss: Loss, prediction: Tensor, target: Tensor, **options: Fact) -> Fact:
    if prediction.dtype and not prediction.is_float:
        return UNSEEN
    prediction = replace(prediction, framework="jax")
    return apply_loss(loss, target, prediction, Dialect.JAX, **options)


def _of_logits(loss: Loss) -> Op:
    def row(logits: Tensor, labels: Tensor, axis: int = -1) -> Fact:
        if not logits.rank or (loss.target is Target.CLASS_IDS and _stretches(logits, labels, axis)):
            return UNSEEN
        options = {} if loss.target is Target.BINARY else {"axis": axis}
        return _judge(loss, logits.called("logits"), labels.called("labels"), **options)

    return Op(row, reads_values=True)


def _stretches(logits: Tensor, labels: Tensor, axis: int) -> bool:
    """Class ids are looked up with `take_along_axis`, which stretches an axis of size 1."""
    rows = [size for position, size in enumerate(logits.shape) if position != axis % logits.rank]
    pairs = zip(rows, labels.shape, strict=False)
    return len(rows) == labels.rank and any(1 in pair and pair != (1, 1) for pair in pairs)


def _of_values(name: str, like: str, *, broadcasts: bool) -> Op:
    loss = replace(LOSSES[like], optax=name, broadcasts=broadcasts)

    def row(predictions: Tensor, targets: Tensor, *, delta: float = 1.0) -> Fact:
        return _judge(loss, predictions.called("predictions"), targets.called("targets"))

    return Op(row)


_LOSSES = {
    **{
        loss.optax: _of_logits(replace(loss, broadcasts=loss.target is not Target.CLASS_IDS))
        for loss in LOSSES.values()
        if loss.optax
    },
    "squared_error": _of_values("squared_error", "mean_squared_error", broadcasts=False),
    "l2_loss": _of_values("l2_loss", "mean_squared_error", broadcasts=False),
    "huber_loss": _of_values("huber_loss", "huber", broadcasts=True),
    "log_cosh": _of_values("log_cosh", "log_cosh", broadcasts=True),
}


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    """A loss's own frame still holds its arguments where the user's code does not, as in `loss(model(x), y)`."""
    code, found = frame.f_code, frame.f_locals
    if code.co_name not in _LOSSES or not str(frame.f_globals.get("__name__")).startswith("optax."):
        return None
    axis = {"axis": found["axis"]} if "axis" in found else {}
    try:
        _LOSSES[code.co_name].apply([describe(found.get(name)) for name in code.co_varnames[:2]], axis)
    except ShapeError as rejection:
        return rejection.finding if rejection.finding.severity == "error" else None
    return None


FRAMEWORK = Framework("optax", functions={f"optax.{name}": row for name, row in _LOSSES.items()}, from_frame=from_frame)
