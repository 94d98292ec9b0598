"""Explains tensor shape errors: which axis, where its size came from, and what to change.

In a notebook, run `%load_ext tfdebug`, and start a cell with `%%tfcheck`.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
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

__version__ = "0.1.0"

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

# Each name is imported at its first use. pytest imports this package for its plugin in every run, and loading NumPy
# then would cost time, and would come before a conftest.py could set OMP_NUM_THREADS.
_MODULES = ("exercises", "losses", "widgets")
_HOMES = {
    "api": ("explain", "last_report", "trace"),
    "core.errors": ("ShapeError",),
    "ops.api": ("add_n", "concat", "gather_nd"),
    "validators": (
        "assert_params_consistent",
        "check_loss_and_target_compatibility",
        "compute_out_shape",
        "prepare_and_validate",
    ),
}


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return _importlib.import_module(f"{__name__}.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(_importlib.import_module(f"{__name__}.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_ipython_extension(shell: object) -> None:
    _importlib.import_module(f"{__name__}.magic").load(shell)


def unload_ipython_extension(shell: object) -> None:
    _importlib.import_module(f"{__name__}.magic").unload(shell)
