"""`%tfcheck explore`: opens a report's first finding in the widget that suits it."""

from __future__ import annotations

from IPython.core.error import UsageError

from tfdebug.core.report import Finding, Report, Step
from tfdebug.render.quotes import without_comments
from tfdebug.render.topics import widget_for_finding
from tfdebug.widgets.common.base import ShapeWidget
from tfdebug.widgets.explore.cases import OPENERS
from tfdebug.widgets.flow_widget.widget import FlowWidget


def widget_for(report: Report) -> ShapeWidget:
    """A widget judges its operands afresh. Where it would not say what the card says, the shape flow opens instead."""
    finding = report.findings[0] if report.findings else None
    if finding and (name := widget_for_finding(finding)) and (widget := OPENERS[name](finding)):
        if _agrees(widget.finding(), finding):
            return widget
        widget.close()
    if report.steps:
        flow = FlowWidget(report)
        if finding is None or flow.finding() is finding or not finding.at:
            return flow
        flow.close()
    if finding is None or finding.at is None:
        raise UsageError("No widget suits the last report. Run its cell under %%tfcheck to explore the shape flow.")
    # All that is known of the flow is the step that the card is about.
    at, failed = finding.at, finding.severity == "error"
    step = Step(0, at.line, at, without_comments(at.source), finding.op, operands=finding.operands, failed=failed)
    return FlowWidget(Report([finding], [step]))


def _agrees(own: Finding | None, card: Finding) -> bool:
    return own is not None and (own.kind, own.severity) == (card.kind, card.severity)
