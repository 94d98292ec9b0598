"""Receives the taps of running code, and turns them into the trace."""

from __future__ import annotations

import ast
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from types import CodeType, FrameType, FunctionType
from typing import Any, TypeVar

from tfdebug.capture import gates, hub
from tfdebug.capture.borrowed import Borrowed
from tfdebug.capture.interrupts import is_interrupt
from tfdebug.capture.layer_watch import LayerWatches
from tfdebug.capture.rewrite import Rewriter
from tfdebug.capture.twins import Twins
from tfdebug.core.bindings import LOOPS, imported, parameters
from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.core.limits import MOST_RECORDED_NODES
from tfdebug.core.sources import Definition, Source, contains, is_top_level
from tfdebug.infer import loops, semantics
from tfdebug.infer import python_semantics as python
from tfdebug.infer.calls import Arguments
from tfdebug.infer.graph import Node, Scope, Turn, Watcher
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.merging import without_large_values
from tfdebug.infer.sizes import ITEMS_FOR_A_STEP, tensors_in
from tfdebug.infer.symbols import Method
from tfdebug.libraries import models
from tfdebug.libraries.peeking import MISSING

Value = TypeVar("Value")


@dataclass
class _Call:
    site: ast.Call | None
    operands: list[Node]
    entry: models.Entry | None
    functions: list[FunctionType]
    inner: Scope | None = None
    """The user's function that it ran last."""


@dataclass
class _Activation:
    scope: Scope | None
    """`None` for a call that runs as written."""
    frame: int = 0
    """The `id` of a function's frame."""
    alive: Borrowed = field(default_factory=Borrowed)
    call: _Call | None = None
    work_before: int = 0


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    """A fault of the recorder's ends the recording, never the user's code."""

    @wraps(method)
    def guarded(self: Recorder, *args: Any) -> Any:
        if self.stopped:
            return None
        try:
            return method(self, *args)
        except RecursionError:
            self.stop("Tracing stopped where the calls went too deep. The code ran on.")
        except BaseException as error:
            if is_interrupt(error):
                self.stop("Tracing stopped at an interrupt.")
                raise
            self.trace.internal_errors.append(traceback.format_exc())
            self.stop()
        return None

    return guarded


class Recorder:
    def __init__(self, evaluator: Interpreter, watcher: Watcher) -> None:
        self.evaluator, self.trace, self._watcher = evaluator, evaluator.trace, watcher
        self._first_node = len(self.trace.nodes)
        self.twins = Twins(self.trace, self.rewriter)
        self.layer_watches = LayerWatches(self.trace.internal_errors)
        self.gates: list[Callable[..., bool]] = []
        self.stopped = False
        self._sites: list[tuple[Source, Any]] = []
        self._numbers: dict[ast.AST, int] = {}
        self._signatures = gates.Signatures()
        self._loops: dict[ast.AST, gates.LoopGate] = {}
        self._functions: dict[ast.AST, gates.CallGate] = {}
        self._followed: set[ast.AST] = set()
        self._results: dict[str, Node] = {}
        self._iterables: dict[ast.AST, Node] = {}
        self._stack: list[_Activation] = []
        self._by_frame: dict[int, tuple[CodeType, Scope]] = {}
        self._thread = threading.get_ident()

    def rewriter(self, source: Source) -> Rewriter:
        return Rewriter(partial(self._register, source), imported(source.tree), source.timed)

    def _register(self, source: Source, site: ast.AST) -> int:
        if site not in self._numbers:
            self._numbers[site] = len(self._sites)
            self._sites.append((source, site))
            self.gates.append(gates.never)
        return self._numbers[site]

    def start(self, scope: Scope) -> None:
        self._stack = [_Activation(scope)]
        self.evaluator.tapped, self.evaluator.observer = True, self._watcher
        hub.connect(self)

    def call_function(self, function: Any, *, may_await: bool = False) -> None:
        """Taps a function that is about to be called from outside any tapped code."""
        if len(self._stack) == 1:
            functions = [] if self.stopped else self.twins.among(models.reachable(function, ()), may_await=may_await)
            self._stack[0].call = _Call(None, [], None, functions)
            self.twins.swap_in(functions)

    def keep_result(self, name: str) -> None:
        """Ends such a call. Later ones that have a parameter of this name get its result there."""
        if len(self._stack) == 1 and (call := self._stack[0].call):
            self._stack[0].call = None
            self.twins.swap_in(())
            self._results.pop(name, None)
            if call.inner and call.inner.returned:
                self._results[name] = call.inner.returned

    def stop(self, note: str | None = None) -> None:
        self.stopped = True
        self.twins.swap_in(())
        self.gates[:] = [gates.never] * len(self.gates)
        if note:
            self.trace.note(note)

    def finish(self) -> None:
        """Ends the run. What was recorded can still be asked for."""
        self.twins.swap_in(())
        self.layer_watches.stop()
        hub.disconnect()
        self._complete_last_statement()
        self.evaluator.tapped, self.evaluator.observer, self.evaluator.objects.alive = False, None, {}
        self._stack.clear()

    @_guarded
    def _complete_last_statement(self) -> None:
        self._complete(self._stack[0])

    def count_turns(self) -> None:
        """Gives the last traced turn of each loop the weight of those that followed it."""
        for gate in self._loops.values():
            gate.reset()

    def sampling(self) -> tuple[int, int]:
        """How many loop turns and calls were traced, and how many there were."""
        every: list[Any] = [*self._loops.values(), *self._functions.values()]
        return sum(gate.traced for gate in every), sum(gate.turns for gate in every)

    def scope_of(self, frame: FrameType) -> Scope | None:
        code, scope = self._by_frame.get(id(frame), (None, None))
        if is_top_level(frame.f_code):
            code, scope = self._by_frame.get(0, (None, None))
            return scope if code and code.co_filename == frame.f_code.co_filename and not self.stopped else None
        return scope if code is frame.f_code and not self.stopped else None

    def is_traced(self, loop: ast.AST) -> bool:
        """Whether the turn that a loop was last in was a traced one."""
        gate = self._loops.get(loop)
        return bool(gate and gate.latest and gate.latest.index == gate.position)

    @property
    def _work(self) -> int:
        """Done so far, in nodes."""
        return len(self.trace.nodes) + self.evaluator.objects.bulk_observed // ITEMS_FOR_A_STEP

    # The taps.

    def tap(self, number: int, value: Value) -> Value:
        self.note(number, value)
        return value

    def ready(self, number: int, value: Value) -> Value:
        self._ready(number)
        return value

    @_guarded
    def note(self, number: int, value: Any) -> None:
        activation, site = self._stack[-1], self._sites[number][1]
        scope = activation.scope
        assert scope
        call = activation.call
        if call and call.site and call.site is site:
            activation.call = None
            self.twins.swap_in(())
            self._finish_call(scope, call.site, call, value)
        else:
            self.evaluator.evaluate(scope, site, value)
        node = scope.cache[site]
        parent = scope.source.parents.get(site)
        if isinstance(parent, ast.For | ast.comprehension) and site is parent.iter:
            loop = parent if isinstance(parent, ast.For) else scope.source.parents[parent]
            self._iterables[loop] = node
            self._restart(loop, _length(value, node.fact))
        elif parent is scope.owner:  # a lambda's body
            scope.returned = node

    def _finish_call(self, scope: Scope, site: ast.Call, call: _Call, value: Any) -> None:
        evaluator = self.evaluator
        if call.inner and call.inner.returns_to_caller:
            seen = evaluator.observe(scope, site, value)
            scope.cache[site] = evaluator.calls.result_of(scope, site, call.operands, call.inner, seen)
        elif followed := self._follow_compiled(scope, site, call, value):
            scope.cache[site] = followed
        else:
            node = evaluator.evaluate(scope, site, value)
            last = call.inner and call.inner.returned
            if last and not isinstance(node.predicted, Tensor):
                # As from a Sequential of the user's own modules: the last of them had the last word on its sizes.
                seen = evaluator.observe(scope, site, value)
                node = scope.cache[site] = evaluator.read(scope, site, last, seen, [last, *call.operands])
                node.operands = call.operands
            node.inner = node.inner or call.inner

    def _follow_compiled(self, scope: Scope, site: ast.Call, call: _Call, value: Any) -> Node | None:
        """A function that was compiled before this run never enters its twin. It is worked out once instead."""
        if not call.entry or not call.entry.cached:
            return None
        code = call.entry.function.__code__
        source = self.trace.sources.of(code)
        definition = source and source.definition(code)
        if not definition or definition in self._functions or definition in self._followed:
            return None
        self._followed.add(definition)
        first = len(self.trace.nodes)
        with self.evaluator.inferring():
            node = self.evaluator.calls.follow(scope, site, call.operands, value)
        if not any(inner.scope.owner is definition for inner in self.trace.nodes[first:]):
            self.trace.note(f"`{code.co_name}` was compiled before this run, so it was not looked into.")
        return node

    @_guarded
    def _ready(self, number: int) -> None:
        activation, site = self._stack[-1], self._sites[number][1]
        scope, evaluator = activation.scope, self.evaluator
        assert scope
        operands = evaluator.operands(scope, site)
        callee = evaluator.objects.behind(operands[0].fact)
        if isinstance(method := operands[0].fact, Method) and isinstance(method.receiver, Layer):
            callee = getattr(evaluator.objects.alive.get(method.receiver.identity), method.name, None)
            if (found := semantics.callee_op(method)) and found.op.reads_values:
                with evaluator.inferring(guessing=True):
                    self._watcher.foresee(evaluator.operation(scope, site, operands, MISSING))
                self.trace.nodes.pop()
        if callee is None:
            return
        passed = (evaluator.objects.behind(operand.fact) for operand in operands[1:])
        functions = self.twins.among(models.reachable(callee, filter(callable, passed)))
        entry = models.entry(callee) if functions else None
        if entry and entry.receiver is not MISSING:
            entry = entry._replace(receiver=None)  # holding it would delay its end
        activation.call = _Call(site, operands, entry, functions)
        self.twins.swap_in(functions)
        self.layer_watches.before_call(operands[0], callee, functions)

    @_guarded
    def begin(self, number: int) -> None:
        frame = sys._getframe(2)
        activation, (source, statement) = self._back_in(frame), self._sites[number]
        assert activation.scope
        if len(self._stack) == 1:
            code = frame.f_code
            self._by_frame[0] = code, activation.scope
            self.trace.sources.by_filename[code.co_filename] = source
        self._next_statement(activation)
        activation.scope.statement = statement
        if isinstance(statement, ast.While | ast.AsyncFor):
            self._restart(statement, None)

    def _back_in(self, frame: FrameType) -> _Activation:
        """A frame's activation. An interrupt may have kept the calls that it made from leaving."""
        while len(self._stack) > 1 and self._stack[-1].frame != id(frame):
            self._stack.pop()
        return self._stack[-1]

    def _next_statement(self, activation: _Activation) -> None:
        assert activation.scope
        self._complete(activation)
        if activation.call:  # it raised, and the user caught that
            activation.call = None
            self.twins.swap_in(())
        _drop_large_values(activation.scope.cache.values())
        activation.scope.cache, activation.scope.statement = {}, None
        activation.alive.clear()
        self.evaluator.objects.alive = activation.alive
        if len(self.trace.nodes) - self._first_node > MOST_RECORDED_NODES:
            self.stop(f"Tracing stopped after {MOST_RECORDED_NODES:,} expressions. The code ran on.")

    def _complete(self, activation: _Activation) -> None:
        """Does a statement's assignments, once its value has been seen."""
        scope = activation.scope
        statement = scope and scope.statement
        if not scope or not statement:
            return
        if isinstance(statement, ast.Return):
            scope.returned = scope.cache.get(statement.value) if statement.value else None
        elif isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef) or (
            isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) and statement.value in scope.cache
        ):
            self.evaluator.run_statement(scope, statement)

    def _restart(self, loop: ast.AST, length: int | None) -> None:
        if loop in self._numbers:
            gate = self._loops.setdefault(loop, gates.LoopGate(self._signatures))
            gate.reset()
            gate.length = length
            self.gates[self._numbers[loop]] = gates.always

    @_guarded
    def turn(self, number: int, item: Any = None) -> bool:
        loop = self._sites[number][1]
        gate, evaluator = self._loops[loop], self.evaluator
        if not gate.admits(item, evaluator.objects.bulk_observed):
            self.gates[number] = gate.gate
            return False
        activation = self._back_in(sys._getframe(2)) if isinstance(loop, LOOPS) else self._stack[-1]
        scope = activation.scope
        assert scope
        header: Any = loop if isinstance(loop, LOOPS) else loop.generators[0]
        if header is loop:
            self._next_statement(activation)
        else:
            _drop_large_values([node for site, node in scope.cache.items() if contains(loop, site)])
            scope.cache = {site: node for site, node in scope.cache.items() if not contains(loop, site)}
        outer = scope.turn
        while (
            outer and not isinstance(outer.site, Definition) and (outer.site is loop or not contains(outer.site, loop))
        ):
            outer = outer.parent
        scope.turn, is_first = Turn(loop, outer), gate.latest is None
        gate.record(scope.turn, evaluator.objects.bulk_observed)
        if not is_first and header is loop:
            self._watcher.turn_ended()
        holds_tensors = False
        if iterable := self._iterables.get(loop):
            seen = evaluator.observe(scope, header.target, item)
            taken = loops.seen_item(evaluator, scope, header.target, iterable, gate.position, seen)
            evaluator.bind(scope, header.target, taken)
            holds_tensors = any(tensors_in(seen)) and not isinstance(iterable.fact, Tensor)
        if is_first:
            has_loop = any(isinstance(site, LOOPS) for site in ast.walk(loop) if site is not loop)
            gate.open(item, watches=holds_tensors, has_inner_loop=has_loop)
        if not self.stopped:
            self.gates[number] = gate.gate
        return True

    def enter(self, number: int, *arguments: Any) -> bool:
        frame = sys._getframe(1)
        is_ours = id(frame.f_code) in self.twins.originals  # and not a twin that was pickled in another run
        if self._thread != threading.get_ident() or self.stopped or not is_ours:
            return False
        self._stack.append(_Activation(None, id(frame), work_before=self._work))
        return bool(self._enter(number, frame, arguments))

    @_guarded
    def _enter(self, number: int, frame: FrameType, arguments: tuple[Any, ...]) -> bool:
        self.twins.swap_in(())
        source, definition = self._sites[number]
        outer, activation = self._stack[-2:]
        self._by_frame.pop(id(frame), None)
        if not outer.scope:
            return False
        turn = Turn(definition, outer.scope.turn)
        if not self._functions.setdefault(definition, gates.CallGate(self._signatures)).admits(
            arguments, turn, outer.call and outer.call.operands
        ):
            if outer.call:
                outer.call.inner = None
            return False
        call = outer.call
        scope = Scope(source, definition, frame.f_globals, outer.scope, call.site if call else None, turn=turn)
        activation.scope = self.evaluator.variables.latest_scope[definition] = scope
        self._by_frame[id(frame)] = frame.f_code, scope
        self.evaluator.objects.alive = activation.alive
        self._pass_arguments(scope, definition, call, self.twins.originals[id(frame.f_code)], arguments)
        return True

    def _pass_arguments(
        self, scope: Scope, definition: Definition, call: _Call | None, code: CodeType, arguments: Sequence[Any]
    ) -> None:
        evaluator, given, context = self.evaluator, None, []
        pairs = zip(parameters(definition), arguments, strict=True)
        seen = {arg.arg: evaluator.observe(scope, arg, value) for arg, value in pairs}
        if call:
            is_entry = call.entry is not None and call.entry.function.__code__ is code
            scope.returns_to_caller = is_entry and call.entry is not None and not call.entry.transformed
            if call.site and scope.caller and call.entry and scope.returns_to_caller:
                given = evaluator.calls.arguments(scope.caller, call.site, call.operands)
                if call.entry.receiver is not MISSING:
                    given = given.after(evaluator.recognise(scope, definition, next(iter(seen.values()))))
            elif call.site and scope.caller and not call.inner:
                arrival = evaluator.calls.seek(scope.caller, call.site, definition, seen)
                given, scope.enclosing = (arrival.arguments, arrival.function.enclosing) if arrival else (None, None)
            elif not call.site and self._results:
                given = Arguments(keywords=self._results, complete=False)
            before = call.inner.returned if call.inner else None
            context = [*filter(None, [before]), *call.operands[1:], *call.operands[:1]]
            if is_entry or not (call.inner and call.inner.returns_to_caller):
                call.inner = scope
        evaluator.calls.bind_parameters(scope, given, seen, context)

    def __enter__(self) -> None:
        """A twin's body runs `with` the recorder, for the sake of `__exit__`."""

    def __exit__(self, *_: object) -> None:
        if self._thread == threading.get_ident():
            self._leave(sys._getframe(1))

    @_guarded
    def _leave(self, frame: FrameType) -> None:
        if not any(activation.frame == id(frame) for activation in reversed(self._stack)):
            return  # an interrupt kept it from entering
        activation = self._back_in(frame)
        self._complete(activation)
        if activation.scope:
            self._functions[activation.scope.owner].nodes += self._work - activation.work_before
        self._stack.pop()
        outer = self._stack[-1]
        self.evaluator.objects.alive = outer.alive
        if outer.scope and outer.call and outer.call.site and outer.call.inner:
            self.evaluator.calls.learn_output(outer.scope, outer.call.operands[0], outer.call.inner)
            if not outer.call.inner.returns_to_caller and len(self._stack) == 1:  # one step of a library's loop
                self._watcher.turn_ended()
        self.twins.swap_in(outer.call.functions if outer.call else ())


def _drop_large_values(nodes: Collection[Node]) -> None:
    """Labels and indices that have passed their check."""
    if not any(node.verdict for node in nodes):
        for node in nodes:
            node.fact, node.predicted = without_large_values(node.fact), without_large_values(node.predicted)


def _length(iterable: Any, fact: Fact) -> int | None:
    length = len(iterable) if type(iterable) in (list, tuple) else python.length(fact)
    return int(length) if isinstance(length, int) else None
