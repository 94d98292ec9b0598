"""A list, a range or a number has no place for a name, so a rule calls it by its values or by its parameter."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

from tfdebug.core.report import Finding, Operand
from tfdebug.diagnose.walks import arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.python_semantics import length
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Repeated

_QUOTED = re.compile(r"`([^`]+)`")


def use_the_users(finding: Finding, failed: Node) -> None:
    given = [node for node in arguments(failed) if not node.scope.library and not isinstance(node.site, ast.Constant)]
    names = {}
    for operand in finding.operands:
        alike = [node for node in given if _could_be(operand, node)]
        rivals = [other for other in finding.operands if other.node is None and other.shape == operand.shape]
        if len(alike) == 1 and rivals == [operand] and operand.role not in ("expected", "weight", "state"):
            names[operand.name] = alike[0].name
    rename_in_words(finding, names)
    for operand in finding.operands:
        operand.name = names.get(operand.name, operand.name) if operand.node is None else operand.name


def rename_in_words(finding: Finding, names: Mapping[str, str]) -> None:
    def renamed(text: str) -> str:
        return _QUOTED.sub(lambda quoted: f"`{names.get(quoted[1], quoted[1])}`", text)

    finding.summary = renamed(finding.summary)
    finding.notes, finding.advice = [*map(renamed, finding.notes)], [*map(renamed, finding.advice)]


def _could_be(operand: Operand, node: Node) -> bool:
    fact = node.fact
    if isinstance(fact, int | float):
        return operand.shape == () and operand.name == str(fact)
    if not isinstance(fact, list | range | Repeated) or operand.name.startswith(f"{node.name}["):
        return False
    holds_arrays = any(tensor.rank and tensor.framework != "python" for tensor in tensors_in(fact))
    return not holds_arrays and bool(operand.shape) and (operand.shape or ())[0] == length(fact)
