"""A right answer passes and a wrong one fails, whatever else is in the learner's namespace."""

import re
import signal
import time
import warnings
from pathlib import Path

import pytest

from tfdebug import exercises
from tfdebug.exercises import book, time_limit

MANUAL = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/exercises.md").read_text(), re.DOTALL)
DEFINE = '@exercises.define(lambda draw: [draw("rows cols")])\n'


def is_solved(notebook, name, body, parameters="x"):
    notebook.run(f"def {name}({parameters}):\n    {body}\nexercises.check({name})")
    assert notebook.error is None
    return book.exercises[name].solved


@pytest.mark.parametrize(
    "cell",
    [
        "def center_rows(x):\n    return x - x.mean(axis=1)[:, None]",
        "def centre_rows(x)\n    return x - x.mean(axis=1)[:, None]",
        "",
        "import functools\ncentre_rows = functools.wraps(centre_rows)(lambda x, f=centre_rows: f(x))",
        f"earlier = centre_rows\n{MANUAL[0]}\ncentre_rows = earlier",
    ],
    ids=["misspelt", "broken", "deleted", "decorated", "defined twice"],
)
def test_the_teachers_own_function_is_no_answer(notebook, cell):
    notebook.run(MANUAL[0])
    notebook.run(cell)
    assert "there is no answer" in notebook.run("exercises.check(centre_rows, raises=True)")
    assert isinstance(notebook.error, AssertionError)
    assert exercises.progress().solved == 0


SPREAD = DEFINE + "def spread(x):\n    return np.abs(centre(x)).sum(axis=1)\n"
CENTRE = "def centre(x):\n    return x - x.mean(axis=1, keepdims=True)\n"
THROUGH_A_CLASS = "class Norm:\n    def of(self, x):\n        return np.abs(centre(x)).sum(axis=1)\n"


@pytest.mark.filterwarnings("ignore:Exercise spread.*NameError")
@pytest.mark.parametrize(
    "cells",
    [
        [DEFINE + CENTRE + SPREAD],
        [SPREAD + DEFINE + CENTRE],
        [CENTRE, SPREAD],
        [SPREAD + CENTRE],
        [SPREAD, CENTRE],
        [DEFINE + CENTRE, "def centre(x):\n    return x", SPREAD],
        [SPREAD + "def centre(x):\n    return x", SPREAD + CENTRE],
        [CENTRE + THROUGH_A_CLASS + DEFINE + "def spread(x):\n    return Norm().of(x)"],
    ],
    ids=["exercise", "exercise below", "helper", "helper below", "later cell", "interleaved", "edited", "method"],
)
def test_a_solution_calls_the_teachers_functions(notebook, cells):
    for cell in cells:
        notebook.run(cell)
    notebook.run("def centre(x):\n    return x - 1\nmine = centre")
    assert is_solved(notebook, "spread", "return np.abs(x - x.mean(axis=1)[:, None]).sum(axis=1)")
    assert not is_solved(notebook, "spread", "return np.abs(centre(x)).sum(axis=1)")
    assert notebook.run("print(centre is mine)") == "True\n"


def test_inputs_call_the_teachers_functions_and_data_stay_shared(notebook):
    notebook.run("scale = 1\ndef make(draw):\n    return draw('n')")
    notebook.run("@exercises.define(lambda draw: [make(draw)])\ndef scaled(x):\n    return x * scale")
    notebook.run("scale, make = 3, None")
    assert is_solved(notebook, "scaled", "return scale * x")


def test_the_manuals_count_labels_needs_minlength(notebook):
    notebook.run(next(cell for cell in MANUAL if "count_labels" in cell))
    assert not is_solved(notebook, "count_labels", "return torch.bincount(labels)", "labels, classes")
    assert is_solved(notebook, "count_labels", "return torch.bincount(labels, minlength=classes)", "labels, classes")


@pytest.mark.parametrize(
    ("solution", "answer", "verdict"),
    [
        ("(x - x.mean(0)).mean(0)", "np.zeros(x.shape[1], np.float32)", True),
        ("(x - x.mean(0)).mean(0)", "x.mean(0) - x.sum(0) * np.float32(1 / len(x))", True),
        ("(x - x.mean()).mean()", "0.0", True),
        ("(x - x.mean()).mean().item()", "0.0", True),
        ("(x.astype(float) - x.astype(float).mean(0)).mean(0)", "np.zeros(x.shape[1])", True),
        ("(q := np.linalg.qr(x.T @ x)[0]).T @ q", "np.eye(x.shape[1], dtype=np.float32)", True),
        ("(x - x.mean(0)).mean(0)", "np.full(x.shape[1], 1e-3, np.float32)", False),
        ("x * 1e-8", "x * 0", False),
        ("x * 1e-8", "x * 2e-8", False),
        ("(np.abs(x) / 10).prod(0)", "np.zeros(x.shape[1], np.float32)", False),
        ("x.sum().item()", "x[::-1].T.sum(1).sum().item()", True),
        ("x.sum().item()", "x.sum().item() * 1.01", False),
    ],
)
def test_rounding_is_forgiven_but_small_values_count(notebook, solution, answer, verdict):
    notebook.run(f"{DEFINE}def task(x):\n    return {solution}")
    assert is_solved(notebook, "task", f"return {answer}") == verdict


def test_large_inputs_may_leave_more_noise(notebook):
    notebook.run("@exercises.define(lambda draw: [draw('n m') * 1e5])\ndef task(x):\n    return (x - x.mean(0)).sum(0)")
    assert is_solved(notebook, "task", "return 0 * x[0]")
    assert not is_solved(notebook, "task", "return 0 * x[0] + 10")


def test_another_result_that_the_task_allows_is_accepted(notebook):
    notebook.run(
        "@exercises.define(lambda draw: [draw('n')], also_right=[lambda x: x.std(ddof=1)])\n"
        "def deviation(x):\n    return x.std()"
    )
    verdicts = [is_solved(notebook, "deviation", f"return x.std(ddof={ddof})") for ddof in (0, 1, 2)]
    assert verdicts == [True, True, False]


@pytest.mark.parametrize(
    "loop",
    [
        "while True: x = x + 1",
        "while True: time.sleep(100)",
        "while True:\n        try: sum(range(100))\n        except Exception: pass",
    ],
)
def test_an_endless_answer_is_stopped_and_the_next_is_checked(notebook, monkeypatch, loop):
    notebook.run(f"import time\n{DEFINE}{CENTRE}")
    handler = signal.getsignal(signal.SIGALRM)
    with monkeypatch.context() as patch:
        patch.setattr(time_limit, "SECONDS", 0.3)
        assert not is_solved(notebook, "centre", loop)
    assert "did not end within" in book.exercises["centre"].reason
    assert (signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)) == (handler, (0, 0))
    assert is_solved(notebook, "centre", "return x - x.mean(1)[:, None]")


def test_the_limit_gives_back_a_timer_that_was_running():
    signal.setitimer(signal.ITIMER_REAL, 10_000)
    time_limit.call_within(5000, time.monotonic)
    assert signal.setitimer(signal.ITIMER_REAL, 0)[0] > 5000


def test_an_answer_that_exits_is_only_wrong(notebook):
    notebook.run(DEFINE + CENTRE)
    assert not is_solved(notebook, "centre", "raise SystemExit(3)")
    assert book.exercises["centre"].reason == "your function raised SystemExit: 3"


@pytest.fixture(params=["cell", "file"])
def warnings_of(request, notebook, tmp_path, monkeypatch):
    """Defines exercises, which must load, and gives the warnings."""

    def define(code):
        if request.param == "file":
            (tmp_path / "sheet.py").write_text(f"import numpy as np\nfrom tfdebug import exercises\n{code}")
            monkeypatch.syspath_prepend(tmp_path)
            code = "import sys, sheet\ndel sys.modules['sheet']"
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert notebook.run(code) == ""
        assert notebook.error is None
        return [str(warning.message) for warning in caught]

    return define


@pytest.mark.parametrize(
    ("options", "body", "complaint"),
    [
        ("[draw('n')]", "return x.mean(axis=1)", "The solution of task raised AxisError"),
        ("[draw('n')]", "return y", "name 'y' is not defined"),
        ("[draw('n m')]", "return x.reshape(7, 5)", "The solution of task raised ValueError"),
        ("[draw('n')]", "x.sum()", "its result is `None`"),
        ("[draw('n')]", "return x + np.random.rand()", "another result each time"),
        ("[np.random.rand(3)]", "return x", "another result each time"),
        ("[draw('n'), 3]", "return x", "do not suit its parameters"),
        ("[drew('n')]", "return x", "The `inputs` of task raised NameError"),
        ("[draw('n') ** 2], wrong=[lambda x: -x, lambda x: x]", "return abs(x)", "`wrong[1]` passes all 5 trials"),
        ("[draw('n')], wrong=[lambda: 0]", "return x", "`wrong[0]` does not have the solution's parameters"),
        ("[draw('n')], also_right=[lambda x: x.nothing]", "return x", "AttributeError"),
    ],
)
def test_a_teacher_is_warned(warnings_of, options, body, complaint):
    [warning] = warnings_of(f"@exercises.define(lambda draw: {options})\ndef task(x):\n    {body}")
    assert complaint in warning


def test_a_teacher_is_warned_of_an_endless_solution(warnings_of, monkeypatch):
    monkeypatch.setattr(time_limit, "SECONDS", 0.3)
    [warning] = warnings_of(f"{DEFINE}def task(x):\n    while True: pass")
    assert "did not end" in warning


def test_sound_exercises_load_in_silence(warnings_of, notebook):
    wrong = "wrong=[lambda x: x.nothing, lambda x: x.reshape(7, 5).sum()]"
    talks = f"@exercises.define(lambda draw: [draw('n m')], {wrong})\ndef total(x):\n    print(x)\n    return x.sum()\n"
    assert warnings_of(talks + SPREAD + CENTRE) == []
    assert is_solved(notebook, "spread", "return np.abs(x - x.mean(axis=1)[:, None]).sum(axis=1)")


@pytest.mark.filterwarnings("ignore:Exercise ")
def test_a_broken_exercise_is_not_blamed_on_the_answer(notebook):
    notebook.run(f"{DEFINE}def task(x):\n    return x.nothing")
    assert "Not yet" not in notebook.run("def task(x):\n    return x\nexercises.check(task)")
    assert str(notebook.error).startswith("The solution of task raised AttributeError")
    assert book.exercises["task"].reason.startswith("the exercise itself is broken")
