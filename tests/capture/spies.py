"""Objects that log everything that is done to them, and from which line. Now and then they raise or warn."""

import random
import sys
import traceback
import warnings
from types import FunctionType, GeneratorType

import numpy as np

from tfdebug.capture.rewrite import HUB

MOST_EVENTS = 4_000
OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul",
    "&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift",
}  # fmt: skip


class Boom(Exception):
    pass


class Enough(BaseException):
    """Ends a program that goes on for too long."""


class World:
    """What one run of a program sees and leaves behind. Its chances depend on the seed and on every event so far."""

    def __init__(self, seed):
        self.events, self.made, self.chance = [], 0, random.Random(seed)
        self.tapped = set()
        """The names of the functions that had taps in them when something happened there."""

    def names(self):
        helpers = {name: getattr(self, name) for name in ("spy", "caught", "drive", "passing")}
        return {"np": np, "Boom": Boom, "Spy": Spy, **helpers, **{name: Spy(self) for name in ("a", "b", "c", "größe")}}

    def happen(self, what, *values, may_fail=True):
        frame = sys._getframe(2)
        self.events.append((what, frame.f_code.co_qualname, frame.f_lineno, show(values)))
        if HUB in frame.f_code.co_names:
            self.tapped.add(frame.f_code.co_name.rstrip("0123456789"))
        if len(self.events) > MOST_EVENTS:
            raise Enough
        luck = self.chance.random()
        if luck < 0.01 and may_fail:
            raise Boom(what)
        if luck > 0.97:
            warnings.warn("careful", stacklevel=3)

    def spy(self, *args, **kwargs):
        self.happen("spy", args, kwargs)
        return Spy(self)

    def passing(self, value):
        self.happen("passing", value)
        return value

    def caught(self, error):
        self.happen("caught", error, may_fail=False)

    def drive(self, coroutine):
        try:
            while True:
                self.happen("suspended", coroutine.send(None), may_fail=False)
        except StopIteration as stop:
            return self.spy(stop.value)


class Spy:
    __slots__ = ("_number", "_world")
    __match_args__ = ("left", "right")
    __array_ufunc__ = None

    def __init__(self, world):
        world.made += 1
        object.__setattr__(self, "_world", world)
        object.__setattr__(self, "_number", world.made)

    def __del__(self):
        self._world.events.append(("del", self._number))

    def __getattribute__(self, name):
        if name not in Spy.__slots__:
            self._world.happen("attribute", self, name)
        return object.__getattribute__(self, name)

    def __getattr__(self, name):
        return Spy(self._world)

    def __await__(self):
        self._world.happen("await", self)
        yield self._number
        return Spy(self._world)

    async def __aiter__(self):
        for item in (Spy(self._world), Spy(self._world)):
            yield item


def _logged(name, result):
    def method(self, *args, **kwargs):
        self._world.happen(name, self, args, kwargs)
        return result(self)

    return method


def _another(spy):
    return Spy(spy._world)


def _coin(spy):
    return spy._world.chance.random() < 0.5


_GIVE_ANOTHER = [prefix + name for name in OPERATORS.values() for prefix in ("", "r", "i")] + [
    "lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "invert", "getitem", "enter", "aenter", "aexit",
]  # fmt: skip
_RESULTS = {
    **dict.fromkeys(_GIVE_ANOTHER, _another),
    **dict.fromkeys(["bool", "contains", "exit"], _coin),
    **dict.fromkeys(["setattr", "delattr", "setitem", "delitem"], lambda _: None),
    **dict.fromkeys(["len", "index"], lambda _: 2),
    **dict.fromkeys(["repr", "str", "format"], lambda spy: f"spy{spy._number}"),
    "hash": lambda spy: spy._number,
    "iter": lambda spy: iter([_another(spy), _another(spy)]),
}
for _name, _result in _RESULTS.items():
    setattr(Spy, f"__{_name}__", _logged(_name, _result))
Spy.method = _logged("method", _another)
Spy.keys = _logged("keys", lambda _: ["key"])


def show(value):
    """A value as plain data, without disturbing a spy."""
    cls = type(value)
    if cls is Spy:
        return f"spy{value._number}"
    if cls in (tuple, list, set, frozenset):
        return (cls.__name__, *map(show, value))
    if cls is dict:
        return ("dict", *map(show, value.items()))
    if cls is slice:
        return ("slice", show((value.start, value.stop, value.step)))
    if issubclass(cls, np.ndarray | np.generic):
        return (str(value.dtype), value.shape, value.tobytes())
    if issubclass(cls, BaseException):
        places = [(frame.f_code.co_qualname, line) for frame, line in traceback.walk_tb(value.__traceback__)]
        return (cls.__name__, show(value.args), places, show(value.__cause__), show(value.__context__))
    if cls is FunctionType:
        return (value.__qualname__, value.__doc__, value.__code__)
    if cls is GeneratorType or cls is type:
        return value.__qualname__
    return repr(value) if cls in (int, float, complex, bool, str, bytes, range, type(None)) else cls.__name__
