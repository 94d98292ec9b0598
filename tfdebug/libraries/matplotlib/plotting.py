"""Matplotlib's plots, as functions of `pyplot` and as methods of an `Axes`."""

from __future__ import annotations

from functools import partial

from tfdebug.core.facts import ACCEPTED, UNSEEN, Fact, Layer, Tensor
from tfdebug.libraries.base import Rule, Table
from tfdebug.rules.arguments import array_like
from tfdebug.rules.arrays.broadcast import broadcast_shape
from tfdebug.rules.arrays.linalg import require_same_length
from tfdebug.rules.axes import size_product
from tfdebug.rules.data import images, plots
from tfdebug.rules.data.labelling import require_one_for_each
from tfdebug.rules.data.tables import require_length
from tfdebug.rules.kinds import bind

AXES_IN_SPACE = "mpl_toolkits.mplot3d.Axes3D"
AXES = "matplotlib.axes.Axes"
COLORMAP = "matplotlib.colors.Colormap"
_ONE_COLOUR = (1, 3, 4)
"""So many numbers may be one colour for all points."""


def _image(op: str, X: Fact, *_: Fact, **__: Fact) -> Fact:
    plots.require_image(array_like(X, "X"), op)
    return ACCEPTED


def _plot(op: str, *args: Fact, data: None = None, **_: Fact) -> Fact:
    """The arguments are groups of `y`, or of `x, y`, each with or without a format."""
    rest = list(args)
    while rest:
        group = [rest.pop(0)]
        if rest and not isinstance(rest[0], str):
            group.append(rest.pop(0))
        if rest and isinstance(rest[0], str):
            rest.pop(0)
        plots.require_lines(array_like(group[0], "x"), array_like(group[-1], "y"), op)
    return ACCEPTED


def _as_numbers(fact: Fact, name: str) -> Fact:
    """A list of numbers as a vector. Any other list may hold colours."""
    if not isinstance(fact, list) or not fact:
        return fact
    for item in fact:
        if not isinstance(item, int | float) and not (
            isinstance(item, Tensor) and item.shape == () and item.dtype != "str"
        ):
            return fact
    return array_like(fact, name)


def _density(op: str, x: Fact, y: Fact, *_: Fact, data: None = None, **__: Fact) -> Fact:
    across, up = array_like(x, "x"), array_like(y, "y")
    if across.rank != 1 or up.rank != 1 or (op == "hexbin" and (1,) in (across.shape, up.shape)):
        return UNSEEN
    plots.require_lines(across, up, op)
    return ACCEPTED


def _scatter(x: Fact, y: Fact, s: Fact = None, c: Fact = None, *_: Fact, data: None = None, **__: Fact) -> Fact:
    points = array_like(x, "x")
    plots.require_one_each(points, array_like(y, "y"), "scatter", "x and one y")
    s, c = _as_numbers(s, "s"), _as_numbers(c, "c")
    if isinstance(s, Tensor) and size_product(s.shape) != 1:
        plots.require_one_each(points, s.called("s"), "scatter", "size")
    is_a_column = isinstance(c, Tensor) and c.rank == 2 and c.shape[1] == 1 and c.shape[0] not in (*_ONE_COLOUR, 0)
    is_one_number = isinstance(c, Tensor) and c.shape == (1,) and (c.is_float or c.is_integer)
    if (
        is_a_column
        or is_one_number
        or (isinstance(c, Tensor) and c.rank and c.shape[-1] not in (*_ONE_COLOUR, 0, None))
    ):
        plots.require_one_each(points, c.called("c"), "scatter", "colour")
    return ACCEPTED


def _bars(op: str, positions: Fact, lengths: Fact, options: dict[str, Fact]) -> Fact:
    given = [array_like(positions, "positions"), array_like(lengths, "lengths")]
    shape = broadcast_shape(op, given)
    if shape[1:] not in ((), (1,), (None,)):
        plots.require_rank(max(given, key=lambda values: values.rank), op, (0, 1))
    if len(shape) == 1 and shape != (1,):  # one bar may be stretched by its other arguments
        for name in ("yerr", "xerr"):
            _require_errors(given[given[1].shape == shape], options.get(name), name, op)
    return ACCEPTED


def _contour(op: str, *args: Fact, data: None = None, **_: Fact) -> Fact:
    if len(args) >= 3:
        plots.require_grid(array_like(args[0], "X"), array_like(args[1], "Y"), array_like(args[2], "Z"), op)
    elif args:
        plots.require_rank(array_like(args[0], "Z"), op, (2,))
    return ACCEPTED


def _fill_between(x: Fact, y1: Fact, y2: Fact = 0, *_: Fact, data: None = None, **__: Fact) -> Fact:
    curves = [array_like(fact, name) for fact, name in ((x, "x"), (y1, "y1"), (y2, "y2"))]
    for curve in curves:
        plots.require_rank(curve, "fill_between", (0, 1))
    broadcast_shape("fill_between", curves)
    return ACCEPTED


def _errorbar(x: Fact, y: Fact, yerr: Fact = None, xerr: Fact = None, *_: Fact, data: None = None, **__: Fact) -> Fact:
    across, up = array_like(x, "x"), array_like(y, "y")
    plots.require_lines(across, up, "errorbar")
    _require_errors(up, yerr, "yerr", "errorbar")
    _require_errors(across, xerr, "xerr", "errorbar")
    return ACCEPTED


def _require_errors(points: Tensor, errors: Fact, name: str, op: str) -> None:
    errors = _as_numbers(errors, name)
    if isinstance(errors, Tensor | int | float):
        plots.require_errors(points, array_like(errors, name), op)


def _hist(x: Tensor, *_: Fact, **__: Fact) -> Fact:
    if x.framework == "numpy" and 0 not in x.shape:
        plots.require_rank(x.called("x"), "hist", (0, 1, 2))
    return ACCEPTED


def _pie(x: Fact, explode: Fact = None, labels: Fact = None, *_: Fact, data: None = None, **__: Fact) -> Fact:
    sizes = array_like(x, "x")
    plots.require_rank(sizes, "pie", (1,))
    for name, given in (("explode", explode), ("labels", labels)):
        if given is not None:
            why = f"Each value in `{sizes.name}` is one slice."
            require_one_for_each(array_like(given, name), sizes.shape[0], "slices", "pie", why)
    return ACCEPTED


def _mesh(op: str, *args: Fact, data: None = None, shading: Fact = None, **_: Fact) -> Fact:
    if len(args) != 3 or shading not in (None, "auto", "nearest", "gouraud"):
        return UNSEEN
    x, y, colours = (array_like(fact, name) for fact, name in zip(args, "XYC", strict=True))
    if colours.rank != 2:
        plots.require_rank(colours, op, (2, 3))
        return UNSEEN
    sides = (y.shape[:1] + x.shape[-1:]) if {x.rank, y.rank} <= {1, 2} else (None, None)
    if None in (*sides, *colours.shape) or (x.rank == 2 and 1 in x.shape + y.shape):
        return UNSEEN
    are_edges = shading in (None, "auto") and sides == tuple((size or 0) + 1 for size in colours.shape)
    if not are_edges:
        plots.require_grid(x, y, colours, op)
    return ACCEPTED


def _surface(op: str, X: Fact, Y: Fact, Z: Fact, **_: Fact) -> Fact:
    grids = [array_like(fact, name) for fact, name in ((X, "X"), (Y, "Y"), (Z, "Z"))]
    plots.require_rank(grids[2], op, (2,))
    broadcast_shape(op, grids)
    return ACCEPTED


def _stackplot(x: Fact, *layers: Fact, data: None = None, **_: Fact) -> Fact:
    places = array_like(x, "x")
    for layer in (array_like(fact, "y") for fact in layers):
        if places.rank == 1 and layer.rank in (1, 2) and 1 not in (places.shape[0], layer.shape[-1]):
            require_same_length("stackplot", places, 0, layer, layer.rank - 1, "Each row is one layer of the stack.")
    return ACCEPTED


def _boxplot(x: Tensor, *, tick_labels: Fact = None, labels: Fact = None, data: None = None, **_: Fact) -> Fact:
    x, names = x.called("x"), labels if tick_labels is None else tick_labels
    plots.require_rank(x, "boxplot", (0, 1, 2))
    listed = None if names is None else array_like(names, "tick_labels")
    if listed and listed.rank == 1 and x.rank == 2 and x.framework == "numpy" and not {0, 1} & set(x.shape):
        require_length(listed, 0, x, 1, "boxplot", "label")
    return ACCEPTED


def _save_image(fname: Fact, arr: Tensor, *_: Fact, **__: Fact) -> Fact:
    if arr.rank != 2:
        images.require_channels(arr.called("arr"), (3, 4), "imsave")
    return ACCEPTED


def colours(colormap: Layer, X: Tensor, alpha: Fact = None, bytes: bool = False) -> Fact:
    """A single number gives a tuple."""
    return Tensor((*X.shape, 4), "uint8" if bytes else "float64") if X.rank else UNSEEN


_PLOTS: dict[str, Rule] = {
    **{name: partial(_image, name) for name in ("imshow", "matshow")},
    **{name: partial(_contour, name) for name in ("contour", "contourf")},
    **{name: partial(_plot, name) for name in ("plot", "semilogx", "semilogy", "loglog", "step")},
    **{name: partial(_density, name) for name in ("hist2d", "hexbin")},
    "scatter": _scatter,
    "bar": lambda x, height, *_, **options: _bars("bar", x, height, options),
    "barh": lambda y, width, *_, **options: _bars("barh", y, width, options),
    "fill_between": _fill_between,
    "errorbar": _errorbar,
    "hist": _hist,
    "pie": _pie,
    "stackplot": _stackplot,
    "boxplot": _boxplot,
    **{name: partial(_mesh, name) for name in ("pcolormesh", "pcolor")},
}


def _as_method(rule: Rule, kind: str = AXES) -> Rule:
    def row(axes: Layer, /, *args: Fact, **kwargs: Fact) -> Fact:
        return bind(rule, args, kwargs) if axes.kind == kind else UNSEEN

    return row


FUNCTIONS: Table = {f"matplotlib.pyplot.{name}": rule for name, rule in (_PLOTS | {"imsave": _save_image}).items()}

METHODS: Table = {
    **{name: _as_method(rule) for name, rule in _PLOTS.items()},
    **{name: _as_method(partial(_surface, name), AXES_IN_SPACE) for name in ("plot_surface", "plot_wireframe")},
}
