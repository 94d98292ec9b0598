"""The cells in tests/cases, whose README explains the marks."""

import json
from pathlib import Path

import pytest

from tests.notebook import HEADER

CASES = Path(__file__).parents[1] / "cases"
SHORTFALLS = json.loads((CASES / "shortfalls.json").read_text())


def each(*files):
    cases = [case for name in files for case in json.loads((CASES / f"{name}.json").read_text())]
    return pytest.mark.parametrize("case", cases, ids=[case["id"] for case in cases])


def run(notebook, case, cell):
    notebook.clear()
    notebook.setup(case.get("setup") or "pass")
    ran = notebook.run_raw(cell)
    return ran.error and type(ran.error).__name__, ran.report.findings


def runs_clean_with(fix, notebook, case):
    cells = {1: case.get("setup"), 2: HEADER + case["code"]} | {cell.cell: cell.source for cell in fix.cells}
    return run(notebook, case | {"setup": cells[1]}, cells[2]) == (None, [])


def fits(pattern, shape):
    if pattern is None or shape is None:
        return pattern is shape
    return len(pattern) == len(shape) and all(want in (None, size) for want, size in zip(pattern, shape, strict=True))


def marks(findings, expect, header_lines):
    in_cell = expect.get("cell", "code") == "code"
    places = [(line + header_lines * in_cell, in_cell) for line in (expect["line"], *expect.get("also_lines", []))]
    finding = next((found for found in findings if (found.at.line, found.at.in_cell) in places), None)
    if finding is None:
        return None, {"found": False}
    offending = [o.axes for o in finding.operands if expect["axes"] and fits(expect["shapes"][0], o.shape)]
    origins = [o.in_cell and o.line - header_lines in expect["origin_lines"] for o in finding.origins]
    return finding, {
        "kind": finding.kind in (expect["kind"], *expect.get("also_kinds", [])),
        "explained": all(any(fits(shape, o.shape) for o in finding.operands) for shape in expect["shapes"])
        and (not expect["axes"] or expect["axes"] in map(sorted, offending)),
        "origin-first": any(origins[:1]),
        "origin-top3": any(origins),
    }


@each("bugs", "more_bugs")
def test_a_broken_cell(notebook, case):
    raised, findings = run(notebook, case, HEADER + case["code"])
    assert raised == case["raises"]
    assert len(findings) <= 2
    finding, earned = marks(findings, case["expect"], 1)
    if finding:
        fix = next(iter(finding.fixes), None)
        mends = bool(fix and fix.cells) and runs_clean_with(fix, notebook, case)
        assert mends or not (fix and fix.checked), "a fix that was marked as checked does not run clean"
        earned["fixed"] = mends or not case["expect"].get("fixable", True)
    assert [mark for mark, has in earned.items() if not has] == SHORTFALLS.get(case["id"], [])
    assert run(notebook, case, HEADER + case["fixed_code"]) == (None, [])


RAISING = [case for case in json.loads((CASES / "bugs.json").read_text()) if case["raises"]]


@pytest.mark.parametrize("case", RAISING, ids=[case["id"] for case in RAISING])
def test_a_broken_cell_with_no_magic(notebook, case):
    raised, findings = run(notebook, case, case["code"])
    finding, earned = marks(findings, case["expect"], 0)
    assert raised == case["raises"]
    assert (finding and earned["kind"] and earned["explained"]) is True


@each("correct", "more_correct")
def test_a_correct_cell_is_quiet(notebook, case):
    assert run(notebook, case, HEADER + case["code"]) == (case.get("raises"), [])


@each("unchanged")
def test_a_cell_runs_as_it_would_untraced(notebook, case):
    assert run(notebook, case, HEADER + case["code"])[0] == case["raises"]
    notebook.setup(case["check"])
