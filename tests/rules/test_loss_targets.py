import json
from pathlib import Path

import numpy as np
import pytest

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Tensor
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.targets import check_outputs

LINES = (Path(__file__).parents[1] / "cases" / "conformance.jsonl").read_text().splitlines()
CASES = [case for case in map(json.loads, LINES) if case["fn"] == "check_loss_and_target_compatibility"]


def verdict(targets, losses, output_shapes, dialect=Dialect.STRICT):
    try:
        check_outputs(targets, losses, [tuple(shape) for shape in output_shapes], dialect)
    except ShapeError as error:
        return error.finding
    return None


def verdict_on(case, dialect):
    args = case["args"]
    targets = [Tensor(tuple(target["shape"]), target["dtype"]) for target in args["targets"]]
    return verdict(targets, args["losses"], args["output_shapes"], dialect)


def labels(values):
    array = np.asarray(values)
    return Tensor(array.shape, array.dtype.name, values=array)


def test_conformance_cases_get_an_expected_kind():
    found = {case["id"]: getattr(verdict_on(case, Dialect.STRICT), "kind", None) for case in CASES}
    assert [case["id"] for case in CASES if found[case["id"]] not in case["expect"].get("error", [None])] == []


def test_the_tfjs_dialect_accepts_what_tensorflow_js_accepts():
    accepted = {case["id"] for case in CASES if verdict_on(case, Dialect.TFJS) is None}
    assert accepted == {c["id"] for c in CASES if c["tfjs"] == "accepts" and c.get("quirk") != "loss-list-lengths"}


def test_a_rejection_gives_both_ways_out():
    finding = verdict([labels([0, 2, 1])], ["categorical_crossentropy"], [(None, 3)], Dialect.KERAS)
    assert finding.advice == [
        "Use `sparse_categorical_crossentropy`, which takes ids.",
        "Or turn the ids into rows with `keras.utils.to_categorical(target, 3)`.",
    ]
    assert [operand.shape for operand in finding.operands] == [(3,), (None, 3)]


def test_real_labels_are_checked_against_the_classes():
    finding = verdict([labels([1, 3, 2])], ["sparse_categorical_crossentropy"], [(None, 3)])
    assert (finding.kind, finding.details["index"], finding.details["size"]) == ("label-out-of-range", 3, 3)


@pytest.mark.parametrize(("output", "fits"), [((None, 5, 7), True), ((None, 7, 5), False)])
def test_pytorch_has_its_classes_on_axis_1(output, fits):
    assert (verdict([Tensor((4, 7), "int64")], ["CrossEntropyLoss"], [output], Dialect.TORCH) is None) == fits


def test_a_users_own_loss_is_not_guessed_at():
    def mean_squared_error(y_true, y_pred):
        raise AssertionError("never called")

    assert verdict([Tensor((4, 1), "float32")], [mean_squared_error], [(None, 3)]) is None
