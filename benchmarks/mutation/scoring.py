"""Gives a notebook and its mutants their marks. The slip's line is the origin, and the original's numbers judge a fix.

unchanged, quiet            the working notebook gives the same numbers with tfdebug, and no finding
sound                       there is no internal error
card                        a cell that raises gets a finding
silent-found                a slip that raises nothing gets a finding that points at it (under `%tfcheck on` only)
origin-first, origin-top3   the first origin, or one of three, is the slip's line or one that a restoring fix edits
restored                    after the first fix, the notebook gives the original's numbers
fix-runs, fix-right         where a fix is offered: it gets past the cell that failed, and it restores
"""

import re
from dataclasses import dataclass

from benchmarks.mutation.digests import differing
from benchmarks.mutation.findings import after_first_fix, origins_of, place_of
from benchmarks.mutation.mutants import BUGS_ONLY_WHEN_THEY_RAISE, Mutant
from benchmarks.mutation.notebooks import edited_places
from benchmarks.mutation.running import LOST, Json, Mode, Run, play

Marks = dict[str, bool]

NOT_ABOUT_SHAPES = {"NameError", "AttributeError", "SyntaxError", "KeyError", "ZeroDivisionError", "MemoryError"}
WRONG_SIGNATURE = re.compile(
    r"missing \d+ required|invalid combination of arguments|unexpected keyword|positional argument"
)
ON_THAT_LINE = "on that line"


@dataclass
class Result:
    id: str
    kind: str
    marks: Marks
    run: Run
    diff: str = ""
    where: str | None = None  # where the mutant fails, seen from the slip
    remark: str = ""  # why there are no marks, where that needs attention


def score_program(
    name: str, cells: list[str], mutants: list[Mutant], mode: Mode, is_saved: bool = True
) -> list[Result]:
    """The working notebook's result, and then those of the mutants that have a bug of shapes."""
    plain = play(cells, "plain")
    if plain.error:
        remark = f"does not run here without tfdebug ({plain.error} {plain.message})"
        return [Result(name, "original", {}, plain, remark=remark)]
    original = play(cells, mode)
    unchanged = not original.error and not differing(plain.values, original.values)
    quiet = not original.findings and not original.faults
    results = [Result(name, "original", {"unchanged": unchanged, "quiet": quiet}, original)]
    if unchanged:
        for mutant in mutants:
            if result := score_mutant(mutant, original, mode, is_saved):
                results.append(result)
    return results


def score_mutant(mutant: Mutant, original: Run, mode: Mode, is_saved: bool = True) -> Result | None:
    """None for a mutant that behaves as the original does, or that fails for another reason than shapes."""
    run = play(mutant.cells, mode, saved=mutant.cells if is_saved else ())
    if run.error == LOST:
        return Result(mutant.id, mutant.kind, {}, run, mutant.diff, remark="its process died or passed a limit")
    known = {(finding["in"], finding["kind"]) for finding in original.findings}
    findings = [finding for finding in run.findings if (finding["in"], finding["kind"]) not in known]
    if fails_over_shapes(run):
        marks = _marks_for_error(mutant, original, run, findings)
        return Result(mutant.id, mutant.kind, marks, run, mutant.diff, _where(mutant, run))
    if run.error or mode != "on" or mutant.kind in BUGS_ONLY_WHEN_THEY_RAISE:
        return None
    if not differing(original.values, run.values):
        return None
    return Result(mutant.id, mutant.kind, _marks_for_silent_bug(mutant, run, findings), run, mutant.diff)


def fails_over_shapes(run: Run) -> bool:
    if run.error is None or run.error == LOST:
        return False
    return run.error not in NOT_ABOUT_SHAPES and not WRONG_SIGNATURE.search(run.message)


def restores(fixed: list[str], after: Run, mutant: Mutant, original: Run) -> bool:
    """Whether `after`, the run of the `fixed` cells, gives the original's numbers."""
    reassigned = assigned_on_changed_lines(mutant.original, fixed)
    return not after.error and not differing(original.values, after.values, reassigned)


def _marks_for_silent_bug(mutant: Mutant, run: Run, findings: list[Json]) -> Marks:
    places = []
    for finding in findings:
        places += [place_of(finding["at"], finding), *origins_of(finding)]
    return {"sound": not run.faults, "silent-found": any(place in mutant.places for place in places)}


def _marks_for_error(mutant: Mutant, original: Run, run: Run, findings: list[Json]) -> Marks:
    errors = [finding for finding in findings if finding["severity"] == "error"]
    origins = origins_of(errors[0]) if errors else []
    fixed = after_first_fix(mutant.cells, errors[0]) if errors else None
    marks = {"sound": not run.faults, "card": bool(errors), "restored": False}
    right_places = mutant.places
    if fixed:
        after = play(fixed, "plain")
        marks["fix-runs"] = not after.error or after.failed_cell > run.failed_cell
        marks["fix-right"] = marks["restored"] = restores(fixed, after, mutant, original)
        if marks["restored"]:
            right_places += edited_places(mutant.cells, fixed)
    marks["origin-first"] = any(origin in right_places for origin in origins[:1])
    marks["origin-top3"] = any(origin in right_places for origin in origins[:3])
    return marks


def _where(mutant: Mutant, run: Run) -> str:
    if run.crashed_at in mutant.places:
        return ON_THAT_LINE
    return "in a later cell" if run.failed_cell > mutant.cell else "on another line"


def assigned_on_changed_lines(before: list[str], after: list[str]) -> set[str]:
    names = set()
    for line in set("\n".join(before).splitlines()) ^ set("\n".join(after).splitlines()):
        if targets := re.match(r"([\w\s,]+)=", line):
            names.update(re.findall(r"\w+", targets[1]))
    return names
