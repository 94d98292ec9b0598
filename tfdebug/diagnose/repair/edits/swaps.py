"""Two things are in each other's place."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator
from functools import partial

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.sources import start
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import parameters_by_argument
from tfdebug.diagnose.repair.edits.wraps import can_wrap
from tfdebug.diagnose.repair.scope import TARGETS, Names, words
from tfdebug.diagnose.repair.text import (
    Change,
    Edit,
    is_value,
    moved,
    rewritten,
    statement_before,
    text_of,
    tight,
    with_operands,
)
from tfdebug.diagnose.walks import ancestors, assigned_name, taker_of, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries.alternatives import SYMBOLIC, takes_the_width_first
from tfdebug.libraries.families import Family

MOST_ITEMS_SWAPPED = 6
MOST_SOURCES_READ = 3

_USUAL_ORDERS = """
    train val valid test
    batch b channels c height h width w
    batch b seq steps timesteps t features
    samples features
    rows cols columns
    in input hidden out output
"""


def swap_operands(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if isinstance(node.site, ast.BinOp) and node.family is Family.PRODUCT:
        left, right = node.operands
        code = f"{tight(right)} @ {tight(left)}"
        yield Edit("swap factors", "multiply them in the other order.", [Change(node, code)])
        return
    if node.call and node.family is Family.PRODUCT and len(factors := tensor_arguments(node)) == 2:
        yield swap("swap factors", *factors)
        return
    if node.call:
        items = [item for item in node.operands[1:] if not isinstance(item.site, ast.Starred)]
    elif isinstance(node.site, ast.Tuple | ast.List) and is_value(node):
        items = list(node.operands)
    else:
        return
    # In `a, b = f(), g()` each name stands beside its own value, and is not given the other's by mistake.
    is_named_at_once = isinstance(node.site, ast.Tuple) and "," in (assigned_name(node) or "")
    for first, second in itertools.combinations(items[:MOST_ITEMS_SWAPPED], 2):
        if is_size(first.fact) and is_size(second.fact) and _holds_sizes(node) and _may_be_mixed_up(first, second):
            edit = swap("swap sizes", first, second)
        elif _are_data(first, second) and not is_named_at_once and not _wires_a_model(node):
            edit = swap("swap operands", first, second)
        else:
            continue
        edit.traits[f"neighbours in {edit.kind}"] = float(items.index(second) == items.index(first) + 1)
        edit.traits["of a keyword"] = float(isinstance(node.scope.source.parents[second.site], ast.keyword))
        edit.traits["of a new tensor"] = float(is_size(first.fact) and _makes_a_tensor(case, node))
        if edit.traits["of a new tensor"]:  # made the other way round, it is transposed
            edit.means = "reorders"
            edit.traits["swaps a size with a value"] = float(not _are_sizes_of_it(case, node, first, second))
            edit.costly_traits = partial(_traits_of_a_new_tensor, case, node)
        edit.traits["suits the parameters"] = _suits_the_parameters(node, first, second)
        edit.traits["gives the usual order"] = _gives_the_usual_order(first, second) * _direction(case, node)
        edit.traits["of a layer"] = float(isinstance(node.fact, Layer) and is_size(first.fact))
        yield edit


def transpose_the_other(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`a @ b.T` was written for `a.T @ b`, or the reverse."""
    factors = tensor_arguments(node) if node.family is Family.PRODUCT else []
    if len(factors) != 2 or not factors[0].fact.rank == factors[1].fact.rank > 1:
        return
    for turned, plain in (factors, factors[::-1]):
        sources = tensor_arguments(turned) if turned.family is Family.REORDER else []
        if sources and plain.family is not Family.REORDER and can_wrap(case, plain):
            code = rewritten(turned, {sources[0].site: tight(plain)})
            changes = [Change(plain, code), Change(turned, moved(sources[0], turned))]
            yield Edit("transpose the other", f"transpose `{plain.name}`, and not `{sources[0].name}`.", changes)


def _are_data(first: Node, second: Node) -> bool:
    """Both hold tensors, or one does and the other is a variable that holds a list."""
    plain = [item for item in (first, second) if not any(tensors_in(item.fact))]
    are_lists = all(isinstance(item.site, ast.Name) and isinstance(item.fact, list | Repeated) for item in plain)
    return len(plain) < 2 and are_lists


def _wires_a_model(call: Node) -> bool:
    """Its inputs and its outputs cannot change places, whatever their shapes."""
    return isinstance(call.fact, Layer) and any(given.fact.framework == SYMBOLIC for given in tensor_arguments(call))


def _call_given(case: Case, sizes: Node) -> Node | None:
    """Sizes are written as a call's own arguments, or in a shape that it is given."""
    return sizes if sizes.call else taker_of(case.graph.parent, sizes)


def _are_sizes_of_it(case: Case, sizes: Node, *items: Node) -> bool:
    """And not the bounds of a draw, say."""
    call = _call_given(case, sizes)
    return call is not None and all(item.fact in call.fact.shape for item in items)


def _suits_the_parameters(call: Node, first: Node, second: Node) -> float:
    """1 if each argument is named more like the other's parameter than like its own, and -1 if the reverse."""
    parameters = parameters_by_argument(call)
    if first not in parameters or second not in parameters:
        return 0.0

    def suits(argument: Node, place: Node) -> int:
        own, asked = (_singular(words(code)) for code in (text_of(argument), parameters[place]))
        return bool(own & asked) + (bool(own & TARGETS) == bool(asked & TARGETS))

    return _gain_from_swapping(suits, first, second)


def _singular(plural: list[str]) -> set[str]:
    return {word.removesuffix("s") or word for word in plural}


def _gain_from_swapping(suits: Callable[[Node, Node], int], first: Node, second: Node) -> float:
    gain = suits(first, second) + suits(second, first) - suits(first, first) - suits(second, second)
    return float((gain > 0) - (gain < 0))


def _gives_the_usual_order(first: Node, second: Node) -> float:
    """1 if their names as a rule come the other way round, and -1 if they come as written."""
    own, other = set(words(text_of(first))), set(words(text_of(second)))
    for order in map(str.split, _USUAL_ORDERS.strip().splitlines()):
        before = [place for place, word in enumerate(order) if word in own - other]
        after = [place for place, word in enumerate(order) if word in other - own]
        if before and after:
            return 1.0 if before[0] > after[0] else -1.0
    return 0.0


def _direction(case: Case, sizes: Node) -> float:
    call = _call_given(case, sizes)
    if not call or not call.call:
        return 1.0
    framework = next((image.fact.framework for image in tensor_arguments(call)), None)
    return -1.0 if takes_the_width_first(text_of(call.operands[0]), framework) else 1.0


def reverse_a_size(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A shape has the height first, and an image's size the width."""
    is_a_pair = isinstance(node.fact, tuple) and len(node.fact) == 2 and all(map(is_size, node.fact))
    taker = taker_of(case.graph.parent, node)
    if is_a_pair and is_value(node) and not isinstance(node.site, ast.Tuple) and taker and node in taker.operands[1:]:
        yield Edit("swap sizes", f"reverse `{node.name}`.", [Change(node, f"{tight(node)}[::-1]")])


def _traits_of_a_new_tensor(case: Case, sizes: Node) -> dict[str, float]:
    reorders = (later for later in case.distance if later.family is Family.REORDER)
    return {"is reordered later": float(any(sizes in ancestors(later) for later in reorders))}


def _makes_a_tensor(case: Case, sizes: Node) -> bool:
    call = _call_given(case, sizes)
    return call is not None and bool(call.op) and isinstance(call.fact, Tensor) and not tensor_arguments(call)


def _holds_sizes(node: Node) -> bool:
    """Not axes, and nothing that decides a loop's turns, which a replay would not run again."""
    is_looped_over = getattr(node.scope.source.parents.get(node.site), "iter", None) is node.site
    return not (is_looped_over or isinstance(node.fact, range) or node.family in (Family.REORDER, Family.COUNT))


def _may_be_mixed_up(first: Node, second: Node) -> bool:
    """Sizes that are passed by name are not, unless the names are as alike as `in_features` and `out_features`."""
    one, other = (getattr(item.scope.source.parents.get(item.site), "arg", None) for item in (first, second))
    return not (one and other) or not set(words(one)).isdisjoint(words(other))


def swap(kind: str, first: Node, second: Node) -> Edit:
    changes = [Change(first, moved(second, first)), Change(second, moved(first, second))]
    return Edit(kind, f"swap `{first.name}` and `{second.name}`.", changes)


def swap_targets(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """As in `a, b = f()`, where `f` gives them in the other order."""
    target = node.scope.source.parents.get(node.site)
    if is_value(node) or not isinstance(target, ast.Tuple | ast.List) or len(target.elts) > MOST_ITEMS_SWAPPED:
        return
    for site in target.elts:
        other = case.graph.run_beside(node, site) or node
        if other is not node and isinstance(site, ast.Name):
            first, second = sorted([node, other], key=lambda part: start(part.site))
            changes = [Change(first, text_of(second), ""), Change(second, text_of(first), "")]
            pairs = zip(case.graph.runs[first.site], case.graph.runs[second.site], strict=False)
            exchanged = {one: another for pair in pairs for one, another in (pair, pair[::-1])}
            title = f"unpack into `{text_of(second)}` before `{text_of(first)}`."
            traits = {"neighbours": float(abs(target.elts.index(site) - target.elts.index(node.site)) == 1)}  # type: ignore[arg-type]
            traits["gives the usual order"] = _gives_the_usual_order(first, second)
            traits["suits the values"] = _suits_the_values(first, second)
            yield Edit("swap targets", title, changes, traits, exchanged)


def _suits_the_values(first: Node, second: Node) -> float:
    """1 if each target is named more like the other's value than like its own, and -1 if the reverse."""

    def suits(target: Node, value: Node) -> bool:
        written = " ".join(text_of(source) for source in ancestors(value)[1:MOST_SOURCES_READ] if is_value(source))
        own = _stems(text_of(target)) - _stems(text_of(second if target is first else first))
        return not own.isdisjoint(_stems(written))

    return _gain_from_swapping(suits, first, second)


def _stems(code: str) -> set[str]:
    return {word[:3] for word in words(code) if len(word) > 2}


def swap_steps(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Two lines such as `x = pool(x)` are in the wrong order."""
    name = assigned_name(node)
    before = _earlier_step(node, name) if name and isinstance(node.site, ast.Call) else None
    if before and text_of(before) != text_of(node):
        changes = [Change(before, text_of(node)), Change(node, text_of(before))]
        parts = {text_of(part): part for step in (before, node) for part in with_operands(step)}
        layers = {text: part for text, part in parts.items() if isinstance(part.fact, Layer)}
        yield Edit("swap steps", "take this step after the next one.", changes, brings=layers)


def _earlier_step(node: Node, name: str) -> Node | None:
    """The line above, if both it and this one take the variable's value and give it a new one."""
    before = next((maker(part) for part in with_operands(node) if text_of(part) == name), None)
    if not before or before.scope is not node.scope or assigned_name(before) != name:
        return None
    source = node.scope.source
    is_just_above = statement_before(source, source.statement(node.site)) is source.statement(before.site)
    return before if is_just_above and name in map(text_of, with_operands(before)) else None


EDITS = (swap_operands, transpose_the_other, reverse_a_size, swap_targets, swap_steps)
