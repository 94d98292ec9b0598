"""What the stride map shows: a source, its indices and the chosen row, with the rules' verdict on them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.core.violations import OutOfRange
from tfdebug.rules.arrays.bounds import INDEXING, Bounds, check_index_rows, flat_offset, position_at
from tfdebug.rules.arrays.gather_nd import OP, GatherLayout, gather_layout
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.drawing import attempt
from tfdebug.widgets.common.elements import ElementFormat
from tfdebug.widgets.common.typed import MOST_AXES
from tfdebug.widgets.gather_widget.memory import Memory

UNKNOWN_DRAWN_AS = 4
EXAMPLE_ROWS = 97


def known(shape: tuple[int | None, ...]) -> tuple[int, ...]:
    return tuple(UNKNOWN_DRAWN_AS if size is None else size for size in shape)


class Indexing(NamedTuple):
    """Whose verdict an index gets."""

    dialect: Dialect = Dialect.STRICT
    bounds: Bounds = INDEXING[Dialect.STRICT]
    op: str = OP

    @property
    def is_usual(self) -> bool:
        """Whether the op treats an index as square brackets do, so that libraries can be compared."""
        return self.op in (OP, "index") and self.bounds == INDEXING[self.dialect]


_OWN_INDEXING = Indexing()


@dataclass(frozen=True)
class Gather:
    source: Tensor
    indices: Tensor
    table: NDArray[Any]
    """One line for each index. Examples that stand in for a large shape are fewer, and repeat."""
    batch_dims: int = 0
    made_up: bool = False
    """The indices were given as a shape, so their values are examples."""
    strides: tuple[int, ...] | None = None
    """Those of the user's own array, if it tells them."""
    indexing: Indexing = _OWN_INDEXING
    remarks: tuple[str, ...] = ()
    """About these indices."""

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
    def memory(self) -> Memory:
        if self.strides is not None and not (own := Memory(self.sizes, self.strides)).is_row_major:
            return own
        return Memory.row_major(self.sizes)

    @cached_property
    def write(self) -> ElementFormat:
        return ElementFormat() if self.source.values is None else ElementFormat.of(self.source.values)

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
        written = (*self.where(row)[: self.batch_dims], *(int(self.entry(row, at)) for at in range(self.depth)))
        if not self.indexing.bounds.from_end:
            return written
        return tuple(at + size if -size <= at < 0 else at for at, size in zip(written, self.sizes, strict=False))

    def offset(self, row: int) -> int:
        """Of this row's slice in row-major order, which is also its order in memory unless the array is a view."""
        return flat_offset(self.coordinates(row), self.indexed) * self.slice_size

    def fault(self, row: int) -> Finding | None:
        where = ", ".join(map(str, self.where(row)))
        return self._check(self.table[row % len(self.table)], self.indices.name + f"[{where}]" * bool(where))

    def element(self, offset: int) -> str:
        """The value at a row-major offset. A source without values holds its own offsets in memory."""
        position, values = position_at(offset, self.sizes) or (), self.source.values
        return self.write(self.memory.offset(position) if values is None else values[position])

    def pointing_at(self, row: int, offset: int) -> tuple[Gather, int]:
        """With one row changed to index the element at `offset`, and that row: the chosen one, in the right batch."""
        position = position_at(offset, self.sizes) or ()
        row = flat_offset((*position[: self.batch_dims], *self.where(row)[self.batch_dims :]), self.picks)
        table = self.table.astype(np.int64)
        table[row % len(table)] = position[self.batch_dims : len(self.indexed)]
        return replace(self, table=table, remarks=()), row

    def with_depth(self, depth: int) -> Gather:
        if depth == self.depth:
            return self
        depth = min(depth, self.source.rank + 1)  # one too many shows the mistake
        table = np.zeros((len(self.table), depth), self.table.dtype)
        kept = min(depth, self.table.shape[1])
        table[:, :kept] = self.table[:, :kept]
        return replace(self, indices=replace(self.indices, shape=(*self.indices.shape[:-1], depth)), table=table)

    def with_batch_dims(self, batch_dims: int) -> Gather:
        """The same indices if they suit, and else examples that do."""
        same = replace(self, batch_dims=batch_dims)
        if batch_dims == self.batch_dims or not isinstance(same.layout, Finding):
            return same
        shape = (*self.source.shape[:batch_dims], 2, max(min(self.depth, self.source.rank - batch_dims), 1))
        return same.with_indices(Tensor(shape, name=self.indices.name))

    def with_indices(self, indices: Tensor) -> Gather:
        new = Gather.of(self.source, indices, self.batch_dims)
        return replace(self, indices=new.indices, table=new.table, made_up=new.made_up, remarks=())

    def with_source(self, source: Tensor, strides: tuple[int, ...] | None) -> Gather:
        """Indices that are examples follow the new shape."""
        new = replace(self, source=source, strides=strides)
        return new.with_indices(self.indices) if self.made_up else new

    def _check(self, values: NDArray[Any], name: str) -> Finding | None:
        source, indices = replace(self.source, shape=self.sizes), Tensor(values.shape, values=values, name=name)
        dialect, bounds, op = self.indexing
        return attempt(check_index_rows, source, indices, self.batch_dims, op, dialect, bounds)
