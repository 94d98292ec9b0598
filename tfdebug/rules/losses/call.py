"""One call of a loss, and the words and the violation that all of its findings share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Role, Severity, Shape
from tfdebug.core.violations import (
    Conversion,
    LossMisfit,
    LossSetup,
    OutOfRange,
    WrongActivation,
    WrongDtype,
    WrongLayout,
)
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.catalog import LOSSES, Loss, Target

FIRST_ROWS = 3
_MOST_VALUES_KEPT = 128

_ONE_HOT_CODE = {
    Dialect.KERAS: "keras.utils.to_categorical({target}, {classes})",
    Dialect.TENSORFLOW: "tf.one_hot({target}, {classes})",
    Dialect.JAX: "jax.nn.one_hot({target}, {classes})",
    Dialect.TFJS: "tf.oneHot({target}, {classes})",
    Dialect.TORCH: "F.one_hot({target}, {classes}).float()",
}
_ARGMAX_CODE = {
    Dialect.TENSORFLOW: "tf.argmax({target}, axis={axis})",
    Dialect.TFJS: "{target}.argMax({axis})",
    Dialect.TORCH: "{target}.argmax(dim={axis})",
}
_USUAL_LOSSES = {
    Target.CLASS_IDS: ("sparse_categorical_crossentropy", "cross_entropy", "sparse_softmax_cross_entropy_with_logits"),
    Target.ONE_HOT: ("categorical_crossentropy", "cross_entropy", "softmax_cross_entropy_with_logits"),
    Target.BINARY: ("binary_crossentropy", "binary_cross_entropy_with_logits", "sigmoid_cross_entropy_with_logits"),
}
"""For each kind of target: the loss of Keras, of PyTorch and of `tf.nn` or Optax."""


@dataclass(frozen=True)
class LossCall:
    loss: Loss
    target: Tensor
    prediction: Tensor
    dialect: Dialect
    backend: str
    """What Keras runs on."""
    reduced: bool
    """Every term counts towards the result. Otherwise the user may still mask some of them."""

    @property
    def name(self) -> str:
        return self.loss.spelling(self.dialect)

    @property
    def is_strict(self) -> bool:
        return self.dialect not in (Dialect.KERAS, Dialect.TORCH, Dialect.TENSORFLOW, Dialect.JAX)

    @property
    def class_axis(self) -> int:
        rank = max(self.prediction.rank, 1)
        if self.loss.axis is not None:
            return self.loss.axis % rank
        of_torch = self.dialect is Dialect.TORCH or (self.loss.torch and not self.loss.keras)
        return min(1, rank - 1) if of_torch else rank - 1

    @property
    def classes(self) -> int | None:
        return self.prediction.shape[self.class_axis] if self.prediction.rank else None

    @property
    def ids_shape(self) -> Shape:
        """The shape of one class id for each row of the prediction."""
        return without_axis(self.prediction.shape, self.class_axis)

    def loss_for(self, target: Target) -> str:
        """This framework's usual loss for such a target."""
        column = {Dialect.TORCH: 1, Dialect.TENSORFLOW: 2, Dialect.JAX: 2}.get(self.dialect, 0)
        return LOSSES[_USUAL_LOSSES[target][column]].spelling(self.dialect)

    def one_hot_code(self) -> str:
        code = _ONE_HOT_CODE.get(self.dialect, "np.eye({classes})[{target}]")
        return code.format(target=self._target_code, classes=self.classes or "n_classes")

    def argmax_code(self) -> str:
        code = _ARGMAX_CODE.get(self.dialect, "{target}.argmax(axis={axis})")
        axis = -1 if self.class_axis == self.prediction.rank - 1 else self.class_axis
        return code.format(target=self._target_code, axis=axis)

    @property
    def _target_code(self) -> str:
        return self.target.name if len(self.target.name) <= 24 else "labels"

    @property
    def _takes_prediction_first(self) -> bool:
        return self.dialect in (Dialect.TORCH, Dialect.JAX)

    @property
    def has_class_axis(self) -> bool:
        """Whether the target has one, as one-hot rows do."""
        return self.target.rank > 1 and self.target.rank >= self.prediction.rank

    @property
    def row_axis(self) -> int:
        """The target's class axis."""
        return self.class_axis if self.target.rank == self.prediction.rank else self.target.rank - 1

    def first_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        """One row for each of the first samples, from the target's values."""
        rows = np.moveaxis(values, self.row_axis, -1) if self.has_class_axis else np.atleast_1d(values)[..., None]
        first: Any = (slice(FIRST_ROWS), *[0] * (rows.ndim - 2))
        return np.array(rows[first])

    def setup(self) -> LossSetup:
        loss, values = self.loss, self.target.values
        setup = LossSetup(
            loss.name,
            str(self.dialect),
            self.backend,
            loss.reads == "logits",
            loss.axis,
            loss.ignored,
            loss.is_object,
            self.prediction.activation,
        )
        if values is None or values.dtype.kind not in "biuf" or not values.size or values.shape != self.target.shape:
            return setup
        labels = (*values.flat[:_MOST_VALUES_KEPT].tolist(), values.min().item(), values.max().item())
        rows = self.first_rows(values)
        kept = rows.tolist() if rows.shape[1] <= _MOST_VALUES_KEPT else []
        return replace(setup, labels=labels, first_rows=tuple(map(tuple, kept)))

    def wrong_dtype(self, role: Role, wanted: str | None) -> WrongDtype:
        """`role` is `target` or `prediction`."""
        first = "prediction" if self._takes_prediction_first else "target"
        return WrongDtype(0 if role == first else 1, wanted)

    def error(
        self,
        kind: Kind,
        summary: str,
        notes: Iterable[str],
        advice: Iterable[str],
        *,
        target_axes: Iterable[int] = (),
        prediction_axes: Iterable[int] = (),
        severity: Severity = "error",
        prediction_first: bool = False,
        fitting_loss: str | None = None,
        conversion: Conversion | None = None,
        axis: int | None = None,
        cause: OutOfRange | WrongDtype | WrongActivation | WrongLayout | None = None,
    ) -> ShapeError:
        operands = [self.target.operand(target_axes, "target"), self.prediction.operand(prediction_axes, "prediction")]
        if prediction_first or self._takes_prediction_first:
            operands.reverse()
        classes = None if self.classes is None else int(self.classes)
        misfit = LossMisfit(self.name, fitting_loss, conversion, classes, axis, cause, self.setup())
        op = self.loss.name if self.dialect is not Dialect.TORCH else _TORCH_OPS.get(self.loss.name, self.loss.name)
        return ShapeError(Finding(kind, op, summary, operands, severity, list(notes), list(advice), violation=misfit))


_TORCH_OPS = {
    "mean_squared_error": "mse_loss",
    "mean_absolute_error": "l1_loss",
    "huber": "huber_loss",
    "binary_crossentropy": "binary_cross_entropy",
    "ctc": "ctc_loss",
}


def without_axis(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]
