"""Follows the code that a failure kept from running, so that a fix can be checked against that too."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace

from tfdebug.core import budget
from tfdebug.core.bindings import assigned, changed_in_place
from tfdebug.core.sources import Source
from tfdebug.diagnose.failure.postmortem import Failure
from tfdebug.infer.graph import Leftovers, Scope, Trace
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.variables import NEVER
from tfdebug.libraries.peeking import MISSING


def follow_the_rest(interpreter: Interpreter, failure: Failure) -> None:
    """Of each function that the error came through, and of the cell."""
    interpreter.variables.resuming = True
    inner: Scope | None = None
    with interpreter.inferring(guessing=True):
        for place, scope in reversed(failure.frames):
            if inner and inner.returns_to_caller and isinstance(site := inner.call_site, ast.Call):
                operands = interpreter.operands(scope, site)
                scope.cache[site] = interpreter.calls.result_of(scope, site, operands, inner, MISSING)
            if isinstance(place.statement, ast.stmt):
                interpreter.resume(scope, place.statement)
            elif place.statement:
                scope.returned = interpreter.evaluate(scope, place.statement)
            inner = scope


def with_the_cells_below(interpreter: Interpreter, failed: Scope, cells: Iterable[Source]) -> Trace:
    """A longer copy of the trace. The trace itself stays without them, so that no card can blame or edit one."""
    trace = interpreter.trace
    longer = interpreter.trace = replace(trace, nodes=list(trace.nodes))
    stale = {name for name, position in failed.real.settled.items() if position == NEVER}
    changed = failed.real.unstable
    try:
        with interpreter.inferring(guessing=True), interpreter.allowing(budget.NODES_FOR_THE_CELLS_BELOW):
            for cell in cells:
                changed = changed.union(*map(changed_in_place, cell.tree.body))
                scope = Scope(cell, cell.tree, failed.globals, doubtful=failed.doubtful)
                scope.real = Leftovers(settled=dict.fromkeys(stale, NEVER), unstable=changed)
                for statement in cell.tree.body:
                    if not interpreter.may_go_deeper():
                        return longer
                    interpreter.run_block(scope, [statement])
                stale |= assigned(cell.tree)
    finally:
        interpreter.trace = trace
    return longer
