import numpy as np
import pytest
import torch

from tests.widgets.driving import actions, choose, control, enter, problems, said, svg, texts
from tfdebug import widgets


def sum_shown(widget):
    words = texts(widget)
    return "".join(
        word for word in words[words.index("(") : words.index("offset")] if not word[-1].isalpha() and " " not in word
    )


def test_a_row_lights_its_slice_in_the_grids_the_result_and_memory():
    widget = widgets.gather(np.arange(24).reshape(2, 3, 4) + 100, [[1, 2], [0, 1]])
    assert sum_shown(widget) == "(1×3+2×1)×4=20"
    choose(widget, "row 1")
    assert sum_shown(widget) == "(0×3+1×1)×4=4"
    assert sorted(word for word in texts(widget, bold=True) if word.isdigit() and len(word) == 3) == sorted(
        ["104", "105", "106", "107"] * 3
    )
    assert control(widget, "Index row").value == 1


def test_the_offset_is_where_numpy_keeps_the_slice():
    rng = np.random.default_rng(0)
    for _ in range(30):
        shape = tuple(rng.integers(1, 9, rng.integers(1, 7)))
        index = [int(rng.integers(size)) for size in shape[: rng.integers(1, len(shape) + 1)]]
        piece = np.arange(np.prod(shape)).reshape(shape)[tuple(index)].ravel()
        words = said(widgets.gather(shape, [index]))
        assert words.startswith(f"{index} reads {piece.size} element")
        assert words.endswith(f"from offset {piece[0]}.")


def test_an_index_out_of_range_shows_what_each_framework_does():
    widget = widgets.gather((2, 3), [[1, 1], [0, 4]])
    assert said(widget) == "indices[1] holds 4, but axis 1 of tensor runs from 0 to 2."
    assert texts(widget)[-8:] == [
        "tfdebug, TensorFlow, NumPy, PyTorch",
        "raises an error",
        "TensorFlow.js",
        "spills into another row and reads [1, 1], which is 4",
        "JAX",
        "is clamped and reads [0, 2], which is 2",
        "CuPy",
        "wraps around and reads [0, 1], which is 1",
    ]
    choose(widget, "row 0")
    assert "index row 1 is out of range, so the call as a whole fails" in said(widget)


def test_clicking_a_cell_indexes_it_and_leaves_the_users_array_alone():
    indices = np.array([[0, 0], [0, 1]])
    widget = widgets.gather((2, 3), indices)
    choose(widget, "cell 5")
    assert control(widget, "Indices").value == "[[1, 2], [0, 1]]"
    assert indices.tolist() == [[0, 0], [0, 1]]


def test_depth_and_batch_dims_change_the_indices_to_suit():
    widget = widgets.gather()
    enter(widget, "Index depth", 3)
    assert said(widget) == "[1, 2, 0] reads 1 element from offset 20."
    enter(widget, "Index depth", 4)
    assert "has 4 coordinates, but tensor has 3 axes" in said(widget)
    enter(widget, "batch_dims", 1)
    assert {"indices (2, 2, 2)", "result (2, 2)", "batch"} <= set(texts(widget))
    choose(widget, "cell 23")
    assert said(widget).startswith("[1, 2, 3] reads 1 element from offset 23.")


def test_bad_text_gets_a_message_and_the_last_good_picture_stays():
    widget = widgets.gather()
    before = svg(widget)
    enter(widget, "Source shape", "<b>$x$")
    assert "&lt;b&gt;$" in problems(widget)[0]
    assert svg(widget) == before
    enter(widget, "Source shape", "5x6")
    assert not problems(widget)
    assert "tensor (5, 6)" in texts(widget)
    assert control(widget, "Source shape").value == "5x6"


@pytest.mark.parametrize("shape", [(64, 224, 224, 3), (10**9, 10**9), (99,) * 6])
def test_a_huge_tensor_keeps_the_chosen_cell_in_view(shape):
    index = [size // 2 for size in shape]
    offset = int(np.ravel_multi_index(index, shape))
    widget = widgets.gather(shape, [index])
    assert actions(widget).count(f"cell {offset}") == 2
    assert len(actions(widget)) < 100


def test_the_first_bad_index_of_many_is_chosen():
    indices = np.zeros((50_000, 1), int)
    indices[31_337] = 10
    widget = widgets.gather((10, 4), indices)
    assert said(widget).startswith("indices[31337] holds 10")
    assert "✗ offset 40 is past the end" in texts(widget)


@pytest.mark.parametrize(
    ("tensor", "indices", "words"),
    [
        ((), [0], "is a single number"),
        ((0, 3), [[0]], "is empty on axis 0"),
        ((2, 3), (0, 2), "the result is empty: (0,)"),
        ((2, 3), [[0.5, 1]], "indices must be integers"),
        ((None, 3), (10**9, 1), "The index values are examples. A size that is not known is drawn as 4."),
    ],
)
def test_unusual_operands_are_explained(tensor, indices, words):
    assert words in said(widgets.gather(tensor, indices))


@pytest.mark.parametrize(
    ("first", "step"), [(1000, 1), (1000, 0.25), (1e9, 1), (0.5, 0.001), (-70000, 3), (1e-6, 1e-6)]
)
def test_values_that_are_close_together_read_differently(first, step):
    values = first + step * np.arange(12.0)
    widget = widgets.gather(values.reshape(3, 4), [[0, 0]])
    shown = []
    for offset in range(12):
        choose(widget, f"cell {offset}")
        words = texts(widget, bold=True)
        shown.append(float(words[1]))
    assert shown == pytest.approx(values, abs=step / 2, rel=0)


@pytest.mark.parametrize(
    ("name", "there", "back"), [("Source shape", "5, 5", "2, 3"), ("batch_dims", 1, 0), ("Index depth", 1, 2)]
)
def test_changing_a_control_and_changing_it_back_loses_nothing(name, there, back):
    widget = widgets.gather(np.arange(70, 76).reshape(3, 2).T, [[1, 2], [0, 1], [1, 1]])
    before = svg(widget)
    enter(widget, name, there)
    assert svg(widget) != before
    enter(widget, name, back)
    assert svg(widget) == before


@pytest.mark.parametrize(
    "view",
    [
        lambda base: base.T,
        lambda base: base[::2, 1:3],
        lambda base: base[::-1],
        lambda base: np.broadcast_to(base[0], (3, 4)),
        lambda base: torch.from_numpy(base).t(),
    ],
)
def test_a_view_shows_its_real_strides_and_its_real_memory(view):
    tensor = view(np.arange(100, 112).reshape(3, 4))
    array = np.asarray(tensor)
    widget = widgets.gather(tensor, [[1, 1]])
    # The base holds 100 plus each element's own offset.
    assert said(widget) == f"[1, 1] reads 1 element from offset {array[1, 1] - array.min()}."
    words = texts(widget)
    title = next(place for place, word in enumerate(words) if "in memory" in word)
    assert str(tuple(stride // array.itemsize for stride in array.strides)) in words[title]
    strip = [int(word) for word in words[title + 1 : words.index("(")] if len(word) == 3]
    assert strip == np.unique(array).tolist()
