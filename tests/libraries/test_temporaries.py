"""An operand that no variable holds is worked out, so that a rule can say why its op failed."""

import pytest

SETUP = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd
from scipy.linalg import cho_factor, cho_solve
X, y, spots = np.arange(120.0).reshape(40, 3), np.arange(40) % 4, np.array([[0, 1], [30, 2]])
mask, pair = y == 0, [1, 3]
def unseen(value):
    return eval("value")
"""


@pytest.fixture
def kernel(kernel):
    kernel.setup(SETUP)
    return kernel


CASES = {
    "X[mask] + X[~mask]": "`X[mask]` and `X[~mask]` differ on axis 0",
    "plt.scatter(X[y > 0, 0], X[y == 0, 1])": "has 30 values, but `X[y == 0, 1]` has 10",
    "X[mask].mean(axis=1) - X[y != 0].mean(axis=1)": "differ on axis 0",
    "X[spots[:, 1], spots[:, 0]]": "`spots[:, 0]` holds 30, but axis 1 of `X` runs from 0 to 2",
    "X[:5, spots[:, 0]]": "`spots[:, 0]` holds 30",
    "X[1, spots[:, 0]]": "`spots[:, 0]` holds 30",
    "y[X.argmax()]": "index 119 is outside axis 0 of `y`",
    "X[np.ix_(pair, pair)] += 1": "holds 3, but axis 1 of `X` runs from 0 to 2",
    "y[0, 1] += 1": "`y` has 1 axis, but the index needs 2",
    "X[40] = unseen(1)": "index 40 is outside axis 0 of `X`",
    "X[0] = [unseen(label) for label in y]": "does not fit `X[…]` on axis 0",
    "X[0, :2] = 1, abs(X.mean(axis=0))": "has shape (), but",
    "plt.scatter(*X[:, :2].T, c=y[:30])": "`X[:, :2].T[0]` has 40 values, but `y[:30]` has 30",
    "plt.bar([f'class {label}' for label in y], X[0])": "differ on axis 0",
    "X * np.hanning(len(X))": "axis 1 of `X` (3) meets",
    "X.T @ cho_solve(cho_factor(np.eye(3)), X[0])": "axis 1 of `X.T` (40) must equal",
    "np.average(X, axis=1, weights=pd.Series(y))": "axis 1 of `X` (3) must equal",
}


@pytest.mark.parametrize("cell", CASES)
def test_a_rule_explains_it(kernel, cell):
    assert CASES[cell] in kernel.run(cell).finding.summary


def test_a_flat_argmax_gets_its_axis(kernel):
    finding = kernel.run("classes = np.array([7, 8, 9])\nvoted = classes[X.argmax()]").finding
    assert "`argmax` along axis 1" in str([fix.title for fix in finding.fixes] + finding.advice)


def test_the_users_objects_are_not_compared_again(kernel):
    kernel.setup("""
        calls = []
        class Label:
            def __eq__(self, other):
                calls.append(1)
                return True
        labels = np.array([Label() for _ in y])
    """)
    assert kernel.run("X[labels == 1] + X[:7]").error and len(kernel["calls"]) == 40
