"""The `tfdebug` command."""

from __future__ import annotations

import argparse
import io
import signal
import sys
from pathlib import Path

from tfdebug import __version__
from tfdebug.cli import options
from tfdebug.cli.results import Status

DEFAULT_SECONDS = 600.0
INTERRUPTED = 128 + signal.SIGINT

_CHECK = """\
Run scripts and notebooks traced, and print a card for each shape bug.

This EXECUTES the files, with your permissions: check only code that you would run.
Each file gets its own process, and none is rewritten."""
_STATUSES = """\
exit status:
  0  every file is clean
  1  there are findings
  2  a file could not be read, ran out of time, or failed for another reason"""


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    # As an exception, a request to stop also ends the process of the file being checked.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    words = sys.argv[1:]
    split = words.index("--") if "--" in words and words[0] == "check" else len(words)
    parser, check_parser = _parsers()
    try:
        # Each command is imported here, so that a checked file's process, which imports this package, stays light.
        if words[:1] == ["check"]:
            from tfdebug.cli.check import check

            # Only a parser without subcommands takes options between the files.
            given = check_parser.parse_intermixed_args(words[1:split])
            if not given.files and not given.modules:
                check_parser.error("name at least one FILE, or a module with -m")
            return check(
                [*given.files, *given.modules],
                words[split + 1 :],
                given.timeout,
                as_json=given.json,
                page=given.html,
                quiet=given.quiet,
                grading=options.grading_of(given),
            )
        from tfdebug.cli.tutorials import copy_course

        copy_course(parser.parse_args(words).folder)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        print(f"tfdebug: {error}", file=sys.stderr)
        return Status.FAILED
    return Status.CLEAN


def _parsers() -> tuple[argparse.ArgumentParser, argparse.ArgumentParser]:
    parser = argparse.ArgumentParser(prog="tfdebug", description="Explains tensor shape errors.")
    parser.add_argument("--version", action="version", version=f"tfdebug {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    check = commands.add_parser(
        "check",
        help="execute scripts and notebooks, and explain their shape bugs",
        usage="tfdebug check [OPTION...] [FILE...] [-m MODULE] [-- ARGUMENT...]",
        description=_CHECK,
        epilog=_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    check.add_argument(
        "files", nargs="*", metavar="FILE", help="a notebook (.ipynb) or a script, whose arguments follow --"
    )
    check.add_argument(
        "-m",
        dest="modules",
        action="append",
        default=[],
        type=options.module,
        metavar="MODULE",
        help="a module to run as `python -m` would",
    )
    check.add_argument("--json", action="store_true", help="print the reports as JSON, and nothing else on stdout")
    check.add_argument(
        "--html", type=options.page, metavar="FILE", help="also write the cards as one self-contained page"
    )
    check.add_argument(
        "--timeout",
        type=options.seconds,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help="the time limit for each file (default: %(default)g)",
    )
    check.add_argument("-q", "--quiet", action="store_true", help="hide what the scripts themselves print")
    options.add_grading(check)
    tutorials = commands.add_parser(
        "tutorials", help="copy the course into a folder", description="Copy the course. No file is overwritten."
    )
    tutorials.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    return parser, check
