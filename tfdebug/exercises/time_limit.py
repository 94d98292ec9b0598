"""Stops a call that does not end, and leaves the kernel as it is."""

from __future__ import annotations

import signal
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

SECONDS = 10.0
"""Of computing. The clock would also count the time that a busy machine spends on other students."""
CLOCK_FACTOR = 3
"""A call that only waits uses no processor, so it is stopped by the clock, at this many times its limit."""
_REPEAT_SECONDS = 0.05


class OutOfTime(BaseException):
    """Not an `Exception`, so that an answer's own `except Exception` lets it pass."""


def call_within(seconds: float, call: Callable[[], Any]) -> Any:
    """Only the main thread gets signals, and Windows has no timer for them. There the call has no limit."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        return call()
    started, computed = time.monotonic(), time.thread_time()

    def stop_if_late(_: int, frame: FrameType | None) -> None:
        if frame is None or frame.f_code is call_within.__code__ or _is_in_debugger(frame):
            return
        if time.thread_time() - computed >= seconds or time.monotonic() - started >= CLOCK_FACTOR * seconds:
            raise OutOfTime

    earlier_handler = signal.signal(signal.SIGALRM, stop_if_late)
    # The timer repeats, since a bare `except` may swallow the first exception.
    earlier_delay, earlier_interval = signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier_handler or signal.SIG_DFL)
        if earlier_delay:
            left = earlier_delay - (time.monotonic() - started)
            signal.setitimer(signal.ITIMER_REAL, max(left, _REPEAT_SECONDS), earlier_interval)


def _is_in_debugger(frame: FrameType) -> bool:
    return any(caller.f_globals.get("__name__") == "bdb" for caller, _ in traceback.walk_stack(frame))
