"""What the author's names say of an edit. They only tip the ranking."""

from __future__ import annotations

import itertools
import math

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import parameters_by_argument
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.features.terms import Features
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.scope import variables, words
from tfdebug.diagnose.repair.text import Edit, text_of
from tfdebug.diagnose.walks import assigned_name
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size

MOST_NAMESAKES = 24

_SPLITS = {"train", "tr", "training", "val", "valid", "validation", "test", "te"}
_COUNT_ROWS = {"rows", "samples", "examples", "points", "batch", "height"}
_COUNT_COLUMNS = {"cols", "columns", "features", "feats", "inputs", "dim", "classes", "width"}
_SAY_NOTHING = {"n", "num", "size", "dim", "shape", "len", "self", "np", "torch", "tf", "nn"}

Namesakes = tuple[Node, Node, slice]
"""Two variables, and the axes on which their names say that they agree."""


def of_the_namesakes(case: Case, outcome: Outcome) -> Features:
    """`X_train` is as long as `y_train`, and its samples are like those of `X_test`."""
    pairs = _namesakes(case)
    before = sum(not _agree(one.fact, other.fact, axes) for one, other, axes in pairs)
    after = sum(not _agree(outcome.now(one), outcome.now(other), axes) for one, other, axes in pairs)
    return {
        "makes namesakes agree": after < before,
        "makes namesakes differ": after > before,
        "leaves namesakes at odds": math.log1p(after),
    }


@remembered
def _namesakes(case: Case) -> list[Namesakes]:
    named = []
    for name, value in variables(case.node, with_global_data=True):
        split = _SPLITS.intersection(words(name))
        if split and isinstance(value.fact, Tensor):
            named.append((value, split, set(words(name)) - split))
    found = []
    for (one, split, stem), (other, other_split, other_stem) in itertools.combinations(named[:MOST_NAMESAKES], 2):
        if split == other_split:
            found.append((one, other, slice(1)))
        elif stem == other_stem:
            found.append((one, other, slice(1, None)))
    return found


def _agree(one: Fact, other: Fact, axes: slice) -> bool:
    return isinstance(one, Tensor) and isinstance(other, Tensor) and one.shape[axes] == other.shape[axes]


def of_the_parameter(case: Case, edit: Edit) -> Features:
    """An argument that is named like its parameter is where it belongs."""
    node = edit.changes[0].node
    call = case.graph.parent.get(node)
    if not call or len(edit.changes) > 1 or not (is_size(node.fact) or edit.kind in ("other variable", "other entry")):
        return {}
    lost = _telling(text_of(node)) - _telling(edit.changes[0].text)
    return {"name suited its parameter": bool(lost & _telling(parameters_by_argument(call).get(node, "")))}


def of_the_measure(case: Case, edit: Edit) -> Features:
    """`n_rows` is the first size of a table, and `n_cols` is not."""
    measure = case.graph.parent.get(edit.changes[0].node)
    if edit.kind not in ("other entry of a shape", "other axis") or not measure or not is_size(measure.fact):
        return {}
    name = set(words(assigned_name(measure) or ""))
    for_the_first = bool(name & _COUNT_ROWS) - bool(name & _COUNT_COLUMNS)
    to_the_first = (edit.changes[0].text == "0") - (text_of(edit.changes[0].node) == "0")
    return {"measures what its name says": for_the_first * to_the_first}


def _telling(code: str) -> set[str]:
    return {word.removesuffix("s") for word in words(code) if word.isalpha() and word not in _SAY_NOTHING}
