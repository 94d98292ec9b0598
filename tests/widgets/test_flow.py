import re

import pytest

from tests.render.samples import skip_connection, step, traced
from tests.widgets.driving import SVG, actions, choose, control, enter, picture, press, said, texts
from tfdebug import latest, widgets
from tfdebug.core.report import Report
from tfdebug.render.palette import AMBER
from tfdebug.widgets.flow_widget.example import example_report


def lit_edges(widget):
    return sum(path.get("stroke") == AMBER and "C" in path.get("d") for path in picture(widget).iter(f"{SVG}path"))


def test_it_opens_on_the_failing_step_and_stepping_moves_the_highlighted_line():
    widget = widgets.flow(example_report())
    assert said(widget).startswith("Step 6 of 6, line 7: np.concatenate([skip, up]). skip and up differ on axis 2.")
    assert {"✗ fails", "both = np.concatenate([skip, up])"} <= set(texts(widget, bold=True))
    press(widget, "Back")
    assert "up = tall.repeat(2, axis=2)" in texts(widget, bold=True)
    assert "both = np.concatenate([skip, up])" not in texts(widget, bold=True)
    choose(widget, "step 0")
    press(widget, "Back")
    assert control(widget, "Step").value == 1


def test_picking_an_axis_lights_its_path_back_to_its_birth():
    widget = widgets.flow(example_report())
    assert lit_edges(widget) == 0
    choose(widget, "axis 6 4")
    assert said(widget).endswith("Axis g comes from axis c, born on line 2: images = np.ones((8, 16, 15))")
    assert lit_edges(widget) == 4
    choose(widget, "axis 6 5")
    assert lit_edges(widget) == 5  # by way of `up`, and not along the skip connection
    enter(widget, "Follow axis", -1)
    assert lit_edges(widget) == 0


def test_it_opens_on_the_line_of_a_warning():
    steps = [step(number, f"f{number}(x)") for number in range(3)]
    widget = widgets.flow(traced(steps, [skip_connection(severity="warning", at=steps[1].at)]))
    assert said(widget).startswith("Step 2 of 3, line 3: f1(x). skip and up differ")


def test_a_long_flow_keeps_the_chosen_failing_and_birth_steps_in_view():
    steps = [step(number, f"f{number}(x)", inputs=[number - 1], failed=number == 4000) for number in range(5000)]
    widget = widgets.flow(traced(steps))
    choose(widget, "axis 0 2000")
    shown = [action for action in actions(widget) if action.startswith("step")]
    assert {"step 0", "step 2000", "step 4000"} <= set(shown)
    assert len(shown) < 15


def test_with_no_report_it_shows_the_last_one_or_else_an_example(monkeypatch):
    monkeypatch.setattr(latest, "get", lambda: traced([step(0, "mine(x)")]))
    assert "mine(x)" in said(widgets.flow())
    monkeypatch.setattr(latest, "get", lambda: None)
    assert "np.concatenate" in said(widgets.flow())


def test_a_report_without_steps_is_refused():
    with pytest.raises(ValueError, match="%%tfcheck"):
        widgets.flow(Report())


def test_the_example_says_that_it_is_one(monkeypatch):
    monkeypatch.setattr(latest, "get", lambda: Report([skip_connection()]))
    assert said(widgets.flow()).startswith("This is an example, and not your code.")


@pytest.mark.parametrize(
    ("code", "size", "parents", "birth_lines"),
    [
        ("a = np.ones((2, 3))\nb = np.ones((2, 9))\nc = np.concatenate([a, b], axis=1)", 12, ["3", "9"], {"2", "3"}),
        ("a = np.ones((2, 4, 8, 7))\nb = a * 2\nc = b.reshape(2, -1)", 224, ["4", "8", "7"], {"2"}),
    ],
)
def test_a_computed_size_names_its_line_and_all_its_parents(notebook, code, size, parents, birth_lines):
    notebook.check(f"import numpy as np; {code}")
    widget = widgets.flow()
    target = next(each for each in picture(widget).iter() if each.get("aria-label", "").endswith(f"of size {size}"))
    choose(widget, target.get("data-action"))
    computed = re.search(r"was computed from (.*) on line 4: c = ", said(widget))[1]
    assert re.findall(r"\((\d+)\)", computed) == parents
    assert set(re.findall(r"born on line (\d)", said(widget))) == birth_lines
    assert lit_edges(widget) == 2
