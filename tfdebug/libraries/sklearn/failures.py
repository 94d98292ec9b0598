"""scikit-learn's own checks still hold the data where no row could follow it, as behind a step of the user's."""

from __future__ import annotations

from types import FrameType

import numpy as np

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import NonNumbers, Tensor
from tfdebug.core.report import Finding
from tfdebug.libraries.describe import describe
from tfdebug.libraries.messages import message_of
from tfdebug.rules.data.contents import is_a_word, require_no_text
from tfdebug.rules.data.estimators import require_features

_DATA = "argument X"
"""In a summary, this gives way to the user's own name for it."""


def from_frame(frame: FrameType, error: BaseException) -> Finding | None:
    if frame.f_globals.get("__name__") != "sklearn.utils.validation" or not isinstance(error, ValueError):
        return None
    try:
        match frame.f_code.co_name, frame.f_locals:
            case "_check_n_features", {"estimator": estimator, "X": data} if x := _table(data):
                fitted = describe(vars(estimator).get("n_features_in_"))
                if isinstance(fitted, int):
                    require_features(x, Tensor((None, fitted)), type(estimator).__name__, "input")
            case "check_array", {"array_orig": data, "estimator_name": str(owner)} if x := _table(data):
                if message_of(error).startswith("could not convert string"):
                    require_no_text(x, owner, "input")
    except ShapeError as rejection:
        rejection.finding.advice = [line.replace(_DATA, "X") for line in rejection.finding.advice]
        return rejection.finding
    return None


def _table(data: object) -> Tensor | None:
    table = describe(data)
    if not isinstance(table, Tensor) or table.rank != 2:
        return None
    words: NonNumbers = table.non_numbers
    if type(data) is np.ndarray and data.dtype.kind in "OU" and len(data):
        words = tuple((column, "text") for column, cell in enumerate(data[0].tolist()) if is_a_word(cell))
    return Tensor(table.shape, table.dtype, table.framework, name=_DATA, non_numbers=words)
