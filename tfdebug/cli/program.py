"""Sets a process up as `python SCRIPT` or `python -m MODULE` would. runpy cannot, as it compiles the file itself."""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType

MODULE_PREFIX = "-m "
"""A module goes among the files as `-m NAME`, which the command line takes for no file's name."""


class NoModuleError(Exception):
    pass


def become(name: str, arguments: list[str]) -> tuple[ModuleType, str]:
    """The new `__main__`, and the path of its file as a card names it."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __annotations__={})
    if name.startswith(MODULE_PREFIX):
        return module, _become_module(module, name.removeprefix(MODULE_PREFIX), arguments)
    filename = os.path.join(os.getcwd(), name)
    vars(module).update(__file__=filename, __cached__=None, __loader__=SourceFileLoader("__main__", filename))
    sys.argv = [name, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(name)))
    return module, name


def _become_module(module: ModuleType, name: str, arguments: list[str]) -> str:
    folder = os.getcwd()
    sys.argv = ["-m", *arguments]
    sys.path.insert(0, folder)
    spec = _find(name)
    if spec.submodule_search_locations is not None:
        spec = _find(f"{name}.__main__")
    if not spec.origin or not isinstance(spec.loader, SourceFileLoader):
        raise NoModuleError(f"{spec.name} has no source file")
    vars(module).update(
        __file__=spec.origin, __cached__=spec.cached, __loader__=spec.loader, __package__=spec.parent, __spec__=spec
    )
    sys.argv[0] = spec.origin
    return spec.origin.removeprefix(folder + os.sep)


def _find(name: str) -> ModuleSpec:
    """Imports the packages above the module, whose own errors pass through."""
    try:
        spec = find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        spec = None
    if spec is None:
        raise NoModuleError(f"there is no module named {name}")
    return spec
