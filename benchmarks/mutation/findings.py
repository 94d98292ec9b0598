"""Reads a finding as a user would: which lines it points at, and what the notebook is after its first fix."""

import re

from benchmarks.mutation.notebooks import Place
from benchmarks.mutation.running import Json

HUNK = re.compile(r"((?:^- .*\n)+)((?:^\+ .*\n)*)", re.MULTILINE)
DIFF_SIGN = re.compile(r"^. ", re.MULTILINE)


def place_of(location: Json, finding: Json) -> Place:
    cell = finding["in"] if location["in_cell"] else location.get("cell") or 0
    return cell, location["line"]


def origins_of(finding: Json) -> list[Place]:
    return [place_of(origin, finding) for origin in finding["origins"]]


def after_first_fix(cells: list[str], finding: Json) -> list[str] | None:
    """A fix says where it goes by `cells`, by `cell`, or else by its diff."""
    if not finding["fixes"]:
        return None
    fix, fixed = finding["fixes"][0], list(cells)
    if fix.get("cells"):
        for edit in fix["cells"]:
            fixed[edit["cell"] - 1] = edit["source"]
        return fixed
    if fix["cell"]:
        fixed[finding["in"] - 1] = fix["cell"]
        return fixed
    likely_cell, _ = place_of(fix["at"] or finding["at"], finding)
    return _after_diff(cells, fix["diff"], likely_cell)


def _after_diff(cells: list[str], diff: list[str], likely_cell: int) -> list[str] | None:
    fixed = list(cells)
    for removed, added in HUNK.findall("\n".join([*diff, ""])):
        old, new = DIFF_SIGN.sub("", removed), DIFF_SIGN.sub("", added)
        for index in [likely_cell - 1, *range(len(fixed))]:
            if old in fixed[index] + "\n":
                fixed[index] = (fixed[index] + "\n").replace(old, new, 1)
                break
        else:
            return None
    return fixed
