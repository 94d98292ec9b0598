"""A finding as a card: what failed, on which axis, where that size came from, and what to change."""

from __future__ import annotations

from tfdebug.core.report import Finding, Fix, Location, Origin
from tfdebug.render.document import (
    Block,
    Card,
    FixLink,
    Fold,
    Line,
    PageLink,
    Paragraph,
    Span,
    Style,
    counted,
    joined,
    literal,
    one_line,
    prose,
)
from tfdebug.render.fixes import is_for_cells, rerun_sentence
from tfdebug.render.links import follows_a_place, link_to, with_links
from tfdebug.render.quotes import Quotes, removes, without_comments
from tfdebug.render.sizes import table_for
from tfdebug.render.topics import LESSONS, lesson_for

SENTENCES = 6
ORIGINS = 3
FIXES = 4


def card_for(
    finding: Finding,
    *,
    first_fix: int | None = None,
    explorable: bool = False,
    unfolded: bool = False,
    hints: bool,
    course: str | None = None,
) -> Card:
    """`first_fix` is the number of this finding's first numbered fix, or `None` where there is no `%tfcheck fix`.

    `course` is the path from the notebook to the folder of lessons, if they are at hand.
    """
    quotes = Quotes()
    blocks: list[Block] = [_headline(finding)]
    source = finding.at.source if finding.at else ""
    shown_by_fix = not hints and bool(finding.fixes) and removes(finding.fixes[0].diff, source)
    if source.strip() and not shown_by_fix:
        blocks.append(quotes.listing(source))
    if table := table_for(finding):
        blocks.append(table)
    blocks += _sentences(finding.notes)
    if hints:
        blocks += _hints(finding, first_fix, quotes, unfolded)
    else:
        blocks += _answer(finding, first_fix, quotes, unfolded)
    blocks.append(_footer(finding, explorable, course))
    return Card(finding.severity, blocks)


def _headline(finding: Finding) -> Paragraph:
    warning = [Span("warning", "caution"), Span(" ")] if finding.severity == "warning" else []
    title = [*warning, Span(literal(finding.op, 60) + ": ", "strong"), *prose(finding.summary, "strong")]
    return Paragraph(title, [_place(finding.at, "muted")] if finding.at else [])


def _answer(finding: Finding, first_fix: int | None, quotes: Quotes, unfolded: bool) -> list[Block]:
    # The fixes come first, because the story need not quote a line that their diffs show.
    open_fix = _fixes(finding.fixes[:1], first_fix, quotes)
    blocks, advice = _story(finding, quotes), _sentences(finding.advice)
    origins = finding.origins[:ORIGINS]
    named = finding.at if len(origins) == 1 else None
    if finding.fixes:
        named = finding.fixes[0].at
    if origins and not (named and str(named) == str(origins[0])):
        places = ([_place(origin, "plain" if rank else "strong")] for rank, origin in enumerate(origins))
        blocks.append(Paragraph([Span("Look at "), *joined(places, ", then "), Span(".")]))
    blocks += open_fix or advice
    others = len(finding.fixes[1:FIXES])
    folded = {
        counted(others, "other fix", "other fixes"): _fixes(finding.fixes, first_fix, quotes, start=1),
        "where to look": _origins(finding, quotes),
        "advice": advice if open_fix else [],
    }
    if title := ", ".join(name for name, part in folded.items() if part):
        blocks.append(Fold(f"More: {title}", [block for part in folded.values() for block in part], unfolded))
    return blocks


def _hints(finding: Finding, first_fix: int | None, quotes: Quotes, unfolded: bool) -> list[Block]:
    """Each hint is folded inside the one before, so that they open in order."""
    parts = {
        "where the size comes from": _story(finding, quotes),
        "where to look": _origins(finding, quotes),
        "what to change": _sentences(finding.advice),
        "the fix": _fixes(finding.fixes, first_fix, quotes),
    }
    hints = [(title, part) for title, part in parts.items() if part]
    nested: list[Block] = []
    for number, (title, part) in reversed(list(enumerate(hints, start=1))):
        nested = [Fold(f"Hint {number} of {len(hints)}: {title}", [*part, *nested], unfolded)]
    return nested


def _story(finding: Finding, quotes: Quotes) -> list[Block]:
    sentences = (with_links(prose(text)) for text in finding.story[:SENTENCES])
    return [Paragraph(_quoting_once(sentence, quotes)) for sentence in sentences]


def _quoting_once(sentence: Line, quotes: Quotes) -> Line:
    """In "line 3, `code`", the code loses its comment, and goes if the card shows it already."""
    line: Line = []
    for span in sentence:
        before = "".join(earlier.text for earlier in line[-2:])
        if span.style != "code" or not follows_a_place(before):
            line.append(span)
        elif quotes.is_new(span.text):
            line.append(Span(without_comments(span.text), "code"))
        else:
            comma = line.pop()
            line.append(Span(comma.text.removesuffix(", "), comma.style))
    return line


def _origins(finding: Finding, quotes: Quotes) -> list[Block]:
    return [_origin(rank, origin, quotes) for rank, origin in enumerate(finding.origins[:ORIGINS])]


def _origin(rank: int, origin: Origin, quotes: Quotes) -> Block:
    line = [Span(f"{rank + 1}. "), _place(origin, "strong")]
    if quotes.is_new(origin.source):
        line += [Span(", "), Span(one_line(without_comments(origin.source), 90), "code")]
    if origin.reason:
        line += [Span(": "), *with_links(prose(origin.reason))]
    return Paragraph(line)


def _fixes(fixes: list[Fix], first_fix: int | None, quotes: Quotes, start: int = 0) -> list[Block]:
    blocks: list[Block] = []
    for rank in range(start, min(len(fixes), FIXES)):
        fix = fixes[rank]
        status = Span("(shapes checked)", "good") if fix.checked else Span("(not checked)", "caution")
        line = [Span("Or " if rank else "Fix ", "strong"), status, Span(": "), *with_links(prose(fix.title))]
        aside: list[Line] = []
        if fix.at and not fix.at.in_cell:
            aside.append([_place(fix.at, "muted")])
        if first_fix is not None and is_for_cells(fix):
            number = first_fix + sum(map(is_for_cells, fixes[:rank]))
            command = "%tfcheck fix" if number == 1 else f"%tfcheck fix {number}"
            aside.append([Span(command, "code", link=FixLink(number))])
        blocks.append(Paragraph(line, joined(aside, " · ")))
        if fix.diff:
            blocks.append(quotes.diff(fix.diff, whole=rank == 0))
        if sentence := rerun_sentence(fix):
            blocks.append(Paragraph([Span(literal(sentence))]))
    return blocks


def _footer(finding: Finding, explorable: bool, course: str | None) -> Paragraph:
    number = lesson_for(finding)
    lesson = LESSONS[number]
    link = None if course is None else PageLink(course + lesson.file)
    parts = [[Span(f"Lesson {number}, {lesson.title}", link=link)]]
    if explorable:
        parts.append([Span("%tfcheck explore", "code"), Span(" opens this in a widget")])
    return Paragraph(joined(parts, " · "), quiet=True)


def _sentences(texts: list[str]) -> list[Block]:
    return [Paragraph(with_links(prose(text))) for text in texts[:SENTENCES]]


def _place(location: Location, style: Style) -> Span:
    return Span(literal(str(location), 160), style, link=link_to(location))
