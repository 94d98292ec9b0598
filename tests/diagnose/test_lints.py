"""The bugs that raise nothing: each lint's own two examples, and the notebooks in tests/cases/silent.json."""

import json
from pathlib import Path

import pytest

from tfdebug.diagnose.lints import LINTS

CASES = json.loads((Path(__file__).parents[1] / "cases" / "silent.json").read_text())

each_lint = pytest.mark.parametrize("lint", LINTS, ids=lambda lint: lint.__name__.rpartition(".")[2])


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case["id"] for case in cases])


def findings_of(notebook, cells):
    """Each with the number of the cell that it is shown under."""
    notebook.clear()
    notebook.shell.run_line_magic("tfcheck", "on")
    found = []
    for number, cell in enumerate(cells, 1):
        ran = notebook.run(cell)
        assert ran.error is None, repr(ran.error)
        found += [(number, finding) for finding in ran.report.findings]
    return found


@each_lint
def test_a_lint_warns_of_its_broken_example(notebook, lint, monkeypatch):
    monkeypatch.setattr("tfdebug.diagnose.lints.watcher.LINTS", [lint])
    assert notebook.check(lint.BROKEN).finding.severity == "warning"


@each_lint
def test_no_lint_warns_of_a_lookalike(notebook, lint):
    ran = notebook.check(lint.LOOKALIKE)
    assert (ran.error, ran.report.findings) == (None, [])


@each([case for case in CASES if "slip" not in case])
def test_a_correct_notebook_is_quiet(notebook, case):
    assert [finding.summary for _, finding in findings_of(notebook, case["cells"])] == []


@each([case for case in CASES if "slip" in case])
def test_a_slip_is_found_and_its_fix_gives_the_numbers_that_were_meant(notebook, case):
    cells = case["cells"]
    assert findings_of(notebook, [cell.replace(case["slip"], case["meant"]) for cell in cells]) == []
    meant = notebook.run("__import__('numpy').asarray(getattr(result, 'detach', lambda: result)())").result

    ((_, finding),) = findings_of(notebook, cells)
    assert finding.kind == case["kind"]
    assert any(case["slip"] in origin.source for origin in finding.origins)
    assert bool(finding.fixes) == case.get("has_a_fix", True)
    for fix in finding.fixes[:1]:
        mended = dict(enumerate(cells, 1)) | {cell.cell: cell.source for cell in fix.cells}
        assert findings_of(notebook, list(mended.values())) == []
        got = notebook.run("__import__('numpy').asarray(getattr(result, 'detach', lambda: result)())").result
        assert got.squeeze() == pytest.approx(meant.squeeze(), rel=1e-4, abs=1e-6)


def test_no_fix_for_an_accidental_broadcast_makes_more_values(notebook):
    notebook.setup(
        "import torch\nX, model = torch.randn(50, 3), torch.nn.Linear(3, 1)\ny = X @ torch.tensor([1.0, 2, 3])"
    )
    ran = notebook.check("loss = ((model(X) - y) ** 2).mean()")
    assert "model(X).squeeze(1)" in ran.finding.fixes[0].cell and "use `*`" not in " ".join(ran.finding.advice)
