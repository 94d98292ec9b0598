"""The order of runs differs from what the page shows: a cell below ran first, or a cell or an edit has not run."""

import os
import time

import pytest

from tests.diagnose.helpers import NUMPY, TORCH, run_all, run_as, take


def run_in_order(kernel, cells, order):
    """Gives the last run, and the cells by their execution count."""
    for position in order:
        ran = run_as(kernel, f"id{position}", cells[position])
    return ran, {count: cells[position] for count, position in enumerate(order, 1)}


OVERWRITTEN = {
    "by a transformer": [
        f"{NUMPY}\nfrom sklearn.decomposition import PCA\nfrom sklearn.svm import SVC",
        "X, y = np.random.default_rng(0).random((30, 4)), np.arange(30) % 2\nclf = SVC().fit(X, y)",
        "result = clf.score(X, y)",
        "X = PCA(2).fit_transform(X)",
    ],
    "by another example": [
        NUMPY,
        "x, w = np.ones((5, 3)), np.ones(3)",
        "result = (x @ w).sum()",
        "x = np.ones((2, 7))",
    ],
    "by a counter": [NUMPY, "k = 3\nx = np.arange(12)", "result = x.reshape(4, k)", "for k in range(2, 8):\n    pass"],
    "by a function": [
        NUMPY,
        "def predict(x):\n    return x @ np.ones(3)",
        "result = predict(np.ones((5, 3)))",
        "def predict(x):\n    return x @ np.ones(6)",
    ],
    "by a loop's variable": [
        TORCH,
        "n = 4\nlayer = nn.Linear(n, 2)",
        "result = layer(torch.ones(3, n)).sum().item()",
        "for n in (10, 20):\n    print(n)",
    ],
}


@pytest.mark.parametrize("is_saved", [True, False])
@pytest.mark.parametrize("name", OVERWRITTEN)
def test_a_cell_below_has_changed_a_variable(kernel, save, name, is_saved):
    cells = OVERWRITTEN[name]
    if is_saved:
        save(*cells)
    ran, by_count = run_in_order(kernel, cells, [0, 1, 2, 3, 2])
    fix, *others = ran.finding.fixes
    assert (fix.diff, fix.rerun) == ([], [2, 5])
    assert all(other.title.startswith("If cell [4] stands above this cell, ") and not is_saved for other in others)
    assert ("which stands below this cell" if is_saved else "If cell [4] stands below this cell") in ran.text
    take(kernel, fix, by_count)


def test_the_saved_file_shows_that_a_cell_which_was_skipped_stands_above(kernel, save):
    cells = OVERWRITTEN["by another example"]
    save(*cells)
    ran, _ = run_in_order(kernel, cells, [0, 1, 3, 2])
    assert "`x` was changed by cell [3], which stands below" in ran.text and ran.finding.fixes[0].rerun == [2, 4]


def test_a_setting_from_below_is_not_taken_for_the_new_one(kernel, save):
    cells = [TORCH, "n = 4", "layer = nn.Linear(n, 2)", "layer(torch.ones(3, n))", "n = 20"]
    save(*cells)
    ran, _ = run_in_order(kernel, cells, [0, 1, 2, 3, 4, 3])
    assert "which stands below" in ran.text and ran.finding.fixes[0].rerun == [2, 3, 6]


def test_a_cell_that_was_put_in_above_is_mended(kernel, save):
    cells = [NUMPY, "x, w = np.ones((5, 3)), np.ones(3)", "x = x.T", "result = x @ w"]
    save(*cells)
    ran, _ = run_in_order(kernel, cells, [0, 1, 3, 2, 3])
    assert "stands below" not in ran.text and ran.finding.fixes[0].diff[0] == "- x = x.T"


def test_without_the_file_there_is_also_a_fix_for_a_cell_that_stands_above(kernel):
    cells = [NUMPY, "x, w = np.ones((5, 3)), np.ones(3)", "x = x.T", "result = x @ w"]
    ran, _ = run_in_order(kernel, cells, [0, 1, 3, 2, 3])
    assert [fix.diff[:1] for fix in ran.finding.fixes] == [[], ["- x = x.T"]]


SCALED = [
    NUMPY,
    "x = np.ones((9, 4))",
    "doubled = x * 2",
    "w = np.ones(x.shape[1])",
    "result = doubled @ w",
    "print(result.sum())",
]


def test_a_new_cell_that_the_user_ran_on_from_is_taken_to_stand_above(kernel):
    cells = [*SCALED[:3], "w = np.ones(4)", *SCALED[4:], "x = np.c_[x, x[:, 0]]"]
    ran, _ = run_in_order(kernel, cells, [0, 1, 2, 3, 4, 5, 6, 2, 3, 4])
    above, below = ran.finding.fixes
    assert above.title.startswith("If cell [7] stands above") and ".shape[1])" in above.diff[1]
    assert below.title.startswith("If cell [7] stands below") and 7 not in below.rerun


def test_the_last_cell_is_not_taken_to_stand_above_because_the_user_went_back_up(kernel):
    cells = list(SCALED)
    run_in_order(kernel, cells, range(6))
    cells[1] = "x = np.ones((9, 5))"
    ran, _ = run_in_order(kernel, cells, [1, 2, 4])
    assert (ran.finding.fixes[0].diff, ran.finding.fixes[0].rerun) == ([], [4, 9])


def test_a_cell_that_was_deleted_is_not_run_again(kernel, save):
    run_in_order(kernel, [*SCALED, "x = x[:, :2]"], [*range(6), 6])
    saved_at = time.time() + 1
    os.utime(save(*SCALED), (saved_at, saved_at))
    ran, _ = run_in_order(kernel, SCALED, [2, 4])
    assert "cell [7], which has been deleted" in ran.text and 7 not in ran.finding.fixes[0].rerun


def test_a_model_is_fitted_again_after_its_data_changed(kernel):
    cells = [
        f"{NUMPY}\nfrom sklearn.linear_model import Ridge",
        "X = np.random.default_rng(0).random((20, 6))",
        "train, test = X[:15], X[15:]",
        "model = Ridge().fit(train, np.arange(15))",
        "model.predict(test)",
        "X = X[:, :4]",
    ]
    ran, by_count = run_in_order(kernel, cells, [0, 1, 2, 3, 4, 5, 2, 4])
    assert "`train` was changed in cell [7] after cell [4] had used it" in ran.text
    take(kernel, ran.finding.fixes[0], by_count)


@pytest.mark.parametrize(
    ("place", "edited", "added"),
    [
        (1, "x = torch.ones(5, 12)[:, :8]", "nn.Linear(x.shape[1], 32)"),
        (2, "hidden = nn.Linear(12, 64)", "nn.Linear(64, 3)"),
    ],
)
def test_the_rest_is_made_to_fit_what_the_user_has_just_changed(kernel, place, edited, added):
    cells = [TORCH, "x = torch.ones(5, 12)", "hidden = nn.Linear(12, 32)", "out = nn.Linear(32, 3)", "out(hidden(x))"]
    run_in_order(kernel, cells, range(5))
    cells[place] = edited
    ran, _ = run_in_order(kernel, cells, range(place, 5))
    assert added in ran.finding.fixes[0].diff[1]


def test_a_size_that_was_counted_from_old_values_is_stale(kernel):
    cells = [NUMPY, "k = 3", "ids = np.arange(12) % k", "sizes = np.bincount(ids)", "sizes @ np.ones(k)"]
    run_in_order(kernel, cells, range(5))
    cells[1] = "k = 4"
    (fix,) = run_in_order(kernel, cells, [1, 2, 4])[0].finding.fixes
    assert (fix.diff, fix.rerun) == ([], [4, 8])


def test_no_size_is_made_up_to_keep_a_change_that_is_half_done(kernel):
    split = "X_a, X_b = X[:90], X[90:]\ny_a, y_b = y[:90], y[90:]"
    cells = [NUMPY, "X, y = np.random.rand(120, 3), np.random.rand(120)", split, "np.linalg.lstsq(X_b, y_b)"]
    run_in_order(kernel, cells, range(4))
    cells[2] = split.replace("90", "100", 3)
    ran, _ = run_in_order(kernel, cells, [2, 3])
    assert ran.finding.origins[0].cell == 5 and not any("130" in fix.title for fix in ran.finding.fixes[:1])


def test_a_new_line_that_only_turns_an_array_is_taken_back(kernel):
    cells = [NUMPY, "x = np.ones((9, 4))", "w = np.ones(4)", "x @ w"]
    run_in_order(kernel, cells, range(4))
    cells[1] += "\nx = x.T"
    assert run_in_order(kernel, cells, [1, 2, 3])[0].finding.fixes[0].diff == ["- x = x.T"]


COPIED = [
    NUMPY,
    "x = np.ones((5, 3))\ndef predict(x):\n    return x @ np.ones(3)",
    "predict(x)",
    "def predict(x):\n    return x @ np.ones(4)",
    "predict(x)",
]


@pytest.mark.parametrize("is_saved", [True, False])
def test_without_ids_a_copy_of_a_cell_is_not_taken_for_a_second_run(kernel, save, is_saved):
    if is_saved:
        save(*COPIED)
    finding = run_all(kernel, *COPIED)
    assert finding.fixes[0].diff and "stand" not in " ".join([finding.fixes[0].title, *finding.story])


def test_without_ids_or_a_file_there_is_a_fix_for_a_second_run_and_one_for_a_copy(kernel):
    cells = [NUMPY, "x, w = np.ones((5, 3)), np.ones(3)", "x @ w", "x = x.T", "x @ w"]
    below, above = run_all(kernel, *cells).fixes
    assert (below.title.startswith("If cell [4] stands below"), below.rerun) == (True, [2, 5])
    assert (above.title.startswith("If cell [4] stands above"), above.diff) == (True, ["- x = x.T"])


IMAGES = [NUMPY, "images = np.ones((20, 8, 8))", "images = images.reshape(20, -1)", "images @ np.ones(64)"]


@pytest.mark.parametrize("is_saved", [True, False])
def test_a_cell_was_left_out_on_the_way_down_again(kernel, save, is_saved):
    if is_saved:
        save(*IMAGES)
    ran, by_count = run_in_order(kernel, IMAGES, [0, 1, 2, 3, 1, 3])
    (fix,) = ran.finding.fixes
    assert "Cell [3] changes it, but has not run since" in ran.text and (fix.diff, fix.checked) == ([], True)
    take(kernel, fix, by_count)


def test_a_cell_that_never_ran_is_quoted(kernel, save):
    save(*IMAGES)
    ran, _ = run_in_order(kernel, IMAGES, [0, 1, 3])
    (fix,) = ran.finding.fixes
    assert fix.title.startswith(f"Run the cell with `{IMAGES[2]}`") and (fix.diff, fix.rerun) == ([], [])


def test_a_helper_at_the_bottom_still_runs_again(kernel, save):
    cells = [NUMPY, "x = np.ones((9, 4))\nx = x.T", "scaled @ np.ones(4)", "scaled = x * 2"]
    save(*cells)
    assert run_in_order(kernel, cells, [0, 1, 3, 2])[0].finding.fixes[0].rerun == [2, 3, 4]


def test_a_skipped_cell_that_has_no_bearing_is_passed_over(kernel, save):
    cells = [*IMAGES[:2], "brightest = images.max()", IMAGES[3]]
    save(*cells)
    assert "has not run" not in run_in_order(kernel, cells, [0, 1, 3])[0].text


def test_cells_run_again_in_the_order_of_the_page_and_without_those_below(kernel, save):
    made = "x = np.ones((9, 4))\nx = x.T"
    cells = [NUMPY, made, "x = x + 1", "w = np.ones((4, 2)) * x.max()", "x @ w + np.ones((9, 2))", "total = x.sum()"]
    save(*cells)
    ran, _ = run_in_order(kernel, cells, [0, 1, 3, 2, 5, 4])
    assert (ran.finding.fixes[0].diff, ran.finding.fixes[0].rerun) == (["- x = x.T"], [2, 4, 3, 6])


@pytest.mark.parametrize("is_saved", [True, False])
def test_no_fix_uses_a_name_that_only_a_later_cell_makes(kernel, save, repairs, is_saved):
    cells = [NUMPY, "hidden = 8", "W1, W2 = np.ones((4, hidden)), np.ones((8, 2))", "np.ones((9, 4)) @ W1 @ W2"]
    run_in_order(kernel, cells, [0, 1, 2, 3])
    cells[1] = "hidden = 12"
    if is_saved:
        save(*cells)
    ran, _ = run_in_order(kernel, cells, [1, 2, 3])
    assert "W2.shape[0]" not in repairs and "np.ones((hidden, 2))" in ran.finding.fixes[0].diff[1]


def test_a_second_run_that_changed_nothing_is_not_said_to_have(kernel):
    cells = [NUMPY, "x = np.ones((8, 2, 5))", "x = x.reshape(8, -1)", "x @ np.ones(12)"]
    assert "each run changes" not in run_in_order(kernel, cells, [0, 1, 2, 2, 3])[0].text


WINDOW = [TORCH, "WINDOW = 10\nRATE = 0.1", "net = nn.Linear(WINDOW, 1)", "net(torch.ones(1, 24))"]


def fail_after_an_edit(kernel, save, edited, *, seconds_after_the_run=1):
    run_in_order(kernel, WINDOW, [0, 1, 2])
    saved_at = time.time() + seconds_after_the_run
    os.utime(save(WINDOW[0], edited, *WINDOW[2:]), (saved_at, saved_at))
    return run_as(kernel, "id3", WINDOW[3])


@pytest.mark.parametrize("edited", ["WINDOW = 24\nRATE = 0.1", "WINDOW = 10\nWINDOW += 14\nRATE = 0.1"])
def test_an_edit_that_has_not_run_is_named(kernel, save, edited):
    ran = fail_after_an_edit(kernel, save, edited)
    (fix,) = ran.finding.fixes
    assert "Cell [2] has been edited since it ran" in ran.text and (fix.diff, fix.checked) == ([], False)
    take(kernel, fix, dict(enumerate(WINDOW, 1)) | {2: edited})


def test_a_line_that_is_no_longer_on_the_page_is_not_quoted(kernel, save):
    ran = fail_after_an_edit(kernel, save, "WINDOW = 24\nRATE = 0.1")
    assert "WINDOW = 10" not in ran.text and all(origin.cell != 2 for origin in ran.finding.origins)


@pytest.mark.parametrize("edited", ["WINDOW = 10\nRATE = 0.5", "WINDOW=10  # days\n\nRATE = 0.1", "WINDOW = (", ""])
def test_an_edit_that_has_no_bearing_is_passed_over(kernel, save, edited):
    ran = fail_after_an_edit(kernel, save, edited)
    assert "has been edited" not in ran.text and "WINDOW = 10" in ran.text


def test_a_file_that_was_saved_before_the_run_holds_no_edit(kernel, save):
    ran = fail_after_an_edit(kernel, save, "WINDOW = 24\nRATE = 0.1", seconds_after_the_run=-60)
    assert "has been edited" not in ran.text and "WINDOW = 10" in ran.text


def test_a_size_from_an_earlier_run_of_a_line_is_told_from_the_last(kernel):
    cells = [NUMPY, "names = 'ab'", "x = np.array([[ord(name) for name in names]] * 9)", "w = x.mean(axis=0)", "x @ w"]
    run_in_order(kernel, cells, [0, 1, 2, 3])
    ran, _ = run_in_order(kernel, [NUMPY, "names = 'abc'", *cells[2:]], [1, 2, 4])
    assert "`w` comes from an earlier run of" in ran.text and "`x` comes from an earlier run" not in ran.text


def test_the_cell_that_ran_twice_is_named_first(kernel):
    cells = ["import matplotlib.pyplot as plt\nlosses = []", "for e in range(5):\n    losses.append(e / 2)"]
    ran, _ = run_in_order(kernel, [*cells, "plt.plot(range(5), losses)"], [0, 1, 1, 2])
    assert ran.finding.origins[0].source == "losses.append(e / 2)" and "changes `losses` again" in ran.text
