"""A card calls things by the user's names, and says where a size really came from."""

import pytest

from tests.diagnose.helpers import NUMPY, TORCH, run_all

LOADERS = f"{TORCH}\nfrom torch.utils.data import DataLoader, Dataset, TensorDataset"


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("steps, losses = range(7), [0.5]\nnp.polyfit(steps, losses, 1)", ["steps", "losses"]),
        ("data = np.ones(11)\nmiddle = len(data) / 2\ndata[middle]", ["data", "middle"]),
        ("table, weights = np.ones((6, 4)), [0.2, 0.8]\ntable @ weights", ["table", "weights"]),
    ],
)
def test_a_list_or_a_number_is_called_by_its_name(kernel, cell, names):
    finding = run_all(kernel, NUMPY, cell)
    assert [operand.name for operand in finding.operands] == names
    assert f"`{names[1]}`" in finding.summary


@pytest.mark.parametrize("use", ["    y + torch.ones(16)", "y + torch.ones(60)"], ids=["in the loop", "after it"])
def test_a_short_last_batch_is_called_that(kernel, use):
    loader = "loader = DataLoader(TensorDataset(torch.ones(60, 3), torch.ones(60)), batch_size=16)"
    finding = run_all(kernel, LOADERS, loader, f"for x, y in loader:\n    pass\n{use}")
    assert "The 12 in `y` is the size of the last batch of the loop on line 1. A full one has 16." in finding.story


def test_a_reshape_that_cuts_through_the_samples_is_told(kernel):
    cell = "rows = torch.ones(25, 16, 4, 4).view(-1, 400)\nnn.functional.cross_entropy(rows, torch.zeros(25).long())"
    assert "On line 1, `view` makes rows of 400 values, but each sample has 256." in run_all(kernel, TORCH, cell).story


def test_the_length_of_a_sample_does_not_come_from_the_size_of_a_batch(kernel):
    dataset = "class Texts(Dataset):\n    def __len__(self):\n        return 4\n    def __getitem__(self, i):\n"
    dataset += "        return torch.tensor([len(word) for word in ['a b', 'a b c d'][i % 2].split()]), i"
    finding = run_all(kernel, LOADERS, dataset, "loader = DataLoader(Texts(), batch_size=4)", "next(iter(loader))")
    assert finding.op == "collate"
    assert not any("batch_size" in sentence for sentence in finding.story)


def test_a_vector_that_a_library_passes_is_not_traced_to_one_of_another_length(kernel):
    model = "from scipy.integrate import odeint\ndef sir(y, t):\n    s, i, r = y\n    return [s, i, r]"
    finding = run_all(kernel, NUMPY, model, "times = np.linspace(0, 9, 50)", "odeint(sir, [0.9, 0.1], times)")
    assert finding.op == "unpack"
    assert not any("linspace" in sentence for sentence in finding.story)


def test_a_series_of_counts_is_not_said_to_count_samples(kernel):
    counts = (
        "import pandas as pd\ncounts = pd.Series([0, 1] * 9).value_counts()\nweight = torch.tensor(1.0 / counts.values)"
    )
    cell = "nn.CrossEntropyLoss(weight=weight.float())(nn.Linear(5, 3)(torch.ones(18, 5)), torch.arange(18) % 3)"
    finding = run_all(kernel, TORCH, counts, cell)
    assert finding.story
    assert not any("each sample" in sentence for sentence in finding.story)


def test_an_op_that_has_worked_is_not_the_first_thing_to_change(kernel):
    trained = "layer = nn.Linear(8, 2)\ndef score(x):\n    return layer(x)\nscore(torch.ones(4, 8))"
    finding = run_all(kernel, TORCH, trained, "score(torch.ones(4, 6))")
    assert finding.advice[0] == "Find what made `x` differ this time."


def test_a_line_that_a_fix_leaves_idle_goes_with_its_comment(kernel):
    cell = "X = X.T  # rows first\nX @ np.ones(3)"
    assert run_all(kernel, f"{NUMPY}\nX = np.ones((9, 3))", cell).fixes[0].cell == "X @ np.ones(3)"


def test_a_columns_values_come_from_the_line_that_wrote_that_column(kernel):
    table = """
        import pandas as pd, torch
        sales = pd.DataFrame({"units": range(12)})
        sales["month"] = sales["units"] + 1
        sales["day"] = sales["units"] % 7
        """
    finding = run_all(kernel, table, 'torch.nn.Embedding(12, 2)(torch.tensor(sales["month"].values))')
    assert 'gets its values on line 3 of cell [1], `sales["month"] =' in " ".join(finding.story)


@pytest.mark.parametrize("void", [255, -1])
def test_labels_that_fill_every_class_are_not_advised_to_be_renumbered(kernel, void):
    cell = f"import torch\ntorch.nn.functional.cross_entropy(torch.ones(4, 3), torch.tensor([0, 1, 2, {void}]))"
    advice = run_all(kernel, cell).advice[0]
    assert advice.startswith(f"If {void} marks") and f"ignore_index={void}" in advice
