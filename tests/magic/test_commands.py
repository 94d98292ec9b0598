"""The line magic, and the extension's life."""

import pytest
from IPython.core.error import UsageError

BROKEN = "np.concatenate([a, b])"
SILENT = "np.ones((4, 1)) - np.ones(4)"


@pytest.fixture
def notebook(notebook):
    notebook.setup("import numpy as np\na = np.ones((2, 3))\nb = np.ones((2, 4))")
    return notebook


def test_a_failing_cell_gets_its_card_with_no_magic(notebook):
    ran = notebook.run(BROKEN)
    assert not ran.report.traced
    assert [operand.name for operand in ran.finding.operands] == ["a", "b"]
    assert "line 2 of cell [1]" in ran.text
    assert "%%tfcheck" in ran.text


@pytest.mark.parametrize("cell", ["a + 1", SILENT, "{}['key']", "int('x')", "a.no_such_thing", "[1][3]"])
def test_other_cells_get_nothing_and_keep_the_last_report(notebook, cell):
    notebook.run(BROKEN)
    ran = notebook.run(cell)
    assert ran.cards == []
    assert ran.finding.op == "concat"


def test_the_three_modes(notebook):
    notebook.run("%tfcheck on")
    assert notebook.run(SILENT).finding.kind == "silent-broadcast"
    assert notebook.run("a + 1").cards == []
    notebook.run("%tfcheck off")
    assert notebook.run(BROKEN).cards == []
    assert notebook.check(BROKEN).cards
    notebook.run("%tfcheck errors")
    assert notebook.run(SILENT).cards == []
    assert notebook.run(BROKEN).cards


def test_a_statement_is_traced_and_gives_its_value(notebook):
    ran = notebook.run("%tfcheck a @ a.T")
    assert ran.result.shape == (2, 2)
    assert ran.report.steps[-1].results[0].shape == (2, 2)
    notebook.run("%tfcheck c = {'$a': a}['$a'] * 2")
    assert notebook["c"].sum() == 12


def test_a_failing_statement_is_explained_and_fixed_on_its_own_line(notebook):
    ran = notebook.run(f"x = 1\n%tfcheck {BROKEN}")
    assert isinstance(ran.error, ValueError)
    assert (len(ran.cards), ran.finding.at.line) == (1, 2)
    assert ran.finding.fixes[0].cell == "x = 1\n%tfcheck np.concatenate([a, b], axis=1)"


def test_a_statement_sees_local_variables(notebook):
    ran = notebook.run("def f(z):\n    %tfcheck z[:, 0]\nf(a)")
    assert ran.report.steps[0].results[0].shape == (2,)


def test_the_last_report_again(notebook):
    notebook.check(BROKEN)
    assert "Shape flow" in notebook.run("%tfcheck").text


def test_fix_puts_the_cell_in_the_editor_and_does_not_run_it(notebook):
    notebook.check(f"c = {BROKEN}")
    notebook.run("%tfcheck fix")
    assert notebook.shell.rl_next_input == "%%tfcheck\nc = np.concatenate([a, b], axis=1)"
    assert "c" not in notebook.shell.user_ns


@pytest.mark.parametrize(
    ("command", "message"),
    [("fix 7", "only fix 1"), ("fix 0", "only fix 1"), ("hints maybe", "hints on"), ("include nothing_", "nothing_")],
)
def test_a_bad_command_says_what_is_wrong(notebook, command, message):
    notebook.check(BROKEN)
    error = notebook.run(f"%tfcheck {command}").error
    assert isinstance(error, UsageError)
    assert message in str(error)


def test_hints_fold_the_answer_away(notebook):
    notebook.run("%tfcheck hints on")
    assert "axis=1" not in notebook.check(BROKEN).text
    notebook.run("%tfcheck hints off")
    assert "axis=1" in notebook.check(BROKEN).text


def test_loading_twice_reloading_and_unloading_are_clean(notebook):
    shell = notebook.shell

    def hooks():
        transforms = shell.input_transformer_manager.line_transforms
        assert shell.ast_transformers == []
        return len(transforms), len(shell.events.callbacks["post_run_cell"])

    loaded = hooks()
    for cell in ("%load_ext tfdebug", "%reload_ext tfdebug", "%%tfcheck\n%reload_ext tfdebug\nc = a + 1"):
        assert notebook.run(cell).error is None
        assert hooks() == loaded
        assert len(notebook.run(BROKEN).cards) == 1
    notebook.run("%unload_ext tfdebug")
    assert hooks()[0] == loaded[0] - 1
    left = [callback for callbacks in shell.events.callbacks.values() for callback in callbacks]
    assert not any(callback.__module__.startswith("tfdebug") for callback in left)
    assert notebook.run(BROKEN).cards == []
    assert isinstance(notebook.check("pass").error, UsageError)
    assert notebook.run(f"%load_ext tfdebug\n{BROKEN}").finding.at.line == 2


def test_the_ops_own_error_shows_as_a_card_with_the_users_names(notebook):
    ran = notebook.run("import tfdebug\ntfdebug.add_n([a, b])")
    assert [operand.name for operand in ran.finding.operands] == ["a", "b"]
    assert notebook.run("tfdebug.compute_out_shape([(2, 3), (2, 4)], 0)").finding.kind == "dim-mismatch"
