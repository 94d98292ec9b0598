"""Finds the values of indices that can no longer be read, by going back to what they were copied from."""

from __future__ import annotations

import ast
import contextlib

import numpy as np

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import Fact, Layer, Tensor, as_tensor
from tfdebug.diagnose.failure.clues import Clue, Reader, Source, along
from tfdebug.diagnose.failure.value_routes import EVERYTHING, Effect, Move, Route, is_repeated, step_back
from tfdebug.diagnose.walks import ancestors, arguments
from tfdebug.infer import python_semantics as python
from tfdebug.infer import semantics
from tfdebug.infer.graph import Link, Node, Scope, maker
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.sizes import identity, tensors_in
from tfdebug.infer.symbols import Method
from tfdebug.libraries import made_values
from tfdebug.libraries.describe import MOST_VALUES_READ, describe
from tfdebug.libraries.peeking import peek, peek_item

MOST_STEPS_BACK = 64


class IndexSources:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter, self._reader = interpreter, Reader()
        self._changed: dict[Node, int] = {}
        """For a value that was changed in place, the `id` of the last node that did so."""
        self._last_runs: dict[tuple[ast.AST, Scope], int] = {}
        """The `id` of the last node for each expression."""
        for node in interpreter.trace.nodes:
            if node.ran:
                self._last_runs[node.site, node.scope] = node.id
                if changed := _changed_by(node):
                    self._changed[maker(changed)] = node.id

    def clues(self, indices: Node, route: Route) -> list[Clue]:
        """The fullest first. A batch that is still there comes after the data that it was cut from."""
        found: list[Clue] = []
        node = indices
        for _ in range(MOST_STEPS_BACK):
            if clue := self._held(node, route) or (None if node in self._changed else _made(node, route)):
                found.insert(0, clue)
                if not is_repeated(maker(node)):
                    break
            if node in self._changed:
                break
            if not (earlier := step_back(node, route)):
                return [*filter(None, [self._batched(node, route)]), *found]
            node, route = earlier
        return found

    def _held(self, node: Node, route: Route) -> Clue | None:
        """In a variable or an attribute, if that still has the object that was read there."""
        site, scope = node.site, node.scope
        if scope.library or self._changed.get(maker(node), -1) > node.id or self._was_bound_again(node):
            return None
        if isinstance(site, ast.Name):
            home = self._interpreter.variables.home(scope, site.id)
            value = (home.real.variables if home else scope.globals).get(site.id)
        elif isinstance(site, ast.Attribute) and node.operands:
            value = peek(self._interpreter.objects.behind(node.operands[0].fact), site.attr)
        else:
            return None
        return self._reader.clue(node, value, node.name, route) if _is_still(node.fact, value, route) else None

    def _was_bound_again(self, node: Node) -> bool:
        """As in a loop's next turn, whose tensor may well get the `id` of the last one."""
        is_a_read = node.link is Link.SAME and isinstance(getattr(node.site, "ctx", None), ast.Load)
        bound = node.inputs[0] if is_a_read else node
        return self._last_runs.get((bound.site, bound.scope), -1) > node.id

    def _batched(self, node: Node, route: Route) -> Clue | None:
        """In the dataset of the loader that a batch came from."""
        fields = [at for at, move in enumerate(route) if move.item is not None and not move.of_a_tensor]
        if not fields or node.op:
            return None
        field, rest = route[fields[-1]], route[fields[-1] + 1 :]
        above = [source for source in ancestors(node, lambda source: not source.op) if not source.scope.library]
        loaders = {identity(source.fact): source for source in above[::-1] if isinstance(source.fact, Layer)}
        wholes = [
            (loader, made_values.whole_of_batch(self._interpreter.objects.behind(loader.fact), field.item))
            for loader in loaders.values()
        ]
        match [(loader, whole) for loader, whole in wholes if whole]:
            case [(loader, whole)]:
                variables = loader.scope.globals.items()
                names = (name for name, value in variables if value is whole.data and name[0] != "_")
                if whole.has_samples:
                    rest = [Move(Effect.PICK, (EVERYTHING,), takes_one_row=True), field, Move(Effect.COLLATE), *rest]
                return self._reader.clue(loader, whole.data, next(names, loader.name + whole.path), rest)
        return None


def _is_still(fact: Fact, value: object, route: Route) -> bool:
    """A container has no identity, so it goes by the item that the route takes."""
    if isinstance(fact, dict | tuple | list) and route and (key := route[0].item) is not None:
        return _is_still(python.subscript(fact, key), peek_item(value, key), route[1:])
    if isinstance(fact, list):
        return type(value) is list and not any(tensors_in(fact)) and fact == describe(value)
    return identity(fact) == id(value)


def _changed_by(node: Node) -> Node | None:
    """The tensor, table or dict that a node changes in place."""
    if isinstance(node.site, ast.AugAssign):
        is_changer = not isinstance(node.site.target, ast.Name)
    elif node.call and not (node.op or "").endswith("_"):
        is_in_place = any(keyword.arg == "inplace" for keyword in node.call.keywords)
        callee = node.operands[0].fact
        is_changer = is_in_place or (
            isinstance(callee, Method) and isinstance(callee.receiver, dict) and callee.name == "update"
        )
    else:
        is_changer = node.op is not None and (node.op == "setitem" or node.op.endswith("_"))
    if not is_changer:
        return None
    changed = next((given for given in arguments(node) if isinstance(given.fact, Tensor | dict) or given.op), None)
    # A write to a part, as to `df.loc[rows]` or `df["label"]`, is one to the whole.
    while changed and changed.op and isinstance(changed.site, ast.Subscript | ast.Attribute):
        changed = changed.operands[0]
    return changed


def _made(node: Node, route: Route) -> Clue | None:
    source = _made_source(node)
    return along(route, source) if source else None


def _made_source(node: Node) -> Source | None:
    """Values that the history itself holds, or that follow from a call's arguments."""
    fact = node.fact
    if isinstance(fact, Tensor) and fact.extremes:
        return Source(node, np.array(fact.extremes), only_extremes=True)
    if isinstance(fact, list) and fact and not any(tensors_in(fact)):
        with contextlib.suppress(NoVerdict):
            values = as_tensor(fact).values
            return None if values is None else Source(node, values)
    given = semantics.arguments(node.call, [operand.fact for operand in node.operands[1:]]) if node.call else None
    if given is None:
        return None
    if (counted := made_values.counted_by(node.op, given[0])) and len(counted) <= MOST_VALUES_READ:
        return Source(node, np.array(counted))
    if drawn := made_values.drawn_by(node.op, *given):
        return Source(node, np.array([drawn[0], drawn[-1]]), only_extremes=True, is_drawn=True)
    return None
