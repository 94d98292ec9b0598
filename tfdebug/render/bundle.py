"""A report as a notebook output."""

from __future__ import annotations

from tfdebug.core.report import Report
from tfdebug.render.html import report_html
from tfdebug.render.text import report_text


def report_bundle(
    report: Report, *, unfolded: bool = False, hints: bool = False, course: str | None = None
) -> dict[str, str]:
    return {
        "text/plain": report_text(report, unfolded=unfolded, hints=hints),
        "text/html": report_html(report, unfolded=unfolded, hints=hints, course=course),
    }
