"""What a finding says in numbers. Fixes, cards and widgets read these, and `Finding.details` is written from them.

Every field is a plain value, so a violation holds nothing of a trace. Operands are counted as the finding lists them.
"""

from __future__ import annotations

from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Literal, NamedTuple

_NOT_IN_DETAILS = {"in_details": False}
"""Marks a field that is only for a widget or an edit."""


@dataclass(frozen=True)
class Violation:
    def details(self) -> dict[str, Any]:
        """The fields as JSON data. An optional field that is not set is left out, and a cause's fields join in."""
        details: dict[str, Any] = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if each.metadata == _NOT_IN_DETAILS:
                continue
            if isinstance(value, Violation):
                details |= value.details()
            elif isinstance(value, TrailingAxes | Repeat):
                details[each.name] = value._asdict()
            elif value is not None or each.default is MISSING:
                details[each.name] = list(value) if isinstance(value, tuple) else value
        return details


@dataclass(frozen=True)
class OutOfRange(Violation):
    """An index or a label that names no entry."""

    index: float
    """The first value that is out of range."""
    low: float
    high: float
    """The lowest and the highest of all the values. They are whole numbers wherever there is a `size`."""
    axis: int | None = None
    size: int | None = None
    """The entries or classes that there are. `None` for labels that must lie from 0 to 1."""
    row: tuple[int, ...] | None = None
    """All the coordinates of the offending index, which start at `first_axis`."""
    first_axis: int | None = None
    where: tuple[int, ...] | None = None
    """Its position among the indices."""
    outcome: str | None = None
    """What the library does with it, such as `raises` or `clamps`."""
    dialect: str | None = field(default=None, compare=False, metadata=_NOT_IN_DETAILS)
    from_end: bool | None = field(default=None, compare=False, metadata=_NOT_IN_DETAILS)
    """Whether this op takes -1 for the last entry."""
    coordinates: tuple[int | None, ...] | None = field(default=None, compare=False, metadata=_NOT_IN_DETAILS)
    """The whole index in square brackets, with `None` for an axis on which it has no single position."""


@dataclass(frozen=True)
class WrongDtype(Violation):
    operand: int
    wanted: str | None
    """`None` where no cast would help."""


@dataclass(frozen=True)
class WrongAxis(Violation):
    """The axis that a call names does not exist, or does not suit the op."""

    axis: int
    parts: int | None = None
    """How many equal parts it was to be cut into."""
    joined: tuple[tuple[str, tuple[int | None, ...]], ...] | None = field(
        default=None, compare=False, metadata=_NOT_IN_DETAILS
    )
    """The names and shapes of the tensors that were to be joined on it."""


@dataclass(frozen=True)
class WrongRank(Violation):
    rank: int
    """The number of axes that the index, order or pattern names."""
    coordinates: tuple[int | None, ...] | None = field(default=None, compare=False, metadata=_NOT_IN_DETAILS)
    """As for `OutOfRange`."""


@dataclass(frozen=True)
class WrongElementCount(Violation):
    elements: int
    wanted: int
    """What the new shape holds, without its -1."""


class TrailingAxes(NamedTuple):
    operand: int
    count: int  # type: ignore[assignment]


class Repeat(NamedTuple):
    axis: int
    times: int


@dataclass(frozen=True)
class WrongLayout(Violation):
    """The sizes that are wanted are there, in another arrangement. The one field that is set says which would fit.

    It is about the first operand, unless it names another.
    """

    permutation: tuple[int, ...] | None = None
    add_axis: int | None = None
    trailing_axes: TrailingAxes | None = None
    flatten_from: int | None = None
    reshape: tuple[int, ...] | None = None
    repeat: Repeat | None = None


@dataclass(frozen=True)
class JoinClash(Violation):
    """Tensors of a list that do not agree with its first."""

    offenders: tuple[int, ...]
    """Their positions in the list, also of those that the finding has no room to show."""
    axis: int | None = None
    """The axis that is joined on."""


@dataclass(frozen=True)
class SeparateArguments(Violation):
    """Tensors that were passed one by one, where a list belongs."""

    separate_arguments: bool = True


@dataclass(frozen=True)
class IndexTooDeep(Violation):
    """Each row of the indices has more coordinates than the tensor has axes."""

    batch_dims: int
    index_permutation: tuple[int, ...] | None = None
    """An order of the indices' axes that would fit."""


@dataclass(frozen=True)
class WrongActivation(Violation):
    activation: str | None
    """The one that was applied."""
    wanted: str | None
    """The one that belongs there. `None` if it should go."""
    axis: int | None = None


Conversion = Literal["one_hot", "argmax", "squeeze", "add_axis", "cast", "move_class_axis"]
"""What would make a target fit its loss. `move_class_axis` is done to the prediction."""


@dataclass(frozen=True)
class LossSetup:
    """How a loss was called."""

    loss: str
    """Its key in the catalogue."""
    dialect: str
    backend: str
    from_logits: bool
    axis: int | None
    ignored: int | None
    is_object: bool
    activation: tuple[str, int | None] | None
    """What last shaped the prediction, and along which axis."""
    labels: tuple[float, ...] = ()
    """Some of the target's values, its extremes among them, if they were read."""
    first_rows: tuple[tuple[float, ...], ...] = ()
    """The target's first rows along the class axis, if they were read and are short."""


@dataclass(frozen=True)
class LossMisfit(Violation):
    loss: str
    fitting_loss: str | None
    """A loss that takes the two as they are."""
    conversion: Conversion | None
    classes: int | None
    axis: int | None = None
    """The axis to squeeze or to add."""
    cause: OutOfRange | WrongDtype | WrongActivation | WrongLayout | None = None
    setup: LossSetup | None = field(default=None, compare=False, metadata=_NOT_IN_DETAILS)


@dataclass(frozen=True)
class UnknownLoss(Violation):
    nearest: str | None


@dataclass(frozen=True)
class NotLabels(Violation):
    """Scores, probabilities or one-hot rows, where one label or one score for each sample belongs."""

    operand: int
    conversion: Literal["argmax", "threshold", "column"]


@dataclass(frozen=True)
class OtherColumns(Violation):
    """A table whose columns are not those that a model was fitted on. If both are empty, only their order differs."""

    missing: tuple[str, ...]
    unexpected: tuple[str, ...]


@dataclass(frozen=True)
class FittedAgain(Violation):
    """One transformer was fitted on each of two tables, and gave them different columns."""

    wanted: str = "transform"
    """The method that the second table needs."""


@dataclass(frozen=True)
class OddSample(Violation):
    """A sample whose shape differs from that of the others in its batch."""

    position: int
    sample: int | None
    """Its index in the dataset."""


@dataclass(frozen=True)
class CheckpointMisfit(Violation):
    """Counts of the parameters that have another shape, that only the model has, and that only the checkpoint has."""

    changed: int
    missing: int
    unexpected: int
    prefix: str | None = None
    prefixed: Literal["checkpoint", "model"] | None = None
    """The side whose keys start with `prefix`."""
    has_sizes_swapped: bool = field(default=False, metadata=_NOT_IN_DETAILS)
    """The model has each of two sizes where the checkpoint has the other."""


@dataclass(frozen=True)
class MadeForOtherInput(Violation):
    """A kernel was made for the features of one input, and meets another. They are on its last axis but one."""

    made_for: int
    given: int


@dataclass(frozen=True)
class NestedCheckpoint(Violation):
    key: str
    """The entry that holds the parameters."""


@dataclass(frozen=True)
class NoRule(Violation):
    """A call failed on its arrays, and no rule says why."""

    tried_on_dummies: bool
    """Whether made-up arrays reproduce the failure, so that an edit can be checked in the same way."""
