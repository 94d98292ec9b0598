"""The slips in tests/cases/repairs.json: the first fix gives what the author meant, if one does as it says."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.mutation.digests import differing, digests_of
from tests.diagnose.helpers import places, run_all, take

CASES = json.loads((Path(__file__).parents[1] / "cases/repairs.json").read_text())
SHORTFALLS = json.loads((Path(__file__).parents[1] / "cases/shortfalls.json").read_text())


def numbers(notebook, cells):
    notebook.clear()
    notebook.setup(cells[0])
    np.random.seed(0)
    if "torch" in cells[0]:
        sys.modules["torch"].manual_seed(0)
    if "keras" in cells[0]:
        sys.modules["keras"].utils.set_random_seed(0)
    for cell in cells[1:]:
        notebook.setup(cell)
    return digests_of(notebook.shell.user_ns)


def first_fix_is_right(kernel, case):
    cells = case["cells"]
    finding = run_all(kernel, *cells)
    if not finding.fixes:
        return None
    fix = finding.fixes[0]
    assert places(finding, len(cells))[0] == (len(cells) if fix.at.in_cell else fix.at.cell, fix.at.line)
    take(kernel, fix, dict(enumerate(cells, 1)))

    fixed = list(cells)
    for repaired in fix.cells:
        fixed[repaired.cell - 1] = repaired.source
    meant = [cell.replace(case["slip"], case["meant"]) for cell in cells]
    return not differing(numbers(kernel, meant), numbers(kernel, fixed), set())


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_the_first_fix_gives_the_authors_numbers(kernel, case, request):
    outcome = {True: [], False: ["other fix"], None: ["no fix"]}[first_fix_is_right(kernel, case)]
    in_this_mode = f"{case['id']} {request.node.callspec.params['kernel']}"
    assert outcome == SHORTFALLS.get(in_this_mode, SHORTFALLS.get(case["id"], []))


def test_a_transposed_gradient_is_blamed_and_not_the_weights_that_it_updates(kernel):
    (case,) = [case for case in CASES if case["id"] == "grad-transposed-blames-init"]
    assert run_all(kernel, *case["cells"]).origins[0].source == "dW = dZ2.T @ A1"


def test_ids_that_are_taken_from_scores_are_first_guessed_to_need_one_hot_rows(kernel):
    (case,) = [case for case in CASES if case["id"] == "labels-need-one-hot"]
    assert "one-hot rows" in run_all(kernel, *case["cells"]).advice[-1].split(". ")[1]


def test_edits_that_are_not_sure_enough_are_only_named(kernel):
    finding = run_all(kernel, "import torch", "torch.rand(6, 4) @ torch.rand(3, 2)")
    assert finding.fixes == []
    assert "may not be what you meant" in finding.advice[-1]


def slip(name):
    return next(case["cells"] for case in CASES if case["id"] == name)


@pytest.mark.parametrize(
    ("name", "diff"),
    [
        ("mean-over-the-features", ["- mean = data.mean(axis=1)", "+ mean = data.mean(axis=0)"]),
        ("transposed-three-cells-up", ["- X = X.T"]),
        (
            "wrong-permute-three-cells-up",
            ["- images = images.permute(0, 2, 1, 3)", "+ images = images.permute(0, 3, 1, 2)"],
        ),
        ("rows-stacked-onto-an-empty-array", ["- rows = np.array([])", "+ rows = np.empty((0, 3))"]),
        (
            "axis-fixed-by-T",
            ["- acc = np.mean(np.argmax(probs, axis=0) == y)", "+ acc = np.mean(np.argmax(probs, axis=1) == y)"],
        ),
    ],
)
def test_the_fix_goes_where_the_slip_is(kernel, name, diff):
    assert run_all(kernel, *slip(name)).fixes[0].diff == diff


def test_a_fix_to_an_earlier_cell_names_the_cells_that_use_it(kernel):
    fix = run_all(kernel, *slip("mean-over-the-features")).fixes[0]
    assert ([repaired.cell for repaired in fix.cells], fix.cell, fix.rerun) == ([3], None, [3, 6])


def test_a_cell_that_grows_its_own_input_needs_a_fresh_start(kernel):
    assert run_all(kernel, *slip("bias-column-added-in-the-failing-cell")).fixes[0].rerun == [2, 3]


def test_a_layer_that_was_not_imported_brings_its_import(kernel):
    cells = [cell.replace(", Flatten", "") for cell in slip("keras-no-flatten-added")]
    fix = run_all(kernel, *cells).fixes[0]
    assert "+ from keras.layers import Flatten" in fix.diff
    take(kernel, fix, dict(enumerate(cells, 1)))


def test_a_table_is_not_grown_for_a_position_that_keeps_growing(kernel):
    finding = run_all(
        kernel,
        "import torch\npositions = torch.nn.Embedding(16, 8)",
        "for start in range(5, 30):\n    positions(torch.arange(start, start + 1))",
    )
    assert finding.fixes == []
    assert any("sequence is longer" in sentence for sentence in finding.story)


HUGGING_FACE = """
    import torch
    from torch import nn
    from transformers import BertConfig, BertForSequenceClassification, BertModel, Trainer, TrainingArguments
    def config(**more):
        return BertConfig(vocab_size=50, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, **more)
    def trainer_for(model, labels):
        data = [{"input_ids": torch.randint(0, 50, (7,)), "labels": torch.tensor(label)} for label in labels]
        quiet = dict(report_to=[], save_strategy="no", disable_tqdm=True)
        options = TrainingArguments("out", max_steps=1, use_cpu=True, **quiet)
        return Trainer(model, options, train_dataset=data)
"""


@pytest.mark.parametrize(
    "trainer",
    [
        "trainer_for(BertForSequenceClassification(config(num_labels=3)), [0.0, 1.0, 2.0, 1.0])",
        "trainer_for(BertForSequenceClassification(config(num_labels=3, problem_type='multi_label_classification')),"
        " [0, 1])",
        "trainer_for(BertForSequenceClassification(config()), [0, 1, 2])",
    ],
)
def test_no_edit_lands_on_the_result_of_the_call_that_failed(kernel, trainer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finding = run_all(kernel, HUGGING_FACE, f"trainer = {trainer}", "trainer.train()")
    assert not any(3 in [repaired.cell for repaired in fix.cells] for fix in finding.fixes)
    assert not any("comes from line 1, `trainer.train()`" in sentence for sentence in finding.story)


def test_a_score_that_is_named_for_the_training_data_may_be_meant_for_it(kernel):
    finding = run_all(
        kernel,
        "import numpy as np\nfrom sklearn import linear_model, metrics, model_selection",
        "X_train, X_test, y_train, y_test = model_selection.train_test_split(np.random.rand(40, 3), np.arange(40))",
        "train_guess = linear_model.Ridge().fit(X_train, y_train).predict(X_test)",
        "train_score = metrics.r2_score(y_train, train_guess)",
    )
    assert any(
        "use `X_train`, not `X_test`" in text for text in [*(fix.title for fix in finding.fixes), *finding.advice]
    )


@pytest.mark.parametrize(("values", "fixed"), [("(a - b) ** 2", ["+ f'{shown.mean():.2f}'"]), ("a + b", [])])
def test_only_errors_are_averaged_to_be_printed(kernel, values, fixed):
    finding = run_all(kernel, f"import numpy as np\na, b = np.ones(5), np.zeros(5)\nshown = {values}", "f'{shown:.2f}'")
    assert [fix.diff[-1] for fix in finding.fixes[:1]] == fixed
    assert "highest score" not in " ".join(finding.advice)
