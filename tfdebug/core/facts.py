"""What is known of a value, without the value: the terms that rules and the tracer reason in.

A fact is a `Tensor`, a `Layer`, an `Opaque`, a Python scalar, string or slice, or a tuple, list or dict of facts.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.errors import NoVerdict
from tfdebug.core.report import Operand, Role, Shape

Fact: TypeAlias = Any

NonNumbers: TypeAlias = tuple[tuple[str | int, Literal["text", "bool"]], ...]
"""Columns by their names, each with what it holds."""


class Activation(NamedTuple):
    """What last shaped a tensor's values. `linear` is a dense or convolution layer's raw output: logits."""

    name: Literal["linear", "softmax", "log_softmax", "sigmoid"]
    axis: int | None = None


@dataclass(frozen=True, slots=True)
class Tensor:
    shape: Shape
    dtype: str | None = None
    """NumPy's name for it, such as `float32`, or `None` if unknown."""
    framework: str = "numpy"
    device: str | None = None
    activation: Activation | None = None
    values: NDArray[Any] | None = field(default=None, compare=False, repr=False)
    """Present only for an op that checks labels or indices, and only if they could be read."""
    name: str = field(default="", compare=False)
    """The user's own word for it."""
    identity: int = field(default=0, compare=False, repr=False)
    has_logits: bool | None = field(default=None, compare=False, repr=False)
    """Whether a loss can get back to what went into the last activation, or `None` if unknown."""
    labels: tuple[str | int, ...] | None = field(default=None, kw_only=True, repr=False)
    """The names along its last axis: of a table's columns, or in an index of them."""
    non_numbers: NonNumbers = field(default=(), kw_only=True, repr=False)
    """Those of a table's columns that are known to hold no numbers."""
    strides: tuple[tuple[int, int], ...] = field(default=(), kw_only=True, repr=False)
    """Each axis's size and its step in memory, if it is known not to be contiguous. Void once the shape is another."""
    is_contiguous: bool = field(default=False, kw_only=True, compare=False, repr=False)
    """Whether it is known to be."""
    extremes: tuple[int, int] | None = field(default=None, kw_only=True, compare=False, repr=False)
    """The lowest and the highest of its `values`, where those are too many to read."""
    node: int | None = field(default=None, compare=False, repr=False)
    """The expression of the trace that `name` is the text of."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_integer(self) -> bool:
        return self.dtype is not None and self.dtype.startswith(("int", "uint"))

    @property
    def is_float(self) -> bool:
        return self.dtype is not None and "float" in self.dtype

    def called(self, fallback: str) -> Tensor:
        """This tensor, under the user's name for it if there is one."""
        return self if self.name else self.renamed(fallback, self.node)

    def renamed(self, name: str, node: int | None) -> Tensor:
        """As by `replace`, which takes three times as long. Nearly every rule names its operands."""
        kept = self.shape, self.dtype, self.framework, self.device, self.activation, self.values
        return Tensor(
            *kept, name, self.identity, self.has_logits, node,
            labels=self.labels, non_numbers=self.non_numbers, extremes=self.extremes,
            strides=self.strides, is_contiguous=self.is_contiguous,
        )  # fmt: skip

    def reshaped(self, shape: Shape, activation: Activation | None = None) -> Tensor:
        """As by `replace`, too. Every tensor that is traced has its sizes exchanged for ones with a history."""
        changed = shape, self.dtype, self.framework, self.device, activation or self.activation
        kept = self.values, self.name, self.identity, self.has_logits, self.node
        return Tensor(
            *changed, *kept,
            labels=self.labels, non_numbers=self.non_numbers, extremes=self.extremes,
            strides=self.strides, is_contiguous=self.is_contiguous,
        )  # fmt: skip

    def result(self, shape: Iterable[int | None] | None = None, dtype: str | None = None) -> Tensor:
        """A new tensor of the same framework and device, by default of the same shape and dtype."""
        return Tensor(self.shape if shape is None else tuple(shape), dtype or self.dtype, self.framework, self.device)

    def operand(self, axes: Iterable[int] = (), role: Role = "input") -> Operand:
        offending = [int(axis) for axis in axes]
        return Operand(self.name or role, self.shape, self.dtype, offending, role, self.device, node=self.node)


@dataclass(frozen=True, slots=True)
class Layer:
    """A framework's layer, loss object or model."""

    kind: str
    """Its key in the framework's table of layers."""
    framework: str
    config: dict[str, Fact]
    """Keyed by the constructor's parameter names, so that a size can be followed back to its argument."""
    name: str = field(default="", compare=False)
    identity: int = field(default=0, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Opaque:
    """Any other object, or a value that could not be seen."""

    type_name: str = ""
    identity: int = field(default=0, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Device(Opaque):
    """A library's object that names a device."""

    name: str = ""


UNSEEN = Opaque()

ACCEPTED = Opaque()
"""From a rule that checked all its operands and found no fault, where the result is no tensor. It equals `UNSEEN`."""

UNCHECKED = Opaque("unchecked")
"""From a rule that found no fault, but could not follow all that the call does. A model holds it as its `verdict`."""

AS_PREDICTED = Opaque("unreadable")
"""In a layer's config, for what the live object does not show. What the code says of it is kept."""


def as_tensor(fact: Fact) -> Tensor:
    """Read a tensor, a number, a range or a nested list as a tensor. There is no verdict on anything else.

    A number or list gets the framework `python`, since it adopts the dtype and device of the tensor beside it.
    """
    if isinstance(fact, Tensor):
        return fact
    if isinstance(fact, range):
        return Tensor((len(fact),), "int64", "python")
    if isinstance(fact, list | tuple) and any(not isinstance(item, int | float | complex) for item in fact):
        items = [as_tensor(item) for item in fact]
        if any(item.shape != items[0].shape for item in items):
            raise NoVerdict("the nested lists are ragged")
        parts = [item.values for item in items if item.values is not None]
        stacked = np.stack(parts) if len(parts) == len(items) else None
        dtype = next((item.dtype for item in items if item.is_float), items[0].dtype)
        return Tensor((len(items), *items[0].shape), dtype, items[0].framework, items[0].device, values=stacked)
    if isinstance(fact, int | float | complex | list | tuple):
        values = np.asarray(fact)
        return Tensor(values.shape, values.dtype.name, "python", values=values)
    raise NoVerdict("not a tensor")
