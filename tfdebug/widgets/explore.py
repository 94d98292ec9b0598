"""Opens the widget that suits a report, filled with its first finding."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from IPython.core.error import UsageError

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding, Kind, Operand, Report
from tfdebug.core.violations import IndexTooDeep, JoinClash, LossMisfit, OutOfRange, WrongActivation, WrongAxis
from tfdebug.render.topics import widget_for_finding
from tfdebug.rules.losses.catalog import find_loss
from tfdebug.widgets.add_n_widget.widget import AddNWidget
from tfdebug.widgets.common.base import ShapeWidget
from tfdebug.widgets.concat_widget.widget import ConcatWidget
from tfdebug.widgets.flow_widget.widget import FlowWidget
from tfdebug.widgets.gather_widget.widget import GatherWidget
from tfdebug.widgets.loss_widget.pair import FRAMEWORKS, offers, pair_of
from tfdebug.widgets.loss_widget.widget import LossWidget


def widget_for(report: Report) -> ShapeWidget:
    """The shape flow where no other widget suits."""
    for finding in report.findings[:1]:
        match widget_for_finding(finding):
            case "concat":
                named = finding.violated(JoinClash) or finding.violated(WrongAxis)
                return ConcatWidget(map(_tensor, finding.operands), (named.axis or 0) if named else 0)
            case "add_n":
                return AddNWidget(map(_tensor, finding.operands), broadcast_first=finding.op != "add_n")
            case "gather":
                return _gather(finding)
            case "loss":
                return _loss(finding)
    if not report.steps:
        raise UsageError("No widget suits the last report. Run its cell under %%tfcheck to explore the shape flow.")
    return FlowWidget(report)


def _tensor(operand: Operand) -> Tensor:
    shape = tuple(None if size is None else int(size) for size in operand.shape or ())
    return Tensor(shape, operand.dtype, name=operand.name)


def _playing(finding: Finding, role: str) -> Tensor:
    return _tensor(next(operand for operand in finding.operands if operand.role == role))


def _gather(finding: Finding) -> ShapeWidget:
    source, indices = _playing(finding, "source"), _playing(finding, "indices")
    outside, too_deep = finding.violated(OutOfRange), finding.violated(IndexTooDeep)
    if outside is None:
        return GatherWidget(source, indices, too_deep.batch_dims if too_deep else 0)
    # A report keeps only the index that failed. It is shown at the start of any axis before its own.
    index = [0] * (outside.first_axis or 0) + list(outside.row or ())
    return GatherWidget(source, Tensor((len(index),), "int64", values=np.array(index), name="index"))


def _loss(finding: Finding) -> ShapeWidget:
    misfit = finding.violated(LossMisfit)
    assert misfit is not None
    loss = find_loss(misfit.loss)
    assert loss is not None
    target, output = _playing(finding, "target"), _playing(finding, "prediction")
    pairs = [pair_of(loss, dialect, target, output) for dialect in FRAMEWORKS if offers(dialect, loss)]
    if outside := finding.violated(OutOfRange):
        labels = np.array([outside.index, outside.low, outside.high])
        pairs = [replace(pair, labels=labels, first_rows=labels[:, None]) for pair in pairs]
    if finding.kind is Kind.ACTIVATION_MISMATCH:
        wrong = finding.violated(WrongActivation)
        pairs = [pair.with_activation((wrong and wrong.activation) or "linear") for pair in pairs]
        pairs += [replace(pair, loss=loss.using({"from_logits": True})) for pair in pairs]

    # A finding does not name its framework, so take the one that spells the loss alike and gives the same verdict.
    def agreement(found: Finding | None, name: str) -> tuple[bool, bool]:
        same = found is not None and (found.kind, found.severity) == (finding.kind, finding.severity)
        return name == misfit.loss, same

    return LossWidget(max(pairs, key=lambda pair: agreement(pair.finding, pair.call.name)))
