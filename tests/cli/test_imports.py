import subprocess
import sys

import pytest

HEAVY = {"anywidget", "cupy", "dask", "ipywidgets", "jax", "keras", "matplotlib", "pandas", "tensorflow", "torch"}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import tfdebug", HEAVY | {"IPython", "numpy"}),
        ("from tfdebug import *", HEAVY | {"IPython"}),
        ("import tfdebug.cli.in_script", HEAVY | {"IPython", "jupyter_client"}),
        ("from IPython import InteractiveShell\nInteractiveShell().run_line_magic('load_ext', 'tfdebug')", HEAVY),
    ],
)
def test_nothing_heavy_is_loaded(code, unwanted):
    loaded = set(
        subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys\nprint(*sys.modules)"], text=True).split()
    )
    assert "tfdebug" in loaded
    assert loaded & unwanted == set()
