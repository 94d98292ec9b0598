"""A device-side assert: which op is blamed, from what evidence, and that the GPU is left alone."""

import json
import re
from pathlib import Path

import pytest

from tests.diagnose.helpers import run_all
from tests.gpu.cells import IMPORTS

DATA = """
    X, Y = torch.randn(640, 8), torch.arange(640) % 5
    Y[300] = 7
    model, criterion = nn.Linear(8, 5).to(device), nn.CrossEntropyLoss()
    """
OWN_DATASET = """
    class Rows(Dataset):
        def __init__(self, x, y):
            self.x, self.y = x, y
        def __len__(self):
            return len(self.x)
        def __getitem__(self, i):
            return self.x[i], self.y[i]
    loader = DataLoader(Rows(X, Y.numpy()), batch_size=8)
    """
TRAIN = """
    def train(loader):
        for step, (xb, yb) in enumerate(loader):
            xb, yb = xb.to(device), yb.to(device)
            loss = criterion(model(xb), yb)
            loss.backward()
    train(loader)
    """


pytestmark = pytest.mark.usefixtures("gpu")


@pytest.mark.parametrize("noticed_on", [3, 5])
def test_a_label_is_found_in_a_loaders_dataset(stand_in, kernel, noticed_on):
    if noticed_on == 3:  # in the next turn
        stand_in.raises_at.clear()
    finding = run_all(kernel, IMPORTS, DATA, "loader = DataLoader(TensorDataset(X, Y), batch_size=8)", TRAIN)
    assert finding.at.line == 4 and finding.notes[0].startswith("`Y[300]` is 7")
    assert f"only noticed on line {noticed_on}" in finding.notes[1]
    assert "where" not in finding.details, "its place in the batch is not known"


def test_a_label_is_found_in_the_users_own_dataset_which_is_not_run_again(kernel):
    counted = OWN_DATASET.replace("return self.x[i]", "calls.append(i); return self.x[i]")
    finding = run_all(kernel, IMPORTS + "\ncalls = []", DATA, counted, TRAIN)
    assert finding.notes[0].startswith("`self.y[300]` is 7")
    assert kernel["calls"] in (list(range(304)), list(range(312))), "a real GPU may notice in the next turn"


def test_only_the_column_that_reaches_an_op_counts(kernel):
    finding = run_all(
        kernel,
        IMPORTS,
        """
        pairs = torch.stack([torch.arange(900) % 30, torch.arange(900) % 10], 1)
        pairs[700, 0] = 30
        users, items = nn.Embedding(30, 4).to(device), nn.Embedding(10, 4).to(device)
        for start in range(0, 900, 10):
            batch = pairs[start : start + 10].to(device)
            liked = items(batch[:, 1])
            (liked * users(batch[:, 0])).sum().backward()
        """,
    )
    assert finding.at.line == 7 and finding.notes[0].startswith("`pairs[700, 0]` is 30")


@pytest.mark.parametrize(
    ("labels", "note"),
    [
        ("y = Y.cuda() - 1", "`Y[0]` is 0, which becomes -1"),
        ("y = torch.from_numpy(Y.numpy()).to(device).view(3, 2).flatten()", "`Y[5]` is 5"),
        ("y = torch.tensor([0, 1, 2, 3, 4, 9]).cuda()", "The values of `y` run from 0 to 9"),
        ("y = torch.arange(6, device=device)", "The values of `y` run from 0 to 5"),
    ],
)
def test_values_are_followed_to_the_gpu(notebook, labels, note):
    cell = f"Y = torch.arange(6)\n{labels}\nF.cross_entropy(torch.ones(6, 5, device=device), y).item()"
    assert run_all(notebook, IMPORTS, cell).notes[0].startswith(note)


@pytest.mark.parametrize(
    "labels",
    [
        "y = Y.cuda(); y[y == 5] = 0",
        "y = Y.cuda(); y.clamp_(max=4)",
        "y = Y.cuda() % 5",
        "y = Y[:5].cuda()",
        "y = Y[Y < 5].cuda()",
    ],
)
def test_a_bad_value_that_never_reached_the_op_is_not_blamed(notebook, labels):
    finding = run_all(
        notebook,
        IMPORTS,
        f"Y = torch.arange(6)\n{labels}\nids = (torch.ones(len(y)) * 9).long().cuda()",
        "F.cross_entropy(nn.Embedding(3, 5).cuda()(ids), y).item()",
    )
    assert finding.kind == "device-assert" and "The indices in `ids` must be 0 to 2" in " ".join(finding.notes)


def test_where_values_are_lost_each_op_that_checks_them_is_listed(notebook):
    finding = run_all(
        notebook,
        IMPORTS,
        "table, head = nn.Embedding(10, 4).cuda(), nn.Linear(4, 3).cuda()\nsafe = torch.arange(10)",
        "ids, y = (torch.rand(64) * 10).long().cuda(), (torch.ones(64) * 3).long().cuda()",
        "table(safe.cuda())\nscores = head(table(ids))\nloss = F.cross_entropy(scores, y)",
        "print(loss)",
    )
    assert finding.kind == "device-assert" and finding.notes[0].startswith("Restart the kernel")
    assert finding.notes[2:] == [
        "`table` on line 2 of cell [4]. The indices in `ids` must be 0 to 9.",
        "`cross_entropy` on line 3 of cell [4]. The labels in `y` must be 0 to 2.",
    ]


BERT = """
    from transformers import BertConfig, BertForSequenceClassification
    sizes = dict(vocab_size=30, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
    model = BertForSequenceClassification(BertConfig(**sizes, num_labels=2)).to(device)
    batch = {"input_ids": torch.ones(8, 5, dtype=torch.long), "labels": torch.arange(8) % 4}
    """


def test_a_label_is_found_in_a_dict_that_is_spread_into_a_model(kernel):
    step = "moved = {key: value.cuda() for key, value in batch.items()}\nmodel(**moved).loss.item()"
    finding = run_all(kernel, IMPORTS, BERT, step)
    assert "`moved['labels']` holds the label 2" in finding.summary and "num_labels=4" in finding.fixes[0].diff[1]


def test_an_entry_of_a_dict_whose_values_are_lost_is_listed(notebook):
    step = "batch = {key: value.cuda() for key, value in batch.items()}\nmodel(**batch).loss.item()"
    assert "The labels in `batch['labels']` must be 0 to 1." in " ".join(run_all(notebook, IMPORTS, BERT, step).notes)


def test_scores_that_are_no_probabilities_are_suspected(notebook):
    cell = "p = torch.rand(4, device=device) + 1\nF.binary_cross_entropy(p, torch.ones(4, device=device)).item()"
    assert "The values in `p` must be 0 to 1." in " ".join(run_all(notebook, IMPORTS, cell).notes)


def test_a_fix_asks_for_a_restart_and_not_for_a_rerun(kernel):
    cell = "y = torch.arange(1, 6).cuda()\nF.cross_entropy(torch.ones(5, 5).cuda(), y).item()"
    fixes = run_all(kernel, IMPORTS, cell).fixes
    assert fixes and all(fix.rerun == [] and "restart the kernel" in fix.title for fix in fixes)


def test_cublas_may_be_the_one_to_notice(stand_in, kernel):
    stand_in.raises_at["linear"] = "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED"
    cell = "head = nn.Linear(2, 2).cuda()\nh = nn.Embedding(4, 2).cuda()(torch.tensor([9]).cuda())\nhead(h)"
    assert run_all(kernel, IMPORTS, cell).at.line == 2


def test_another_cuda_error_gets_no_card(kernel):
    ran = kernel.run(f"{IMPORTS}\nraise RuntimeError('CUDA error: CUBLAS_STATUS_NOT_INITIALIZED')")
    assert ran.error is not None and not ran.report.findings


def test_until_the_restart_correct_code_is_not_blamed(kernel):
    run_all(kernel, IMPORTS, "nn.Embedding(4, 2).cuda()(torch.tensor([9]).cuda()).sum().item()")
    finding = run_all(kernel, "nn.Embedding(10, 2).cuda()(torch.tensor([9]).cuda())")
    assert "still stopped" in finding.summary and not finding.fixes


def test_a_cell_that_ends_before_the_gpu_reports_gets_a_warning(notebook):
    notebook.setup(IMPORTS)
    ran = notebook.check("h = nn.Embedding(4, 2).cuda()(torch.tensor([9]).cuda())")
    assert (ran.error, ran.finding.severity) == (None, "warning") and "device-side assert" in ran.text


def test_of_labels_too_many_to_copy_the_extremes_are_learned(notebook):
    notebook.setup(
        IMPORTS + "\nmask = torch.zeros(5, 1024, 1024, dtype=torch.long, device=device); mask[0, 0, 0] = 255"
    )
    finding = notebook.check("F.cross_entropy(torch.zeros(5, 2, 1024, 1024, device=device), mask).item()").finding
    assert finding.notes[0] == "The values of `mask` run from 0 to 255." and not finding.fixes


@pytest.mark.parametrize(("setting", "value"), [("capturing", True), ("sync_debug_mode", 1), ("sync_debug_mode", 2)])
def test_tracing_does_not_wait_for_the_gpu_where_that_is_forbidden(stand_in, notebook, setting, value, monkeypatch):
    notebook.setup(IMPORTS + "\ntable, ids = nn.Embedding(4, 2).cuda(), torch.arange(4).cuda()")
    waits = []
    monkeypatch.setattr(stand_in, "_wait", lambda: waits.append(setting))
    notebook.check("h = table(ids)")
    assert waits, "it does wait otherwise"
    waits.clear()
    setattr(stand_in, setting, value)
    assert (notebook.check("h = table(ids)").error, waits) == (None, [])


@pytest.mark.parametrize("page", ["docs/gpu.md", "notebooks/09_gpu.ipynb"])
def test_the_card_that_a_page_shows_is_the_real_one(notebook, page):
    text = (Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    if page.endswith(".ipynb"):
        text = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    cell, card = re.search(r"```py\n(.*?)```.*?```text\n(.*?)```", text, re.DOTALL).groups()
    shown = [" ".join(line.split()) for line in notebook.run(cell).text.split("\n")]
    assert [line for line in card.strip().split("\n") if " ".join(line.split()) not in shown] == []


def test_the_manuals_example_of_this_kind(notebook):
    page = (Path(__file__).parents[2] / "docs/findings.md").read_text(encoding="utf-8")
    cell = re.search(r"## device-assert\n.*?```py\n(.*?)```", page, re.DOTALL)[1]
    assert run_all(notebook, f"{IMPORTS}\ntorch.manual_seed(0)", cell).kind == "device-assert"
