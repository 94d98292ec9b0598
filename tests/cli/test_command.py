import os
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.cli.command import BROKEN, tfdebug, write
from tfdebug import __version__

REPOSITORY = Path(__file__).parents[2]
MARKUP = "<img src=x>$a$ \x1b[31m"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_the_version_is_the_projects(tmp_path):
    assert tfdebug(tmp_path, "--version").stdout == f"tfdebug {__version__}\n"


def test_the_help_says_that_files_are_executed(tmp_path):
    assert "EXECUTES the files" in tfdebug(tmp_path, "check", "--help").stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "required: COMMAND"),
        (["check"], "at least one FILE"),
        (["check", "-m", "./a.py"], "not a module's name"),
        (["check", "a.py", "--timeout", "nan"], "not a number of seconds"),
        (["check", "--html", "a.py", "b.py"], "would overwrite 'a.py'"),
        (["check", "a.py", "--html", "nowhere/page.html"], "no folder 'nowhere'"),
        (["tutorials", "a.py"], "'a.py' is not a folder"),
    ],
)
def test_a_wrong_command_is_refused_before_anything_runs(tmp_path, words, complaint):
    script = "open('ran', 'w').close()"
    write(tmp_path, {"a.py": script})
    process = tfdebug(tmp_path, *words)
    assert complaint in process.stderr
    assert (process.returncode, process.stdout) == (2, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == [script]


def test_text_stays_text_in_the_terminal_and_on_the_page(tmp_path):
    files = {f"{MARKUP}.py": f"{BROKEN.rstrip()}; '{MARKUP}'", "raises.py": f"raise OSError({MARKUP!r})"}
    write(tmp_path, files)
    process = tfdebug(tmp_path, "check", *list(files)[:1], "--quiet", "raises.py", "--html", "page.html")
    page, shown = Page(tmp_path / "page.html"), MARKUP.replace("\x1b", r"\x1b")
    for text in (process.stdout, page.text):
        assert f"{shown}.py: 1 finding" in text
        assert f"right]); '{shown}'" in text
        assert f"raises.py, line 1: OSError: {shown}" in text
        assert "2 files: 1 with findings, 1 failed" in text
    assert "\x1b" not in process.stdout + process.stderr + page.text
    assert not page.tags & {"img", "script", "link"}
    assert page.links == ["#file-0", "#file-1"]


def test_a_terminal_without_unicode_still_gets_its_card(tmp_path):
    write(tmp_path, {"a.py": BROKEN.replace("left", "größe")})
    process = tfdebug(tmp_path, "check", "a.py", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert r"`gr\xf6\xdfe` and `right` differ" in process.stdout
    assert process.returncode == 1


def test_tutorials_copies_the_course_and_overwrites_nothing(tmp_path):
    write(tmp_path, {"my course/01_tour.ipynb": "my answers"})
    process = tfdebug(tmp_path, "tutorials", "my course")
    course = {path.name: path.read_bytes() for path in REPOSITORY.glob("notebooks/*.ipynb")}
    copies = {path.name: path.read_bytes() for path in (tmp_path / "my course").iterdir()}
    assert copies == course | {"01_tour.ipynb": b"my answers"}
    assert "kept    my course/01_tour.ipynb" in process.stdout
    assert process.stdout.endswith("jupyter lab 'my course/01_tour.ipynb'\n")
