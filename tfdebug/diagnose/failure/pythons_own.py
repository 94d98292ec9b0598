"""Python's own errors where an array is the cause. No op fails there, so a step is added for what Python asked."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.core.report import Operand
from tfdebug.diagnose.failure.frames import Place
from tfdebug.diagnose.walks import arguments, tensor_arguments
from tfdebug.infer import loops, semantics
from tfdebug.infer import python_semantics as python
from tfdebug.infer.graph import Link, Node, Scope, maker
from tfdebug.infer.interpreter import Interpreter
from tfdebug.infer.sizes import tensors_in
from tfdebug.libraries import complaints
from tfdebug.rules.arrays import exports, sequences

_Loop = ast.For | ast.comprehension


def failing_step(interpreter: Interpreter, error: BaseException, place: Place, scope: Scope) -> Node | None:
    """The frame says where Python stopped, and the error's type or text what it was doing there."""
    steps = _Steps(interpreter, scope, place)
    site, use = place.site, complaints.use_as_one_value(complaints.text_of(error))
    if join := _join_inside_a_chain(scope, site):
        tried = steps.joining(join)
    elif isinstance(site, ast.Tuple) and isinstance(site.ctx, ast.Store):
        tried = steps.unpacking(site, error) if isinstance(error, TypeError) or "to unpack" in str(error) else iter(())
    elif isinstance(site, ast.Attribute) and isinstance(site.ctx, ast.Store):
        tried = steps.setting(site)
    elif isinstance(site, ast.Subscript) and isinstance(error, IndexError):
        tried = steps.indexing(site)
    elif isinstance(site, ast.Subscript) and isinstance(error, TypeError):
        tried = itertools.chain(
            steps.numbers(use) if use else steps.indexing_by_a_list(site), steps.by_a_fraction(site)
        )
    elif use:
        tried = steps.conditions() if use == "bool" else steps.numbers(use)
    elif isinstance(site, ast.Call) and isinstance(error, TypeError):
        tried = steps.counting(site)
    else:
        tried = steps.looping() if site is None and isinstance(error, TypeError) else iter(())
    return next((step for step in tried if step.failed), None)


def _join_inside_a_chain(scope: Scope, site: ast.AST | None) -> ast.BinOp | None:
    """The `0 & x` of `x > 0 & x < 1`, if the frame stopped there or in the comparison."""
    for chain in (site, scope.source.parents.get(site)) if site else ():
        match chain:
            case ast.Compare(_, [_, _], [ast.BinOp(op=ast.BitAnd() | ast.BitOr()) as join, _]) if site in (chain, join):
                return join
    return None


class _Steps:
    def __init__(self, interpreter: Interpreter, scope: Scope, place: Place) -> None:
        assert place.statement
        self._interpreter, self._scope, self._site = interpreter, scope, place.site
        self._statement = place.statement

    def _value(self, site: ast.expr) -> Node:
        return self._interpreter.evaluate(self._scope, site)

    def _step(self, op: str, operands: Sequence[Node], rule: Callable[..., Fact]) -> Node:
        statement = self._scope.source.statement(self._statement)
        step = self._interpreter.add(self._scope, statement, Link.PART, operands, partial(_apply, rule))
        step.op, step.operands = op, operands
        return step

    def _written(self) -> Iterator[ast.AST]:
        """What the frame stopped in: the expression if it says, or else all of the statement but its blocks."""
        if self._site or isinstance(self._statement, ast.expr):
            yield from ast.walk(self._site or self._statement)
            return
        yield self._statement
        for part in ast.iter_child_nodes(self._statement):
            if isinstance(part, ast.expr):
                yield from ast.walk(part)

    def unpacking(self, target: ast.Tuple, error: BaseException) -> Iterator[Node]:
        unpacked = self._unpacked(target)
        if not unpacked or any(isinstance(part, ast.Starred) for part in target.elts):
            return
        value, called = unpacked
        array, count = value.fact, complaints.values_to_unpack(complaints.text_of(error))
        if isinstance(array, Tensor) and array.shape[:1] == (None,) and count is not None:
            self._interpreter.confirm(value, replace(array, shape=(count, *array.shape[1:])), certain=True)
        names = [self._scope.source.name(part) for part in target.elts]
        if whole := _tensor_of_shape(value):
            yield self._step("unpack", [whole, value], partial(sequences.unpack_sizes, names=names))
        else:
            yield self._step("unpack", [value], partial(_unpack, called, names))

    def _unpacked(self, target: ast.expr) -> tuple[Node, str] | None:
        """The value that goes to a target, and what to call it."""
        parent = self._scope.source.parents[target]
        if isinstance(parent, ast.Assign):
            value = self._value(parent.value)
            return value, value.name
        if isinstance(parent, _Loop):
            iterable = self._value(parent.iter)
            item = loops.turn_item(self._interpreter, self._scope, target, iterable, 0)
            return item, f"next(iter({iterable.name}))"
        if isinstance(parent, ast.Tuple) and (outer := self._unpacked(parent)):
            position = parent.elts.index(target)
            return self._interpreter.item(self._scope, target, outer[0], position), f"{outer[1]}[{position}]"
        return None

    def setting(self, target: ast.Attribute) -> Iterator[Node]:
        """As in `table.columns = names`."""
        if isinstance(self._statement, ast.Assign):
            operands = [self._value(target.value), self._value(self._statement.value)]
            yield self._step("setattr", operands, lambda *facts: semantics.with_part(target.attr, facts))

    def indexing(self, site: ast.Subscript) -> Iterator[Node]:
        container, index = self._value(site.value), self._value(site.slice)
        if _is_a_whole_shape(container) and (whole := _tensor_of_shape(container)):
            yield self._step("shape", [whole, index], sequences.size_of_axis)
        elif isinstance(container.fact, int):  # Python's own would give a `TypeError`, so it is NumPy's
            yield self._step("lookup", [container], partial(sequences.has_items, container.name))
        elif isinstance(container.fact, list | tuple) and (array := self._array_behind(index)):
            shown = Operand(array.name, getattr(array.fact, "shape", ()), role="indices", node=array.id)
            rule = partial(sequences.index_past_the_end, shown, container.name, len(container.fact))
            yield self._step("lookup", [array], rule)

    def indexing_by_a_list(self, site: ast.Subscript) -> Iterator[Node]:
        array = self._array_looped_over(site.slice)
        if array and isinstance(self._value(site.value).fact, list | tuple | dict):
            yield self._step("lookup", [array], sequences.lists_numbers)

    def by_a_fraction(self, site: ast.Subscript) -> Iterator[Node]:
        index = self._value(site.slice)
        if isinstance(self._value(site.value).fact, list | tuple | str):
            yield self._step("lookup", [_array_turned_to_python(index) or index], sequences.position)

    def _array_behind(self, index: Node) -> Node | None:
        if isinstance(index.fact, Tensor) or isinstance(maker(index).predicted, Tensor):  # NumPy's is seen as an int
            return index
        return _array_turned_to_python(index) or self._array_looped_over(index.site)

    def _array_looped_over(self, item: ast.AST) -> Node | None:
        """As for the `i` of `[names[i] for i in ids.tolist()]`."""
        for outer in self._scope.source.ancestors(item):
            for loop in getattr(outer, "generators", [outer]):
                if isinstance(loop, _Loop) and isinstance(loop.target, ast.Name) and _is_named(item, loop.target.id):
                    return _array_turned_to_python(self._value(loop.iter))
        return None

    def joining(self, join: ast.BinOp) -> Iterator[Node]:
        sign = "&" if isinstance(join.op, ast.BitAnd) else "|"
        for side in map(self._value, (join.right, join.left)):
            if isinstance(side.fact, Tensor) and side.fact.rank:
                yield self._step("join", [side], partial(sequences.compared_after_a_join, sign=sign))

    def conditions(self) -> Iterator[Node]:
        tests = [test for site in self._written() for test in _tested_by(site)]
        if self._site in _tested_by(self._scope.source.parents.get(self._site or self._statement)):
            tests.append(self._site)
        for value in map(self._value, tests):
            if isinstance(value.fact, Tensor):
                yield self._step("bool", [value], exports.to_truth)

    def numbers(self, use: str) -> Iterator[Node]:
        """Only where one array alone can be the one that was asked."""
        site = self._site
        if site is None:
            formats = [part for part in self._written() if isinstance(part, ast.FormattedValue) and part.format_spec]
            values = [self._value(part.value) for part in formats]
        elif isinstance(site, ast.Subscript) and isinstance(site.slice, ast.Slice):
            values = list(self._value(site.slice).operands)
        elif isinstance(site, ast.Subscript):
            values = [self._value(site.slice)]
        else:
            values = list(arguments(self._value(site))) if isinstance(site, ast.expr) else []
        arrays = [value for value in values if isinstance(value.fact, Tensor) and value.fact.rank]
        if len(arrays) == 1 or (arrays and use == "format"):
            yield self._step("number", arrays[:1], partial(sequences.one_value, op=self._taker()))

    def _taker(self) -> str:
        if isinstance(self._site, ast.Call):
            return self._scope.source.name(self._site.func)
        return "index" if isinstance(self._site, ast.Subscript) else "format"

    def counting(self, site: ast.Call) -> Iterator[Node]:
        """As in `range(x.shape)`."""
        for given in self._value(site).operands[1:] if _is_named(site.func, "range") else ():
            if whole := _tensor_of_shape(given):
                yield self._step("count", [whole, given], sequences.one_size)

    def looping(self) -> Iterator[Node]:
        for site in self._written():
            if isinstance(site, _Loop):
                iterable = self._value(site.iter)
                yield self._step("unpack", [_array_turned_to_python(iterable) or iterable], sequences.iterate)


def _apply(rule: Callable[..., Fact], facts: Sequence[Fact]) -> Fact:
    try:
        return rule(*facts)
    except NoVerdict:
        return UNSEEN


def _unpack(called: str, names: Sequence[str], value: Fact) -> Fact:
    """A loop's item is named after its target. Here it is named after where it comes from."""
    node = next((tensor.node for tensor in tensors_in(value)), None)
    return sequences.unpack(semantics.with_name(value, called, node), called, names)


def _is_named(site: ast.AST, name: str) -> bool:
    return isinstance(site, ast.Name) and site.id == name


def _array_turned_to_python(node: Node) -> Node | None:
    """The array whose numbers a value holds."""
    made = maker(node)
    match made.call:
        case ast.Call(ast.Attribute(attr="tolist" | "item") | ast.Name("int")):
            return next(iter(tensor_arguments(made)), None)
    return None


def _is_a_whole_shape(node: Node) -> bool:
    return not isinstance(maker(node).site, ast.Subscript)


def _tensor_of_shape(node: Node) -> Node | None:
    """The tensor whose shape a value is, or is a slice of."""
    made = maker(node)
    if not isinstance(made.fact, tuple) or not python.is_known(made.fact) or not made.operands:
        return None
    match made.site:
        case ast.Subscript(slice=ast.Slice()):
            return _tensor_of_shape(made.operands[0])
        case ast.Attribute(attr="shape"):
            owner = made.operands[0]
        case ast.Call(ast.Attribute(attr="size"), [], []) if made.operands[0].operands:
            owner = made.operands[0].operands[0]
        case _:
            return None
    return owner if isinstance(owner.fact, Tensor) else None


def _tested_by(site: ast.AST | None) -> list[ast.expr]:
    """The expressions whose truth Python asks for."""
    match site:
        case ast.If(test) | ast.While(test) | ast.Assert(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
            return [test]
        case ast.BoolOp(values=values):
            return values
        case ast.comprehension(ifs=tests):
            return tests
        case ast.Compare(left, [_, _, *_], [middle, *_]):  # `0 < x < 1` asks whether `0 < x`
            return [left, middle]
        case ast.Call(ast.Name("max" | "min"), [_, _, *_] as compared):
            return compared
    return []
