"""The line magic and its commands."""

from __future__ import annotations

import ast
import importlib.util
import os
import sys
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, needs_local_scope, no_var_expand
from IPython.display import display

from tfdebug import latest
from tfdebug.capture.hub import is_recording
from tfdebug.core import sources
from tfdebug.core.bindings import needed
from tfdebug.core.report import Report
from tfdebug.diagnose.investigation import Investigation
from tfdebug.magic.hooks import Hooks, announce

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
    def _cell(self, line: str, cell: str) -> None:
        """Run the cell once, traced: show its shape flow, and explain a shape error or a bug that raises nothing.

        Put %%tfcheck alone on the first line. End a line with `# tfcheck: ignore` to silence its warnings.
        """
        # A well-formed header has become a comment before IPython looks for a magic.
        if line.strip():
            raise UsageError(f"%%tfcheck takes no arguments, but got {line.strip()!r}. The code starts on line 2.")
        raise UsageError("%%tfcheck must be the first line of its cell, above any other cell magic.")

    @no_var_expand  # type: ignore[untyped-decorator]
    @needs_local_scope  # type: ignore[untyped-decorator]
    @line_magic("tfcheck")  # type: ignore[untyped-decorator]
    def _line(self, line: str, local_ns: dict[str, Any]) -> Any:
        """Trace one statement, or work with the last report.

        %tfcheck STATEMENT         run it once, traced
        %tfcheck                   the last report again, unfolded
        %tfcheck fix [N]           put the repaired cell in a new cell, without running it
        %tfcheck explore           open the widget that suits the last finding
        %tfcheck on|errors|off     trace every cell / explain failures only (the default) / nothing
        %tfcheck hints on|off      fold origins and fixes away as hints, for teaching
        %tfcheck include PACKAGE   trace an installed package as if it were your own code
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
        cells = [fix.cell for finding in self._last().findings for fix in finding.fixes if fix.cell]
        if not cells:
            raise UsageError("The last report has no repaired cell. Its card says what to change.")
        if not 1 <= number <= len(cells):
            raise UsageError(f"Choose a fix from 1 to {len(cells)}.")
        self.shell.set_next_input(cells[number - 1], replace=False)

    def _statement(self, line: str, local_ns: dict[str, Any]) -> Any:
        shell, hooks = self.shell, self._hooks
        text = shell.transform_cell(line)
        number = next(
            (n for n, written in enumerate(hooks.raw.split("\n")) if "%tfcheck" in written and line in written), 0
        )
        source, filename = sources.Source(text, hooks.raw, number), shell.compile.cache(text)
        tree = shell.compile.ast_parse(text, filename)
        if is_recording():
            return self._run(tree, filename, local_ns)
        latest.replace(Report(traced=True))
        investigation = Investigation(hooks.sources(source), announce)
        try:
            tapped = investigation.rewrite(source, shell.user_ns, needed(source.tree))
            result = self._run(tapped or tree, filename, local_ns)
        except BaseException as error:
            hooks.after_traceback = investigation.conclude(error)
            latest.replace(hooks.after_traceback)
            raise
        latest.replace(investigation.conclude(None))
        hooks.show(self._last())
        return result

    def _run(self, tree: ast.Module, filename: str, local_ns: dict[str, Any]) -> Any:
        *body, last = tree.body
        if not isinstance(last, ast.Expr):
            return exec(self.shell.compile(tree, filename, "exec"), self.shell.user_ns, local_ns)
        exec(self.shell.compile(ast.Module(body, []), filename, "exec"), self.shell.user_ns, local_ns)
        return eval(self.shell.compile(ast.Expression(last.value), filename, "eval"), self.shell.user_ns, local_ns)


def _paths(package: str) -> list[str]:
    spec = importlib.util.find_spec(package) if package.partition(".")[0] in sys.modules or "." not in package else None
    if not spec or not (spec.submodule_search_locations or spec.has_location):
        raise UsageError(f"There is no installed package called {package!r} with source files to trace.")
    return [f"{folder}{os.sep}" for folder in spec.submodule_search_locations or ()] or [str(spec.origin)]
