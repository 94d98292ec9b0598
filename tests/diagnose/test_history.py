"""One history for the kernel: values are followed through all that ran, and only what ran is blamed."""

import pytest

from tests.diagnose.helpers import NUMPY, TORCH, places, run_all, run_as


@pytest.mark.parametrize(
    "way",
    [
        "kept = {'w': w}\nw = None\nuse = lambda: kept['w']",
        "kept = {}\nkept['w'] = w\ndef use():\n    return kept['w']",
        "class Box:\n    def __init__(self, w):\n        self.w = w\n"
        "    def get(self):\n        return self.w\nuse = Box(w).get",
        "kept = []\nfor i in range(30):\n    kept.append(w * i)\nuse = lambda: kept[-1]",
        "kept = [w + i for i in range(30)]\nuse = lambda: kept[3]",
        "for i in range(30):\n    w = w * 0.5\nuse = lambda: w",
        "w += 1\nw[0] = 0\nuse = lambda: w",
    ],
    ids=["dict", "stored in a dict", "attribute", "list", "comprehension", "loop", "in place"],
)
def test_a_size_is_followed_to_its_birth(kernel, way):
    finding = run_all(kernel, NUMPY, "w = np.ones((7, 2))", way, "x = np.ones((20, 5))", "x @ use()")
    assert "The 7 in `use()` comes from line 1 of cell [2], `w = np.ones((7, 2))`." in finding.story


def test_a_variable_that_was_assigned_again_keeps_the_shape_that_it_had(kernel):
    cells = [NUMPY, "x = np.kron(np.ones((5, 3)), np.ones((2, 1)))", "y = x.T", "x = None", "y @ np.ones((3, 2))"]
    assert run_all(kernel, *cells).fixes[0].diff == ["- y = x.T", "+ y = x"]


def test_a_tensor_changed_in_place_is_blamed_there(kernel):
    finding = run_all(kernel, TORCH, "x = torch.ones(20, 3)", "x.t_()", "nn.Linear(3, 2)(x)")
    assert places(finding, 4)[0] == (3, 1)


def test_a_size_that_a_loop_changed_comes_from_the_loop(kernel):
    finding = run_all(
        kernel,
        f"{NUMPY}\nX = np.random.rand(30, 12, 3)",
        """
        window = X[-1]
        for _ in range(5):
            following = window.reshape(1, 12, 3).mean(axis=1)
            window = np.append(window[1:], following)
        """,
    )
    assert "line 4" in finding.story[0]
    assert places(finding, 2)[0] == (2, 4)


def test_a_line_that_raised_is_not_blamed_later(kernel):
    kernel.setup(f"{NUMPY}\nX = np.ones((48, 12, 3))")
    assert kernel.run("X = X.reshape(48, 12, 1)\nX = X[0]").error
    finding = run_all(kernel, "X @ np.ones((4, 2))")
    assert 2 not in [cell for cell, _ in places(finding, 3)]
    assert "cell [2]" not in " ".join(finding.story)


def test_a_branch_that_was_not_taken_is_not_blamed(kernel):
    branch = "x = np.ones((6, 4))\nif x.sum() < 0:\n    x = x.T.copy().T"
    assert (2, 3) not in places(run_all(kernel, NUMPY, branch, "x @ np.ones(5)"), 3)


def test_a_line_that_has_been_edited_is_not_blamed(kernel):
    run_as(kernel, "a", f"{NUMPY}\nw = np.ones(7)")
    run_as(kernel, "b", "doubled = w * 2")
    run_as(kernel, "a", f"{NUMPY}\nother = 1")
    finding = run_as(kernel, "c", "np.ones((9, 5)) @ doubled").finding
    assert 1 not in [cell for cell, _ in places(finding, 4)]
    assert not any(repaired.cell == 1 for fix in finding.fixes for repaired in fix.cells)


def test_cells_from_before_the_extension_was_loaded_are_followed(notebook):
    notebook.setup("%unload_ext tfdebug")
    notebook.setup(f"{NUMPY}\nX = np.ones((40, 6))")
    notebook.setup("X = X.T")
    notebook.setup("%load_ext tfdebug")
    assert places(run_all(notebook, "X @ np.ones(6)"), 5)[0] == (3, 1)


@pytest.mark.parametrize(
    ("setup", "operand"),
    [
        ("from transformers import BatchEncoding\nbatch = BatchEncoding({'mask': torch.ones(6, 10)})", "batch['mask']"),
        ("def mask_for(x):\n    return torch.ones(x.shape[:2])", "mask_for(h)"),
        ("class Masks:\n    def __getitem__(self, n):\n        return torch.ones(n, 10)\nmasks = Masks()", "masks[6]"),
    ],
)
def test_an_operand_may_be_a_call_or_a_lookup(kernel, setup, operand):
    finding = run_all(kernel, f"{TORCH}\nh = torch.rand(6, 10, 8)", setup, f"h * {operand}")
    assert [operand.shape for operand in finding.operands] == [(6, 10, 8), (6, 10)]


@pytest.mark.parametrize("header", ["x in loader", "step, x in enumerate(loader)"])
def test_a_batch_is_followed_into_its_dataset(kernel, header):
    dataset = (
        "class Pictures(torch.utils.data.Dataset):\n    reads = 0\n    def __len__(self):\n        return 20\n"
        "    def __getitem__(self, i):\n        Pictures.reads += 1\n        return pictures[i].permute(1, 0, 2)"
    )
    finding = run_all(
        kernel,
        f"{TORCH}\npictures, conv = torch.ones(20, 8, 9, 3), nn.Conv2d(3, 4, 3)",
        dataset,
        "loader = torch.utils.data.DataLoader(Pictures(), batch_size=5)",
        f"for {header}:\n    conv(x)",
    )
    assert finding.fixes[0].diff[-1] == "+         return pictures[i].permute(2, 0, 1)"
    kernel.setup("assert Pictures.reads == 5")


def test_an_operand_made_from_a_picture_is_followed(kernel):
    finding = run_all(
        kernel,
        f"{NUMPY}\n{TORCH}\nfrom PIL import Image\nimg, MEAN = Image.new('RGBA', (9, 8)), torch.ones(3, 1, 1)",
        "def to_tensor(picture):\n    return torch.from_numpy(np.array(picture)).permute(2, 0, 1).float()",
        "to_tensor(img) - MEAN",
    )
    assert [operand.shape for operand in finding.operands] == [(4, 8, 9), (3, 1, 1)]


def test_the_history_holds_no_tensor_and_no_class(kernel):
    kernel.setup(f"{NUMPY}\nimport gc, weakref")
    kernel.setup("class Holder:\n    w = np.ones(9)\nheld = Holder()\nx = np.ones(3)")
    kernel.setup("seen = weakref.ref(Holder.w), weakref.ref(x)")
    kernel.check("y = x * held.w[:3]")
    kernel.setup("del Holder, held, x\ngc.collect()\nalive = [reference() is not None for reference in seen]")
    assert kernel["alive"] == [False, False]


def test_a_size_is_not_said_to_come_from_where_it_was_only_read(kernel):
    fitted = "m = keras.Sequential([keras.layers.Dense(4), keras.layers.Dense(1)])\nm(np.ones((2, 3)))"
    finding = run_all(kernel, f"{NUMPY}\nimport keras", fitted, "new = np.ones((5, 4))", "m(new)")
    assert not any("`m(new)`" in sentence for sentence in finding.story)
    assert not any("Dense(3)" in line for fix in finding.fixes for line in fix.diff)


def test_the_call_that_built_an_operand_is_told_from_its_neighbours(kernel):
    start = "def start(n):\n    return {'bias': np.zeros(n), 'weights': np.ones((2, n)), 'others': np.ones((n, n, n))}"
    finding = run_all(kernel, NUMPY, start, "p = start(4)", "np.ones((4, 50)) + p['bias']")
    assert any("`np.zeros(n)`" in sentence for sentence in finding.story)
