"""What pyproject.toml and the Makefile promise. tests/packaging installs the package for real."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import tfdebug

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DEPENDENCIES = [Requirement(line) for line in PROJECT["project"]["dependencies"]]


def needed_on(platform):
    asked = [each for each in DEPENDENCIES if not each.marker or each.marker.evaluate({"sys_platform": platform})]
    return {canonicalize_name(each.name) for each in asked}


def imported_by(files):
    """The distributions that these files import at their top. Elsewhere, an import is of what the user has loaded."""
    modules = set()
    for file in files:
        for statement in ast.parse(file.read_text()).body:
            if isinstance(statement, ast.Import):
                modules.update(alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom):
                modules.add(statement.module)
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"tfdebug"}
    owners = packages_distributions()
    return {canonicalize_name(owners[package][0]) for package in packages}


def library_files():
    """A lesson imports the framework that it teaches, and only pytest loads the plugin."""
    files = ROOT.glob("tfdebug/**/*.py")
    return [file for file in files if "lessons" not in file.parts and not file.name.startswith("pytest_")]


def test_what_is_imported_is_declared():
    assert imported_by(library_files()) - needed_on("linux") == set()


def test_pyodide_is_not_asked_for_what_only_the_command_line_needs():
    in_a_kernel = imported_by(file for file in library_files() if file.parent.name != "cli")
    assert needed_on("emscripten") == in_a_kernel
    assert "psutil" in needed_on("linux") - needed_on("emscripten")


def test_every_public_name_is_there_and_is_offered_for_completion():
    assert [name for name in tfdebug.__all__ if not callable(getattr(tfdebug, name))] == ["losses"]
    listed = subprocess.check_output([sys.executable, "-c", "import tfdebug; print(*dir(tfdebug))"], text=True)
    assert set(tfdebug.__all__) <= set(listed.split())


@pytest.mark.parametrize(("target", "with_frameworks"), [("lab", False), ("course", True)])
def test_only_the_course_installs_the_frameworks_before_the_tour_opens(tmp_path, target, with_frameworks):
    plan = subprocess.check_output(["make", "--dry-run", f"VENV={tmp_path}/new", target], cwd=ROOT, text=True)
    setup, tour, _ = plan.partition("notebooks/01_tour.ipynb")
    assert tour and "pip install --editable" in setup
    assert ("--group frameworks" in setup) == with_frameworks


def test_the_lock_pins_all_that_the_tests_install():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    pins = [Requirement(line) for line in lines]
    assert [pin for pin in pins if pin.url or not re.fullmatch(r"==[\w.]+", str(pin.specifier))] == []
    groups, lab = PROJECT["dependency-groups"], PROJECT["project"]["optional-dependencies"]["lab"]
    for wanted in [*DEPENDENCIES, *map(Requirement, [*lab, *groups["frameworks"], *groups["test"]])]:
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), f"{wanted}: run `make lock`"
