"""An array was taken for one of its items, or a tuple or a list for an array. Python only says that it lacks a name."""

from __future__ import annotations

import ast
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.diagnose.failure.frames import Place
from tfdebug.diagnose.walks import is_a_number, tensor_arguments
from tfdebug.infer.graph import Link, Node, Scope
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Repeated, observe
from tfdebug.libraries import crossings, registry
from tfdebug.libraries.describe import describe
from tfdebug.libraries.peeking import MISSING, own_attributes, peek_class
from tfdebug.rules.arrays import containers

Suspect = tuple[Node, Callable[[Fact], Fact]]


def may_be_about_arrays(error: BaseException) -> bool:
    """Most errors for a missing attribute are typos, which are worth no look at the frames."""
    if type(error) is not AttributeError or not isinstance(error.name, str):
        return False
    if _class_of_its_items(error.obj, error.name):
        return True
    if not any(crossings.has_attribute(library, error.name) for library in registry.ADAPTERS if library in sys.modules):
        return False
    if issubclass(type(error.obj), list | tuple):
        return True
    fact = describe(error.obj, most_items=0)
    return isinstance(fact, Tensor) or (isinstance(fact, Layer) and crossings.comes_in_arrays(fact))


def failing_step(interpreter: Interpreter, error: BaseException, place: Place, scope: Scope) -> Node | None:
    if not isinstance(place.site, ast.Attribute | ast.Subscript | ast.Call | ast.BinOp):
        return None
    written = interpreter.evaluate(scope, place.site)
    for operand in written.operands:
        _look_into_a_long_list(interpreter, operand)
    for value, rule in _suspects(interpreter, error, written):
        step = interpreter.add(scope, scope.source.statement(place.site), Link.PART, [value], partial(_of_one, rule))
        step.op, step.operands = "attribute", [value]
        if step.failed:
            return step
    return None


def _look_into_a_long_list(interpreter: Interpreter, value: Node) -> None:
    """In passing, only a short one is described."""
    if type(value.fact) is not Opaque or not isinstance(value.site, ast.Name):
        return
    found, is_certain = interpreter.variables.real_value(value.scope, value.site)
    if type(found) is list and is_certain:
        interpreter.confirm(value, observe(found), certain=True)


def _of_one(rule: Callable[[Fact], Fact], facts: Sequence[Fact]) -> Fact:
    return rule(facts[0])


def _suspects(interpreter: Interpreter, error: BaseException, written: Node) -> Iterator[Suspect]:
    owner = written.operands[0] if written.operands else None
    if owner and type(error) is TypeError and isinstance(written.site, ast.Subscript):
        if isinstance(written.operands[-1].fact, tuple) and _holds_numbers(owner.fact):
            yield owner, partial(containers.require_an_array, name=owner.name, use="takes no index for each axis")
        elif isinstance(owner.fact, Tensor) and not crossings.has_attribute(owner.fact.framework, "__getitem__"):
            yield owner, partial(crossings.require_attribute, attribute="__getitem__", lacking=owner.fact.framework)
        return
    if type(error) is TypeError and isinstance(written.site, ast.BinOp) and _uses_numpy(written.scope):
        for listed, other in itertools.permutations(written.operands):
            if (_holds_numbers(listed.fact) or isinstance(listed.fact, range)) and is_a_number(other.fact):
                yield listed, partial(containers.require_an_array, name=listed.name, use="takes no arithmetic")
    if owner and type(error) is TypeError and written.call and (array := _array_whose_size_is_called(owner)):
        yield array, partial(crossings.require_a_method, attribute=owner.site.attr, lacking=array.fact.framework)  # type: ignore[attr-defined]
    if not owner or type(error) is not AttributeError or not isinstance(error.name, str):
        return
    is_written = isinstance(written.site, ast.Attribute) and written.site.attr == error.name
    if item := _class_of_its_items(error.obj, error.name):
        shape = error.obj.shape  # type: ignore[attr-defined]
        for array in [owner] if is_written else tensor_arguments(written):
            if array.fact is UNSEEN:  # the error holds what no variable does
                interpreter.confirm(array, describe(error.obj), certain=True)
            if isinstance(array.fact, Tensor) and array.fact.shape == shape:
                yield array, partial(containers.require_one_item, item=item, attribute=error.name)
    elif is_written and _holds_numbers(owner.fact) and _is_an_arrays(error.name, owner.fact):
        yield owner, partial(containers.require_an_array, name=owner.name, use=f"has no `{error.name}`")
    elif is_written and isinstance(owner.fact, Tensor | Layer):
        yield owner, partial(crossings.require_attribute, attribute=error.name, lacking=owner.fact.framework)


def _array_whose_size_is_called(callee: Node) -> Node | None:
    is_sizes = isinstance(callee.site, ast.Attribute) and isinstance(callee.fact, int | tuple) and callee.operands
    return callee.operands[0] if is_sizes and isinstance(callee.operands[0].fact, Tensor) else None


def _class_of_its_items(array: object, attribute: str) -> str | None:
    """Where they have what the array lacks."""
    if type(array) is not np.ndarray or array.dtype.kind not in "OU" or not array.size or not array.ndim:
        return None
    first = array.item(0)
    has_it = peek_class(first, attribute) is not MISSING or attribute in own_attributes(first)
    return type(first).__name__ if has_it else None


def _holds_numbers(fact: Fact) -> bool:
    if not isinstance(fact, tuple | list | Repeated):
        return False
    first = fact.item if isinstance(fact, Repeated) else next(iter(fact), None)
    return isinstance(first, Tensor | int | float) or _holds_numbers(first)


def _uses_numpy(scope: Scope) -> bool:
    """In other code, a list in a sum has nothing to do with arrays."""
    return any(value is np for value in scope.globals.values())


def _is_an_arrays(attribute: str, holder: Fact) -> bool:
    libraries = {"numpy", *(tensor.framework for tensor in tensors_in(holder))}
    return any(crossings.has_attribute(library, attribute) for library in libraries)
