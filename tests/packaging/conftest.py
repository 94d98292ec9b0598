"""Clean environments outside the checkout, each with tfdebug installed in another way."""

import json
import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin/python"

    def pip(self, *words):
        return subprocess.check_output([sys.executable, "-m", "pip", "--python", self.python, *words], cwd=self.folder)

    def install(self, *requirements):
        self.pip("install", "--quiet", *requirements)

    def versions(self):
        return {
            package["name"].lower(): package["version"] for package in json.loads(self.pip("list", "--format=json"))
        }

    def tfdebug(self, folder, *words):
        return subprocess.run([self.folder / "bin/tfdebug", *words], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="session", autouse=True)
def nothing_leads_to_the_checkout():
    os.environ.pop("PYTHONPATH", None)


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """The wheel is built from the sdist."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, REPOSITORY], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, dist):
    environment = Environment(tmp_path_factory.mktemp("wheel"))
    environment.install(*dist.glob("*.whl"))
    return environment


@pytest.fixture(scope="session")
def git(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("git"))
    environment.install(f"git+{REPOSITORY.as_uri()}")
    return environment


@pytest.fixture(scope="session")
def oldest(tmp_path_factory, dist):
    """The oldest release of each dependency that we declare, and then tfdebug."""
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    environment = Environment(tmp_path_factory.mktemp("oldest"))
    environment.install(*(requirement.replace(">=", "==") for requirement in declared))
    environment.versions_before = environment.versions()
    environment.install(*dist.glob("*.whl"))
    return environment


@pytest.fixture(params=["wheel", "git", "oldest"])
def installed(request):
    return request.getfixturevalue(request.param)
