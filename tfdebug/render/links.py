"""Finds the places that a card's sentences name, so that a front end can go to them."""

from __future__ import annotations

import re
from dataclasses import replace

from tfdebug.core.report import Location
from tfdebug.render.document import Line, LineLink, Span

# Every way in which `Location` writes itself. Those of a file and of a cell without a number lead nowhere.
_PLACE = re.compile(
    r"(?P<file>\S\.\w+, )?\b[Ll]ine (?P<line>\d+)(?: of cell \[(?P<cell>\d+)\]|(?P<unnumbered> of an earlier cell))?"
)


def link_to(at: Location) -> LineLink | None:
    if at.in_cell:
        return LineLink(at.line)
    if at.file or at.cell is None:
        return None
    return LineLink(at.line, at.cell)


def follows_a_place(text: str) -> bool:
    """Whether the text ends as "line 3, " does, so that what comes next is that line's code."""
    return any(text[place.end() :] == ", " for place in _PLACE.finditer(text))


def with_links(line: Line) -> Line:
    """The same words, in which each `line 3` and `line 3 of cell [2]` outside quoted code is a link."""
    linked: Line = []
    for span in line:
        linked += [span] if span.style == "code" else _split_at_places(span)
    return linked


def _split_at_places(span: Span) -> Line:
    parts, done = [], 0
    for place in _PLACE.finditer(span.text):
        if place["file"] or place["unnumbered"]:
            continue
        link = LineLink(int(place["line"]), int(place["cell"]) if place["cell"] else None)
        parts += [replace(span, text=span.text[done : place.start()]), replace(span, text=place[0], link=link)]
        done = place.end()
    parts.append(replace(span, text=span.text[done:]))
    return [part for part in parts if part.text]
