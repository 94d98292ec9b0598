import re

import ipywidgets
import numpy as np
import pytest
import torch

from tests.widgets.driving import actions, choose, control, controls, enter, press, said, texts
from tfdebug import widgets


def ways(widget):
    return [button.description for button in controls(widget, ipywidgets.Button)]


def rows(widget, title):
    words = texts(widget)
    cells = " ".join(words[words.index(title) + 2 :])
    return [row.split() for row in re.findall(r"\[\d[^]]*\]((?: [-\d.…]+)+)", cells)[:3]]


def numbers(widget):
    return [float(value) for value in re.search(r"(\S+) as written, (\S+) as meant", said(widget)).groups()]


def test_the_target_is_shown_as_given_and_as_wanted():
    widget = widgets.loss(np.array([1, 2, 0, 0]), (4, 3), "categorical_crossentropy")
    assert said(widget).startswith("Keras rejects this pair. target looks like class ids")
    assert rows(widget, "The target as given") == [["1"], ["2"], ["0"]]
    assert rows(widget, "As this loss wants it") == [["0", "1", "0"], ["0", "0", "1"], ["1", "0", "0"]]


def test_the_hot_column_of_many_classes_stays_in_view():
    widget = widgets.loss([500, 3, 999], (3, 1000), "categorical_crossentropy")
    assert [row.count("1") for row in rows(widget, "As this loss wants it")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            ((32,), (32, 4), "categorical_crossentropy"),
            ["Use sparse_categorical_crossentropy", "Make the target one-hot"],
        ),
        (
            ((32, 4), (32, 4), "sparse_categorical_crossentropy"),
            ["Use categorical_crossentropy", "Turn the target into class ids"],
        ),
        (((32,), (32, 1), "MSELoss"), ["Add axis 1 to the target", "Drop axis 1 of the output"]),
        (((32, 1), (32,), "MSELoss"), ["Drop axis 1 of the target", "Add axis 1 to the output"]),
        (((32, 1), (32, 5), "CrossEntropyLoss"), ["Drop axis 1 of the target"]),
        (((8, 20), (8, 20, 5), "CrossEntropyLoss"), ["Move the classes to axis 1"]),
        ((np.ones(8, "float32"), (8, 5), "CrossEntropyLoss"), ["Convert the target to int64"]),
        ((np.array([0, 6]), (2, 5), "CrossEntropyLoss"), ["Give the output 7 units"]),
        (((32, 1), (32, 3), "mse"), ["Give the output 1 unit"]),
    ],
)
def test_one_click_on_either_way_out_mends_the_pair(arguments, expected):
    assert ways(widgets.loss(*arguments)) == expected
    for way in expected:
        widget = widgets.loss(*arguments)
        press(widget, way)
        assert "accepts this pair. " in said(widget)
        assert ways(widget) == []


def test_the_wrong_number_of_a_broadcast_is_pytorchs():
    target = torch.tensor([1.0, 4.0, 6.0])
    widget = widgets.loss(target, (3, 1), torch.nn.MSELoss())
    with pytest.warns(UserWarning, match="broadcasting"):
        wrong = torch.nn.functional.mse_loss(target[:, None], target)
    assert said(widget).startswith("PyTorch accepts this pair, but it is wrong.")
    assert numbers(widget) == pytest.approx([wrong.item(), 0], abs=1e-3)
    enter(widget, "Framework", "keras")
    assert said(widget).startswith("Keras accepts this pair. ")


def test_the_wrong_number_of_a_second_softmax_is_pytorchs():
    widget = widgets.loss((32,), (32, 10), "CrossEntropyLoss")
    enter(widget, "is", "softmax")
    scores, labels = 4 * torch.eye(10)[:3], torch.arange(3)
    expected = [torch.nn.functional.cross_entropy(output, labels).item() for output in (scores.softmax(1), scores)]
    assert numbers(widget) == pytest.approx(expected, abs=1e-3)
    press(widget, "Remove the softmax")
    assert "accepts this pair. " in said(widget)


def test_a_loss_that_accepts_the_pair_can_be_chosen_in_the_picture():
    widget = widgets.loss()
    assert "loss categorical_crossentropy" not in actions(widget)
    choose(widget, actions(widget)[0])
    assert control(widget, "Loss").value == "sparse_categorical_crossentropy"
    assert said(widget).startswith("Keras accepts this pair. ")


def test_another_framework_takes_its_own_loss_for_the_same_target():
    widget = widgets.loss((32,), (32, 4), "sparse_categorical_crossentropy")
    enter(widget, "Framework", "torch")
    assert control(widget, "Loss").label == "CrossEntropyLoss"


def test_what_tensorflow_js_does_not_check_is_accepted_but_wrong():
    widget = widgets.loss((32, 4), (32, 4), "sparseCategoricalCrossentropy")
    assert said(widget).startswith("TensorFlow.js accepts this pair, but it is wrong.")


def test_a_bad_label_far_into_a_large_target_is_found():
    labels = np.zeros(100_000, int)
    labels[77_777] = 4
    assert said(widgets.loss(labels, (100_000, 4), "CrossEntropyLoss")).startswith("PyTorch rejects this pair.")


def test_a_misspelt_loss_gets_the_nearest_and_an_own_loss_is_not_guessed_at():
    with pytest.raises(ValueError, match="Did you mean `mean_squared_error`"):
        widgets.loss(loss="mean_sqared_error")
    with pytest.raises(ValueError, match="only a built-in loss"):
        widgets.loss(loss=lambda target, output: 0)


@pytest.mark.parametrize(("labels", "bad"), [([1, 4, 2, 3], 4), ([1, 0, 2, 9], 9), ([0, -1, 2, 3], -1)])
def test_a_label_with_no_column_is_not_made_one_hot(labels, bad):
    widget = widgets.loss(np.array(labels), (4, 4), "categorical_crossentropy")
    assert f"label {bad} has no column" in said(widget)
    assert "Make the target one-hot" not in ways(widget)
    assert "As this loss wants it" not in texts(widget)
    if bad > 0:
        press(widget, f"Give the output {bad + 1} units")
        press(widget, "Make the target one-hot")
        assert "accepts this pair. " in said(widget)
        assert [row.count("1") for row in rows(widget, "The target as given")] == [1, 1, 1]


def test_a_framework_without_the_loss_says_so_and_the_choice_is_kept():
    widget = widgets.loss((32, 4), (32, 4), "categorical_crossentropy")
    enter(widget, "from_logits", True)
    enter(widget, "Framework", "torch")
    assert said(widget).startswith("PyTorch has no categorical_crossentropy, so this shows its CrossEntropyLoss.")
    enter(widget, "Framework", "tfjs")
    assert said(widget).startswith("TensorFlow.js has no from_logits")
    enter(widget, "Framework", "keras")
    assert (control(widget, "Loss").value, control(widget, "from_logits").value) == ("categorical_crossentropy", True)
    assert said(widget).startswith("Keras accepts")


def test_raw_scores_are_refused_where_pytorch_refuses_them():
    with pytest.raises(RuntimeError, match="between 0 and 1"):
        torch.nn.BCELoss()(torch.tensor([-1.0, 2.0]), torch.ones(2))
    widget = widgets.loss((2,), (2,), "BCELoss")
    enter(widget, "is", "linear")
    assert said(widget).startswith("PyTorch rejects this pair.")


def test_example_values_are_not_called_the_users():
    assert "The target as given" not in texts(widgets.loss((32,), (32, 4), "categorical_crossentropy"))
