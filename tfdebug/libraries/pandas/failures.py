"""A frame's values and labels may be held by no variable of the user's. pandas's own check still has them."""

from __future__ import annotations

from types import FrameType

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.rules.data.tables import require_length


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    where = frame.f_globals.get("__name__"), frame.f_code.co_name
    if where != ("pandas.core.internals.construction", "_check_values_indices_shape_match"):
        return None
    found = frame.f_locals
    values = Tensor(found["values"].shape, name="data")
    try:
        require_length(Tensor(found["columns"].shape, name="columns"), 0, values, 1, "DataFrame", "name")
        require_length(Tensor(found["index"].shape, name="index"), 0, values, 0, "DataFrame", "label")
    except ShapeError as rejection:
        return rejection.finding
    return None
