"""Facts about things that are called or iterated, and how to look at an object without running its code."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from tfdebug.core.facts import Fact, Opaque
from tfdebug.libraries import registry
from tfdebug.libraries.describe import describe, is_ordinary

MISSING: Any = object()

MOST_ITEMS_IN_PASSING = 256
"""A longer list is looked into only where an op gets it, since a variable is described each time that it is read."""


@dataclass(frozen=True, slots=True)
class Symbol(Opaque):
    """A module, class or function."""

    identity: int = 0
    target: Callable[[], Any] = field(default=lambda: None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Method:
    receiver: Fact
    name: str


@dataclass(frozen=True, slots=True)
class Stream:
    """What `zip` or `enumerate` returns: each item is a tuple of its sources' items."""

    sources: tuple[Fact, ...]


def observe(obj: object, *, read_values: bool = False, in_full: bool = True) -> Fact:
    cls = type(obj)
    if cls is FunctionType:  # held weakly, since its closure may hold tensors
        return Symbol(obj.__name__, id(obj), weakref.ref(obj))  # type: ignore[attr-defined]
    is_builtin = cls is BuiltinFunctionType and issubclass(type(obj.__self__), ModuleType)  # type: ignore[attr-defined]
    is_class = issubclass(cls, type) and is_ordinary(obj)  # type: ignore[arg-type]
    if is_builtin or is_class or issubclass(cls, ModuleType) or id(obj) in registry.index().functions:
        return Symbol(cls.__name__, id(obj), lambda: obj)
    return describe(obj, read_values=read_values) if in_full else describe(obj, most_items=MOST_ITEMS_IN_PASSING)


def _is_plain(obj: Any) -> bool:
    """Whether its attributes are where they seem to be, which a proxy's are not."""
    cls = type(obj)
    if not is_ordinary(cls) or (issubclass(cls, type) and not is_ordinary(obj)):
        return False
    return not any(type(vars(base).get("__dict__")) is property for base in cls.__mro__)


def own_attributes(obj: object) -> dict[str, Any]:
    if not _is_plain(obj):
        return {}
    try:
        attributes = object.__getattribute__(obj, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return attributes if type(attributes) is dict else {}


def peek_class(obj: object, name: str) -> Any:
    """What an object's class has under a name, or `MISSING`."""
    return next((vars(base)[name] for base in type(obj).__mro__ if name in vars(base)), MISSING)


def peek(obj: object, name: str) -> Any:
    """An attribute that can be read without running a property or `__getattr__`, or `MISSING`."""
    found = inspect.getattr_static(obj, name, MISSING) if _is_plain(obj) else MISSING
    attributes = own_attributes(obj)
    if found is MISSING:
        stores = (attributes.get(store, {}) for store in ("_modules", "_parameters", "_buffers"))  # PyTorch's
        return next((store[name] for store in stores if issubclass(type(store), dict) and name in store), MISSING)
    if attributes.get(name, MISSING) is found:
        return found
    if type(found) is staticmethod:
        return found.__func__
    if type(found) is FunctionType:
        return found if issubclass(type(obj), type) else MethodType(found, obj)
    if type(found) is MemberDescriptorType and not issubclass(type(obj), type):
        try:
            return found.__get__(obj)
        except AttributeError:  # an empty slot
            return MISSING
    return MISSING if peek_class(found, "__get__") is not MISSING else found
