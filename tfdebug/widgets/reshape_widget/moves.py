"""What the reshape widget shows: one tensor, where a reshape puts its elements, and where a transpose does."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Shape
from tfdebug.rules.arrays.bounds import flat_offset, position_at
from tfdebug.rules.arrays.reshape import reshape
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.drawing import attempt

UNKNOWN_DRAWN_AS = 2
_WIDER_THAN_CHANNELS = 5

Position = tuple[int, ...]


@dataclass(frozen=True)
class Moves:
    name: str
    given_shape: Shape
    asked: Shape
    """The new shape as written, where -1 or `None` stands for what is left."""
    chosen_order: Position | None = None
    op: str = "reshape"

    @cached_property
    def shape(self) -> Position:
        return tuple(UNKNOWN_DRAWN_AS if size is None else size for size in self.given_shape)

    @property
    def written(self) -> Position:
        return tuple(-1 if size is None else size for size in self.asked)

    @cached_property
    def outcome(self) -> Position | Finding | None:
        """The reshape's result. `None` where libraries differ, as they do for a -1 beside an empty axis."""
        try:
            result = attempt(reshape, Tensor(self.shape, name=self.name), self.written, Dialect.STRICT, self.op)
        except NoVerdict:
            return None
        return result if isinstance(result, Finding) else tuple(size or 0 for size in result.shape)

    @cached_property
    def order(self) -> Position:
        """The transpose's order of axes: the chosen one, or else one that gives the reshape's shape, if any does."""
        backwards = tuple(reversed(range(len(self.shape))))
        if self.chosen_order is not None and len(self.chosen_order) == len(self.shape):
            return self.chosen_order
        if not isinstance(self.outcome, tuple) or sorted(self.outcome) != sorted(self.shape):
            return backwards
        unused, order = list(range(len(self.shape))), []
        for size in self.outcome:
            order.append(next(axis for axis in unused if self.shape[axis] == size))
            unused.remove(order[-1])
        return backwards if order == sorted(order) else tuple(order)

    @property
    def transposed(self) -> Position:
        return tuple(self.shape[axis] for axis in self.order)

    @property
    def transpose_keeps_order(self) -> bool:
        """Only axes of size 1 change places, so no element passes another."""
        long_axes = [axis for axis in self.order if self.shape[axis] > 1]
        return long_axes == sorted(long_axes)

    def after_transpose(self, offset: int) -> Position:
        position = position_at(offset, self.shape) or ()
        return tuple(position[axis] for axis in self.order)

    def before_transpose(self, position: Position) -> int:
        """The offset in the source of the element that the transpose puts here."""
        return flat_offset([position[self.order.index(axis)] for axis in range(len(position))], self.shape)


def picture_axes(shape: Position) -> list[int]:
    """The two axes that most look like an image's height and width. Fewer only where there are fewer."""
    for least in (_WIDER_THAN_CHANNELS, 2, 0):
        axes = [axis for axis, size in enumerate(shape) if size >= least]
        if len(axes) >= 2:
            break
    return axes[-2:]
