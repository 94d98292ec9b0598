"""The line magic and its commands."""

from __future__ import annotations

import ast
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, needs_local_scope, no_var_expand
from IPython.display import display

from tfdebug import latest
from tfdebug.capture.hub import is_recording
from tfdebug.core import sources
from tfdebug.core.report import Report
from tfdebug.magic.failures import loaded_versions
from tfdebug.magic.handover import hand_over
from tfdebug.magic.hooks import Hooks
from tfdebug.render.fixes import numbered_fixes
from tfdebug.render.markdown import question_markdown

Names = dict[str, Any]

_MODES = {
    "on": "tfcheck traces every cell, and shows a card when it finds something.",
    "errors": "tfcheck explains cells that fail, and traces those that start with %%tfcheck.",
    "off": "tfcheck does nothing unless a cell starts with %%tfcheck.",
}


@magics_class
class Commands(Magics):  # type: ignore[misc]
    def __init__(self, shell: Any, hooks: Hooks) -> None:
        super().__init__(shell)
        self._hooks = hooks

    @cell_magic("tfcheck")  # type: ignore[untyped-decorator]
    def _cell(self, line: str, cell: str) -> Any:
        """Run the cell once, traced: show its shape flow, and explain a shape error or a bug that raises nothing.

        Put %%tfcheck alone on the first line. End a line with `# tfcheck: ignore` to silence its warnings.
        """
        if line.strip():
            raise UsageError(f"%%tfcheck takes no arguments, but got {line.strip()!r}. The code starts on line 2.")
        # In a cell the header has become a comment by now. This is the call that an exported notebook makes.
        raw, caller = f"%%tfcheck\n{cell}", _caller_of_magic()
        source = sources.Source(self.shell.transform_cell(raw), raw)
        return self._traced(source, caller.f_globals, caller.f_globals, self._hooks.show_before_traceback)

    @line_magic("%tfcheck")  # type: ignore[untyped-decorator]
    def _misplaced(self, line: str) -> None:
        """IPython reads a %%tfcheck that is not on its cell's first line as a line magic of this name."""
        above = "a comment" if self._hooks.raw.lstrip().startswith("#") else "other code"
        raise UsageError(f"%%tfcheck must be the first line of its cell, but {above} is above it. Move it to the top.")

    @no_var_expand  # type: ignore[untyped-decorator]
    @needs_local_scope  # type: ignore[untyped-decorator]
    @line_magic("tfcheck")  # type: ignore[untyped-decorator]
    def _line(self, line: str, local_ns: dict[str, Any]) -> Any:
        """Trace one statement, or work with the last report.

        %%tfcheck                  on a cell's first line: run the cell once, traced
        %tfcheck STATEMENT         run it once, traced
        %tfcheck                   the last report again, unfolded
        %tfcheck fix [N]           put the repaired code in a new cell, without running it
        %tfcheck explore           open the last finding in a widget
        %tfcheck markdown          print the last card or error, to paste into a question
        %tfcheck on|errors|off     trace every cell / explain failures only (the default) / nothing
        %tfcheck hints on|off      fold origins and fixes away as hints, for teaching
        %tfcheck include PACKAGE   trace an installed package as if it were your own code
        %tfcheck help              this list
        """
        match line.partition("#")[0].split():
            case []:
                self._hooks.show(self._last(), unfolded=True)
            case ["on" | "errors" | "off" as mode]:
                self._hooks.mode = mode
                print(_MODES[mode])
            case ["hints", "on" | "off" as switch]:
                self._hooks.hints = switch == "on"
            case ["fix"]:
                self._fix(1)
            case ["fix", number] if number.isidentifier() or number.lstrip("-").isdecimal():
                self._fix(int(number) if number.isdecimal() else 0)
            case ["help" | "--help" | "-h"]:
                print(inspect.getdoc(self._line))
            case ["markdown"]:
                self._markdown()
            case ["explore"]:
                from tfdebug.widgets.explore import widget_for  # ipywidgets is slow to import

                display(widget_for(self._last()))
            case ["include", *packages] if packages and packages[0][0].isalpha():
                sources.included.update(*[_paths(package.strip(",")) for package in packages])
            case ["hints" | "include"] | ["hints", _]:
                raise UsageError("Write `%tfcheck hints on`, `%tfcheck hints off` or `%tfcheck include PACKAGE`.")
            case _:
                return self._statement(line, local_ns)
        return None

    def _last(self) -> Report:
        if report := latest.get():
            return report
        raise UsageError("There is no report yet. Run a cell that starts with %%tfcheck.")

    def _fix(self, number: int) -> None:
        presenter = self._hooks.presenter
        if not latest.get():
            raise UsageError("There is no report yet, so there is no fix. If you have taken it, delete this cell.")
        if failure := presenter.failure_since_report():
            raise UsageError(
                f"The last error, {failure.error_type}, got no card, so there is no fix for it. "
                "For the fix on an older card, run that card's cell again."
            )
        fixes = numbered_fixes(self._last())
        if not fixes:
            raise UsageError("The last report has no repaired cell. Its card says what to change.")
        if not 1 <= number <= len(fixes):
            raise UsageError(f"Choose a fix from 1 to {len(fixes)}." if fixes[1:] else "The card has only fix 1.")
        hand_over(self.shell, fixes[number - 1], presenter.cell_of(self._last()))

    def _markdown(self) -> None:
        presenter = self._hooks.presenter
        report = None if presenter.failure_since_report() else latest.get()
        if report is None and presenter.failure is None:
            raise UsageError("There is no report and no error yet. Run the cell that you want to ask about.")
        print(question_markdown(report, presenter.failure, loaded_versions()))

    def _statement(self, line: str, local_ns: dict[str, Any]) -> Any:
        shell, hooks = self.shell, self._hooks
        number = next(
            (n for n, written in enumerate(hooks.raw.split("\n")) if "%tfcheck" in written and line in written), 0
        )
        source = sources.Source(shell.transform_cell(line), hooks.raw, number)
        source.cell = hooks.history.running.count if hooks.history.running else None
        return self._traced(source, shell.user_ns, local_ns, hooks.show_after_traceback)

    def _traced(
        self, source: sources.Source, namespace: Names, local_ns: Names, on_failure: Callable[[Report], None]
    ) -> Any:
        filename = self.shell.compile.cache(source.text)
        tree = self.shell.compile.ast_parse(source.text, filename)
        if is_recording():
            return self._run(tree, filename, namespace, local_ns)
        latest.replace(Report(traced=True))
        investigation = self._hooks.investigate(source)
        try:
            tapped = investigation.rewrite(source, namespace)
            result = self._run(tapped or tree, filename, namespace, local_ns)
        except BaseException as error:
            latest.replace(investigation.conclude(error))
            on_failure(self._last())
            raise
        latest.replace(investigation.conclude(None))
        self._hooks.show(self._last())
        return result

    def _run(self, tree: ast.Module, filename: str, namespace: Names, local_ns: Names) -> Any:
        compiler = self.shell.compile
        if not tree.body or not isinstance(last := tree.body[-1], ast.Expr):
            return exec(compiler(tree, filename, "exec"), namespace, local_ns)
        exec(compiler(ast.Module(tree.body[:-1], []), filename, "exec"), namespace, local_ns)
        return eval(compiler(ast.Expression(last.value), filename, "eval"), namespace, local_ns)


def _caller_of_magic() -> FrameType:
    """Under `%run`, an exported notebook's variables are not the shell's."""
    return next(frame for frame, _ in traceback.walk_stack(sys._getframe()) if not _is_plumbing(frame))


def _is_plumbing(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in ("tfdebug", "IPython", "decorator")


def _paths(package: str) -> list[str]:
    spec = importlib.util.find_spec(package) if package.partition(".")[0] in sys.modules or "." not in package else None
    if not spec or not (spec.submodule_search_locations or spec.has_location):
        raise UsageError(f"There is no installed package called {package!r} with source files to trace.")
    return [f"{folder}{os.sep}" for folder in spec.submodule_search_locations or ()] or [str(spec.origin)]
