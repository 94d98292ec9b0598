"""A card or an error as Markdown, to paste into a question. All that the user wrote stays inside code fences."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tfdebug.core.report import Location, Operand, Report, format_shape
from tfdebug.render.document import literal, one_line
from tfdebug.render.quotes import SOURCE_LIMIT, without_comments
from tfdebug.render.text import finding_text, flow_text

CARDS = 3
STEPS = 40
SHAPES = 12


@dataclass
class Failure:
    """An error as it can be told without a rule. Its message is left out, because it may quote the user's data."""

    error_type: str
    lines: list[Location]
    operands: list[Operand]


def question_markdown(report: Report | None, failure: Failure | None, versions: dict[str, str]) -> str:
    findings = report.findings[:CARDS] if report else []
    parts = []
    if failure:
        parts += ["**The error**", _fenced([literal(failure.error_type, 80)])]
        if not any(finding.severity == "error" for finding in findings):
            parts.append("tfdebug has no card for it. Its message is left out here, because it may quote data.")
    for finding in findings:
        parts += ["**What tfdebug says**", _fenced(finding_text(finding).split("\n"))]

    places = list(failure.lines) if failure else []
    operands = list(failure.operands) if failure else []
    for finding in findings:
        places += [*finding.origins, *([finding.at] if finding.at else [])]
    if findings:
        operands = [operand for finding in findings for operand in finding.operands] or operands
    if shapes := [_shape_line(operand) for operand in operands[:SHAPES]]:
        parts += ["**The shapes**", _fenced(shapes)]
    if code := _code_lines(places):
        parts += ["**The lines involved**", _fenced(code, "python")]
    if report and report.steps:
        parts += ["**The shape flow**", _fenced(flow_text(report, room=STEPS).split("\n"))]
    loaded = ", ".join(f"{name} {literal(version, 40)}" for name, version in versions.items())
    return "\n\n".join([*parts, "**Versions**", _fenced([loaded])])


def _shape_line(operand: Operand) -> str:
    words = [f"{one_line(operand.name, 60)}:", format_shape(operand.shape), operand.dtype, operand.device]
    return literal(" ".join(word for word in words if word))


def _code_lines(places: Iterable[Location]) -> list[str]:
    """Files first, then earlier cells, then this cell, each from the top."""
    quoted: dict[str, str] = {}
    for at in sorted(places, key=lambda at: (at.in_cell, at.cell or 0, at.file or "", at.line)):
        if source := one_line(without_comments(at.source), SOURCE_LIMIT):
            quoted.setdefault(literal(str(at), 160), source)
    return [f"{source}  # {place}" for place, source in quoted.items()]


def _fenced(lines: list[str], language: str = "text") -> str:
    """The fence is longer than any run of backticks inside, so that nothing inside can close it."""
    text = "\n".join(lines)
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"
