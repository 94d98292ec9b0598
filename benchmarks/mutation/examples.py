"""What the weights are fitted on: the edits and lines that the search finds for each slip, and which are right."""

import ast
import json
import random
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.mutation.digests import differing
from benchmarks.mutation.mutants import all_mutants, sample, written_mutants
from benchmarks.mutation.notebooks import PROGRAMS, WRITTEN, Place, edited_places, read_folder
from benchmarks.mutation.phrasing import without
from benchmarks.mutation.running import Json, Mode, play
from benchmarks.mutation.scoring import assigned_on_changed_lines
from tfdebug.core.bindings import reads_in
from tfdebug.diagnose import explanation
from tfdebug.diagnose.origins import rank_origins, suspects
from tfdebug.diagnose.repair import phrasing, usage
from tfdebug.diagnose.repair.fixes import to_fix
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.usage import Usage, Use

CASES = Path(__file__).parents[2] / "tests" / "cases"
SAMPLES = (
    (PROGRAMS, "basic", 14),
    (PROGRAMS, "further", 6),
    (PROGRAMS, "more", 7),
    (WRITTEN, "basic", 5),
    (WRITTEN, "further", 1),
    (WRITTEN, "more", 2),
    (PROGRAMS, "structure", 2),
    (WRITTEN, "structure", 1),
    (PROGRAMS, "settings", 6),
    (WRITTEN, "settings", 1),
    (PROGRAMS, "habits", 3),
    (WRITTEN, "habits", 1),
    (PROGRAMS, "beliefs", 4),
    (WRITTEN, "beliefs", 2),
    (PROGRAMS, "confusions", 4),
    (WRITTEN, "confusions", 2),
    (PROGRAMS, "learners", 5),
    (WRITTEN, "learners", 3),
    (PROGRAMS, "haste", 4),
    (WRITTEN, "haste", 3),
    (PROGRAMS, "random", 14),
    (WRITTEN, "random", 9),
)
"""A folder, a group of kinds, and how many such slips are made in each of its notebooks."""
SHARE_WITH_A_FURTHER_SLIP = 0.3
MOST_EDITS_RUN = 3
MOST_RIVALS_RUN = 3
LIKELY_RIVAL = 0.15
LIKE_REAL_SLIPS = 1.5
"""How many mutants a written slip counts for. People leave steps out more often than the mutants do."""
EVERYDAY_SLIPS = 3.0
"""The same for the slips of `everyday.json`, which were chosen for being common."""
TEXTBOOK_SLIPS = 6.0
"""The same for the slips of `repairs.json`, which are those that every beginner makes."""


@dataclass
class Slip:
    id: str
    group: str
    """Slips of one group are never split between fitting and validation."""
    cells: list[str]
    meant: list[str]
    places: list[Place]
    mode: Mode = "errors"
    weight: float = 1.0
    check: str | None = None
    """Code that passes after any honest fix. It decides where no edit gives the author's numbers."""


def slips() -> Iterator[Slip]:
    """Mutants of the programs, the written slips, and the broken cells that the tests keep."""
    for folder, kinds, each in SAMPLES:
        for name, cells in read_folder(folder).items():
            for mutant in sample(all_mutants(name, cells, [kinds]), each, f"fit {name}"):
                yield Slip(mutant.id, name, mutant.cells, cells, mutant.places)
    for name, cells in read_folder(WRITTEN).items():
        for mutant in written_mutants(WRITTEN, name, cells):
            yield Slip(mutant.id, name, mutant.cells, cells, mutant.places, weight=LIKE_REAL_SLIPS)
    for file in ("bugs", "more_bugs"):
        for case in json.loads((CASES / f"{file}.json").read_text()):
            setup = case.get("setup") or "pass"
            places = [(2, line) for line in case["expect"]["origin_lines"]]
            yield Slip(
                case["id"],
                case["id"],
                [setup, case["code"]],
                [setup, case["fixed_code"]],
                places,
                "on",
                LIKE_REAL_SLIPS,
            )
    for file, weight in (("repairs", TEXTBOOK_SLIPS), ("everyday", EVERYDAY_SLIPS), ("look_alikes", LIKE_REAL_SLIPS)):
        for case in json.loads((CASES / f"{file}.json").read_text()):
            meant = [cell.replace(case["slip"], case["meant"]) for cell in case["cells"]]
            places = edited_places(case["cells"], meant)
            yield Slip(case["id"], case["id"], case["cells"], meant, places, weight=weight)
    for case in json.loads((CASES / "reported.json").read_text()):
        places = [(cell + 1, line) for cell, line in case["origins"]]
        cells, mended = case["cells"], case["mended"]
        yield Slip(case["id"], case["id"], cells, mended, places, weight=LIKE_REAL_SLIPS, check=case["check"])


def example_of(slip: Slip, own_uses: Collection[Use] = ()) -> Json | None:
    """`None` for a slip that gets no card. Its notebook's `own_uses` and phrasing do not count as usual."""
    found: list[Json] = []
    names = Names()

    def watched(case: Any, repairs: Any, first: Any) -> Any:
        if repairs or not first:  # otherwise the card knows the cause, and nothing is ranked
            found.append(_describe(slip, case, names, repairs))
        return rank_origins(case, repairs, first)

    others = Usage(Counter(usage.stored_counts()) - Counter(own_uses))
    others_phrasing = without(phrasing.known_phrasing(), slip.meant)
    with (
        mock.patch.multiple(explanation, rank_origins=watched, Names=lambda: names),
        mock.patch.object(usage, "known_usage", lambda: others),
        mock.patch.object(phrasing, "known_phrasing", lambda: others_phrasing),
    ):
        run = play([*slip.cells, "raise SystemExit"], slip.mode, lambda shell, error: found, _as_saved(slip))
    if run.faults:
        print(f"{slip.id}: {run.faults[0]}", flush=True)
    if not run.callback_result:
        return None
    example: Json = run.callback_result[0]
    _label(slip, example["edits"])
    return example | {"id": slip.id, "group": slip.group, "weight": slip.weight}


def _as_saved(slip: Slip) -> list[str]:
    """Many a notebook has a further slip that has yet to be reached."""
    cells = list(slip.cells)
    if random.Random(slip.id).random() < SHARE_WITH_A_FURTHER_SLIP:
        further = [mutant for mutant in all_mutants(slip.group, slip.meant) if mutant.cell > max(slip.places)[0]]
        for mutant in sample(further, 1, slip.id):
            cells[mutant.cell - 1] = mutant.cells[mutant.cell - 1]
    return cells


def _describe(slip: Slip, case: Any, names: Any, repairs: Any) -> Json:
    edits: list[Json] = []
    effects: dict[object, int] = {}
    for repair in repairs:
        cells = list(slip.cells)
        for repaired in to_fix(case, repair, names, [], []).cells:
            cells[repaired.cell - 1] = repaired.source
        source, line = repair.edits[0].node.place
        effect = effects.setdefault(repair.effect, len(effects))
        place = source.cell, line + source.offset
        known = {"features": repair.features, "chance": repair.probability}
        edits.append(known | {"cells": cells, "place": place, "effect": effect})
    lines = []
    for (source, line), suspect in suspects(case, repairs).items():
        place = source.cell, line + source.offset
        lines.append({"features": suspect.features, "place": place, "right": place in slip.places})
    return {"edits": edits, "lines": lines}


def _feeding_others(cells: list[str]) -> set[str]:
    """The variables that others are computed from. Only for these can the others' numbers vouch."""
    names = set()
    for cell in cells:
        for site in ast.walk(ast.parse(cell)):
            if isinstance(site, ast.Assign | ast.AugAssign | ast.Return):
                names.update(read.id for read in reads_in(site))
    return names


def _label(slip: Slip, edits: list[Json]) -> None:
    """An edit is right if it gives the author's code, or else is on the slip's line and gives the author's numbers.

    Other edits may restore those numbers too. Only the likeliest are run to see.
    """
    meant = [ast.dump(ast.parse(cell)) for cell in slip.meant]
    for edit in edits:
        edit["right"] = edit["restores"] = [ast.dump(ast.parse(cell)) for cell in edit["cells"]] == meant
    numbers = cache(lambda: play(slip.meant, "plain").values)

    def run(edit: Json) -> None:
        after = play([*edit["cells"], slip.check or "pass"], "plain")
        may_differ = assigned_on_changed_lines(slip.meant, edit["cells"]) & _feeding_others(slip.meant)
        edit["passes"] = bool(slip.check) and not after.error
        is_honest = edit["passes"] and "is the known way out" in edit["features"]
        renamed = {name for name in numbers().keys() - after.values.keys() if numbers()[name] in after.values.values()}
        is_the_same = renamed.issuperset(differing(numbers(), after.values, may_differ))
        edit["restores"] = is_honest or (not after.error and is_the_same)

    if not any(edit["right"] for edit in edits):
        on_the_line = [edit for edit in edits if edit["place"] in slip.places][:MOST_EDITS_RUN]
        for edit in on_the_line:
            run(edit)
            if edit["restores"]:
                break
        best = [edit for edit in on_the_line if edit["restores"]] or [e for e in on_the_line if e.get("passes")]
        for edit in best[:1]:
            edit["right"] = edit["restores"] = True
    restoring = {edit["effect"] for edit in edits if edit["restores"]}
    for edit in edits[:MOST_RIVALS_RUN]:
        if edit["effect"] not in restoring and "passes" not in edit and edit["chance"] > LIKELY_RIVAL:
            run(edit)
