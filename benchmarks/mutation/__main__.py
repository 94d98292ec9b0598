"""Breaks working notebooks one small edit at a time, and scores what tfdebug says. `scoring.py` defines the marks.

python -m benchmarks.mutation                     every program, after `%load_ext tfdebug` alone
python -m benchmarks.mutation --on                the same under `%tfcheck on`, with the bugs that raise nothing
python -m benchmarks.mutation --seed 7 --each 3   other slips, and fewer of them
python -m benchmarks.mutation --only lstm axis    those of the sample whose id holds every word
python -m benchmarks.mutation --kinds basic       only these kinds of slip, or groups of kinds
python -m benchmarks.mutation benchmarks/mutation/written --written      slips that were written out one by one
python -m benchmarks.mutation tests/cases/everyday.json                  notebooks that each have their own slip

The notebooks in benchmarks/mutation/held_out, and `--kinds held-out`, are only for testing: tune nothing on them.
"""

import argparse
import json
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.mutation.mutants import (
    DEFAULT_KINDS,
    GROUPS,
    Mutant,
    all_mutants,
    broken_notebooks,
    kinds_named,
    sample,
    written_mutants,
)
from benchmarks.mutation.notebooks import PROGRAMS, read_folder
from benchmarks.mutation.running import Mode, preload
from benchmarks.mutation.scoring import Result, score_program
from benchmarks.mutation.summary import as_json, complaint, summary

Plan = list[tuple[str, list[str], list[Mutant]]]  # each program's name, its cells, and the mutants to try


def parse_arguments() -> argparse.Namespace:
    kinds = f"groups: {', '.join(GROUPS)}; kinds: {', '.join(kinds_named(GROUPS))}"
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.mutation", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "folder", nargs="?", type=Path, default=PROGRAMS, help="of .ipynb files, or .py with cells. Or a file of cases"
    )
    parser.add_argument("--on", action="store_const", dest="mode", const="on", default="errors", help="trace each cell")
    parser.add_argument("--seed", type=int, default=0, help="draws another sample")
    parser.add_argument("--each", type=int, default=6, metavar="N", help="slips tried in each program")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="keep the ids that hold every word")
    parser.add_argument("--kinds", nargs="+", default=DEFAULT_KINDS, metavar="KIND", help=kinds)
    parser.add_argument("--written", action="store_true", help="the slips in the folder's slips.json, and no others")
    parser.add_argument("--no-file", action="store_true", help="as in Colab, where tfdebug cannot read the cells below")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="programs scored at once")
    parser.add_argument("--show", action="store_true", help="print the card of each mutant that misses a mark")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write each mutant's marks to this file")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or arguments.each < 0:
        parser.error("--jobs must be at least 1, and --each at least 0")
    try:
        kinds_named(arguments.kinds)
    except ValueError as error:
        parser.error(str(error))
    return arguments


def make_plan(arguments: argparse.Namespace) -> Plan:
    if arguments.folder.is_file():
        chosen = [case for case in broken_notebooks(arguments.folder) if all(w in case.id for w in arguments.only)]
        return [(case.id, case.original, [case]) for case in chosen]
    plan = []
    for name, cells in read_folder(arguments.folder).items():
        if arguments.written:
            drawn = written_mutants(arguments.folder, name, cells)
        else:
            drawn = sample(all_mutants(name, cells, arguments.kinds), arguments.each, f"{arguments.seed} {name}")
        chosen = [mutant for mutant in drawn if all(word in mutant.id for word in arguments.only)]
        if chosen or not (arguments.only or arguments.written):
            plan.append((name, cells, chosen))
    return plan


def carry_out(plan: Plan, mode: Mode, is_saved: bool, jobs: int) -> Iterator[Result]:
    preload(cells for _, cells, _ in plan)
    if jobs == 1:
        for program in plan:
            yield from score_program(*program, mode, is_saved)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        for future in [pool.submit(score_program, *program, mode, is_saved) for program in plan]:
            yield from future.result()


def main() -> None:
    arguments = parse_arguments()
    plan = make_plan(arguments)
    if not plan:
        raise SystemExit(f"Nothing to score in {arguments.folder}")
    results = []
    for result in carry_out(plan, arguments.mode, not arguments.no_file, arguments.jobs):
        results.append(result)
        if text := complaint(result, with_card=arguments.show):
            print(text, flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps([as_json(result) for result in results if result.marks], indent=1))
    print(summary(results))


if __name__ == "__main__":
    main()
