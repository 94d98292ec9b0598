"""The cells that tfdebug got wrong on an H100."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def run(kernel, case):
    (cell,) = CASES[case]
    ran = kernel.run(cell)
    assert ran.error is not None
    return ran


@pytest.mark.parametrize(
    ("case", "line", "words"),
    [
        ("gpu-embedding-assert", 6, ["embedding", "100", "vocab + 1"]),
        ("gpu-label-assert", 6, ["cross_entropy", "from 1 to 5", "classes 0 to 4"]),
        ("gpu-label-assert-late-batch", 10, ["cross_entropy", "`Y[2500]` is 5"]),
    ],
)
def test_an_assert_is_put_down_to_its_op(gpu, kernel, case, line, words):
    ran = run(kernel, case)
    assert ran.finding.at.line == line
    assert [word for word in [*words, "Restart the kernel"] if word not in ran.text] == []
    assert [step.line for step in ran.report.steps if step.failed] == ([line] if ran.report.traced else [])


@pytest.mark.parametrize("case", ["gpu-out-of-memory-broadcast"])
def test_a_broadcast_that_fills_the_gpu_is_named(gpu, kernel, case):
    finding = run(kernel, case).finding
    assert (finding.kind, [each.shape for each in finding.operands]) == ("out-of-memory", [(400_000, 1), (400_000,)])
    assert "axis of size 1" in finding.summary and "asks for 596 GiB" in " ".join(finding.notes)
    assert finding.severity == "error" and finding.fixes[0].checked


@pytest.mark.parametrize(
    ("case", "line", "cause", "added"),
    [
        ("gpu-model-left-on-cpu", 5, "`model` was never moved", "model.to(x.device)"),
        ("gpu-plain-list-of-layers", 6, "`self.layers` is a plain list", "nn.ModuleList(["),
        ("gpu-to-not-in-place", 5, "returns a copy, which line 5 drops", 'x = x.to("cuda")'),
        ("gpu-hidden-state-on-cpu", 8, "unless it is given a device", "16, device=x.device)"),
    ],
)
def test_a_device_card_names_the_cause_and_its_fix_runs(gpu, kernel, case, line, cause, added):
    ran = run(kernel, case)
    (fix,) = ran.finding.fixes
    assert cause in ran.text and ran.finding.origins[0].line == line
    assert added in fix.cell and "cuda:0" not in fix.cell
    kernel.setup(fix.cell)
