import random

import numpy as np
import pytest

from tests.widgets.driving import actions, choose, enter, said, texts
from tfdebug import widgets


def test_it_marks_the_paired_axes_and_says_which_arrangements_fit():
    widget = widgets.matmul((4, 3), (5, 3))
    assert said(widget).startswith("Axis 1 of A (3) must equal axis 0 of B (5).")
    assert texts(widget).count("✗ paired") == 2
    assert said(widget).endswith("These fit: A @ B.T; B @ A.T.")
    enter(widget, "B", "3, 5")
    assert said(widget).startswith("A @ B gives (4, 5).")


def test_batch_axes_are_named_and_a_clash_between_them_is_marked():
    assert "The batch axes broadcast to (2, 7)" in said(widgets.matmul((2, 1, 4, 3), (7, 3, 5)))
    assert texts(widgets.matmul((2, 4, 3), (7, 3, 5))).count("✗ batch") == 2


def test_every_arrangement_gets_numpys_verdict():
    rng = random.Random(0)
    for _ in range(40):
        arrays = {name: np.ones([rng.randint(1, 3) for _ in range(rng.randint(1, 4))]) for name in "AB"}
        widget = widgets.matmul(*arrays.values())
        offered = [word for word in texts(widget) if word.startswith(("✓ ", "✗ ")) and " @ " in word]
        for chip, action in zip(offered, actions(widget), strict=True):
            code, _, shape = chip[2:].partition(" → ")
            choose(widget, action)
            try:
                result = eval(code, arrays)
            except ValueError:
                assert chip[0] == "✗" and widget.finding()
            else:
                assert shape == str(result.shape)
                assert said(widget).startswith(f"{code} gives {shape}.")


def test_one_argument_is_refused():
    with pytest.raises(TypeError, match="two arrays"):
        widgets.matmul((2, 3))
