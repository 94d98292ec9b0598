"""`%tfcheck explore` after real cells: it shows the user's own case, and says what the card says."""

import json
from pathlib import Path

import pytest

from tests.notebook import HEADER
from tests.widgets.driving import control, said, texts
from tests.widgets.test_loss import rows
from tfdebug.render.document import literal
from tfdebug.render.topics import lesson_for, widget_for_finding
from tfdebug.widgets.explore import widget_for

FILES = sorted((Path(__file__).parents[1] / "cases").glob("*bugs.json"))
CASES = [case for path in FILES for case in json.loads(path.read_text())]
TORCH = "import torch\nfrom torch import nn\n"


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_the_widget_agrees_with_the_card(notebook, case):
    for header in (HEADER, ""):
        notebook.clear()
        notebook.setup(case.get("setup") or "pass")
        report = notebook.run_raw(header + case["code"]).report
        for finding in report.findings[:1]:
            widget = widget_for(report)
            name = widget_for_finding(finding) or "flow"
            assert repr(widget) == f"<tfdebug.widgets.{name}>"
            check_agreement(widget, name, finding)
            lesson_of_framework = {6: "keras", 7: "torch"}.get(lesson_for(finding), "")
            assert lesson_of_framework in case.get("setup", "") + case["code"]


def check_agreement(widget, name, finding):
    words = said(widget)
    if finding.severity == "error":
        assert "✗" in texts(widget)
        assert "accepts this pair" not in words
        assert "raises nothing" not in words or name == "add_n"  # which shows what `+` does in its place
    else:
        assert "!" in texts(widget)
        assert not any(claim in words for claim in ("rejects this pair", " fails.", "raises an error"))
    shapes = {operand.shape for operand in widget.finding().operands}
    if name == "gather":
        assert finding.operands[0].shape in shapes
        assert f"holds {finding.details['index']}," in words if "index" in finding.details else "coordinates" in words
    elif name == "reshape":
        assert widget.finding().violation == finding.violation
    elif finding.kind == "silent-broadcast" and name == "operator":
        assert all(str(operand.shape) in texts(widget) for operand in finding.operands)
    else:
        assert literal(finding.summary).replace("`", "").lower()[:400] in words.lower()


@pytest.fixture
def explore(notebook):
    def explore(setup, code, *, traced=False):
        notebook.setup(f"import numpy as np\n{setup}")
        ran = notebook.check(code) if traced else notebook.run(code)
        assert "%tfcheck explore" in ran.text
        return widget_for(ran.report)

    return explore


@pytest.mark.parametrize(
    ("setup", "code", "words"),
    [
        ("total = np.zeros(4)", "total += np.ones((3, 4))", "+= in NumPy fails."),
        ("total = np.zeros(4, int)", "total += np.ones(4)", "+= in NumPy fails."),
        ("total = np.zeros(4)", "total *= np.ones(3)", "*= in NumPy fails."),
        (f"{TORCH}a = torch.ones(4)", "a.sub_(torch.ones(3, 4))", "-= in PyTorch fails."),
        ("a = np.ones(4)", "a - np.ones(3)", "- in NumPy fails."),
        ("a = np.ones(4)", "a == np.ones(3)", "== in NumPy fails."),
        ("import tensorflow as tf", "tf.ones(2) * tf.ones(2, tf.int32)", "* in TensorFlow fails."),
        (f"{TORCH}z = torch.tensor([-2.0, 3.0])", "nn.BCELoss()(z, torch.ones(2))", "PyTorch rejects this pair."),
        ("a = np.ones((4, 3))", "a @ a", "These fit: a @ a.T; a.T @ a"),
        ("a = np.ones((4, 3))", "a.reshape(-1, 5)", "a has 12 elements, which is not a multiple of 5"),
    ],
)
def test_it_shows_the_users_own_op(explore, setup, code, words):
    assert words in said(explore(setup, code))


@pytest.mark.parametrize(
    ("code", "index", "words"),
    [
        ("x[2, 7]", "[2, 7]", "holds 7, but axis 1"),
        ("x[-1, 7]", "[-1, 7]", "holds 7, but axis 1"),
        ("x[5, 2]", "[5, 2]", "holds 5, but axis 0"),
        ("x[[1, 2], [0, 9]]", "[2, 9]", "the index that failed, at [1]"),
        ("x[:, 7]", "[0, 7]", "no single position on axis 0, so 0 stands in"),
        ("x[1, 2, 0]", "[1, 2, 0]", "has 3 coordinates, but x has 2 axes"),
    ],
)
def test_it_shows_the_users_own_index(explore, code, index, words):
    widget = explore("x = np.ones((3, 4))", code)
    assert control(widget, "Indices").value == index
    assert words in said(widget)


def test_an_op_with_bounds_of_its_own_is_not_judged_as_square_brackets_are(explore):
    embedding = explore(f"{TORCH}table = nn.Embedding(5, 2)", "table(torch.tensor([1, -1]))")
    assert "PyTorch's embedding raises an error, and does not count from the end." in said(embedding)
    assert not any("counts from the end" in text for text in texts(embedding))
    take = explore("import jax.numpy as jnp", "jnp.take(jnp.ones(3), jnp.array([7]))", traced=True)
    assert "returns NaN" in said(take)
    assert not any("clamped" in text for text in texts(take))


def test_a_missing_axis_opens_on_all_the_tensors(explore):
    widget = explore("a, b = np.ones((2, 3)), np.ones((2, 4))", "np.concatenate([a, b], axis=2)")
    assert said(widget).startswith("a has no axis 2")
    assert control(widget, "b").value == "(2, 4)"


def test_the_labels_are_the_users_own_in_their_order(explore):
    widget = explore(TORCH, "nn.CrossEntropyLoss()(torch.ones(3, 4), torch.tensor([0, 1, 7]))")
    assert rows(widget, "The target as given") == [["0"], ["1"], ["7"]]


def test_from_logits_is_kept(explore):
    setup = "import keras\nloss = keras.losses.CategoricalCrossentropy(from_logits=True)"
    widget = explore(setup, "loss(np.array([0, 1, 2]), np.ones((3, 4), 'float32'))")
    assert control(widget, "from_logits").value is True
