"""Seeded programs with every kind of statement and expression. They run among the names of `spies.World`.

Code is drawn from templates. In one, `$word` stands for what the method `word` writes, and `~` for a place where the
line may break.
"""

import random
import re
import sys
import textwrap
from dataclasses import dataclass, replace

from tests.capture.spies import OPERATORS

VARIABLES = ("a", "b", "c", "größe")

# Each of these gives a spy, so that any of them can be the operand of any other.
SPIES = [
    "($e ~$operator ~$e)", "($e ~$operator $constant)", "($constant $operator ~$e)", "(-~$e)", "(+$e)", "(¬$e)",
    "($e ~and ~$e)", "($e ~or $e)", "($e and $e ~or $e)", "($e ~if ~$test ~else $e)",
    "($e ~$comparison $e)", "($e $comparison ~$e ~$comparison $e)",
    "($e~.field)", "$e.__private", "($e~[~$index])", "($e~.method(~$arguments))",
    "($e\n.method($arguments)\n.größe\n.method(~)~.method($arguments))",
    "spy(~$arguments~)", "spy(~$value)", "spy($value, ~$value)", "spy(~$array)", "passing(~$e)", "($e~.method)()",
    "$call", "$call", "$call", "$walrus", "$suspension", "$function_literal", "$introspection",
    "spy(*(~$element $clauses))", "spy(tuple($element $clauses))", "spy(any($element $clauses))",
]  # fmt: skip
VALUES = [
    "$constant", "$array", "$test", "($e, ~$e)", "(*$e, $value)", "[$e, ~*$e]", "[]", "{$e, ~$e}", "{$e: ~$value}",
    "{'k': $e, ~**$e}", "{8, 2 * 8, -8, 0, (1, 2), 32}", "$comprehension", "$comprehension", "$comprehension",
    "f'é{$name!r:>9} {$name + $name} {$name:{$name}}'", "('%s and %r' % ($e, ~$e))", "(lambda: $name)",
    "($e ~in $e)", "($e not in ~[1, 2])", "($e in {1, 2})", "($e is ~$e)", "($e is not None)", "len($e)",
    "($element $clauses)", "isinstance($e, int)", "(1 / 0)", "undefined",
]  # fmt: skip
TESTS = [
    "$e", "$e", "(not ~$test)", "($test ~and ~$test)", "($test ~or ~$test)", "($e ~< ~$e)", "($e < $e ~<= $e)",
    "($test if $test ~else $test)", "(~$e ~is None)", "(not $e in ~$e)", "$constant", "(~$array.sum() ~> 2)",
]  # fmt: skip
CONSTANTS = ["0", "1", "-3", "2.5", "1j", "True", "None", "...", "b'x'", "'π≈3'", "(2 ** 5)", "(1, 'two')"]
ARRAYS = [
    "np.ones(($size, $size))", "np.arange(6.0).reshape(2, 3)", "(np\n.zeros(~$size))", "m", "m", "m", "m.T",
    "($array ~+ $array)", "($array @ ~$array)", "($array / 0)", "$array[~..., :$size]", "$array[[0, $size]]",
    "($array\n.reshape(-1, $size)\n.sum(~axis=0)\n.astype('float32'))", "np.concatenate([$array, ~$array], axis=0)",
    "(np\n.stack([$array, $array]))", "np.random.rand($size)", "($array > 1)",
]  # fmt: skip
ARGUMENTS = [
    "", "$e", "$e, ~$value", "$constant", "*$e", "$e, ~key=~$e", "k=$e, ~*$e", "*$e, ~**$e", "**{'é': $e}",
    "$e, *$e, $e", "1, " * 28 + "$e", "1, " * 28 + "k=$e", "1, " * 29 + "$e",
]  # fmt: skip
INDICES = ["$e", "$constant", "$e:~$e", "::$e", ":, $e", "..., None", "*$e, 1"]
ITERABLES = [
    "$e", "range(2)", "[$e, ~$e]", "($e, $array)", "()", "{8, 0, 16, 24, 32}", "{$e}", "enumerate($e)", "$array",
    "zip($e, 'ab')", "{'k': $e}.items()", "($e or $e)",
]  # fmt: skip
LONG_ITERABLES = [
    "range(40)",
    "iter(range(37))",
    "[m] * 35 + [m[:1], m]",
    "np.ones((34, 2))",
    "zip([m] * 36, 'x' * 36)",
]
TARGETS = ["$name", "$name", "$name", "$e.field", "($e\n.field)", "$e[$index]", "($name, ~$name)", "[$name, *rest]"]
SIMPLE = [
    "$target = $e", "$target = $target = $e", "$name = $e", "$name, $name = $e, $e", "kept = $value", "$e", "$e",
    "$value", "m = $array", "m += $array", "m[0] = $array", "$name $operator= $e", "$e.field $operator= $e",
    "($e\n.field) += $e", "$e[$index] $operator= $e", "noted: $name = $e", "bare: int", "$name.field: int = $e",
    "del $e.field, $e[$index]", "gone = $e; del gone", "pass", "'text'", "assert $test", "assert $test, $e",
    "import os.path", "import math as maths", "from math import pi as π, tau", "$leave", "$leave",
]  # fmt: skip
COMPOUND = [
    "if $test:$block", "if $test:$block\nelif $test:$block\nelse:$block", "$loop", "$loop", "$loop\nelse:$block",
    "try:$block\nexcept Boom as error:\n    caught(error)$block\nelse:$block", "try:$block\nfinally:$block",
    "try:$block\nexcept (Boom, ValueError):\n    raise", "try:$block\nexcept* Boom as group:\n    caught(group)$sealed",
    "with $e:$block", "with (~$e as $target, ~$e):$block", "$definition", "$definition", "$class_", "$asynchronous",
    "match $value:\n    case 1 | 'x' | None:$case\n    case [first, *rest] if $test:$case\n"
    "    case {'k': found, **others}:$case\n    case Spy(left, right=np.pi) as whole:$case\n    case _:$case",
]  # fmt: skip
PARAMETERS = ["a, b", "a, /, b=$name, *rest", "a, b, *, c=$name, **more", "a: $name, b: 'text' = 1", "a, *b"]

if sys.version_info >= (3, 12):
    SIMPLE.append("type Alias[T, *Ts, **P] = $name")
    COMPOUND.append("def generic[T: int](a: T):\n    return spy(T, a)\ngeneric($e)")
if sys.version_info >= (3, 14):
    VALUES.append("t'é{$name!r:>9} {$name + $name}'.values")
if sys.version_info >= (3, 15):
    VALUES += ["[*$element $clauses]", "{**$element $clauses}"]


@dataclass(frozen=True)
class Place:
    """What is allowed where the code in hand goes."""

    depth: int = 0
    nesting: int = 0
    kind: str = "module"
    in_loop: bool = False
    may_return: bool = False
    has_locals: bool = False
    repeated: bool = False
    in_comprehension: bool = False
    callees: tuple[str, ...] = ()


class Writer:
    def __init__(self, seed):
        self.random, self.place, self.count = random.Random(seed), Place(), 0

    def fill(self, *templates, **changes):
        outer, self.place = self.place, replace(self.place, **changes)
        text = re.sub("~", lambda _: "\n" * (self.random.random() < 0.3), self.random.choice(templates))
        text = re.sub(r"\$([a-z_]+)", lambda found: getattr(self, found[1])(), text)
        self.place = outer
        return text

    def deeper(self, templates, leaves):
        at_the_bottom = self.random.random() < self.place.depth * 0.3
        return self.fill(*(leaves if at_the_bottom else templates), depth=self.place.depth + 1)

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def name(self):
        return self.random.choice(VARIABLES)

    def size(self):
        return self.random.choice("12333")

    def operator(self):
        return self.random.choice(list(OPERATORS))

    def comparison(self):
        return self.random.choice(["<", "<=", ">", ">=", "==", "!="])

    def constant(self):
        return self.random.choice(CONSTANTS)

    def e(self):
        return self.deeper(SPIES, VARIABLES)

    def value(self):
        return self.deeper(VALUES, VARIABLES)

    def test(self):
        return self.deeper(TESTS, VARIABLES)

    def array(self):
        return self.deeper(ARRAYS, ["m"])

    def arguments(self):
        return self.fill(*ARGUMENTS)

    def index(self):
        return self.fill(*INDICES)

    def target(self):
        return self.fill(*TARGETS)

    def walrus(self):
        return self.fill("$e" if self.place.in_comprehension else "($name := ~$e)")

    def call(self):
        return self.fill(*self.place.callees or ["$e"])

    def suspension(self):
        ways = {"generator": ["spy((yield $e))", "spy((yield from $e))"], "coroutine": ["(await ~$e)"]}
        return self.fill(*(["$e"] if self.place.in_comprehension else ways.get(self.place.kind, ["$e"])))

    def introspection(self):
        inside = self.place.kind == "function" and not self.place.in_comprehension
        return self.fill("spy(eval('a'))", "spy(list(locals()))" if inside else "spy(globals()['b'])")

    def function_literal(self):
        templates = "(lambda a, b=$name: ~$e)(~$name)", "(lambda *c: ~spy(c, $value))()", "(lambda: lambda b: $e)()(a)"
        return self.fill(*templates, kind="lambda")

    def comprehension(self):
        templates = ["[~$element ~$clauses]", "{$element $clauses}", "{$element: ~$element $clauses}"]
        if not self.place.in_comprehension and self.place.kind != "class":
            templates.append("[(last := $element) $clauses]")
        if not self.place.repeated:
            templates.append("[spy(item, $element) for item in $long]")
        return self.fill(*templates, repeated=True)

    def element(self):
        return self.fill("$e", "$e", "(lambda: $name)", in_comprehension=True)

    def clauses(self):
        templates = "for $name in ~$e", "for item in $iterable ~if $test", "for a in $e ~for b, c in [$e]"
        return self.fill(*templates, in_comprehension=True)

    def iterable(self):
        return self.fill(*ITERABLES)

    def long(self):
        return self.fill(*LONG_ITERABLES)

    def statement(self):
        compound = self.random.random() < 0.6 - 0.17 * self.place.nesting
        return self.fill(*(COMPOUND if compound else SIMPLE), depth=self.random.choice([0, 1, 1]))

    def guarded(self, text):
        return f"try:{indented(text)}\nexcept Exception as error:\n    caught(error)"

    def block(self):
        lines = [self.fill("$statement", nesting=self.place.nesting + 1) for _ in range(self.random.randint(1, 3))]
        return indented("\n".join(self.guarded(line) if self.random.random() < 0.4 else line for line in lines))

    def case(self):
        return textwrap.indent(self.block(), "    ")

    def sealed(self):
        return self.fill("$block", in_loop=False, may_return=False)

    def leave(self):
        ways = ["raise Boom(1)", "raise Boom(2) from ValueError($constant)"]
        ways += ["break", "continue"] * 2 * self.place.in_loop + ["return $e", "return $e"] * self.place.may_return
        return self.fill("if $test:\n    " + self.random.choice(ways))

    def loop(self):
        turns = self.fresh("turns")
        headers = ["for $target in $e:", "for item in $iterable:\n    spy(item)", "for item in *$e, 1:"]
        headers.append(f"{turns} = 0\nwhile ({turns} := {turns} + 1) < 4 and $test:")
        if not self.place.repeated:
            headers += ["for item in $long:\n    spy(item)"] * 3 + [
                f"{turns} = 0\nwhile {turns} < 20:\n    {turns} += 1"
            ]
        return self.fill(*headers) + self.fill("$block", in_loop=True, repeated=True)

    def asynchronous(self):
        if self.place.kind != "coroutine":
            return self.loop()
        return self.fill("async for a in $e:$block", "async with $e as b:$block", "spy([a async for a in $name])")

    def function(self, name, kind, first=""):
        """Two of its variables may be declared to be from outside, and that may stand in a loop."""
        outside = "nonlocal" if self.place.has_locals else "global"
        own = "größe, m = a, np.ones((3, 3))"
        start = self.random.choice([own, own, f"{outside} größe, m", f"for _ in 'ab':\n    {outside} größe, m"])
        head = self.fill("", "", "@passing\n") + "async " * (kind == "coroutine")
        head += f"def {name}({first}{self.fill(*PARAMETERS)}):" + self.fill("", "\n    'Sagt π.'")
        ending = {"generator": "\n    yield $e", "function": "\n    return $e", "coroutine": "$asynchronous_block"}[
            kind
        ]
        body = self.fill("$block" + ending, kind=kind, in_loop=False, may_return=True, has_locals="global" not in start)
        return head + indented(start + "\nb = c = a") + body

    def asynchronous_block(self):
        return indented(self.asynchronous())

    def define(self):
        """A function, and a template for calling it."""
        name, kind = self.fresh("f"), self.random.choice(["function"] * 4 + ["generator", "coroutine"])
        call = {"function": "{}", "generator": "spy(*{})", "coroutine": "drive({})"}[kind]
        return self.function(name, kind), call.format(name + self.random.choice(["($e, ~$e)", "(*$e)", "($e, $array)"]))

    def definition(self):
        text, call = self.define()
        return f"{text}\n{self.fill(call)}"

    def define_class(self):
        name = self.fresh("C")
        members = [
            "def __init__(self, a):\n    super().__init__()\n    self.__kept = a",
            self.fill("$statement", kind="class", in_loop=False, may_return=False, nesting=3),
            self.function("run", "function", "self, "),
            "@property\ndef kept(self):\n    return (lambda: self.__kept)()",
            "@classmethod\ndef make(cls, a):\n    return cls(a)",
            "@staticmethod\ndef __helper(a):\n    return [spy(__class__, a) for _ in 'ab'][0]",
            "def helped(self):\n    return self.__helper(self.kept)",
        ]
        calls = [f"({name}($e)~.run($e, $e))", f"{name}.make($e).helped()"]
        return f"class {name}(object, metaclass=type):" + indented("\n".join(members)), self.random.choice(calls)

    def class_(self):
        text, call = self.define_class()
        return f"{text}\n{self.fill(call)}"

    def program(self):
        future = "from __future__ import annotations\n"
        parts = [self.fill("", "'''Größe.'''\n") + self.fill("", "", future) + self.fill("", "import numpy as np\n")]
        parts.append("m = np.arange(9.0).reshape(3, 3)  # 行列")
        for _ in range(3):
            text, call = self.random.choice([self.define, self.define, self.define_class])()
            self.place = replace(self.place, callees=(*self.place.callees, call))
            parts += [self.guarded(text), self.guarded(self.fill(call))]
        parts += [self.guarded(self.statement()) for _ in range(4)]
        return "\n".join([*parts, self.statement(), self.fill("$e", "m @ $array"), ""]).replace("¬", "~")


def indented(text):
    return "\n" + textwrap.indent(text, "    ")


def program(seed):
    return Writer(seed).program()
