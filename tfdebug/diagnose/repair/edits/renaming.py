"""A name was taken for something else, as for a loop's batch, while its first value was still needed."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.bindings import LOOPS, assigned, needed, reads_in
from tfdebug.core.facts import Tensor
from tfdebug.core.sources import contains, end, start
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, is_value
from tfdebug.diagnose.walks import ancestors, is_in_a_loop
from tfdebug.infer.graph import Link, Node, loop_that_binds, maker
from tfdebug.libraries.families import makes_a_blank


def another_name(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    span = _span_of_the_new_value(node) if _is_a_read(node) else []
    if not span or not _value_before(node, span):
        return
    new = node.inputs[0]
    reads = [read for read in case.trace.nodes[new.id :] if _is_a_read(read) and _is_after(read, new, span)]
    olds = {read: old for read in reads if (old := _value_before(read, span))}
    parameters = {site.arg for statement in span for site in ast.walk(statement) if isinstance(site, ast.arg)}
    if node not in olds or any(read.name in parameters for read in olds):
        return
    if makes_a_blank(maker(olds[node]).op):  # it was to be filled, and not to be kept as it is
        return
    is_a_batch = loop_that_binds(new) is not None and olds[node] in ancestors(new)
    for taken in dict.fromkeys([frozenset(read.name for read in olds), frozenset([node.name])]):
        renamed = {name: f"{name}_batch" if is_a_batch else f"{name}_2" for name in sorted(taken)}
        if any(node.scope.visible(name) for name in renamed.values()):
            continue
        changes = [Change(replace(new, site=site), renamed[site.id], "") for site in _names_in(span, taken)]
        before, after = (" and ".join(f"`{name}`" for name in each) for each in (renamed, renamed.values()))
        where = "in the loop" if isinstance(span[0], LOOPS) else "here and where it is used next"
        title = f"write {after} {where}, so that it does not overwrite {before}."
        traits = dict(THE_KNOWN_WAY) if is_a_batch else _traits(case, node, olds[node], span)
        rebinds = {read: old for read, old in olds.items() if read.name in taken}
        yield Edit("another name", title, changes, traits, rebinds, group=new.site, at=new)


def _is_a_read(node: Node) -> bool:
    is_a_name = isinstance(node.site, ast.Name) and is_value(node)
    return is_a_name and node.link is Link.SAME and isinstance(node.fact, Tensor)


def _span_of_the_new_value(read: Node) -> list[ast.stmt]:
    """The statements that use the name in its new sense: a loop that has ended, or those that follow its assignment."""
    value = read.inputs[0]
    source = value.scope.source
    if value.scope.library or source.is_gone(value.site) or value not in read.scope.visible(read.name):
        return []
    around = itertools.takewhile(lambda outer: outer is not value.scope.owner, source.ancestors(value.site))
    ended = [outer for outer in around if isinstance(outer, LOOPS) and not _lies_in(read, value, [outer])]
    if ended:
        return [ended[-1]]
    if value.scope is read.scope:
        rest = _statements_between(value, read)
    else:
        cell = [] if value.scope.caller or value.scope is read.scope.root else source.tree.body
        rest = list(itertools.dropwhile(lambda statement: statement is not source.top_statement(value.site), cell))
    is_used = any(read.name in needed(statement) for statement in rest[1:])
    return rest if is_used and read.name in assigned(rest[0]) else []


def _statements_between(value: Node, read: Node) -> list[ast.stmt]:
    """From the one that assigns the value, up to the one of the same block that reads it."""
    source = value.scope.source
    first = source.statement(value.site)
    block = getattr(source.parents[first], "body", [])
    if first not in block or is_in_a_loop(value):
        return []
    return [statement for statement in block[block.index(first) :] if end(statement) <= start(read.site)]


def _lies_in(node: Node, new: Node, span: list[ast.stmt]) -> bool:
    """Itself, or by way of a call that is made there."""
    places = [(node.scope, node.site), *((s.caller, s.call_site) for s in (node.scope, *node.scope.callers()))]
    sites = [site for scope, site in places if scope and site and scope.source is new.scope.source]
    return any(contains(statement, site) for statement in span for site in sites)


def _is_after(read: Node, new: Node, span: list[ast.stmt]) -> bool:
    return _lies_in(read.inputs[0], new, span) and not _lies_in(read, new, span)


def _value_before(read: Node, span: list[ast.stmt]) -> Node | None:
    """`None` where a loop builds on that value, and so does not mean another thing by its name."""
    new = read.inputs[0]
    earlier = [value for value in read.scope.visible(read.name) if value.id < new.id and not _lies_in(value, new, span)]
    is_carried_on = read.name in needed(span[0]) and not isinstance(span[0], ast.Assign)
    if not earlier or is_carried_on or not isinstance(earlier[-1].fact, Tensor):
        return None
    return None if earlier[-1].scope.source.is_gone(earlier[-1].site) else earlier[-1]


def _names_in(span: list[ast.stmt], taken: frozenset[str]) -> list[ast.Name]:
    sites = [site for statement in span for site in ast.walk(statement) if isinstance(site, ast.Name)]
    old_reads = reads_in(span[0].value) if isinstance(span[0], ast.Assign) else ()
    return sorted((site for site in sites if site.id in taken and site not in old_reads), key=start)


def _traits(case: Case, read: Node, old: Node, span: list[ast.stmt]) -> dict[str, float]:
    was_used = any(user.name == read.name for user in case.graph.users[old])
    return {
        "it is left over from a loop": float(isinstance(span[0], LOOPS)),
        "it builds on its first value": float(read.name in needed(span[0])),
        "its first value is never used": float(not was_used),
    }


EDITS = (another_name,)
