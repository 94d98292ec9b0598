import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import unquote

import nbformat
import numpy as np
import pytest
import torch
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from nbconvert import HTMLExporter

from tests.render.samples import HOSTILE_AS_SHOWN, Page, hostile_report
from tests.widgets.driving import SVG, enter, picture, said, texts
from tfdebug import widgets
from tfdebug.widgets.common.base import WIDGET_VIEW

EVERY = pytest.mark.parametrize("name", widgets.__all__)


def outputs(widget):
    InteractiveShell.instance()
    with capture_output() as captured:
        display(widget)
    return [output.data for output in captured.outputs]


@EVERY
def test_the_output_is_the_same_every_time_apart_from_the_models_id(name):
    first, second = (outputs(getattr(widgets, name)()) for _ in range(2))
    assert first[0].pop(WIDGET_VIEW) != second[0].pop(WIDGET_VIEW)
    assert first == second


@EVERY
def test_the_still_twin_reaches_nbconverts_html(name):
    widget = getattr(widgets, name)()
    saved = [nbformat.v4.new_output("display_data", data) for data in outputs(widget)]
    html, _ = HTMLExporter().from_notebook_node(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=saved)])
    )
    [image] = [attributes for tag, attributes in Page(html).tags if tag == "img"]
    assert image["alt"] == said(widget)
    assert Page(unquote(image["src"]).partition(",")[2]).text == "".join(texts(widget))


@EVERY
def test_the_figure_shows_what_the_picture_shows(name):
    widget = getattr(widgets, name)()
    figure = widget.figure()
    assert [text.get_text() for text in figure.axes[0].texts] == texts(widget)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_figure_follows_the_controls():
    widget = widgets.concat()
    enter(widget, "B", "4, 5")
    assert "They join into (4, 10)." in [text.get_text() for text in widget.figure().axes[0].texts]


def test_users_text_stays_text_in_the_picture_the_twin_and_the_figure():
    report = hostile_report()
    report.steps[0].source += r" $\frac$"
    widget = widgets.flow(report)
    assert {element.tag.removeprefix(SVG) for element in picture(widget).iter()} == {
        "svg",
        "rect",
        "path",
        "text",
        "tspan",
    }
    assert any(HOSTILE_AS_SHOWN in text for text in texts(widget))
    twin = outputs(widget)[1]
    assert [(tag, set(attributes)) for tag, attributes in Page(twin["text/html"]).tags] == [
        ("div", {"class", "style"}),
        ("style", set()),
        ("img", {"alt", "style", "src"}),
    ]
    assert twin["text/plain"].isprintable()
    assert widget.figure()._repr_png_()  # as mathematics, `\frac` would not parse


@pytest.mark.parametrize(
    "given",
    [
        (2, 3),
        [2, 3],
        "2 × 3",
        (np.int64(2), np.uint8(3)),
        torch.Size([2, 3]),
        np.zeros((2, 3)),
        [[0, 1, 2], [3, 4, 5]],
        torch.ones(2, 3, requires_grad=True),
        torch.empty(2, 3, device="meta"),
        SimpleNamespace(shape=[2, 3], dtype="float32"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_arrays_and_plain_shapes_are_read_alike(given):
    assert said(widgets.concat([given, (1, 3)])).startswith("They join into (3, 3).")
    assert said(widgets.gather(given, [[1, 2]])) == "[1, 2] reads 1 element from offset 5."


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: widgets.gather(object()), TypeError, "tensor: expected an array or a shape, not object"),
        (lambda: widgets.gather((2, -3)), ValueError, "tensor: A size must be 0 or more"),
        (lambda: widgets.gather((1,) * 17), ValueError, "tensor: A widget draws at most 16 axes"),
        (lambda: widgets.gather((2, 3), [[0], [1, 2]]), ValueError, "indices: the nested lists differ in length"),
        (lambda: widgets.concat([]), ValueError, "shapes: expected from 1 to"),
        (lambda: widgets.concat((2, 3)), TypeError, "that is one shape"),
        (lambda: widgets.concat([(2, 3)], 1.5), TypeError, "axis: expected a whole number"),
        (lambda: widgets.add_n(np.ones((2, 3))), TypeError, "shapes: expected a list"),
        (lambda: widgets.flow("cell"), TypeError, "report: expected a Report"),
    ],
)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_ipywidgets_and_matplotlib_load_only_when_needed():
    script = (
        "import sys; from tfdebug import widgets; assert 'ipywidgets' not in sys.modules;"
        "widgets.gather(); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@EVERY
def test_in_a_narrow_window_sentences_wrap_and_nothing_shrinks(name):
    widget = getattr(widgets, name)()
    wide = said(widget), int(picture(widget).get("height"))
    widget._receive({"room": 300})
    assert said(widget) == wide[0]
    assert int(picture(widget).get("height")) > wide[1]
