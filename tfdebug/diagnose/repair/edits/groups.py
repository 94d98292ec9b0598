"""What is summed up by groups has one row for each group, and the groups' keys in its index."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, text_of, tight
from tfdebug.diagnose.walks import tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.libraries.alternatives import ADD_A_COLUMN, GROUPS_ROWS, SUM_UP_A_GROUP, SUM_UP_BY_NAME


def for_each_row(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only for a column of the table. A plot or a summary wants one value for each group."""
    table = _table_grouped_by(node) if case.node.family.broadcasts or case.node.op in ADD_A_COLUMN else None
    method = _summary_of(node) if table else None
    if table and method and any(wanted == table.fact.shape[0] for _, _, wanted in case.misfits):
        code = f'{tight(node.operands[0].operands[0])}.transform("{method}")'
        title = f"give each row its group's value, with `transform`, since `{method}` gives one for each group."
        yield Edit("for each row", title, [Change(node, code, f"{tight(table)}.iloc[:, 0]")], dict(THE_KNOWN_WAY))


def keys_of_the_groups(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`bar(table["city"], totals)` names each row, where the totals are of each city."""
    given = tensor_arguments(case.node) if not case.node.family.broadcasts else []
    for groups in given if node in given else ():
        grouping = _grouping_behind(maker(groups))
        keys = grouping.operands[1:2] if grouping else []
        if keys and groups.fact.rank == 1 and _column_read_by(node) == keys[0].fact:
            title = f"take the keys of `{groups.name}`, which are its index, in place of `{node.name}`."
            change = Change(node, f"{tight(groups)}.index", text_of(groups))
            yield Edit("keys of the groups", title, [change], dict(THE_KNOWN_WAY))


def _column_read_by(node: Node) -> str | None:
    match node.site:
        case ast.Subscript(ast.Name(), ast.Constant(str(label))) | ast.Attribute(ast.Name(), label):
            return label
    return None


def _summary_of(groups: Node) -> str | None:
    """`mean`, for `.mean()` or `.agg("mean")`."""
    match groups.site:
        case ast.Call(ast.Attribute(_, method), [], []) if method in SUM_UP_A_GROUP:
            return method
        case ast.Call(ast.Attribute(_, by), [ast.Constant(str(method))], []) if by in SUM_UP_BY_NAME:
            return method
    return None


def keys_as_a_column(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not _table_grouped_by(node) or not isinstance(node.fact, Tensor) or node.fact.rank != 2 or not node.call:
        return
    for _, size, wanted in case.misfits:
        if size and size == node.fact.shape[1] and wanted == size + 1:
            change = Change(node, f"{text_of(node)}.reset_index()", names.spelling(node).as_wide_as(wanted))
            yield Edit("keys as a column", "make the groups' keys a column again.", [change], dict(THE_KNOWN_WAY))


def _grouping_behind(step: Node) -> Node | None:
    """The `table.groupby(key)` of a call such as `table.groupby(key)[column].mean()`."""
    part = step.operands[0] if step.call else None
    while part and part.operands and isinstance(part.site, ast.Attribute | ast.Subscript):
        part = maker(part.operands[0])
    method = part.operands[0] if part and part.call else None
    return part if method and getattr(method.site, "attr", None) == GROUPS_ROWS and method.operands else None


def _table_grouped_by(step: Node) -> Node | None:
    grouping = _grouping_behind(step)
    table = grouping.operands[0].operands[0] if grouping else None
    return table if table and isinstance(table.fact, Tensor) and table.fact.rank == 2 else None


EDITS = (for_each_row, keys_of_the_groups, keys_as_a_column)
