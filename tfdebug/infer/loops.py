"""Works out a loop or a comprehension. A short one is unrolled, and in a long one a turn or two stand for them all."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from tfdebug.core.bindings import assigned, grown, needed, walk_scope
from tfdebug.core.facts import UNSEEN, Fact, Layer, Opaque, Tensor
from tfdebug.core.sources import end, start
from tfdebug.infer import python_semantics as python
from tfdebug.infer.evaluator import same
from tfdebug.infer.graph import Link, Node, Scope
from tfdebug.infer.merging import agrees, is_a_shorter_batch, is_compatible, is_size
from tfdebug.infer.symbols import Repeated, Stream
from tfdebug.libraries.peeking import MISSING

if TYPE_CHECKING:
    from tfdebug.infer.interpreter import Interpreter

MOST_UNROLLED_ITEMS = 16
"""Of a list or a dict, whose items may all differ."""
MOST_UNROLLED_COUNTS = 4
"""Of a range, in a loop with no loop inside it."""

Comprehension = ast.ListComp | ast.GeneratorExp | ast.DictComp


def _unrolled_turns(iterable: Fact, loop: ast.AST) -> int | None:
    turns = python.length(iterable)
    sources = iterable.sources if isinstance(iterable, Stream) else [iterable]
    if any(map(python.makes_its_items, sources)):
        return None
    if any(isinstance(source, tuple | list | dict) for source in sources):
        most = MOST_UNROLLED_ITEMS
    else:
        inner = (site for site in walk_scope(loop) if site is not loop)
        most = 0 if any(isinstance(site, ast.For | ast.While | ast.Break) for site in inner) else MOST_UNROLLED_COUNTS
    return turns if isinstance(turns, int) and turns <= most else None


def turn_item(interpreter: Interpreter, scope: Scope, target: ast.expr, iterable: Node, position: int) -> Node:
    if isinstance(iterable.fact, Layer):
        first = interpreter.calls.special_method(scope, target, "__iter__", [iterable])
        return (
            interpreter.read(scope, target, first, MISSING)
            if first
            else interpreter.item(scope, target, iterable, position)
        )
    loaders = [operand for operand in iterable.operands[1:] if isinstance(operand.fact, Layer)]
    parts = target.elts if isinstance(target, ast.Tuple) else []
    if not loaders or not isinstance(iterable.fact, Stream) or len(parts) != len(iterable.fact.sources):
        return interpreter.item(scope, target, iterable, position)
    items = []
    for number, (part, source) in enumerate(
        zip(parts, iterable.fact.sources, strict=True)
    ):  # as of `enumerate(loader)`
        if isinstance(source, Layer) and loaders:
            items.append(turn_item(interpreter, scope, part, loaders.pop(0), position))
        else:
            items.append(interpreter.add(scope, part, Link.PART, [iterable], partial(_of_stream, number, position)))
    return interpreter.add(scope, target, Link.PART, items, tuple)


def seen_item(interpreter: Interpreter, scope: Scope, target: ast.expr, iterable: Node, at: int, seen: Fact) -> Node:
    """For a loop that is running. No tap reaches the dataset behind a loader, so its way to a batch is worked out."""
    sources = iterable.fact.sources if isinstance(iterable.fact, Stream) else [iterable.fact]
    if any(interpreter.calls.has_a_stand_in(source, "__iter__") for source in sources):
        predicted = turn_item(interpreter, scope, target, iterable, at)
        if agrees(predicted.fact, seen):
            return interpreter.read(scope, target, predicted, seen)
        if is_a_shorter_batch(predicted.fact, seen):
            return interpreter.add(scope, target, Link.PART, [predicted], same, seen)
    return interpreter.item(scope, target, iterable, at, seen)


def _of_stream(number: int, position: int, facts: Sequence[Fact]) -> Fact:
    return python.item(python.item(facts[0], position), number)


def run_turn(interpreter: Interpreter, scope: Scope, loop: ast.For | ast.While, iterable: Node | None, at: int) -> None:
    interpreter.variables.doubting += 1
    try:
        if iterable and isinstance(loop, ast.For):
            interpreter.bind(scope, loop.target, turn_item(interpreter, scope, loop.target, iterable, at))
        interpreter.run_block(scope, loop.body)
    finally:
        interpreter.variables.doubting -= 1


def run_next_turn(interpreter: Interpreter, scope: Scope, loop: ast.For) -> None:
    """After one that failed. It shows whether what a turn hands on, such as a growing sequence, fits the next."""
    statements = [statement for statement in loop.body if isinstance(statement, ast.Assign)]
    handed_on = needed(loop) & frozenset().union(*map(assigned, statements))
    values = [value for name in handed_on for value in scope.visible(name)]
    counter = interpreter.variables.latest(scope, getattr(loop.target, "id", ""))
    if not counter or not any(getattr(value.fact, "rank", 0) for value in values):
        return
    scope.cache = {}
    counted = interpreter.evaluate(scope, loop.iter)
    if isinstance(counted.fact, range) and is_size(counter.fact) and int(counter.fact) in counted.fact[:-1]:
        run_turn(interpreter, scope, loop, counted, counted.fact.index(int(counter.fact)) + 1)


def run_loop(interpreter: Interpreter, scope: Scope, loop: ast.For | ast.While) -> None:
    iterable = interpreter.evaluate(scope, loop.iter) if isinstance(loop, ast.For) else None
    turns = _unrolled_turns(iterable.fact, loop) if iterable else None
    if turns is not None:
        for position in range(turns):
            run_turn(interpreter, scope, loop, iterable, position)
        return
    names = assigned(loop) | grown(loop)
    first = _values(interpreter, scope, names)
    run_turn(interpreter, scope, loop, iterable, 0)
    before, after = first, _values(interpreter, scope, names)
    if any(_differs(before[name], after[name]) for name in before.keys() & needed(loop) - grown(loop)):
        run_turn(interpreter, scope, loop, iterable, 1)
        before, after = after, _values(interpreter, scope, names)
    for name, node in after.items():
        if name in first and name in grown(loop) and isinstance(first[name].fact, list | Repeated):
            count = [iterable] if iterable and _appends_once_a_turn(scope, loop, name) else []
            node = interpreter.add(scope, loop, Link.PART, [first[name], node, *count], _filled)
            interpreter.confirm(node, _left_by(interpreter, scope, loop, name), certain=False)
        elif isinstance(node.fact, int | float | str):
            scope.doubtful.add(name)  # a counter, whose last value is not known
            continue
        elif name in before and name in needed(loop) and _differs(before[name], node):
            node = interpreter.add(scope, loop, Link.PART, [before[name], node], _widened)
        else:
            continue
        interpreter.variables.bind(scope, name, node)


def _left_by(interpreter: Interpreter, scope: Scope, loop: ast.stmt, name: str) -> Fact:
    """What a variable would be seen to hold, if it were read just after the loop."""
    line, column = end(loop)
    read = ast.Name(name, ast.Load(), lineno=line, col_offset=column, end_lineno=line, end_col_offset=column)
    value, _ = interpreter.variables.real_value(scope, read)
    return (
        MISSING if interpreter.variables.doubting or interpreter.guessing else interpreter.observe(scope, loop, value)
    )


def _values(interpreter: Interpreter, scope: Scope, names: frozenset[str]) -> dict[str, Node]:
    return {name: node for name in sorted(names) if (node := interpreter.variables.latest(scope, name))}


def _differs(before: Node, after: Node) -> bool:
    if before.fact is None:
        return after.fact is not None
    return isinstance(before.fact, Tensor) and isinstance(after.fact, Tensor) and before.fact.shape != after.fact.shape


def _appends_once_a_turn(scope: Scope, loop: ast.For | ast.While, name: str) -> bool:
    if any(isinstance(site, ast.Break | ast.Continue) for site in walk_scope(loop)):
        return False
    growers = [statement for statement in loop.body if name in grown(statement)]
    match growers:
        case [ast.Expr(ast.Call(ast.Attribute(_, "append")))]:
            return True
    return False


def _filled(facts: Sequence[Fact]) -> Fact:
    """A list after all the turns, from the list before the loop and after its first turns, and what it runs over."""
    before, after, *iterable = facts
    if not isinstance(after, list | Repeated) or not after:
        return UNSEEN
    had, turns = python.length(before), python.length(iterable[0] if iterable else UNSEEN)
    length = had + turns if isinstance(had, int) and isinstance(turns, int) else None
    return python.repeated(python.subscript(after, -1), length)


def _widened(facts: Sequence[Fact]) -> Fact:
    """A tensor that changes from turn to turn, with only the sizes that stay."""
    before, after = facts
    if not isinstance(before, Tensor) or not isinstance(after, Tensor) or before.rank != after.rank:
        return UNSEEN
    return replace(after, shape=tuple(b if a == b else None for a, b in zip(before.shape, after.shape, strict=True)))


def enter_loop(interpreter: Interpreter, scope: Scope, loop: ast.For | ast.While) -> None:
    """Brings a loop that was cut short to the start of its last turn. Earlier turns show what did work."""
    iterable = interpreter.evaluate(scope, loop.iter) if isinstance(loop, ast.For) else None
    position = _position(interpreter, scope, loop, iterable)
    is_unrolled = iterable is not None and _unrolled_turns(iterable.fact, loop) is not None
    for earlier in range(position if is_unrolled else min(position, 1)):
        run_turn(interpreter, scope, loop, iterable, earlier)
    if iterable and isinstance(loop, ast.For):
        item = turn_item(interpreter, scope, loop.target, iterable, position)
        interpreter.bind(scope, loop.target, item)


def _position(interpreter: Interpreter, scope: Scope, loop: ast.For | ast.While, iterable: Node | None) -> int:
    """Which turn the real variables are those of. 1 stands for any but the first."""
    real = {name: _real(interpreter, scope, loop, name) for name in assigned(loop)}
    if iterable and isinstance(loop, ast.For):
        for position in range(_unrolled_turns(iterable.fact, loop) or 1):
            item = python.item(iterable.fact, position)
            if item is UNSEEN and isinstance(iterable.fact, Layer):
                with interpreter.inferring(guessing=True):
                    item = turn_item(interpreter, scope, loop.target, iterable, position).fact
            if _could_be(loop.target, item, real):
                break
        else:
            return 1
        if position:
            return position
    for name, node in _values(interpreter, scope, assigned(loop) & needed(loop)).items():
        is_carried = scope.real.settled.get(name, (0, 0)) <= start(loop.body[0])
        if is_carried and real[name] is not MISSING and not is_compatible(node.fact, real[name]):
            return 1
    return 0


def _real(interpreter: Interpreter, scope: Scope, loop: ast.AST, name: str) -> Fact:
    is_local = name in scope.real.variables or interpreter.variables.home(scope, name)
    variables = scope.real.variables if is_local else scope.globals
    return MISSING if scope.recalled else interpreter.observe(scope, loop, variables.get(name, MISSING))


def _could_be(target: ast.expr, item: Fact, real: dict[str, Fact]) -> bool:
    if isinstance(target, ast.Name):
        return real[target.id] is MISSING or is_compatible(item, real[target.id])
    parts = enumerate(getattr(target, "elts", []))
    return all(_could_be(part, python.item(item, position), real) for position, part in parts)


def comprehension(interpreter: Interpreter, scope: Scope, site: Comprehension) -> Node | None:
    header = site.generators[0]
    if len(site.generators) > 1 or header.is_async:
        return None
    iterable = interpreter.evaluate(scope, header.iter)
    turns = None if header.ifs else _unrolled_turns(iterable.fact, site)
    if turns is None and isinstance(site, ast.DictComp):
        return None
    written = [site.key, site.value] if isinstance(site, ast.DictComp) else [site.elt]
    items: list[Node] = []
    with interpreter.variables.own(scope, assigned(header.target)):
        outer_cache = scope.cache
        for position in range(1 if turns is None else turns):
            scope.cache = {}
            interpreter.bind(scope, header.target, turn_item(interpreter, scope, header.target, iterable, position))
            items += [interpreter.evaluate(scope, part) for part in written]
        scope.cache = outer_cache
    if isinstance(site, ast.ListComp) and isinstance(site.elt, ast.JoinedStr) and items and items[0].fact is UNSEEN:
        turns, items = None, [interpreter.add(scope, site.elt, Link.PART, [], lambda _: python.SOME_TEXT)]
    if turns is None:
        return interpreter.add(scope, site, Link.PART, items if header.ifs else [*items, iterable], one_for_each)
    return interpreter.add(scope, site, Link.PART, items, _pairs if isinstance(site, ast.DictComp) else list)


def one_for_each(facts: Sequence[Fact]) -> Fact:
    """A comprehension's list, from one of its items and, unless it skips some, what it runs over."""
    count = python.length(facts[1]) if len(facts) > 1 else UNSEEN
    return python.repeated(facts[0], None if isinstance(count, Opaque) else count)


def _pairs(facts: Sequence[Fact]) -> Any:
    keys = facts[::2]
    return dict(zip(keys, facts[1::2], strict=True)) if all(isinstance(key, str | int) for key in keys) else UNSEEN


def enter_comprehension(interpreter: Interpreter, scope: Scope, headers: Sequence[ast.comprehension]) -> None:
    """Gives the variables of a comprehension that was cut short the items of its last turn."""
    for header in headers:
        iterable = interpreter.evaluate(scope, header.iter)
        real = {name: _real(interpreter, scope, header.target, name) for name in assigned(header.target)}
        turns = range(_unrolled_turns(iterable.fact, header.target) or 1)
        position = next((at for at in turns if _could_be(header.target, python.item(iterable.fact, at), real)), 0)
        with interpreter.variables.unsettled(scope, assigned(header.target)):
            item = turn_item(interpreter, scope, header.target, iterable, position)
            if isinstance(header.target, ast.Name) and isinstance(iterable.fact, range):
                interpreter.confirm(item, real[header.target.id], certain=True)
            interpreter.bind(scope, header.target, item)
