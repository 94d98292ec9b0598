"""Where the order of runs is the cause, the card says so. The cells that a fix lists mend the same kernel."""

import pytest

from tests.diagnose.helpers import NUMPY, TORCH, places, run_all, run_as, take

TABLE = f"{NUMPY}, pandas as pd\ndf = pd.DataFrame(np.ones((20, 4)), columns=list('abct'))"


def run_named(notebook, cells, order):
    """Runs the cells with these ids, and gives the last one's finding and each cell by its execution count."""
    for cell_id in order:
        ran = run_as(notebook, cell_id[0], cells[cell_id])
    assert ran.error
    return ran.finding, {count: cells[cell_id] for count, cell_id in enumerate(order, 1)}


@pytest.mark.parametrize("step", ["X = X.T", "X = np.hstack([np.ones((len(X), 1)), X])", "X = X[:, 1:]"])
def test_a_cell_that_ran_twice_is_the_cause(kernel, step):
    cells = {1: f"{NUMPY}\nX = np.ones((6, 4))", 2: step, 4: step, 5: "X @ w"}
    cells[3] = "w = np.ones(X.shape[1])"
    finding = run_all(kernel, *(cells[count] for count in sorted(cells)))
    assert finding.story[0] == "Cell [4] has run twice, and each run changes `X` again."
    fix = finding.fixes[0]
    assert (fix.diff, fix.cells, fix.rerun) == ([], [], [1, 4, 3, 5])
    take(kernel, fix, cells)


def test_a_slip_in_a_cell_that_ran_twice_is_mended_for_one_run(kernel):
    cells = {1: f"{NUMPY}\nX = np.ones((30, 4))", 3: "X = np.hstack([np.ones((30, 1)), X])\nw = np.zeros(4)\nX @ w"}
    kernel.setup(cells[1])
    kernel.run(cells[3])
    fix = run_all(kernel, cells[3]).fixes[0]
    assert fix.rerun == [1, 3]
    take(kernel, fix, cells)
    assert kernel["X"].shape == (30, 5)


@pytest.mark.parametrize("ids", ["abac", [None] * 4], ids=["with cell ids", "without"])
def test_a_cell_that_was_not_run_again_is_the_cause(kernel, ids):
    cells = [f"{TORCH}\nwidth = 8", "layer = nn.Linear(width, 2)", f"{TORCH}\nwidth = 5", "layer(torch.ones(3, width))"]
    for cell_id, cell in zip(ids, cells, strict=True):
        ran = run_as(kernel, cell_id, cell)
    assert ran.finding.story[0] == "`width` was changed in cell [3] after cell [2] had used it."
    assert (ran.finding.fixes[0].diff, ran.finding.fixes[0].rerun) == ([], [2, 4])
    assert "cells [2] and [4]" in ran.text or "cell [2]" in ran.text


@pytest.mark.parametrize("ids", ["iabac", [None] * 5], ids=["with cell ids", "without"])
def test_an_object_made_before_its_class_changed_is_the_cause(kernel, ids):
    net = "class Net(nn.Module):\n    def __init__(self):\n        super().__init__()\n"
    net += "        self.fc = nn.Linear({}, 2)\n    def forward(self, x):\n        return self.fc(x)"
    cells = [TORCH, net.format(20), "net = Net()", net.format(10), "net(torch.rand(3, 10))"]
    for cell_id, cell in zip(ids, cells, strict=True):
        ran = run_as(kernel, cell_id, cell)
    assert ran.finding.story[0].startswith("`Net` has been defined again since cell [3] used it")
    assert ran.finding.fixes[0].rerun == [3, 5]
    assert 2 not in [cell for cell, _ in places(ran.finding, 5)]


def test_a_variable_that_is_reused_for_other_data_is_no_disorder(kernel):
    cells = [NUMPY, "x = np.ones((8, 3))", "w = x.sum(axis=1)", "x = np.ones((5, 3))", "x * w"]
    assert run_all(kernel, *cells).fixes[0].diff == ["- w = x.sum(axis=1)", "+ w = x.sum(axis=0)"]


@pytest.mark.parametrize(
    ("start", "step", "use"),
    [
        (f"{NUMPY}\nd = {{'X': np.ones((9, 3))}}", "d['X'] = np.c_[np.ones(9), d['X']]", "d['X'] @ np.ones(4)"),
        (f"{TORCH}\ny = torch.arange(12) % 3 + 1", "y = y - 1", "nn.functional.cross_entropy(torch.ones(12, 3), y)"),
        (f"{TORCH}\ny = torch.arange(12) % 3 + 1", "y -= 1", "nn.functional.cross_entropy(torch.ones(12, 3), y)"),
        (f"{TORCH}\nm = nn.Sequential(nn.Linear(9, 5))", "m.append(nn.Linear(5, 2))", "m(torch.ones(4, 9))"),
        (f"{NUMPY}\nlosses = []", "for epoch in range(5):\n    losses.append(0.5)", "np.add(np.arange(5), losses)"),
    ],
    ids=["an entry", "labels", "labels in place", "a model", "a list"],
)
def test_a_second_run_is_the_cause_whatever_it_changes(kernel, start, step, use):
    finding, cells = run_named(kernel, {"a": start, "b": step, "c": use}, "abbc")
    assert finding.story[0].startswith("Cell [3] has run twice")
    assert (finding.fixes[0].diff, finding.fixes[0].rerun) == ([], [1, 3, 4])
    take(kernel, finding.fixes[0], cells)


def test_a_list_of_another_length_is_not_put_down_to_a_second_run(kernel):
    step = "for epoch in range(5):\n    losses.append(0.5)"
    finding, _ = run_named(
        kernel, {"a": f"{NUMPY}\nlosses = []", "b": step, "c": "np.add(np.arange(7), losses)"}, "abbc"
    )
    assert finding.fixes == [] or finding.fixes[0].diff


def test_a_column_that_the_failing_cell_added_is_named(kernel):
    fit = "from sklearn.cluster import KMeans\nkm = KMeans(1).fit(df.values)"
    finding, cells = run_named(kernel, {"a": TABLE, "b": fit, "c": "df['group'] = km.predict(df.values)"}, "abcc")
    assert "`df` has gained `group` in between." in finding.notes
    assert finding.fixes[0].rerun == [1, 2, 4]
    take(kernel, finding.fixes[0], cells)


@pytest.mark.parametrize(
    ("change", "rerun"),
    [
        ("y = df.pop('t')", [1, 2, 3]),
        ("df.drop(columns='t', inplace=True)", [1, 2, 3]),
        ("del df['t']", [1, 2, 3]),
        ("df['t'] = df['t'] - 1", [1, 2, 3]),
        ("df['t'] = df['a'] - 1", [2, 3]),
    ],
)
def test_a_table_is_made_anew_if_the_edited_cell_uses_it_up(kernel, change, rerun):
    cells = {1: TABLE, 2: f"{change}\nX = df[['a', 'b']].values.T", 3: "X @ np.ones(2)"}
    fix = run_all(kernel, *cells.values()).fixes[0]
    assert fix.rerun == rerun
    take(kernel, fix, cells)


def test_a_definition_that_keeps_the_old_value_is_run_again(kernel):
    functions = ["def use(x, weights=w):\n    return x @ weights", "def unused(x):\n    return x @ w"]
    cells = dict(enumerate([NUMPY, "w = np.ones((3, 5)).T", *functions, "use(np.ones((8, 3)))"], 1))
    fix = run_all(kernel, *cells.values()).fixes[0]
    assert fix.rerun == [2, 3, 5]
    take(kernel, fix, cells)


def test_a_model_that_was_fitted_on_an_earlier_split_is_fitted_again(kernel):
    cells = {
        "a": f"{NUMPY}\nfrom sklearn.linear_model import Ridge\nX, y = np.ones((50, 3)), np.ones(50)",
        "b": "X_train, y_train, X_test, y_test = X[:40], y[:40], X[40:], y[40:]",
        "b2": "X_train, y_train, X_test, y_test = X[:25], y[:25], X[25:], y[25:]",
        "c": "model = Ridge().fit(X_train, y_train)",
        "d": "guess = model.predict(X_test)",
        "e": "guess - y_test",
    }
    finding, _ = run_named(kernel, cells, ["a", "b", "c", "d", "b2", "e"])
    assert finding.fixes[0].rerun == [3, 4, 6]


def test_the_stale_cell_is_told_from_those_that_ran_again(kernel):
    cells = {
        "a": f"{NUMPY}\nfrom sklearn.preprocessing import StandardScaler\nwidth = 2",
        "a2": f"{NUMPY}\nfrom sklearn.preprocessing import StandardScaler\nwidth = 3",
        "b": "X = np.ones((9, width))",
        "c": "scaler = StandardScaler().fit(X)",
        "d": "scaler.transform(X)",
    }
    finding, by_count = run_named(kernel, cells, ["a", "b", "c", "d", "a2", "b", "d"])
    assert finding.story[0] == "`X` was changed in cell [6] after cell [3] had used it."
    take(kernel, finding.fixes[0], by_count)


def test_a_loop_variable_that_overwrote_the_data_is_renamed(kernel):
    cells = {
        1: f"{TORCH}\nX, y = torch.ones(40, 3), torch.ones(40)",
        2: "loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(X, y), batch_size=8)",
        3: "for rows, y in loader:\n    gap = rows.sum(1) - y",
        4: "X.sum(1) - y",
    }
    fix = run_all(kernel, *cells.values()).fixes[0]
    assert fix.cells[0].source == "for rows, y_batch in loader:\n    gap = rows.sum(1) - y_batch"
    take(kernel, fix, cells)
    assert len(kernel["y"]) == 40


@pytest.mark.parametrize(
    ("start", "step", "use"),
    [
        (f"{NUMPY}\nX = np.ones((9, 3))", "X = np.c_[np.ones(len(X)), X]", "X @ np.ones(4)"),
        (f"{TORCH}\ny = torch.arange(12) % 3 + 1", "y = y - 1", "nn.functional.cross_entropy(torch.ones(12, 3), y)"),
        (f"{NUMPY}\nlosses = []", "for epoch in range(5):\n    losses.append(0.5)", "np.add(np.arange(5), losses)"),
    ],
    ids=["a column", "labels", "a list"],
)
def test_a_second_run_is_the_cause_though_another_line_was_edited(kernel, start, step, use):
    cells = {"a": start, "b": step, "b again": f"{step}\nprint('done')", "c": use}
    finding, by_count = run_named(kernel, cells, list(cells))
    assert finding.story[0].startswith("Cell [3] has run twice")
    assert (finding.fixes[0].diff, finding.fixes[0].rerun) == ([], [1, 3, 4])
    take(kernel, finding.fixes[0], by_count)


def test_a_step_that_was_taken_out_of_its_cell_is_the_cause(kernel):
    cells = {
        "a": f"{NUMPY}\nX = np.ones((9, 3))",
        "b": "X = X.T\nw = np.ones(3)",
        "b again": "w = np.ones(3)",
        "c": "X @ w",
    }
    finding, by_count = run_named(kernel, cells, list(cells))
    assert finding.story[0] == "An earlier version of cell [3] changed `X`, and that stays."
    assert (finding.fixes[0].diff, finding.fixes[0].rerun) == ([], [1, 4])
    take(kernel, finding.fixes[0], by_count)
