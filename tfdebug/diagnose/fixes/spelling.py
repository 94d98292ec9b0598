"""How to write a size at a place in the user's code, with the variables that are at hand there."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence

from tfdebug.core.bindings import mentioned
from tfdebug.core.facts import Tensor
from tfdebug.diagnose.fixes.replay import variable
from tfdebug.diagnose.walks import Case
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size


def numbers_for(case: Case, node: Node, wanted: int) -> Sequence[str]:
    """Ways to write a size there, those that will stay right when the data changes first."""
    known = variables(node)
    found = [name for name, value in known if value.fact is wanted]
    if isinstance(wanted, Size) and len(wanted.parents) > 1 and wanted.node and not is_size(wanted.node.fact):
        terms = [next((name for name, value in known if value.fact is term), str(term)) for term in wanted.parents]
        for operator, combine in ((" * ", math.prod), (" + ", sum)):
            found += [operator.join(terms)] if combine(wanted.parents) == wanted and min(wanted.parents) > 0 else []
    for name, value in known:
        axes = [axis for axis, size in enumerate(getattr(value.fact, "shape", ())) if size is wanted]
        found += [f"{name}.shape[{axis}]" for axis in axes[:1] if isinstance(value.fact, Tensor)]
    if "high" in case.finding.details:
        used = frozenset().union(*(mentioned(source.site) for source in case.ancestors[:40]))
        lists = (name for name, value in known if name in used and isinstance(value.fact, list | tuple | dict))
        found += [f"len({name})" for name in lists if len(dict(known)[name].fact) == wanted]
    return [*found[:2], str(int(wanted))]


def variables(node: Node) -> list[tuple[str, Node]]:
    """Those that hold a value when the node is evaluated, the latest first. A class's code sees only its own."""
    scope = node.scope
    in_class = any(isinstance(site, ast.ClassDef) for site in scope.source.ancestors(node.site))
    found = [(name, variable(node, name)) for name in {*scope.names, *(() if in_class else scope.module_names)}]
    visible = [(name, value) for name, value in found if value and (name in scope.names or _is_global(node, value))]
    return sorted(visible, key=lambda pair: (pair[0] not in scope.names, -pair[1].id, pair[0]))


def _is_global(node: Node, value: Node) -> bool:
    """A function may read a constant from its module, but should not be tied to the module's data."""
    return is_size(value.fact) or not node.scope.caller
