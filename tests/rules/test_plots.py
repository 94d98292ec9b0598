"""The rows of Matplotlib and seaborn, against the libraries. They predict no result, so they can only reject."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn  # noqa: F401

from tests.rules.agreement import agree, agree_function, agree_layer, unresolved_paths
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe

METHODS = registry.rows("matplotlib", "layer_methods")
ARRAYS = [
    np.arange(np.prod(shape), dtype=float).reshape(shape)
    for shape in [(5,), (6,), (1,), (5, 1), (5, 2), (5, 6), (3, 5, 6)]
]


@pytest.fixture
def axes():
    yield plt.subplots()[1]
    plt.close("all")


def missed(axes, name, calls):
    """The shapes of the calls that Matplotlib rejects and the row does not."""
    found = []
    for args in calls:
        outcome = agree(METHODS[name], getattr(axes, name), *args, receiver=axes, abstain=True)
        if not outcome.accepted and outcome.finding is None:
            found.append([np.shape(arg) for arg in args])
    return found


def test_paths_resolve():
    assert unresolved_paths("matplotlib") == unresolved_paths("seaborn") == []


def test_images(axes):
    shapes = [(), (64,), (8, 8), (8, 8, 1), (8, 8, 2), (8, 8, 3), (8, 8, 4), (3, 8, 8), (2, 8, 8, 3)]
    assert missed(axes, "imshow", [[np.ones(shape)] for shape in shapes]) == []
    assert agree_function("matplotlib.pyplot.imshow", np.ones((3, 8, 8))).finding.violation.permutation == (1, 2, 0)


@pytest.mark.parametrize("name", ["plot", "semilogx", "semilogy", "loglog", "step", "scatter", "fill_between"])
def test_pairs(axes, name):
    lost = missed(axes, name, itertools.product(ARRAYS, repeat=2))
    assert [shapes for shapes in lost if (1,) not in shapes] == []


def test_other_plots(axes):
    vectors = list(itertools.product(ARRAYS[:2], repeat=2))
    for name in ("bar", "barh", "errorbar"):
        missed(axes, name, itertools.product(ARRAYS, repeat=2))
        assert missed(axes, name, vectors) == []
    assert missed(plt.subplots()[1], "bar", [[["a", "b"], ARRAYS[0]], [list("abcde"), ARRAYS[0]]]) == []
    assert missed(axes, "plot", [[*pair, "o", ARRAYS[0], "-"] for pair in vectors]) == []
    assert missed(axes, "scatter", [[ARRAYS[0], ARRAYS[0], *pair] for pair in vectors]) == []
    listed = [[0.5], [1] * 5, [1] * 6, [0.1, 0.2, 0.3], ["red"]]
    for size, colour in itertools.product([None, *listed[:3]], listed):
        assert missed(axes, "scatter", [[ARRAYS[0], ARRAYS[0], size, colour]]) == []
    for name in ("hist2d", "hexbin"):
        assert missed(axes, name, itertools.product(ARRAYS[:3], repeat=2)) == []
    assert missed(axes, "hist", [[array] for array in ARRAYS]) == []
    grids = [np.meshgrid(*pair) for pair in vectors]
    assert missed(axes, "contourf", [[*xy, z] for xy in vectors + grids for z in ARRAYS]) == []


def test_plots_of_slices_cells_and_columns(axes, tmp_path):
    vectors = list(itertools.product(ARRAYS[:2], repeat=2))
    assert missed(axes, "pie", [[x + 1, y] for x, y in vectors] + [[ARRAYS[4] + 1]]) == []
    assert missed(axes, "stackplot", [[x, y] for x in ARRAYS[:2] for y in (*ARRAYS[:2], *ARRAYS[4:6])]) == []
    grids = [np.meshgrid(*pair) for pair in vectors]
    cells = [np.ones(shape) for shape in [(5, 6), (6, 5), (4, 5), (5, 5), (5,)]]
    assert missed(axes, "pcolormesh", [[*xy, z] for xy in vectors + grids for z in cells]) == []
    for shading, xy, z in itertools.product(("nearest", "gouraud"), vectors, cells):
        outcome = agree(METHODS["pcolormesh"], axes.pcolormesh, *xy, z, shading=shading, receiver=axes, abstain=True)
        assert outcome.accepted or outcome.finding
    in_space = plt.figure().add_subplot(projection="3d")
    assert missed(in_space, "plot_surface", [[*xy, z] for xy in grids for z in cells]) == []
    for names in (["a", "b"], list("abcde")):
        outcome = agree(METHODS["boxplot"], axes.boxplot, ARRAYS[4], tick_labels=names, receiver=axes, abstain=True)
        assert outcome.accepted or outcome.finding
    for shape in [(8, 8), (8, 8, 3), (3, 8, 8), (8,)]:
        outcome = agree_function("matplotlib.pyplot.imsave", str(tmp_path / "a.png"), np.ones(shape), abstain=True)
        assert outcome.accepted or outcome.finding


@pytest.mark.parametrize("counts", [(1, 1), (1, 3), (2, 1), (2, 3)])
@pytest.mark.parametrize("squeeze", [True, False])
def test_the_grid_of_subplots(axes, counts, squeeze):
    row = registry.rows("matplotlib", "functions")["matplotlib.pyplot.subplots"]
    grid = plt.subplots(*counts, squeeze=squeeze)[1]
    assert row.apply(counts, {"squeeze": squeeze})[1] == describe(grid)
    if isinstance(grid, np.ndarray):
        assert registry.rows("matplotlib", "methods")["__getitem__"].apply([describe(grid), 0], {}) == describe(grid[0])


def test_seaborn(axes):
    for x in ARRAYS:
        for outcome in (
            agree_function("seaborn.scatterplot", x=x, y=ARRAYS[0], abstain=True),
            agree_function("seaborn.heatmap", x, cbar=False, abstain=True),
        ):
            assert outcome.accepted or outcome.finding
    for shape in [(5, 2), (2, 5), (5,)]:
        outcome = agree_function("seaborn.heatmap", ARRAYS[4], mask=np.ones(shape) < 0, cbar=False, abstain=True)
        assert outcome.accepted or outcome.finding


@pytest.mark.parametrize("name", ["errorbar", "bar", "barh"])
@pytest.mark.parametrize("option", ["xerr", "yerr"])
def test_error_bars(axes, name, option):
    shapes = [(1,), (5,), (6,), (2, 5), (1, 5), (2, 1), (5, 1), (5, 2), (2, 6), (1, 2, 5)]
    for errors in (0.5, [1] * 5, [1] * 4, *map(np.ones, shapes)):
        call = getattr(axes, name)
        outcome = agree(METHODS[name], call, ARRAYS[0], ARRAYS[0], receiver=axes, abstain=True, **{option: errors})
        assert outcome.accepted or outcome.finding


def test_error_bars_on_a_column(axes):
    for errors in (None, 0.5, np.ones(5), np.ones((5, 1))):
        outcome = agree(METHODS["errorbar"], axes.errorbar, ARRAYS[0], ARRAYS[3], errors, receiver=axes, abstain=True)
        assert outcome.accepted or outcome.finding


def test_a_colormap_adds_an_axis():
    for colormap, x, as_bytes in itertools.product((plt.cm.jet, plt.cm.tab10), ARRAYS, (False, True)):
        agree_layer(colormap, x, bytes=as_bytes)
