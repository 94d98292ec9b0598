"""What the stride map shows: a source, its indices and the chosen row, with the rules' verdict on them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.core.violations import OutOfRange
from tfdebug.rules.arrays.bounds import check_index_rows, flat_offset, position_at
from tfdebug.rules.arrays.gather_nd import OP, GatherLayout, gather_layout
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.drawing import attempt
from tfdebug.widgets.common.typed import MOST_AXES

UNKNOWN_DRAWN_AS = 4
EXAMPLE_ROWS = 97


def known(shape: tuple[int | None, ...]) -> tuple[int, ...]:
    return tuple(UNKNOWN_DRAWN_AS if size is None else size for size in shape)


@dataclass(frozen=True)
class Gather:
    source: Tensor
    indices: Tensor
    table: NDArray[Any]
    """One line for each index. Examples that stand in for a large shape are fewer, and repeat."""
    batch_dims: int = 0
    made_up: bool = False
    """The indices were given as a shape, so their values are examples."""

    @classmethod
    def of(cls, source: Tensor, indices: Tensor, batch_dims: int = 0) -> Gather:
        shape = known(indices.shape)
        rows, depth = prod(shape[:-1]), shape[-1] if shape else 1
        if indices.values is not None:
            return cls(source, replace(indices, values=None), indices.values.reshape(rows, depth), batch_dims)
        sizes = (*known(source.shape)[batch_dims:], *[1] * MOST_AXES)[: min(depth, MOST_AXES)]
        table = [
            [(row * (axis + 1) + axis + 1) % max(size, 1) for axis, size in enumerate(sizes)]
            for row in range(min(rows, EXAMPLE_ROWS))
        ]
        return cls(source, indices, np.array(table, np.int64).reshape(len(table), len(sizes)), batch_dims, True)

    @property
    def sizes(self) -> tuple[int, ...]:
        return known(self.source.shape)

    @property
    def picks(self) -> tuple[int, ...]:
        """The shape of the indices without their last axis."""
        return known(self.indices.shape[:-1])

    @property
    def rows(self) -> int:
        return prod(self.picks)

    @property
    def depth(self) -> int:
        return known(self.indices.shape[-1:] or (1,))[0]

    @property
    def indexed(self) -> tuple[int, ...]:
        """The sizes of the batch axes and of the axes that an index points along."""
        return self.sizes[: self.batch_dims + self.depth]

    @property
    def slice_size(self) -> int:
        return prod(self.sizes[len(self.indexed) :])

    @cached_property
    def layout(self) -> GatherLayout | Finding:
        return attempt(gather_layout, self.source, self.indices, Dialect.STRICT, self.batch_dims)

    @cached_property
    def first_bad_row(self) -> int | None:
        finding = None if isinstance(self.layout, Finding) else self._check(self.table, self.indices.name)
        outside = finding and finding.violated(OutOfRange)
        return outside.where[0] if outside and outside.where else None

    def where(self, row: int) -> tuple[int, ...]:
        return position_at(row, self.picks) or ()

    def entry(self, row: int, column: int) -> Any:
        return self.table[row % len(self.table), column % self.table.shape[1]]

    def coordinates(self, row: int) -> tuple[int, ...]:
        """Of the slice that this row asks for, the batch axes included."""
        return (*self.where(row)[: self.batch_dims], *(int(self.entry(row, column)) for column in range(self.depth)))

    def offset(self, row: int) -> int:
        return flat_offset(self.coordinates(row), self.indexed) * self.slice_size

    def fault(self, row: int) -> Finding | None:
        where = ", ".join(map(str, self.where(row)))
        return self._check(self.table[row % len(self.table)], self.indices.name + f"[{where}]" * bool(where))

    def element(self, offset: int) -> Any:
        """The value at a flat offset. A source without values holds its own offsets."""
        values = self.source.values
        return offset if values is None else values[position_at(offset, self.sizes)]

    def pointing_at(self, row: int, offset: int) -> tuple[Gather, int]:
        """With one row changed to index the element at `offset`, and that row: the chosen one, in the right batch."""
        position = position_at(offset, self.sizes) or ()
        row = flat_offset((*position[: self.batch_dims], *self.where(row)[self.batch_dims :]), self.picks)
        table = self.table.astype(np.int64)
        table[row % len(table)] = position[self.batch_dims : len(self.indexed)]
        return replace(self, table=table), row

    def with_depth(self, depth: int) -> Gather:
        depth = min(depth, self.source.rank + 1)  # one too many shows the mistake
        table = np.zeros((len(self.table), depth), self.table.dtype)
        kept = min(depth, self.table.shape[1])
        table[:, :kept] = self.table[:, :kept]
        return replace(self, indices=replace(self.indices, shape=(*self.indices.shape[:-1], depth)), table=table)

    def with_batch_dims(self, batch_dims: int) -> Gather:
        """The same indices if they suit, and else examples that do."""
        same = replace(self, batch_dims=batch_dims)
        if not isinstance(same.layout, Finding):
            return same
        shape = (*self.source.shape[:batch_dims], 2, max(min(self.depth, self.source.rank - batch_dims), 1))
        return Gather.of(self.source, Tensor(shape, name=self.indices.name), batch_dims)

    def _check(self, values: NDArray[Any], name: str) -> Finding | None:
        source, indices = replace(self.source, shape=self.sizes), Tensor(values.shape, values=values, name=name)
        return attempt(check_index_rows, source, indices, self.batch_dims, OP, Dialect.STRICT)
