"""Finds the adapters of the frameworks that the user has imported, and looks things up in their tables."""

from __future__ import annotations

import importlib
import sys
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Literal

from tfdebug.core.silence import no_warnings
from tfdebug.libraries.base import Framework, Op, Table

ADAPTERS = (
    "numpy",
    "torch",
    "tensorflow",
    "keras",
    "jax",
    "cupy",
    "dask.array",
    "einops",
    "einops.layers.torch",
    "pandas",
    "tfdebug",
)
"""The adapter of module `a.b` is `FRAMEWORK` in `tfdebug/libraries/a.py`."""

TableName = Literal["functions", "methods", "attributes", "layers", "layer_methods"]


@dataclass
class Index:
    """The tables of the imported frameworks, by the objects that their paths name."""

    frameworks: list[Framework] = field(default_factory=list)
    functions: dict[int, tuple[str, Op]] = field(default_factory=dict)
    layers: dict[type, tuple[str, Framework]] = field(default_factory=dict)
    objects: dict[str, object] = field(default_factory=dict)
    """Keeps each function alive, so that its `id` stays its own."""


@cache
def adapter(name: str) -> Framework:
    module = importlib.import_module(f"{__package__}.{name.partition('.')[0]}")
    framework: Framework = module.FRAMEWORK
    return framework


@cache
def rows(framework: str, table: TableName) -> dict[str, Op]:
    """One table of one framework, with a row for each name."""
    written: Table = getattr(adapter(framework), table)
    return {name: row if isinstance(row, Op) else Op(row) for key, row in written.items() for name in key.split()}


def index() -> Index:
    return _index(tuple(name for name in ADAPTERS if name in sys.modules))


@cache
def _index(names: tuple[str, ...]) -> Index:
    found = Index(list({id(found): found for found in map(adapter, names)}.values()))
    for framework in found.frameworks:
        for path, op in rows(framework.name, "functions").items():
            if (function := resolve(path)) is not None:
                found.objects[path] = function
                found.functions.setdefault(id(function), (path, op))
        for path in rows(framework.name, "layers"):
            if isinstance(cls := resolve(path), type):
                found.layers.setdefault(cls, (path, framework))
    return found


def resolve(path: str) -> object | None:
    """The object that a dotted path names, or `None` if this version of the framework lacks it."""
    root, *names = path.split(".")
    with no_warnings():  # a deprecated name must not warn in the user's cell
        return reduce(lambda owner, name: getattr(owner, name, None), names, sys.modules.get(root))
