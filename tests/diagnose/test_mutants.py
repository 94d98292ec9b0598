"""A small seeded run of the mutation benchmark, which fails if the cards get clearly worse."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLOORS = {"card": 0.75, "origin-first": 0.6, "origin-top3": 0.8, "restored": 0.45, "fix-right": 0.7, "fix-runs": 0.8}
ALWAYS = ("unchanged", "quiet", "sound")


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    results = tmp_path_factory.mktemp("mutants") / "results.json"
    options = ["--seed", "1", "--each", "4", "--only", "numpy-", "--json", results]
    subprocess.run([sys.executable, "-m", "benchmarks.mutation", *options], cwd=ROOT, check=True)
    return [result["marks"] for result in json.loads(results.read_text())]


@pytest.mark.parametrize(("mark", "floor"), [*FLOORS.items(), *((mark, 1.0) for mark in ALWAYS)])
def test_a_mark_stays_above_its_floor(marks, mark, floor):
    earned = [result[mark] for result in marks if mark in result]
    assert len(earned) >= 5
    assert sum(earned) / len(earned) >= floor
