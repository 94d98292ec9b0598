"""Ranks the lines to edit."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from tfdebug.core.bindings import walk_scope
from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind, Origin
from tfdebug.diagnose.makers import makers
from tfdebug.diagnose.sizes_in_code import entries
from tfdebug.diagnose.walks import (
    MOST_OPERANDS,
    Case,
    Clash,
    ancestors,
    assigned_name,
    changes,
    is_seen,
    maker,
    tensor_arguments,
)
from tfdebug.infer.graph import Node, Scope

MOST_ORIGINS = 3

Suspect = tuple[Node, str]


def rank_origins(case: Case, edited: Sequence[Suspect]) -> list[Origin]:
    """The lines where an edit was found to help come first."""
    made = [(node, f"{what} here") for node, what in makers(case)]
    sizes, latest = list(_size_suspects(case)), list(_latest_assignments(case))
    suspects = [*edited, *(made + sizes if "high" in case.finding.details else sizes + made)]
    if case.finding.kind is Kind.RANK_MISMATCH:
        suspects[len(edited) + 1 : len(edited) + 1] = list(_rank_changes(case))[:1]
    # Of three lines, one is kept for where the first operand was last touched.
    distinct = list({node.place: (node, why) for node, why in reversed(suspects)}.values())
    distinct.sort(key=lambda suspect: [node.place for node, _ in suspects].index(suspect[0].place))
    distinct += [suspect for suspect in latest if suspect[0].place not in {node.place for node, _ in distinct}]
    # What an earlier cell defined has usually been seen to work.
    distinct.sort(key=lambda suspect: suspect[0].scope.source in case.trace.sources.earlier)
    if case.finding.kind is Kind.SIZE_MISMATCH or case.finding.op == "assign":
        distinct.insert(max(1, len(edited)), (case.node, "the shape is asked for here"))
    if case.changed_operand and not case.short_batch and not edited:
        distinct = [*(suspect for suspect in latest if f"`{case.changed_operand[0].name}`" in suspect[1]), *distinct]
    suspects = [*distinct[:2], *latest[:1], *distinct[2:], *latest, (case.node, "the op itself")]
    lines: dict[object, Origin] = {}
    for scope, line, reason in (*_unfilled_list(case), *((node.scope, node.line, why) for node, why in suspects)):
        if not scope.library:
            at = case.trace.sources.location(scope.source, line)
            lines.setdefault((scope.source, line), Origin(**asdict(at), reason=reason))
    return list(lines.values())[:MOST_ORIGINS]


def _size_suspects(case: Case) -> Iterator[Suspect]:
    for clash in sorted(case.clashes, key=lambda clash: _innocence(case, clash))[:MOST_OPERANDS]:
        chain = changes(clash.size)
        first, last = chain[0], chain[-1]
        if len(chain) > 1 and last.node and isinstance(last.node.site, ast.Subscript) and is_seen(last.node):
            yield last.node, f"cuts the {chain[-2]} to {last}"
        if case.began_as_one and len(chain) > 1 and last.node and last.node.operands and is_seen(last.node):
            callee = last.node.operands[0]
            yield maker(callee) if isinstance(callee.fact, Layer) else last.node, f"turns the {chain[-2]} into {last}"
        for entry in entries(case.expression(clash.operand) or case.node, first, clash.size)[:1]:
            yield entry.call, f"gives `{clash.operand.name}` its {first}"
            yield entry.chain()[-1], f"the {first} is chosen here"
        if first.node and is_seen(first.node):
            yield first.node, f"the {first} is born here"


def _innocence(case: Case, clash: Clash) -> int:
    """A size that a layer or a computation gave is more often the mistake than the size of the data."""
    if (odd := case.changed_operand) is not None:
        return (clash.operand is odd[0]) == (case.short_batch is not None)
    return clash.operand.role not in ("weight", "expected", "state", "mask", "prediction")


def _latest_assignments(case: Case) -> Iterator[Suspect]:
    for operand in case.finding.operands[:MOST_OPERANDS]:
        node = case.expression(operand)
        if node and isinstance(node.fact, Tensor):
            made = maker(node)
            if made.scope.source in case.trace.sources.earlier and made.scope.caller:
                calls = (n for n in ancestors(node) if n.inner in (made.scope, *made.scope.callers()) and n.inner)
                made = next((call for call in calls if call.scope.source is case.trace.sources.current), made)
            if is_seen(made):
                yield made, f"`{operand.name}` is made here"


def _rank_changes(case: Case) -> Iterator[Suspect]:
    """The ops in this cell that gave the first operand, or what it was made from, another number of axes."""
    node = case.expression(case.finding.operands[0]) if case.finding.operands else None
    for source in ancestors(node) if node else ():
        operands = tensor_arguments(source) if source.op and isinstance(source.fact, Tensor) else []
        if operands and operands[0].fact.rank != source.fact.rank and source.scope.source is case.trace.sources.current:
            yield source, f"the number of axes goes from {operands[0].fact.rank} to {source.fact.rank} here"


def _unfilled_list(case: Case) -> Iterator[tuple[Scope, int, str]]:
    """For a list that stayed empty: the conditions and loops around the code that should have filled it."""
    for node in (node for node in case.node.operands if node.fact == [] and case.finding.kind is Kind.BAD_ARGUMENT):
        made = maker(node)
        source, name = made.scope.source, assigned_name(made)
        attributes = (site for site in walk_scope(made.scope.owner) if isinstance(site, ast.Attribute))
        for site in (site for site in attributes if site.attr in ("append", "extend")):
            for outer in source.ancestors(site) if source.name(site.value) == name else ():
                if isinstance(outer, ast.If | ast.For | ast.While):
                    yield made.scope, outer.lineno, f"this never led to `{name}.{site.attr}`"
        yield made.scope, made.line, "the list is made here, and is empty"
