"""The results of a check as text, as JSON data and as a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from html import escape
from typing import Any

from tfdebug.cli.cell_numbers import without_brackets
from tfdebug.cli.gradebook import marks_of, reason_html, tables
from tfdebug.cli.results import Failure, FileResult, Status
from tfdebug.core.report import Finding
from tfdebug.render.document import counted, literal, one_line
from tfdebug.render.html import finding_html
from tfdebug.render.text import finding_text

MESSAGE_LIMIT = 400

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>tfdebug check</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }}
h2 {{ font-size: 115%; margin-top: 2em; border-bottom: 1px solid #8886 }}
h2, p, td {{ overflow-wrap: anywhere }}
nav td {{ padding-right: 2em }}
body:has(.marks) {{ max-width: 90em }}
.marks {{ overflow: auto; max-height: 90vh; margin: 1em 0 }}
.marks table {{ border-collapse: collapse }}
.marks th, .marks td {{ border: 1px solid #8886; padding: 0.25em 0.6em; text-align: left; vertical-align: top }}
.marks thead, .marks tfoot {{ position: sticky; top: 0; bottom: 0; background: Canvas }}
.marks tbody th {{ font-weight: normal; min-width: 10em; overflow-wrap: anywhere }}
.marks small {{ display: block; font-weight: bold }}
.count {{ white-space: nowrap }}
.solved {{ background: #2a23 }}
.missed {{ background: #e532; font-size: 85%; min-width: 11em }}
</style>
<h1>tfdebug check</h1>
<p>{total}</p>
{marks}
<nav><table>
{contents}
</table></nav>
{sections}
</html>
"""


def file_text(result: FileResult) -> str:
    lines = []
    for heading, finding in _entries(result):
        lines += ["", heading, without_brackets(finding_text(finding)), ""] if finding else [heading]
    return "\n".join([*lines, f"{literal(result.file)}: {_verdict(result)}"]).replace("\n\n\n", "\n\n")


def total(results: Sequence[FileResult]) -> str:
    counts = Counter(result.status for result in results)
    words = {Status.CLEAN: "clean", Status.FINDINGS: "with findings", Status.FAILED: "failed"}
    parts = [f"{counts[status]:,} {word}" for status, word in words.items() if counts[status]]
    return f"{counted(len(results), 'file')}: {', '.join(parts)}"


def page(results: Sequence[FileResult]) -> str:
    links, contents, sections = {}, [], []
    for number, result in enumerate(results):
        name, has_marks = escape(literal(result.file)), bool(marks_of(result))
        # Beside marks, "clean" would read as praise.
        verdict = _verdict(result, says_clean=not has_marks)
        links[result.file] = name
        if section := _section(result):
            links[result.file] = f'<a href="#file-{number}">{name}</a>'
            sections += [f'<h2 id="file-{number}">{name}: {verdict}</h2>', *section]
        if not has_marks:
            contents.append(f"<tr><td>{links[result.file]}</td><td>{verdict}</td></tr>")
    return _PAGE.format(
        total=_class_total(results) or total(results),
        marks=tables(results, links),
        contents="\n".join(contents),
        sections="\n".join(sections),
    )


def _class_total(results: Sequence[FileResult]) -> str | None:
    marks = [mark for result in results for mark in marks_of(result).values()]
    if not marks:
        return None
    solved = f"{sum(mark.solved for mark in marks):,} of {counted(len(marks), 'exercise')} solved"
    failed = sum(result.status is Status.FAILED for result in results)
    return f"{counted(len(results), 'file')}: {solved}." + (f" {failed:,} ran into an error." if failed else "")


def _section(result: FileResult) -> list[str]:
    misses = []
    for mark in marks_of(result).values():
        if not mark.solved:
            misses.append(f"<li><code>{escape(literal(mark.name))}</code>: {reason_html(mark, MESSAGE_LIMIT)}</li>")
    parts = [f"<ul>{''.join(misses)}</ul>"] if misses else []
    for heading, finding in _entries(result):
        parts.append(f"<p>{escape(heading)}</p>{without_brackets(finding_html(finding)) if finding else ''}")
    return parts


def as_data(results: Sequence[FileResult]) -> dict[str, Any]:
    files = [
        {
            "file": result.file,
            "status": result.status.name.lower(),
            "exercises": result.exercises and asdict(result.exercises),
            "failures": [asdict(failure) for failure in result.failures],
            "reports": [{"cell": cell, **report.to_dict()} for cell, report in result.reports],
        }
        for result in results
    ]
    return {"format": 1, "files": files}


def _entries(result: FileResult) -> Iterator[tuple[str, Finding | None]]:
    """Lines of plain text in the order of the file, some with a card to go under them."""
    for run in result.runs:
        place = _place(result.file, run.cell)
        if report := run.report:
            for finding in report.findings:
                yield f"{place}:", finding
            if report.findings or run.cell is None:
                yield from ((f"{place}: {literal(note)}", None) for note in report.notes)
            for error in report.internal_errors[:1]:
                cause = literal(error.strip().rpartition("\n")[2])
                yield f"{place}: tfdebug itself failed, so it may have missed something: {cause}", None
        if run.failure:
            yield _failure(result.file, run.failure), None
    if result.stopped:
        yield _failure(result.file, result.stopped), None


def _place(file: str, cell: int | None) -> str:
    return literal(file if cell is None else f"{file}, cell {cell}")


def _failure(file: str, failure: Failure) -> str:
    place = _place(file, failure.cell)
    if at := failure.at:
        place = literal(str(at)) if at.file == file else f"{place}, {literal(str(at))}"
    follows = f" (because cell {failure.follows} failed)" if failure.follows else ""
    return f"{place}: {one_line(failure.message, MESSAGE_LIMIT)}{follows}"


def _verdict(result: FileResult, *, says_clean: bool = True) -> str:
    parts = ["failed"] if result.status is Status.FAILED else []
    if result.finding_count:
        parts.append(counted(result.finding_count, "finding"))
    if says_clean and not parts:
        saw_arrays = result.exercises or any(report.steps for _, report in result.reports)
        parts.append("clean" if saw_arrays else "no array code ran, as far as tfdebug could see")
    if exercises := result.exercises:
        parts.append(f"{exercises.solved} of {counted(exercises.total, 'exercise')} solved")
    return ", ".join(parts)
