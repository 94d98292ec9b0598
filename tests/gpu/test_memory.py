"""Running out of memory. Each result here is larger than a process can address, so none is ever touched."""

import pytest

from tests.diagnose.helpers import run_all
from tfdebug.libraries.memory_errors import request_in

IMPORTS = "import numpy as np, torch\nn = 8_000_000"


@pytest.mark.filterwarnings("ignore:Using a target size")
@pytest.mark.parametrize(
    "cell",
    [
        "np.zeros((n, 1), 'float32') - np.zeros(n, 'float32')",
        "torch.empty(n, 1) * torch.empty(n)",
        "torch.nn.functional.mse_loss(torch.empty(n, 1), torch.empty(n))",
    ],
)
def test_an_accidental_broadcast_is_named_as_that(kernel, cell):
    finding = run_all(kernel, IMPORTS, cell)
    assert (finding.kind, finding.severity) == ("out-of-memory", "error")
    assert {operand.shape for operand in finding.operands} == {(8_000_000, 1), (8_000_000,)}
    assert "asks for 233 TiB" in " ".join(finding.notes) and "tfcheck: ignore" not in " ".join(finding.advice)


def test_pairs_that_were_meant_get_their_sizes_origin_and_no_fix(kernel):
    finding = run_all(kernel, IMPORTS, "points = np.zeros((n, 2), 'int8')", "points[:, None] * np.zeros((n, 2))")
    assert finding.summary.startswith("a result of shape (8000000, 8000000, 2) asks for 931 TiB")
    assert "line 2 of cell [1], `n = 8_000_000`" in finding.story[0] and not finding.fixes


def test_a_layer_that_is_too_large(kernel):
    finding = run_all(kernel, IMPORTS, "torch.nn.Linear(n, n)")
    assert "asks for 233 TiB" in finding.summary and "`n = 8_000_000`" in finding.story[0]


def test_a_size_that_was_computed_from_values(kernel):
    finding = run_all(kernel, IMPORTS, "ids = np.array([3, n])", "np.eye(ids.max() + 1)[ids]")
    assert finding.kind == "out-of-memory" and "asks for 466 TiB" in finding.summary


@pytest.mark.parametrize("cell", ["x = torch.ones(64, 1).cuda() - torch.ones(64).cuda()", "[0] * 2**60"])
def test_memory_that_is_merely_full_gets_no_card(stand_in, notebook, cell):
    stand_in.free = 1024
    ran = notebook.run(f"import torch\n{cell}")
    assert "Memory" in type(ran.error).__name__ and not ran.report.findings


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("RESOURCE_EXHAUSTED: Out of memory allocating 640000000000 bytes.", 640_000_000_000),
        ("Out of memory allocating 640,000,000,000 bytes", 640_000_000_000),
        ("Out of memory while trying to allocate 1.50GiB.", 3 << 29),
        ("OOM when allocating tensor with shape[400000,400000]", None),
    ],
)
def test_the_amount_is_read_in_each_librarys_words(message, asked):
    assert request_in(RuntimeError(message)).asked == asked


@pytest.mark.parametrize("library", ["jax.numpy", "tensorflow"])
def test_other_libraries(notebook, library):
    cell = "a, b = lib.zeros((n, 1)), lib.zeros(n)\nprint((a - b)[0, 0])"
    assert run_all(notebook, f"{IMPORTS}\nimport {library} as lib", cell).kind == "out-of-memory"
