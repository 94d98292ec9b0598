"""Widgets that make shapes visible. Each opens on an example when given nothing, and has a `.figure()` for slides.

A tensor is an array of any framework, a nested list, or a plain shape: `(32, 10)`, `[None, 10]` or `"32x10"`.
"""

# Each function imports its own widget, so that importing this package does not load ipywidgets.
# The folders end in `_widget` because importing one called `gather` would replace the function of that name.
from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfdebug.core.report import Report
    from tfdebug.widgets.common.base import ShapeWidget

__all__ = ["add_n", "concat", "flow", "gather", "loss", "matmul", "reshape"]


def gather(tensor: object = None, indices: object = None) -> ShapeWidget:
    """The stride map of `gather_nd`. `indices` is an array or a list of values, or a tuple that is their shape."""
    from tfdebug.widgets.gather_widget.widget import GatherWidget, given_gather

    return GatherWidget(given_gather(tensor, indices))


def concat(shapes: Iterable[object] | None = None, axis: int | None = None) -> ShapeWidget:
    """Tensors as blocks to scale, with the overhang on each axis that keeps them from joining. `axis` defaults to 0."""
    from tfdebug.widgets.concat_widget.widget import ConcatWidget

    return ConcatWidget(shapes, axis)


def add_n(shapes: Iterable[object] | None = None) -> ShapeWidget:
    """Shapes and dtypes side by side, with the odd one out, and what `+` would have broadcast them to."""
    from tfdebug.widgets.add_n_widget.widget import AddNWidget

    return AddNWidget(shapes)


def matmul(a: object = None, b: object = None) -> ShapeWidget:
    """`a @ b`: which axes are paired, which are batch axes, and which transpose or order would fit."""
    from tfdebug.widgets.matmul_widget.widget import MatmulWidget, given_product

    return MatmulWidget(given_product(a, b))


def reshape(tensor: object = None, shape: object = None, axes: Iterable[int] | None = None) -> ShapeWidget:
    """Where a reshape to `shape` puts each element, beside where a transpose with these `axes` does.

    By default `axes` is an order that gives the same shape, and `shape` is the one that `axes` gives.
    """
    from tfdebug.widgets.reshape_widget.widget import ReshapeWidget, given_moves

    return ReshapeWidget(given_moves(tensor, shape, axes))


def loss(target: object = None, output: object = None, loss: object = None) -> ShapeWidget:
    """Whether a built-in loss, given by name, class, instance or function, suits a target and a model's output."""
    from tfdebug.widgets.loss_widget.pair import given_pair
    from tfdebug.widgets.loss_widget.widget import LossWidget

    return LossWidget(given_pair(target, output, loss))


def flow(report: Report | None = None) -> ShapeWidget:
    """A traced cell as a graph of tensors and ops. By default the last report, if it has a shape flow."""
    from tfdebug import latest
    from tfdebug.widgets.flow_widget.example import NOTICE, example_report
    from tfdebug.widgets.flow_widget.widget import FlowWidget

    if report is None:
        report = latest.get()
        if report is None or not report.steps:
            return FlowWidget(example_report(), NOTICE)
    return FlowWidget(report)
