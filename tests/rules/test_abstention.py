"""A row abstains for what it cannot judge, and any other exception is a fault that gets reported."""

import copy
import json
import pickle
import random
import traceback

import einops.layers.torch  # noqa: F401
import flax.linen
import flax.nnx  # noqa: F401
import jax  # noqa: F401
import keras  # noqa: F401
import numpy as np
import pytest
import sklearn.compose
import sklearn.decomposition
import sklearn.ensemble
import sklearn.feature_selection  # noqa: F401
import torch  # noqa: F401

import tfdebug
from tests.rules.nonsense import Nonsense, every_row
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Layer, Tensor
from tfdebug.core.report import Report
from tfdebug.infer.sizes import tensors_in
from tfdebug.libraries import registry
from tfdebug.rules.arrays import matmul

MATRIX = Tensor((2, 3), "float32", "torch")


def assert_well_formed(fact):
    """What one row returns is what the next one is given."""
    for tensor in tensors_in(fact):
        assert all(size is None or (isinstance(size, int) and size >= 0) for size in tensor.shape), "a bad size"
        assert tensor.dtype is None or isinstance(tensor.dtype, str), "a bad dtype"


def faults_of_every_row(seed, calls_a_row):
    """One example for each line that raised, and how many calls got a verdict."""
    rng, faults, verdicts, made = random.Random(seed), {}, 0, {}
    for library, table, name, op in every_row():
        nonsense, receivers = Nonsense(rng, library), made.setdefault(library, [])
        for _ in range(calls_a_row * (4 if table.startswith("layer") else 1)):
            args, kwargs = nonsense.call(table, name, op, receivers)
            try:
                try:
                    result = op.apply(args, kwargs)
                except ShapeError as error:
                    result = json.dumps(error.finding.details)
                assert_well_formed(result)
            except Exception as error:
                last = traceback.extract_tb(error.__traceback__)[-1]
                place = name if last.filename == __file__ else f"{last.filename}:{last.lineno}"
                faults.setdefault(place, (error, name, args, kwargs))
                continue
            verdicts += result is not UNSEEN
            if isinstance(result, Layer):
                receivers.append(result)
    return faults, verdicts


def test_no_row_fails_on_nonsense():
    faults, verdicts = faults_of_every_row(seed=0, calls_a_row=20)
    assert not faults
    assert verdicts > 5 * len(every_row())


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ([MATRIX, 0], {}),
        ([MATRIX, 0, 1], {"unheard_of": 1}),
        ([MATRIX, 0, UNSEEN], {}),
        ([MATRIX, 0], {"dim1": MATRIX}),
        ([0, MATRIX, 1], {}),
    ],
)
def test_a_call_that_does_not_fit_gets_no_verdict(args, kwargs):
    transpose = registry.rows("torch", "functions")["torch.transpose"]
    assert transpose.apply([MATRIX, 0], {"dim1": 1}).shape == (3, 2)
    assert transpose.apply(args, kwargs) is UNSEEN


def product():
    return np.ones((2, 3)) @ np.ones((3, 4))


@pytest.mark.parametrize("fault", [TypeError, AttributeError, ValueError, IndexError, ZeroDivisionError])
def test_a_bug_in_a_rule_is_an_internal_error(monkeypatch, fault):
    def planted(*_):
        raise fault("planted in matmul")

    monkeypatch.setattr(matmul, "require_equal_sizes", planted)
    with pytest.raises(fault):
        registry.rows("torch", "methods")["matmul"].apply([MATRIX, MATRIX], {})
    with pytest.warns(RuntimeWarning, match="tfdebug failed"):
        assert tfdebug.trace(product)().shape == (2, 4)
    assert "planted in matmul" in "".join(tfdebug.last_report().internal_errors)


def test_a_violation_travels_with_its_finding_but_is_no_key_of_the_json():
    with pytest.raises(ShapeError) as caught:
        tfdebug.gather_nd(np.ones((2, 3)), [[0, 5]])
    finding = caught.value.finding
    assert (finding.violation.index, finding.violation.size) == (5, 3)
    assert pickle.loads(pickle.dumps(finding)).violation == copy.deepcopy(finding).violation == finding.violation
    (written,) = Report([finding]).to_dict()["findings"]
    assert "violation" not in written and written["details"]["row"] == [0, 5]
