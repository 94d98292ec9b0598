"""Finds the op that an exception came from, and adds it to the trace with whatever led up to it."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfdebug.capture.recorder import Recorder
from tfdebug.capture.twins import changed_file_note
from tfdebug.core.bindings import COMPREHENSIONS, LOOPS
from tfdebug.core.report import Finding, Location
from tfdebug.core.sources import Definition, contains
from tfdebug.diagnose.failure import (
    attributes,
    backward,
    frames,
    graph_errors,
    library_frames,
    non_arrays,
    operand_names,
    plain,
    pythons_own,
    refits,
    remarks,
    second_look,
)
from tfdebug.diagnose.failure.frames import Place, Stop
from tfdebug.infer import loops
from tfdebug.infer.graph import Leftovers, Node, Scope
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.past import leftovers
from tfdebug.libraries import dead_frames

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
    frames: list[tuple[Place, Scope]] = field(default_factory=list)
    """The user's own, outermost first."""


def examine(error: BaseException, interpreter: Interpreter, recorder: Recorder | None) -> Failure | None:
    trace = interpreter.trace
    places, library = frames.stack(error, trace.sources, recorder.twins.originals if recorder else {})
    if not places:
        return None
    _meet_callables(interpreter, places, library)
    innermost = places[-1]
    failure = Failure(trace.sources.location(innermost.source, innermost.line))
    reached = failure.frames
    for place in places[-MOST_FRAMES:]:
        if place.owner and place.statement:
            reached.append((place, _reach(interpreter, recorder, place, reached[-1] if reached else None)))
    if reached and reached[-1][0] is innermost:
        _find_failing_op(interpreter, error, failure, *reached[-1])
        if not failure.finding and failure.written and second_look.finds_fault(interpreter, failure.written, library):
            failure.finding = failure.written.verdict
    elif innermost.source.file and not innermost.owner and innermost.frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        failure.at.source = ""
        trace.note(changed_file_note(innermost.source))
        if reached and isinstance(call := reached[-1][0].site, ast.Call):
            failure.written = interpreter.evaluate(reached[-1][1], call)
    if not failure.finding and (found := library_frames.explain(interpreter, error, library, failure.written)):
        failure.node, failure.finding = found
    if not failure.finding and reached and reached[-1][0] is innermost and (library or not _raises(innermost, error)):
        _explain_without_an_op(interpreter, error, failure, *reached[-1])
    if failure.node and failure.finding:
        operand_names.use_the_users(failure.finding, failure.node)
        remarks.add_to(failure.finding, failure.node)
        refits.recall_the_first_fit(failure.finding, failure.node)
    return failure


def _raises(place: Place, error: BaseException) -> bool:
    """Whether the user's own code raised the error, with its own words."""
    asserts = isinstance(place.statement, ast.Assert) and isinstance(error, AssertionError)
    return asserts or isinstance(place.statement, ast.Raise)


def _explain_without_an_op(
    interpreter: Interpreter, error: BaseException, failure: Failure, place: Place, scope: Scope
) -> None:
    """Once no op's rule objects: a backward pass, Python's own demands, a missing array, the plain card."""
    if failure.written and (loss := backward.failing_loss(error, failure.written)):
        failure.node, failure.finding = loss, loss.verdict
        return
    node = pythons_own.failing_step(interpreter, error, place, scope)
    node = node or attributes.failing_step(interpreter, error, place, scope)
    written = failure.written
    if not node and written and non_arrays.finds_fault(interpreter, written):
        node = written
    if not node and written and plain.explain(interpreter, error, written):
        node = written
    if node:
        failure.node, failure.written, failure.finding = node, node, node.verdict


def _meet_callables(interpreter: Interpreter, places: Sequence[Place], library: Sequence[Stop]) -> None:
    """What the frames' code may call: their variables, their modules', and whatever is running them."""
    values = [stop.frame.f_locals.get("self") for stop in library]
    for place in places:
        values += [*place.variables.values(), *place.frame.f_globals.values(), *dead_frames.runners(place.frame)]
    interpreter.objects.alive.update({id(value): value for value in values if value is not None})


def _reach(
    interpreter: Interpreter, recorder: Recorder | None, place: Place, caller: tuple[Place, Scope] | None
) -> Scope:
    """The scope of a frame, brought up to the start of the statement that it stopped in."""
    statement, owner = place.statement, place.owner
    assert statement and owner
    traced = recorder.scope_of(place.frame) if recorder else None
    scope = traced or Scope(place.source, owner, place.frame.f_globals)
    scope.finished = False
    if isinstance(owner, ast.Lambda):
        scope.real = Leftovers(place.variables, stop=statement)
    else:
        scope.real = leftovers(owner.body, statement, place.variables)  # type: ignore[attr-defined]
    around = [*scope.source.ancestors(place.site or statement)][::-1]
    repeats: list[ast.AST] = [site for site in around if isinstance(site, LOOPS + COMPREHENSIONS)]
    repeats = [loop for loop in repeats if contains(owner, loop) and _in_body(loop, place)]
    if recorder and traced:
        repeats = [loop for loop in repeats if not recorder.is_traced(loop)]
        if repeats and isinstance(repeats[0], LOOPS):
            interpreter.run(scope, repeats[:1])  # type: ignore[arg-type]
        elif repeats:
            scope.cache = {site: node for site, node in scope.cache.items() if not contains(repeats[0], site)}
        elif scope.statement is not statement and not isinstance(owner, ast.Lambda):
            scope.cache = {}
    else:
        if isinstance(owner, Definition):
            _pass_arguments(interpreter, scope, owner, caller)
        interpreter.run_function(scope)
    for comprehension in repeats:
        if isinstance(comprehension, COMPREHENSIONS):
            loops.enter_comprehension(interpreter, scope, comprehension.generators)
    return scope


def _in_body(loop: ast.AST, place: Place) -> bool:
    header = loop.generators[0].iter if isinstance(loop, COMPREHENSIONS) else getattr(loop, "iter", None)
    stop = place.site or place.statement
    return stop is not None and stop is not loop and not (header and contains(header, stop))


def _pass_arguments(
    interpreter: Interpreter, scope: Scope, function: Definition, caller: tuple[Place, Scope] | None
) -> None:
    seen = interpreter.calls.real_arguments(scope)
    given = None
    context: list[Node] = []
    for site in _calls_at(caller[0]) if caller else ():
        assert caller
        scope.caller, scope.call_site = caller[1], scope.call_site or site
        operands = interpreter.operands(caller[1], site)
        context = context or [*operands[1:], operands[0]]
        if arrival := interpreter.calls.seek(caller[1], site, function, seen):
            scope.call_site, scope.returns_to_caller = site, arrival.is_direct
            scope.enclosing, given = arrival.function.enclosing, arrival.arguments
            break
    scope.caller = caller[1] if caller else None
    interpreter.calls.bind_parameters(scope, given, seen, context)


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


def _find_failing_op(
    interpreter: Interpreter, error: BaseException, failure: Failure, place: Place, scope: Scope
) -> None:
    trace, site = interpreter.trace, place.site
    first = len(trace.nodes)
    if site and (isinstance(site, ast.AugAssign) or isinstance(getattr(site, "ctx", None), ast.Store)):
        statement = scope.source.statement(site)
        if site not in scope.cache and isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            interpreter.run_statement(scope, statement)
        node, target = scope.cache.get(statement), scope.cache.get(site)
        if target and (not node or target.failed or isinstance(error, IndexError)):  # `x[i] += 1` reads `x[i]` first
            node = target
    elif isinstance(site, ast.expr):
        node = interpreter.evaluate(scope, site)
    else:
        results = [interpreter.evaluate(scope, part) for part in _expressions(place)]
        if isinstance(place.statement, ast.AugAssign):
            results.append(interpreter.augment(scope, place.statement))
        own = [other for other in trace.nodes[first:] if other.scope is scope and other.failed]
        own += [part for result in results for part in result.operands if part.failed]  # as in `enumerate(folds)`
        node = next(iter(own + results[-1:]), None)
    if isinstance(place.statement, ast.If | ast.While | ast.Assert) and not (node and node.failed):
        node = interpreter.truth_of(scope, place.statement.test) or node
    failure.node = failure.written = node
    if node and node.inner and not node.failed:  # a compiled graph and a stand-in leave no frame of the user's
        inside = [other for other in trace.nodes[first:] if node.inner in (other.scope, *other.scope.callers())]
        if found := graph_errors.failing_op(interpreter, error, inside):
            failure.node = failure.written = node = found
            failure.at = trace.location(found)
        elif found := next((other for other in inside if other.failed and other.scope.library and other.ran), None):
            failure.node = node = found
    if node and node.failed:
        failure.finding = node.verdict
        if node.scope is scope and not site:
            failure.at = trace.location(node)
