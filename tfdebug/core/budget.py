"""The one budget for the work after an error. It is counted in steps, so that a card is the same on any machine.

Past its share, a part of the work follows no more calls or loops, and goes by the variables that are still there. The
search for fixes counts its own steps. The clock is the last resort, for input on which single steps are slow.
"""

from __future__ import annotations

import contextlib
import gc
import time
from collections.abc import Iterator
from contextvars import ContextVar

NODES_FOR_EARLIER_CELLS = 4_000
NODES_UP_TO_THE_FAILURE = 4_000
NODES_AFTER_THE_FAILURE = 1_000
NODES_FOR_THE_CELLS_BELOW = 1_500
NODES_FOR_A_CALL_OR_LOOP = 2_000
"""With all that is inside it, so that one cannot use up the share of the others."""
NODES_FOR_ANY_FRAME = 200
"""A frame that the error came through gets these even if its callers have used up the share."""

MOST_STATEMENTS = 400
"""That are followed of the earlier cells, and in a block on either side of the failure. The nearest go first."""

MOST_SECONDS = 5
"""Of processor time, which a busy machine does not inflate."""

_clock = getattr(time, "thread_time", time.monotonic)  # Pyodide has only the second
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class OutOfTime(BaseException):
    """No `Exception`, since it must pass the guards that contain faults."""


@contextlib.contextmanager
def on_the_clock() -> Iterator[None]:
    """The collector rests meanwhile: one pass over a loaded framework's objects takes as long as a card."""
    token, was_collecting = _deadline.set(_clock() + MOST_SECONDS), gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_collecting:
            gc.enable()
        _deadline.reset(token)


def check_the_clock() -> None:
    deadline = _deadline.get()
    if deadline is not None and _clock() > deadline:
        raise OutOfTime
