"""The controls of the stride map."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Shape, format_shape
from tfdebug.render.scene import Scene
from tfdebug.widgets.common.base import LARGEST_COUNTER, ShapeWidget, row
from tfdebug.widgets.common.given import given_tensor
from tfdebug.widgets.common.typed import parse_indices, parse_shape
from tfdebug.widgets.gather_widget.memory import strides_of
from tfdebug.widgets.gather_widget.picture import draw_gather
from tfdebug.widgets.gather_widget.state import Gather, known

EXAMPLE_SOURCE = (2, 3, 4)
EXAMPLE_INDICES = [[1, 2], [0, 1], [1, 0]]
MOST_TYPED = 60


def given_gather(tensor: object, indices: object) -> Gather:
    source = given_tensor(EXAMPLE_SOURCE if tensor is None else tensor, "tensor", read_values=True)
    if indices is None:
        indices = EXAMPLE_INDICES if tensor is None else (3, max(min(source.rank - 1, 2), 1))
    elif isinstance(indices, str):
        indices = parse_indices(indices)
    given = given_tensor(indices, "indices", read_values=True, list_is_values=True)
    return replace(Gather.of(source, given), strides=strides_of(tensor))


class GatherWidget(ShapeWidget):
    def __init__(self, gather: Gather) -> None:
        self._gather = gather
        self._given = self._own = self._gather
        """As the widget was opened, and with the indices that the user last gave, typed or clicked."""
        self._row = self._gather.first_bad_row or 0
        super().__init__("gather")
        self._shape = self._field("Source shape", parse_shape, self._reshape, 300)
        self._indices = self._field("Indices", parse_indices, self._reindex, 440)
        self._depth = self._counter("Index depth", self._deepen)
        self._batch = self._counter("batch_dims", self._rebatch)
        self._chosen = self._counter("Index row", self._choose, 80)
        self._open(self._shape, self._indices, row(self._depth, self._batch, self._chosen))

    def finding(self) -> Finding | None:
        gather = self._gather
        if isinstance(gather.layout, Finding):
            return gather.layout
        return None if gather.first_bad_row is None else gather.fault(gather.first_bad_row)

    def _become(self, gather: Gather) -> None:
        self._gather = gather
        bad = gather.first_bad_row
        self._row = max(min(self._row, gather.rows - 1), 0) if bad is None else bad

    def _choose(self, chosen: int) -> None:
        self._row = chosen

    # Each of these starts from what the user gave, so that changing a control and changing it back loses nothing.

    def _reshape(self, shape: Shape) -> None:
        given = self._given
        source, strides = given.source, given.strides
        if shape != source.shape:
            source, strides = replace(source, shape=shape, values=None), None
        self._own = self._own.with_source(source, strides)
        self._become(self._gather.with_source(source, strides))

    def _rebatch(self, batch_dims: int) -> None:
        self._become(self._own.with_batch_dims(batch_dims))

    def _deepen(self, depth: int) -> None:
        self._become(self._own.with_batch_dims(self._gather.batch_dims).with_depth(depth))

    def _reindex(self, values: NDArray[Any]) -> None:
        self._own = self._gather.with_indices(Tensor(values.shape, "int64", values=values, name=self._own.indices.name))
        self._become(self._own)

    def _act(self, verb: str, argument: str) -> None:
        # The picture in the browser can be one step behind the state.
        gather, chosen = self._gather, int(argument)
        if verb == "row" and chosen < gather.rows:
            self._row = chosen
        elif verb == "cell" and gather.rows and not isinstance(gather.layout, Finding):
            self._gather, self._row = gather.pointing_at(self._row, chosen)
            self._own = self._gather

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

    def _draw(self, scene: Scene) -> None:
        draw_gather(scene, self._gather, self._row)
