"""The array of axes that `subplots` gives. It follows NumPy's rules, down to the single `Axes`."""

from __future__ import annotations

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.libraries.base import Op, Table
from tfdebug.libraries.matplotlib.plotting import AXES, COLORMAP
from tfdebug.rules.arguments import packed
from tfdebug.rules.arrays import indexing, reshape, transpose
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.kinds import Positive
from tfdebug.rules.layers.weights import layer_name

NUMPY = Dialect.NUMPY


def _one_or_many(grid: Tensor) -> Fact:
    return grid if grid.rank else Layer(AXES, "matplotlib", {})


def _subplots(nrows: Positive = 1, ncols: Positive = 1, *, squeeze: bool = True, **options: Fact) -> Fact:
    if "subplot_kw" in options:  # it may ask for another kind of axes
        return UNSEEN
    shape = tuple(size for size in (nrows, ncols) if size != 1 or not squeeze)
    return UNSEEN, _one_or_many(Tensor(shape, "object", "matplotlib"))


def _no_grid(axes: Layer, *_: Fact) -> Fact:
    if axes.kind == COLORMAP:
        return UNSEEN
    raise ShapeError(
        Finding(
            Kind.RANK_MISMATCH,
            "index",
            f"`{layer_name(axes)}` is a single `Axes`, and not an array of them",
            notes=["`subplots` leaves out each axis of size 1, so for one plot it gives no array at all."],
            advice=[
                f"Draw on `{layer_name(axes)}` itself.",
                "If the number of plots varies, pass `squeeze=False`, and the array always has rows and columns.",
            ],
        )
    )


FUNCTIONS: Table = {"matplotlib.pyplot.subplots": _subplots}

METHODS: Table = {
    "__getitem__": Op(lambda grid, key: _one_or_many(indexing.getitem(grid, key, NUMPY)), reads_values=True),
    "__iter__": lambda grid: _one_or_many(indexing.getitem(grid, 0, NUMPY, checked=False)),
    "ravel flatten": lambda grid: reshape.flatten(grid, NUMPY),
    "reshape": lambda grid, *shape: reshape.reshape(grid, packed(shape), NUMPY),
}

ATTRIBUTES: Table = {
    "flat": lambda grid: reshape.flatten(grid, NUMPY),
    "T": lambda grid: transpose.transpose(grid, None, NUMPY),
}

OF_ONE_AXES: Table = {"__getitem__": _no_grid}
