"""What the loss widget shows: a loss, a target and an output in one framework, with the rules' verdict on them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import Activation, Tensor
from tfdebug.core.report import Finding, Kind, Shape
from tfdebug.rules.axes import same_shape, size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.rules.losses.call import FIRST_ROWS, LossCall, without_axis
from tfdebug.rules.losses.catalog import LOSSES, Loss, Target, find_loss
from tfdebug.rules.losses.targets import check_outputs
from tfdebug.widgets.common.drawing import attempt
from tfdebug.widgets.common.given import given_tensor, is_shape

FRAMEWORKS = (Dialect.KERAS, Dialect.TORCH, Dialect.TENSORFLOW, Dialect.TFJS, Dialect.STRICT)
EXAMPLE_OUTPUT = (32, 4)
EXAMPLE_LOSS = "categorical_crossentropy"
ROWS = FIRST_ROWS
LABELS_KEPT = 4096
_EXAMPLE_IDS = (2, 0, 1)
_EXAMPLE_SCORES = (-1.0, 2.0)
_EXAMPLE_QUANTITIES = (2.5, 0.5, 4.0)


class Holds(StrEnum):
    IDS = "class ids"
    ONE_HOT = "one-hot rows"
    BINARY = "0 or 1"
    QUANTITIES = "quantities"


def offers(dialect: Dialect, loss: Loss) -> bool:
    spelling = {Dialect.TORCH: loss.torch, Dialect.TFJS: loss.tfjs, Dialect.TENSORFLOW: loss.tensorflow}
    return loss.target is not Target.OTHER and spelling.get(dialect, loss.keras) is not None


def _is_special(loss: Loss) -> bool:
    """It compares sequences or several outputs, so shapes that happen to fit do not make it an alternative."""
    return loss.target in (Target.PER_SAMPLE, Target.SEQUENCES) or loss.name.startswith(("triplet", "margin_ranking"))


@dataclass(frozen=True)
class Pair:
    loss: Loss
    dialect: Dialect
    target: Tensor
    output: Tensor
    holds: Holds
    labels: NDArray[Any] | None = None
    """Some of the target's values, its extremes among them, if they are known."""
    first_rows: NDArray[Any] | None = None
    """The target's first rows along the class axis, if they are known."""
    has_own_values: bool = False
    """Those rows are the user's, and no examples."""
    backend: str = "tensorflow"
    is_object: bool = True

    @cached_property
    def call(self) -> LossCall:
        return LossCall(self.loss, self.target, self.output, self.dialect, self.backend, reduced=True)

    @cached_property
    def finding(self) -> Finding | None:
        labels = self.labels
        if labels is None:
            labels = np.array([self.cell(row, column) for row in range(ROWS) for column in {0, self.class_of(row)}])
        target = replace(self.target, values=labels)
        loss = replace(self.loss, is_object=self.is_object)
        if not self.output.rank and loss.target in (Target.CLASS_IDS, Target.IDS_OR_ONE_HOT, Target.PER_SAMPLE):
            loss = replace(loss, axis=-1)  # so that the rule says that a single number has no class axis
        output = self.output
        # PyTorch judges probabilities by their values alone, and raw scores stray outside 0 to 1.
        judged_by_value = self.dialect is Dialect.TORCH and loss.reads == "probabilities"
        if judged_by_value and output.activation and output.activation.name in ("linear", "log_softmax"):
            output = replace(output, values=np.array(_EXAMPLE_SCORES))
        finding = attempt(apply_loss, loss, target, output, self.dialect, reduction="mean", backend=self.backend)
        if not isinstance(finding, Finding):
            return None
        # These notes count values, of which only some are here.
        if finding.kind is Kind.LABEL_OUT_OF_RANGE and labels.size != size_product(target.shape):
            finding.notes = []
        if finding.kind is Kind.ACTIVATION_MISMATCH and output.values is not None:
            finding.notes = ["It raises as soon as one value is outside 0 to 1."]
        if self.dialect is Dialect.TFJS and not attempt(
            check_outputs, [target], [loss], [self.output.shape], self.dialect
        ):
            finding.severity = "warning"
        return finding

    @property
    def has_class_axis(self) -> bool:
        return self.call.has_class_axis

    @property
    def width(self) -> int:
        """The values in one row of the target."""
        if not self.has_class_axis:
            return 1
        size = self.target.shape[self.row_axis]
        return (self.call.classes or ROWS) if size is None else size

    @property
    def row_axis(self) -> int:
        return self.call.row_axis

    def class_of(self, row: int) -> int:
        """The class that an example row names."""
        if self.first_rows is not None:
            values = self.first_rows[row % len(self.first_rows)]
            return int(np.nan_to_num(values[0], posinf=0, neginf=0) if len(values) == 1 else values.argmax())
        classes = self.width if self.holds is Holds.ONE_HOT else self.call.classes or ROWS
        return _EXAMPLE_IDS[row] % classes if classes > 2 and self.holds is not Holds.BINARY else (row + 1) % 2

    def cell(self, row: int, column: int) -> Any:
        if self.first_rows is not None:
            return self.first_rows[row % len(self.first_rows), column % self.first_rows.shape[1]]
        if self.holds is Holds.QUANTITIES:
            return _EXAMPLE_QUANTITIES[row] + column % 7
        if self.holds is Holds.ONE_HOT and self.width > 1:
            return int(column == self.class_of(row))
        return (row + column + 1) % 2 if self.holds is Holds.BINARY else self.class_of(row)

    def row_position(self, row: int) -> str:
        """Where an example row is in the target, as an index."""
        index = [":" if self.has_class_axis and axis == self.row_axis else "0" for axis in range(self.target.rank)]
        return f"[{', '.join([str(row), *index[1:]])}]" if index else "[]"

    def with_target(self, shape: Shape, holds: Holds) -> Pair:
        """Another target, of example values."""
        dtype = "int64" if holds is Holds.IDS else "float32"
        target = Tensor(shape, dtype, name=self.target.name)
        return replace(self, target=target, holds=holds, labels=None, first_rows=None, has_own_values=False)

    def with_values(self, labels: NDArray[Any], first_rows: NDArray[Any]) -> Pair:
        """With some of the user's own labels, and the rows that it starts with."""
        holds = _holds(self, labels, first_rows)
        return replace(self, holds=holds, labels=labels, first_rows=first_rows, has_own_values=True)

    def accepting(self) -> Iterator[tuple[Loss, bool]]:
        """Each of this framework's losses that accepts the pair, and whether its result is right."""
        for listed in LOSSES.values():
            if offers(self.dialect, listed) and (listed.name == self.loss.name or not _is_special(listed)):
                finding = (self if listed.name == self.loss.name else replace(self, loss=listed)).finding
                if finding is None or finding.severity == "warning":
                    yield listed, finding is None

    def wanted_encoding(self) -> tuple[Shape, Holds]:
        """The target that this loss asks for."""
        wants, shape, classes = self.loss.target, self.output.shape, self.call.classes
        if wants is Target.IDS_OR_ONE_HOT:
            wants = Target.ONE_HOT if self.holds is Holds.ONE_HOT else Target.CLASS_IDS
        if wants in (Target.CLASS_IDS, Target.PER_SAMPLE, Target.SEQUENCES):
            return without_axis(shape, self.call.class_axis), Holds.IDS
        names_a_class = self.holds in (Holds.IDS, Holds.ONE_HOT) and self.output.rank > 1 and classes != 1
        if wants is Target.ONE_HOT or names_a_class:
            return shape, Holds.ONE_HOT
        return shape, Holds.BINARY if wants is Target.BINARY else self.holds

    def with_activation(self, name: Any) -> Pair:
        axis = self.call.class_axis if name in ("softmax", "log_softmax") and self.output.rank else None
        return replace(self, output=replace(self.output, activation=name and Activation(name, axis)))


def given_pair(target: object, output: object, loss: object) -> Pair:
    found = find_loss(EXAMPLE_LOSS if loss is None else loss)
    if found is None or found.target is Target.OTHER:
        raise ValueError("loss: only a built-in loss of a target and an output can be judged, such as 'mse'")
    scores = given_tensor(EXAMPLE_OUTPUT if output is None else output, "output")
    # Beside an output that is not itself a flat list, a list with an entry for each sample holds labels.
    is_labels = isinstance(target, list) and (len(target),) == scores.shape[:1]
    is_labels = is_labels and not (isinstance(output, list) and is_shape(output))
    labels = given_tensor(
        scores.shape[:1] if target is None else target, "target", read_values=True, list_is_values=is_labels
    )
    if output is None:
        scores = replace(scores, shape=(*labels.shape[:1], *(labels.shape[1:] or EXAMPLE_OUTPUT[1:])))
    return pair_of(found, _framework(loss, found, labels, scores), labels, scores)


def pair_of(loss: Loss, dialect: Dialect, target: Tensor, output: Tensor) -> Pair:
    values = target.values if target.values is not None and target.values.dtype.kind in "biuf" else None
    output = Tensor(output.shape, output.dtype or "float32", name=output.name)
    pair = Pair(loss, dialect, Tensor(target.shape, target.dtype, name=target.name), output, Holds.IDS)
    pair = replace(pair, holds=_likely_holds(pair))
    if target.dtype is None:
        return pair.with_target(target.shape, pair.holds)
    if values is None or not values.size:
        return pair
    labels = values.ravel()
    if labels.size > LABELS_KEPT:
        labels = np.append(labels[:LABELS_KEPT], [labels.min(), labels.max()])
    return pair.with_values(labels.copy(), pair.call.first_rows(values))


def _holds(pair: Pair, labels: NDArray[Any], first_rows: NDArray[Any]) -> Holds:
    if not (labels == np.trunc(labels.astype(float))).all():
        return Holds.QUANTITIES
    if np.isin(labels, (0, 1)).all() and pair.width > 1:
        return Holds.ONE_HOT if (first_rows.sum(-1) == 1).all() else Holds.BINARY
    return Holds.IDS if pair.width == 1 else Holds.QUANTITIES


def _likely_holds(pair: Pair) -> Holds:
    """What a target of unknown values seems to hold, from its shape and its loss."""
    if pair.loss.target is Target.VALUES and not pair.target.is_integer:
        return Holds.QUANTITIES
    one_unit = pair.call.classes == 1 or pair.output.rank < 2
    if pair.loss.target is Target.BINARY and (one_unit or same_shape(pair.target.shape, pair.output.shape)):
        return Holds.BINARY
    return Holds.ONE_HOT if pair.width > 1 else Holds.IDS


def _framework(given: object, loss: Loss, *tensors: Tensor) -> Dialect:
    """The framework that the loss or the tensors came from, or else the first that has this loss."""
    if isinstance(given, str):
        spelt = given.rpartition(".")[2]
        hints = [dialect for dialect in FRAMEWORKS if offers(dialect, loss) and spelt == loss.spelling(dialect)]
        hints += [Dialect.TORCH] if spelt.lower().endswith("loss") or given.startswith(("torch.", "F.", "nn.")) else []
    else:
        hints = [Dialect.TORCH] if str(getattr(given, "__module__", "")).startswith("torch") else []
    hints = [Dialect.TORCH] * any(tensor.framework == "torch" for tensor in tensors) + hints
    return next(dialect for dialect in (*hints, *FRAMEWORKS) if offers(dialect, loss))
