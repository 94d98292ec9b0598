"""Where Python's way with a number or a list was used on an array, the fix is the array's way."""

import pytest

from tests.diagnose.helpers import run_all, take

IMPORTS = "import math\nimport numpy as np, pandas as pd, torch\nrng = np.random.default_rng(0)"

SLIPS = {
    "and": ("ages = rng.integers(0, 90, 30)", "adults = ages[ages > 17 and ages < 66]", "(ages > 17) & (ages < 66)"),
    "or": ("t = torch.rand(9)\nlow, high = t < 0.1, t > 0.9", "odd = low or high", "odd = low | high"),
    "not": ("missing = np.isnan(rng.random(8))", "known = not missing", "known = ~missing"),
    "if and else": ("def step(v):\n    return 1 if v > 0 else 0", "step(rng.normal(size=7))", "np.where(v > 0, 1, 0)"),
    "math": ("angles = np.linspace(0, 3, 12)", "heights = 2 * math.sin(angles)", "2 * np.sin(angles)"),
    "max": ("z = rng.normal(size=(5, 3))", "active = max(0, z)", "np.maximum(0, z)"),
    "a list's items": (
        "names = list('abcdef')",
        "order = rng.permutation(6)\nnames[order]",
        "np.array(list('abcdef'))",
    ),
    "channels last": ("photo = rng.random((20, 30, 3))", "rows, columns = photo.shape", "photo.shape[:2]"),
    "channels first": ("photo = torch.rand(3, 20, 30)", "rows, columns = photo.shape", "photo.shape[1:]"),
    "two sizes": ("n, m = 4, 6", "board = np.ones(n, m)", "np.ones((n, m))"),
    "a quotient": ("values = rng.random(10)\nmiddle = len(values) / 2", "values[:middle]", "len(values) // 2"),
    "a share": ("values = rng.random(10)\ncut = 0.8 * len(values)", "values[:cut]", "int(0.8 * len(values))"),
    "a table": ("table = pd.DataFrame(rng.random((6, 3)))", "inputs = table[:, :2]", "table.iloc[:, :2]"),
    "a flat position": (
        "grid = np.arange(20.0).reshape(4, 5)\npeak = grid.argmax()",
        "grid[peak]",
        "np.unravel_index(grid.argmax(), grid.shape)",
    ),
}


@pytest.mark.parametrize(("setup", "cell", "repaired"), SLIPS.values(), ids=SLIPS)
def test_the_first_fix(kernel, setup, cell, repaired):
    cells = [IMPORTS, setup, cell]
    fix = run_all(kernel, *cells).fixes[0]
    assert repaired in fix.diff[-1]
    take(kernel, fix, dict(enumerate(cells, 1)))


def test_a_condition_is_not_turned_into_another_array(kernel):
    finding = run_all(kernel, IMPORTS, "x = rng.random(5)", "if x > 0.2 and x < 0.8:\n    print(x)")
    assert finding.fixes == []


def test_a_fix_that_takes_the_failing_step_away_is_not_called_checked(kernel):
    assert not run_all(kernel, IMPORTS, "x = rng.random(5)", "math.exp(x)").fixes[0].checked


def test_a_list_that_is_used_as_an_array_twice_is_converted_once(kernel):
    cells = [IMPORTS, "rows = []\nfor _ in range(9):\n    rows.append(rng.random(4))", "z = rows.mean(0) / rows.std(0)"]
    fix = run_all(kernel, *cells).fixes[0]
    assert fix.diff == ["+ rows = np.array(rows)"]
    take(kernel, fix, dict(enumerate(cells, 1)))
