"""An adapter that fails, as on a version of its library that it does not know, harms nothing else."""

import sys
import types

import numpy as np
import pytest

import tfdebug
from tfdebug.libraries import faults


@pytest.fixture
def odd_cupy(monkeypatch):
    """It has no `ndarray`, so its adapter fails on every object that it is asked about."""
    monkeypatch.setitem(sys.modules, "cupy", types.ModuleType("cupy"))
    monkeypatch.setattr(faults, "_failed", set())


def report_of_a_clash():
    try:
        settings = types.SimpleNamespace(left=np.ones(3))
        settings.left + np.ones(4)
    except ValueError as error:
        return tfdebug.explain(error)


def test_the_other_adapters_go_on_and_the_fault_is_told_once(odd_cupy):
    with pytest.warns(RuntimeWarning, match="ndarray"):
        first = report_of_a_clash()
    second = report_of_a_clash()
    assert [report.findings[0].kind for report in (first, second)] == ["dim-mismatch"] * 2
    assert len(first.internal_errors) == 1 and "adapter for cupy" in first.internal_errors[0]
    assert second.internal_errors == []
