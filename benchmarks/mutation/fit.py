"""Fits the weights by which edits and lines are ranked, and writes them to tfdebug/diagnose/repair/weights.json.

python -m benchmarks.mutation.fit                        collect the examples, fit, and validate
python -m benchmarks.mutation.fit --examples FILE        keep the examples there, and reuse them if they are there

To collect the examples also writes usage.json and phrasing.json, beside the weights.

Each model is a softmax over a notebook's options, with one more for "none of them". It is validated on programs that
were left out, a fifth at a time.
"""

import argparse
import json
import multiprocessing
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

from benchmarks.mutation import phrasing, usage
from benchmarks.mutation.examples import example_of, slips
from benchmarks.mutation.running import Json, preload
from benchmarks.mutation.tables import write_tables
from tfdebug.diagnose.origins import of_the_edits_on_a_line
from tfdebug.diagnose.repair import cost
from tfdebug.diagnose.repair.below import BELOW
from tfdebug.diagnose.repair.cost import NONE_IS_RIGHT

WEIGHTS = Path(cost.__file__).with_name("weights.json")
FOLDS = 5
SHRINKAGE = 0.3
SHRINKAGE_OF_KINDS = 1.2
"""The mutants have few kinds of slip, and people make many. So no kind of edit may fall far behind the others."""
SHRINKAGE_OF_PRIORS = 1.0
PRIORS = {
    "bears out a comment": 1.5,
    "belies a comment": -2.0,
    "its first value is never used": 3.0,
    "measures what its name says": 1.5,
    "counts more classes than there are": -2.5,
    "gives a layer all samples as one": -2.5,
    "is a summary of it": -2.0,
    "is what it describes": 2.5,
    "size starts a count": -1.0,
    "is reordered later": -1.5,
    "is the known way out": 4.0,
    "leaves a sequence one step": -1.0,
    "passes over the known way": -1.5,
    "rarer layer": -1.5,
    "shares the first argument": 1.0,
    "is the other operand": -3.0,
    "size leaves class 0 unused": -2.0,
    "step is the trained model's": -2.0,
    "reads what a loop left over": -1.5,
    "goes round a model": -2.5,
    "is the known way out, and fails later": -2.0,
    "wraps what is looped over": -1.5,
    "step was just taken": -1.5,
    "is this turn's part of it": 1.5,
    "is unnamed": 2.0,
    "masks along the last axis": 1.5,
    "kind: remove a copy": 2.0,
}
"""Few examples show these, and their sign is plain. Their weights shrink towards these, and the rest towards 0."""

Weights = dict[str, float]


def collect(jobs: int) -> list[Json]:
    every = list(slips())
    preload(slip.meant for slip in every)
    notebooks = {slip.group: slip.meant for slip in every}
    write_tables(phrasing.PHRASING, phrasing.counted(notebooks.values()))
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        uses = dict(zip(notebooks, pool.map(usage.uses_in, notebooks.values()), strict=True))
        usage.store(usage.counted(uses.values()))
        examples = pool.map(example_of, every, [uses[slip.group] for slip in every], chunksize=4)
        return [example for example in examples if example]


def shrinkage_of(feature: str) -> float:
    if feature in PRIORS:
        return SHRINKAGE_OF_PRIORS
    return SHRINKAGE_OF_KINDS if feature.startswith("kind:") else SHRINKAGE


def fit(choices: list[list[Json]], counts: list[float]) -> Weights:
    """Each choice is a list of options, with their `features` and whether each is `right`. `counts` weighs it."""
    rows, right, starts = [], [], []
    for options in choices:
        starts.append(len(rows))
        rows += [*(option["features"] for option in options), {NONE_IS_RIGHT: 1.0}]
        right += [*(option["right"] for option in options), not any(option["right"] for option in options)]
    columns = DictVectorizer()
    table = columns.fit_transform(rows)
    names, is_right = columns.feature_names_, np.array(right)
    owner = np.repeat(np.arange(len(starts)), np.diff([*starts, len(rows)]))
    row_counts = np.array(counts)[owner]
    shrinkage = np.array([shrinkage_of(name) for name in names])
    priors = np.array([PRIORS.get(name, 0.0) for name in names])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        shares = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        total, of_right = np.add.reduceat(shares, starts), np.add.reduceat(shares * is_right, starts)
        gradient = table.T @ (row_counts * (shares / total[owner] - shares * is_right / of_right[owner]))
        shifts = weights - priors
        return np.log(total / of_right) @ counts + shrinkage @ shifts**2, gradient + 2 * shrinkage * shifts

    best = minimize(loss_and_gradient, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    rounded = {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}
    return {name: weight for name, weight in rounded.items() if weight}


def chances(weights: Weights, options: list[Json]) -> list[float]:
    return cost.softmax(weights, [option["features"] for option in options])


def lines_given(weights: Weights, example: Json) -> list[Json]:
    """The example's lines, with the chances that these weights give the edits on each."""
    lines = []
    pairs = list(zip(example["edits"], chances(weights, example["edits"]), strict=True))
    for line in example["lines"]:
        chance = sum(chance for edit, chance in pairs if list(edit["place"]) == list(line["place"]))
        lines.append(line | {"features": line["features"] | of_the_edits_on_a_line(chance)})
    return lines


def by_effect(options: list[Json]) -> list[Json]:
    """With each edit counted as right that does the same as one that gives the author's numbers."""
    right = {option["effect"] for option in options if option["right"] or option["restores"]}
    return [option | {"right": option["effect"] in right} for option in options]


def without_a_file(example: Json) -> Json:
    """As it is where the front end does not tell of the notebook's file."""
    edits = []
    for edit in example["edits"]:
        features = {name: value for name, value in edit["features"].items() if not name.startswith(BELOW)}
        edits.append(edit | {"features": features})
    return example | {"edits": edits}


def fit_both(saved: list[Json]) -> dict[str, Weights]:
    """An example counts half for the author's own edit, which finds the line, and half for its effect."""
    examples = [example | {"weight": example["weight"] / 2} for example in [*saved, *map(without_a_file, saved)]]
    counts = [example["weight"] for example in examples]
    choices = [example["edits"] for example in examples]
    effects = [by_effect(options) for options in choices]
    edits = fit([*choices, *effects], [count / 2 for count in counts] * 2)
    edits |= {name: prior for name, prior in PRIORS.items() if name not in edits}
    return {"edits": edits, "lines": fit([lines_given(edits, example) for example in examples], counts)}


def is_first_right(weights: Weights, options: list[Json]) -> bool:
    return bool(options) and bool(options[int(np.argmax(chances(weights, options)))]["right"])


def validate(examples: list[Json]) -> str:
    edits = lines = 0
    for fold in range(FOLDS):
        left_out = [e for e in examples if zlib.crc32(e["group"].encode()) % FOLDS == fold]
        weights = fit_both([e for e in examples if zlib.crc32(e["group"].encode()) % FOLDS != fold])
        for example in left_out:
            edits += is_first_right(weights["edits"], example["edits"])
            lines += is_first_right(weights["lines"], lines_given(weights["edits"], example))
    found = sum(any(edit["right"] for edit in example["edits"]) for example in examples)
    count = len(examples)
    return (
        f"{count} slips with a card. The right edit is among those found for {found / count:.0%}.\n"
        f"On programs left out, it comes first for {edits / count:.0%}, and the slip's line for {lines / count:.0%}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--examples", type=Path, metavar="FILE")
    parser.add_argument("--jobs", type=int, default=2, metavar="N")
    arguments = parser.parse_args()
    if arguments.examples and arguments.examples.exists():
        examples = json.loads(arguments.examples.read_text())
    else:
        examples = collect(arguments.jobs)
        if arguments.examples:
            arguments.examples.write_text(json.dumps(examples))
    WEIGHTS.write_text(json.dumps(fit_both(examples), indent=1) + "\n")
    print(validate(examples))


if __name__ == "__main__":
    main()
