"""Ranks the lines to edit: by the chances of the edits that help there, and by what else makes a line suspect."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from tfdebug.core.bindings import walk_scope
from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind, Origin
from tfdebug.core.sources import Source
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.cost import probabilities
from tfdebug.diagnose.repair.outcome import Repair
from tfdebug.diagnose.story import makers
from tfdebug.diagnose.walks import changes, is_only_read, is_seen, tensor_arguments
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.sizes import sizes_in
from tfdebug.libraries.families import Family, draws_at_random

MOST_ORIGINS = 3
LIKELY_ENOUGH_TO_SAY = 0.05
"""Some far-fetched edit mends the op on almost any line."""

Line = tuple[Source, int]


@dataclass
class Suspect:
    features: dict[str, float] = field(default_factory=dict)
    reason: str = ""

    @property
    def is_more_than_passed_through(self) -> bool:
        return bool(self.reason) or "has evidence" in self.features or "an edit helps" in self.features


def rank_origins(case: Case, repairs: Sequence[Repair], first: Sequence[tuple[Node, str]]) -> list[Origin]:
    """`first` are the places that the card has already named as the cause."""
    found = suspects(case, repairs)
    chances = dict(zip(found, probabilities("lines", [suspect.features for suspect in found.values()]), strict=True))
    reasons: dict[Line, str] = {}
    for node, reason in first:
        reasons.setdefault(node.place, reason)
    for line in sorted(found, key=lambda line: (not found[line].is_more_than_passed_through, -chances[line])):
        reasons.setdefault(line, found[line].reason or "the operands pass through here")
    locate = case.trace.sources.location
    return [Origin(**asdict(locate(*line)), reason=reason) for line, reason in list(reasons.items())[:MOST_ORIGINS]]


def suspects(case: Case, repairs: Sequence[Repair]) -> dict[Line, Suspect]:
    found: dict[Line, Suspect] = {}

    def suspect(line: Line, feature: str, reason: str = "", value: float = 1.0) -> None:
        entry = found.setdefault(line, Suspect())
        entry.features.setdefault(feature, value)
        entry.reason = entry.reason or reason

    chances: dict[Line, float] = {}
    for repair in repairs:
        line = repair.edits[0].node.place
        chances[line] = chances.get(line, 0.0) + repair.probability
        reason = "an edit here gets past it" if repair.outcome.later else "an edit here mends it"
        suspect(line, "an edit helps", reason if repair.probability >= LIKELY_ENOUGH_TO_SAY else "")
    for line, chance in chances.items():
        found[line].features |= of_the_edits_on_a_line(chance)
    for node, feature, reason in _evidence(case):
        if is_seen(node):
            suspect(node.place, feature, reason)
            suspect(node.place, "has evidence")
    for line, feature, reason in _unfilled_list(case):
        suspect(line, feature, reason)
    for node, distance in case.distance.items():
        if is_seen(node) and (node.op or node.call or node.place in found):
            suspect(node.place, "distance", value=math.log1p(distance))
            for feature in _traits(node):
                suspect(node.place, feature)
    return found


def of_the_edits_on_a_line(chance: float) -> dict[str, float]:
    return {"edits here": math.log1p(100 * chance), "likely edits here": chance}


def _evidence(case: Case) -> Iterator[tuple[Node, str, str]]:
    for clash in case.clashes:
        chain = changes(clash.size)
        first, last = chain[0], chain[-1]
        whose = "an expected size" if clash.operand.role in ("weight", "expected", "state") else "a given size"
        if len(chain) > 1 and last.node:
            yield last.node, "changes a clashing size", f"turns the {chain[-2]} into {last}"
        if first.node and not is_only_read(first.node):
            yield first.node, f"bears {whose}", f"the {first} is born here"
        for node in case.distance:
            is_new = node.call and node.link is Link.EXPRESSION and not tensor_arguments(node)
            if is_new and isinstance(node.fact, Tensor | Layer) and any(size is first for size in sizes_in(node.fact)):
                yield node, f"builds with {whose}", f"gives `{clash.operand.name}` its {first}"
                break
    for node in case.written_lists:
        yield node, "lists as many items", f"this list has {len(node.operands)} items"
    if case.nearest_unknown_call:
        yield case.nearest_unknown_call, "gives a clashing size without a rule", ""
    for node, what in makers(case):
        yield node, "makes the values at fault" if case.out_of_range else "gives an operand its fault", f"{what} here"
    for operand in case.operands:
        if (argument := case.expression(operand)) and argument.link is Link.SAME:
            yield maker(argument), "makes an operand", f"`{operand.name}` is made here"
    if case.changed_operand and (argument := case.expression(case.changed_operand[0])):
        yield maker(argument), "differs from last time", ""
    yield case.node, "fails", "the op itself"
    if case.finding.kind is Kind.SIZE_MISMATCH:
        yield case.node, "asks for a shape", ""
    for scope in (case.node.scope, *case.node.scope.callers()):
        # A call that failed has no node, but its callee has.
        for callee in case.graph.runs.get(getattr(scope.call_site, "func", scope.owner), [])[:1]:
            yield callee, "fails" if scope.library else "calls what fails", "the call is made here"


def _traits(node: Node) -> Iterator[str]:
    sources = tensor_arguments(node) if node.op and isinstance(node.fact, Tensor) else []
    if sources and sources[0].fact.rank != node.fact.rank:
        yield "changes the rank"
    if node.family.lays_out:
        yield "lays out"
    if node.family.reduces:
        yield "reduces"
    if node.family is Family.INDEX:
        yield "indexes"
    if node.op and isinstance(node.fact, Tensor) and not tensor_arguments(node):
        yield "makes a new tensor"
    if draws_at_random(node.op):
        yield "draws at random"
    if node.family.joins:
        yield "joins"
    if isinstance(node.fact, Layer):
        yield "makes a layer"
    if node.call and not node.op and not node.inner and isinstance(node.fact, Tensor):
        yield "has no rule"


def _unfilled_list(case: Case) -> Iterator[tuple[Line, str, str]]:
    """For a list that stayed empty: the conditions and loops around the code that should have filled it."""
    for node in case.node.operands if case.finding.kind is Kind.BAD_ARGUMENT else ():
        name, source = node.name, node.scope.source
        for site in walk_scope(node.scope.owner) if node.fact == [] else ():
            if (
                isinstance(site, ast.Attribute)
                and site.attr in ("append", "extend")
                and source.name(site.value) == name
            ):
                guard = next((outer for outer in source.ancestors(site) if isinstance(outer, ast.If | ast.For)), None)
                if guard:
                    yield (source, guard.lineno), "never filled the list", f"this never led to `{name}.{site.attr}`"
