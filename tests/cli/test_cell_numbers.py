import pytest

from tfdebug.cli.cell_numbers import renumbered, without_brackets
from tfdebug.cli.results import Run, append_run, read_runs
from tfdebug.core.report import Finding, Fix, Kind, Location, RepairedCell, Report

POSITIONS = {1: 2, 2: 5, 3: 9}


def report_with(**fields):
    return Report([Finding(Kind.DIM_MISMATCH, "add", "The sizes differ", **fields)])


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("It comes from line 3 of cell [1].", "It comes from line 3 of cell 2."),
        ("Cell [2] ran twice, after cell [1].", "Cell 5 ran twice, after cell 2."),
        ("Run cells [1] and [2] again.", "Run cells 2 and 5 again."),
        ("Run cells [1], [2] and then [3].", "Run cells 2, 5 and then 9."),
        ("Run cells [1] to [3].", "Run cells 2 to 9."),
        ("`cell [1]` in cell [1] has the index [2].", "`cell [1]` in cell 2 has the index [2]."),
    ],
)
def test_sentences_name_cells_by_position(sentence, expected):
    report = report_with(story=[sentence], fixes=[Fix(sentence)])
    report.notes = [sentence]
    changed = renumbered(report, POSITIONS)
    assert [*changed.notes, *changed.findings[0].story, changed.findings[0].fixes[0].title] == [expected] * 3


def test_a_fix_names_cells_by_position_and_comes_back_from_the_journal(tmp_path):
    code = "x = 1  # as in cell [1]"
    at = Location(line=1, in_cell=False, cell=1, source=code)
    edits = [RepairedCell(1, code), RepairedCell(7, code), RepairedCell(3, code)]
    report = report_with(fixes=[Fix("Change it", cell=code, at=at, cells=edits, rerun=[1, 2, 7, 3])])
    append_run(str(tmp_path / "journal"), Run(9, renumbered(report, POSITIONS), None, None))
    [run] = read_runs(tmp_path / "journal")
    [fix] = run.report.to_dict()["findings"][0]["fixes"]
    assert fix["cells"] == [{"cell": 2, "source": code}, {"cell": 9, "source": code}]
    assert (fix["rerun"], fix["at"]["cell"], fix["cell"]) == ([2, 5, 9], 2, code)
    assert report.findings[0].fixes[0].rerun == [1, 2, 7, 3]


def test_a_card_loses_its_brackets_even_where_it_is_wrapped():
    assert without_brackets("x[2] in cell\n  [2], then cells [5] and\n[9]") == "x[2] in cell\n  2, then cells 5 and\n9"
