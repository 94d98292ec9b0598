"""A mutant is a notebook with one slip. Finds all of a notebook's mutants, and draws samples of them."""

import difflib
import json
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.mutation import (
    belief_slips,
    confusion_slips,
    habit_slips,
    haste_slips,
    held_out_slips,
    learner_slips,
    more_slips,
    random_slips,
    structure_slips,
)
from benchmarks.mutation.notebooks import Place, edited_places
from tfdebug.mutation import slips
from tfdebug.mutation.edits import Edit
from tfdebug.mutation.sites import Notebook

GROUPS = {
    "basic": slips.BASIC,
    "further": slips.FURTHER,
    "more": more_slips.MORE,
    "settings": more_slips.SETTINGS,
    "structure": structure_slips.STRUCTURE,
    "habits": habit_slips.HABITS,
    "beliefs": belief_slips.BELIEFS,
    "confusions": confusion_slips.CONFUSIONS,
    "learners": learner_slips.LEARNERS,
    "haste": haste_slips.HASTE,
    "random": random_slips.RANDOM,
    "held-out": held_out_slips.HELD_OUT,
}
DEFAULT_KINDS = ("basic", "further")
BUGS_ONLY_WHEN_THEY_RAISE = (
    slips.BUGS_ONLY_WHEN_THEY_RAISE
    | more_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | structure_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | habit_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | belief_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | confusion_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | learner_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | haste_slips.BUGS_ONLY_WHEN_THEY_RAISE
    | set(random_slips.RANDOM)
    | held_out_slips.BUGS_ONLY_WHEN_THEY_RAISE
)


@dataclass(frozen=True)
class Mutant:
    id: str
    kind: str
    original: list[str]
    cell: int
    edit: Edit

    @property
    def cells(self) -> list[str]:
        cells = list(self.original)
        cells[self.cell - 1] = self.edit.apply(cells[self.cell - 1])
        return cells

    @property
    def places(self) -> list[Place]:
        """Where the slip is."""
        return [(self.cell, line) for line in self.edit.lines]

    @property
    def diff(self) -> str:
        before, after = self.original[self.cell - 1], self.cells[self.cell - 1]
        changes = difflib.ndiff(before.splitlines(), after.splitlines())
        return "\n".join(line for line in changes if line[0] in "+-")


def kinds_named(names: Iterable[str]) -> dict[str, slips.Kind]:
    """Each name is a kind of slip, or a group of kinds."""
    every_kind = {name: kind for group in GROUPS.values() for name, kind in group.items()}
    kinds = {}
    for name in names:
        if name in GROUPS:
            kinds.update(GROUPS[name])
        elif name in every_kind:
            kinds[name] = every_kind[name]
        else:
            raise ValueError(f"no kind of slip, or group of kinds, is called {name!r}")
    return kinds


def all_mutants(program: str, cells: list[str], kinds: Iterable[str] = DEFAULT_KINDS) -> list[Mutant]:
    notebook = Notebook(cells)
    mutants = []
    taken: Counter[str] = Counter()
    for kind, edits_at in sorted(kinds_named(kinds).items()):
        for site in notebook.sites:
            for edit in edits_at(site):
                if edit.apply(cells[site.cell - 1]) == cells[site.cell - 1]:
                    continue
                name = f"{program}:{kind}:{site.cell}.{edit.start[0]}.{edit.end[1]}"
                taken[name] += 1
                suffix = f"-{taken[name]}" if taken[name] > 1 else ""
                mutants.append(Mutant(name + suffix, kind, cells, site.cell, edit))
    return mutants


def written_mutants(folder: Path, program: str, cells: list[str]) -> list[Mutant]:
    """Those in the folder's `slips.json`, where each slip is a piece of the notebook and what stands in its place."""
    file = folder / "slips.json"
    written = json.loads(file.read_text()).get(program, []) if file.exists() else []
    return [
        _of_one_cell(
            f"{program}:written:{number}", cells, [cell.replace(slip["meant"], slip["slip"]) for cell in cells]
        )
        for number, slip in enumerate(written)
    ]


def broken_notebooks(file: Path) -> list[Mutant]:
    """Each case in the file has the `cells` of a notebook with one `slip`, and what was `meant` in its place."""
    mutants = []
    for case in json.loads(file.read_text()):
        meant = [cell.replace(case["slip"], case["meant"]) for cell in case["cells"]]
        mutants.append(_of_one_cell(case["id"], meant, case["cells"]))
    return mutants


def _of_one_cell(name: str, meant: list[str], broken: list[str]) -> Mutant:
    places = edited_places(broken, meant)
    cell = places[0][0]
    lines = meant[cell - 1].encode().split(b"\n")
    whole = Edit((1, 0), (len(lines), len(lines[-1])), broken[cell - 1], tuple(line for _, line in places))
    return Mutant(name, "written", meant, cell, whole)


def sample(mutants: list[Mutant], size: int, seed: str) -> list[Mutant]:
    """The kinds take turns, so that those with many sites do not crowd out the others."""
    shuffled = list(mutants)
    random.Random(seed).shuffle(shuffled)
    drawn: Counter[str] = Counter()
    turns = {}
    for mutant in shuffled:
        drawn[mutant.kind] += 1
        turns[mutant.id] = drawn[mutant.kind]
    return sorted(shuffled, key=lambda mutant: turns[mutant.id])[:size]
