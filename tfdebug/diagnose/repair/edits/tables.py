"""A table has other columns than the one that a model was made for, or a column stands where a table belongs."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import Tensor
from tfdebug.core.violations import OtherColumns
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.wraps import can_wrap
from tfdebug.diagnose.repair.preprocessing import transformer_of
from tfdebug.diagnose.repair.scope import TARGETS, Names, can_be_repeated_at, variable, variables, words
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, is_value, text_of, would_assign_to_itself
from tfdebug.diagnose.walks import ancestors, assigned_name, changes, lists_columns, outermost, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.sizes import Size
from tfdebug.libraries.alternatives import DROPS_A_CATEGORY, FINDS_CATEGORIES, KEEPS_ITS_COLUMNS, MAKES_A_TABLE
from tfdebug.libraries.families import Family
from tfdebug.libraries.spelling import spelling_for


def same_columns(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only for columns that an encoding left out. Filling a measurement with zeros would hide that it is lost."""
    columns = case.finding.violated(OtherColumns)
    if not columns or not node.op or not isinstance(node.fact, Tensor) or not node.fact.labels or not is_value(node):
        return
    if not spelling_for(node.fact.framework) or not set(columns.missing).isdisjoint(node.fact.labels):
        return
    prefixes = {str(label).rpartition("_")[0] for label in (*node.fact.labels, *columns.unexpected)} - {""}
    if not all(label.rpartition("_")[0] in prefixes for label in columns.missing) or _drops_a_category(node):
        return
    if not _in_lower_case(columns.missing).isdisjoint(_in_lower_case(columns.unexpected)):  # one is misspelt
        return
    wanted = set(map(str, node.fact.labels)) - set(columns.unexpected) | set(columns.missing)
    for name, other in variables(node):
        has_them = isinstance(other.fact, Tensor) and set(map(str, other.fact.labels or ())) == wanted
        is_encoded = has_them and other.fact.rank == 2 and _made_by_an_encoding(other, columns.missing)
        if is_encoded and (code := names.spelling(node).with_columns_of(name)):
            title = f"give `{node.name}` the columns of `{name}`, with 0 in those that it lacks."
            yield Edit("same columns", title, [Change(node, code)], dict(THE_KNOWN_WAY))
            return


def _in_lower_case(labels: Sequence[str]) -> set[str]:
    return {label.casefold().strip() for label in labels}


def _made_by_an_encoding(table: Node, labels: Sequence[str]) -> bool:
    encoded = [given for step in ancestors(table) if step.op == FINDS_CATEGORIES for given in tensor_arguments(step)]
    return bool(encoded) and all(set(labels).isdisjoint(given.fact.labels or ()) for given in encoded)


def same_categories(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Two tables were encoded apart, so each has a column for just the categories that it holds."""
    if node.op != FINDS_CATEGORIES or case.finding.violated(OtherColumns) or _drops_a_category(node):
        return
    for given, wanted in itertools.permutations(case.clashes, 2):
        if given.operand.role != "input" or _encoding_behind(given.size) is not node:
            continue
        other = _encoding_behind(wanted.size)
        if other and other.site is not node.site and (table := _code_for(node, other)):
            spelling = names.spelling(node)
            title = f"give `{node.name}` the columns of `{table}`, with 0 in those that it lacks."
            if code := spelling.with_columns_of(table):
                change = Change(node, code, spelling.as_wide_as(wanted.size))
                yield Edit("same columns", title, [change], dict(THE_KNOWN_WAY))


def _encoding_behind(width: Size) -> Node | None:
    """The width may first be seen a few steps later, as after `.values`."""
    born = changes(width)[0].node
    steps = (
        ancestors(born, through=lambda step: not step.op or step.family.keeps_values or step.op == FINDS_CATEGORIES)
        if born
        else []
    )
    return next((step for step in steps if step.op == FINDS_CATEGORIES), None)


def _code_for(place: Node, table: Node) -> str | None:
    name = assigned_name(table)
    if name and variable(place, name) is table:
        return name
    return text_of(table) if can_be_repeated_at(place, table) else None


def _drops_a_category(table: Node) -> bool:
    calls = [source.call for source in ancestors(table) if source.call]
    return any(keyword.arg == DROPS_A_CATEGORY for call in calls for keyword in call.keywords)


def own_names(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Values are named by the columns of one table, and came from another."""
    columns = case.graph.parent.get(node)
    if not isinstance(node.site, ast.Name) or not columns or not lists_columns(columns, node):
        return
    others = [clash.size for clash in case.clashes if clash.size is not columns.fact.shape[0]]
    if len(others) != 1 or len(case.clashes) < 2:
        return
    behind = {maker(source) for source in ancestors(case.node)}
    for name, other in variables(node):
        table = other.fact
        is_their_source = isinstance(table, Tensor) and table.labels and table.shape[-1] is others[0]
        if is_their_source and maker(other) in behind and not would_assign_to_itself(node, name):
            title = f"take the names from `{name}`, where the values came from."
            yield Edit("other variable", title, [Change(node, name)], THE_KNOWN_WAY)
            return


def select_columns(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A whole table is used, where the author has listed the columns that belong there."""
    for name, listed in variables(node, with_global_data=True) if _is_a_whole_table(case, node) else ():
        columns = listed.fact if isinstance(listed.fact, list) else []
        if columns and all(isinstance(label, str) for label in columns) and set(columns) < set(node.fact.labels):
            title = f"take only the columns `{name}` of `{node.name}`."
            yield Edit("select columns", title, [Change(node, f"{node.name}[{name}]")], means=name)


def without_the_target(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The column that is taken out as the target was left among the features. A wider model would only read it off."""
    if not _is_a_whole_table(case, node) or any(size == node.fact.shape[0] for _, size, _ in case.misfits):
        return  # no column mends a number of rows
    for column in case.graph.written:
        is_read = isinstance(column.site, ast.Subscript) and len(column.operands) == 2 and is_value(column)
        if not is_read or text_of(column.operands[0]) != text_of(node):
            continue
        key, target = column.operands[1], assigned_name(outermost(case.graph.parent, column)) or ""
        is_the_target = isinstance(key.fact, str) and not TARGETS.isdisjoint(words(target))
        if is_the_target and (code := names.spelling(node).without_column(text_of(key))):
            title = f"leave the target, {text_of(key)}, out of `{node.name}`."
            yield Edit("without the target", title, [Change(node, code)], dict(THE_KNOWN_WAY))


def _is_a_whole_table(case: Case, node: Node) -> bool:
    is_a_table = isinstance(node.fact, Tensor) and node.fact.rank == 2 and bool(node.fact.labels)
    is_indexed = isinstance(node.scope.source.parents.get(node.site), ast.Subscript)
    return is_a_table and isinstance(node.site, ast.Name) and not is_indexed and can_wrap(case, node)


def a_table_again(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A scaler or an imputer is given a table, and gives an array."""
    is_by_name = case.node.family is Family.INDEX and isinstance(case.node.operands[-1].fact, str | list)
    if not is_by_name or node is not maker(case.node.operands[0]) or not node.call or not is_value(node):
        return
    transformer = transformer_of(node)
    if transformer and not getattr(transformer.fact, "kind", "").endswith(KEEPS_ITS_COLUMNS):
        return
    for table in tensor_arguments(node)[:1]:
        is_kept = table.fact.labels and isinstance(table.site, ast.Name) and table.fact.shape == node.fact.shape
        if is_kept and not node.fact.labels and (make := names.reach_from(node)(MAKES_A_TABLE)):
            code = f"{make}({text_of(node)}, columns={table.name}.columns, index={table.name}.index)"
            title = f"make a table of the result, with the labels of `{table.name}`."
            yield Edit("a table again", title, [Change(node, code, table.name)], dict(THE_KNOWN_WAY))


def column_as_a_table(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not isinstance(node.site, ast.Subscript) or not node.op or not is_value(node) or len(node.operands) != 2:
        return
    table, key = node.operands
    if isinstance(key.fact, str):
        title = f"select a table of one column, with `[[{text_of(key)}]]`."
        yield Edit("index keeps its axis", title, [Change(key, f"[{text_of(key)}]")])
    elif isinstance(key.site, ast.List) and len(key.operands) == 1 and isinstance(key.operands[0].fact, str):
        name = text_of(key.operands[0])
        yield Edit("index drops its axis", f"select the column itself: `{table.name}[{name}]`.", [Change(key, name)])


EDITS = (same_columns, same_categories, own_names, select_columns, without_the_target, a_table_again, column_as_a_table)
