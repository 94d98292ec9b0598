import pytest
from playwright.sync_api import expect

from tests.browser.contrast import unreadable
from tests.browser.lab import THEMES

BROKEN = """\
%%tfcheck
left = np.ones((4, 3))
right = np.ones((5, 2))
both = np.concatenate([left, right], axis=1)"""
MARKUP = 'parts = {"<b>$x^2$</b>": np.ones((4, 3))}\nnp.concatenate([parts["<b>$x^2$</b>"], np.ones((5, 2))], axis=1)'


def check_card(output):
    card = output.locator(".tfdebug-card")
    expect(card).to_contain_text("left and right differ on axis 0")
    offender = card.get_by_role("row", name="right").get_by_text("5", exact=True)
    expect(offender).to_have_css("border-top-width", "2px")
    expect(offender).to_have_css("font-weight", "700")
    flow = output.locator(".tfdebug-flow")
    expect(flow).to_be_hidden()
    output.get_by_text("Shape flow").click()
    expect(flow).to_contain_text("✗ fails")
    assert unreadable(output.locator(".tfdebug")) == {}


@pytest.mark.parametrize("theme", THEMES)
def test_a_card_is_readable_live_and_in_an_untrusted_notebook(lab, theme):
    lab.theme(theme)
    check_card(lab.run(BROKEN))
    notebook = lab.saved()
    notebook.cells[0].outputs[0].data["text/html"] += "<svg class='proof'></svg>"
    with lab.reading(notebook, trusted=False) as output:
        check_card(output)
        expect(output.locator("svg.proof")).to_have_count(0)


def test_markup_and_dollars_in_the_users_code_stay_text(lab):
    output = lab.run(f"%%tfcheck\n{MARKUP}")
    expect(output.locator(".tfdebug-card")).to_contain_text('np.concatenate([parts["<b>$x^2$</b>"]')
    notebook = lab.saved()
    notebook.cells[0].outputs[0].data["text/html"] += "<p>$y^2$</p>"
    with lab.reading(notebook, trusted=False) as output:
        expect(output.locator("p mjx-container")).to_be_visible()  # so MathJax has been over this output
        expect(output.locator(".tfdebug :is(mjx-container, b)")).to_have_count(0)


def test_hints_open_one_at_a_time(lab):
    lab.run("%tfcheck hints on")
    output = lab.run(BROKEN)
    expect(output.get_by_text("Hint 2 of")).to_be_hidden()
    output.get_by_text("Hint 1 of").click()
    expect(output.get_by_text("Hint 2 of")).to_be_visible()
    lab.run("%tfcheck hints off")


def test_explore_opens_the_widget_that_the_card_names(lab):
    expect(lab.run(BROKEN)).to_contain_text("%tfcheck explore")
    widget = lab.show_widget("%tfcheck explore")
    widget.get_by_label("right", exact=True).fill("4, 2")
    expect(widget.locator("svg")).to_contain_text("They join into (4, 5).")
