"""The cells below the one that failed are read from the saved notebook, as evidence for and against a fix."""

import pytest

from tests.diagnose.helpers import NUMPY, TORCH, run_all, run_as, take
from tfdebug.magic.saved_notebook import PATH_FROM_JUPYTER, PATH_FROM_VS_CODE

SCALED = [TORCH, "x = torch.rand(8, 5, 3)\nscale = torch.rand(5)", "x = x * scale"]
TAKES_FIVE = "layer = nn.Linear(5, 2)\nscores = layer(x)"
NET = """
class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.fc = nn.Linear(width, 2)
    def forward(self, x):
        return self.fc(x)
"""


def broken_below(repairs):
    return {text for text, repair in repairs.items() if repair.breaks_below}


@pytest.mark.parametrize("length", [5, 30])
def test_the_cells_below_decide_between_two_fixes(kernel, save, length):
    cells = [NUMPY, "marks = np.random.rand(30, 5)\nmeans = marks.mean(axis=1)", "centred = marks - means"]
    save(*cells, f"pairs = np.column_stack([means, np.ones({length})])")
    take(kernel, run_all(kernel, *cells).fixes[0], dict(enumerate(cells, 1)))
    assert len(kernel["means"]) == length


@pytest.mark.parametrize(
    "below",
    [
        [TAKES_FIVE],
        ["%%time\n" + TAKES_FIVE],
        ["!ls\n%matplotlib inline", "def f(:", "", TAKES_FIVE],
        [NET, "net = Net(5).to('cpu')\nnet(x)"],
        [NET, "class Wide(Net):\n    pass", "Wide(5).forward(x)"],
        ["def score(batch):\n    return batch @ torch.ones(5)", "print(f'{score(x).sum():.2f}')"],
    ],
)
def test_a_use_below_is_followed(kernel, save, repairs, below):
    save(*SCALED, *below)
    run_all(kernel, *SCALED)
    assert "scale.unsqueeze(1)" in broken_below(repairs)
    assert "x.transpose(1, 2)" in repairs.keys() - broken_below(repairs)


def test_a_fix_that_breaks_a_cell_below_says_so(kernel, save):
    cells = [NUMPY, "a, b = np.ones((2, 3)), np.ones((2, 4))", "both = np.concatenate([a, b])"]
    save(*cells, "both.reshape(3, 3)")
    finding = run_all(kernel, *cells)
    assert "`both.reshape(3, 3)` in a cell below would not fit" in finding.fixes[0].title
    assert not finding.fixes[0].checked


def test_no_line_below_is_blamed_or_edited(kernel, save):
    cells = [NUMPY, "marks = np.ones((30, 5))", "low = marks - marks.min(axis=1)"]
    save(*cells, "high = marks.max(axis=1) - marks")
    finding = run_all(kernel, *cells)
    assert [cell.cell for cell in finding.fixes[0].cells] == [3]
    assert not any("high" in origin.source for origin in finding.origins)


def test_nothing_below_is_run(kernel, save):
    watched = "ran = []\nclass Data:\n    @property\n    def total(self):\n        ran.append(1)\ndata = Data()"
    below = ["data.total", "data.total 1", "ran.append(2)", "class Child(Data):\n    ran.append(3)", "import this"]
    kernel.shell.run_line_magic("autocall", "1")
    try:
        save(watched, *SCALED, *below)
        run_all(kernel, watched, *SCALED)
    finally:
        kernel.shell.run_line_magic("autocall", "0")
    assert kernel["ran"] == [] and "Child" not in kernel.shell.user_ns


def test_what_an_earlier_run_left_below_does_not_count(kernel, save, repairs):
    save(*SCALED, "layer = make_layer()", "layer(x)")
    run_all(kernel, *SCALED[:2], "layer = nn.Linear(5, 2)", SCALED[2])
    assert repairs and not broken_below(repairs)


@pytest.mark.parametrize(
    ("cell_id", "edited"), [("id2", "x = scale * x  # all new words here"), (None, "x = x * scale ")]
)
def test_a_cell_is_found_though_it_was_edited_since_it_was_saved(kernel, save, repairs, cell_id, edited):
    save(*SCALED, TAKES_FIVE)
    kernel.setup("\n".join(SCALED[:2]))
    run_as(kernel, cell_id, edited)
    assert "scale.unsqueeze(1)" in broken_below(repairs)


def test_vs_code_tells_of_the_file_in_a_variable(kernel, save, repairs, monkeypatch):
    kernel.shell.user_ns[PATH_FROM_VS_CODE] = str(save(*SCALED, TAKES_FIVE))
    monkeypatch.delenv(PATH_FROM_JUPYTER)
    run_all(kernel, *SCALED)
    assert "scale.unsqueeze(1)" in broken_below(repairs)


@pytest.mark.parametrize(
    "content", [None, b"", b'{"cells": [{"cell_ty', b"\xff\xfe\x00", b"[]", b'{"cells": [1, {"cell_type": "code"}]}']
)
def test_a_file_that_cannot_be_read_leaves_the_card_as_it_is(kernel, save, repairs, content):
    file = save()
    file.unlink()
    if content is not None:
        file.write_bytes(content)
    run_all(kernel, *SCALED)
    assert repairs and not any("below" in name for repair in repairs.values() for name in repair.features)


def test_another_notebooks_cells_do_not_count(kernel, save, repairs):
    save("print('something else')", TAKES_FIVE)
    run_all(kernel, *SCALED)
    assert repairs and not broken_below(repairs)


def test_a_result_that_is_kept_in_a_function_is_kept_in_the_calls_below(kernel, save, repairs):
    score = "def score(x):\n    x.flatten(1)\n    return x @ torch.ones(12)"
    cells = [TORCH, score, "score(torch.rand(8, 4, 3))"]
    save(*cells, "score(torch.rand(2, 4, 3))")
    run_all(kernel, *cells)
    assert "below: mends a failure" in repairs["x = x.flatten(1)"].features
    assert "below: leaves a failure" not in repairs["x = x.flatten(1)"].features


def test_cells_below_that_use_other_data_do_not_count(kernel, save, repairs):
    save(*SCALED, "torch.ones(3) + torch.ones(4)")
    run_all(kernel, *SCALED)
    assert repairs and not any("below" in name for repair in repairs.values() for name in repair.features)


@pytest.mark.parametrize(("below", "is_left_out"), [("print(rows)", True), ("print(depth)", False)])
def test_a_name_that_a_cell_below_reads_is_not_left_out(kernel, save, repairs, below, is_left_out):
    cells = [NUMPY, "rows, columns, depth = np.ones((3, 4)).shape\nrows * columns"]
    save(*cells, below)
    run_all(kernel, *cells)
    assert ("rows, columns" in repairs) is is_left_out
