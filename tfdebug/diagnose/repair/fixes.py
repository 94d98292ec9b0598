"""Writes a repair as a fix of the user's cells or files."""

from __future__ import annotations

import ast
import copy
import difflib
import re
from collections.abc import Sequence
from typing import cast

from tfdebug.core.bindings import blocks
from tfdebug.core.report import Fix, RepairedCell
from tfdebug.core.sources import Source, end, start
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.outcome import Repair
from tfdebug.diagnose.repair.rerun import cells_to_rerun
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import LEFT_OUT, Change, spliced, text_of
from tfdebug.infer.graph import Node
from tfdebug.infer.past import Run

_GONE = "\0"

Opcode = tuple[str, int, int, int, int]


def to_fix(case: Case, repair: Repair, names: Names, runs: Sequence[Run], also: Sequence[Source]) -> Fix:
    """`also` are cells that must run again whatever is edited."""
    trace, current = case.trace, case.trace.sources.current
    by_source: dict[Source, dict[ast.AST, str]] = {}
    for edit in repair.edits:
        for change in edit.changes:
            if change.text != text_of(change.node):  # otherwise it only tells the replay what the edit means
                by_source.setdefault(change.node.scope.source, {})[change.node.site] = _requoted(change)
    fix = Fix(title_of(case, repair), repair.checked, at=trace.location(repair.edits[0].node))
    for source, parts in by_source.items():
        new = _edited_lines(source, parts, names)
        changes = _changed_lines(source.lines, new)
        for _, first_old, last_old, first_new, last_new in changes:
            fix.diff += [f"- {line}" for line in source.lines[first_old:last_old]]
            fix.diff += [f"+ {line}" for line in new[first_new:last_new]]
        whole = _repaired_cell(source, new, changes) if source.raw is not None else None
        if whole is not None and source.cell is not None:
            fix.cells.append(RepairedCell(source.cell, whole))
        if source is current and len(by_source) == 1:
            fix.cell = whole
    if not any(source.file for source in by_source):
        restored = [value.scope.root.source for edit in repair.edits for value in edit.rebinds.values()]
        fix.rerun = cells_to_rerun(runs, [*by_source, *also, *restored], current)
    return fix


def _requoted(change: Change) -> str:
    """Before Python 3.12, code inside an f-string cannot use the string's own quotes."""
    source = change.node.scope.source
    for outer in source.ancestors(change.node.site):
        if isinstance(outer, ast.JoinedStr):
            own = source.segment(outer)[-1]
            return change.text.replace(own, "'" if own == '"' else '"')
    return change.text


def _changed_lines(old: list[str], new: list[str]) -> list[Opcode]:
    """The ends that stay are cut off first, since difflib's time is quadratic in lines that repeat."""
    head = _lines_in_common(old, new)
    tail = _lines_in_common(old[head:][::-1], new[head:][::-1])
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], False)
    opcodes = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    return [(tag, head + a, head + b, head + c, head + d) for tag, a, b, c, d in opcodes]


def _lines_in_common(old: list[str], new: list[str]) -> int:
    count = 0
    while count < min(len(old), len(new)) and old[count] == new[count]:
        count += 1
    return count


def title_of(case: Case, repair: Repair) -> str:
    sentences = []
    for edit in repair.edits:
        at = case.trace.location(edit.node)
        sentence = f"{'In' if at.file else 'On'} {at}, {edit.title}"
        sentences.append("Do the same beside it." if sentence in sentences else sentence)
    if repair.outcome.later:
        node = repair.outcome.later[0][0]
        while (
            node.scope.library
            and node.scope.caller
            and (calls := case.graph.runs.get(node.scope.call_site or node.site))
        ):
            node = calls[-1]
        sentences.append(f"After that, {case.trace.location(node)} has another problem.")
    elif repair.breaks_below:
        sentences.append(f"After that, `{_as_its_cell_has_it(repair.breaks_below)}` in a cell below would not fit.")
    return " ".join(sentences)


def _as_its_cell_has_it(step: Node) -> str:
    """Its own code, or that of the call that leads to it."""
    calls = [scope.call_site for scope in (step.scope, *step.scope.callers()) if scope.call_site]
    return step.scope.root.source.name(calls[-1] if calls else step.site)


def _tidied(source: Source, parts: dict[ast.AST, str]) -> dict[ast.AST, str]:
    """An edit that would leave `x = x` takes out the line, unless its block would then be empty."""
    tidy = {}
    for site, text in parts.items():
        statement = source.parents[site]
        is_idle = isinstance(statement, ast.Assign) and [*map(source.segment, statement.targets)] == [text]
        if (is_idle or text == LEFT_OUT) and _has_its_line_to_itself(source, statement):
            outer = source.parents[statement]
            block = next(block for block in (*blocks(outer), getattr(outer, "body", [])) if statement in block)
            site, text = (statement, _GONE) if len(block) > 1 or outer is source.tree else (site, text)
        tidy[_with_idle_brackets(source, site, text)] = text
    return tidy


def _has_its_line_to_itself(source: Source, statement: ast.AST) -> bool:
    """But for a comment."""
    return source.line(start(statement)[0]).partition("#")[0].strip() == source.segment(statement)


def _with_idle_brackets(source: Source, site: ast.AST, text: str) -> ast.AST:
    """New text such as `(a - b).T` brings its own brackets, so those around the old text go with it."""
    (first, left), (last, right) = start(site), end(site)
    before, after = source.lines[first - 1].encode()[:left], source.lines[last - 1].encode()[right:]
    is_grouped = re.search(rb"(?<![\w)\]])\($", before) and after.startswith(b")")
    is_a_shape = text == f"({source.segment(site)},)"
    brings_its_own = re.fullmatch(re.escape(f"({source.segment(site)})") + r"(\.\w+|\([^()]*\)|\[[^][]*\])+", text)
    if not is_grouped or not (is_a_shape or (brings_its_own and isinstance(site, ast.BinOp | ast.Compare))):
        return site
    wider = copy.copy(cast(ast.expr, site))
    wider.col_offset, wider.end_col_offset = left - 1, right + 1
    return wider


def _edited_lines(source: Source, parts: dict[ast.AST, str], names: Names) -> list[str]:
    """With the imports that the new text needs."""
    lines = [line for line in spliced(source.lines, _tidied(source, parts)).split("\n") if _GONE not in line]
    first = min((source.top_statement(site) for site in parts), key=lambda statement: statement.lineno)
    row = min([first.lineno, *(decorator.lineno for decorator in getattr(first, "decorator_list", ()))]) - 1
    for name, path in names.imports.items():
        if any(re.search(rf"(?<![\w.\"']){name}\b", text) for text in parts.values()):
            lines.insert(row, f"from {path.rpartition('.')[0]} import {name}")
    return lines


def _repaired_cell(source: Source, new: Sequence[str], changes: Sequence[Opcode]) -> str | None:
    """The editor's lines may be indented, or start with a magic, where Python's do not."""
    lines = re.split(r"\r\n|\r|\n", source.raw or "")
    for _, first_old, last_old, first_new, last_new in reversed(changes):
        if first_old == last_old > 0:  # new lines go with the one before them, as there may be none after
            first_old, first_new = first_old - 1, first_new - 1
        row = first_old + source.offset
        prefix, found, _ = lines[row].rpartition(source.lines[first_old].rstrip()) if row < len(lines) else ("", "", "")
        if not found:
            return None
        lines[row : last_old + source.offset] = [prefix + line for line in new[first_new:last_new]]
    return "\n".join(lines)
