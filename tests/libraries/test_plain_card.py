"""A call with no rule gets the plain card if it failed on its arrays' shapes, and no card otherwise."""

import sys

import numpy as np
import pytest
import torch

from tests.diagnose.helpers import places, run_all

SETUP = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, torch, torch.nn.functional as F
from scipy import interpolate, stats
from sklearn.ensemble import RandomForestClassifier
X, y, times = np.random.rand(40, 3), np.arange(40) % 2, np.linspace(0, 1, 50)
"""


@pytest.fixture
def kernel(kernel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kernel.setup(SETUP)
    return kernel


FAILURES = [
    ("interpolate.interp1d(times, y)", {"times": [0], "y": [0]}, True),
    ("stats.multivariate_t.pdf(X, times, np.eye(3))", {"X": [], "times": [0], "np.eye(3)": []}, True),
    ("np.insert(X, 0, times, axis=1)", {"X": [0], "times": [0]}, True),
    ("plt.stem(times, y)", {"times": [0], "y": [0]}, False),
    ("pd.MultiIndex.from_arrays([times, y])", {"times": [0], "y": [0]}, False),
    ("plt.spy(X[None, None])", {"X[None, None]": []}, False),
]


@pytest.mark.parametrize(("cell", "axes", "on_dummies"), FAILURES)
def test_it_shows_the_arguments_and_marks_the_axes(kernel, cell, axes, on_dummies):
    finding = kernel.run(cell).finding
    assert {operand.name: operand.axes for operand in finding.operands} == axes
    assert finding.details == {"tried_on_dummies": on_dummies}
    assert "no rule" in finding.notes[0] and (1, 4) in places(finding, 2)
    assert on_dummies or not finding.fixes


@pytest.mark.parametrize(
    "cell",
    [
        "np.pad(X, 1, mode='reflct')",
        "np.mean(X, axes=1)",
        "pd.DataFrame(X).sum(axis='colums')",
        "pd.DataFrame(X).drop(columns=['length'])",
        "pd.DataFrame(X).astype('length')",
        "RandomForestClassifier(max_features='atuo').fit(X, y)",
        "RandomForestClassifier().fit(X, y * np.nan)",
        "interpolate.interp1d(times, times, kind='lineal')",
        "np.linalg.inv(np.zeros((3, 3)))",
        "torch.distributions.Categorical(logits=torch.full((4, 3), torch.nan), validate_args=True)",
        "torch.distributions.Uniform(torch.ones(4, 3), torch.zeros(4, 3), validate_args=True)",
        "torch.bincount(torch.tensor([-1, 2]))",
        "pd.DataFrame({'day': y, 'key': y, 'value': y}).pivot(index='day', columns='key', values='value')",
        "np.random.gamma(-times, times)",
        "stats.gaussian_kde(times * 0)",
        "interpolate.RegularGridInterpolator((X[:, 0],), y)",
        "from sklearn.svm import SVC; SVC().fit(X, y * 0)",
        "from sklearn.model_selection import train_test_split; train_test_split(X, y, stratify=X[:, 0])",
        "plt.pie(-times)",
        "np.save('no/such/folder', X)",
        "torch.ones(3, requires_grad=True).numpy()",
        "torch.ones(3).sum().backward()",
        "assert np.allclose(X, 0), 'wrong shape'",
        "raise ValueError(f'wrong shape {X.shape}')",
    ],
)
def test_an_error_that_is_not_about_arrays_gets_no_card(kernel, cell):
    ran = kernel.run(cell)
    assert ran.error is not None and not ran.cards


def test_an_error_that_also_speaks_of_values_gets_a_card_if_dummies_fail_too(kernel):
    ran = kernel.run("torch.bincount(torch.tensor(y)[None])")
    assert "negative" in str(ran.error) and ran.finding.kind == "rank-mismatch"


def test_an_edit_is_checked_on_dummies(kernel):
    cells = "mean = X.mean(axis=1)\nspread = np.cov(X.T)", "stats.multivariate_t.pdf(X, mean, spread)"
    finding = run_all(kernel, *cells)
    assert "+ mean = X.mean(axis=0)" in finding.fixes[0].diff
    assert "The 40 in `mean` comes from" in finding.story[0]


def test_dummies_leave_the_random_state_alone(kernel):
    def draws_after(run):
        np.random.seed(0)
        torch.manual_seed(0)
        run("stats.multivariate_normal.rvs(times, np.eye(3))")
        run("torch.multinomial(torch.ones(2, 3, 4), 2)")
        return np.random.rand(), torch.rand(1).item()

    ran = []
    assert draws_after(lambda cell: ran.append(kernel.run(cell))) == draws_after(lambda cell: None)
    assert ran[0].finding.details == {"tried_on_dummies": True}


def test_a_function_that_the_user_put_into_a_library_is_not_run_again(kernel, monkeypatch):
    monkeypatch.setattr(kernel["stats"], "describe", None)
    kernel.setup("calls = []\ndef mine(a, b):\n    calls.append(1)\n    return interpolate.interp1d(a, b)")
    kernel.setup("stats.describe = mine")
    assert kernel.run("stats.describe(times, y)").finding and kernel["calls"] == [1]


def test_an_argument_that_no_variable_holds_is_read_from_the_librarys_frame(kernel):
    finding = kernel.run("F.binary_cross_entropy(torch.rand(40), torch.tensor(y).float() + 1)").finding
    assert finding.kind == "label-out-of-range" and "from 1 to 2" in finding.summary


LIBRARY = """
import numpy as np

class Grid:
    def __init__(self, values):
        self.values = values

    shape = property(lambda self: self.values.shape)
    dtype = property(lambda self: self.values.dtype)

    def __array__(self, *args, **kwargs):
        return self.values

def overlay(first, second):
    if first.shape != second.shape:
        raise ValueError(f"cannot lay {first.shape} over {second.shape}")
"""


@pytest.fixture
def gridlib(kernel, tmp_path, monkeypatch):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/gridlib.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    kernel.setup("import gridlib")
    yield
    del sys.modules["gridlib"]


def test_an_installed_librarys_object_counts_as_an_array(kernel, gridlib):
    finding = run_all(kernel, "a = gridlib.Grid(X)\nb = gridlib.Grid(X[:30])", "gridlib.overlay(a, b)")
    assert [(each.name, each.shape, each.axes) for each in finding.operands] == [
        ("a", (40, 3), [0]),
        ("b", (30, 3), [0]),
    ]
    assert {(3, 1), (3, 2)} & set(places(finding, 4))
    assert "has 30 samples" in kernel.run("RandomForestClassifier().fit(b, y)").finding.summary


def test_the_users_own_property_is_not_run(kernel, gridlib):
    kernel.setup("""
        reads = []
        class Mine(gridlib.Grid):
            @property
            def shape(self):
                reads.append(1)
                return (2, 3)
        mine = Mine(X)
    """)
    finding = kernel.run("gridlib.overlay(mine, X)").finding
    assert [operand.name for operand in finding.operands] == ["X"] and len(kernel["reads"]) == 2
