"""What code can say at a place in the user's program: its variables, its imports, and its names for sizes."""

from __future__ import annotations

import ast
import builtins
import math
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType

from tfdebug.core.bindings import assigned, needed
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.core.sources import contains
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.text import text_of, tight, with_operands
from tfdebug.diagnose.walks import arguments, assigned_name
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size, identity
from tfdebug.infer.symbols import Repeated, Symbol, observe
from tfdebug.libraries import registry
from tfdebug.libraries.families import Family
from tfdebug.libraries.spelling import OTHER_PATHS, Spelling, spelling_for

TARGETS = {"y", "yb", "label", "labels", "target", "targets"}
"""The words in the names that people give to what a model is to predict."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LETTER_AND_SPLIT = re.compile(r"([xyn])(train|test|valid|val|tr|te)")


def words(name: str) -> list[str]:
    """The same for `y_train`, `yTrain`, `ytrain` and `Y_TRAIN`."""
    found: list[str] = []
    for word in map(str.lower, _WORD.findall(name)):
        glued = _LETTER_AND_SPLIT.fullmatch(word)
        found += glued.groups() if glued else [word]
    return found


def variable(node: Node, name: str) -> Node | None:
    """What a variable held when the node was evaluated."""
    if passing := _of_a_comprehension(node, name):
        return passing
    earlier = [value for value in node.scope.visible(name) if value.id < node.id]
    statement = node.scope.source.statement(node.site) if earlier else None
    # In `a, b = f(), g()`, the first value is there before the second, but is not yet called `a`.
    if isinstance(statement, ast.Assign) and name in assigned(statement):
        earlier = [v for v in earlier if not (v.scope is node.scope and contains(statement, v.site))] or earlier[:-1]
    return earlier[-1] if not all(_is_left_from_below(node, value) for value in earlier) else None


def _is_left_from_below(node: Node, value: Node) -> bool:
    """Whether it is there only because later code has run before. From the top, an edit could not use it."""
    here, there = node.scope.root, value.scope.root
    if here is there or here.source.position is None:
        return False
    return there.source.stands_below(here.source) or there.source.position == here.source.position


def _of_a_comprehension(node: Node, name: str) -> Node | None:
    """Of one around the node."""
    values = node.scope.passing_names.get(name)
    for outer in node.scope.source.ancestors(node.site) if values else ():
        for header in getattr(outer, "generators", ()):
            if name in assigned(header.target) and not contains(header.iter, node.site):
                return next((value for value in reversed(values or ()) if value.id < node.id), None)
    return None


def variables(node: Node, *, with_global_data: bool = False) -> list[tuple[str, Node]]:
    """Those that hold a value there, the nearest first. As a rule a function uses only the numbers of its module."""
    scope = node.scope
    local = [*filter(partial(_of_a_comprehension, node), scope.passing_names), *scope.names]
    local += scope.enclosing.names if scope.enclosing else ()
    found = []
    for name in dict.fromkeys([*local, *scope.module_names]):
        value = variable(node, name)
        if not value or not value.ran or name == "_" or value.scope.source.is_gone(value.site):
            continue
        if name in local or not scope.caller or with_global_data or is_size(value.fact):
            found.append((name, value))
    return sorted(found, key=lambda pair: (pair[0] not in local, -pair[1].id))


class Names:
    """Finds the code for a library's function. Where nothing imported reaches it, the edit brings an import."""

    def __init__(self) -> None:
        self.imports: dict[str, str] = {}
        """Dotted paths, by the names that edits use without the user's having imported them."""
        self._reached: dict[tuple[object, str], str | None] = {}

    def fact(self, node: Node, name: str) -> Fact:
        """Of a name that has no node."""
        if name not in node.scope.globals and name in self.imports:
            return observe(registry.resolve(self.imports[name]))
        value = node.scope.globals.get(name, vars(builtins).get(name, UNSEEN))
        fact = observe(value, in_full=False) if callable(value) or isinstance(value, ModuleType) else UNSEEN
        return fact if isinstance(fact, Symbol) else UNSEEN

    def spelling(self, node: Node, code: str | None = None) -> Spelling:
        """For the node's tensor, or for other code of the same library and rank."""
        spelling = spelling_for(node.fact.framework) or Spelling
        return spelling(code or tight(node), node.fact.rank, self.reach_from(node))

    def reach_from(self, node: Node) -> Callable[[str], str | None]:
        def reach(path: str) -> str | None:
            key = node.scope.root, path
            if key not in self._reached:
                self._reached[key] = self._reach(node, path)
            return self._reached[key]

        return reach

    def reach_beside(self, node: Node, imported: str, name: str) -> str | None:
        """The code for another name of the module that the user imported one from."""
        for value in node.scope.visible(imported):
            statement = value.scope.source.parents.get(value.site)
            if isinstance(statement, ast.ImportFrom) and statement.module:
                return self.reach_from(node)(f"{statement.module}.{name}")
        return None

    def _reach(self, node: Node, path: str) -> str | None:
        package, _, rest = path.partition(".")
        target = registry.resolve(path)
        if target is None:
            return None
        last = path.rpartition(".")[2]
        known = {name: value for name, value in node.scope.globals.items() if _was_imported(node, name, value)}
        for name, value in known.items():
            if value is target:
                return name
        for name, value in known.items():
            if isinstance(value, ModuleType) and vars(value).get(last) is target:
                return f"{name}.{last}"
        for way in (path, f"{OTHER_PATHS.get(package, package)}.{rest}"):
            for name, value in sorted(known.items(), key=lambda pair: -len(_module_name(pair[1]))):
                if way.startswith(f"{_module_name(value)}."):
                    return name + way.removeprefix(_module_name(value))
        if last in node.scope.globals or node.scope.visible(last) or path.rpartition(".")[0] not in sys.modules:
            return None
        self.imports[last] = path
        return last


def _module_name(value: object) -> str:
    return str(vars(value).get("__name__")) if isinstance(value, ModuleType) else ""


def _was_imported(node: Node, name: str, value: object) -> bool:
    if name.startswith("_") or not (issubclass(type(value), ModuleType) or callable(value)):
        return False
    values = node.scope.visible(name)
    return not values or (values[0].id < node.id and isinstance(values[0].site, ast.alias))


def spellings_of(case: Case, node: Node, wanted: int) -> Iterator[tuple[str, str]]:
    """Ways to write a size there, each with what kind of way it is. Those that stay right as the data changes lead."""
    known = _sized(case, node)
    equal = [(code, size) for code, size in known if size == wanted]
    related = [code for code, size in equal if case.graph.axes.are_one(size, wanted)]
    for code in related[:3]:
        yield code, "related"
    beside = {site.id for site in ast.walk(node.scope.source.statement(node.site)) if isinstance(site, ast.Name)}
    for code, _ in equal if wanted > 1 and not isinstance(wanted, Size) else ():
        if ".shape[" in code and code.partition(".")[0] in beside:
            yield code, "related"
    if text_of(node).startswith("len("):
        yield from [(code, "equal") for code, _ in equal if code.startswith("len(")][:2]
    if isinstance(node.site, ast.BinOp):
        yield from ((text_of(term), "term") for term in node.operands if term.fact == wanted)
    own = node.fact
    is_a_literal = isinstance(node.site, ast.Constant | ast.UnaryOp)
    can_scale = not is_a_literal and is_size(own) and 0 < own < wanted
    if can_scale and wanted % own == 0 and wanted // own <= 4:
        is_a_product = isinstance(getattr(node.site, "op", None), ast.Mult)
        yield f"{wanted // own} * {text_of(node) if is_a_product else tight(node)}", "scaled"
    terms = wanted.parents if isinstance(wanted, Size) else []
    if 1 < len(terms) <= 4 and min(terms) > 0:
        named = [*known, (tight(node), own)] if can_scale else known
        spelt = [next((code for code, size in named if size is term), str(term)) for term in terms]
        if math.prod(terms) == wanted:
            yield " * ".join([factor for factor in spelt if factor != "1"] or "1"), "related"
            if isinstance(node.site, ast.BinOp):
                yield " * ".join(map(str, terms)), "related"
        elif sum(terms) == wanted and (min(terms) > 1 or not "".join(spelt).isdigit()):
            yield (f"{len(terms)} * {spelt[0]}" if len(set(spelt)) == 1 else " + ".join(spelt)), "related"
    is_one_off = is_size(own) and abs(wanted - own) == 1 and not _is_shifted_by_one(node)
    if is_one_off and not is_a_literal and not isinstance(node.site, ast.BinOp):
        yield f"{text_of(node)} {'+' if wanted > own else '-'} 1", "scaled"
    if is_size(own) and (gap := _name_for_the_gap(case, known, abs(wanted - own))) and _counts(case, node):
        yield f"{text_of(node)} {'+' if wanted > own else '-'} {gap}", "shifted"
    # Many things happen to be 1 or 2, so only a function's own variables are taken to mean those.
    numbers = [code for code, _ in equal if code[-1] not in "])" and (wanted > 2 or code in node.scope.names)]
    lengths = {f"len({operand.name})" for operand in arguments(case.node)}
    numbers += [code for code, _ in equal if code in lengths]
    for code in [code for code in numbers if code not in related and not isinstance(node.site, ast.Constant)][:2]:
        yield code, "equal"
    if case.must_take_both_shapes:  # no number is right for every turn
        yield from [(code, "related") for code, _ in equal if code.endswith(".shape[0]") and code not in related][:2]
    yield str(int(wanted)), "literal"


def _is_shifted_by_one(node: Node) -> bool:
    """Then that shift is what to take out."""
    match node.scope.source.parents.get(node.site):
        case ast.BinOp(_, ast.Add() | ast.Sub(), ast.Constant(1)):
            return True
    return False


def _name_for_the_gap(case: Case, known: list[tuple[str, int]], gap: int) -> str | None:
    """Only a setting that led to the failure, since many a number happens to be as large."""
    led_here = {id(node.fact) for node in case.distance}
    return next(
        (code for code, size in known if size == gap > 1 and code[-1] not in "])" and id(size) in led_here), None
    )


def _counts(case: Case, node: Node) -> bool:
    """Whether it is an end of a range or a slice, from which people take a window's length."""
    around = case.graph.parent.get(node)
    return around is not None and (isinstance(around.fact, range | slice) or around.family is Family.COUNT)


def spelling_of(case: Case, node: Node, wanted: int) -> str:
    """The best way to write a size that is no rewriting of the node."""
    return next(code for code, way in spellings_of(case, node, wanted) if way in ("related", "literal"))


def _sized(case: Case, node: Node) -> list[tuple[str, int]]:
    """Code for each size that is at hand: numbers first, then the sizes of tensors, led by those that the op uses."""
    if node not in case.sizes_at:
        known = variables(node)
        found = [(name, value.fact) for name, value in known if is_size(value.fact)]
        found += [(text, read.fact) for text, read in lookups_at(case, node) if is_size(read.fact)]
        # A loop's variable stands for any turn, and only where the failing op read it is it known for that one.
        if node.scope is case.node.scope and _statement(node) is _statement(case.node):
            read = {each.name: each for each in arguments(case.node) if isinstance(each.site, ast.Name)}
            known = list((dict(known) | read).items())
        for name, value in sorted(known, key=lambda pair: pair[1] not in case.distance):
            if isinstance(value.fact, Tensor):
                found += [(f"{name}.shape[{axis}]", size) for axis, size in enumerate(value.fact.shape) if size]
            elif isinstance(value.fact, list | dict) and len(value.fact) > 1:
                found.append((f"len({name})", len(value.fact)))
            elif isinstance(value.fact, Repeated) and value.fact.length:
                found.append((f"len({name})", value.fact.length))
        case.sizes_at[node] = [(code, size) for code, size in found if code != text_of(node)]
    return case.sizes_at[node]


def _statement(node: Node) -> ast.stmt:
    return node.scope.source.statement(node.site)


def lookups_at(case: Case, node: Node) -> list[tuple[str, Node]]:
    return [(text, read) for text in case.graph.lookups if (read := lookup(case, node, text))]


def lookup(case: Case, node: Node, text: str) -> Node | None:
    """A read of `config.width` or `settings["steps"]`, if that would give there what it gave elsewhere."""
    reads = case.graph.lookups.get(text, ())
    return next((read for read in reads if means_the_same(node, read.operands[0])), None)


def means_the_same(node: Node, name: Node) -> bool:
    """Whether a variable that was read elsewhere holds the same there."""
    here = variable(node, text_of(name))
    return here is not None and (maker(here) is maker(name) or 0 != identity(here.fact) == identity(name.fact))


def is_left_over(read: Node, value: Node) -> bool:
    """Whether a loop that has ended made it anew in each turn, as it does a batch."""
    source = value.scope.source
    loops = [outer for outer in source.ancestors(value.site) if isinstance(outer, ast.For)]
    if not loops or (value.scope.owner is not read.scope.owner and value.scope.caller):
        return False
    is_carried_on = (assigned_name(value) or "") in needed(loops[0])
    return (
        not is_carried_on
        and not isinstance(value.fact, list | Repeated)
        and loops[0] not in read.scope.source.ancestors(read.site)
    )


def variables_read_in(expression: Node) -> list[Node]:
    """But for modules and functions."""
    names = [part for part in with_operands(expression) if isinstance(part.site, ast.Name)]
    return [name for name in names if not isinstance(name.fact, Symbol)]


def can_be_repeated_at(node: Node, expression: Node) -> bool:
    return all(means_the_same(node, read) for read in variables_read_in(expression))
