"""Fills each widget with the user's own case, from a finding. `None` where the widget cannot hold that case."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tfdebug.core.facts import Activation, Tensor
from tfdebug.core.report import Finding, Operand
from tfdebug.core.violations import (
    IndexTooDeep,
    JoinClash,
    LossMisfit,
    LossSetup,
    OutOfRange,
    WrongActivation,
    WrongAxis,
    WrongElementCount,
    WrongRank,
)
from tfdebug.render.topics import OPERATOR_SIGNS, WidgetName
from tfdebug.rules.arrays.bounds import Bounds, Outcome
from tfdebug.rules.axes import size_product
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.catalog import LOSSES
from tfdebug.widgets.add_n_widget.widget import AddNWidget
from tfdebug.widgets.common.base import ShapeWidget
from tfdebug.widgets.concat_widget.widget import ConcatWidget
from tfdebug.widgets.gather_widget.state import Gather, Indexing
from tfdebug.widgets.gather_widget.widget import GatherWidget
from tfdebug.widgets.loss_widget.pair import FRAMEWORKS, Pair, offers, pair_of
from tfdebug.widgets.loss_widget.widget import LossWidget
from tfdebug.widgets.matmul_widget.product import Product
from tfdebug.widgets.matmul_widget.widget import MatmulWidget
from tfdebug.widgets.operator_widget.widget import Operator, OperatorWidget
from tfdebug.widgets.reshape_widget.moves import Moves
from tfdebug.widgets.reshape_widget.widget import ReshapeWidget

_WRITE_IN_PLACE = (Dialect.NUMPY, Dialect.CUPY, Dialect.TORCH)
_COMPARISON = re.compile(r"(?<![<>-])(?:[=!<>]=|[<>])(?![<>])")


def _tensor(operand: Operand) -> Tensor:
    shape = tuple(None if size is None else int(size) for size in operand.shape or ())
    return Tensor(shape, operand.dtype, name=operand.name)


def _playing(finding: Finding, role: str) -> Tensor:
    return _tensor(next(operand for operand in finding.operands if operand.role == role))


def _dialect(finding: Finding) -> Dialect | None:
    return next((dialect for dialect in Dialect if dialect == finding.library), None)


def _concat(finding: Finding) -> ShapeWidget:
    tensors = [_tensor(operand) for operand in finding.operands]
    clash, wrong_axis = finding.violated(JoinClash), finding.violated(WrongAxis)
    if wrong_axis and wrong_axis.joined:
        tensors = [Tensor(shape, name=name) for name, shape in wrong_axis.joined]
    named = clash or wrong_axis
    return ConcatWidget(tensors, (named.axis or 0) if named else 0)


def _add_n(finding: Finding) -> ShapeWidget:
    return AddNWidget(map(_tensor, finding.operands))


def _operator(finding: Finding) -> ShapeWidget | None:
    tensors, sign = [_tensor(operand) for operand in finding.operands], OPERATOR_SIGNS[finding.op]
    line = finding.at.source if finding.at else ""
    if finding.op == "compare":
        written = set(_COMPARISON.findall(line))
        sign = written.pop() if len(written) == 1 else sign
    operator = Operator(finding.op, sign, _dialect(finding))
    if finding.severity == "warning" or finding.op == "compare":
        return OperatorWidget(tensors, operator)
    # Where the plain op would not fail, the call was in place, however it was written.
    fails_anyway = isinstance(operator.apply(tensors), Finding)
    is_written_so = line.replace(" ", "").startswith(f"{tensors[0].name}{sign}=".replace(" ", ""))
    if not fails_anyway or (is_written_so and operator.dialect in _WRITE_IN_PLACE):
        operator = replace(operator, sign=f"{sign}=", in_place=True)
    return OperatorWidget(tensors, operator)


def _matmul(finding: Finding) -> ShapeWidget | None:
    first, second = (Tensor(_tensor(operand).shape, name=operand.name) for operand in finding.operands)
    product = Product(first, second, dialect=_dialect(finding) or Dialect.NUMPY, op=finding.op)
    # `np.dot` of many axes, and `transpose_b=True`, pair other axes than `@` does.
    blamed = [operand.axes for operand in finding.operands]
    outcome = product.outcome
    if not isinstance(outcome, Finding) or [operand.axes for operand in outcome.operands] != blamed:
        return None
    return MatmulWidget(product)


def _reshape(finding: Finding) -> ShapeWidget | None:
    source, counts = _playing(finding, "input"), finding.violated(WrongElementCount)
    # A Keras layer reshapes each sample.
    for shape in (source.shape, source.shape[1:]):
        if counts and size_product(shape) == counts.elements:
            name = source.name if shape == source.shape else "one sample"
            return ReshapeWidget(Moves(name, shape, _playing(finding, "expected").shape, op=finding.op))
    return None


def _gather(finding: Finding) -> ShapeWidget | None:
    source = _playing(finding, "source")
    if too_deep := finding.violated(IndexTooDeep):
        return GatherWidget(Gather.of(source, _playing(finding, "indices"), too_deep.batch_dims))
    outside, too_many = finding.violated(OutOfRange), finding.violated(WrongRank)
    if outside and outside.dialect and outside.outcome:
        written = outside.coordinates or (*[None] * (outside.first_axis or 0), *(outside.row or ()))
        bounds = Bounds(bool(outside.from_end), Outcome(outside.outcome))
        indexing = Indexing(Dialect(outside.dialect), bounds, finding.op)
    elif too_many and too_many.coordinates:
        written, indexing = too_many.coordinates, Indexing()
    else:
        return None
    remarks = []
    if outside and outside.where:
        remarks.append(f"This is the index that failed, at {list(outside.where)} of `{finding.operands[1].name}`.")
    if unknown := [str(axis) for axis, at in enumerate(written) if at is None]:
        remarks.append(f"Your index has no single position on axis {' or '.join(unknown)}, so 0 stands in there.")
    values = np.array([at or 0 for at in written], np.int64)
    gather = Gather.of(source, Tensor(values.shape, "int64", values=values, name="index"))
    return GatherWidget(replace(gather, indexing=indexing, remarks=tuple(remarks)))


def _loss(finding: Finding) -> ShapeWidget | None:
    misfit = finding.violated(LossMisfit)
    setup = misfit.setup if misfit else None
    if setup is None or setup.loss not in LOSSES or Dialect(setup.dialect) not in FRAMEWORKS:
        return None
    loss = replace(LOSSES[setup.loss], axis=setup.axis, ignored=setup.ignored).using({"from_logits": setup.from_logits})
    if not offers(Dialect(setup.dialect), loss):
        return None
    pair = pair_of(loss, Dialect(setup.dialect), _playing(finding, "target"), _playing(finding, "prediction"))
    pair = replace(_with_labels(pair, setup, finding), backend=setup.backend, is_object=setup.is_object)
    activation = Activation(*setup.activation) if setup.activation else None  # type: ignore[arg-type]
    if activation is None and finding.violated(WrongActivation):
        activation = Activation("linear")  # nothing said so but its values, which are no probabilities
    return LossWidget(replace(pair, output=replace(pair.output, activation=activation)))


def _with_labels(pair: Pair, setup: LossSetup, finding: Finding) -> Pair:
    if not setup.labels:
        return pair
    outside = finding.violated(OutOfRange)
    labels = np.array([outside.index, *setup.labels] if outside else setup.labels)
    return pair.with_values(labels, np.array(setup.first_rows)) if setup.first_rows else pair


OPENERS: dict[WidgetName, Callable[[Finding], ShapeWidget | None]] = {
    "add_n": _add_n,
    "concat": _concat,
    "gather": _gather,
    "loss": _loss,
    "matmul": _matmul,
    "operator": _operator,
    "reshape": _reshape,
}
