"""`tfdebug check`: checks each file, and writes the results."""

from __future__ import annotations

import json
import stat
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tfdebug.cli import output, teachers_file
from tfdebug.cli.gradebook import write_csv
from tfdebug.cli.jobs import in_order
from tfdebug.cli.marks import explain_unchecked
from tfdebug.cli.options import Grading
from tfdebug.cli.program import MODULE_PREFIX
from tfdebug.cli.results import Exercises, Failure, FileResult, Mark, Status
from tfdebug.cli.script import check_script
from tfdebug.cli.time_limit import TimeLimit
from tfdebug.core import limits
from tfdebug.render.document import literal

MEGABYTE = 1_000_000


def check(
    files: Sequence[str],
    arguments: Sequence[str],
    seconds: float,
    *,
    as_json: bool,
    page: Path | None,
    quiet: bool,
    grading: Grading,
) -> Status:
    stderr = subprocess.DEVNULL if quiet else None
    stdout = sys.stderr.fileno() if as_json and not quiet else stderr
    assigned = teachers_file.assign(grading.exercises, seconds) if grading.exercises else []

    def check_one(index: int) -> FileResult:
        if len(files) > 1:
            sys.stderr.write(f"[{index + 1}/{len(files)}] {literal(files[index])}\n")
        result = _check_file(files[index], arguments, seconds, grading.cell_seconds, stdout, stderr)
        if assigned:
            result.assigned = Exercises(0, len(assigned), [Mark(name) for name in assigned])
        explain_unchecked(result, {})
        return result

    results = []
    with closing(in_order(check_one, len(files), grading.jobs)) as checked:
        for result in checked:
            results.append(result)
            if not as_json:
                sys.stdout.write(f"{output.file_text(result)}\n")  # in one piece, which no progress line can split
    if as_json:
        print(json.dumps(output.as_data(results), indent=1))
    elif len(files) > 1:
        print(f"\n{output.total(results)}")
    if page:
        page.write_text(output.page(results), encoding="utf-8")
    if grading.gradebook:
        write_csv(results, grading.gradebook)
    return max(result.status for result in results)


def _check_file(
    file: str, arguments: Sequence[str], seconds: float, cell_seconds: float, stdout: int | None, stderr: int | None
) -> FileResult:
    is_file = not file.startswith(MODULE_PREFIX)
    is_notebook = is_file and file.lower().endswith(".ipynb")
    most_bytes = limits.MOST_NOTEBOOK_BYTES if is_notebook else limits.MOST_SCRIPT_BYTES
    if is_file and (reason := _refusal(Path(file), most_bytes)):
        return FileResult(file, stopped=Failure(f"Cannot be read: {reason}."))
    with tempfile.TemporaryDirectory(prefix="tfdebug-") as folder:
        journal = Path(folder, "journal")
        journal.touch()
        if is_notebook:
            from tfdebug.cli.notebook import check_notebook  # Jupyter is slow to import

            return check_notebook(file, journal, TimeLimit(seconds), cell_seconds)
        return check_script(file, arguments, journal, TimeLimit(seconds), stdout, stderr)


def _refusal(path: Path, most_bytes: int) -> str | None:
    try:
        facts = path.stat()
    except OSError as error:
        return error.strerror
    if stat.S_ISDIR(facts.st_mode):
        return f"it is a folder. Name the files in it, as in {path / '*.ipynb'}"
    if not stat.S_ISREG(facts.st_mode):
        return "it is not a regular file"
    if facts.st_size > most_bytes:
        return f"it has {facts.st_size:,} bytes, and the limit is {most_bytes / MEGABYTE:g} MB"
    return None
