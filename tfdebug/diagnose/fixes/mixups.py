"""Fixes for the wrong variable in the right place."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from functools import partial

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Kind
from tfdebug.core.sources import end, start
from tfdebug.diagnose.fixes.edits import Edit, Proposal, rewritten, suffixed, text_of
from tfdebug.diagnose.fixes.spelling import variables
from tfdebug.diagnose.walks import Case, ancestors, arguments, assigned_name, maker, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size

_MISFITS = (Kind.DIM_MISMATCH, Kind.RANK_MISMATCH, Kind.SIZE_MISMATCH, Kind.TARGET_ENCODING, Kind.DTYPE_MISMATCH)


def _named_operands(case: Case) -> list[Node]:
    found = [node for node in tensor_arguments(case.node) if isinstance(node.site, ast.Name)]
    return found[:6] if case.finding.kind in _MISFITS else []


def use_the_forgotten_result(case: Case) -> Iterator[Proposal]:
    """`h = layer(x)`, and then `x` again, where nothing ever reads `h`."""
    for node in _named_operands(case):
        for name, value in variables(node)[:8]:
            is_derived = isinstance(value.fact, Tensor) and name != node.name and maker(node) in ancestors(value)
            if is_derived and value.scope is node.scope and not name.startswith("_") and not _is_read(value, name):
                title = f"use `{name}`, which is computed from `{node.name}` and never used."
                yield Proposal(title, [Edit(node, name)], 0.55, "variable")


def _is_read(value: Node, name: str) -> bool:
    names = (site for site in ast.walk(value.scope.owner) if isinstance(site, ast.Name) and site.id == name)
    return any(isinstance(site.ctx, ast.Load) and start(site) >= end(value.site) for site in names)


def keep_the_result(case: Case) -> Iterator[Proposal]:
    """`x.reshape(...)` alone on a line changes nothing."""
    for node in _named_operands(case):
        for call in case.trace.nodes[maker(node).id : node.id][-200:]:
            is_dropped = call.scope is node.scope and isinstance(call.scope.source.parents.get(call.site), ast.Expr)
            if is_dropped and call.op and isinstance(call.fact, Tensor):
                first = next(iter(tensor_arguments(call)), None)
                if first and first.name == node.name:
                    title = f"keep the result: `{call.op}` returns a new tensor, and leaves `{node.name}` as it was."
                    edit = Edit(call, f"{node.name} = {text_of(call)}")
                    yield Proposal(title, [edit], 0.5, "variable", assume=(node, partial(_becomes, call.fact)))


def _becomes(result: Tensor, _: object) -> Tensor:
    return result


def _words(name: str) -> set[str]:
    return set(re.split(r"[_\W]+", name.lower()))


def use_the_matching_split(case: Case) -> Iterator[Proposal]:
    """As `x_train` with `y_test`."""
    for node, other in itertools.permutations(_named_operands(case), 2):
        for name, value in variables(node):
            own, new = _words(node.name), _words(name)
            is_sibling = own & new and new - own and new - own <= _words(other.name)
            if is_sibling and isinstance(value.fact, Tensor) and name != other.name:
                title = f"use `{name}`, which goes with `{other.name}`."
                yield Proposal(title, [Edit(node, name)], 0.6 if node.id > other.id else 0.65, "variable")


def _name_of(node: Node) -> str | None:
    name = node.name if isinstance(node.site, ast.Name | ast.arg) else assigned_name(node)
    return name and re.sub(r"^(self\.|num_|n_)", "", name.lower())


def use_the_same_number(case: Case) -> Iterator[Proposal]:
    """Two variables of one name, such as `heads` and `HEADS`, that disagree. A default gives way."""
    numbers = [node for node in case.ancestors if is_size(node.fact) and _name_of(node)][:40]
    for node, other in itertools.permutations(numbers if case.finding.kind in _MISFITS else (), 2):
        written = maker(node)
        is_default = isinstance(written.scope.source.parents.get(written.site), ast.arguments)
        if is_default and node.fact != other.fact and _name_of(node) == _name_of(other):
            title = f"change the default of `{node.name}` to {other.fact}, which it is on {case.trace.location(other)}."
            yield Proposal(title, [Edit(written, str(int(other.fact)))], 0.9, "size")


def swap_two_operands(case: Case) -> Iterator[Proposal]:
    """The factors of a product, a loss's target and prediction, or a row index and a column index."""
    operands, finding = tensor_arguments(case.node), case.finding
    if "high" in finding.details and isinstance(case.node.site, ast.Subscript):
        pair, title, cost = operands[1:], "swap the two indices.", 0.9
    elif finding.op in ("matmul", "dot", "mm"):
        pair, title, cost = operands, "multiply them in the other order.", 1.3
    else:
        is_swapped = any(o.role == "prediction" and "int" in (o.dtype or "") for o in finding.operands)
        pair, title, cost = operands if is_swapped else [], "swap the prediction and the target.", 0.5
    if len(pair) == 2 and all(operand.site is not case.node.site for operand in pair):
        first, second = pair
        text = rewritten(case.node, {first.site: suffixed(second, ""), second.site: suffixed(first, "")})
        yield Proposal(title, [Edit(case.node, text)], cost, "swap")


def take_the_tensor(case: Case) -> Iterator[Proposal]:
    """A recurrent or attention layer returns its output in a tuple."""
    for node in arguments(case.node) if case.finding.kind is Kind.BAD_ARGUMENT else ():
        made = maker(node)
        if made.op and isinstance(made.fact, tuple) and made.fact and isinstance(made.fact[0], Tensor):
            title = f"take the first of the things that `{made.op}` returns."
            yield Proposal(title, [Edit(made, suffixed(made, "[0]"))], 0.8, "item")


PROPOSERS = (
    use_the_forgotten_result,
    keep_the_result,
    use_the_matching_split,
    use_the_same_number,
    swap_two_operands,
    take_the_tensor,
)
