"""The file of exercises that a teacher grades with. It is loaded before a student's first line runs.

`python -P -m tfdebug.cli.teachers_file FILE NAMES` tries it once for the whole class, and writes its exercises' names.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from types import ModuleType

VARIABLE = "TFDEBUG_EXERCISES"
"""Tells each checked file's process the path."""
_A_DAY = 86_400


class UnusableFileError(OSError):
    pass


def assign(path: Path, seconds: float) -> list[str]:
    """Makes it the file for every later check, and gives the names of its exercises. Its warnings go to stderr."""
    path = path.absolute()
    with tempfile.TemporaryDirectory(prefix="tfdebug-") as folder:
        listing = Path(folder, "names.json")
        command = [sys.executable, "-P", "-m", __name__, str(path), str(listing)]
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, timeout=min(seconds, _A_DAY))
        except subprocess.TimeoutExpired:
            raise UnusableFileError(f"the exercises in {path} did not load within {seconds:g} s") from None
        if not listing.exists():
            raise UnusableFileError(f"the exercises in {path} cannot be loaded, so no file was checked")
        names: list[str] = json.loads(listing.read_text(encoding="utf-8"))
    if not names:
        raise UnusableFileError(f"{path} has no exercises: it must call `exercises.define` or `exercises.load`")
    os.environ[VARIABLE] = str(path)
    return names


def load_if_assigned() -> None:
    if path := os.environ.pop(VARIABLE, None):
        _load(Path(path))


def _load(path: Path) -> None:
    from tfdebug.exercises import book, review  # these import IPython, which a plain script can do without

    if path.stem in sys.modules or path.stem in sys.stdlib_module_names:
        raise ImportError(f"{path.name} has the name of a module that Python or tfdebug needs. Rename it.")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader, "the command takes only a .py file"
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    folder = str(path.parent)
    sys.path.insert(0, folder)
    with contextlib.chdir(folder), review.skipped():
        spec.loader.exec_module(module)
    # From here on, the student's own modules come first.
    sys.path.remove(folder)
    sys.path.append(folder)
    # The student imports a copy, so that neither assigning to it nor reloading it reaches the solutions.
    copy = sys.modules[path.stem] = ModuleType(path.stem)
    vars(copy).update(vars(module))
    for exercise in book.exercises.values():
        exercise.is_assigned = True


def _try(path: str, listing: str) -> None:
    from tfdebug.exercises import book, review

    try:
        _load(Path(path))
    except Exception as error:
        lines = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        sys.exit("".join([*traceback.format_list(lines), *traceback.format_exception_only(error)]).rstrip())
    for exercise in book.exercises.values():
        exercise.is_reviewed = False
        review.warn_once(exercise)
    Path(listing).write_text(json.dumps(list(book.exercises)), encoding="utf-8")


if __name__ == "__main__":
    _try(*sys.argv[1:])
