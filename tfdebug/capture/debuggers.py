"""Tracing stands down for a debugger, which would otherwise step into the taps."""

from __future__ import annotations

import bdb
import sys
import threading
import traceback
from collections.abc import Callable
from itertools import islice
from types import CodeType
from typing import Any

NOTE = "Tracing stood down for the debugger. The code ran as written."

_WAYS_TO_PAUSE = ("breakpoint", "set_trace")
_FRAMES_FROM_BDB_TO_RESET = 4


def is_attached() -> bool:
    """Whether pdb or one of its kin is following this thread, or JupyterLab's debugger is switched on."""
    if issubclass(type(getattr(sys.gettrace(), "__self__", None)), bdb.Bdb):
        return True
    monitoring = getattr(sys, "monitoring", None)  # pdb uses it from Python 3.14 on
    if monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID) not in (None, "pydevd"):
        return True
    # pydevd, which debugpy runs, keeps its hooks after the user has switched the debugger off.
    debugpy = sys.modules.get("debugpy")
    return bool(debugpy and "pydevd" in sys.modules and debugpy.is_client_connected())


def may_pause(code: CodeType) -> bool:
    return any(name in code.co_names for name in _WAYS_TO_PAUSE)


def watch(stand_down: Callable[[str], None]) -> None:
    """Python tells nobody that a debugger starts, but pdb and its kin all reset themselves first."""
    stop_watching()
    thread, usual_reset = threading.get_ident(), bdb.Bdb.reset

    def reset(self: Any) -> None:
        usual_reset(self)
        callers = islice(traceback.walk_stack(sys._getframe()), _FRAMES_FROM_BDB_TO_RESET)
        if not any(frame.f_globals is vars(bdb) for frame, _ in callers):
            return  # a post-mortem, which steps nowhere
        # The frames that are running keep their taps.
        self.skip = {*(self.skip or ()), f"{__package__}.*"}
        if threading.get_ident() == thread:
            stand_down(NOTE)

    vars(reset)["usual_reset"] = usual_reset
    bdb.Bdb.reset = reset  # type: ignore[method-assign]


def stop_watching() -> None:
    bdb.Bdb.reset = getattr(bdb.Bdb.reset, "usual_reset", bdb.Bdb.reset)  # type: ignore[method-assign]
