"""A class that stands after the failure has only its text. To make a real one of that would run its bases' code."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfdebug.infer.graph import Function, Node, maker
from tfdebug.infer.symbols import Symbol


@dataclass
class UnrunClass:
    base: type = object
    """The nearest of its bases that exists."""
    methods: dict[str, Function] = field(default_factory=dict)


def unrun_class(made: Node, bases: Sequence[Node], known: dict[Node, UnrunClass]) -> UnrunClass:
    """`made` stands for the class statement. Only its first base counts."""
    assert isinstance(made.site, ast.ClassDef)
    found, scope = UnrunClass(), made.scope
    if bases and (parent := known.get(maker(bases[0]))):
        found = UnrunClass(parent.base, dict(parent.methods))
    elif bases and isinstance(bases[0].fact, Symbol) and issubclass(type(base := bases[0].fact.target()), type):
        found.base = base
    for statement in made.site.body:
        if isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
            found.methods[statement.name] = Function(scope.source, statement, scope.globals)
    return found
