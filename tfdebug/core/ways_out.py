"""Changes to an earlier call that a rule names as the way out. The search writes each as an edit, and replays it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

CLASSES_IN_THE_DATA = ...
"""Stands for the number of classes, which one batch of labels may not show."""

OF_LENGTH = "of_length"
"""A keyword that only rows take. It says how long a call's results are, where that depends on the data."""


@dataclass(frozen=True)
class OtherOptions:
    rows: tuple[str, ...]
    """The names of the rows whose calls take them."""
    options: Mapping[str, object]
    """`None` is for one to leave out."""
    length: int | None = None
    """How long the call's results then are."""


@dataclass(frozen=True)
class MissingCall:
    """The failing model must be told that another object has grown."""

    method: str
    """The model's, which takes that object's `len`."""
    after: tuple[str, ...]
    """The names of the rows that make it grow."""
    size: int
    """The least that its `len` can be."""


@dataclass(frozen=True)
class FirstOfEach:
    """A call gives a dict of batches of one, where a dict of samples belongs."""

    rows: tuple[str, ...]


@dataclass(frozen=True)
class NamedItems:
    """A dataset of tuples stands where one of dicts belongs."""

    row: str
    instead: str
    """The dotted path of a dataset that takes its tensors by keyword."""
    keywords: Mapping[str, str]
    """For each, a pattern of the words that people write for such a tensor. The first that matches counts."""


@dataclass(frozen=True)
class Converted:
    """An argument of the failing op holds the right numbers, in the wrong kind of object."""

    by: str
    """A method's call, such as `.toarray()`, or a function's dotted path."""
    usual_float: str | None = None
    """The dotted path of a `dtype` to give it for float64 numbers, which its library's layers do not take."""


@dataclass(frozen=True)
class Instead:
    """Another function takes the operands of the failing call or index as they are."""

    path: str


@dataclass(frozen=True)
class OneRow:
    """A grid of objects is gone through with one index."""


@dataclass(frozen=True)
class OtherWayRound:
    """The failing call's first two arguments belong in each other's place."""


@dataclass(frozen=True)
class WholeBatches:
    """Training must do without a last batch that is short."""


WayOut = (
    OtherOptions | MissingCall | FirstOfEach | NamedItems | Converted | Instead | OneRow | OtherWayRound | WholeBatches
)
