"""The search finds the author's own code for each kind of slip, wherever the weights then rank it."""

import ast

import pytest

from tests.diagnose.helpers import run_all
from tfdebug.diagnose import explanation
from tfdebug.diagnose.repair.fixes import to_fix

IMPORTS = "import numpy as np, pandas as pd, torch\nfrom torch import nn\nrng = np.random.default_rng(0)"

SLIPS = {
    "an index for a slice": ("X = rng.random((30, 4))\nX[20:].sum(axis=1)", "20:", "20"),
    "a bound of the other sign": ("X = rng.random((30, 4))\nX[:, :-1] @ np.ones(3)", ":-1", ":1"),
    "a bound too many": ("x = rng.random(30)\nx[5:] * np.ones(25)", "5:", "5:10"),
    "a colon too many": ("X = rng.random((6, 5, 4))\nX[1, :, 2]", "1, :, 2", "1, :, :, 2"),
    "an entry of a shape for the rest": ("X = rng.random((6, 5, 4))\nnp.zeros(X.shape[1:]) + X[0]", "1:", "1"),
    "the other end of a list": (
        "ids = [3, 1, 4, 1]\nnp.array(ids[1:]) * np.ones(3) @ np.array(ids[:-1])",
        ":-1",
        "-1:",
    ),
    "a slice too many": ("x = rng.random(30)\ny = x + 1\nx * y", "y = x + 1", "y = x[:10] + 1"),
    "a length for its array": (
        "x = rng.random(5)\nnp.outer(x, np.ones(3)) @ np.ones(3) @ x",
        "outer(x",
        "outer(len(x)",
    ),
    "a term too many": ("n = 4\nnn.Linear(n, 2)(torch.rand(3, 4))", "(n,", "(n // 2,"),
    "another operator": ("n = 4\nnp.ones(n + 2) * np.ones(6)", "n + 2", "n - 2"),
    "an option too many": ("nn.Conv1d(2, 2, 3)(torch.rand(1, 2, 9)) + torch.ones(7)", "3)(", "3, dilation=2)("),
    "a shape taken for data": ("table = np.zeros((5, 3))\ntable[0, 1] = 1", "zeros", "array"),
    "a matrix product with one number": ("x = rng.random((4, 3))\nx.std() * x", " * x", " @ x"),
    "the other factor transposed in a batch": (
        "q, k = torch.rand(2, 5, 4), torch.rand(2, 6, 4)\nq @ k.transpose(1, 2)",
        "q @ k.transpose(1, 2)",
        "q.transpose(1, 2) @ k",
    ),
    "a window of another size": (
        "x = torch.rand(2, 3, 14, 14)\nnn.Linear(147, 2)(nn.MaxPool2d(2)(x).flatten(1))",
        "MaxPool2d(2)",
        "MaxPool2d(3)",
    ),
    "a stack of three pieces that are written out": (
        "np.concatenate([np.ones((2, 3)), np.ones((4, 3)), np.ones((5, 3))])",
        "concatenate",
        "stack",
    ),
    "a name too many": ("rows, columns = np.ones((3, 4)).shape\nrows * columns", "rows, columns", "rows, columns, _"),
    "a name too few": (
        "U, _, Vh = np.linalg.svd(rng.random((5, 3)), full_matrices=False)\nU @ Vh",
        "U, _, Vh",
        "U, Vh",
    ),
    "a loop's own name is not the one in use": (
        "for x, ys in [(np.ones(3), np.ones(3)), (np.ones(2), np.ones(2))]:\n    x - ys\n"
        "for x, ys in [(np.ones(5), np.ones(5))] * 2:\n    n = len(ys)\n    x * ys",
        "ys in [(np.ones(5)",
        "y in [(np.ones(5)",
    ),
    "two indices for one": ("X = rng.random((20, 3))\nX[:, 0] * np.ones(20)", "X[:, 0]", "X[:][0]"),
    "two slices for one index": ("X = rng.random((20, 6))\nX[:9, 1:] @ np.ones(5)", "X[:9, 1:]", "X[:9][1:]"),
    "brackets around an array": ("x = rng.random((4, 3))\nnp.vstack([np.array(x), x])", "np.array(x)", "np.array([x])"),
    "all numbers for the rows": ("X = rng.random((20, 3))\nnp.c_[np.ones(X.shape[0]), X]", "X.shape[0]", "X.size"),
    "a state without its layers": (
        "nn.GRU(3, 5, num_layers=2)(torch.rand(7, 4, 3), torch.zeros(2, 4, 5))",
        "zeros(2, 4, 5)",
        "zeros(4, 5)",
    ),
    "the whole for a comprehension's item": (
        "frames = torch.rand(5, 8, 8)\ntorch.cat([frame for frame in frames], dim=1) @ torch.ones(40)",
        "[frame for",
        "[frames for",
    ),
    "a step too many": ("x = np.arange(9.0)\nnp.ones(9) * x", "* x", "* np.diff(x)"),
    "a count from 1 as a position": (
        "out = np.zeros(5)\nfor n in range(1, 6):\n    out[n - 1] = 1 / n",
        "[n - 1]",
        "[n]",
    ),
    "a layer for another rank": ("nn.AvgPool1d(2)(torch.rand(4, 8)) @ torch.ones(4)", "AvgPool1d", "AvgPool2d"),
    "another mask": (
        "X, y = rng.random((40, 3)), rng.random(40)\nearly, late = np.arange(40) < 30, np.arange(40) >= 30"
        "\npart = X[late]\nfirst = y[late]\npart.sum(axis=1) - first",
        "first = y[late]",
        "first = y[early]",
    ),
    "rows that cut through the samples": (
        "x = torch.rand(6, 8, 4, 4)\nnn.Linear(128, 2)(x.view(x.shape[0], -1))",
        "x.shape[0], -1",
        "-1, 32",
    ),
    "a function's result that is not kept": (
        "X = rng.random((30, 4, 4))\nX = np.reshape(X, (len(X), -1))\nX @ np.ones(16)",
        "X = np.reshape",
        "np.reshape",
    ),
    "a layer's result that is not kept": (
        "x = torch.rand(2, 3, 8, 8)\nx = nn.MaxPool2d(2)(x)\nx + torch.ones(4, 4)",
        "x = nn.MaxPool2d",
        "nn.MaxPool2d",
    ),
    "a list's array that is not kept": (
        "rows = [rng.random(4) for _ in range(3)]\nrows = np.stack(rows)\nrows.mean(axis=0)",
        "rows = np.stack",
        "np.stack",
    ),
    "one number for a cast": ("ids = torch.arange(6)\nx = ids.float()\nx[:, None]", "ids.float()", "float(ids)"),
    "two sequences without their zip": (
        "a, b = rng.random(5), rng.random(5)\nfor one, other in zip(a, b):\n    one + other",
        "zip(a, b)",
        "a, b",
    ),
    "a stride that the block was told": (
        "def block(x, stride):\n    return nn.Conv2d(3, 4, 3, stride, 1)(x) + nn.Conv2d(3, 4, 1, stride=stride)(x)"
        "\nblock(torch.rand(2, 3, 8, 8), 2)",
        "1, stride=stride",
        "1",
    ),
    "a squeeze for the last of several layers": (
        "_, (h, c) = nn.LSTM(5, 12, 2, batch_first=True)(torch.rand(10, 7, 5))"
        "\ntorch.cat([h[-1], torch.ones(10, 2)], 1)",
        "h[-1]",
        "h.squeeze(0)",
    ),
    "a bracket that closes too soon": (
        "a, b = rng.random((30, 4)), rng.random((30, 4))\ngap = (a - b).mean(axis=0)"
        "\nnp.concatenate([gap, np.ones(2)])",
        "(a - b).mean(axis=0)",
        "a - b.mean(axis=0)",
    ),
    "an array's shape for the array": (
        "W = rng.random((6, 4))\nspeed = np.zeros_like(W)\nspeed + W",
        "zeros_like(W)",
        "zeros_like(W.shape)",
    ),
    "a length for a shape": (
        "p = rng.random((30, 4))\nrng.random(p.shape) < p",
        "rng.random(p.shape)",
        "rng.random(len(p))",
    ),
    "a vector for a square": ("n = 5\nK = np.zeros((n, n))\nK[1, 2] = 1", "np.zeros((n, n))", "np.zeros(n)"),
    "a row tiled along itself": (
        "rows = np.tile(rng.random(4), (6, 1))\nrows[:, 0]",
        "(6, 1)",
        "6",
    ),
    "a count from 1": (
        "table = np.zeros(6)\nfor k, _ in enumerate(range(6)):\n    table[k] = 1",
        "enumerate(range(6))",
        "enumerate(range(6), 1)",
    ),
    "ids drawn one too high": (
        "torch.manual_seed(0)\nV = 5\nnn.Embedding(V, 3)(torch.randint(0, V, (200,)))",
        "randint(0, V,",
        "randint(0, V + 1,",
    ),
    "the highest label for their number": (
        "y = np.arange(12) % 3\nhot = np.zeros((12, y.max() + 1))\nhot[np.arange(12), y] = 1",
        "y.max() + 1",
        "y.max()",
    ),
    "the last column counted from 1": ("table = rng.random((3, 4))\ntable[:, 3]", "[:, 3]", "[:, 4]"),
    "rows for columns, twice in a line": (
        "X = rng.random((30, 4))\nratio = X[:, 0] / X[:, 1]\nnp.column_stack([X, ratio])",
        "X[:, 0] / X[:, 1]",
        "X[0] / X[1]",
    ),
    "the other variable, twice in a line": (
        "train, test = rng.random(30), rng.random(8)\nnp.ones(8) + test * test",
        "test * test",
        "train * train",
    ),
    "whole rows for one pick from each": (
        "scores, picks = rng.random((9, 4)), np.arange(9) % 4\nscores[np.arange(len(scores)), picks] - np.ones(9)",
        "np.arange(len(scores)), picks",
        "picks",
    ),
    "a list that is replaced in each turn": (
        "rows = []\nfor k in range(30):\n    rows.append(rng.random(4))\nnp.array(rows)[:, 0]",
        "rows.append(rng.random(4))",
        "rows = rng.random(4)",
    ),
    "an array that is replaced in each turn": (
        "rows = np.zeros((30, 4))\nfor k in range(30):\n    rows[k] = rng.random(4)\nrows[:, 0]",
        "rows[k] =",
        "rows =",
    ),
    "extend for append": (
        "frames = []\nframes.append(rng.random((5, 4)))\nframes[-1][:, 0]",
        "append",
        "extend",
    ),
    "an append in the inner loop": (
        "history = []\nfor epoch in range(6):\n    for step in range(5):\n        loss = 0.5"
        "\n    history.append(loss)\nnp.arange(6) * np.array(history)",
        "\n    history.append",
        "\n        history.append",
    ),
    "a whole table for its listed columns": (
        "inputs = ['a', 'b']\ntable = pd.DataFrame(rng.random((9, 2)), columns=inputs)\ntable['y'] = 1.0\n"
        "X = table[inputs].to_numpy()\ny = table['y'].to_numpy()\nX @ np.ones(2) - y",
        "table[inputs]",
        "table",
    ),
    "a layer that is left out": (
        "x = torch.rand(4, 9)\nencoder = nn.Linear(9, 2)\ndecoder = nn.Linear(2, 9)\ndecoder(encoder(x))",
        "encoder(x)",
        "x",
    ),
    "a helper that is left out": (
        "def widen(x):\n    return np.hstack([x, x ** 2])\n"
        "w = np.linalg.lstsq(widen(rng.random((30, 3))), np.ones(30))[0]\n"
        "new = rng.random((5, 3))\nwiden(new) @ w",
        "widen(new)",
        "new",
    ),
    "all labels for one sample's": (
        "class Rows:\n    def __init__(self):\n        self.x, self.y = torch.rand(20, 3), torch.rand(20)\n"
        "    def sample(self, i):\n        return self.x[i], self.y[i]\nx, y = Rows().sample(4)\nx - y",
        "self.y[i]",
        "self.y",
    ),
    "a batch's order for one picture": (
        "torch.rand(8, 6, 3).permute(2, 0, 1)",
        "permute(2, 0, 1)",
        "permute(0, 3, 1, 2)",
    ),
    "values for their positions": (
        "names, scores = np.arange(9), rng.random(9)\norder = np.argsort(scores)\nnames[order]",
        "argsort",
        "sort",
    ),
    "one of two sizes that a class declares": (
        "class Env:\n    inputs, actions = 6, 3\nenv = Env()\nw = np.ones((env.inputs, env.actions))\n"
        "w.sum(axis=0) + np.zeros(env.actions)",
        "zeros(env.actions)",
        "zeros(env.inputs)",
    ),
    "a vector's second size": ("y = np.arange(12)\ny.reshape(y.shape[0], 1)", "shape[0]", "shape[1]"),
    "a true division, twice in a line": ("n = 6\nnp.zeros((n // 2, n // 3))", "n // 2, n // 3", "n / 2, n / 3"),
    "a list of targets in the data's place": (
        "from sklearn.linear_model import Ridge\nX, y = rng.random((3, 2)), [0.5, 1.0, 2.0]\nRidge().fit(X, y)",
        "fit(X, y)",
        "fit(y, X)",
    ),
    "a block that lacks its pooling": (
        "first = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))\n"
        "second = nn.Sequential(nn.Conv2d(4, 5, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))  # ends\n"
        "nn.Linear(5 * 3 * 3, 2)(second(first(torch.rand(2, 1, 12, 12))).flatten(1))",
        ", nn.MaxPool2d(2))  # ends",
        ")",
    ),
    "two layers in the wrong order": (
        "net = nn.Sequential(nn.Linear(5, 8), nn.BatchNorm1d(8), nn.ReLU())\nnet(torch.rand(4, 5))",
        "nn.Linear(5, 8), nn.BatchNorm1d(8)",
        "nn.BatchNorm1d(8), nn.Linear(5, 8)",
    ),
    "two steps in the wrong order": (
        "x, pool = torch.rand(2, 3, 8, 8), nn.MaxPool2d(2)\nx = pool(x)\nx = x.flatten(1)\nnn.Linear(48, 2)(x)",
        "x = pool(x)\nx = x.flatten(1)",
        "x = x.flatten(1)\nx = pool(x)",
    ),
    "a method after the call that needs it": (
        "conv, image = nn.Conv2d(3, 4, 3), torch.rand(8, 8, 3)\nconv(image.permute(2, 0, 1))",
        "conv(image.permute(2, 0, 1))",
        "conv(image).permute(2, 0, 1)",
    ),
    "the wrong join of pieces that were not seen": (
        "import functools\nmake = functools.cache(lambda k: np.ones((5, 3)))\n"
        "X = np.stack([make(k) for k in range(7)])\nX[:, :, 0]",
        "np.stack",
        "np.concatenate",
    ),
    "a position found along the wrong axis": (
        "rates, errors = np.arange(4), -np.arange(120.0).reshape(30, 4)\nmeans = errors.mean(axis=0)\n"
        "rates[means.argmin()]",
        "axis=0",
        "axis=1",
    ),
    "the target among the features": (
        "table = pd.DataFrame(rng.random((9, 3)), columns=['a', 'b', 'c'])\ny = table['c'].to_numpy()\n"
        "X = table.drop(columns='c').to_numpy()\nX @ np.ones(2) - y",
        ".drop(columns='c')",
        "",
    ),
    "a channel's mean over one axis only": (
        "x = torch.rand(5, 3, 8, 9)\nx.mean(dim=(0, 2, 3)) + torch.ones(3)",
        "(0, 2, 3)",
        "0",
    ),
    "the other part of a mask": (
        "y, is_test = torch.arange(10), torch.arange(10) < 3\nguess = y[is_test]\nguess == y[is_test]  # scored",
        "y[is_test]  # scored",
        "y[~is_test]",
    ),
}


@pytest.fixture
def found(monkeypatch):
    return cells_after_each_edit(monkeypatch, lambda repair: True)


@pytest.fixture
def found_to_run(monkeypatch):
    return cells_after_each_edit(monkeypatch, lambda repair: not repair.outcome.later)


def cells_after_each_edit(monkeypatch, counts):
    """The last cell as each surviving edit would leave it."""
    cells, search = [], explanation.search

    def watched(case, names, given):
        repairs = search(case, names, given)
        cells.extend(to_fix(case, repair, names, [], []).cell for repair in repairs if counts(repair))
        return repairs

    monkeypatch.setattr(explanation, "search", watched)
    return cells


def parsed(cells):
    return [ast.dump(ast.parse(cell)) for cell in cells if cell]


@pytest.mark.parametrize(("cell", "meant", "slip"), SLIPS.values(), ids=SLIPS)
def test_the_authors_code_is_found(kernel, found, cell, meant, slip):
    assert cell.count(meant) == 1
    run_all(kernel, IMPORTS, cell.replace(meant, slip))
    assert parsed([cell])[0] in parsed(found)


def test_two_edits_of_one_expression_are_not_joined(kernel, found):
    layers = "norm, mix, x = nn.LayerNorm(8), nn.Conv2d(8, 8, 1), torch.rand(2, 8, 5, 6)"
    run_all(kernel, IMPORTS, f"{layers}\ny = norm(x)\nx + mix(y)")
    assert parsed(found)


def test_no_edit_calls_a_method_that_the_class_lacks(kernel, found):
    run_all(kernel, IMPORTS, "np.arange(9)[rng.uniform(0, 9, size=4)]")
    assert any("rng.integers" in cell for cell in found)
    assert not any("rng.randint" in cell for cell in found)


@pytest.mark.parametrize("width", ["n // 2", "n * 2"])
def test_a_factor_is_left_out_and_not_set_to_1(kernel, found, width):
    run_all(kernel, IMPORTS, f"n = 4\nnn.Linear({width}, 2)(torch.rand(3, 4))")
    assert any("Linear(n, 2)" in cell for cell in found)
    assert not any(width.replace("2", "1") in cell for cell in found)


def test_no_argmax_is_given_several_axes(kernel, found):
    run_all(kernel, IMPORTS, "torch.rand(4, 5, 6).argmax(dim=1) + torch.ones(4)")
    assert found
    assert not any("dim=(" in cell for cell in found)


def test_an_edit_does_not_double_the_brackets(kernel, found):
    run_all(kernel, IMPORTS, "a = rng.random((3, 5))\n(a - 1) @ np.ones((3, 2))")
    assert "a = rng.random((3, 5))\n(a - 1).T @ np.ones((3, 2))" in found


def test_a_strided_convolution_is_not_padded_to_the_same_size(kernel, found):
    run_all(kernel, IMPORTS, "x = torch.rand(2, 3, 8, 8)\nnn.Conv2d(3, 3, 3, stride=2)(x) + x[:, :, ::2, ::2]")
    assert any("padding=1" in cell for cell in found)
    assert not any("same" in cell for cell in found)


def test_what_a_loop_grows_is_not_given_an_axis_in_each_turn(kernel, found):
    loop = "for _ in range(3):\n    out = torch.cat([out, torch.rand(1, 7, 1)], dim=1)"
    run_all(kernel, IMPORTS, f"out = torch.rand(1, 4)\n{loop}")
    assert found
    assert not any("out.unsqueeze" in cell for cell in found)


def test_no_edit_makes_a_later_turn_run_off_an_array(kernel, found):
    fill = "Z = np.zeros((30, 40))\nfor i in range(30):\n    for j in range(40):\n        Z[i, j] = i + j"
    run_all(kernel, IMPORTS, f"{fill}\nZ + np.ones((40, 30))")
    assert any("Z.T" in cell for cell in found)
    assert not any("zeros((40, 30))" in cell for cell in found)


def test_a_list_of_lists_gives_no_positions(kernel, found_to_run):
    run_all(kernel, IMPORTS, "ids = torch.arange(4)[None]\n['abcd'[i] for i in ids.T.sum(2).tolist()]")
    assert any("sum(1)" in cell for cell in found_to_run)
    assert not any("None, None" in cell or "unsqueeze" in cell for cell in found_to_run)


def test_a_list_of_numbers_takes_no_array(kernel, found_to_run):
    run_all(kernel, IMPORTS, "ids, scores = [1, 2], rng.random(5)\nids.append(int(scores))")
    assert any("argmax" in cell for cell in found_to_run)
    assert not any("astype" in cell for cell in found_to_run)


def test_a_list_of_tensors_times_a_number_is_searched_without_a_fault(kernel, found):
    assert run_all(kernel, IMPORTS, "np.stack([np.ones(3), np.ones(2)] * 2)").origins


def test_a_filter_keeps_the_variable_in_its_condition(kernel, found):
    run_all(kernel, IMPORTS, "age, pay = np.arange(30), rng.random(30)\nage = age[age >= 18]\nage * pay")
    assert found
    assert not any("pay >= 18" in cell for cell in found)


def test_a_vector_of_labels_is_not_taken_for_scores(kernel, found):
    run_all(kernel, IMPORTS, "y = np.arange(12.0) % 3\nrng.random((12, 3))[np.arange(12), y]")
    assert any("astype" in cell for cell in found)
    assert not any("argmax" in cell for cell in found)


def test_an_edit_inside_an_f_string_takes_other_quotes(kernel, found):
    run_all(kernel, IMPORTS, """table, picks = rng.random(5), np.ones(2)\nf"{table[picks]}\"""")
    assert "table, picks = rng.random(5), np.ones(2)\nf\"{table[picks.astype('int64')]}\"" in found


def test_labels_that_are_text_are_searched_without_a_fault(kernel, found):
    labels = "from sklearn.metrics import accuracy_score\ntruth, guess = np.array(list('abab')), np.array(list('aba'))"
    assert run_all(kernel, IMPORTS, labels, "accuracy_score(truth, guess)").origins


def test_a_result_that_overwrote_its_input_gets_another_name(kernel, found):
    run_all(kernel, IMPORTS, "x = rng.random((6, 4))\nx = x.mean(axis=0)\nprint(x.max())\nx[:, 0]")
    assert "x = rng.random((6, 4))\nx_2 = x.mean(axis=0)\nprint(x_2.max())\nx[:, 0]" in found


def test_no_index_is_moved_to_where_it_takes_everything(kernel, found):
    run_all(kernel, IMPORTS, "X = rng.random((30, 4))\nnp.c_[X[:10], np.ones(30)]")
    assert any("c_[X, " in cell for cell in found)
    assert not any("[:, :10]" in cell for cell in found)


def test_rows_are_not_taken_for_a_shape(kernel, found):
    run_all(kernel, IMPORTS, "np.array([1, 2], [3, 4], [5, 6])")
    assert found == ["np.array([[1, 2], [3, 4], [5, 6]])"]


def test_a_model_is_never_left_out(kernel, found):
    run_all(kernel, IMPORTS, "x = torch.rand(4, 3)\nnn.Linear(3, 2)(x) - x")
    assert found
    assert all("Linear" in cell for cell in found)
