"""What the weights are fitted on: the edits and lines that the search finds for each slip, and which are right."""

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.mutation.digests import differing
from benchmarks.mutation.mutants import all_mutants, sample
from benchmarks.mutation.notebooks import PROGRAMS, Place, read_folder
from benchmarks.mutation.running import Json, Mode, play
from benchmarks.mutation.scoring import assigned_on_changed_lines
from tfdebug.diagnose import explanation
from tfdebug.diagnose.origins import suspects
from tfdebug.diagnose.repair.fixes import to_fix

CASES = Path(__file__).parents[2] / "tests" / "cases"
MOST_EDITS_RUN = 3
LIKE_REAL_SLIPS = 3.0
"""How many mutants a picked case counts for. People leave steps out more often than the mutants do."""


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


def slips(each: int) -> Iterator[Slip]:
    """Mutants of the programs, and the hand-picked slips that the tests keep."""
    for name, cells in read_folder(PROGRAMS).items():
        for mutant in sample(all_mutants(name, cells), each, f"fit {name}"):
            yield Slip(mutant.id, name, mutant.cells, cells, mutant.places)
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
    for case in json.loads((CASES / "repairs.json").read_text()):
        meant = [cell.replace(case["slip"], case["meant"]) for cell in case["cells"]]
        places = changed_lines(case["cells"], meant)
        yield Slip(case["id"], case["id"], case["cells"], meant, places, weight=LIKE_REAL_SLIPS)


def changed_lines(before: list[str], after: list[str]) -> list[Place]:
    places = []
    for number, (old, new) in enumerate(zip(before, after, strict=True), 1):
        for tag, first, last, _, _ in SequenceMatcher(None, old.splitlines(), new.splitlines(), False).get_opcodes():
            if tag != "equal":
                places += [(number, line + 1) for line in range(first, max(last, first + 1))]
    return places


def example_of(slip: Slip) -> Json | None:
    """`None` for a slip that gets no card."""
    found: list[Json] = []
    search = explanation.search

    def watched(case: Any, names: Any, given: Any) -> Any:
        repairs = search(case, names, given)
        found.append(_describe(slip, case, names, repairs))
        return repairs

    with mock.patch.object(explanation, "search", watched):
        run = play([*slip.cells, "raise SystemExit"], slip.mode, lambda shell, error: found)
    if run.faults:
        print(f"{slip.id}: {run.faults[0]}", flush=True)
    if not run.callback_result:
        return None
    example: Json = run.callback_result[0]
    _label(slip, example["edits"])
    return example | {"id": slip.id, "group": slip.group, "weight": slip.weight}


def _describe(slip: Slip, case: Any, names: Any, repairs: Any) -> Json:
    edits = []
    for repair in repairs:
        cells = list(slip.cells)
        for repaired in to_fix(case, repair, names, [], []).cells:
            cells[repaired.cell - 1] = repaired.source
        source, line = repair.edits[0].node.place
        edits.append({"features": repair.features, "cells": cells, "place": (source.cell, line + source.offset)})
    lines = []
    for (source, line), suspect in suspects(case, repairs).items():
        place = source.cell, line + source.offset
        lines.append({"features": suspect.features, "place": place, "right": place in slip.places})
    return {"edits": edits, "lines": lines}


def _label(slip: Slip, edits: list[Json]) -> None:
    """An edit is right if it gives the author's code, or is on the slip's line and gives the author's numbers."""
    meant = [ast.dump(ast.parse(cell)) for cell in slip.meant]
    for edit in edits:
        edit["right"] = [ast.dump(ast.parse(cell)) for cell in edit["cells"]] == meant
    on_the_line = [edit for edit in edits if edit["place"] in slip.places]
    if any(edit["right"] for edit in edits) or not on_the_line:
        return
    numbers = play(slip.meant, "plain").values
    for edit in on_the_line[:MOST_EDITS_RUN]:
        after = play(edit["cells"], "plain")
        may_differ = assigned_on_changed_lines(slip.meant, edit["cells"])
        if not after.error and not differing(numbers, after.values, may_differ):
            edit["right"] = True
            return
