"""Holds back a notebook cell's traceback until it is known whether a card goes above it."""

from __future__ import annotations

import traceback
from typing import Any

from tfdebug.render.document import literal, one_line
from tfdebug.render.markdown import Failure

_RED, _PLAIN = "\x1b[31m", "\x1b[39m"


class HeldTraceback:
    """Only the traceback that ends a cell waits. IPython has dealt with the error by then, and only sends it later."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.may_hold = False
        """Set only while `release` is sure to follow."""
        self._ends_cell = False
        self._held: tuple[type[BaseException], BaseException, list[str]] | None = None
        self._replaced: dict[str, Any] = {}

    def install(self) -> None:
        # In a terminal the last output is the one in view, and that is the card already.
        if hasattr(self._shell, "kernel"):
            for name, ours in self._stand_ins().items():
                self._replaced[name] = getattr(self._shell, name)
                setattr(self._shell, name, ours)

    def uninstall(self) -> None:
        self.release()
        for name, ours in self._stand_ins().items():
            # Another extension may have wrapped ours since. It then stays, and passes everything on.
            if getattr(self._shell, name) == ours:
                setattr(self._shell, name, self._replaced[name])

    def release(self, explained: Failure | None = None) -> None:
        """Send what was held: whole, or cut down to the user's lines if a card has `explained` it."""
        held, self._held, self.may_hold = self._held, None, False
        if held is None:
            return
        error_type, error, lines = held
        try:
            if explained:
                lines = min(lines, _short_traceback(error, explained), key=_height)
        finally:
            self._replaced["_showtraceback"](error_type, error, lines)

    def _stand_ins(self) -> dict[str, Any]:
        return {"showtraceback": self._format, "_showtraceback": self._send}

    def _format(self, *arguments: Any, **options: Any) -> Any:
        self._ends_cell = bool(options.get("running_compiled_code"))
        try:
            return self._replaced["showtraceback"](*arguments, **options)
        finally:
            self._ends_cell = False

    def _send(self, etype: type[BaseException], evalue: BaseException, stb: list[str]) -> None:
        # Under `%pdb` the debugger starts next, and needs the traceback above it.
        if self.may_hold and self._ends_cell and self._held is None and not self._shell.call_pdb:
            self._held = etype, evalue, stb
        else:
            self._replaced["_showtraceback"](etype, evalue, stb)


def _short_traceback(error: BaseException, failure: Failure) -> list[str]:
    """One line for each of the user's frames, and then the error's own type and message."""
    frames = [f"  {literal(str(at), 160)}: {one_line(at.source, 100)}" for at in failure.lines]
    heading = "Traceback, shortened (run %tb to see all of it):"
    message = "".join(traceback.format_exception_only(error)).rstrip()
    name, colon, rest = message.partition(":")
    return [heading, *frames, f"{_RED}{name}{_PLAIN}{colon}{rest}"]


def _height(lines: list[str]) -> int:
    return sum(line.count("\n") + 1 for line in lines)
