import ipywidgets
import numpy as np
import pytest

from tests.widgets.driving import SVG, click, control, controls, enter, picture, press, problems, said, texts
from tfdebug import widgets
from tfdebug.render.palette import FAULT, series


def selector(widget):
    return next(controls(widget, ipywidgets.ToggleButtons))


def sizes(widget, colour):
    boxes = (box for box in picture(widget).iter(f"{SVG}rect") if box.get("fill") == colour)
    return [(float(box.get("width")), float(box.get("height"))) for box in boxes]


def test_concat_blocks_are_to_scale_and_the_overhang_is_the_difference():
    widget = widgets.concat([(4, 3), (6, 5)], 1)
    [(width, height)], [second] = sizes(widget, series(0)), sizes(widget, series(1))
    unit = width / 3
    assert (height, *second) == pytest.approx((4 * unit, 5 * unit, 4 * unit), abs=0.2)
    assert pytest.approx((5 * unit, 2 * unit), abs=0.2) in sizes(widget, FAULT)


def test_concat_marks_the_overhang_on_every_failing_axis():
    words = texts(widgets.concat([(2, 4, 14, 11), (2, 6, 12, 10)], 1))
    assert {"axis 1 ↓   axis 2 →", "axis 1 ↓   axis 3 →", "A  +2", "A  +1"} <= set(words)


def test_the_axis_selector_shows_which_axes_would_work():
    widget = widgets.concat([np.ones((2, 3)), "2x5"], 0)
    assert [title for title, _ in selector(widget).options] == ["axis 0 ✗", "axis 1 ✓"]
    selector(widget).value = 1
    assert said(widget) == "They join into (2, 8). On axis 1 the sizes add up: 3 + 5 = 8."


def test_tensors_can_be_resized_added_and_removed():
    widget = widgets.concat()
    enter(widget, "B", "4, 5")
    assert said(widget).startswith("They join into (4, 10).")
    press(widget, "Add a tensor")
    assert said(widget).startswith("They join into (4, 12).")
    press(widget, "Remove", 1)
    assert said(widget).endswith("3 + 2 + 2 = 7.")


@pytest.mark.parametrize(
    ("shapes", "axis", "words"),
    [
        ([(2, 3), (2, 4)], -1, "They join into (2, 7)"),
        ([(None, 3), (0, 3)], 0, "They join into (None, 3)"),
        ([(2, 3), (3,)], 0, "A has 2 axes, but B has 1"),
        ([(2, 3), (2, 3)], 5, "A has no axis 5"),
        ([(), ()], 0, "with no axis to join on"),
    ],
)
def test_concat_gives_the_rules_verdict(shapes, axis, words):
    assert words in said(widgets.concat(shapes, axis))


def test_the_offender_of_a_long_list_is_drawn_and_can_be_mended():
    shapes = [(2, 3)] * 1000
    shapes[500] = (2, 4)
    widget = widgets.concat(shapes, 0)
    assert "6 of the 1,000 tensors are drawn" in said(widget)
    enter(widget, "T500", "2, 3")
    assert said(widget).startswith("They join into (2000, 3).")


def odd_one(widget):
    words = texts(widget)
    return words[words.index("✗ odd one out") - 3]


def test_add_n_marks_the_odd_one_out_even_if_it_is_first():
    assert odd_one(widgets.add_n([(3, 1), (3, 4), (3, 4)])) == "A"


def test_add_n_shows_what_plus_would_have_done():
    assert "gives (32, 32)" in said(widgets.add_n([(32, 1), (32,)]))
    assert "1024 elements, where the largest input has 32" in said(widgets.add_n([(32, 1), (32,)]))
    assert "Adding with + fails: they do not broadcast" in said(widgets.add_n([(3, 2), (3, 4)]))


def test_add_n_minds_dtypes():
    widget = widgets.add_n([np.ones(3, "float32"), np.ones(3, "int32"), (3,)])
    assert odd_one(widget) == "B"
    assert f"NumPy converts them all to {np.result_type('float32', 'int32')}" in said(widget)
    enter(widget, "dtype", "float32", nth=1)
    assert said(widget).startswith("add_n gives (3,) float32.")


@pytest.mark.parametrize(("open_on", "usual", "odd"), [(widgets.add_n, (3, 4), (3, 1)), (widgets.concat, (3, 4), (3,))])
def test_the_odd_ones_are_judged_among_all_and_not_among_those_drawn(open_on, usual, odd):
    words = texts(open_on([usual] * 3 + [odd] * 4 + [usual] * 3))
    marked = [words[place - 3 : place] for place, word in enumerate(words) if word == "✗ odd one out"]
    assert len(marked) == 4
    assert all(str(odd) in captions for captions in marked)


def test_a_second_click_on_a_row_that_has_gone_does_nothing():
    widget = widgets.concat([(1, 2), (3, 2), (5, 2)])
    last = control(widget, "Remove", 2)
    for _ in range(2):
        click(last)
    assert said(widget).startswith("They join into (4, 2).")


def test_a_row_that_is_used_again_forgets_what_was_mistyped_in_it():
    widget = widgets.add_n([(2, 2), np.ones((2, 2), "int32"), np.ones((2, 2), "float32")])
    enter(widget, "B", "oops")
    press(widget, "Remove", 1)
    assert (control(widget, "C").value, control(widget, "dtype", 1).value, problems(widget)) == (
        "(2, 2)",
        "float32",
        [],
    )
