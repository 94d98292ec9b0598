import os
import sys

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("MPLBACKEND", "agg")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="use a real GPU: see scripts/check_gpu.sh")
    parser.addoption("--emulated-gpu", action="store_true", help="run the kernels on the CPU; see test_kernels.py")


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """An IPython shell takes over `__main__`, after which no test could start a worker process."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def notebook():
    from tests.notebook import Notebook

    opened = Notebook()
    yield opened
    opened.clear()


@pytest.fixture(params=["errors", "on"])
def kernel(notebook, request):
    """A notebook after `%load_ext` alone, and again with every cell traced. Its first cell is [1]."""
    notebook.shell.run_line_magic("tfcheck", request.param)
    return notebook
