"""What Python itself asks of a value, by where it stands. No op's rule sees a float that is used as a position."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.walks import arguments, is_a_condition, is_a_number, taker_of, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.python_semantics import item, length
from tfdebug.infer.symbols import Method, Repeated
from tfdebug.libraries import crossings

_FORMATS_OF_NUMBERS = tuple("dfeg%")


def is_misused(parents: Mapping[Node, Node], node: Node, fact: Fact, fact_of: Callable[[Node], Fact]) -> bool:
    """Whether Python would raise if the node had this fact, or do quite another thing."""
    site, made = node.site, maker(node)
    if getattr(made.call and made.call.func, "attr", None) == "item" and (arrays := tensor_arguments(made)):
        dtype = getattr(fact_of(arrays[0]), "dtype", None)
        fact = Tensor((), dtype, "python")  # its value is not known, but its type is
    if _has_lost_a_label(parents, node, fact):
        return True
    match node.scope.source.parents.get(site):
        case ast.Subscript(value, key) if value is site:
            return is_a_number(fact) and not _only_adds_axes(key)
        case ast.Subscript() if node in parents:
            return _is_no_position(fact, fact_of(parents[node].operands[0]))
        case ast.FormattedValue(_, -1, ast.JoinedStr([*_, ast.Constant(str(spec))])):
            return spec.endswith(_FORMATS_OF_NUMBERS) and _has_axes(fact)
        case ast.For(iter=looped) | ast.comprehension(iter=looped) if looped is site:
            return is_a_number(fact)
        case ast.Call(ast.Attribute(_, "extend"), [given]) if given is site:
            return is_a_number(fact)
        case ast.Call(ast.Attribute(_, "append"), [given]) if given is site and node in parents:
            return _has_axes(fact) and not _has_axes(node.fact) and _lists_numbers(parents[node].operands[0].fact)
        case ast.Assign([ast.Tuple(targets)], value) if value is site:
            return _does_not_unpack(fact, targets)
        case ast.BinOp(op=ast.Add()) if node in parents and not node.ran:  # it would add where it joined
            was_a_join = all(isinstance(side.fact, list | Repeated) for side in parents[node].operands)
            return was_a_join and isinstance(fact, Tensor)
        case ast.Attribute(_, name):
            return _lacks(fact, name, node.fact)
    return is_a_condition(node) and _holds_several(fact)


def would_fail_on_an_array(reads: Iterable[Node]) -> bool:
    """One of them takes an attribute that no array has, such as `append`."""
    uses = [read.scope.source.parents.get(read.site) for read in reads]
    return any(isinstance(use, ast.Attribute) and not hasattr(np.ndarray, use.attr) for use in uses)


def _has_lost_a_label(parents: Mapping[Node, Node], table: Node, fact: Fact) -> bool:
    """One that the index or the method after it names. No rule objects to a label where it knows none."""
    lost = set(getattr(table.fact, "labels", None) or ()) - set(getattr(fact, "labels", None) or ())
    taker = taker_of(parents, table) if lost and isinstance(fact, Tensor) and not fact.labels else None
    if not taker or next(arguments(taker)) is not table:
        return False
    return any(isinstance(given.fact, str) and given.fact in lost for given in arguments(taker))


def _has_axes(fact: Fact) -> bool:
    return isinstance(fact, list | tuple | Repeated) or (isinstance(fact, Tensor) and fact.rank > 0)


def _lists_numbers(append: Fact) -> bool:
    items = append.receiver if isinstance(append, Method) else None
    return isinstance(items, list | Repeated) and length(items) != 0 and is_a_number(item(items, 0))


def _holds_several(fact: Fact) -> bool:
    return isinstance(fact, Tensor) and math.prod(size or 1 for size in fact.shape) > 1


def _only_adds_axes(key: ast.expr) -> bool:
    items = key.elts if isinstance(key, ast.Tuple) else [key]
    return all(isinstance(each, ast.Attribute) or getattr(each, "value", 0) in (None, ...) for each in items)


def _is_no_position(key: Fact, container: Fact) -> bool:
    is_a_fraction = isinstance(key, float) or (isinstance(key, Tensor) and key.is_float)
    if isinstance(container, list | tuple | str | Repeated):
        return is_a_fraction or _holds_several(key) or isinstance(key, list | Repeated)
    return is_a_fraction and isinstance(container, Tensor) and container.framework != "pandas"


def _does_not_unpack(fact: Fact, targets: list[ast.expr]) -> bool:
    if is_a_number(fact):
        return True
    is_counted = isinstance(fact, tuple | list) or (isinstance(fact, Tensor) and fact.framework != "pandas")
    if not is_counted or any(isinstance(target, ast.Starred) for target in targets):
        return False
    count = length(fact)
    return isinstance(count, int) and count != len(targets)


def _lacks(fact: Fact, attribute: str, was: Fact) -> bool:
    """For a value that has become another kind of thing, as an array has no `append` and no `index`."""
    if isinstance(fact, list | Repeated):
        return not hasattr(list, attribute)
    if isinstance(fact, Tensor) and isinstance(was, list | Repeated):
        return hasattr(list, attribute) and not crossings.has_attribute(fact.framework, attribute)
    if isinstance(fact, Tensor) and isinstance(was, Tensor) and fact.framework == "numpy":
        return crossings.has_attribute(was.framework, attribute) and not hasattr(np.ndarray, attribute)
    return False
