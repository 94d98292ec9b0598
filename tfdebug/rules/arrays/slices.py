"""The length of a slice or a range, by arithmetic on its bounds."""

from __future__ import annotations

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import Opaque, Tensor


def range_length(start: int, stop: int, step: int) -> int:
    if step < 0:
        start, stop, step = stop, start, -step
    span = stop - start if start else stop
    return max(span if step == 1 else (span + step - 1) // step, 0)


def slice_length(part: slice, size: int | None) -> int | None:
    """A slice that keeps everything gives `size` itself."""
    bounds = (part.start, part.stop, part.step)
    if size is None or any(isinstance(bound, Tensor | Opaque) for bound in bounds):
        return None
    if not all(isinstance(bound, int | None) for bound in bounds) or part.step == 0:
        raise NoVerdict("not a slice of integers")
    step = 1 if part.step is None else part.step
    if part.start is None and part.stop is None:
        return range_length(0, size, step if step > 0 else -step)
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def position(bound: int | None, default: int) -> int:
        return default if bound is None else max(min(high, bound if bound >= 0 else size + bound), low)

    first, last = (low, high) if step > 0 else (high, low)
    return range_length(position(part.start, first), position(part.stop, last), step)
