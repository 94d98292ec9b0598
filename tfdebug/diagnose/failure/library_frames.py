"""Explains a failure inside a library's model from the library's own dead frames."""

from __future__ import annotations

import ast
import inspect
import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from types import FrameType
from typing import Any

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Finding, Kind
from tfdebug.core.sources import Definition, file_source
from tfdebug.diagnose.failure import births, first_calls, uneven_samples
from tfdebug.diagnose.failure.frames import Stop, place_in
from tfdebug.diagnose.failure.operand_names import rename_in_words
from tfdebug.diagnose.walks import ancestors
from tfdebug.infer import semantics
from tfdebug.infer.evaluator import named, unknown
from tfdebug.infer.graph import Link, Node, Scope
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.merging import is_size
from tfdebug.infer.past import leftovers
from tfdebug.infer.sizes import identity, tensors_in
from tfdebug.infer.symbols import observe
from tfdebug.libraries import dead_frames, registry
from tfdebug.libraries.base import Op
from tfdebug.libraries.models import is_layer
from tfdebug.rules.axes import size_product
from tfdebug.rules.devices import HOST, may_be_one

_DEEPEST_PATH = 6


def explain(
    evaluator: Interpreter, error: BaseException, stops: Sequence[Stop], written: Node | None
) -> tuple[Node | None, Finding] | None:
    """`stops` are the library's frames, innermost first, and `written` is the user's call into it."""
    for stop in stops:
        for framework in registry.index().frameworks:
            if finding := framework.from_frame(stop.frame, error):
                finding.library = framework.name
                if not written:
                    return None, finding
                _attach(finding, written)
                step = uneven_samples.step_from_their_maker(evaluator, finding, written)
                return step or first_calls.step_from_the_first_call(evaluator, finding, written) or written, finding
    if isinstance(error, ShapeError):
        return written, error.finding
    if not written:
        return None
    evaluator.library_context = [*written.operands[1:], *written.operands[:1], *_settings(evaluator, stops)]
    paths = _paths(stops, written)
    for node in itertools.chain(_layer_calls(evaluator, stops, written, paths), _model_code(evaluator, stops, written)):
        if node.failed and node.verdict:
            owner = next((path for path in paths.values() if node.link is not Link.PART), None)
            if owner:
                node.verdict.notes.insert(0, f"This is inside `{owner}`, at `{node.scope.source.line(node.line)}`.")
            registry.reword(node.verdict, [stop.frame for stop in stops])
            births.from_the_model(node.verdict, written, paths)
            return node, node.verdict
    return None


def _attach(finding: Finding, call: Node) -> None:
    _in_the_users_terms(finding, call)
    births.from_the_arguments(finding, call)
    if call.op and call.predicted is not UNSEEN:  # its rule saw nothing wrong, and so would pass any edit
        call.compute = unknown


def _in_the_users_terms(finding: Finding, call: Node) -> None:
    """Where an operand that a library numbered is one of the call's arguments, it takes that name and history."""
    passed = [tensor for arg in call.operands[1:] for tensor in tensors_in(named(arg))]
    keywords = call.call.keywords if call.call else []
    by_keyword = dict(zip([f"argument {word.arg}" for word in keywords][::-1], call.operands[::-1], strict=False))
    for operand in finding.operands:
        alike = [tensor for tensor in passed if (tensor.shape, tensor.dtype) == (operand.shape, operand.dtype)]
        if finding.kind is Kind.DEVICE_MISMATCH:  # a library converts its arguments in their order
            alike = [tensor for tensor in passed if may_be_one(tensor.device or HOST, operand.device or HOST)][:1]
        elif argument := by_keyword.get(operand.name):
            alike = [tensor for tensor in alike if tensor.node == argument.id]
        elif len(alike) > 1:  # the entries of a batch, as in `model(**batch)`
            alike = [tensor for tensor in alike if tensor.name.endswith(f"['{operand.name.rpartition(' ')[2]}']")]
        if len(alike) == 1 and operand.name.startswith(("argument ", "carry")):
            rename_in_words(finding, {operand.name: alike[0].name})
            operand.name, operand.shape, operand.node = alike[0].name, alike[0].shape, alike[0].node
        elif (parameter := operand.name.removeprefix("argument ")).isidentifier():
            rename_in_words(finding, {operand.name: parameter})
            operand.name = parameter


def _settings(evaluator: Interpreter, stops: Sequence[Stop]) -> list[Node]:
    """The numbers that the user put in the config of a model on the stack."""
    configs = dict.fromkeys(id(dead_frames.settings_of(stop.frame.f_locals.get("self"))) for stop in stops)
    return [node for config in configs for node in evaluator.objects.attributes_of(config) if is_size(node.fact)]


def _paths(stops: Sequence[Stop], written: Node) -> dict[int, str]:
    """The name of each layer on the stack, innermost first, as it is reached from the user's model."""
    layers = {id(owner): owner for stop in reversed(stops) if is_layer(owner := stop.frame.f_locals.get("self"))}
    paths: dict[int, str] = {}
    mentioned = (part for operand in written.operands for part in (operand, *operand.operands[:1]))
    names = {identity(part.fact): part.name for part in mentioned}
    outer, path = None, ""
    for key, layer in layers.items():
        step = _path_to(outer, layer, _DEEPEST_PATH)
        path = f"{path}{step}" if step else names.get(key) or dead_frames.own_name(layer)
        outer, paths[key] = layer, path
    return dict(reversed(paths.items()))


def _path_to(outer: Any, inner: Any, depth: int) -> str | None:
    children = dead_frames.sublayers(outer) if depth else {}
    direct = (name for name, child in children.items() if child is inner)
    nested = (f"{name}{rest}" for name, child in children.items() if (rest := _path_to(child, inner, depth - 1)))
    return next(direct, None) or next(nested, None)


def _layer_calls(evaluator: Interpreter, stops: Sequence[Stop], written: Node, paths: dict[int, str]) -> Iterator[Node]:
    """A whole model that has a row comes before its layers, since its settings are what the user wrote."""
    calls = [
        (stop, observe(stop.frame.f_locals.get("self"))) for stop in stops if dead_frames.calls_a_layer(stop.frame)
    ]
    calls = [(stop, layer) for stop, layer in calls if isinstance(layer, Layer)]
    for stop, layer in sorted(calls, key=lambda call: call[1].framework in registry.ADAPTERS):
        owner = stop.frame.f_locals.get("self")
        if found := semantics.callee_op(layer):
            args, kwargs = _arguments(stop.frame)
            seen = [layer, *(observe(value, read_values=found.op.reads_values) for value in (*args, *kwargs.values()))]
            outer = written.scope
            scope = Scope(outer.source, outer.owner, outer.globals, outer, written.site, library=True)
            foreseen = _as_followed(evaluator, scope, written, layer)
            keys = [*range(1 + len(args)), *kwargs]
            inputs = [
                evaluator.read(scope, written.site, foreseen[key], fact)
                if key in foreseen
                else _passed(evaluator, scope, written, fact, stops)
                for key, fact in zip(keys, seen, strict=True)
            ]
            name = paths.get(id(owner)) or type(owner).__name__
            names = [name, *(_name_of(node, written) for node in inputs[1:])]
            node = evaluator.add(scope, written.site, Link.PART, inputs, partial(_apply, found.op, names, list(kwargs)))
            node.op, node.operands = found.name, inputs
            yield node


def _as_followed(evaluator: Interpreter, scope: Scope, written: Node, layer: Layer) -> dict[object, Node]:
    """The layer and its keywords in the user's call of it or a stand-in's, which has their history but no values."""
    for call in [written, *(node for node in evaluator.trace.nodes if node.scope is written.inner)]:
        if call.call and call.op and identity(call.operands[0].fact) == layer.identity:
            keywords = evaluator.calls.arguments(scope, call.call, call.operands).keywords
            return {0: call.operands[0], **keywords}  # type: ignore[dict-item]
    return {}


def _passed(evaluator: Interpreter, scope: Scope, written: Node, fact: Fact, stops: Sequence[Stop]) -> Node:
    """The user's own argument where that is what reached the layer, or else what they gave under the same name."""
    given = (arg for arg in written.operands[1:] if identity(arg.fact) == identity(fact) != 0)
    stored = next(given, None)
    entries = _entries_for(fact, written, stops) if not stored and isinstance(fact, Tensor) else ()
    return evaluator.read(scope, written.site, stored, fact, list(entries)[:1])


def _entries_for(tensor: Tensor, written: Node, stops: Sequence[Stop]) -> Iterator[Node]:
    """What the user's dicts hold under the name that a model has for a tensor, as a sample's `labels` for a batch's."""
    models = [stop.frame.f_locals for stop in stops if is_layer(stop.frame.f_locals.get("self"))]
    names = {name for local in models for name, value in local.items() if _may_be(tensor, value)}
    for node in ancestors(written):
        if isinstance(node.site, ast.Dict):
            pairs = zip(node.operands[::2], node.operands[1::2], strict=True)
            yield from (value for key, value in pairs if isinstance(key.fact, str) and key.fact in names)


def _may_be(tensor: Tensor, value: object) -> bool:
    """A model flattens its labels before the loss."""
    held = observe(value, in_full=False)
    is_alike = isinstance(held, Tensor) and held.dtype == tensor.dtype
    return is_alike and size_product(held.shape) == size_product(tensor.shape)


def _name_of(node: Node, written: Node) -> str:
    """The user's name for a tensor that reached the layer as it was passed."""
    passed = {tensor.identity: tensor.name for arg in written.operands[1:] for tensor in tensors_in(named(arg))}
    return passed.get(identity(node.fact), "") if isinstance(node.fact, Tensor) else ""


def _apply(op: Op, names: Sequence[str], keywords: Sequence[str], facts: Sequence[Fact]) -> Fact:
    given = [
        semantics.with_name(fact, name) if name else _unnamed(fact) for fact, name in zip(facts, names, strict=True)
    ]
    positional = len(given) - len(keywords)
    return semantics.apply_row(op, given[:positional], dict(zip(keywords, given[positional:], strict=True)))


def _unnamed(fact: Fact) -> Fact:
    return type(fact)(map(_unnamed, fact)) if isinstance(fact, tuple | list) else semantics.with_name(fact, "")


def _arguments(frame: FrameType) -> tuple[list[Any], dict[str, Any]]:
    info = inspect.getargvalues(frame)
    args = [info.locals.get(name) for name in info.args[1:]] + list(info.locals.get(info.varargs or "", ()))
    return args, dict(info.locals.get(info.keywords or "", {}))


def _model_code(evaluator: Interpreter, stops: Sequence[Stop], written: Node) -> Iterator[Node]:
    """The failing expression of the innermost model that is built on a framework, and of a function that it called."""
    packages = tuple(f"{name.partition('.')[0]}." for name in registry.ADAPTERS)
    built_on = [stop for stop in stops if not str(stop.frame.f_globals.get("__name__")).startswith(packages)]
    if model := next((stop for stop in built_on if is_layer(stop.frame.f_locals.get("self"))), None):
        for stop in dict.fromkeys([model, built_on[0]]):
            if node := _failing_expression(evaluator, stop, written):
                yield node


def _failing_expression(evaluator: Interpreter, stop: Stop, written: Node) -> Node | None:
    frame = stop.frame
    place = place_in(file_source(frame.f_code.co_filename), stop, frame.f_code)
    function, statement = place.owner, place.statement
    if not isinstance(function, Definition) or not isinstance(statement, ast.stmt) or not place.site:
        return None
    scope = Scope(place.source, function, frame.f_globals, written.scope, written.site, library=True)
    scope.real = leftovers(function.body, statement, place.variables)  # type: ignore[arg-type]
    evaluator.calls.bind_parameters(scope, None, evaluator.calls.real_arguments(scope))
    evaluator.run_function(scope)
    if isinstance(place.site, ast.AugAssign):
        return evaluator.augment(scope, place.site)
    return evaluator.evaluate(scope, place.site) if isinstance(place.site, ast.expr) else None
