"""Finds the op that an exception came from, and adds it to the trace with whatever led up to it."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfdebug.capture.recorder import Recorder
from tfdebug.capture.twins import changed_file_note
from tfdebug.core.bindings import COMPREHENSIONS, LOOPS, assigned, last_assignments, mentioned, parameters
from tfdebug.core.report import Finding, Location
from tfdebug.core.sources import Definition, contains
from tfdebug.diagnose.failure import frames, graph_errors, library_frames
from tfdebug.diagnose.failure.frames import Place
from tfdebug.infer.callees import entry
from tfdebug.infer.graph import Link, Node, Scope
from tfdebug.infer.interpreter import match_arguments
from tfdebug.infer.merging import agrees
from tfdebug.infer.recall import Recaller
from tfdebug.infer.symbols import MISSING
from tfdebug.rules.arrays.transforms import unpack_shape

MOST_FRAMES = 24
"""The innermost of the user's frames that are worked out."""


@dataclass
class Failure:
    at: Location
    """The innermost line that the user wrote."""
    node: Node | None = None
    """The op that failed, which may be inside a library."""
    written: Node | None = None
    """The user's own expression that failed."""
    finding: Finding | None = None


def is_error(node: Node) -> bool:
    return node.verdict is not None and node.verdict.severity == "error"


def examine(error: BaseException, evaluator: Recaller, recorder: Recorder | None) -> Failure | None:
    trace = evaluator.trace
    places, library = frames.stack(error, trace.sources, recorder.twins.originals if recorder else {})
    if not places:
        return None
    evaluator.alive.update({id(value): value for place in places for value in _reachable_from(place)})
    owners = (stop.frame.f_locals.get("self") for stop in library)
    evaluator.alive.update({id(owner): owner for owner in owners if owner is not None})
    if not recorder:
        _recall_earlier_cells(evaluator, places)

    scopes: list[tuple[Place, Scope]] = []
    for place in places[-MOST_FRAMES:]:
        if place.owner and place.statement:
            scopes.append((place, _reach(evaluator, recorder, place, scopes[-1] if scopes else None)))
    innermost = places[-1]
    failure = Failure(trace.sources.location(innermost.source, innermost.line))
    if scopes and scopes[-1][0] is innermost:
        _find_failing_op(evaluator, error, failure, *scopes[-1])
    elif innermost.source.file and not innermost.owner and innermost.frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        failure.at.source = ""
        trace.note(changed_file_note(innermost.source))
        if scopes and isinstance(call := scopes[-1][0].site, ast.Call):
            failure.written = evaluator.evaluate(scopes[-1][1], call)
    if not failure.finding and (found := library_frames.explain(evaluator, error, library, failure.written)):
        failure.node, failure.finding = found
    if failure.finding:
        failure.finding.notes += list(filter(None, map(_outdated_class, places)))[:1]
        _follow_the_rest(evaluator, scopes)
    return failure


def _outdated_class(place: Place) -> str | None:
    """In a notebook, running a class's cell again leaves the objects that were made before as they were."""
    cls = type(place.variables.get("self"))
    current = place.frame.f_globals.get(name := place.frame.f_code.co_qualname.partition(".")[0])
    is_outdated = type(current) is type and any(base.__qualname__ == name for base in cls.__mro__)
    if is_outdated and not any(base is current for base in cls.__mro__):
        return (
            f"`{name}` has been defined again since this object was made, and it still runs the old code. Make it anew."
        )
    return None


def _reachable_from(place: Place) -> Iterator[object]:
    """What a frame's code may call: its variables, its module's, and the `tf.function` that is running it."""
    yield from (*place.variables.values(), *place.frame.f_globals.values())
    caller = place.frame.f_back
    while caller and str(caller.f_globals.get("__name__")).startswith("tensorflow."):
        yield caller.f_locals.get("self")
        caller = caller.f_back


def _recall_earlier_cells(evaluator: Recaller, places: Sequence[Place]) -> None:
    sources = evaluator.trace.sources
    if sources.current and sources.earlier:
        names = frozenset().union(
            *(mentioned(place.owner) for place in places if place.owner and not place.source.file)
        )
        evaluator.recall(sources.earlier, places[0].frame.f_globals, names, assigned(sources.current.tree))


def _reach(evaluator: Recaller, recorder: Recorder | None, place: Place, caller: tuple[Place, Scope] | None) -> Scope:
    """The scope of a frame, brought up to the start of the statement that it stopped in."""
    statement, owner = place.statement, place.owner
    assert statement and owner
    scope = recorder.scope_of(place.frame) if recorder else None
    traced = scope is not None
    scope = scope or Scope(place.source, owner, place.frame.f_globals)
    scope.variables, scope.finished = place.variables, False
    scope.settled = {} if isinstance(owner, ast.Lambda) else last_assignments(owner.body, statement)  # type: ignore[attr-defined]
    if not traced:
        if isinstance(owner, Definition):
            _pass_arguments(evaluator, scope, owner, place, caller)
        evaluator.run_function(scope, statement)
    elif recorder:
        around = [*scope.source.ancestors(place.site or statement)][::-1]
        loops = [site for site in around if isinstance(site, LOOPS + COMPREHENSIONS) and contains(owner, site)]
        untraced = next((loop for loop in loops if not recorder.is_traced(loop) and _in_body(loop, place)), None)
        if isinstance(untraced, LOOPS):
            evaluator.run(scope, [untraced], statement)
        elif untraced:
            scope.cache = {site: node for site, node in scope.cache.items() if not contains(untraced, site)}
        elif scope.statement is not statement and not isinstance(owner, ast.Lambda):
            scope.cache = {}
    return scope


def _in_body(loop: ast.AST, place: Place) -> bool:
    header = loop.generators[0].iter if isinstance(loop, COMPREHENSIONS) else getattr(loop, "iter", None)
    stop = place.site or place.statement
    return stop is not None and stop is not loop and not (header and contains(header, stop))


def _pass_arguments(
    evaluator: Recaller, scope: Scope, function: Definition, place: Place, caller: tuple[Place, Scope] | None
) -> None:
    given: dict[str, Node] = {}
    context: list[Node] = []
    transformed = False
    if caller:
        scope.caller = caller[1]
        for site in _calls_at(caller[0]):
            operands = evaluator.operands(caller[1], site)
            callee = evaluator.object_of(operands[0])
            found = None if callee is None else entry(callee)
            context = context or operands[1:]
            scope.call_site = scope.call_site or site
            if found and place.source.definition(found.function.__code__) is function:
                given, transformed = match_arguments(function, site, operands, found), found.transformed
                scope.call_site, scope.returns_to_caller = site, not transformed
                break
    for arg in parameters(function):
        seen = evaluator.observe(scope, arg, evaluator.real_value(scope, arg.arg, (0, 0)))
        stored = given.get(arg.arg)
        if stored and (not transformed if seen is MISSING else agrees(stored.fact, seen)):
            node = evaluator.read(scope, arg, stored, seen)
        else:
            node = evaluator.read(scope, arg, None, seen, [stored] if stored else context)
        evaluator.bind_name(scope, arg.arg, node)


def _calls_at(place: Place) -> list[ast.Call]:
    if place.site:
        return [place.site] if isinstance(place.site, ast.Call) else []
    return [site for part in _expressions(place) for site in ast.walk(part) if isinstance(site, ast.Call)]


def _expressions(place: Place) -> list[ast.expr]:
    statement = place.statement
    if isinstance(statement, ast.expr):
        return [statement]
    parts = (getattr(statement, name, None) for name in ("value", "test", "iter"))
    return [part for part in parts if isinstance(part, ast.expr)]


def _find_failing_op(evaluator: Recaller, error: BaseException, failure: Failure, place: Place, scope: Scope) -> None:
    trace, site = evaluator.trace, place.site
    first = len(trace.nodes)
    if isinstance(site, ast.Tuple) and isinstance(place.statement, ast.Assign) and site in place.statement.targets:
        node = _unpacking(evaluator, scope, site, place.statement.value)
    elif isinstance(site, ast.AugAssign) or isinstance(getattr(site, "ctx", None), ast.Store):
        statement = scope.source.statement(site)  # type: ignore[arg-type]
        if site not in scope.cache:
            evaluator.run_statement(scope, statement)
        stores = (scope.cache.get(part) for part in (statement, site))  # type: ignore[arg-type]
        node = next(filter(None, stores), None)
    elif isinstance(site, ast.expr):
        node = evaluator.evaluate(scope, site)
    else:
        results = [evaluator.evaluate(scope, part) for part in _expressions(place)]
        if isinstance(place.statement, ast.AugAssign):
            results.append(evaluator.augment(scope, place.statement))
        own = [other for other in trace.nodes[first:] if other.scope is scope and is_error(other)]
        node = next(iter(own + results[-1:]), None)
    failure.node = failure.written = node
    if node and node.inner and not is_error(node):  # a `tf.function` leaves no frame when its graph fails
        inside = [other for other in trace.nodes[first:] if other.scope is not scope]
        if found := graph_errors.failing_op(evaluator, error, inside):
            failure.node = failure.written = node = found
            failure.at = trace.location(found)
    if node and is_error(node):
        failure.finding = node.verdict
        if node.scope is scope and not site:
            failure.at = trace.location(node)


def _unpacking(evaluator: Recaller, scope: Scope, target: ast.Tuple, value: ast.expr) -> Node | None:
    match value:
        case ast.Attribute(tensor, "shape") | ast.Call(ast.Attribute(tensor, "size"), [], []):
            operands = [evaluator.evaluate(scope, tensor)]
            names = [scope.source.name(part) for part in target.elts]
            if not any(isinstance(part, ast.Starred) for part in target.elts):
                node = evaluator.add(scope, target, Link.PART, operands, lambda facts: unpack_shape(facts[0], names))
                node.op, node.operands = "unpack", operands
                scope.cache[value] = node
                return node
    return None


def _follow_the_rest(evaluator: Recaller, scopes: Sequence[tuple[Place, Scope]]) -> None:
    """Adds the code that would have run next, so that a fix can be checked against that too."""
    evaluator.resuming = True
    inner: Scope | None = None
    with evaluator.inferring(guessing=True):
        for place, scope in reversed(scopes):
            site = inner and inner.call_site
            if inner and isinstance(site, ast.Call):
                operands = evaluator.operands(scope, site)
                if inner.returns_to_caller:
                    scope.cache[site] = evaluator.result_of(scope, site, operands, inner, MISSING)
                else:
                    scope.cache[site] = evaluator.read(scope, site, None, MISSING)
            if isinstance(place.statement, ast.stmt):
                evaluator.resume(scope, place.statement)
            elif place.statement:
                scope.returned = evaluator.evaluate(scope, place.statement)
            inner = scope
