import pytest


@pytest.fixture(params=["errors", "on"])
def kernel(notebook, request):
    """A notebook after `%load_ext` alone, and again with every cell traced. Its first cell is [1]."""
    notebook.shell.run_line_magic("tfcheck", request.param)
    return notebook
