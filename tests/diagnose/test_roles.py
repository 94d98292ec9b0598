"""Axes as objects: which are one, what each counts, and what a computed one came from."""

import pytest

from tests.diagnose.helpers import run_all

IMPORTS = "import keras, numpy as np, pandas as pd, torch\nfrom torch import nn\nimport torch.nn.functional as F"


def roles(report, step):
    return [report.axes[axis].role for axis in report.steps[step].results[0].axis_ids]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("x = torch.ones(8, 3, 10, 12)\nnn.Conv2d(3, 4, 3)(x)", ["batch", "channel", "height", "width"]),
        ("x = np.ones((8, 10, 12, 3))\nkeras.layers.Conv2D(4, 3)(x)", ["batch", "height", "width", "channel"]),
        ("x = torch.ones(8, 5, 3)\nnn.GRU(3, 4, batch_first=True)(x)", ["batch", "time", "feature"]),
        ("x = torch.ones(8, 5, 3)\nnn.GRU(3, 4)(x)", ["time", "batch", "feature"]),
        ("x = torch.ones(8, 5)\nF.cross_entropy(x, torch.zeros(8).long())", ["batch", "class"]),
        ("x = torch.ones(8, 2, 5, 4)\nF.scaled_dot_product_attention(x, x, x)", ["batch", "head", "time", "feature"]),
        ("x = np.ones((8, 5))\npd.DataFrame(x)", ["batch", "feature"]),
        ("batch_size, n = 8, 5\nx = np.ones((batch_size, n))", ["batch", None]),
        ("x = np.ones((8, 5))\nx + 1", [None, None]),
    ],
)
def test_a_role_comes_from_evidence(notebook, cell, expected):
    notebook.setup(IMPORTS)
    report = notebook.check(cell).report
    assert roles(report, 0) == expected
    assert {axis["role"] for axis in report.to_dict()["axes"]} >= set(expected)


def test_a_pooled_height_is_still_a_height(notebook):
    notebook.setup(IMPORTS)
    report = notebook.check("x = nn.Conv2d(3, 4, 3)(torch.ones(8, 3, 10, 12))\nx[:, :, 1:]").report
    assert roles(report, -1) == ["batch", "channel", "height", "width"]


def test_axes_that_an_op_pairs_are_one_and_equal_sizes_alone_are_not(notebook):
    notebook.setup(IMPORTS)
    steps = notebook.check("a = np.ones(5)\nb = np.zeros(5)\nc = np.ones(5)\na + b").report.steps
    a, b, c = (step.results[0].axis_ids for step in steps[:3])
    assert a == b != c


@pytest.mark.parametrize("count", [2, 12])
def test_a_computed_size_keeps_all_its_parents(notebook, count):
    notebook.setup(IMPORTS)
    pieces = ", ".join(f"np.ones({size})" for size in range(2, 2 + count))
    report = notebook.check(f"np.concatenate([{pieces}])").report
    assert len(report.axes[report.steps[-1].results[0].axis_ids[0]].parents) == count


def test_a_card_says_what_the_clashing_axes_count(kernel):
    finding = run_all(
        kernel, IMPORTS, "data = pd.DataFrame(np.ones((50, 4))).values", "mean = data.mean(axis=1)", "data - mean"
    )
    assert finding.story[0] == "`mean` has one value for each sample, but needs one for each feature."
