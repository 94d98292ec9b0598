"""Slips that look like a well-known one, and are not. The well-known fix would be wrong."""

import json
from pathlib import Path

import pytest

from tests.diagnose.helpers import run_all

CASES = {case["id"]: case for case in json.loads((Path(__file__).parents[1] / "cases/look_alikes.json").read_text())}

WRONG = {
    "argmax-votes": "winner = counts",
    "axes-grid-rows": "ravel",
    "axes-nested": "ravel",
    "axes-title": "ravel",
    "collect-euler": "v_2",
    "collect-nested": "row_sums[j]",
    "collect-range-from-one": "errors[k] =",
    "collect-range-step": "means[n]",
    "columns-lost-measure": "reindex",
    "columns-typo": "reindex",
    "combination-arange": "ix_",
    "combination-last-batch": "ix_",
    "df-quoted-names": "index=",
    "enumerate-one": "enumerate(x)",
    "groups-pie": "transform",
    "groups-scatter": "df.T",
    "groups-summary": "transform",
    "ifexp-len": "where",
    "list-div-concat": "train = np.array",
    "list-repeat-append": "prices = np.array",
    "listragged": "np.array",
    "log2": "np.log(a, 2)",
    "max3": "maximum(a, b, c)",
    "not-cond": "~m",
    "positions-float-ids": "dtype=",
    "positions-float-labels": "range(len",
    "rest-stale-n": "len(small) -",
    "rest-wrong-dataset": "len(test_ds) -",
    "same-part-wrong-var": "= x[missing]",
    "saved-finetune": "Net(10)",
    "saved-rival-two": "Net(128",
    "slide-history": "history[1:]",
    "table-again-columntransformer": "DataFrame",
    "table-again-pca": "DataFrame",
    "unkept-head-labels": "df = df.head()",
    "unkept-mean-check": "scores = scores",
    "unique": "True)[0]",
    "unravel-other": "unravel_index",
    "xor-float": "**",
}
MENDED = {
    "collect-plus": "preds.extend(",
    "groups-bar": "totals.index",
    "saved-rival": "Net(10, 64, 64)",
    "tensor-dataset-train": "torch.as_tensor(X, dtype=torch.float32)",
}


def fixes_for(kernel, name):
    """As one cell, so that what comes after the failure is seen without a saved file."""
    return run_all(kernel, "\n".join(CASES[f"like-{name}"]["cells"])).fixes


def new_lines(fix):
    return "\n".join(line for line in fix.diff if line.startswith("+"))


@pytest.mark.parametrize(("name", "wrong"), WRONG.items(), ids=WRONG)
def test_the_well_known_fix_is_not_the_first(kernel, name, wrong):
    fixes = fixes_for(kernel, name)
    assert not fixes or wrong not in new_lines(fixes[0])


@pytest.mark.parametrize(("name", "right"), MENDED.items(), ids=MENDED)
def test_the_first_fix_is_what_was_meant(kernel, name, right):
    assert right in new_lines(fixes_for(kernel, name)[0])
