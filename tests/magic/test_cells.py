"""Cells as people really type them."""

import gc
import json
import weakref

import pytest

import tfdebug

BROKEN = "a = np.ones((2, 3))\nb = np.ones((2, 4))\nnp.concatenate([a, b])\n"


@pytest.fixture
def notebook(notebook):
    notebook.setup("import numpy as np")
    return notebook


def indented(code):
    return "".join(f"    {line}\n" for line in code.splitlines())


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("%%tfcheck\n" + BROKEN, 4),
        ("\n  \n%%tfcheck\n" + BROKEN, 6),
        ("%%tfcheck  \n\n\n" + BROKEN, 6),
        ("%%tfcheck # why?\n" + BROKEN, 4),
        ("  %%tfcheck\n" + indented(BROKEN), 4),
        ("%%tfcheck\n" + indented(BROKEN), 4),
        (("%%tfcheck\n" + BROKEN).replace("\n", "\r\n"), 4),
        ("%%tfcheck\n%time x = 1\n!true\n" + BROKEN, 6),
        ("%%tfcheck\n%%time\n" + BROKEN, 5),
        ("%%tfcheck\n%%capture\n" + BROKEN, 5),
        ("%%tfcheck\nimport asyncio\nawait asyncio.sleep(0)\n" + BROKEN, 6),
        ("%%tfcheck\ngröße = 'é'; " + BROKEN, 4),
        ("%%tfcheck\nif True:\n" + indented(BROKEN).replace("    ", "\t"), 5),
    ],
)
def test_the_finding_is_on_the_editors_line_and_the_fix_keeps_the_layout(notebook, cell, line):
    ran = notebook.run_raw(cell)
    assert ran.report.traced
    assert (ran.finding.at.line, ran.finding.at.in_cell) == (line, True)
    assert [operand.shape for operand in ran.finding.operands] == [(2, 3), (2, 4)]
    assert ran.finding.fixes[0].cell == cell.replace("\r\n", "\n").replace("[a, b])", "[a, b], axis=1)")
    assert len(ran.cards) == 1


def test_a_fix_after_non_ascii_text_keeps_the_comment(notebook):
    ran = notebook.check("é = np.ones((2, 3)); ü = np.concatenate([é, np.ones((2, 4))])  # 結合")
    assert ran.finding.fixes[0].cell.endswith("np.concatenate([é, np.ones((2, 4))], axis=1)  # 結合")


def test_the_last_expression_is_the_result_unless_a_semicolon_follows(notebook):
    assert notebook.check("np.ones(2).sum()").result == 2
    assert notebook.check("np.ones(2).sum();").result is None


@pytest.mark.parametrize("cell", ["x = (", "return 1", "def f():\n  pass\n break"])
def test_a_syntax_error_is_pythons_own(notebook, cell):
    assert isinstance(notebook.check(cell).error, SyntaxError)
    assert notebook.check(BROKEN).finding.kind == "dim-mismatch"


def test_an_interrupt_ends_the_cell_and_leaves_functions_as_written(notebook):
    ran = notebook.check("""
        def f(x):
            y = x + 1
            raise KeyboardInterrupt
        code = f.__code__
        f(np.ones(3))
    """)
    assert isinstance(ran.error, KeyboardInterrupt)
    assert not ran.report.findings
    assert notebook["f"].__code__ is notebook["code"]
    assert "x + 1" in [step.source for step in ran.report.steps]


def test_a_function_with_no_source_is_one_step(notebook):
    ran = notebook.check("exec('def f(x): return x[:2]')\nf(np.ones(3))")
    assert [step.results[0].shape for step in ran.report.steps] == [(3,), (2,)]


def test_timeit_is_left_alone(notebook):
    ran = notebook.check("a = np.ones(3)\n%timeit -n 2 -r 1 a + np.ones((3, 1))")
    assert (ran.error, ran.report.findings, len(ran.report.steps)) == (None, [], 1)


def test_an_empty_cell_has_an_empty_report(notebook):
    ran = notebook.run_raw("%%tfcheck")
    assert (ran.error, ran.report.steps) == (None, [])


def test_arguments_on_the_header_are_refused(notebook):
    assert "takes no arguments" in str(notebook.run_raw("%%tfcheck x = 1\npass").error)


def test_the_report_is_json_and_holds_nothing(notebook):
    ran = notebook.check("class Model:\n  def __call__(self, x): return x @ x\nm = Model()\nx = np.ones((2, 3))\nm(x)")
    assert json.loads(json.dumps(ran.report.to_dict()))["findings"][0]["at"]["line"] == 3
    assert {type(size) for operand in ran.finding.operands for size in operand.shape} == {int}
    report = notebook.check("m = Model()\nx = np.ones((3, 3))\nm(x)\npass").report
    references = [weakref.ref(notebook["m"]), weakref.ref(notebook["x"])]
    notebook.setup("del m, x")
    gc.collect()
    assert report.steps
    assert [reference() for reference in references] == [None, None]


def test_a_fault_of_tfdebugs_own_is_one_warning_and_the_cell_goes_on(notebook, monkeypatch):
    monkeypatch.setattr("tfdebug.infer.evaluator.place", lambda *_: 1 / 0)
    with pytest.warns(RuntimeWarning, match="tfdebug failed") as warned:
        ran = notebook.shell.run_cell("%%tfcheck\nx = np.ones(2) + 1\nx = x * 2")
    assert ran.success
    assert notebook["x"].tolist() == [4, 4]
    assert len(warned) == 1
    assert "ZeroDivisionError" in tfdebug.last_report().internal_errors[0]


def test_past_the_limit_the_trace_stops_and_the_cell_runs_on(notebook, monkeypatch):
    monkeypatch.setattr("tfdebug.capture.recorder.MOST_RECORDED_NODES", 50)
    ran = notebook.check("x = np.zeros(2)\n" + "x = x + 1\n" * 100 + "x + np.ones(3)")
    assert notebook["x"].tolist() == [100, 100]
    assert "Tracing stopped after 50" in ran.text
    assert ran.finding.at.line == 103


def test_a_huge_shape_is_explained_without_being_allocated(notebook):
    ran = notebook.check("big = np.broadcast_to(np.int8(0), (10**9, 10**9))\nbig @ np.ones((3, 3))")
    assert ran.finding.operands[0].shape == (10**9, 10**9)


def test_users_text_stays_text(notebook):
    ran = notebook.check("d = {'<b>$x$\\x1b[31m': np.ones(2)}\nd['<b>$x$\\x1b[31m'] + np.ones(3); '<script>'")
    assert "<script>" not in ran.cards[0]["text/html"]
    assert "&lt;script&gt;" in ran.cards[0]["text/html"]
    assert "\x1b" not in ran.text
