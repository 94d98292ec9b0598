"""Slips that only a call's history, or a way out that its rule names, can lead back to."""

import pytest

from tests.diagnose.helpers import places, run_all, take

SETUP = """
import copy
import matplotlib.pyplot as plt, numpy as np, pandas as pd, torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
X, y = torch.randn(17, 4), torch.arange(17.0)[:, None] % 2
table = pd.DataFrame({"a": np.arange(17.0), "b": 1.0})
"""
TRAINING = """
optimizer = torch.optim.Adam(net.parameters())
for inputs, labels in loader:
    outputs = net(inputs)
    loss = nn.functional.binary_cross_entropy(%s)
    loss.backward()
    optimizer.step()
"""
LOADER = "loader = DataLoader(TensorDataset(X, y), 8)"

FIXED = [
    (["_, grid = plt.subplots(2, 2)", "grid[0].plot(y)"], "grid.ravel()[0]"),
    (["_, grid = plt.subplots(2, 2)", "for one in grid:\n    one.set_title('a')"], "in grid.ravel()"),
    (["table['a'].reshape(-1, 1)"], ".to_numpy().reshape"),
    (["values = [1, 2, 3]", "values.shape"], "values = np.array([1, 2, 3])"),
    (["array = np.ones(3)", "array.unsqueeze(0)"], "torch.as_tensor(array, dtype=torch.float32)"),
    (["from PIL import Image\npicture = Image.new('L', (3, 2))", "picture.shape"], "np.array(picture)"),
    (["pd.DataFrame({'a': 1, 'b': 2})"], "index=[0]"),
    (["torch.tensor(table)"], "table.to_numpy()"),
    (
        [LOADER, "net = nn.Sequential(nn.Linear(4, 1), nn.Sigmoid())", TRAINING % "labels, outputs"],
        "(outputs, labels)",
    ),
    (
        [LOADER, "net = nn.Sequential(nn.Linear(4, 1), nn.BatchNorm1d(1), nn.Sigmoid())", TRAINING % "outputs, labels"],
        "drop_last=True",
    ),
    (
        [
            "loader = DataLoader(X, batch_size=8, drop_last=True)",
            "sums = []\nfor batch in loader:\n    sums.append(batch.sum(1))",
            "table['c'] = torch.cat(sums).numpy()",
        ],
        "DataLoader(X, batch_size=8)",
    ),
    (["net = nn.Linear(5, 1)", "best = copy.deepcopy(net)", "best(X)"], "net = nn.Linear("),
    (
        [
            "from scipy.optimize import curve_fit\nx = table[['a']].values",
            "curve_fit(lambda x, slope: slope * x, x, table['b'].values)",
        ],
        "table['a'].values",
    ),
]


@pytest.mark.parametrize(("cells", "words"), FIXED)
def test_the_first_fix_runs(notebook, cells, words):
    cells = [SETUP, *cells]
    fixes = run_all(notebook, *cells).fixes
    assert any(words in line for line in fixes[0].diff if line.startswith("+"))
    take(notebook, fixes[0], dict(enumerate(cells, 1)))


EXPLAINED = [
    ("plt.subplots(1, 2)[1].hist(y)", "is an array of `Axes`, of shape (2,)"),
    ("np.array(['a', 'b']).upper()", "is an array of `str`"),
    ("one = plt.subplots()[1]\none[0]", "is a single `Axes`"),
    ("one = plt.subplots()[1]\none.flatten()", "is a single `Axes`"),
    ("plt.bar([0, 1], np.ones((1, 2)))", "has 2 axes"),
    ("import seaborn\nseaborn.scatterplot(x=np.ones(3), y=np.ones(3), hue=table['a'])", "has 17 values"),
    ("import keras\nkeras.Sequential([keras.layers.Dense(1)]).predict([[1.0, 2.0]])", "a list of numbers"),
    ("plt.xticks([0, 1, 2], ['a', 'b'])", "has 3 ticks, but gets 2 labels"),
    ("out = nn.GRU(4, 2)(X)\nout[:, -1]", "`out` is a tuple of 2 items"),
    ("for batch in DataLoader(TensorDataset(X)):\n    batch.to('cpu')", "`batch` is a list of 1 item"),
    ("X.astype(float)", "`astype` belongs to a NumPy array"),
    ("array = X.numpy()\narray.size(0)", "cannot be called"),
    ("nn.BCELoss()(y, X[:, :1] * 9)", "takes the prediction first"),
    ("from scipy.optimize import minimize\nminimize(lambda w: w**2, np.ones(3))", "holds 3 numbers"),
]


@pytest.mark.parametrize(("cell", "words"), EXPLAINED)
def test_the_card_says_what_stands_there(notebook, cell, words):
    assert words in run_all(notebook, SETUP, cell).summary


@pytest.mark.parametrize("cell", ["X.reshpe(2)", "[1, 2].lenght", "['a'].shape", "table.colums", "np.ones(2).plot()"])
def test_a_misspelt_attribute_gets_no_card(notebook, cell):
    notebook.setup(SETUP)
    ran = notebook.run(cell)
    assert isinstance(ran.error, AttributeError)
    assert not ran.report.findings


def test_no_sample_is_dropped_from_a_prediction(notebook):
    finding = run_all(notebook, SETUP, LOADER, "net = nn.BatchNorm1d(4)\nfor inputs, _ in loader:\n    net(inputs)")
    assert not any("drop_last" in line for fix in finding.fixes for line in fix.diff)


def test_a_tensor_has_its_length_from_the_list_that_was_written(notebook):
    finding = run_all(notebook, SETUP, "MEAN = [0.5, 0.5, 0.5]", "mean = torch.tensor(MEAN)", "X - mean")
    assert any("`MEAN = [0.5, 0.5, 0.5]`" in sentence for sentence in finding.story)
    assert (2, 1) in places(finding, 4)


def test_history_goes_through_apply_along_axis(notebook):
    cells = ["rows = np.ones((6, 3))", "peaks = np.apply_along_axis(lambda row: row[:2], 1, rows)", "peaks @ rows"]
    assert any(
        "[2]" in sentence and "rows = np.ones" in sentence for sentence in run_all(notebook, SETUP, *cells).story
    )


PADS = """
def pad(batch):
    rows, labels = zip(*batch)
    return nn.utils.rnn.pad_sequence(rows), torch.tensor(labels)
"""
IN_FLAX = """
import jax, flax.linen as fl
class Net(fl.Module):
    @fl.compact
    def __call__(self, x):
        return fl.Dense(2)(x)
"""
FOLLOWED = [
    (["net = nn.Linear(5, 1)", "net = nn.DataParallel(net)", "net(X)"], (2, 1)),
    (["net = nn.Sequential(nn.Linear(5, 1), nn.ReLU())", "body = net[:1]", "body(X)"], (2, 1)),
    (["net = nn.Sequential(nn.Linear(5, 1))", "body = nn.Sequential(*net.children())", "body(X)"], (2, 1)),
    (["_, row = plt.subplots(1, 2)", "for n in range(3):\n    row[n].plot(y)"], (2, 1)),
    (
        [
            PADS.lstrip(),
            "loader = DataLoader([(X[:n], n % 2) for n in (3, 5, 6)], 3, collate_fn=pad)",
            "for rows, labels in loader:\n    nn.functional.cross_entropy(rows[:, -1], labels)",
        ],
        (2, 3),
    ),
    (
        [IN_FLAX, "net = Net()\nparams = net.init(jax.random.key(0), np.ones((1, 3)))", "net.apply(params, X.numpy())"],
        (3, 2),
    ),
]


@pytest.mark.parametrize(("cells", "place"), FOLLOWED)
def test_the_line_with_the_slip_is_among_the_origins(notebook, cells, place):
    assert place in places(run_all(notebook, SETUP, *cells), len(cells) + 1)


@pytest.mark.parametrize("viewed", ["x.transpose(1, 2)", "(x @ x.new_ones(4, 4)).permute(0, 2, 1)", "moved"])
def test_a_view_after_a_transpose_takes_a_copy(notebook, viewed):
    notebook.setup("import torch\nx = torch.ones(2, 3, 4)\nmoved = x.transpose(1, 2)")
    assert notebook.run(f"{viewed}.view(2, -1)").finding.fixes[0].diff[-1] == f"+ {viewed}.contiguous().view(2, -1)"
