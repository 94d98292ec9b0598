import re

import numpy as np
import pytest

from tfdebug import exercises, latest
from tfdebug.exercises.compare import difference
from tfdebug.exercises.draw import TRIALS, Draw

TEACHER = """
@exercises.define(lambda draw: [draw("rows cols")], hints=["Which axis?", "Keep it, as <b>size 1</b>."])
def centre(x):
    return x - x.mean(axis=1, keepdims=True)
"""


@pytest.fixture
def answer(notebook):
    notebook.run(TEACHER)

    def run(body, *, header="", options=""):
        return notebook.run(f"{header}def centre(x):\n    {body}\nexercises.check(centre{options})")

    return run


def in_view(html):
    """What can be read before any fold is opened."""
    innermost = re.compile(r"<details( open)?((?:(?!<details).)*?)</details>", flags=re.DOTALL)
    while "<details" in html:
        html = innermost.sub(lambda fold: fold[2] if fold[1] else "", html)
    return html


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return (x.T - x.sum(1) / x.shape[1]).T", "Solved"),
        ("x -= x.mean(1)[:, None]; return x", "Solved"),
        ("return (x - x.mean(1)[:, None])[None]", "has shape (1, 7, 5), but should have (7, 5)"),
        ("return x.mean(1)[:, None]", "would broadcast to the right shape"),
        ("return x - x.mean(1, dtype='float64')[:, None]", "has dtype float64, but should have float32"),
        ("return x - x.mean(1, dtype='float64')[:, None]", "The shape and the values are right."),
        ("return x.astype(int)", "the values differ too"),
        ("return x.astype(str)", "should be a tensor of shape (7, 5)"),
        ("return x - x.mean(0)", "not the right values"),
        ("return x * np.nan", "you have nan"),
        ("return (x - x.mean(1)[:, None])[::-1]", "in the wrong places"),
        ("return x - x.mean(1).reshape(7, 1)", "It passed 1 of 5 inputs"),
        ("x - x.mean(1)[:, None]", "without `return`"),
        ("return x.tolist()", "is of type list, but should be a tensor of shape (7, 5)"),
        ("return y", "On line 2: `return y`\nname 'y' is not defined"),
    ],
)
def test_verdicts(answer, notebook, body, verdict):
    assert verdict in answer(body)
    assert notebook.error is None
    assert exercises.progress().solved == (verdict == "Solved")


@pytest.mark.parametrize("options", ["", ", raises=True"])
@pytest.mark.parametrize(("mode", "header"), [("errors", ""), ("errors", "%%tfcheck\n"), ("on", "")])
@pytest.mark.parametrize(
    "body", ["return x - x.mean(axis=1)[None]", "return x - (x @ x[0].reshape(-1, 1) - x[:, 0]).mean(1)[:, None]"]
)
def test_origins_and_fixes_are_folded_away(answer, notebook, body, mode, header, options):
    notebook.run(f"%tfcheck {mode}")
    text = answer(body, header=header, options=options)
    assert "Hint 1 of" in text
    assert "shapes checked" in notebook.html
    for secret in ("keepdims", "shapes checked", "comes from line", "Look at"):
        assert secret not in text
        assert secret not in in_view(notebook.html)
    assert isinstance(notebook.error, AssertionError) == bool(options)


def test_a_check_that_raises_names_the_fault_and_keeps_no_frames_of_the_answer(answer, notebook):
    answer("return x - x.mean(axis=1)", options=", raises=True")
    assert re.match(r"centre is not solved: .*`x`", str(notebook.error))
    assert notebook.error.__context__ is None


@pytest.mark.parametrize(("header", "line"), [("", 2), ("\n\n", 4), ("%%tfcheck\n", 3)])
def test_lines_are_numbered_as_in_the_editor(answer, header, line):
    assert re.search(rf"  line {line}\n +return x - x.mean", answer("return x - x.mean(axis=1)", header=header))


def test_an_interrupt_is_not_a_wrong_answer(answer, notebook):
    assert "Not yet" not in answer("raise KeyboardInterrupt")
    assert isinstance(notebook.error, KeyboardInterrupt)
    assert "Solved" in answer("return x - x.mean(1)[:, None]")


def test_progress_follows_the_last_check(answer, notebook):
    notebook.run("exercises.load(1)")
    answer("return x - x.mean(1)[:, None]")
    notebook.run("exercises.load(1)")
    assert notebook.run("print(exercises.progress())") == "1 of 2 solved\n✓ centre · ○ add_bonus\n"
    answer("return x")
    assert (exercises.progress().solved, exercises.progress().total) == (0, 2)


def test_hints_come_one_at_a_time(answer, notebook):
    first, second, third = (notebook.run(f"exercises.hint({name})") for name in ("centre", "'centre'", "centre"))
    assert "Which axis?" in first
    assert "size 1" not in first
    assert "size 1" in second
    assert "keepdims" not in second
    assert third == second
    assert "<b>" not in notebook.html


def test_a_teachers_solution_is_shown_without_its_decorator_and_solves_nothing(answer, notebook):
    answer("return x")
    lines = [line.strip() for line in notebook.run("exercises.solution(centre)").split("\n")]
    assert lines == ["def centre(x):", "return x - x.mean(axis=1, keepdims=True)"]
    assert exercises.progress().solved == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def center(x): pass\nexercises.check(center)", "An answer keeps the name of its exercise: centre."),
        ("exercises.check('centre')", "check takes the function itself"),
        ("exercises.hint(3)", "not by a value of type int"),
        ("exercises.load(12)", "lessons 1 to 11"),
        ("exercises.load(2, extra=True)", "Lesson 2 has no extra exercises"),
        ("exercises.define(lambda draw: [], wrong=['x.T'])", "`wrong` must be a list of functions"),
        ("exercises.define(['rows cols'])", "`inputs` must be a function"),
        ("exercises.check(exercises.define(lambda draw: draw('n'))(centre))", "must return a list of arguments"),
        ("exercises.check(exercises.define(lambda draw: [])(centre))", "do not suit its parameters"),
        ("exercises.check(exercises.define(lambda draw: [draw('n+1')])(centre))", "An axis is a name or a whole"),
        ("exercises.check(exercises.define(lambda draw: [draw((2, 3))])(centre))", "the axes as one string"),
        ("exercises.check(exercises.define(lambda draw: [])(lambda: None))", "A solution returns tensors"),
    ],
)
@pytest.mark.filterwarnings("ignore:Exercise ")
def test_misuse_is_named(answer, notebook, code, message):
    notebook.run(code)
    assert message in str(notebook.error)


def test_it_works_in_a_script(no_exercises, capsys):
    def add_bonus(scores, bonus):
        return scores

    with pytest.raises(LookupError, match="No exercise is defined yet"):
        exercises.check(add_bonus)
    exercises.load(1)
    with pytest.raises(AssertionError, match="add_bonus is not solved"):
        exercises.check(add_bonus, raises=True)
    assert capsys.readouterr().out.startswith("Not yet")


def test_sizes_are_odd_unequal_and_differ_between_trials():
    draws = [Draw("name", trial) for trial in range(TRIALS)]
    sizes = np.array([[draw.size(name) for name in "abcdefghijkl"] for draw in draws])
    assert (sizes % 2 == 1).all()
    assert all(len(set(line)) == len(line) for line in (*sizes, *sizes.T))
    assert set(sizes[:, 0] < sizes[:, 1]) == {True, False}


def test_draws_are_seeded_and_read_axes_as_people_write_them():
    plain, typed = Draw("name", 0)("rows cols 3"), Draw("name", 0)(" (rows, cols,3) ")
    assert (plain.shape, plain.dtype) == ((7, 5, 3), np.float32)
    np.testing.assert_array_equal(plain, typed)
    assert set(Draw("name", 0)("500", below="classes")) == set(range(7))


@pytest.mark.parametrize(
    ("given", "expected", "summary"),
    [
        (np.float32([1e-9, 3e-9]), np.float32([1e-9, 2e-9]), "not the right values"),
        (np.float32([1e9, 1, 1, 2]), np.float32([1e9, 1, 1, 1]), "not the right values"),
        (np.float32([1, 1e-8]), np.float32([1, 0]), None),
        (np.float32([-np.inf, np.nan]), np.float32([-np.inf, np.nan]), None),
        (10**9 + 1, 10**9, "is 1000000001, but should be 1000000000"),
        (1.00001, 1.0, "is 1.00001, but should be 1"),
        (np.int64(3), 3, None),
        (3, np.int32(3), None),
        (1 / 3, np.float32(1 / 3), None),
        (np.float32(1 / 3), 1 / 3, None),
        (np.float64(0.5), np.float32(0.5), "has dtype float64, but should have float32"),
        (3.0, np.int64(3), "has dtype float64, but should have int64"),
        (True, 1, "has dtype bool"),
        ((3, 4), (3, 5), "item 1 of your result is 4, but should be 5"),
        ((3,), (3, 5), "has 1 item, but should have 2"),
        (np.ones(2), (1.0, 1.0), "should be a tuple of 2 items"),
    ],
)
def test_comparison(given, expected, summary):
    found = difference(given, expected)
    assert found is None if summary is None else summary in found.summary


def test_a_column_that_the_task_pairs_with_a_row_gets_no_warning(notebook):
    notebook.run("@exercises.define(lambda d: [d('n 1'), d('n')])\ndef gaps(new, old):\n    return abs(new - old)")
    text = notebook.run("def gaps(new, old):\n    return new - old\nexercises.check(gaps)")
    assert "not the right values" in text and "broadcast against" not in text


@pytest.mark.parametrize("solution", ["np.concatenate([a, b])", "np.stack([a, b], axis=1)"])
def test_the_fix_of_one_slip_depends_on_the_shape_that_the_task_wants(notebook, solution):
    notebook.run(f"@exercises.define(lambda d: [d('n'), d('n')])\ndef join(a, b):\n    return {solution}")
    notebook.run("def join(a, b):\n    return np.concatenate([a, b], axis=1)\nexercises.check(join)")
    assert "Solved" in notebook.run(latest.get().findings[0].fixes[0].cell)
