"""A layer was made and is never called, so a step is missing."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.sources import Source
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.scope import Names, variable
from tfdebug.diagnose.repair.text import Change, Edit, is_value, text_of
from tfdebug.diagnose.walks import assigned_name, family_of_layer, taker_of
from tfdebug.infer.graph import Node, maker
from tfdebug.libraries.families import Family

FARTHEST_CALL = 8
"""In ops from the failure."""


def call_a_layer(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not isinstance(node.fact, Tensor) or not is_value(node) or node is case.node:
        return
    taker = taker_of(case.graph.parent, node)
    is_handed_on = taker is not None and node in taker.operands[1:] and bool(taker.call)
    if case.distance.get(node, FARTHEST_CALL) >= FARTHEST_CALL or not (is_handed_on or assigned_name(node)):
        return
    for name, layer in _uncalled(case.graph).items():
        if _is_in_reach(node, name, layer):
            before, after = maker(node).operands[:1], taker.operands[:1] if taker else []
            traits = {
                "follows the layer made before it": float(any(_made_next(one, layer) for one in before)),
                "leads to the layer made after it": float(any(_made_next(layer, one) for one in after)),
            }
            change = Change(node, f"{name}({text_of(node)})")
            title = f"pass `{node.name}` through `{name}`, which is never called."
            yield Edit("call a layer", title, [change], traits, brings={name: layer})


def _is_in_reach(node: Node, name: str, layer: Node) -> bool:
    if "." not in name:
        return variable(node, name) is layer
    source = node.scope.source
    return layer.scope.source is source and source.top_statement(layer.site) is source.top_statement(node.site)


def _made_next(first: Node, second: Node) -> bool:
    first, second = maker(first), maker(second)
    are_layers = isinstance(first.fact, Layer) and isinstance(second.fact, Layer)
    return are_layers and first.scope is second.scope and 0 < second.line - first.line <= 1


@remembered
def _uncalled(graph: Graph) -> dict[str, Node]:
    """By the code that reaches them. What has not run counts too."""
    latest = [runs[-1] for runs in graph.runs.values() if runs]
    made = {assigned_name(node) or "": node for node in latest if node.ran and _takes_one_tensor(node)}
    called = _callees(graph.sources) if made else set()
    return {name: node for name, node in made.items() if name and name not in called}


def _callees(sources: list[Source]) -> set[str]:
    return {source.segment(site.func) for source in sources for site in source.parents if isinstance(site, ast.Call)}


def _takes_one_tensor(node: Node) -> bool:
    family = family_of_layer(node.fact)
    return bool(node.call) and (family.is_learnt or family.lays_out or family is Family.POOL)


EDITS = (call_a_layer,)
