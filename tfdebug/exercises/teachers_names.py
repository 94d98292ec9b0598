"""In a notebook, teacher and learner share one namespace. A solution must go on calling the teacher's functions."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

_CODE = (FunctionType, BuiltinFunctionType, ModuleType, type, functools.partial, np.ufunc, np.vectorize)
_UNBOUND = object()


class TeachersNames:
    """The functions, classes and modules around a solution. Data are not kept: an answer may read the same ones."""

    def __init__(self, solution: Callable[..., Any]) -> None:
        namespace = getattr(inspect.unwrap(solution), "__globals__", {})
        is_imported = namespace.get("__spec__") is not None and namespace.get("__name__") != "__main__"
        self.namespace: dict[str, Any] = {} if is_imported else namespace
        self.kept = self._current()
        self._is_first_cell = True

    def _current(self) -> dict[str, Any]:
        return {name: value for name, value in list(self.namespace.items()) if _is_code(value)}

    def cell_ended(self) -> None:
        """The solution's own cell is all the teacher's. After it, the first definition of a name counts."""
        if self._is_first_cell:
            self.kept = self._current()
        else:
            self.kept = self._current() | self.kept
        self._is_first_cell = False

    @contextmanager
    def restored(self, solutions: Mapping[str, Any]) -> Iterator[None]:
        """Swapping names, unlike copying the solution, also reaches the helpers and methods that it calls."""
        teachers = {**self.kept, **solutions}
        learners = {name: self.namespace.get(name, _UNBOUND) for name in teachers}
        self.namespace.update(teachers)
        try:
            yield
        finally:
            for name, value in learners.items():
                if value is _UNBOUND:
                    self.namespace.pop(name, None)
                else:
                    self.namespace[name] = value


def _is_code(value: Any) -> bool:
    if issubclass(type(value), _CODE):
        return True
    return callable(value) and inspect.getattr_static(value, "__wrapped__", None) is not None  # as from `jax.jit`
