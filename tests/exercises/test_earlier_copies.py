"""Copies of the course that students and teachers already have."""

import ast
import re
import runpy
from pathlib import Path

import nbformat
import pytest

from tests.cli.command import check, findings
from tfdebug import exercises

EARLIER = Path(__file__).with_name("earlier_course")
LESSONS = range(1, 10)


def exercise_file(lesson):
    [path] = EARLIER.glob(f"lesson_{lesson}_*.py")
    return path


def solutions_of(lesson):
    solutions = {}
    for statement in ast.parse(exercise_file(lesson).read_text()).body:
        if isinstance(statement, ast.FunctionDef) and statement.decorator_list:
            statement.decorator_list = []
            solutions[statement.name] = ast.unparse(statement)
    return solutions


def solved_copy(lesson):
    [path] = EARLIER.glob(f"0{lesson}_*.ipynb")
    notebook, solutions = nbformat.read(path, as_version=4), solutions_of(lesson)
    for cell in notebook.cells:
        if match := re.search(r"exercises\.check\((\w+)\)", cell.source):
            cell.source = f"{solutions[match[1]]}\n\n\n{match[0]}"
    return notebook


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_solved_copy_gets_full_marks_and_no_finding(tmp_path, lesson):
    process, results = check(tmp_path, {"ada.ipynb": nbformat.writes(solved_copy(lesson))})
    result = results["ada.ipynb"]
    assert result["exercises"]["results"] == [
        {"name": name, "solved": True, "reason": None} for name in solutions_of(lesson)
    ]
    assert (findings(result), result["failures"], process.returncode) == ([], [], 0)


def test_a_students_own_silent_bug_in_a_copy_is_still_found(tmp_path):
    notebook = solved_copy(2)
    notebook.cells.append(nbformat.v4.new_code_cell("error = ((np.zeros((6, 1)) - np.ones(6)) ** 2).mean()"))
    _, results = check(tmp_path, {"ada.ipynb": nbformat.writes(notebook)})
    assert [report["cell"] for report in results["ada.ipynb"]["reports"] if report["findings"]] == [len(notebook.cells)]


@pytest.mark.filterwarnings("error:Exercise ")
@pytest.mark.parametrize("lesson", LESSONS)
def test_a_teachers_file_loads_in_silence_and_grades(no_exercises, lesson):
    namespace = dict(runpy.run_path(str(exercise_file(lesson))))
    for name, source in solutions_of(lesson).items():
        exec(source, namespace)
        exercises.check(namespace[name], raises=True)
    assert exercises.progress().solved == exercises.progress().total == len(solutions_of(lesson))
