"""Softmax and sigmoid keep the shape, and run without complaint where they make no sense."""

from __future__ import annotations

import math
from dataclasses import replace

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Activation, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.violations import WrongActivation
from tfdebug.rules.axes import normalize_axis
from tfdebug.rules.kinds import checked


@checked
def softmax(x: Tensor, axis: int = -1, *, log: bool = False) -> Tensor:
    """Softmax, or log-softmax, whose second application changes nothing and is left alone."""
    x = x.called("input")
    op = "log_softmax" if log else "softmax"
    axis = normalize_axis(axis, x, op, new_axes=0 if x.rank else 1)
    # Only a layer's output names the axis of its units. Any other size of 1 may be a short batch or sequence.
    if x.activation == Activation("linear", axis) and x.shape[axis] == 1:
        raise _warning(
            x,
            op,
            f"{op} over the single unit on axis {axis} of `{x.name}` always gives {0 if log else 1}",
            "Softmax shares out a total of 1, so a lone unit gets all of it. No training changes that, even if the "
            "loss falls.",
            "For a yes-or-no output use sigmoid. Otherwise give the layer one unit a class, or name another axis.",
            WrongActivation(op, "sigmoid", int(axis)),
            [axis],
        )
    if x.rank and x.activation == Activation("softmax", axis) and x.shape[axis] != 1:
        raise _warning(
            x,
            op,
            f"`{x.name}` has already been through softmax on axis {axis}",
            _flattened(x.shape[axis]),
            f"Apply {op} to the raw scores, and drop the other softmax.",
            WrongActivation("softmax", None, int(axis)),
            [axis],
        )
    return replace(x.result(), activation=Activation("log_softmax" if log else "softmax", axis))


@checked
def sigmoid(x: Tensor) -> Tensor:
    x = x.called("input")
    if x.activation == Activation("sigmoid"):
        raise _warning(
            x,
            "sigmoid",
            f"`{x.name}` has already been through sigmoid",
            "A second sigmoid squeezes every value to between 0.50 and 0.73, so none is ever below 0.5.",
            "Apply sigmoid once: drop this one or the earlier one.",
            WrongActivation("sigmoid", None),
            [],
        )
    return replace(x.result(), dtype=x.dtype if x.is_float else None, activation=Activation("sigmoid"))


def _flattened(classes: int | None) -> str:
    if not classes:
        return "A second softmax flattens the probabilities: the largest is at most 2.7 times the smallest."
    highest = math.e / (math.e + int(classes) - 1)
    return f"A second softmax flattens the probabilities: with {classes} classes, none can exceed {highest:.2g}."


def _warning(
    x: Tensor, op: str, summary: str, note: str, advice: str, violation: WrongActivation, axes: list[int]
) -> ShapeError:
    finding = Finding(Kind.ACTIVATION_MISMATCH, op, summary, [x.operand(axes)], "warning", [note], [advice])
    finding.restate(violation)
    return ShapeError(finding)
