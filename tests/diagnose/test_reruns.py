"""The NumPy part of the benchmark of notebooks that were edited and run out of order."""

import pytest

from benchmarks import reruns
from benchmarks.shell import Shell

HISTORIES = {history["id"]: history for history in reruns.DATA["histories"] if history["notebook"].startswith("numpy")}
SHORTFALLS = {"edit-21": reruns.NO_FIX}


@pytest.mark.parametrize("name", HISTORIES)
def test_doing_as_the_card_says_gives_the_numbers_of_a_clean_run(notebook, name):
    assert reruns.play(Shell(), HISTORIES[name]) == SHORTFALLS.get(name, reruns.RIGHT)
