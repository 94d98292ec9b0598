"""A step stands alone on its line, as if it changed its array in place."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.sources import end, start
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, text_of
from tfdebug.diagnose.walks import arguments, callee_name, outermost
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries.alternatives import ONLY_SHOW
from tfdebug.libraries.families import Family


def keep_the_result(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not isinstance(node.site, ast.Name) or node.link is not Link.SAME:
        return
    reads = case.graph.reads_like(node)
    for read in reads:
        step = outermost(case.graph.parent, read)
        source = step.scope.source
        statement = source.parents.get(step.site)
        if step.id > node.id or step is read or not isinstance(statement, ast.Expr) or _subject(step) is not read:
            continue
        if step.op in ONLY_SHOW or step.family in (Family.REDUCE, Family.STATISTIC):
            continue
        later = {user: step for user in reads if _comes_after(user, step)}
        title = f"keep the result: `{callee_name(step)}` gives a new value, and leaves `{node.name}` as it was."
        is_displayed = statement is source.tree.body[-1]
        traits = {"displayed": 1.0} if is_displayed or not step.op else dict(THE_KNOWN_WAY)
        yield Edit("keep result", title, [Change(step, f"{text_of(node)} = {text_of(step)}", "")], traits, later)


def _subject(step: Node) -> Node | None:
    """The variable that a chain of steps starts from, as `x` is for `pool(x.float())`."""
    if not isinstance(step.fact, Tensor | Layer):
        return None
    part: Node | None = step
    while part and not isinstance(part.site, ast.Name):
        given = part.operands[:1] if isinstance(part.site, ast.Attribute) else arguments(part)
        part = next((operand for operand in given if _could_become(operand, step)), None)
    return part


def _could_become(given: Node, step: Node) -> bool:
    if isinstance(step.fact, Layer):
        return isinstance(given.fact, Layer) and given.fact.kind == step.fact.kind
    return isinstance(given.fact, Tensor | list | tuple | Repeated)


def _comes_after(read: Node, step: Node) -> bool:
    return read.id > step.id and (read.scope is not step.scope or start(read.site) >= end(step.site))


EDITS = (keep_the_result,)
