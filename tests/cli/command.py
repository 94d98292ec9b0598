"""Runs the real command, in a process of its own."""

import json
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

BROKEN = "import numpy as np\nleft = np.zeros((3, 4))\nright = np.ones((3, 5))\nboth = np.concatenate([left, right])\n"
SILENT = "import numpy as np\nguess = np.zeros((6, 1))\ntruth = np.ones(6)\nerror = ((guess - truth) ** 2).mean()\n"
NO_ARRAYS = "no array code ran, as far as tfdebug could see"
COMMAND = [sys.executable, "-m", "tfdebug"]


def tfdebug(folder, *words, **options):
    return subprocess.run([*COMMAND, *words], cwd=folder, capture_output=True, encoding="utf-8", **options)


def write(folder, files):
    """A list is a notebook's cells."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in content]
            content = nbformat.writes(new_notebook(cells=cells))
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def check(folder, files, *words):
    """Writes the files, checks them all, and gives the process and each file's JSON."""
    write(folder, files)
    process = tfdebug(folder, "check", "--json", *files, *words)
    assert process.stdout, process.stderr
    results = {result["file"]: result for result in json.loads(process.stdout)["files"]}
    reports = [report for result in results.values() for report in result["reports"]]
    assert [error for report in reports for error in report["internal_errors"]] == []
    return process, results


def findings(result):
    return [finding for report in result["reports"] for finding in report["findings"]]


def places(result):
    """The cell, line and kind of each finding."""
    return [
        (report["cell"], finding["at"]["line"], finding["kind"])
        for report in result["reports"]
        for finding in report["findings"]
    ]


def messages(result):
    return [failure["message"] for failure in result["failures"]]
