"""Finds the values of an index that no variable holds, such as `~mask`, from copies of the arrays that it is made of.

Only the few NumPy ops that are listed here are worked out, and nothing of the user's is called.
"""

from __future__ import annotations

import ast
import contextlib
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tfdebug.core.errors import NoVerdict, ShapeError
from tfdebug.core.facts import Fact, Opaque, Tensor, as_tensor
from tfdebug.core.silence import no_warnings
from tfdebug.infer import python_semantics as python
from tfdebug.infer import semantics
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.sizes import tensors_in
from tfdebug.libraries.describe import MOST_VALUES_READ, describe

_OPERATORS = "getitem invert and or lt le gt ge eq ne add sub mul floordiv mod neg"
_FUNCTIONS = "argmax argmin argsort where nonzero flatnonzero isnan isin ix_"
_OPS: dict[str | None, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in _OPERATORS.split()},
    **{name: getattr(np, name) for name in _FUNCTIONS.split()},
}


def learn(interpreter: Interpreter, node: Node) -> bool:
    """Corrects the operands of an op by the values of the indices in them. Tells whether any has changed."""
    has_changed = False
    for operand in node.operands:
        if learn(interpreter, operand) and operand.link is Link.EXPRESSION:
            has_changed = True
            with contextlib.suppress(ShapeError):
                predicted = operand.compute([source.fact for source in operand.inputs])
                if not isinstance(predicted, Opaque):
                    operand.predicted = predicted
                    interpreter.confirm(operand, predicted, certain=True)
    if node.op in ("getitem", "setitem") and isinstance(node.operands[0].fact, Tensor):
        index = node.operands[1]
        if any(tensor.values is None for tensor in tensors_in(index.fact)):
            with contextlib.suppress(NoVerdict), no_warnings(), np.errstate(all="ignore"):
                values = _as_fact(_values(interpreter, index))
                if isinstance(index.fact, Tensor) and isinstance(values, Tensor):
                    values = replace(values, framework=index.fact.framework, device=index.fact.device)
                if isinstance(index.site, ast.Tuple) and len(values) == len(index.operands):
                    for part, fact in zip(index.operands, values, strict=True):
                        interpreter.confirm(part, fact, certain=True)
                interpreter.confirm(index, values, certain=True)
                has_changed = True
    return has_changed


def _as_fact(value: Any) -> Fact:
    if isinstance(value, tuple):
        return tuple(map(_as_fact, value))
    if isinstance(value, np.ndarray):
        return Tensor(value.shape, value.dtype.name, values=value)
    return describe(value) if isinstance(value, np.generic) else value


def _values(interpreter: Interpreter, node: Node) -> Any:
    if isinstance(node.site, ast.Name) and not isinstance(node.fact, int | float | str | slice | None):
        return _of_variable(interpreter, node, node.site)
    if python.is_known(node.fact):
        return node.fact
    if isinstance(node.fact, Tensor) and node.fact.values is not None and node.fact.framework == "numpy":
        return node.fact.values
    if node.link is not Link.EXPRESSION:
        raise NoVerdict("the user's own function made it")
    if isinstance(node.site, ast.Tuple) and not any(isinstance(part, ast.Starred) for part in node.site.elts):
        return tuple(_values(interpreter, part) for part in node.operands)
    results = list(tensors_in(node.fact))
    if node.op not in _OPS or not results or not all(_can_be_worked_out(node, result) for result in results):
        raise NoVerdict("it is not worked out")
    if not node.call:
        return _applied(node.op, [_values(interpreter, part) for part in node.operands], {})
    callee, *written = node.operands
    given = semantics.arguments(node.call, [_values(interpreter, part) for part in written])
    if given is None:
        raise NoVerdict("its arguments are not known")
    receiver = [_values(interpreter, owner) for owner in callee.operands if isinstance(owner.fact, Tensor)]
    return _applied(node.op, [*receiver, *given[0]], given[1])


def _applied(op: str | None, args: list[Any], kwargs: dict[str, Any]) -> Any:
    result = python.really(lambda: _OPS[op](*args, **kwargs))
    if isinstance(result, Opaque):
        raise NoVerdict("the variables have changed since")
    return result


def _can_be_worked_out(node: Node, result: Tensor) -> bool:
    """The operators that make a mask do the same in every library."""
    is_as_numpys = result.framework == "numpy" or (result.dtype == "bool" and not node.call)
    return is_as_numpys and math.prod(size or 1 for size in result.shape) <= MOST_VALUES_READ


def _of_variable(interpreter: Interpreter, node: Node, site: ast.Name) -> Any:
    value, is_certain = interpreter.variables.real_value(node.scope, site)
    if not is_certain:
        raise NoVerdict("the variable may have changed since")
    fact = describe(value, read_values=True)
    if python.is_known(fact):
        return fact
    tensor = as_tensor(fact)
    # An array of objects would call their own methods.
    if tensor.framework == "pandas" or tensor.values is None or tensor.values.dtype.kind not in "biufU":
        raise NoVerdict("its values cannot be read")
    return tensor.values
