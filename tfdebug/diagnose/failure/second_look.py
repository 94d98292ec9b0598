"""Learns what could not be predicted of a failed op's operands, and holds them against its rule again."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from types import FunctionType, MethodType
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.diagnose.failure import index_values
from tfdebug.diagnose.failure.frames import Stop
from tfdebug.infer import semantics
from tfdebug.infer.evaluator import named
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.merging import agrees
from tfdebug.infer.symbols import Symbol, observe
from tfdebug.libraries import dead_frames, others
from tfdebug.libraries.peeking import MISSING, own_attributes, peek

_HOLD_OPERANDS = (ast.Tuple, ast.List, ast.Dict, ast.Slice)
_MOST_WRAPPERS = 4


def finds_fault(interpreter: Interpreter, written: Node, stops: Sequence[Stop]) -> bool:
    """`stops` are the frames of the library that `written` called."""
    learnt = [*_other_arrays(interpreter, written), *_passed_arrays(interpreter, written, stops)]
    for node, array in learnt:
        interpreter.confirm(node, array, certain=True)
    knows_indices = index_values.learn(interpreter, written)
    if not (learnt or knows_indices) or written.link is not Link.EXPRESSION:
        return False
    try:
        written.compute([named(source) for source in written.inputs])
    except ShapeError as error:
        if error.finding.severity == "error":
            written.verdict, written.fact, written.predicted = error.finding, UNSEEN, UNSEEN
            written.op = semantics.op_name(written.site, [source.fact for source in written.inputs])
    return written.failed


def visible_operands(node: Node) -> Iterator[Node]:
    """An op's operands, with a method's object. For one that was not seen, those that it is written with."""
    for position, operand in enumerate(node.operands):
        is_method = position == 0 and node.call is not None and isinstance(operand.site, ast.Attribute)
        if is_method or operand.fact is UNSEEN or isinstance(operand.site, _HOLD_OPERANDS):
            yield from visible_operands(operand)
        elif not isinstance(operand.fact, Symbol):
            yield operand


def live(interpreter: Interpreter, node: Node) -> Any:
    """The real object, or `None`. A trace holds none, so an attribute is looked up again."""
    found = interpreter.objects.behind(node.fact)
    if found is None and isinstance(node.site, ast.Attribute) and node.operands:
        owner = live(interpreter, node.operands[0])
        found = None if owner is None else peek(owner, node.site.attr)
    return None if found is MISSING else found


def _other_arrays(interpreter: Interpreter, written: Node) -> Iterator[tuple[Node, Tensor]]:
    """Of a library that has no adapter."""
    for node in visible_operands(written):
        if type(node.fact) is Opaque and (array := others.as_array(live(interpreter, node))):
            yield node, array


def _passed_arrays(interpreter: Interpreter, written: Node, stops: Sequence[Stop]) -> Iterator[tuple[Node, Tensor]]:
    """An argument that no variable holds is gone from the user's frame, but the called function's still has it."""
    call = written.call
    if not call or any(isinstance(arg, ast.Starred) for arg in call.args):
        return
    callee = written.operands[0].fact
    if isinstance(callee, Layer):
        passed = _passed_to_a_layer(callee, stops)
    else:
        passed = _passed_to_a_function(live(interpreter, written.operands[0]), stops)
    row = semantics.callee_op(callee)
    keys = [*range(len(call.args)), *(keyword.arg for keyword in call.keywords)]
    for key, node in zip(keys, written.operands[1:], strict=True):
        seen = observe(passed.get(key), read_values=bool(row and row.op.reads_values))
        array = seen if isinstance(seen, Tensor) else others.as_array(passed.get(key))
        # A wrapper may have changed it on the way, so it counts only where it agrees with what is known.
        if array and (node.fact is UNSEEN or _adds_to(array, node.fact)):
            yield node, array


def _adds_to(array: Tensor, known: Fact) -> bool:
    return isinstance(known, Tensor) and known.framework == array.framework and agrees(known, array)


def _passed_to_a_layer(layer: Layer, stops: Sequence[Stop]) -> dict[object, Any]:
    """By position and by keyword."""
    for stop in reversed(stops):
        if dead_frames.calls_a_layer(stop.frame) and id(stop.frame.f_locals.get("self")) == layer.identity:
            held = dead_frames.untouched_parameters(stop.frame)
            if "args" in held and "kwargs" in held:
                return {**dict(enumerate(held["args"])), **held["kwargs"]}
    return {}


def _passed_to_a_function(function: object, stops: Sequence[Stop]) -> dict[object, Any]:
    is_method = type(function) is MethodType
    code = _own_code(function.__func__ if type(function) is MethodType else function)
    frame = next((stop.frame for stop in reversed(stops) if stop.frame.f_code is code), None)
    if not frame:
        return {}
    held = dead_frames.untouched_parameters(frame)
    positional = frame.f_code.co_varnames[is_method : frame.f_code.co_argcount]
    passed: dict[object, Any] = {position: held[name] for position, name in enumerate(positional) if name in held}
    passed.update(held.items())
    return passed


def _own_code(function: object) -> object:
    """Under any wrappers."""
    for _ in range(_MOST_WRAPPERS):
        function = own_attributes(function).get("__wrapped__", function)
    return function.__code__ if type(function) is FunctionType else None
