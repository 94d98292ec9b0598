"""The options for grading a class, and the checks on options' values."""

from __future__ import annotations

import argparse
import math
from dataclasses import dataclass
from pathlib import Path

from tfdebug.cli.program import MODULE_PREFIX


@dataclass(frozen=True)
class Grading:
    exercises: Path | None
    gradebook: Path | None
    jobs: int
    cell_seconds: float


def add_grading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("grading a class")
    group.add_argument(
        "--exercises", type=_exercises, metavar="FILE", help="mark every file by the exercises in this .py file"
    )
    group.add_argument("--csv", type=_gradebook, metavar="FILE", help="also write the marks for a spreadsheet")
    group.add_argument(
        "-j", "--jobs", type=_jobs, default=1, metavar="N", help="how many files to check at once (default: 1)"
    )
    group.add_argument(
        "--cell-timeout",
        type=seconds,
        default=math.inf,
        metavar="SECONDS",
        help="interrupt a notebook's cell after this long, and go on with the next",
    )


def grading_of(given: argparse.Namespace) -> Grading:
    return Grading(given.exercises, given.csv, given.jobs, given.cell_timeout)


def seconds(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not number > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return number


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _exercises(text: str) -> Path:
    path = Path(text)
    if path.suffix != ".py":
        raise argparse.ArgumentTypeError(f"{text!r} is not a .py file. Name the exercises first: --exercises week1.py")
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text!r}")
    return path


def module(text: str) -> str:
    if not all(part.replace("-", "_").isidentifier() for part in text.split(".")):
        raise argparse.ArgumentTypeError(f"{text!r} is not a module's name, such as package.train")
    return MODULE_PREFIX + text


def page(text: str) -> Path:
    return _output(text, "page", "--html report.html")


def _gradebook(text: str) -> Path:
    return _output(text, "gradebook", "--csv marks.csv")


def _output(text: str, what: str, example: str) -> Path:
    """Refuses now what would otherwise fail, or do harm, after every file has run."""
    path = Path(text)
    if path.suffix.lower() in (".py", ".ipynb"):
        raise argparse.ArgumentTypeError(f"the {what} would overwrite {text!r}. Name the {what} first: {example}")
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is a folder")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    return path
