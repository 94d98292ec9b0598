"""A finding as a card: what failed, on which axis, where that size came from, and what to change."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import dedent

from tfdebug.core.report import Finding, Fix, Location, Origin
from tfdebug.render.document import (
    Block,
    Card,
    Fold,
    Line,
    Listing,
    Paragraph,
    Span,
    counted,
    joined,
    literal,
    one_line,
    prose,
)
from tfdebug.render.sizes import table_for
from tfdebug.render.topics import LESSONS, lesson_for

SENTENCES = 6
ORIGINS = 3
FIXES = 4
LISTING_LINES = 10
SOURCE_LIMIT = 200


def card_for(
    finding: Finding, *, first_fix: int | None = None, explorable: bool = False, unfolded: bool = False, hints: bool
) -> Card:
    """`first_fix` is the number of this finding's first fix with a cell, or `None` where `%tfcheck fix` has none."""
    blocks: list[Block] = [_headline(finding)]
    if finding.at and finding.at.source.strip():
        blocks.append(_listing(dedent(finding.at.source).strip("\n").split("\n")))
    if table := table_for(finding):
        blocks.append(table)
    blocks += _sentences(finding.notes)
    fixes = list(_fixes(finding.fixes, first_fix))
    blocks += _hints(finding, fixes, unfolded) if hints else _answer(finding, fixes, unfolded)
    blocks.append(_footer(finding, explorable))
    return Card(finding.severity, blocks)


def _headline(finding: Finding) -> Paragraph:
    warning = [Span("warning", "caution"), Span(" ")] if finding.severity == "warning" else []
    title = [*warning, Span(literal(finding.op, 60) + ": ", "strong"), *prose(finding.summary, "strong")]
    return Paragraph(title, [Span(_place(finding.at), "muted")] if finding.at else [])


def _answer(finding: Finding, fixes: list[list[Block]], unfolded: bool) -> list[Block]:
    blocks, advice = _sentences(finding.story), _sentences(finding.advice)
    places = [_place(origin) for origin in finding.origins[:ORIGINS]]
    named = finding.fixes[0].at if fixes else finding.at if len(places) == 1 else None
    if places and not (named and _place(named) == places[0]):
        ranked = joined(([Span(place, "plain" if rank else "strong")] for rank, place in enumerate(places)), ", then ")
        blocks.append(Paragraph([Span("Look at "), *ranked, Span(".")]))
    blocks += fixes[0] if fixes else advice
    folded = {
        counted(len(fixes) - 1, "other fix", "other fixes"): [block for fix in fixes[1:] for block in fix],
        "where to look": _origins(finding),
        "advice": advice if fixes else [],
    }
    if title := ", ".join(name for name, part in folded.items() if part):
        blocks.append(Fold(f"More: {title}", [block for part in folded.values() for block in part], unfolded))
    return blocks


def _hints(finding: Finding, fixes: list[list[Block]], unfolded: bool) -> list[Block]:
    """Each hint is folded inside the one before, so that they open in order."""
    parts = {
        "where the size comes from": _sentences(finding.story),
        "where to look": _origins(finding),
        "what to change": _sentences(finding.advice),
        "the fix": [block for fix in fixes for block in fix],
    }
    hints = [(title, part) for title, part in parts.items() if part]
    nested: list[Block] = []
    for number, (title, part) in reversed(list(enumerate(hints, start=1))):
        nested = [Fold(f"Hint {number} of {len(hints)}: {title}", [*part, *nested], unfolded)]
    return nested


def _origins(finding: Finding) -> list[Block]:
    return [_origin(rank, origin) for rank, origin in enumerate(finding.origins[:ORIGINS])]


def _origin(rank: int, origin: Origin) -> Block:
    line = [Span(f"{rank + 1}. "), Span(_place(origin), "strong")]
    if source := one_line(origin.source, 90):
        line += [Span(", "), Span(source, "code")]
    return Paragraph([*line, Span(": "), *prose(origin.reason)] if origin.reason else line)


def _fixes(fixes: list[Fix], number: int | None) -> Iterator[list[Block]]:
    for rank, fix in enumerate(fixes[:FIXES]):
        status = Span("(shapes checked)", "good") if fix.checked else Span("(not checked)", "caution")
        line = [Span("Or " if rank else "Fix ", "strong"), status, Span(": "), *prose(fix.title)]
        aside: Line = []
        if fix.cell is not None and number is not None:
            aside = [Span("%tfcheck fix" + (f" {number}" if number > 1 else ""), "code")]
            number += 1
        elif fix.at and not fix.at.in_cell:
            aside = [Span(_place(fix.at), "muted")]
        yield [Paragraph(line, aside), *([_diff(fix.diff)] if fix.diff else [])]


def _diff(lines: list[str]) -> Listing:
    code = dedent("\n".join(line[2:].replace("\n", " ") for line in lines)).split("\n")
    return _listing([line[:2] + text for line, text in zip(lines, code, strict=True)], is_diff=True)


def _listing(lines: list[str], *, is_diff: bool = False) -> Listing:
    shown = [literal(line.rstrip(), SOURCE_LIMIT) for line in lines[:LISTING_LINES]]
    if hidden := len(lines) - len(shown):
        shown.append(f"… {counted(hidden, 'more line')}")
    return Listing(shown, is_diff)


def _footer(finding: Finding, explorable: bool) -> Paragraph:
    lesson = lesson_for(finding)
    parts = [[Span(f"Lesson {lesson}, {LESSONS[lesson]}")]]
    if explorable:
        parts.append([Span("%tfcheck explore", "code"), Span(" opens this in a widget")])
    return Paragraph(joined(parts, " · "), quiet=True)


def _sentences(texts: list[str]) -> list[Block]:
    return [Paragraph(prose(text)) for text in texts[:SENTENCES]]


def _place(location: Location) -> str:
    return literal(str(location), 160)
