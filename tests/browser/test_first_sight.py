"""At 1440 × 900, a card is on screen as soon as its cell has failed."""

import pytest
from playwright.sync_api import expect

SETUP = "%load_ext tfdebug\nimport numpy as np"
DEEP = "import torch\nmodel = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Linear(5, 2))\n"
CRASH = "model(torch.ones(2, 4))"
FILLER = "\n".join(f"filler_{number} = {number}" for number in range(60))
SLIP = "np.ones((2, 3)) @ np.ones((2, 3))"


def headline(cell):
    return cell.locator(".tfdebug-card > div").first


def test_the_headline_is_in_view_however_the_cell_is_run(lab):
    with lab.notebook(SETUP, FILLER, f"{DEEP}{FILLER}\n{CRASH}", FILLER, FILLER, FILLER) as cells:
        cells.run_all(until=2)
        cells.wait_until_on_screen(headline(cells[2]))
        for keys in ("Control+Enter", "Shift+Enter"):
            cells.run(2, keys)
            cells.wait_until_on_screen(headline(cells[2]))

        card, error = cells.outputs(2)
        assert "tfdebug-card" in card["data"]["text/html"]
        assert error["ename"] == "RuntimeError"
        assert error["evalue"] in error["traceback"][-1]
        assert "site-packages" not in "".join(error["traceback"])
        assert cells.count(3) is None  # the error still stops Run All


def test_a_user_who_has_scrolled_away_is_left_there(lab):
    waits = "import os, time\nwhile not os.path.exists('go on'):\n    time.sleep(0.05)"
    with lab.notebook(SETUP, f"{waits}\n{FILLER}\n{SLIP}", FILLER) as cells:
        cells.run(0)
        cells.edit(1)
        lab.page.keyboard.press("Control+Enter")
        expect(cells[1].locator(".jp-InputPrompt")).to_contain_text("*")
        cells[1].locator(".cm-line").first.hover()
        lab.page.mouse.wheel(0, -50)
        cells.let_frames_pass()
        (lab.root / "go on").touch()
        cells.wait_until_run(1)
        expect(headline(cells[1])).to_be_attached()
        assert not cells.is_on_screen(headline(cells[1]))


@pytest.mark.parametrize("cell", ["%tb", "np.linalg.inv(np.zeros((2, 2)))"])
def test_tb_and_an_error_with_no_card_show_the_librarys_frames(lab, cell):
    expect(lab.run("np.stack([np.ones(2), np.ones(3)])")).to_contain_text("run %tb to see all of it")
    expect(lab.run(cell)).to_contain_text("site-packages/numpy")
