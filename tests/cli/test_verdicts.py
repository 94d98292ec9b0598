"""A file is called clean only if its array code ran, and ran well."""

import json

import pytest

from tests.cli.command import BROKEN, NO_ARRAYS, check, findings, messages, places, tfdebug, write

WORKER = "import threading, numpy as np\ndef work():\n    wide = np.ones(4)\n    return np.ones(3) + wide\n"
JOINED = "for _ in range(3):\n    thread = threading.Thread(target=work)\n    thread.start()\n    thread.join()\n"
LATE = "threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()\n"


def test_a_file_of_tests_is_not_called_clean(tmp_path):
    tests = "import numpy as np\ndef test_join():\n    np.concatenate([np.ones((3, 4)), np.ones((3, 5))])\n"
    files = {"test_a.py": tests, "test_b.py": tests + "x = np.ones(3) * 2", "n.ipynb": ["print(1)"]}
    write(tmp_path, files | {"m.ipynb": ["import numpy as np\nnp.ones(3) * 2"]})
    process = tfdebug(tmp_path, "check", *files, "m.ipynb")
    lines = process.stdout.splitlines()
    assert {f"test_a.py: {NO_ARRAYS}", f"n.ipynb: {NO_ARRAYS}", "m.ipynb: clean"} <= set(lines)
    assert [line.partition(":")[0] for line in lines if "pytest --tfcheck" in line] == ["test_a.py", "test_b.py"]
    assert process.returncode == 0


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    files = {
        "joined.py": WORKER + JOINED,
        "late.py": WORKER + LATE,
        "other.py": WORKER.replace("np.ones(3) + wide", "{}['key']") + JOINED,
        "exits.py": WORKER.replace("return np.ones(3) + wide", "raise SystemExit") + JOINED,
        "both.py": WORKER + JOINED + BROKEN,
        "n.ipynb": ["", WORKER, JOINED, "work = lambda: {}['key']", JOINED],
    }
    return check(tmp_path_factory.mktemp("threads"), files)


@pytest.mark.parametrize("name", ["joined.py", "late.py"])
def test_a_thread_that_dies_of_a_shape_error_gets_one_card(threaded, name):
    process, results = threaded
    assert (places(results[name]), results[name]["status"]) == ([(None, 4, "dim-mismatch")], "findings")
    assert findings(results[name])[0]["at"]["file"] == name
    assert "Exception in thread" in process.stderr


def test_another_death_is_a_failure_and_an_exit_is_none(threaded):
    _, results = threaded
    assert messages(results["other.py"]) == ["A thread died of KeyError: 'key'"]
    assert results["other.py"]["failures"][0]["at"]["line"] == 4
    assert results["exits.py"]["status"] == "clean"


def test_the_scripts_own_report_comes_before_its_threads(threaded):
    assert [line for _, line, _ in places(threaded[1]["both.py"])] == [12, 4]


def test_a_notebooks_thread_is_reported_under_the_cell_that_was_running(threaded):
    result = threaded[1]["n.ipynb"]
    assert places(result) == [(3, 4, "dim-mismatch")] and findings(result)[0]["at"]["cell"] == 2
    assert [(failure["cell"], failure["message"]) for failure in result["failures"]] == [
        (5, "A thread died of KeyError: 'key'")
    ]


def with_cell(cell):
    return {"nbformat": 4, "metadata": {}, "cells": [cell]}


CODE = {"cell_type": "code", "metadata": {}, "source": "1", "outputs": []}
NOT_NOTEBOOKS = {
    "its content should be an object, but is a list": [1],
    "its content should be an object, but is text": "print(1)",
    "its `nbformat` is missing": {},
    "its `cells` should be a list, but is a number": {"nbformat": 4, "cells": 1},
    "its `kernelspec` should be an object, but is text": with_cell(CODE) | {"metadata": {"kernelspec": "python3"}},
    "cell 1 should be an object, but is a number": with_cell(1),
    "the `source` of cell 1 should be text, but is a number": with_cell(CODE | {"source": [1]}),
    "the `tags` of cell 1 should be a list, but is a number": with_cell(CODE | {"metadata": {"tags": 1}}),
    "a part of it is not as notebook format 4 requires": with_cell(CODE | {"outputs": [1]}),
}


def test_what_is_wrong_with_a_notebooks_file_is_said(tmp_path):
    files = {f"{number}.ipynb": json.dumps(content) for number, content in enumerate(NOT_NOTEBOOKS.values())}
    _, results = check(tmp_path, files)
    for reason, result in zip(NOT_NOTEBOOKS, results.values(), strict=True):
        assert messages(result)[0].startswith(f"Cannot be read as a Python notebook: {reason}")
