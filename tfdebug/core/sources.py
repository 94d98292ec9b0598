"""Which code is the user's, and its text and syntax tree."""

from __future__ import annotations
import __future__

import ast
import contextlib
import copy
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Reversible, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

from tfdebug.core.assertions import as_pytest_compiles, is_rewritten
from tfdebug.core.installs import is_installed_elsewhere
from tfdebug.core.report import Location
from tfdebug.core.silence import no_warnings

Position = tuple[int, int]
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

LONGEST_NAME = 32
TWIN_OF = "tfdebug: twin of"
"""A twin's constants end with this and the code that it stands for, since its frames may outlive its run."""

_INSTALLED = (sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[1]) + os.sep)
_TIMED_FILES = ("<timed exec>", "<timed eval>")
"""IPython's names for all the code that `%time` and `%%time` have ever run."""
_CELL_MAGIC = re.compile(r"get_ipython\(\)\.run_cell_magic\(.*\)")
_NOT_THE_USERS = re.compile(r"[/\\](site|dist)-packages[/\\]|__autograph_generated_|torchinductor_")

included: set[str] = set()
"""Folders and files of installed packages that the user asked to have traced."""


def start(site: Any) -> Position:
    return site.lineno, site.col_offset


def end(site: Any) -> Position:
    return site.end_lineno, site.end_col_offset


def contains(outer: ast.AST, inner: ast.AST) -> bool:
    return isinstance(outer, ast.Module) or (start(outer) <= start(inner) and end(inner) <= end(outer))


def first_line(definition: Definition) -> int:
    return min([definition.lineno, *(part.lineno for part in getattr(definition, "decorator_list", []))])


def is_top_level(code: CodeType) -> bool:
    return code.co_name.startswith(("<module>", "<cell line"))  # the second is IPython 7's, and so Colab's


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _without_lines(code: CodeType) -> CodeType:
    constants = tuple(_without_lines(item) if isinstance(item, CodeType) else item for item in code.co_consts)
    return code.replace(co_firstlineno=1, co_linetable=b"", co_consts=constants)


def compile_quietly(statements: Sequence[ast.stmt], like: CodeType | None = None) -> CodeType:
    """Compiles source that Python also compiles, and warns about, itself."""
    flags = (like.co_flags & __future__.annotations.compiler_flag if like else 0) | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    filename = like.co_filename if like else "<tfdebug>"
    with no_warnings():
        code: CodeType = compile(ast.Module(list(statements), []), filename, "exec", flags, dont_inherit=True)
    return code


@dataclass(eq=False)
class Source:
    """A cell or a file."""

    text: str
    """As Python ran it: for a cell, after IPython's transformations, but with `%time x = 1` as `x = 1`."""
    raw: str | None = None
    """A cell as the editor shows it."""
    offset: int = 0
    """Add it to a line of `text` to get the editor's line."""
    cell: int | None = None
    file: str | None = None
    cell_id: str | None = None
    """The front end's name for the cell, if it gives one."""
    is_timed: bool = False
    """It is the body of a `%%time` cell."""
    with_magics: Source | None = None
    """Where it has `%time` lines: the same lines as IPython compiled them, with a call for each of those."""
    outdated: bool = False
    """The cell has since been edited and run again, so these lines no longer exist."""
    redefined: set[ast.stmt] = field(default_factory=set)
    """Its classes and functions that a later cell has defined in other words."""
    saved_at: int | None = None
    """Its place among the code cells of the saved notebook."""
    is_deleted: bool = False
    """The notebook has been saved without it since it ran."""
    position: int | None = None
    """Its likely place among the cells that have run."""
    is_inserted: bool = False
    """It is taken to stand above a cell that ran before it, though no file says so."""
    typed: Source | None = None
    """What the cell holds now, if it has been edited but not run again."""
    _definitions: dict[CodeType, Definition | None] = field(default_factory=dict)
    placed: dict[CodeType, CodeType] = field(default_factory=dict)
    """For each function that was found, the same instructions with the positions that they have in this text."""
    _compiled: dict[tuple[ast.stmt | None, int, bool], list[CodeType]] = field(default_factory=dict)
    _segments: dict[ast.AST, str] = field(default_factory=dict)

    @cached_property
    def tree(self) -> ast.Module:
        with no_warnings():
            try:
                return ast.parse(self.text)
            except (SyntaxError, ValueError):
                return ast.Module([], [])

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n|\r|\n", self.text)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: parent for parent in ast.walk(self.tree) for child in ast.iter_child_nodes(parent)}

    @cached_property
    def timed(self) -> dict[ast.stmt, ast.stmt]:
        """Each statement that a `%time` line runs, with the call of the magic that stands in its place."""
        if not self.with_magics:
            return {}
        own, calls = _statements_by_line(self.tree), _statements_by_line(self.with_magics.tree)
        return {own[line]: call for line, call in calls.items() if self.line(line) != self.with_magics.line(line)}

    def place_timed_line(self, code: CodeType, line: int) -> bool:
        """Whether it is what the `%time` on a line compiled. Its true positions are then in `placed`."""
        for statement, call in self.timed.items():
            if statement.lineno != line:
                continue
            is_a_value = isinstance(statement, ast.Expr) or isinstance(call, ast.Assign)
            unit = ast.Expression(statement.value) if is_a_value else ast.Module([statement], [])  # type: ignore[attr-defined]
            with no_warnings(), contextlib.suppress(SyntaxError):
                fresh = compile(unit, code.co_filename, "eval" if is_a_value else "exec", dont_inherit=True)
                if fresh.co_code == code.co_code:
                    self.placed |= dict(zip(nested_code(code), nested_code(fresh), strict=False))
                    return True
        return False

    def ancestors(self, site: ast.AST) -> Iterator[ast.AST]:
        while site in self.parents:
            site = self.parents[site]
            yield site

    @property
    def definitions(self) -> list[ast.FunctionDef | ast.ClassDef]:
        return [site for site in self.tree.body if isinstance(site, ast.FunctionDef | ast.ClassDef)]

    def is_gone(self, site: ast.AST) -> bool:
        """Whether the user has replaced this code since it ran."""
        if self.outdated or not (self.redefined or self.typed):
            return self.outdated
        statement = self.top_statement(site)
        return statement in self.redefined or (self.typed is not None and statement in self.not_in(self.typed))

    def stands_below(self, other: Source) -> bool:
        return self.position is not None and other.position is not None and self.position > other.position

    def not_in(self, other: Source) -> list[ast.stmt]:
        """The top-level statements that the other lacks, whatever its comments and its layout."""
        theirs = set(other._plain_statements.values())
        return [statement for statement, text in self._plain_statements.items() if text not in theirs]

    @cached_property
    def _plain_statements(self) -> dict[ast.stmt, str]:
        return {statement: ast.unparse(statement) for statement in self.tree.body}

    def statement(self, site: ast.AST) -> ast.stmt:
        while not isinstance(site, ast.stmt):
            site = self.parents[site]
        return site

    def line(self, number: int) -> str:
        return self.lines[number - 1].strip() if 0 < number <= len(self.lines) else ""

    def segment(self, site: ast.AST) -> str:
        if site not in self._segments:
            self._segments[site] = self._cut_out(site)
        return self._segments[site]

    def _cut_out(self, site: ast.AST) -> str:
        (first, left), (last, right) = start(site), end(site)
        lines = [line.encode() for line in self.lines[first - 1 : last]]  # columns count bytes
        lines[-1] = lines[-1][:right]
        lines[0] = lines[0][left:]
        return b"\n".join(lines).decode(errors="replace")

    def name(self, site: ast.AST) -> str:
        """An expression's text, short enough to name an operand."""
        text = " ".join(self.segment(site).split())
        if len(text) > LONGEST_NAME and isinstance(site, ast.Call):
            text = f"{self.name(site.func)}(…)"
        return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME // 2]}…{text[-LONGEST_NAME // 2 + 1 :]}"

    def location(self, line: int, *, in_cell: bool) -> Location:
        cell, file = (None, None) if in_cell else (self.cell, self.file)
        return Location(line=line + self.offset, in_cell=in_cell, cell=cell, file=file, source=self._as_typed(line))

    def _as_typed(self, number: int) -> str:
        """A magic's line as the editor shows it, and not the call that IPython made of it."""
        line = self.line(number)
        if self.raw is None or "get_ipython()." not in line:
            return line
        typed = Source(self.raw).line(number + self.offset)
        return typed if "%" in typed or "!" in typed else line

    def definition(self, code: CodeType) -> Definition | None:
        """The function that compiles to this code. There is none once it has been edited and not reloaded."""
        if code.co_consts[-2:-1] == (TWIN_OF,):
            code = code.co_consts[-1]
        if code not in self._definitions:
            self._definitions[code] = next((d for d in self._candidates(code) if self.unit_of(d, code)), None)
        return self._definitions[code]

    @cached_property
    def _functions(self) -> list[Definition]:
        return [site for site in self.parents if isinstance(site, Definition)]

    def function_at(self, line: int) -> Definition:
        return next(site for site in self._functions if first_line(site) == line)

    def _candidates(self, code: CodeType) -> list[Definition]:
        spans = [(line or 0, left or 0) for line, _, left, right in code.co_positions() if left or right]
        named = [site for site in self._functions if getattr(site, "name", "<lambda>") == code.co_name]
        if code.co_name == "<lambda>":  # the innermost whose body holds some of the code
            named = [site for site in named[::-1] if any(start(site.body) <= span < end(site.body) for span in spans)]
        # It may have moved: `%autoreload` patches only the functions that changed, and gives those no true lines.
        return sorted(named, key=lambda site: (first_line(site) != code.co_firstlineno, not self._is_in(site, code)))

    def _is_in(self, definition: Definition, code: CodeType) -> bool:
        classes = (site.name for site in self.ancestors(definition) if isinstance(site, ast.ClassDef))
        return next(classes, "") in code.co_qualname.split(".")

    def unit_of(self, definition: Definition, code: CodeType) -> ast.AST | None:
        """What compiles to the code: the statement around the function, or the whole module."""
        # IPython compiles a cell statement by statement, and the bytecode shows it.
        by_pytest = is_rewritten(code)
        for unit in [None] if by_pytest else [self.top_statement(definition), None]:
            key = unit, code.co_flags & __future__.annotations.compiler_flag, by_pytest
            if key not in self._compiled:
                statements = [unit] if unit else self.tree.body
                if by_pytest:
                    statements = as_pytest_compiles(statements, self.text, code)
                self._compiled[key] = list(nested_code(compile_quietly(statements, code)))
            for fresh in self._compiled[key]:
                is_there = (fresh.co_name, fresh.co_firstlineno) == (code.co_name, first_line(definition))
                if is_there and (fresh == code or (self.file and _without_lines(fresh) == _without_lines(code))):
                    self.placed[code] = fresh
                    return unit or self.tree
        return None

    def top_statement(self, site: ast.AST) -> ast.stmt:
        return [part for part in (site, *self.ancestors(site)) if isinstance(part, ast.stmt)][-1]

    def with_replaced(self, old: ast.AST, new: ast.AST) -> ast.AST:
        """A copy of the top-level statement around `old`, with `new` in its place."""
        for parent in self.ancestors(old):
            if isinstance(parent, ast.Module):
                break
            changed = copy.copy(parent)
            for name, value in ast.iter_fields(parent):
                if isinstance(value, list):
                    setattr(changed, name, [new if item is old else item for item in value])
            old, new = parent, changed
        return new


def _statements_by_line(tree: ast.Module) -> dict[int, ast.stmt]:
    """The outermost that starts on each."""
    return {site.lineno: site for site in reversed(list(ast.walk(tree))) if isinstance(site, ast.stmt)}


def is_timed(code: CodeType) -> bool:
    return code.co_filename in _TIMED_FILES


def file_source(filename: str) -> Source:
    """A file as it is on disk now."""
    linecache.checkcache(filename)
    return _file_source(filename, "".join(linecache.getlines(filename)))


@lru_cache(maxsize=256)
def _file_source(filename: str, text: str) -> Source:
    path = Path(filename)
    with contextlib.suppress(ValueError, OSError):  # it lies elsewhere, or the working folder has been deleted
        path = path.relative_to(Path.cwd())
    return Source(text, file=str(path))


def _is_a_cell(filename: str) -> bool:
    """Each host names a cell's code in its own way, so the shell is asked whether it compiled this."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    # A host may override `format_code_name`, which is the public way to ask. The second store is IPython 7's.
    stores = getattr(shell.compile, "_filename_map", ()) if shell else (), getattr(linecache, "_ipython_cache", ())
    return any(filename in store for store in stores)


def is_users_file(filename: str) -> bool:
    if filename.startswith(tuple(included)) or _is_a_cell(filename):
        return True
    if filename.startswith(("<", *_INSTALLED)) or _NOT_THE_USERS.search(filename):
        return False
    return not is_installed_elsewhere(filename)


class Sources:
    """The user's code, as one run sees it."""

    def __init__(self, current: Source | None = None, earlier: Reversible[Source] = ()) -> None:
        self.current, self.earlier = current, earlier
        self.by_filename: dict[str, Source | None] = {}

    def get(self, filename: str) -> Source | None:
        if filename not in self.by_filename:
            self.by_filename[filename] = self._load(filename)
        return self.by_filename[filename]

    def of(self, code: CodeType) -> Source | None:
        """For the top-level code of a `%time` line, only its caller can say: see `Source.place_timed_line`."""
        if not is_timed(code):
            return self.get(code.co_filename)
        if is_top_level(code):
            return self.current if self.current and self.current.is_timed else None
        return next((cell for cell in self._cells() if cell.is_timed and cell.definition(code)), None)

    def _cells(self) -> Iterator[Source]:
        return filter(None, (self.current, *reversed(self.earlier)))

    def _load(self, filename: str) -> Source | None:
        if _is_a_cell(filename):
            text = "".join(linecache.getlines(filename)).rstrip()
            if not text or _CELL_MAGIC.fullmatch(text):  # IPython wrote it
                return None
            cells = (cell for cell in self._cells() if (cell.with_magics or cell).text.rstrip() == text)
            return next(cells, None) or Source(text)
        if not is_users_file(filename) or not os.path.isfile(filename):
            return None
        with contextlib.suppress(OSError):  # the working folder has been deleted
            if self.current and self.current.file and Path(self.current.file).resolve() == Path(filename).resolve():
                return self.current
        return file_source(filename)

    def location(self, source: Source, line: int) -> Location:
        return source.location(line, in_cell=source is self.current and source.file is None)
