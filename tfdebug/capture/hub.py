"""The one name among the builtins through which tapped code reaches the recorder."""

from __future__ import annotations

import builtins
import os
from collections import defaultdict
from typing import Any, ClassVar

from tfdebug.capture import debuggers
from tfdebug.capture.gates import never
from tfdebug.capture.rewrite import HUB


class _Idle:
    """Answers tapped code that is still running when the trace has ended, as in another thread."""

    enter = __enter__ = __exit__ = begin = note = turn = stop = staticmethod(never)
    tap = ready = staticmethod(lambda _, value: value)
    gates: ClassVar[dict[int, object]] = defaultdict(lambda: never)


_IDLE = _Idle()


def connect(recorder: Any) -> None:
    setattr(builtins, HUB, recorder)
    if debuggers.is_attached():
        recorder.stop(debuggers.NOTE)
    else:
        debuggers.watch(recorder.stop)


def disconnect() -> None:
    setattr(builtins, HUB, _IDLE)
    debuggers.stop_watching()


def is_recording() -> bool:
    return getattr(builtins, HUB, _IDLE) is not _IDLE


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: getattr(builtins, HUB, _IDLE).stop())
