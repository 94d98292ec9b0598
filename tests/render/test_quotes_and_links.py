from pathlib import Path

import pytest

from tests.render.samples import Page, skip_connection
from tfdebug.core.report import Fix, Location, Origin, RepairedCell, Report
from tfdebug.render.html import report_html
from tfdebug.render.quotes import without_comments
from tfdebug.render.text import finding_text, report_text
from tfdebug.render.topics import LESSONS

EARLIER = Location(line=3, in_cell=False, cell=2)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("x = f(a)  # why # more", "x = f(a)"),
        ("f(a,  # first", "f(a,"),
        ("b)  # it's last", "b)"),
        ("d['#'] + e[\"a # b\"]", "d['#'] + e[\"a # b\"]"),
        ("colour('#ff…", "colour('#ff…"),
    ],
)
def test_only_a_comment_is_cut(line, code):
    assert without_comments(line) == code


@pytest.mark.parametrize("hints", [False, True])
def test_a_card_quotes_no_comment_and_no_line_more_than_twice(hints):
    at = Origin(line=2, source="y = x @ w  # the answer", reason="it fails")
    fixes = [Fix("edit", True, "", [f"- {at.source}", f"+ y = {new}  # the answer"], at) for new in ("x.T @ w", "w")]
    story = [f"The 3 comes from line 2, `{at.source}`.", "The 4 comes from line 1, `w = f(4)  # the answer`."]
    finding = skip_connection(at=at, origins=[at], fixes=fixes, story=story)
    text = report_text(Report([finding]), unfolded=True, hints=hints)
    assert "the answer" not in text
    assert text.count("y = x @ w") == 1 + hints
    assert "The 3 comes from line 2.\nThe 4 comes from line 1, `w = f(4)`." in text


@pytest.mark.parametrize(
    ("fix", "sentence"),
    [
        (Fix("edit", diff=["- a", "+ b"], rerun=[2, 4]), "Then run cells [2] and [4] again."),
        (Fix("edit", cells=[RepairedCell(1, "")], rerun=[1, 2, 4]), "Then run cells [1], [2] and [4] again."),
        (Fix("out of date", rerun=[2, 4]), "Run cells [2] and [4] again."),
        (Fix("edit", cell="b", diff=["- a", "+ b"], rerun=[4]), None),
    ],
)
def test_a_fix_says_which_cells_to_run_again(fix, sentence):
    lines = finding_text(skip_connection(fixes=[fix])).splitlines()
    assert [line for line in lines if line.endswith("again.")] == ([sentence] if sentence else [])


def test_a_fix_to_an_earlier_cell_has_a_number():
    fix = Fix("edit", diff=["- a", "+ b"], at=EARLIER, cells=[RepairedCell(2, "b")], rerun=[2, 4])
    assert "line 3 of cell [2] · %tfcheck fix\n" in report_text(Report([skip_connection(fixes=[fix])]))


def test_only_lines_of_numbered_cells_are_marked():
    elsewhere = [Location(line=7, in_cell=False, file="net.py"), Location(line=8, in_cell=False)]
    story = [f"From {at}, and `line 9`." for at in (Location(line=5), EARLIER, *elsewhere)]
    html = report_html(Report([skip_connection(story=story, at=None, origins=[], fixes=[])]))
    marked = [each for _, each in Page(html).tags if "data-tfdebug-line" in each]
    assert [(each["data-tfdebug-line"], each["data-tfdebug-cell"]) for each in marked] == [("5", ""), ("3", "2")]


def test_each_lesson_is_a_file_of_the_course():
    for number, lesson in LESSONS.items():
        assert int(lesson.file[:2]) == number
        assert (Path(__file__).parents[2] / "notebooks" / lesson.file).is_file()
