import json
import re
from itertools import permutations

import numpy as np
import pytest

from tests.widgets.driving import SVG, choose, control, enter, picture, problems, said, texts
from tfdebug import widgets
from tfdebug.render.palette import series


def drawn(widget):
    """For each tensor in the picture, the number that is drawn at each position."""
    tensors = {}
    for element in picture(widget).iter():
        if found := re.fullmatch(r"element (\d+), at (\[.*\]) of (\w+) .*", element.get("aria-label", "")):
            tensors.setdefault(found[3], {})[tuple(json.loads(found[2]))] = int(found[1])
    return tensors


@pytest.mark.parametrize("axes", list(permutations(range(3))))
@pytest.mark.parametrize("shape", [(2, 3, 3), (3, 1, 2)])
def test_every_element_is_where_numpy_puts_it(shape, axes):
    source = np.arange(np.prod(shape)).reshape(shape)
    transposed = source.transpose(axes)
    reshaped = source.reshape(transposed.shape)
    widget = widgets.reshape(shape, axes=axes)
    expected = {"tensor": source, "reshape": reshaped, "transpose": transposed}
    assert drawn(widget) == {name: dict(np.ndenumerate(array)) for name, array in expected.items()}
    assert ("in the same place" in said(widget)) == np.array_equal(reshaped, transposed)


def test_an_element_can_be_followed():
    widget = widgets.reshape((2, 3), (3, 2))
    choose(widget, "element 4 tensor")
    assert said(widget).endswith("starts at [1, 1]. The reshape puts it at [2, 0], and the transpose at [1, 1].")
    assert control(widget, "Follow element").value == 4


def test_of_a_batch_of_images_the_transpose_keeps_the_picture_and_the_reshape_mixes_the_channels():
    widget = widgets.reshape((32, 28, 28, 3), (32, 3, 28, 28))
    assert control(widget, "Transpose axes").value == "(0, 3, 1, 2)"
    slices = []
    for box in picture(widget).iter(f"{SVG}rect"):
        if box.get("fill-opacity") == "0.05":
            slices.append([])
        elif box.get("fill-opacity") == "0.85":
            slices[-1].append(box.get("fill"))
    source, reshaped, transposed = slices[:3], slices[3:6], slices[6:]
    assert transposed == source
    assert [set(colours) for colours in source] == [{series(channel)} for channel in range(3)]
    assert all(len(set(colours)) == 3 for colours in reshaped)


@pytest.mark.parametrize(
    ("new", "words", "note"),
    [((4, 4), "holds 16", "✗ 4 empty"), ((2, 5), "holds 10", "✗ 2 left over"), ((-1, 5), "multiple", "✗ 2 left over")],
)
def test_a_shape_that_does_not_fit_shows_by_how_much(new, words, note):
    widget = widgets.reshape((3, 4), new)
    assert words in said(widget)
    assert note in texts(widget)


def test_what_is_typed_is_checked():
    widget = widgets.reshape()
    enter(widget, "Reshape to", "-1, 3")
    assert said(widget).startswith("The reshape gives (10, 3)")
    enter(widget, "Transpose axes", "0, 0")
    assert "Name each of the 2 axes once" in problems(widget)[0]
    with pytest.raises(ValueError, match="axes: Name each"):
        widgets.reshape((2, 3), axes=(0, 1, 2))
    with pytest.raises(ValueError, match=r"shape: .-2. is not a size"):
        widgets.reshape((2, 3), (-2, 3))
