"""The same slip, written in another style, gets the same answer."""

import pytest

from tests.diagnose.helpers import run_all

IMPORTS = "import numpy as np, torch\nimport torch.nn.functional as F"


def edited(kernel, statements, cells):
    """The first fix's new line, with the statements in one cell or in one each."""
    finding = run_all(kernel, IMPORTS, *(statements if cells == "many" else ["\n".join(statements)]))
    (line,) = [line for line in finding.fixes[0].diff if line.startswith("+ ")]
    assert finding.origins[0].source == finding.fixes[0].diff[0][2:]
    return line[2:]


each_layout = pytest.mark.parametrize("cells", ["one", "many"])


@each_layout
@pytest.mark.parametrize("mean", ["data.mean(axis={})", "data.mean({})", "np.mean(data, axis={})", "np.mean(data, {})"])
@pytest.mark.parametrize("difference", ["data - mean", "np.subtract(data, mean)"])
def test_a_mean_over_the_wrong_axis(kernel, cells, mean, difference):
    statements = ["data = np.random.rand(50, 4)", f"mean = {mean.format(1)}", "n = 3", "k = n + 1", f"z = {difference}"]
    assert edited(kernel, statements, cells) == f"mean = {mean.format(0)}"


@each_layout
@pytest.mark.parametrize("product", ["a @ {}", "a.matmul({})", "torch.matmul(a, {})", "torch.mm(a, {})"])
def test_a_missing_transpose(kernel, cells, product):
    statements = [
        "a = torch.rand(20, 6)",
        "b = a[:9]",
        f"c = {product.format('b')}",
        "d = c + torch.ones(20, 9)",
    ]
    if cells == "many":  # a later cell has not run, so nothing is known of it
        statements[2:] = ["\n".join(statements[2:])]
    assert edited(kernel, statements, cells) == f"c = {product.format('b.T')}"


@each_layout
@pytest.mark.parametrize("scaled", ["h * {}", "h.mul({})", "torch.mul(h, {})"])
def test_a_mask_without_its_last_axis(kernel, cells, scaled):
    statements = [
        "ids = torch.randint(0, 30, (6, 10))",
        "h = torch.nn.Embedding(30, 8)(ids)",
        "mask = ids != 0",
        f"out = {scaled.format('mask')}",
    ]
    assert edited(kernel, statements, cells) == "mask = (ids != 0).unsqueeze(-1)"


@each_layout
@pytest.mark.parametrize("name", ["{}_{}", "{}{}", "{1}_{0}"], ids=["y_train", "yTrain", "train_y"])
def test_the_labels_of_the_other_split(kernel, cells, name):
    def called(what, split):
        return name.format(what, split.title() if name == "{}{}" else split)

    statements = [
        f"{called('y', 'train')}, {called('y', 'test')} = torch.rand(80), torch.rand(20)",
        f"{called('guess', 'test')} = torch.rand(20)",
        f"loss = F.mse_loss({called('guess', 'test')}, {called('y', 'train')})",
    ]
    assert edited(kernel, statements, cells) == f"loss = F.mse_loss({called('guess', 'test')}, {called('y', 'test')})"
