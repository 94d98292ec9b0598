"""The report of the last traced run, or of the last cell that got a card."""

from __future__ import annotations

from tfdebug.core.report import Report

_report: Report | None = None


def get() -> Report | None:
    return _report


def replace(report: Report) -> None:
    global _report
    _report = report
