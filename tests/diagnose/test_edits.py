"""Each kind of edit mends a slip of its kind, and the fix runs."""

import pytest

from tests.diagnose.helpers import run_all, take

IMPORTS = "import numpy as np, torch\nrng = np.random.default_rng(0)"

SLIPS = {
    "a step that the training data had": (
        "train, test = rng.random((60, 6, 6)), rng.random((20, 6, 6))\nX_train = train.reshape(len(train), -1)",
        "from sklearn.decomposition import PCA\npca = PCA(3).fit(X_train)\nX_test = test\npca.transform(X_test)",
        "test.reshape(len(test), -1)",
    ),
    "labels that were not filtered": (
        "X, y = rng.random((50, 4)), rng.random(50)\nkeep = X[:, 0] > 0.3\nX = X[keep]",
        "from sklearn.linear_model import Ridge\nRidge().fit(X, y)",
        "y[keep]",
    ),
    "a padding mask goes along the keys": (
        "q = k = torch.rand(2, 4, 7, 8)\nscores = q @ k.transpose(-2, -1)",
        "padding = torch.arange(7) >= torch.tensor([[7], [5]])\nscores.masked_fill(padding, -1e9).softmax(dim=-1)",
        "padding[:, None, None",
    ),
    "an image with its channels first": (
        "import matplotlib.pyplot as plt\nimages = torch.rand(8, 3, 20, 24)",
        "plt.imshow(images[0])\nplt.close()",
        "imshow(images[0].permute(1, 2, 0))",
    ),
    "a column and not a row": (
        "from sklearn.preprocessing import StandardScaler\nprices = rng.random(40)",
        "scaled = StandardScaler().fit_transform(prices)",
        "[:, None]",
    ),
    "one index for each row": (
        "scores, picks = torch.rand(6, 4), torch.arange(6) % 4",
        "chosen = scores.gather(1, picks).squeeze(1)\nchosen - torch.rand(6)",
        "unsqueeze(1)",
    ),
    "probabilities for a metric of labels": (
        "from sklearn.metrics import f1_score\ntruth, chance = np.arange(20) % 2, rng.random(20)",
        "f1_score(truth, chance)",
        "> 0.5",
    ),
    "both states of an LSTM": (
        "BATCH = 8\nlstm = torch.nn.LSTM(3, 10, batch_first=True)\n"
        "def run(x):\n    h = torch.zeros(1, BATCH, 10)\n    c = torch.zeros(1, BATCH, 10)\n    return lstm(x, (h, c))",
        "for x in torch.rand(13, 6, 3).split(BATCH):\n    run(x)",
        "c = torch.zeros(1, x.shape[0], 10)",
    ),
    "a loop that looks ahead": (
        "series, lag = rng.random(50), 7\npairs = []",
        "for i in range(len(series)):\n    pairs.append((series[i], series[i + lag]))",
        "range(len(series) - lag)",
    ),
    "a loop over a short batch": (
        "SIZE = 8\nbatches = torch.arange(21).split(SIZE)",
        "for batch in batches:\n    for i in range(SIZE):\n        print(batch[i])",
        "range(len(batch))",
    ),
    "an append after its loop": (
        "errors = []\nfor k in range(90):\n    error = np.mean(rng.random(5))\nerrors.append(error)",
        "np.arange(90) * np.array(errors).reshape(90)",
        "+     errors.append(error)",
    ),
    "weights that vmap should share": (
        "import jax\nw, xs = rng.random((4, 3)), rng.random((9, 4))",
        "def apply(w, x):\n    return x @ w\njax.vmap(apply)(w, xs)",
        "in_axes=(None, 0)",
    ),
    "a model made anew with its default size": (
        "def build(width=16):\n    return torch.nn.Linear(5, width)\nsaved = build(width=24).state_dict()",
        "again = build()\nagain.load_state_dict(saved)",
        "build(width=24)",
    ),
    "rows that are to hold rows": (
        "steps, velocity = 12, np.array([1.0, 2.0, 0.5])\ntrack = np.zeros(steps)",
        "for t in range(steps):\n    track[t] = t * velocity",
        "np.zeros((steps, ",
    ),
    "a buffer for the longest input": (
        "class Positions(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\n"
        "        self.register_buffer('table', torch.zeros(1, 50, 8))\n"
        "    def forward(self, x):\n        return x + self.table",
        "Positions()(torch.rand(4, 11, 8))",
        "self.table[:, :x.shape[1]]",
    ),
    "a model that its first fit builds": (
        "import keras\nwindows = np.array([np.arange(7.0) + n for n in range(30)])\ntargets = rng.random(30)",
        "model = keras.Sequential([keras.layers.GRU(4), keras.layers.Dense(1)])\nmodel.compile('adam', 'mse')\n"
        "model.fit(windows, targets, verbose=0)",
        "[..., None]",
    ),
    "a dataset that is never batched": (
        "import keras, tensorflow as tf\nBATCH_SIZE = 5\n"
        "data = tf.data.Dataset.from_tensor_slices((rng.random((20, 6, 2)), rng.random(20))).shuffle(20)",
        "model = keras.Sequential([keras.Input((6, 2)), keras.layers.Flatten(), keras.layers.Dense(1)])\n"
        "model.compile('adam', 'mse')\nmodel.fit(data, verbose=0)",
        ".shuffle(20).batch(BATCH_SIZE)",
    ),
    "the wrong factor is transposed": (
        "X, error, W = rng.random((30, 4)), rng.random((30, 3)), np.zeros((4, 3))",
        "step = X @ error.T\nW = W - step",
        "X.T @ error",
    ),
    "a whole array into the part that a mask picks": (
        "old, new = rng.random((6, 5)), rng.random((6, 5))\nworse = old < new",
        "old[worse] = new",
        "new[worse]",
    ),
    "a whole tensor added to the part that a mask picks": (
        "x = torch.rand(20)\nhigh = x > 0.5",
        "x[high] += x * 2",
        "(x * 2)[high]",
    ),
    "two lists of positions for a block": (
        "K, k, nodes = np.zeros((8, 8)), np.ones((4, 4)), [0, 1, 4, 5]",
        "K[nodes, nodes] = k",
        "np.ix_(nodes, nodes)",
    ),
    "a layer that is never called": (
        "class Net(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\n"
        "        self.fc1 = torch.nn.Linear(6, 10)\n        self.fc2 = torch.nn.Linear(10, 3)\n"
        "    def forward(self, x):\n        x = self.fc1(x).relu()\n        return self.fc1(x)",
        "Net()(torch.rand(4, 6))",
        "return self.fc2(x)",
    ),
}


@pytest.mark.parametrize(("setup", "cell", "repaired"), SLIPS.values(), ids=SLIPS)
def test_the_first_fix(kernel, setup, cell, repaired):
    cells = [IMPORTS, setup, cell]
    fix = run_all(kernel, *cells).fixes[0]
    assert repaired in fix.diff[-1]
    take(kernel, fix, dict(enumerate(cells, 1)))


NAMED = {
    "an einsum's letters": (
        "x, w = rng.random((9, 4)), rng.random((4, 6))\nx @ w",
        "np.einsum('bi,oi->bo', x, w)",
        "write `io` in place of `oi`",
    ),
    "a factor for an odd size": (
        "import torch.nn.functional as F\nskip = torch.rand(2, 3, 9, 9)\nsmall = F.max_pool2d(skip, 2)",
        "large = F.interpolate(small, scale_factor=2)\ntorch.cat([skip, large], dim=1)",
        "to the size of `skip`",
    ),
}


@pytest.mark.parametrize(("setup", "cell", "title"), NAMED.values(), ids=NAMED)
def test_an_edit_is_offered_or_named(kernel, setup, cell, title):
    finding = run_all(kernel, IMPORTS, setup, cell)
    assert title in " ".join([*(fix.title for fix in finding.fixes), *finding.advice])


def test_one_sentence_does_not_become_a_batch_of_single_words(kernel):
    setup = (
        "embed, gru = torch.nn.Embedding(9, 4), torch.nn.GRU(4, 5, batch_first=True)\n"
        "def tag(ids):\n    return gru(embed(ids), torch.zeros(1, ids.size(0), 5))[0]"
    )
    finding = run_all(kernel, IMPORTS, setup, "tag(torch.tensor([1, 5, 2, 7, 3, 3]))")
    assert not any("unsqueeze(1)" in fix.diff[-1] for fix in finding.fixes[:1])


def test_a_line_that_was_pasted_twice_is_taken_out(kernel):
    pooled = "x = torch.rand(2, 3, 16, 16)\npool = torch.nn.MaxPool2d(2)\nx = pool(x)\nx = pool(x)"
    fix = run_all(kernel, IMPORTS, pooled, "torch.nn.Linear(3 * 8 * 8, 2)(x.flatten(1))").fixes[0]
    assert fix.diff == ["- x = pool(x)"]


def test_an_array_is_not_grown_for_only_the_turn_that_failed(kernel):
    finding = run_all(kernel, IMPORTS, "grid = np.zeros((20, 32))", "for row in range(32):\n    grid[row, 0] = 1")
    assert "21" not in " ".join([*(fix.title for fix in finding.fixes), *finding.advice])


@pytest.mark.parametrize("key", ["'W' + str(n)", "f'W{n}'"])
def test_numbered_keys_are_followed(kernel, key):
    setup = f"sizes, p = [6, 4, 2], {{}}\nfor n in range(1, 3):\n    p[{key}] = rng.random((sizes[n - 1], sizes[n]))"
    finding = run_all(kernel, IMPORTS, setup, f"a = rng.random((6, 30))\nfor n in range(1, 3):\n    a = p[{key}] @ a")
    assert [operand.shape for operand in finding.operands] == [(6, 4), (6, 30)]
    assert any(origin.cell == 2 and origin.line == 3 for origin in finding.origins)


def test_two_ways_to_mend_a_loss_do_not_cancel_out(kernel):
    model = "model = keras.Sequential([keras.Input((6,)), keras.layers.Dense(4)])"
    setup = f"import keras\n{model}\nmodel.compile('adam', 'categorical_crossentropy')"
    finding = run_all(kernel, IMPORTS, setup, "ids = np.arange(20) % 4\nmodel.fit(rng.random((20, 6)), ids, verbose=0)")
    offered = " ".join(fix.diff[-1] for fix in finding.fixes)
    assert "sparse_categorical_crossentropy" in offered and "np.eye(4)" in offered


def test_no_change_of_shape_is_named_for_a_dtype(kernel):
    setup = "import numpy as np, tfdebug\nfirst = np.ones((3, 4), dtype=np.float32)\nbuffer = np.empty((3, 4))"
    finding = run_all(kernel, setup, "tfdebug.add_n([first, first], out=buffer)")
    assert finding.fixes and all("float" in fix.title for fix in finding.fixes)


def test_an_entry_that_is_never_read_is_named(kernel):
    weights = "W = {'in': rng.random((9, 6)), 'out': rng.random((6, 2))}\nb = {'in': np.zeros(6), 'out': np.zeros(2)}"
    forward = "h = rng.random((30, 9)) @ W['in'] + b['in']\ny = h @ W['out'] + b['in']"
    finding = run_all(kernel, IMPORTS, weights, forward)
    assert "take 'out' from `b`" in " ".join([*(fix.title for fix in finding.fixes), *finding.advice])


@pytest.mark.parametrize("joint", [", ", "\nabove = "])
def test_a_fix_also_mends_the_same_clash_further_on(kernel, joint):
    setup = "from sklearn.datasets import load_iris\nX = load_iris().data"
    cells = [IMPORTS, setup, f"gaps = X - X.min(axis=1){joint}X.max(axis=1) - X"]
    fix = run_all(kernel, *cells).fixes[0]
    assert "min(axis=0)" in fix.cells[0].source and "max(axis=0)" in fix.cells[0].source
    take(kernel, fix, dict(enumerate(cells, 1)))


WINDOWS = {
    "the width first": "rows.append(level[i : width + i])",
    "one column": "rows.append(level[i : (i + width), 0])",
    "an end with a name": "end = i + width\n    rows.append(level[i:end])",
    "a table": "rows.append(table.iloc[i : i + width].values)",
}


@pytest.mark.parametrize("body", WINDOWS.values(), ids=WINDOWS)
def test_windows_stop_at_the_last_whole_one_however_they_are_written(kernel, body):
    setup = "import pandas as pd\nlevel, width = rng.random((50, 2)), 6\ntable = pd.DataFrame(level)"
    cells = [IMPORTS, setup, f"rows = []\nfor i in range(len(level)):\n    {body}\nX = np.array(rows)"]
    fix = run_all(kernel, *cells).fixes[0]
    take(kernel, fix, dict(enumerate(cells, 1)))
    assert kernel["X"].shape[:2] == (45, 6)


@pytest.mark.parametrize(("count", "target"), [("self.x.shape[0]", "self.width + i"), ("len(self.x)", "i + 6, 0")])
def test_a_dataset_counts_whole_windows_however_it_is_written(kernel, count, target):
    dataset = (
        "class Windows(torch.utils.data.Dataset):\n    def __init__(self):\n"
        "        self.x, self.width = torch.rand(50, 2), 6\n"
        f"    def __len__(self):\n        return {count}\n"
        f"    def __getitem__(self, i):\n        return self.x[i : i + self.width], self.x[{target}]"
    )
    cells = [IMPORTS, dataset, "data = Windows()\nfor window, target in torch.utils.data.DataLoader(data):\n    pass"]
    take(kernel, run_all(kernel, *cells).fixes[0], dict(enumerate(cells, 1)))
    assert len(kernel["data"]) == 44


@pytest.mark.parametrize("means", ["sales.groupby('shop')['sum'].agg('mean')", "shops['sum'].mean()"])
def test_each_row_gets_its_groups_value_however_that_is_written(kernel, means):
    setup = "import pandas as pd\nsales = pd.DataFrame({'shop': np.arange(12) % 3, 'sum': np.arange(12.0)})"
    cells = [IMPORTS, f"{setup}\nshops = sales.groupby('shop')", f"sales['usual'] = {means}.values"]
    take(kernel, run_all(kernel, *cells).fixes[0], dict(enumerate(cells, 1)))
    assert list(kernel["sales"]["usual"][:3]) == [4.5, 5.5, 6.5]


def test_validation_data_is_taken_from_the_held_out_rows(kernel):
    setup = (
        "import keras\nX, y = rng.random((50, 3)), rng.random(50)\n"
        "X_train, X_val, y_train, y_val = X[:40], X[40:], y[:40], y[40:]\n"
        "model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])\nmodel.compile('adam', 'mse')"
    )
    finding = run_all(
        kernel, IMPORTS, setup, "model.fit(X_train, y_train, validation_data=(X_train, y_val), verbose=0)"
    )
    assert "validation_data=(X_val, y_val)" in finding.fixes[0].diff[-1]
