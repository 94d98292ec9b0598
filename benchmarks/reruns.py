"""Edits notebooks and runs their cells out of order, does as the cards say, and compares the result with a clean run.

    python -m benchmarks.reruns [WORD...]   # the histories whose id or notebook has one of the words

Each history in reruns.json ends in an error. `meant` is the edit that its page still needs, if any. Cells are named by
their number, and a notebook leaves its result in `res`.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import tfdebug
from benchmarks.shell import Shell
from tfdebug.core.report import Fix
from tfdebug.magic.saved_notebook import PATH_FROM_JUPYTER

os.environ.setdefault("MPLBACKEND", "agg")

DATA = json.loads(Path(__file__).with_name("reruns.json").read_text("utf-8"))
MOST_CARDS = 2
OUTCOMES = RIGHT, NO_FIX, ERROR, WRONG = "right", "no fix", "still an error", "wrong numbers"

_CONDITION = re.compile(r"If cell \[(\d+)\] stands (above|below)")


class Editor:
    """A page of cells with its kernel, as a user works in them."""

    def __init__(self, shell: Shell, cells: list[str], file: Path | None) -> None:
        self.page = {str(number): cell for number, cell in enumerate(cells, 1)}
        self.failed: str | None = None
        self._ipython, self._file = shell.ipython, file
        self._by_count: dict[int, str] = {}
        self.save()

    def save(self) -> None:
        cells = [{"cell_type": "code", "id": name, "source": text} for name, text in self.page.items()]
        if self._file:
            self._file.write_text(json.dumps({"cells": cells}))

    def edit(self, name: str, old: str, new: str) -> None:
        self.page[name] = self.page[name].replace(old, new)

    def insert(self, after: str, name: str, text: str) -> None:
        cells = list(self.page.items())
        cells.insert(list(self.page).index(after) + 1, (name, text))
        self.page = dict(cells)

    def run(self, first: str, last: str | None = None) -> None:
        names = list(self.page)
        self._run_each(names[names.index(first) : names.index(last or first) + 1])

    def _run_each(self, names: list[str]) -> None:
        for name in names:
            self._by_count[self._ipython.execution_count] = name
            succeeded = self._ipython.run_cell(self.page[name], store_history=True, cell_id=name).success
            self.failed = None if succeeded else name
            if self.failed:
                return

    def follow_the_card(self) -> bool:
        """Takes the first fix that applies, and then goes on down the page. Says whether there was one."""
        fixes = [fix for finding in tfdebug.last_report().findings[:1] for fix in finding.fixes]
        fix = next(filter(self._applies, fixes), None)
        if not fix or not fix.rerun:
            return False
        self.page |= {self._by_count[repaired.cell]: repaired.source for repaired in fix.cells}
        again, names = [self._by_count[count] for count in fix.rerun], list(self.page)
        self._run_each(again + names[names.index(again[-1]) + 1 :])
        return True

    def _applies(self, fix: Fix) -> bool:
        if not (condition := _CONDITION.match(fix.title)):
            return True
        names = list(self.page)
        is_above = names.index(self._by_count[int(condition[1])]) < names.index(self.failed or "")
        return is_above == (condition[2] == "above")


def play(shell: Shell, history: dict[str, Any]) -> str:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        file = Path(folder, "page.ipynb")
        with mock.patch.dict(os.environ, {PATH_FROM_JUPYTER: str(file)}):
            shell.restart()
            editor = Editor(shell, DATA["notebooks"][history["notebook"]], file if history["has_file"] else None)
            for action, *arguments in history["steps"]:
                getattr(editor, action)(*arguments)
            if not editor.failed:
                raise SystemExit(f"{history['id']} does not end in an error")
            meant = _clean_result(editor.page, history["meant"])
            for _ in range(MOST_CARDS):
                if editor.failed and not editor.follow_the_card():
                    return NO_FIX
    if editor.failed:
        return ERROR
    result = _numbers(shell.ipython.user_ns["res"])
    return RIGHT if result.shape == meant.shape and np.allclose(result, meant, atol=1e-5) else WRONG


def _clean_result(page: dict[str, str], edit: list[str] | None) -> np.ndarray:
    variables: dict[str, Any] = {}
    for name, text in page.items():
        exec(text.replace(edit[1], edit[2]) if edit and edit[0] == name else text, variables)
    return _numbers(variables["res"])


def _numbers(result: Any) -> np.ndarray:
    return np.asarray(result.detach() if hasattr(result, "detach") else result, dtype=float)


def main() -> None:
    shell, counts = Shell(), Counter[tuple[str, bool]]()
    for history in DATA["histories"]:
        if not sys.argv[1:] or any(word in f"{history['id']} {history['notebook']}" for word in sys.argv[1:]):
            outcome = play(shell, history)
            counts[outcome, history["meant"] is not None] += 1
            if outcome != RIGHT:
                print(f"{history['id']}: {outcome}", flush=True)
    print("| Outcome | Only the order is wrong | The page needs an edit |\n|---|--:|--:|")
    for outcome in OUTCOMES:
        print(f"| {outcome} | {counts[outcome, False]} | {counts[outcome, True]} |")


if __name__ == "__main__":
    main()
