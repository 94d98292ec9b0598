"""The notebooks in tests/cases/harm.json, in each of which tfdebug once got in the way.

Work is counted in calls of Python functions, which is the same on any machine. The times are in `make bench`.
"""

import json
import sys
import tracemalloc
import warnings
from dataclasses import dataclass
from pathlib import Path

import pytest

import tfdebug
from tests.notebook import HEADER, Ran

CASES = json.loads((Path(__file__).parents[1] / "cases/harm.json").read_text())
PACKAGE = str(Path(tfdebug.__file__).parent)

# The error, whether there is a card, the most calls inside tfdebug, and the most MB. A plain run needs up to 48 MB.
COSTS = {
    "default-copies-index-arrays": (KeyError, False, 1_000, 60),
    "default-slow-on-python-lists": (KeyError, False, 1_000, 10),
    "default-slow-card-on-python-lists": (ValueError, True, 68_000, 10),
    "default-expands-range-after-failure": (ValueError, True, 40_000, 10),
    "default-hangs-on-round": (ValueError, True, 40_000, 10),
    "traced-comprehension-keeps-index-copies": (None, False, 20_000, 60),
    "traced-slow-on-python-lists": (None, False, 20_000, 10),
    "traced-slow-on-stack": (None, False, 20_000, 10),
    "traced-slow-loop-over-records": (None, False, 20_000, 10),
}
ONLY_THEIR_OWN_ERROR = {
    "internal-long-expression": TypeError,
    "internal-blocked-module": AttributeError,
    "internal-deleted-cwd": KeyError,
    "internal-modules-attribute": KeyError,
    "internal-tuple-size": RuntimeError,
}
PRINTED = {
    "frame-line-is-first-statement": "True",
    "twin-is-pickled": "2",
    "class-kept-alive": "freed True",
    "cli-thread-clean": "This error ended a thread",
    "cli-python-error-for-bad-notebook": "its content should be an object, but is a list",
}
ON_THEIR_OWN = ("pdb-steps-into-recorder", "syntaxwarning-twice")


@pytest.fixture(autouse=True)
def own_surroundings(notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("tensorflow", "mm"):
        monkeypatch.setitem(sys.modules, name, sys.modules.get(name))  # so that it is put back
        if sys.modules[name] is None:
            del sys.modules[name]
    yield
    monkeypatch.undo()  # before the shell is cleared, which needs a working folder


def run_all(notebook, cells):
    for cell in cells[:-1]:
        assert notebook.run_raw(cell).error is None
    return notebook.run_raw(cells[-1])


@dataclass
class Cost:
    ran: Ran
    calls: int
    megabytes: float


def cost_of(notebook, cells):
    notebook.run("import numpy as np\nnp.ones(3) + np.ones(4)")  # loads the adapters
    notebook.clear()
    assert run_all(notebook, cells[:-1]).error is None
    calls = 0

    def count(frame, event, _):
        nonlocal calls
        calls += event == "call" and frame.f_code.co_filename.startswith(PACKAGE)

    tracemalloc.start()
    sys.setprofile(count)
    try:
        ran = notebook.run_raw(cells[-1])
        return Cost(ran, calls, tracemalloc.get_traced_memory()[1] / 1e6)
    finally:
        sys.setprofile(None)
        tracemalloc.stop()


def test_every_case_is_tested():
    assert sorted(CASES) == sorted([*COSTS, *ONLY_THEIR_OWN_ERROR, *PRINTED, *ON_THEIR_OWN])


@pytest.mark.parametrize("name", COSTS)
def test_the_work_does_not_grow_with_the_data(notebook, name):
    error, has_card, most_calls, most_megabytes = COSTS[name]
    cost = cost_of(notebook, CASES[name])
    assert (cost.ran.error and type(cost.ran.error), bool(cost.ran.report.findings)) == (error, has_card)
    assert 0 < cost.calls < most_calls
    assert cost.megabytes < most_megabytes


@pytest.mark.parametrize("header", ["", HEADER], ids=["untraced", "traced"])
@pytest.mark.parametrize("name", ONLY_THEIR_OWN_ERROR)
def test_tfdebug_itself_does_not_fail(notebook, name, header):
    *earlier, last = CASES[name]
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        ran = run_all(notebook, [*earlier, header + last])
    assert type(ran.error) is ONLY_THEIR_OWN_ERROR[name]
    assert not [warning for warning in warned if "tfdebug" in str(warning.message)]
    assert not ran.report.findings and "failed" not in ran.text


@pytest.mark.parametrize("name", PRINTED)
def test_it_prints_what_it_should(notebook, name):
    ran = run_all(notebook, CASES[name])
    assert ran.error is None
    assert PRINTED[name] in ran.stdout and "Error" not in ran.stdout and "object has no" not in ran.stdout


def test_pdb_stops_in_the_users_functions(notebook):
    stops = run_all(notebook, CASES["pdb-steps-into-recorder"]).stdout
    assert "g()" in stops and "f()" in stops and ".py" not in stops


def test_a_syntax_warning_shows_as_often_as_without_tracing(notebook):
    def warnings_of(cell):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            notebook.run_raw(cell)
        return [warning.category for warning in warned]

    [cell] = CASES["syntaxwarning-twice"]
    assert warnings_of(cell) == warnings_of(cell.removeprefix(HEADER)) != []
