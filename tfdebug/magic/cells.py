"""A cell's text: as the editor shows it, and as Python runs it."""

from __future__ import annotations

import ast
import re
import sys
import textwrap
import traceback
from dataclasses import replace
from typing import Any

from tfdebug.core.bindings import walk_scope
from tfdebug.core.sources import Source, Sources, is_top_level
from tfdebug.history import MOST_RUNS, History

MARKER = "# %%tfcheck\n"

_HEADER = re.compile(r"\s*%%tfcheck\s*(#.*)?$")
_RUNS_ITS_BODY_ONCE = re.compile(r"\s*%%(time|capture)\b")
_RUN_A_SCRIPT = ("safe_execfile", "safe_run_module")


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


def source_of(transformer: Any, raw: str, number: int | None) -> Source:
    """The Python code of a cell. Under `%%time` or `%%capture`, that is the cell's body.

    The `transformer` is a shell, or its manager of input transformers.
    """
    lines = _lines(raw)
    code, offset, is_timed = raw, _leading_blanks(lines), False
    lines = "".join(comment_out_header([line + "\n" for line in lines[offset:]])).split("\n")
    while lines and (magic := _RUNS_ITS_BODY_ONCE.match(lines[0])):
        blanks = _leading_blanks(lines[1:])
        code, offset, is_timed = "\n".join(lines[1:]), offset + 1 + blanks, magic[1] == "time"
        lines = lines[1 + blanks :]
    try:
        text = transformer.transform_cell(code)
    except Exception:  # IPython is about to meet the same error, and reports it
        text = ""
    source = Source(text, raw, offset, number, is_timed=is_timed)
    if "%time " in raw and (inlined := _with_timed_lines_inlined(source)) != text:
        return replace(source, text=inlined, with_magics=Source(text))
    return source


def _with_timed_lines_inlined(source: Source) -> str:
    """Outside functions, `%time x = 1` does just what `x = 1` does."""
    lines = list(source.lines)
    for statement in walk_scope(source.tree):
        match statement:
            case ast.Expr(call) | ast.Assign(value=call) if (code := _timed_code(call)) is not None:
                inside = [type(part) for part in Source(code).tree.body]
                if inside == [ast.Expr] or (len(inside) == 1 and isinstance(statement, ast.Expr)):
                    before = lines[call.lineno - 1].encode()[: call.col_offset].decode()
                    lines[call.lineno - 1] = before + code
    inlined = "\n".join(lines)
    return inlined if Source(inlined).tree.body else source.text


def _timed_code(call: ast.expr) -> str | None:
    match call:
        case ast.Call(ast.Attribute(_, "run_line_magic"), [ast.Constant("time"), ast.Constant(str(code))]):
            return code.strip() if call.lineno == call.end_lineno and "\n" not in code else None
    return None


def failing_line(error: BaseException, cell: Source | None, namespace: dict[str, Any]) -> int:
    """The line of the cell's own statements that an exception came through."""
    sources = Sources(cell)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_top_level(frame.f_code) and frame.f_globals is namespace and sources.of(frame.f_code):
            return line
    return 0


def error_of_a_script() -> BaseException | None:
    """The last error that IPython showed, if `%run` caught it. The cell goes on after such an error."""
    error: BaseException | None = getattr(sys, "last_value", None)
    caught_in = error.__traceback__ if isinstance(error, BaseException) else None
    return error if caught_in and caught_in.tb_frame.f_code.co_name in _RUN_A_SCRIPT else None


def history_of(shell: Any) -> History:
    """With the cells that ran before the extension was loaded. The one that is loading it is left to the hooks."""
    history, manager = History(shell.user_ns), shell.history_manager
    cells = list(enumerate(zip(manager.input_hist_raw, manager.input_hist_parsed, strict=False)))
    for number, (raw, parsed) in cells[-MOST_RUNS:]:
        if raw and not (number == len(cells) - 1 and "tfdebug" in raw):
            plain = Source(parsed, raw, _leading_blanks(_lines(raw)), number)
            run = history.begin(source_of(shell, raw, number) if "%time" in raw or "%%capture" in raw else plain)
            run.doubted = number in getattr(manager, "exceptions", ())
    history.running = None
    return history
