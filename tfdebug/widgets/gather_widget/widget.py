"""The controls of the stride map."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Shape, format_shape
from tfdebug.render.scene import Scene
from tfdebug.widgets.common.base import ShapeWidget, row
from tfdebug.widgets.common.given import given_tensor
from tfdebug.widgets.common.typed import parse_indices, parse_shape
from tfdebug.widgets.gather_widget.picture import draw_gather
from tfdebug.widgets.gather_widget.state import Gather, known

EXAMPLE_SOURCE = (2, 3, 4)
EXAMPLE_INDICES = [[1, 2], [0, 1], [1, 0]]
MOST_TYPED = 60
LARGEST_COUNTER = 2**53 - 1
"""JavaScript counts no further."""


class GatherWidget(ShapeWidget):
    def __init__(self, tensor: object, indices: object, batch_dims: int = 0) -> None:
        source = given_tensor(EXAMPLE_SOURCE if tensor is None else tensor, "tensor", read_values=True)
        if indices is None:
            indices = EXAMPLE_INDICES if tensor is None else (3, max(min(source.rank - 1, 2), 1))
        elif isinstance(indices, str):
            indices = parse_indices(indices)
        given = given_tensor(indices, "indices", read_values=True, list_is_values=True)
        self._gather = Gather.of(source, given, batch_dims)
        self._row = self._gather.first_bad_row or 0
        super().__init__("gather")
        self._shape = self._field("Source shape", parse_shape, self._reshape, 300)
        self._indices = self._field("Indices", parse_indices, self._reindex, 440)
        self._depth = self._counter("Index depth", lambda depth: self._become(self._gather.with_depth(depth)))
        self._batch = self._counter("batch_dims", lambda dims: self._become(self._gather.with_batch_dims(dims)))
        self._chosen = self._counter("Index row", self._choose, 80)
        self._open(self._shape, self._indices, row(self._depth, self._batch, self._chosen))

    def _become(self, gather: Gather) -> None:
        self._gather = gather
        bad = gather.first_bad_row
        self._row = max(min(self._row, gather.rows - 1), 0) if bad is None else bad

    def _choose(self, chosen: int) -> None:
        self._row = chosen

    def _reshape(self, shape: Shape) -> None:
        old = self._gather
        source = old.source if shape == old.source.shape else replace(old.source, shape=shape, values=None)
        self._become(Gather.of(source, old.indices, old.batch_dims) if old.made_up else replace(old, source=source))

    def _reindex(self, values: NDArray[Any]) -> None:
        indices = Tensor(values.shape, "int64", values=values, name=self._gather.indices.name)
        self._become(Gather.of(self._gather.source, indices, self._gather.batch_dims))

    def _act(self, verb: str, argument: str) -> None:
        # The picture in the browser can be one step behind the state.
        gather, chosen = self._gather, int(argument)
        if verb == "row" and chosen < gather.rows:
            self._row = chosen
        elif verb == "cell" and gather.rows and not isinstance(gather.layout, Finding):
            self._gather, self._row = gather.pointing_at(self._row, chosen)

    def _sync(self) -> None:
        gather = self._gather
        shape = known(gather.indices.shape)
        typeable = 0 < gather.rows * gather.depth <= MOST_TYPED and gather.table.size == gather.rows * gather.depth
        self._shape.show(format_shape(gather.source.shape))
        self._indices.show(str(np.reshape(gather.table, shape).tolist()) if typeable else "")
        self._indices.text.placeholder = f"of shape {format_shape(gather.indices.shape)}: type to replace them"
        deepest = gather.source.rank - gather.batch_dims + 1
        for counter, value, most in (
            (self._depth, gather.depth, deepest),
            (self._batch, gather.batch_dims, gather.source.rank - 1),
            (self._chosen, self._row, gather.rows - 1),
        ):
            counter.max = min(max(value, most), LARGEST_COUNTER)
            counter.value = value

    def _draw(self) -> Scene:
        return draw_gather(self._gather, self._row)
