"""A result does not show whether it was written into a buffer, so this watches the answer's calls."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from tfdebug.exercises import book


def must_concat_into_buffer(solution: book.Function) -> book.Function:
    """Goes above `define`."""
    book.find(solution).supervisor = _supervise
    return solution


def _supervise(answer: Callable[[], Any]) -> Any:
    buffers = []

    # Unlike a patched `concat`, a profiler also sees one that was imported under another name.
    def note_buffer(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_code.co_name in ("concat", "concatenate"):
            buffers.append(frame.f_locals.get("out"))

    earlier = sys.getprofile()
    sys.setprofile(note_buffer)
    try:
        result = answer()
    finally:
        sys.setprofile(earlier)
    if result is not None and not any(buffer is not None and np.array_equal(buffer, result) for buffer in buffers):
        raise book.WrongMethodError("your result is not a buffer that `concat` was given as `out=`")
    return result
