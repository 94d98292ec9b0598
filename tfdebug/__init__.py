"""Explains tensor shape errors: which axis, where its size came from, and what to change.

In a notebook, run `%load_ext tfdebug`, and start a cell with `%%tfcheck`.
"""

import importlib as _importlib
from types import ModuleType as _ModuleType

from tfdebug import losses
from tfdebug.api import explain, last_report, trace
from tfdebug.core.errors import ShapeError
from tfdebug.ops.api import add_n, concat, gather_nd
from tfdebug.validators import (
    assert_params_consistent,
    check_loss_and_target_compatibility,
    compute_out_shape,
    prepare_and_validate,
)

__all__ = [
    "ShapeError",
    "add_n",
    "assert_params_consistent",
    "check_loss_and_target_compatibility",
    "compute_out_shape",
    "concat",
    "explain",
    "gather_nd",
    "last_report",
    "losses",
    "prepare_and_validate",
    "trace",
]


def __getattr__(name: str) -> _ModuleType:
    # These need ipywidgets or IPython, which `import tfdebug` does not load.
    if name in ("exercises", "widgets"):
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_ipython_extension(shell: object) -> None:
    _importlib.import_module(f"{__name__}.magic").load(shell)


def unload_ipython_extension(shell: object) -> None:
    _importlib.import_module(f"{__name__}.magic").unload(shell)
