"""A cell's text: as the editor shows it, and as Python runs it."""

from __future__ import annotations

import re
import textwrap
import traceback
from typing import Any

from tfdebug.core.sources import Source, is_top_level
from tfdebug.history import MOST_RUNS, History

MARKER = "# %%tfcheck\n"

_HEADER = re.compile(r"\s*%%tfcheck\s*(#.*)?$")
_RUNS_ITS_BODY_ONCE = re.compile(r"\s*%%(time|capture)\b")


def comment_out_header(lines: list[str]) -> list[str]:
    """An input transformer. The cell then runs as any other, with its lines where the editor has them."""
    if not lines or not _HEADER.match(lines[0].rstrip()):
        return lines
    body = lines[1:]
    first = next((number for number, line in enumerate(body) if line.strip()), 0)
    if body and body[first].lstrip().startswith("%%"):  # another cell magic must come first
        return [body[first].lstrip().rstrip("\r\n") + "\n", MARKER, *body[:first], *body[first + 1 :]]
    code = [line for line in body if line.strip() and not line.lstrip().startswith("#")]
    if code and code[0][0] in " \t":
        body = textwrap.dedent("".join(body)).splitlines(keepends=True)
    return [MARKER, *body]


def _lines(raw: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", raw)


def _leading_blanks(lines: list[str]) -> int:
    return next((number for number, line in enumerate(lines) if line.strip()), 0)


def asks_for_tracing(raw: str) -> bool:
    return "%%tfcheck" in raw and bool(_HEADER.match(_lines(raw.lstrip())[0]))


def source_of(shell: Any, raw: str, number: int | None) -> Source:
    """The Python code of a cell. Under `%%time` or `%%capture`, that is the cell's body."""
    lines = _lines(raw)
    code, offset = raw, _leading_blanks(lines)
    lines = "".join(comment_out_header([line + "\n" for line in lines[offset:]])).split("\n")
    if _RUNS_ITS_BODY_ONCE.match(lines[0]):
        offset += 1 + _leading_blanks(lines[1:])
        code = "\n".join(lines[1:])
    try:
        return Source(shell.transform_cell(code), raw, offset, number)
    except Exception:  # IPython is about to meet the same error, and reports it
        return Source("", raw, offset, number)


def failing_line(error: BaseException | None, namespace: dict[str, Any]) -> int | None:
    """The line of the cell's own statements that an exception came through."""
    if error is None:
        return None
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if is_top_level(frame.f_code) and frame.f_globals is namespace]
    return lines[-1] if lines else 0


def history_of(shell: Any) -> History:
    """With the cells that ran before the extension was loaded. The one that is loading it is left to the hooks."""
    history, manager = History(shell.user_ns), shell.history_manager
    cells = list(enumerate(zip(manager.input_hist_raw, manager.input_hist_parsed, strict=False)))
    for number, (raw, parsed) in cells[-MOST_RUNS:]:
        if raw and not (number == len(cells) - 1 and "tfdebug" in raw):
            run = history.begin(Source(parsed, raw, _leading_blanks(_lines(raw)), number))
            run.doubted = number in getattr(manager, "exceptions", ())
    history.running = None
    return history
