import re

import pytest
from playwright.sync_api import expect

from tests.browser.contrast import unreadable
from tests.browser.lab import THEMES
from tfdebug import widgets


def shows(widget, text):
    expect(widget.locator("svg")).to_contain_text(text)


def test_gather_follows_the_pointer(lab):
    widget = lab.show_widget("widgets.gather()")
    shows(widget, "[1, 2] reads 4 elements from offset 20.")
    widget.get_by_role("button", name="index [0, 1]").hover()
    shows(widget, "[0, 1] reads 4 elements from offset 4.")
    widget.get_by_role("button", name="index the cell at [1, 1, 3]").first.click()
    shows(widget, "[1, 1] reads 4 elements from offset 16.")
    expect(widget.get_by_label("Indices", exact=True)).to_have_value("[[1, 2], [1, 1], [1, 0]]")


def test_gather_follows_what_is_typed(lab):
    widget = lab.show_widget("widgets.gather()")
    widget.get_by_label("Source shape").fill("2 × 3")
    widget.get_by_label("Indices", exact=True).fill("[[0, 4]]")
    shows(widget, "spills into another row and reads [1, 1], which is 4")
    widget.get_by_label("Source shape").fill("<b>$a$")
    expect(widget.get_by_role("alert")).to_contain_text("‘<b>$a$’ is not a size")
    shows(widget, "tensor (2, 3)")
    widget.get_by_label("Index depth").fill("1")
    widget.get_by_label("Index depth").press("Enter")
    shows(widget, "[0] reads 3 elements from offset 0.")


def test_gather_works_from_the_keyboard(lab):
    widget = lab.show_widget("widgets.gather((2, 3), [[0, 0]])")
    widget.get_by_label("Index row").focus()
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
        lab.page.keyboard.press(key)
    shows(widget, "[1, 1] reads 1 element from offset 4.")
    for key in ("ArrowRight", "Space"):
        lab.page.keyboard.press(key)
    shows(widget, "[1, 2] reads 1 element from offset 5.")


def test_concat(lab):
    widget = lab.show_widget("widgets.concat()")
    shows(widget, "A and B differ on axis 0.")
    widget.get_by_label("B", exact=True).fill("4x5")
    shows(widget, "They join into (4, 10).")
    expect(widget.get_by_role("button", name="axis 1 ✓")).to_be_visible()
    widget.get_by_role("button", name="Add a tensor").click()
    shows(widget, "They join into (4, 12).")
    widget.get_by_role("button", name="Remove").first.press("Enter")
    shows(widget, "They join into (4, 9).")
    widget.get_by_role("button", name="axis 0 ✗").click()
    shows(widget, "B and C differ on axis 1.")


def test_add_n(lab):
    widget = lab.show_widget("widgets.add_n()")
    shows(widget, "odd one out")
    shows(widget, "Adding with + raises nothing, and gives (3, 4).")
    widget.get_by_label("C", exact=True).fill("3, 4")
    shows(widget, "add_n gives (3, 4) float32.")
    widget.get_by_label("dtype").nth(1).select_option("int32")
    shows(widget, "A is float32, but B is int32")


def test_loss(lab):
    widget = lab.show_widget("widgets.loss()")
    shows(widget, "Keras rejects this pair.")
    widget.get_by_role("button", name="Make the target one-hot").click()
    shows(widget, "Keras accepts this pair.")
    expect(widget.get_by_label("Target shape")).to_have_value("(32, 4)")
    widget.get_by_role("button", name="choose mean_squared_error").click()
    widget.get_by_label("Framework").select_option("PyTorch")
    shows(widget, "MSELoss takes this target")
    widget.get_by_label("Target shape").fill("32")
    widget.get_by_label("Output shape").fill("32, 1")
    shows(widget, "PyTorch accepts this pair, but it is wrong.")
    shows(widget, re.compile(r"0\.[1-9]\d\d✗ as written0\.000✓ as meant"))


def test_flow(lab):
    source = "from tfdebug.widgets.flow_widget.example import example_report\nwidgets.flow(example_report())"
    widget = lab.show_widget(source)
    highlighted = widget.locator("svg text[font-weight=bold]", has_text=" = ")
    expect(highlighted).to_have_text("both = np.concatenate([skip, up])")
    shows(widget, "✗ fails")
    widget.get_by_role("button", name="Back").click()
    expect(highlighted).to_have_text("up = tall.repeat(2, axis=2)")
    widget.get_by_role("button", name="follow axis g of size 14").first.click()
    shows(widget, "Axis g comes from axis c, born on line 2")


@pytest.mark.parametrize("theme", THEMES)
def test_every_picture_is_readable(lab, theme):
    lab.theme(theme)
    for name in widgets.__all__:
        assert unreadable(lab.show_widget(f"widgets.{name}()").locator("svg")) == {}, name


@pytest.mark.parametrize("trusted", [False, True])
def test_the_still_twin_shows_only_without_a_kernel(lab, trusted):
    lab.show_widget("widgets.concat([(2, 3), (2, 4)], 1)")
    expect(lab.cell.locator("img")).to_be_hidden()
    notebook = lab.saved()
    lab.run("pass")
    with lab.reading(notebook, trusted=trusted) as output:
        twin = output.get_by_role("img", name="They join into (2, 7).")
        expect(twin).to_be_visible()
        assert twin.evaluate("image => image.decode().then(() => image.naturalWidth)") > 200
        # Only an untrusted notebook passes over the widget for its caption.
        expect(output.get_by_text("A still picture")).to_have_count(0 if trusted else 1)


def test_matmul(lab):
    widget = lab.show_widget("widgets.matmul()")
    shows(widget, "must equal axis 0 of B")
    widget.get_by_role("button", name="choose A @ B.T").click()
    shows(widget, "A @ B.T gives (4, 5).")
    widget.get_by_label("A", exact=True).fill("8, 4, 3")
    shows(widget, "A @ B.T gives (8, 4, 5).")


def test_reshape(lab):
    widget = lab.show_widget("widgets.reshape()")
    shows(widget, "but with the elements in other places")
    widget.get_by_role("button", name="element 7, at [1, 2] of tensor").hover()
    shows(widget, "Element 7 starts at [1, 2].")
    widget.get_by_label("Reshape to").fill("-1, 4")
    shows(widget, "2 left over")


def test_keys_on_a_control_do_not_reach_jupyterlab(lab):
    widget = lab.show_widget("widgets.loss()")
    widget.get_by_label("Loss", exact=True).focus()
    lab.page.keyboard.press("m")
    expect(widget.get_by_label("Loss", exact=True)).to_have_value(re.compile("^mean_"))
    for focused in (widget.get_by_role("button").first, widget.locator("svg [tabindex='0']")):
        focused.press("m")
    assert [cell.cell_type for cell in lab.saved().cells] == ["code"]


@pytest.mark.parametrize(
    ("source", "button", "then"),
    [
        ("widgets.loss()", "Make the target one-hot", "Keras accepts this pair."),
        ("widgets.concat([(1, 2), (3, 2), (5, 2)])", "Remove", "They join into (4, 2)."),
        ("widgets.concat([(1, 2), (3, 2)])", "Add a tensor", "They join into (7, 2)."),
    ],
)
def test_the_focus_stays_in_the_widget_after_a_button(lab, source, button, then):
    widget = lab.show_widget(source)
    widget.get_by_role("button", name=button).last.press("Enter")
    shows(widget, then)
    expect(widget.locator(":focus")).to_be_visible()


def test_in_a_narrow_window_text_keeps_its_size_and_messages_are_in_sight(lab):
    usual = lab.page.viewport_size
    lab.page.set_viewport_size({"width": 420, "height": 900})
    try:
        for name in widgets.__all__:
            widget = lab.show_widget(f"widgets.{name}()")
            assert widget.locator("svg").evaluate("svg => svg.getScreenCTM().a") == 1, name
        widget = lab.show_widget("widgets.loss()")
        widget.get_by_label("Target shape").fill("oops")
        for text in (widget.get_by_role("alert"), widget.locator("svg text", has_text="looks like")):
            expect(text).to_be_in_viewport(ratio=0.99)
    finally:
        lab.page.set_viewport_size(usual)


def test_without_its_kernel_a_widget_gives_way_to_its_still_picture(lab):
    source = "from tfdebug import widgets\nwidgets.concat([(2, 3), (2, 4)], 1)"
    with lab.notebook(source) as cells:
        cells.run(0)
        live, still = cells[0].locator(".tfdebug-widget"), cells[0].locator(".tfdebug-twin")
        expect(live.locator("svg")).to_be_visible()
        expect(still).to_be_hidden()
        saved = lab.saved()
        lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
        expect(still).to_be_visible()
        expect(live).to_be_hidden()

    lab.show_widget(source)  # the same picture, live in another notebook
    with lab.reading(saved, trusted=True, kernel=True) as output:
        expect(output.get_by_text("model not found")).to_be_attached()
        expect(output.get_by_text("model not found")).to_be_hidden()
        expect(output.locator(".tfdebug-twin img")).to_be_visible()
    lab.complaints[:] = [complaint for complaint in lab.complaints if "widget model not found" not in complaint]
