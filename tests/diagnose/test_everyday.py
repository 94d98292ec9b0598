"""Slips that people often ask about, in which the way out is known. Each fix is taken, in the same kernel."""

import pytest

from tests.diagnose.helpers import run_all, take

IMPORTS = "import numpy as np, pandas as pd, torch\nfrom torch import nn\nrng = np.random.default_rng(0)"
SAMPLES = "from sklearn.linear_model import Ridge\nX, y = rng.random((30, 4)), rng.random(30)"

SLIPS = {
    "an array as a loss's target": (
        "y = np.arange(4) % 3",
        "nn.CrossEntropyLoss()(torch.rand(4, 3), y)",
        "as_tensor(y)",
    ),
    "an array of floats as a loss's target": ("y = np.ones(4)", "nn.MSELoss()(torch.rand(4), y)", "torch.float32"),
    "a list times a fraction": ("steps = [0.5, 1.5, 2.5]", "half = steps * 0.5", "np.array("),
    "a range over a number": ("years = range(30)", "decay = 0.5 ** (years / 6.2)", "np.array("),
    "a long list with an index for each axis": ("rows = [np.zeros(2) for _ in range(600)]", "rows[:, 0]", "np.array("),
    "a picture with an index for each axis": (
        "from PIL import Image\nflag = Image.new('RGB', (9, 6))",
        "red = flag[:, :, 0]\ngreen = flag[:, :, 1]",
        "flag = np.array(flag)",
    ),
    "a caret for a power": ("x, sigma = rng.random(9), np.float64(2)", "x / (2 * sigma ^ 2)", "2 * sigma ** 2"),
    "masks of floats without brackets": ("x = rng.random(9)", "x[x > 0.2 & x < 0.7]", "(x > 0.2) & (x < 0.7)"),
    "masks of whole numbers without brackets": ("x = torch.arange(9)", "x[x < 2 | x > 7]", "(x < 2) | (x > 7)"),
    "masks of a table without brackets": (
        "df = pd.DataFrame({'age': np.arange(9), 'fare': rng.random(9)})",
        "df[df.age > 2 & df.fare < 0.5]",
        "(df.age > 2) & (df.fare < 0.5)",
    ),
    "three rows without their brackets": ("pass", "np.array([1, 2], [3, 4], [5, 6])", "[[1, 2], [3, 4], [5, 6]]"),
    "two rows without a comma": ("pass", "np.array([[1, 2]\n          [3, 4]])", "[1, 2],"),
    "a shape for each size": ("pass", "np.random.randn((3, 4))", "randn(3, 4)"),
    "a whole shape for a count": ("X = np.ones((5, 2))\nn = X.shape", "for i in range(n):\n    pass", "X.shape[0]"),
    "rows drawn from a matrix": ("X = rng.random((9, 2))", "np.random.choice(X, 3)", "X[np.random.choice(len(X), 3)]"),
    "a mask of floats": ("field, inside = np.ones((5, 6)), np.zeros((5, 6))", "field[inside] = 9", "bool"),
    "values for positions": (
        "level = rng.random(9)",
        "for n in level[:-1]:\n    level[n + 1] - level[n]",
        "range(len(level[:-1]))",
    ),
    "all that a call gives": (
        "from scipy.signal import find_peaks\npulse = np.sin(np.arange(90) / 3)\nbeats = find_peaks(pulse)",
        "pulse[beats]",
        "find_peaks(pulse)[0]",
    ),
    "the data and the labels as one": (
        "from sklearn.cluster import KMeans\nfrom sklearn.datasets import make_blobs\npoints = make_blobs(40)",
        "KMeans(3, n_init=1).fit(points)",
        "make_blobs(40)[0]",
    ),
    "a shuffle gives nothing": (
        f"{SAMPLES}\norder = np.random.shuffle(np.arange(30))",
        "Ridge().fit(X[order], y[order])",
        "permutation",
    ),
    "a model's score as a metric": (
        f"{SAMPLES}\nmodel = Ridge().fit(X, y)\nguess = model.predict(X)",
        "model.score(y, guess)",
        "score(X, y)",
    ),
    "new data without the powers of the old": (
        f"{SAMPLES}\nfrom sklearn.preprocessing import PolynomialFeatures\npoly = PolynomialFeatures(3)\n"
        "model = Ridge().fit(poly.fit_transform(np.arange(30)[:, None]), y)\ngrid = rng.random((50, 1))",
        "model.predict(grid)",
        "poly.transform(",
    ),
    "a window that grows": (
        f"{SAMPLES}\nmodel, window = Ridge().fit(X, y), np.ones(4)",
        "for _ in range(9):\n    step = model.predict(window[None])[0]\n    window = np.append(window, step)",
        "np.append(window[1:], step)",
    ),
    "a last frame that is short": (
        "sound, taper, size = rng.random(500), np.hanning(64), 64\nstarts = range(0, len(sound), 20)",
        "for s in starts:\n    sound[s : s + size] * taper",
        "len(sound) - size + 1",
    ),
    "a patch without its last row": (
        "image, kernel, r, c, half = rng.random((9, 8)), np.ones((3, 3)), 4, 4, 1",
        "image[r - half : r + half, c - half : c + half] * kernel",
        "r + half + 1, c - half : c + half + 1",
    ),
    "a border on the colours too": (
        "import matplotlib.pyplot as plt\nframed = np.pad(rng.random((9, 8, 3)), 4)",
        "plt.imshow(framed)",
        "((4, 4), (4, 4), (0, 0))",
    ),
    "a grid of axes with one index, twice": (
        "import matplotlib.pyplot as plt\nfig, axes = plt.subplots(2, 2)",
        "for i in range(4):\n    axes[i].plot([1, 2])\n    axes[i].set_title(i)",
        "axes.ravel()[i].set_title",
    ),
    "an argmax over everything": ("best = np.argmax(rng.random((9, 4)))", "print('abcd'[best[2]])", "axis=1"),
    "an argmax of class ids": ("labels = np.arange(9) % 3", "truth = np.argmax(labels, axis=1)", "truth = labels"),
    "batches for samples": (
        "from sklearn.metrics import accuracy_score\ntruth, guess = np.zeros(10), []\n"
        "for part in (truth[:4], truth[4:8], truth[8:]):\n    guess.append(part)",
        "accuracy_score(truth, guess)",
        "guess.extend(part)",
    ),
    "a mask and a position in a table": (
        "df = pd.DataFrame(rng.random((9, 2)), columns=['a', 'b'])\nnear = np.arange(9) < 4",
        "df[near, 0]",
        "df.iloc[near, 0]",
    ),
    "the last of a column": ("close = pd.Series(rng.random(9))", "close[-1]", "close.iloc[-1]"),
    "a column's name for an array": (
        "from sklearn.impute import SimpleImputer\nloans = pd.DataFrame(rng.random((9, 2)), columns=['sum', 'term'])\n"
        "filled = SimpleImputer().fit_transform(loans)",
        "filled['term']",
        "columns=loans.columns",
    ),
    "a sparse matrix for NumPy to join": (
        "from scipy import sparse\nwords, extra = sparse.eye(9, 20).tocsr(), rng.random((9, 2))",
        "np.hstack([words, extra])",
        "sparse.hstack",
    ),
    "two shares that are rounded down": (
        "data = torch.utils.data.TensorDataset(torch.rand(178))\n"
        "most = int(0.8 * len(data))\nrest = int(0.2 * len(data))",
        "torch.utils.data.random_split(data, [most, rest])",
        "len(data) - most",
    ),
    "weights of the classes from NumPy": (
        "weights = torch.tensor(np.array([0.2, 0.3, 0.5]))",
        "nn.CrossEntropyLoss(weight=weights)(torch.rand(8, 3), torch.arange(8) % 3)",
        "float",
    ),
    "a loss with an index": ("loss = torch.rand(4).sum()", "loss.data[0]", "loss.item()"),
    "a checkpoint's sizes the other way round": (
        "def make(hidden, classes):\n    return nn.Sequential(nn.Linear(4, hidden), nn.Linear(hidden, classes))\n"
        "saved = make(25, 3).state_dict()",
        "model = make(3, 25)\nmodel.load_state_dict(saved)",
        "make(25, 3)",
    ),
    "a shape without its comma": ("import keras\nwidth = 10", "keras.Input(shape=(width))", "shape=(width,))"),
    "one sequence to pad": ("import keras\nids = [4, 2, 7]", "keras.utils.pad_sequences(ids, maxlen=6)", "[[4, 2, 7]]"),
    "an array as a TensorFlow index": (
        "import tensorflow as tf\nx = tf.ones((9, 2))",
        "x[np.arange(3)]",
        "tf.gather(x,",
    ),
}


@pytest.mark.parametrize(("setup", "cell", "repaired"), SLIPS.values(), ids=SLIPS)
def test_the_first_fix(kernel, setup, cell, repaired):
    cells = [IMPORTS, setup, cell]
    fix = run_all(kernel, *cells).fixes[0]
    assert any(repaired in line for line in fix.diff if line.startswith("+"))
    take(kernel, fix, dict(enumerate(cells, 1)))


CARDS = {
    "a score as a position": ("names, score = ['cat', 'dog'], np.float32(1)", "names[score]", "`score` is float32"),
    "chances for each step": ("chances = torch.rand(2, 5, 9)", "torch.multinomial(chances, 1)", "needs 1 or 2"),
    "a polar plot": (
        "import matplotlib.pyplot as plt\nax = plt.subplot(polar=True)",
        "ax.plot(np.ones(6), np.ones(5))",
        "(6) must equal",
    ),
    "objects for a model that is not built": (
        "import keras\nmodel = keras.Sequential([keras.layers.Dense(1)])\nmodel.compile('adam', 'mse')",
        "X = np.ones((8, 2), dtype=object)\nmodel.fit(X, np.ones(8), verbose=0)",
        "holds Python objects",
    ),
}


@pytest.mark.parametrize(("setup", "cell", "said"), CARDS.values(), ids=CARDS)
def test_the_card(kernel, setup, cell, said):
    assert said in run_all(kernel, IMPORTS, setup, cell).summary


NEVER_OFFERED = {
    "words as numbers": (
        "import keras\nmodel = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])\n"
        "model.compile('adam', 'mse')\ny = np.array(['yes', 'no'] * 4, dtype=object)",
        "model.fit(np.ones((8, 2)), y, verbose=0)",
        "astype",
    ),
    "a table's own names": (
        "raw = pd.DataFrame(rng.random((9, 3)))\nclean = pd.DataFrame(rng.random((9, 2)))",
        "clean.columns = raw.columns",
        "= clean.columns",
    ),
    "a block for labels that count from 1": (
        "y, rows = np.arange(9) % 3 + 1, np.zeros((9, 3))",
        "rows[np.arange(9), y] = 1",
        "ix_",
    ),
    "a mean as a position": (
        "letters, scores = list('abcd'), torch.rand(4)",
        "best = scores.item()\nletters[best]",
        "mean",
    ),
    "a helper that is defined further down": (
        "K, R = np.ones((3, 3)), np.ones((3, 3))\nP = K @ R\n"
        "def widen(x):\n    return np.c_[x, np.ones(len(x))]\npoints = widen(np.ones((9, 3)))",
        "P @ points.T",
        "widen(R)",
    ),
    "samples end to end": (
        "def collate(batch):\n    return torch.stack(batch)\n"
        "loader = torch.utils.data.DataLoader([torch.ones(3), torch.ones(5)], 2, collate_fn=collate)",
        "next(iter(loader))",
        "torch.cat",
    ),
    "listed samples end to end": ("words = [np.ones(3), np.ones(5), np.ones(2)]", "np.stack(words)", "concatenate"),
    "the data of an object that is no tensor": (
        "class Store:\n    def __init__(self, x):\n        self.data = x.sum()\nstore = Store(torch.rand(4))",
        "store.data[0]",
        "store.item()",
    ),
    "the data of an empty tensor": ("x = torch.rand(4, 3)[4:]", "x.data[0]", "item()"),
    "a list that is no row": ("low, high = np.zeros(3), np.ones(3)", "first = [low, high][:, 0]", "high],"),
    "two rows with no list around them": ("", "np.array([1, 2] [3, 4])", "np.array([1, 2], [3"),
}


@pytest.mark.parametrize(("setup", "cell", "wrong"), NEVER_OFFERED.values(), ids=NEVER_OFFERED)
def test_a_wrong_fix_is_not_offered(kernel, setup, cell, wrong):
    fixes = run_all(kernel, IMPORTS, setup, cell).fixes
    assert not any(wrong in line for fix in fixes for line in fix.diff if line.startswith("+"))


@pytest.mark.parametrize(
    ("setup", "cell"),
    [
        ("steps = [0.5, 1.5]", "steps * 0.5"),
        ("names = ['cat', 'dog']", "names[1.0]"),
        ("size = (3, 4)", "range(size)"),
        ("flags = 5", "1.5 > 2.5 & flags < 7"),
        (
            "import numpy as np\nfrom sklearn.metrics import confusion_matrix",
            "confusion_matrix(np.arange(2), np.array(['a', 'b'], dtype=object))",
        ),
    ],
)
def test_an_error_that_is_not_about_shapes_gets_no_card(kernel, setup, cell):
    kernel.setup(setup)
    ran = kernel.run(cell)
    assert ran.error is not None and not ran.report.findings
