"""The lab extension's buttons and links."""

import pytest
from playwright.sync_api import expect

from tests.browser.contrast import unreadable
from tests.browser.lab import THEMES

SETUP = "%load_ext tfdebug\nimport numpy as np"
BROKEN = "a = np.ones((2, 3))  # größe 📐\nb = np.ones((2, 4))\nboth = np.concatenate([a, b])"
REPAIRED = BROKEN.replace("[a, b]", "[a, b], axis=1")


def apply(cell):
    cell.get_by_role("button", name="Apply fix").first.click()
    return cell.get_by_role("status").first


def test_apply_edits_in_place_and_runs_nothing_and_ctrl_z_undoes_it(lab):
    with lab.notebook(SETUP, BROKEN) as cells:
        cells.run_all(until=1)
        expect(apply(cells[1])).to_contain_text("Changed cell [2]. Nothing has run yet.")
        assert (cells.source(1), cells.count(1)) == (REPAIRED, 2)
        lab.page.keyboard.press("Control+z")
        assert cells.source(1) == BROKEN

        lab.page.keyboard.press("Enter")  # the focus is back on the button
        assert cells.source(1) == REPAIRED
        cells.edit(1)
        lab.page.keyboard.press("Control+z")
        assert cells.source(1) == BROKEN

        apply(cells[1]).get_by_role("button", name="Run cell [2] again").click()
        cells.wait_until_run(1, before=2)
        assert cells.outputs(1) == []


def test_a_cell_that_has_changed_is_left_alone(lab):
    output = lab.run(BROKEN)
    lab.cell.locator(".cm-line").first.click()
    lab.page.keyboard.type("!")
    edited = lab.saved().cells[0].source
    expect(apply(output)).to_contain_text("has changed since it ran")
    assert lab.saved().cells[0].source == edited != BROKEN


def test_a_named_line_is_a_link_that_selects_it(lab):
    filler = "\n".join(f"filler_{number} = {number}" for number in range(80))
    with lab.notebook(SETUP, f"\n{filler}\nweights = np.ones((7, 2))\n{filler}", "np.ones((4, 3)) @ weights") as cells:
        cells.run_all(until=2)
        cells[2].get_by_role("link", name="line 82 of cell [2]").first.click()
        cells.wait_until_on_screen(cells[1].locator(".cm-line", has_text="weights"))
        assert cells.selection(1) == "weights = np.ones((7, 2))"


@pytest.mark.parametrize("theme", THEMES)
def test_the_buttons_and_messages_are_readable(lab, theme):
    lab.theme(theme)
    output = lab.run(BROKEN)
    expect(apply(output)).to_contain_text("Changed")
    assert unreadable(output.locator(".tfdebug")) == {}


@pytest.mark.parametrize("trusted", [False, True])
def test_a_saved_card_has_controls_only_if_it_is_trusted(lab, trusted):
    expect(lab.run(BROKEN).get_by_role("button", name="Apply fix")).to_be_visible()
    with lab.reading(lab.saved(), trusted=trusted) as output:
        expect(output.locator(".tfdebug-card")).to_contain_text("Apply fix" if trusted else "%tfcheck fix")
        assert bool(output.locator("button, [role=link]").count()) is trusted


SLIPPED = "images = np.random.rand(40, 8, 8)\nflat = images.reshape(40, -1).T"
JOURNEY = [SETUP, SLIPPED, "weights = np.zeros((64, 3))", "flat = flat / 2", "scores = flat @ weights"]


def test_from_a_slip_three_cells_earlier_to_a_notebook_that_runs_from_the_top(lab):
    check = "assert scores.shape == (40, 3)"
    with lab.notebook(*JOURNEY, check) as cells:
        for place in range(len(JOURNEY)):
            cells.run(place, "Shift+Enter")
        card = cells[4].locator(".tfdebug-card")
        cells.wait_until_on_screen(card)
        expect(card).to_contain_text("Then run cells [2], [4] and [5] again.")

        expect(apply(cells[4])).to_contain_text("Changed cell [2].")
        assert cells.source(1) == SLIPPED.removesuffix(".T")
        assert [cells.source(place) for place in (0, 2, 3, 4)] == [SETUP, *JOURNEY[2:]]
        assert [cells.count(place) for place in range(6)] == [1, 2, 3, 4, 5, None]

        card.get_by_role("button", name="Run cells [2], [4] and [5] again").click()
        cells.wait_until_run(4, before=5)
        assert cells.outputs(4) == []
        assert [cells.count(place) for place in range(6)] == [1, 6, 3, 7, 8, None]

        cells.restart_and_run_all()
        cells.wait_until_run(5)
        assert [cells.count(place) for place in range(6)] == [1, 2, 3, 4, 5, 6]
        assert [cells.outputs(place) for place in range(6)] == [[]] * 6


def test_of_two_cells_with_the_same_code_the_one_that_ran_is_edited(lab):
    with lab.notebook(SETUP, BROKEN, BROKEN) as cells:
        cells.run(0)
        cells.run(2)
        expect(apply(cells[2])).to_contain_text("Changed cell [2].")
        assert [cells.source(1), cells.source(2)] == [BROKEN, REPAIRED]


def test_a_cell_that_has_gone_is_named(lab):
    with lab.notebook(*JOURNEY) as cells:
        cells.run_all(until=4)
        cells.edit(1)
        lab.command("notebook:delete-cell")
        expect(apply(cells[3])).to_have_text("Cell [2] is no longer in this notebook. Nothing was changed.")


def test_a_fix_that_only_runs_cells_again_has_only_that_button(lab):
    with lab.notebook(SETUP, "x = np.ones((4, 3))", "x = x.T", "y = x @ np.ones((4, 2))") as cells:
        for place in (0, 1, 2, 2, 3):
            cells.run(place)
        sources = [cells.source(place) for place in range(4)]
        cells[3].get_by_role("button", name="Run cells").first.click()
        cells.wait_until_run(3, before=5)
        assert cells.outputs(3) == []
        assert [cells.source(place) for place in range(4)] == sources


def test_a_fix_goes_by_the_cells_below(lab):
    marks = "marks = np.random.rand(30, 5)\nmeans = marks.mean(axis=1)"
    below = "pairs = np.column_stack([means, np.ones(30)])"
    with lab.notebook(SETUP, marks, "centred = marks - means", below) as cells:
        cells.run_all(until=2)
        apply(cells[2])
        cells.run_all(until=3)
        assert cells.outputs(3) == []
