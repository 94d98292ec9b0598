"""The loss catalogue, and PyTorch's dialect of the loss rules. Keras's is tested with its layers."""

import math
import random
from dataclasses import replace

import keras
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from tests.rules.agreement import agree, random_shape
from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import Activation, Tensor
from tfdebug.libraries.base import Op
from tfdebug.libraries.describe import describe
from tfdebug.rules.dialects import Dialect
from tfdebug.rules.losses.apply import apply_loss
from tfdebug.rules.losses.catalog import LOSSES, find_loss


@pytest.mark.parametrize(
    "spelling",
    [
        *["mse", "MSE", " mse ", "mean_squared_error", "meanSquaredError", "Mean Squared Error", "nn.MSELoss()"],
        *[nn.MSELoss, nn.MSELoss(), F.mse_loss],
        *[keras.losses.MeanSquaredError, keras.losses.MeanSquaredError(), keras.losses.mean_squared_error],
    ],
)
def test_every_spelling_finds_the_same_loss(spelling):
    assert find_loss(spelling).name == "mean_squared_error"


def test_no_two_losses_share_a_spelling():
    for loss in LOSSES.values():
        assert {find_loss(loss.spelling(dialect)) for dialect in Dialect} == {loss}


def test_the_catalogue_has_every_loss_of_pytorch():
    assert all(find_loss(getattr(nn, name)) for name in nn.modules.loss.__all__)


def test_an_instance_brings_its_settings():
    assert find_loss(keras.losses.BinaryCrossentropy(from_logits=True)).reads == "logits"
    assert find_loss(nn.CrossEntropyLoss(ignore_index=255)).ignored == 255


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(ShapeError, match="Did you mean `categorical_crossentropy`"):
        find_loss("catagorical_crossentropy")


def test_a_users_own_loss_is_not_guessed_at():
    class MSELoss(nn.MSELoss):
        pass

    assert [find_loss(own) for own in (MSELoss, MSELoss(), lambda a, b: 0, 3)] == [None] * 4


TORCH_LOSSES = """
    mse_loss l1_loss smooth_l1_loss huber_loss binary_cross_entropy binary_cross_entropy_with_logits kl_div
    poisson_nll_loss soft_margin_loss hinge_embedding_loss cross_entropy nll_loss
"""


def torch_row(name):
    return Op(lambda x, y, **options: apply_loss(name, y, x, Dialect.TORCH, **options), reads_values=True)


@pytest.mark.parametrize("name", TORCH_LOSSES.split())
def test_pytorch_agrees(name):
    rng, accepted = random.Random(name), set()
    for _ in range(200):
        shape = random_shape(rng, (1, 2, 2, 3))
        target_shape = rng.choice([shape, shape[:1] + shape[2:], shape[:-1], random_shape(rng, (1, 2, 3))])
        dtype = rng.choice([torch.float32, torch.float32, torch.int64, torch.int64, torch.int32, torch.float64])
        target = torch.full(target_shape, rng.choice([0, 0, 1, 2]), dtype=dtype)
        outcome = agree(torch_row(name), getattr(F, name), torch.full(shape, 0.5), target, reduction="none")
        accepted.add(outcome.accepted)
    assert accepted == {True, False}


def finding_of(name, prediction, target, activation=None, **options):
    x, y = describe(prediction, read_values=True), describe(target, read_values=True)
    try:
        apply_loss(name, y, replace(x, activation=activation), Dialect.TORCH, **{"reduction": "mean", **options})
    except ShapeError as error:
        return error.finding
    return None


SCORES, IDS = torch.tensor([[2.0, -1.0, 0.5], [0.0, 3.0, -2.0]]), torch.tensor([0, 1])


def test_the_floor_of_a_doubled_softmax_is_the_real_one():
    finding = finding_of("cross_entropy", torch.eye(3)[IDS], IDS, Activation("softmax", 1))
    floor = F.cross_entropy(torch.eye(3)[IDS], IDS).item()
    assert finding.notes == [f"No class can get more than {math.exp(-floor):.0%}, and the loss cannot fall below 0.55."]
    assert round(floor, 2) == 0.55


@pytest.mark.parametrize(
    ("name", "prediction", "target", "activation", "kind"),
    [
        ("cross_entropy", SCORES.log_softmax(1), IDS, Activation("log_softmax", 1), None),
        ("cross_entropy", SCORES, torch.tensor([0, -100]), Activation("linear"), None),
        ("nll_loss", SCORES, IDS, Activation("linear"), "activation-mismatch"),
        ("nll_loss", SCORES.softmax(1), IDS, Activation("softmax", 1), "activation-mismatch"),
        ("nll_loss", SCORES.log_softmax(0), IDS, Activation("log_softmax", 0), "activation-mismatch"),
        ("binary_cross_entropy", SCORES, torch.ones(2, 3), None, "activation-mismatch"),
        ("binary_cross_entropy", SCORES.sigmoid(), torch.ones(2, 3), Activation("linear"), None),
        ("BCEWithLogitsLoss", SCORES.sigmoid(), torch.ones(2, 3), Activation("sigmoid"), "activation-mismatch"),
        ("mse_loss", torch.ones(4, 1), torch.ones(4), None, "silent-broadcast"),
        ("mse_loss", torch.ones(4, 1), torch.tensor(1.0), None, None),
        ("mse_loss", torch.ones(1, 3), torch.ones(3), None, None),
    ],
)
def test_what_runs_and_is_wrong(name, prediction, target, activation, kind):
    assert getattr(finding_of(name, prediction, target, activation), "kind", None) == kind


def test_all_pairs_that_are_left_unreduced_are_meant():
    assert finding_of("smooth_l1_loss", torch.ones(2, 5, 1), torch.ones(2, 1, 5), reduction="none") is None


def test_classes_on_the_last_axis_get_the_order_that_fits():
    logits, ids = torch.ones(4, 6, 11), torch.ones(4, 6, dtype=torch.int64)
    order = finding_of("cross_entropy", logits, ids).details["permutation"]
    assert F.cross_entropy(logits.permute(order), ids).shape == ()


def test_class_weights_must_cover_the_classes():
    assert finding_of("cross_entropy", SCORES, IDS, weight=Tensor((2,), "float32")).operands[0].shape == (2,)


def test_labels_that_count_from_one_are_told_so():
    finding = finding_of("cross_entropy", torch.ones(3, 3), torch.as_tensor(np.array([1, 2, 3])))
    assert finding.advice[0] == "If the labels count from 1, subtract 1 from `target`."
