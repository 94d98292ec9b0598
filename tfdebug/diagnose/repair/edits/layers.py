"""A model lacks a layer, has one too many, or has two in the wrong order."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.swaps import swap
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import (
    LEFT_OUT,
    Change,
    Edit,
    is_value,
    rewritten,
    separator_before,
    text_of,
    without_item,
)
from tfdebug.diagnose.walks import ancestors, family_of_layer, taker_of
from tfdebug.infer.graph import Node
from tfdebug.libraries.alternatives import ADDS_A_LAYER
from tfdebug.libraries.families import Family
from tfdebug.libraries.spelling import MISSING_LAYERS, spelling_for

_REMOVABLE = {
    Family.SOFTMAX: "remove activation",
    Family.SIGMOID: "remove activation",
    Family.FLATTEN: "remove layer",
    Family.POOL: "remove layer",
}


def _missing(node: Node, framework: str, names: Names) -> Iterator[tuple[str, str, dict[str, float]]]:
    """What could go before a layer that reads rows: its title, its code and its traits."""
    for rank, path in enumerate(MISSING_LAYERS.get(framework, ())):
        if code := names.reach_from(node)(path):
            yield f"add a `{path.rpartition('.')[2]}` layer here.", f"{code}()", {"rarer layer": float(rank > 0)}


def in_a_list(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    is_list = isinstance(node.site, ast.List) or (node.call and node.family is Family.MODEL)
    layers = [item for item in node.operands if isinstance(item.fact, Layer) and item.call] if is_list else []
    for position, layer in enumerate(layers):
        family = family_of_layer(layer.fact)
        is_late = any(family_of_layer(earlier.fact) is Family.DENSE for earlier in layers[:position])
        for title, code, traits in _missing(layer, layer.fact.framework, names) if family is Family.DENSE else ():
            text = rewritten(node, {layer.site: code + separator_before(layer, in_a_list=True) + text_of(layer)})
            yield Edit("add layer", title, [Change(node, text)], traits | {"after a dense layer": is_late}, at=layer)
        is_a_copy = position > 0 and text_of(layers[position - 1]) == text_of(layer)
        if (kind := "remove a copy" if is_a_copy else _REMOVABLE.get(family)) and len(layers) > 1:
            change = Change(node, without_item(node, layer.site))
            yield Edit(kind, f"leave out `{layer.name}`.", [change], at=layer)
        if position > 0 and not is_a_copy:
            yield swap("swap layers", layers[position - 1], layer)
        for pool in _pools_after_its_like(case, layer, layers[position + 1 : position + 2]):
            text = rewritten(node, {layer.site: text_of(layer) + separator_before(layer, in_a_list=True) + pool})
            yield Edit("add pooling", f"add `{pool}` after `{layer.name}`.", [Change(node, text)], at=layer)


def _pools_after_its_like(case: Case, layer: Node, following: list[Node]) -> Iterator[str]:
    """The blocks of a net are as a rule alike. So where one ends with pooling, another may have been meant to."""
    if any(family_of_layer(item.fact) is Family.POOL for item in following):
        return
    for pool in case.graph.calls:
        if family_of_layer(pool.fact) is not Family.POOL or pool not in case.graph.parent:
            continue
        for before, after in itertools.pairwise(case.graph.parent[pool].operands):
            if after is pool and getattr(before.fact, "kind", None) == layer.fact.kind:
                yield text_of(after)


def one_at_a_time(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if node.op != ADDS_A_LAYER or not node.call or len(node.operands) != 2:
        return
    method, layer = node.operands
    kind = _REMOVABLE.get(family_of_layer(layer.fact))
    if kind and node is not case.node and isinstance(node.scope.source.parents[node.site], ast.Expr):
        change = Change(node, LEFT_OUT, text_of(method.operands[0]))
        yield Edit(kind, f"leave out `{layer.name}`.", [change])
    if family_of_layer(layer.fact) is Family.DENSE:
        is_late = any(family_of_layer(source.fact) is Family.DENSE for source in ancestors(method))
        for title, code, traits in _missing(layer, layer.fact.framework, names):
            added = f"{text_of(method)}({code})"
            text = added + separator_before(node, in_a_list=False) + text_of(node)
            change = Change(node, text, f"{added}.{ADDS_A_LAYER}({text_of(layer)})")
            yield Edit("add layer", title, [change], traits | {"after a dense layer": is_late})


def on_a_symbolic_tensor(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not isinstance(node.fact, Tensor) or spelling_for(node.fact.framework) or not is_value(node):
        return
    taker = taker_of(case.graph.parent, node)
    if taker and (taker.family is Family.DENSE or taker.family.joins):
        is_late = any(source.family is Family.DENSE for source in ancestors(node))
        for title, code, traits in _missing(node, node.fact.framework, names):
            change = Change(node, f"{code}({text_of(node)})")
            yield Edit("add layer", title, [change], traits | {"after a dense layer": is_late})


EDITS = (in_a_list, one_at_a_time, on_a_symbolic_tensor)
