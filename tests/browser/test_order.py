"""Cards for cells that ran out of order, with JupyterLab's own cell ids and saved file."""

from playwright.sync_api import expect

CELLS = ("%load_ext tfdebug\nimport numpy as np", "x, w = np.ones((5, 3)), np.ones(3)", "x @ w", "x = x[:, :2]")


def test_after_scrolling_up_the_button_runs_the_cells_above_and_not_the_one_below(lab):
    with lab.notebook(*CELLS) as cells:
        cells.run_all(until=3)
        cells.run(2)
        expect(cells[2]).to_contain_text("which stands below this cell in the saved notebook")
        cells[2].get_by_role("button", name="Run cells [2] and [5] again").click()
        cells.wait_until_run(2, before=5)
        assert [output["output_type"] for output in cells.outputs(2)] == ["execute_result"]


def test_a_cell_that_is_not_saved_yet_gets_a_fix_for_each_place(lab):
    with lab.notebook(*CELLS[:2], "print(w)", CELLS[2]) as cells:
        cells.run_all(until=3)
        cells.edit(1)
        lab.command("notebook:insert-cell-below")
        lab.run(CELLS[3])
        cells.wait_until_run(2)
        cells.run(3)
        cells.run(4)
        expect(cells[4]).to_contain_text("If cell [5] stands above this cell")
        cells[4].get_by_text("More:").click()
        expect(cells[4].get_by_text("stands below this cell")).to_be_visible()
