"""Python's own errors get a card where an array is the cause."""

import pytest

SETUP = """
import math, matplotlib.pyplot as plt, numpy as np, pandas as pd, torch
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, StratifiedKFold
from torch.utils.data import DataLoader, TensorDataset
X, y, names = np.arange(120.0).reshape(40, 3), np.arange(40) % 2, ["a", "b", "c"]
loader = DataLoader(TensorDataset(torch.ones(8, 3), torch.ones(8), torch.ones(8)), batch_size=4)
table = pd.DataFrame({"Age": X[:, 0], "Fare": X[:, 1]})
"""


@pytest.fixture
def kernel(kernel):
    kernel.setup(SETUP)
    return kernel


CASES = {
    "a, b, c = X": "`X` has size 40 on axis 0, but it is unpacked into 3 names",
    "for a, b in X:\n    pass": "has size 3 on axis 0, but it is unpacked into 2 names",
    "for a, b in loader:\n    pass": "holds 3 items, but it is unpacked into 2 names",
    "for i, (a, b) in enumerate(loader):\n    pass": "holds 3 items, but it is unpacked into 2 names",
    "rows, columns = np.where(y > 0)": "holds 1 item, but it is unpacked into 2 names",
    "out, (h, c) = torch.nn.GRU(3, 4)(torch.ones(5, 2, 3))": "has size 1 on axis 0",
    "_, best = torch.max(torch.ones(4, 3))": "is a single number",
    "for v in X.sum():\n    pass": "is a single number",
    "height, width = X.shape[1:]": "`X` has 2 axes, which leaves 1 size for 2 names",
    "len(X.sum())": "`X.sum()` is a single number, which has no length",
    "best = torch.ones(4, 3).argmax()\nlen(best)": "`best` is a single number, which has no length",
    "best = torch.ones(4, 3).argmax()\nbest[:10]": "`best` has no axes, but the index needs 1",
    "torch.nn.Linear(3, 4).weight @ torch.ones(4)": "(3) must equal axis 0",
    "torch.nn.Embedding.from_pretrained(torch.ones(5, 2))(torch.arange(3)) @ torch.ones(3)": "(2) must equal axis 0",
    "y.shape[1]": "`y` has 1 axis, so its shape has no entry 1",
    "size = torch.ones(3).size()\nsize[1]": "its shape has no entry 1",
    "(y > 0) and (y < 2)": "`y > 0` holds 40 values",
    "1 if y > 0 else 0": "`y > 0` holds 40 values",
    "max(y, 0)": "`y` holds 40 values",
    "f'{X[0]:.3f}'": "`X[0]` has 1 axis, but a single number belongs here",
    "math.exp(X[0])": "`X[0]` has 1 axis",
    "round(X[0], 2)": "`X[0]` has 1 axis",
    "table.index = pd.date_range('2020', periods=39)": "has 39 labels, but `table` has 40 rows",
    "table.loc[len(table)] = [1, 2, 3]": "has 3 values, but `table` has 2 columns",
    "names[y]": "`y` has 1 axis",
    "[names[i] for i in np.argsort(X)]": "`i` has 1 axis",
    "[names[i] for i in (X[:2] > 0).astype(int).tolist()]": "has 2 axes, so each item of its list is a list",
    "[names[i] for i in torch.ones(4, 3).argmax().tolist()]": "is a single number",
    "[names[i] for i in X.argmax(0).tolist()]": "`X.argmax(0)` holds an index past the end of `names`, which has 3",
    "best = np.argmax(X)\nnames[best]": "`best` holds an index past the end of `names`",
    "names[X.argmax()]": "`X.argmax()` holds an index past the end of `names`",
    "best = torch.arange(9).argmax().item()\nnames[best]": "holds an index past the end of `names`",
    "plt.errorbar(y, X, yerr=X.std(1))": "`X` has 2 axes",
    "table.columns = names": "has 3 labels, but `table` has 2 columns",
    "LinearRegression().fit(table.Age, table.Fare)": "`table.Age` has 1 axis",
    "figure, axes = plt.subplots(1, 3)\naxes[0, 1]": "`axes` has 1 axis, but the index needs 2",
    "for a, b in KFold(4).split(X, y[:30]):\n    pass": "`X` has 40 samples on axis 0, but `y[:30]` has 30",
    "for i, (a, b) in enumerate(KFold(4).split(X.T, y)):\n    pass": "`X.T` has 3 samples",
    "for a, b in StratifiedKFold(4).split(X, np.eye(2)[y]):\n    pass": "takes one label for each sample",
}


@pytest.mark.parametrize("cell", CASES)
def test_the_card_names_the_array(kernel, cell):
    ran = kernel.run(cell)
    assert ran.error is not None and CASES[cell] in ran.finding.summary


@pytest.mark.parametrize(
    "cell", ["a, b = names", "a, b = 'x y z'.split()", "names[len(X)]", "for v in len(X):\n    pass", "f'{names:.3f}'"]
)
def test_one_with_no_array_behind_it_gets_none(kernel, cell):
    ran = kernel.run(cell)
    assert ran.error is not None and not ran.cards


def test_an_edit_is_checked_against_the_unpacking(kernel):
    finding = kernel.run("_, best = torch.max(torch.ones(4, 3))").finding
    assert "torch.max(torch.ones(4, 3), dim=" in str([fix.diff for fix in finding.fixes] + finding.advice)
