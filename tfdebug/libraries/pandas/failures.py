"""A frame's values and labels may be held by no variable of the user's. pandas's own check still has them."""

from __future__ import annotations

from numbers import Integral
from types import FrameType
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.libraries.describe import describe
from tfdebug.rules.data.tables import position_for_a_label, require_length


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    try:
        _check((frame.f_globals.get("__name__"), frame.f_code.co_name), frame, error)
    except ShapeError as rejection:
        return rejection.finding
    return None


def _check(where: tuple[object, str], frame: FrameType, error: BaseException) -> None:
    match where:
        case "pandas.core.internals.construction", "_check_values_indices_shape_match":
            values, columns, index = (_shaped(frame, name) for name in ("values", "columns", "index"))
            require_length(columns, 0, values.renamed("data", None), 1, "DataFrame", "name")
            require_length(index, 0, values.renamed("data", None), 0, "DataFrame", "label")
        case "pandas.core.common", "require_length_match" if _is_an_array(frame.f_locals["data"]):
            require_length(_shaped(frame, "data"), 0, _shaped(frame, "index"), 0, "assign", "value")
        case "pandas.core.indexers.utils", "check_key_length" if type(names := frame.f_locals["key"]) is list:
            require_length(Tensor((len(names),), name="columns"), 0, _shaped(frame, "value"), 1, "assign", "name")
        case "pandas.core.series" | "pandas.core.frame", "__getitem__" if isinstance(error, KeyError):
            if _serves_a_sample(frame) or _counts_from_the_end(frame):
                raise position_for_a_label(_shaped(frame, "self"), int(frame.f_locals["key"]))


def _shaped(frame: FrameType, name: str) -> Tensor:
    return Tensor(frame.f_locals[name].shape, name=name)


def _is_an_array(value: Any) -> bool:
    fact = describe(value, most_items=0)
    return isinstance(fact, Tensor) and fact.rank > 0


def _counts_from_the_end(frame: FrameType) -> bool:
    key = frame.f_locals["key"]
    return type(key) is int and -len(frame.f_locals["self"]) <= key < 0


def _serves_a_sample(frame: FrameType) -> bool:
    """Elsewhere a whole number may well be meant as a label."""
    caller, key = frame.f_back, frame.f_locals["key"]
    is_in_a_dataset = caller is not None and caller.f_code.co_name == "__getitem__"
    return is_in_a_dataset and isinstance(key, Integral) and 0 <= int(key) < len(frame.f_locals["self"])
