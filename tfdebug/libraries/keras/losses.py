"""The losses in `keras.losses`, as functions and as classes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tfdebug.core.facts import UNSEEN, Fact, Layer, as_tensor
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.keras.calls import KERAS, on_backend
from tfdebug.libraries.keras.live import WRAPPED_LOSS, backend
from tfdebug.libraries.settings import Settings
from tfdebug.rules.kinds import expect
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.rules.losses.catalog import LOSSES, Loss, find_loss

_IRREGULAR_CLASSES = {"kl_divergence": "KLDivergence", "ctc": "CTC"}


def judge(loss: Loss, y_true: Fact, y_pred: Fact, **options: Fact) -> Fact:
    return apply_loss(loss, y_true, on_backend(as_tensor(y_pred)), KERAS, backend=backend(), **options)


def _function(loss: Loss, y_true: Fact, y_pred: Fact, *settings: Fact, **options: Fact) -> Fact:
    if settings:  # what they mean differs from loss to loss
        return UNSEEN
    return judge(loss, as_tensor(y_true).called("y_true"), as_tensor(y_pred).called("y_pred"), **options)


def _instance(layer: Layer, y_true: Fact, y_pred: Fact, sample_weight: Fact = None) -> Fact:
    loss = _OF_KERAS.get(expect(Settings(layer)["fn"], str)) if layer.kind == WRAPPED_LOSS else find_loss(layer)
    if loss is None:
        return UNSEEN
    loss = replace(loss.using(layer.config), is_object=True)
    target, prediction = as_tensor(y_true).called("y_true"), as_tensor(y_pred).called("y_pred")
    prediction = replace(prediction, dtype="float32")
    return judge(loss, target, prediction, reduction=Settings(layer)["reduction"], masked=sample_weight is not None)


def _class_name(function: str) -> str:
    return _IRREGULAR_CLASSES.get(function) or function.title().replace("_", "")


_OF_KERAS = {loss.keras: loss for loss in LOSSES.values() if loss.keras}

FUNCTIONS: Table = {
    f"keras.losses.{name}": Op(partial(_function, loss), reads_values=True) for name, loss in _OF_KERAS.items()
}
LAYERS: Table = dict.fromkeys(
    [*(f"keras.losses.{_class_name(name)}" for name in _OF_KERAS), WRAPPED_LOSS], Op(_instance, reads_values=True)
)
