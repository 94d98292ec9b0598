"""The one name among the builtins through which tapped code reaches the recorder."""

from __future__ import annotations

import builtins
import os
from collections import defaultdict
from typing import ClassVar

from tfdebug.capture.gates import never
from tfdebug.capture.rewrite import HUB


class _Idle:
    """Answers tapped code that is still running when the trace has ended, as in another thread."""

    enter = leave = begin = note = turn = stop = staticmethod(never)
    tap = ready = staticmethod(lambda _, value: value)
    gates: ClassVar[dict[int, object]] = defaultdict(lambda: never)


def connect(recorder: object) -> None:
    setattr(builtins, HUB, recorder)


def disconnect() -> None:
    setattr(builtins, HUB, _Idle)


def is_recording() -> bool:
    return getattr(builtins, HUB, _Idle) is not _Idle


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: getattr(builtins, HUB, _Idle).stop())
