"""Holds facts against the kinds that a rule declares in its annotations, so that no rule needs guards of its own.

A rule that says `axis: int` abstains for an axis that is unseen, a tensor or a float. One that says `Fact` takes
anything, and sorts it out itself.
"""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, wraps
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar

from tfdebug.core.errors import NoVerdict
from tfdebug.core.facts import Fact, Layer, Tensor

P = ParamSpec("P")
R = TypeVar("R")

Count = Annotated[int, lambda number: number >= 0]
Positive = Annotated[int, lambda number: number > 0]

Test = Callable[[Fact], bool]

_ACCEPTED: dict[Any, Any] = {
    int: int,
    float: (int, float),
    bool: (int, NoneType),  # libraries read a flag for its truth
    str: str,
    NoneType: NoneType,
    Tensor: Tensor,
    Layer: Layer,
}


@cache
def _test_of(kind: Any) -> Test | None:
    """`None` for `Fact`, and for a type that is not a kind of fact, such as a dialect."""
    if kind in _ACCEPTED:
        accepted = _ACCEPTED[kind]
        return lambda fact: isinstance(fact, accepted)
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        plain, condition = _test_of(parts[0]) or _anything, parts[1]
        return lambda fact: plain(fact) and condition(fact)
    if origin in (UnionType, typing.Union):
        options = [test for part in parts if (test := _test_of(part))]
        return partial(_passes_any, options) if len(options) == len(parts) else None
    if origin is Sequence:
        item = _test_of(parts[0]) or _anything
        return lambda fact: isinstance(fact, tuple | list) and all(map(item, fact))
    return None


def _anything(fact: Fact) -> bool:
    return True


def _passes_any(tests: list[Test], fact: Fact) -> bool:
    return any(test(fact) for test in tests)


def expect(fact: Fact, kind: Any) -> Fact:
    """The fact, if it is of a kind that is written as an annotation would be. Otherwise there is no verdict."""
    test = _test_of(kind)
    if test is not None and not test(fact):
        raise NoVerdict("an argument is unseen, or of a kind that the rule does not take")
    return fact


class _Parameters(NamedTuple):
    by_position: list[tuple[int, Test]]
    by_name: dict[str, Test]
    rest: tuple[int, Test] | None
    """Where `*args` start, and their test."""


@cache
def _parameters(rule: Callable[..., Any]) -> _Parameters:
    by_position, by_name, rest = [], {}, None
    function = inspect.unwrap(rule)
    while isinstance(function, partial):
        function = inspect.unwrap(function.func)
    kinds = typing.get_type_hints(function, include_extras=True)
    for position, parameter in enumerate(inspect.signature(rule, follow_wrapped=False).parameters.values()):
        test = _test_of(kinds.get(parameter.name, Any))
        if test is None or parameter.kind is parameter.VAR_KEYWORD:
            continue
        if parameter.kind is parameter.VAR_POSITIONAL:
            rest = position, test
            continue
        by_name[parameter.name] = test
        if parameter.kind is not parameter.KEYWORD_ONLY:
            by_position.append((position, test))
    return _Parameters(by_position, by_name, rest)


def _require_kinds(rule: Callable[..., Any], args: Sequence[Fact], kwargs: Mapping[str, Fact]) -> None:
    by_position, by_name, rest = _parameters(rule)
    for position, test in by_position:
        if position < len(args) and not test(args[position]):
            raise NoVerdict(f"argument {position} is unseen, or of a kind that the rule does not take")
    for name, fact in kwargs.items():
        if name in by_name and not by_name[name](fact):
            raise NoVerdict(f"`{name}` is unseen, or of a kind that the rule does not take")
    if rest is not None and not all(map(rest[1], args[rest[0] :])):
        raise NoVerdict("an argument is unseen, or of a kind that the rule does not take")


def checked(rule: Callable[P, R]) -> Callable[P, R]:
    """Marks a rule that rows hand the user's arguments to, as they are."""

    @wraps(rule)
    def checked_rule(*args: P.args, **kwargs: P.kwargs) -> R:
        return bind(rule, args, kwargs)

    return checked_rule


def bind(rule: Callable[..., R], args: Sequence[Fact], kwargs: Mapping[str, Fact]) -> R:
    """Call a rule with the arguments of the user's call. There is no verdict if they do not fit its signature."""
    _require_kinds(rule, args, kwargs)
    try:
        return rule(*args, **kwargs)
    except TypeError as error:
        # Python binds the arguments before the rule has a frame, so a fault in the rule has a longer traceback.
        if error.__traceback__ is not None and error.__traceback__.tb_next is None:
            raise NoVerdict("the arguments do not fit the signature") from None
        raise
