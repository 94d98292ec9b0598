"""Where an edit to a tensor can go, and how each framework spells it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Operand
from tfdebug.diagnose.fixes.edits import suffixed, text_of
from tfdebug.diagnose.walks import MOST_OPERANDS, Case, ancestors, wholes
from tfdebug.infer.graph import Link, Node

MOST_PLACES = 4
STEP = 0.02
"""The extra cost of each step away from the line where the operand is made."""

_ALIASES = {"numpy": "numpy", "jax": "jax.numpy", "keras": "keras", "dask.array": "dask.array"}
_TORCH_CASTS = {"float32": "float", "float64": "double", "int64": "long", "int32": "int", "bool": "bool"}


def operands_with_tensors(case: Case) -> Iterator[tuple[Operand, Node]]:
    """Each operand that the user passed, with the expression that gave it."""
    for operand in case.finding.operands[:MOST_OPERANDS]:
        node = case.expression(operand)
        if node and operand.role != "expected" and (tensor := _tensor_in(node, operand)):
            yield operand, tensor


def _tensor_in(node: Node, operand: Operand) -> Node | None:
    if isinstance(node.fact, Tensor):
        return node
    if not isinstance(node.fact, list | tuple | dict) or operand.shape is None:
        return None
    return next(
        (n for n in ancestors(node) if isinstance(n.fact, Tensor) and n.fact.shape[1:] == operand.shape[1:]), None
    )


def places(node: Node) -> list[tuple[Node, float]]:
    """The expressions that could be wrapped to change this tensor, each with its extra cost.

    Best is where its variable was assigned. Behind a loader or a dataset, that is where the whole of it was.
    """
    found = [node]
    while found[-1].link is Link.SAME and isinstance(found[-1].inputs[0].fact, Tensor):
        found.append(found[-1].inputs[0])
    found += wholes(found[-1])[:8]
    assigned = [place for place in found if isinstance(_parent(place), ast.Assign | ast.AnnAssign)]
    others = [place for place in found if place not in assigned and isinstance(place.site, ast.expr)]
    # A function may have other callers, so the edit goes where this value is passed or made.
    others.sort(key=lambda place: (place.scope.caller is not None and place is node, isinstance(place.site, ast.Name)))
    return [(place, STEP * rank) for rank, place in enumerate((assigned[:2] + others)[:MOST_PLACES])]


def _parent(node: Node) -> ast.AST | None:
    return node.scope.source.parents.get(node.site)


def module_name(node: Node, module: str) -> str | None:
    """How the code at this node can name a module: by its own alias, or through its parent's."""
    target, namespace = sys.modules.get(module), node.scope.globals
    alias = next((name for name, value in namespace.items() if value is target and name[0] != "_"), None)
    parent, _, child = module.rpartition(".")
    if alias or not target or not parent:
        return alias if target else None
    return (outer := module_name(node, parent)) and f"{outer}.{child}"


def array_module(node: Node) -> str | None:
    framework = node.fact.framework
    name = module_name(node, _ALIASES.get(framework, framework))
    return f"{name}.ops" if name and framework == "keras" else name


def _function(node: Node, name: str, *args: object) -> str | None:
    module = array_module(node)
    return module and f"{module}.{name}({', '.join([text_of(node), *map(str, args)])})"


def _has_methods(node: Node) -> bool:
    return node.fact.framework not in ("tensorflow", "keras")


def with_axis(node: Node, axis: int, count: int = 1) -> str | None:
    if node.fact.framework == "torch" and count == 1:
        return suffixed(node, f".unsqueeze({axis})")
    if node.fact.framework == "pandas":
        return None
    leading = ["..."] if axis == node.fact.rank > 1 else [":"] * axis
    return suffixed(node, f"[{', '.join(leading + ['None'] * count)}]")


def without_axis(node: Node, axis: int) -> str | None:
    return suffixed(node, f".squeeze({axis})") if _has_methods(node) else _function(node, "squeeze", f"axis={axis}")


def permuted(node: Node, order: Sequence[int]) -> str | None:
    if not _has_methods(node):
        return _function(node, "transpose", *([] if len(order) == 2 else [list(order)]))
    if len(order) == 2:
        return suffixed(node, ".T")
    moved = [axis for axis, source in enumerate(order) if axis != source]
    if node.fact.framework == "torch" and len(moved) == 2:
        return suffixed(node, f".transpose({moved[0]}, {moved[1]})")
    return suffixed(node, f".{'permute' if node.fact.framework == 'torch' else 'transpose'}{tuple(order)}")


def reshaped(node: Node, shape: Sequence[object]) -> str | None:
    sizes = ", ".join(map(str, shape))
    return suffixed(node, f".reshape({sizes})") if _has_methods(node) else _function(node, "reshape", f"({sizes})")


def flattened(node: Node, first: int) -> str | None:
    """With its axes from `first` on merged into one."""
    if node.fact.framework == "torch":
        return suffixed(node, f".flatten({first})")
    merged = 1
    for size in node.fact.shape[first:]:
        merged *= size or 0
    return (
        reshaped(node, [-1, *node.fact.shape[1:first], merged]) if merged and None not in node.fact.shape[1:] else None
    )


def cast(node: Node, dtype: str) -> str | None:
    if node.fact.framework == "torch":
        if dtype in _TORCH_CASTS:
            return suffixed(node, f".{_TORCH_CASTS[dtype]}()")
        return (torch := array_module(node)) and suffixed(node, f".to({torch}.{dtype})")
    if node.fact.framework == "tensorflow":
        return _function(node, "cast", f"{array_module(node)}.{dtype}")
    return suffixed(node, f'.astype("{dtype}")') if _has_methods(node) else _function(node, "cast", f'"{dtype}"')


def averaged(node: Node) -> str | None:
    name = "reduce_mean" if node.fact.framework == "tensorflow" else "mean"
    return suffixed(node, ".mean()") if _has_methods(node) else _function(node, name)


def class_ids(node: Node, axis: int) -> str | None:
    keyword = "dim" if node.fact.framework == "torch" else "axis"
    argument = f"{keyword}={-1 if axis == node.fact.rank - 1 else axis}"
    return suffixed(node, f".argmax({argument})") if _has_methods(node) else _function(node, "argmax", argument)


def one_hot(node: Node, classes: int) -> str | None:
    spellings = {
        "torch": ("torch.nn.functional", "one_hot", ".float()"),
        "tensorflow": ("tensorflow", "one_hot", ""),
        "jax": ("jax.nn", "one_hot", ""),
    }
    module, function, suffix = spellings.get(node.fact.framework, ("keras.utils", "to_categorical", ""))
    name = module_name(node, module) or (
        module == "keras.utils" and (tf := module_name(node, "tensorflow")) and f"{tf}.{module}"
    )
    return f"{name}.{function}({text_of(node)}, {classes}){suffix}" if name else None
