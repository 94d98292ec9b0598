"""Exceptions that only pass through tfdebug's code, and belong to the user's."""

from __future__ import annotations

import signal
import traceback


def is_interrupt(error: BaseException) -> bool:
    """Whether it is a `KeyboardInterrupt` or the like, or came from a signal's handler, as a time limit does."""
    if not isinstance(error, Exception):
        return True
    handlers = [getattr(signal.getsignal(number), "__code__", None) for number in signal.valid_signals()]
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__))
