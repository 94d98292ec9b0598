"""Tells where the sizes of a finding were born, and how they changed on the way."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from tfdebug.core.report import format_shape
from tfdebug.diagnose.makers import makers
from tfdebug.diagnose.sizes_in_code import entries
from tfdebug.diagnose.walks import Case, Clash, axis_parents, callee_name, changes, is_seen
from tfdebug.infer.graph import Node
from tfdebug.infer.sizes import Size

MOST_SENTENCES = 2
MOST_CHANGES = 6
LONGEST_QUOTE = 70


def story(case: Case) -> list[str]:
    told = list(dict.fromkeys(_sizes(case)))
    if "high" in case.finding.details or not told:
        told += [f"{what} on {_quote(case, node)}." for node, what in makers(case)][: MOST_SENTENCES - len(told) or 1]
    if case.counts_positions:
        told.append("The indices count positions, so the sequence is longer than the table has rows.")
    if (odd := case.changed_operand) is not None:
        told.append(f"This line ran before, when `{odd[0].name}` was {format_shape(odd[1])}.")
    return told


def _quote(case: Case, node: Node) -> str:
    at, source = case.trace.location(node), node.scope.source
    text = at.source
    if len(text) > LONGEST_QUOTE or source.statement(node.site).lineno != node.line:
        call = next((site for site in (node.site, *source.ancestors(node.site)) if isinstance(site, ast.Call)), None)
        text = " ".join(source.segment(call).split()) if call else text
    return f"{at}, `{text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + '…'}`"


def _chosen(case: Case) -> list[Clash]:
    """One size of each operand comes before a second size of any."""
    first = {id(clash.operand): clash for clash in reversed(case.clashes)}
    ordered = sorted(case.clashes, key=lambda clash: clash is not first[id(clash.operand)])
    distinct: dict[int, Clash] = {}
    for clash in ordered:
        distinct.setdefault(int(clash.size), clash)
    return list(distinct.values())[:MOST_SENTENCES]


def _sizes(case: Case) -> Iterator[str]:
    births: list[Size] = []
    for clash in _chosen(case):
        chain = changes(clash.size)
        first, last = chain[0].node, chain[-1].node
        if not first or not last or not (is_seen(first) or is_seen(last)):
            continue
        subject = f"The {clash.size} in `{clash.operand.name}`"
        if clash.operand.name in ("required", "expected"):
            subject = f"The required {clash.size}"
        if (combined := _combination(chain[-1])) and is_seen(last):
            yield f"{subject} is {combined}, from {_quote(case, last)}."
        elif len(chain) == 1:
            found = (
                entry.call
                for entry in entries(case.expression(clash.operand) or case.node, clash.size)
                if is_seen(entry.call)
            )
            routes = sorted(found, key=lambda call: getattr(call.fact, "shape", None) != clash.operand.shape)
            route = next((call for call in routes if call.place != first.place and call is not case.node), None)
            yield f"{subject} comes from {_quote(case, first)}{f', by way of {_quote(case, route)}' if route else ''}."
        else:
            path = [f"`{callee_name(size.node)}` → {size}" for size in chain[1:] if size.node]
            if len(path) > MOST_CHANGES:
                path[2:-3] = ["…"]
            start = f"the {chain[0]} " + (f"from {_quote(case, first)}" if is_seen(first) else f"of `{first.name}`")
            start = f"that same {chain[0]}" if any(chain[0] is birth for birth in births) else start
            yield f"{subject} began as {start}: {' → '.join([str(chain[0]), *path])}."
        births.append(chain[0])


def _combination(size: Size) -> str | None:
    """As `6 × 3 × 3` for a flatten, or `6 + 3` for a concat."""
    parts = axis_parents(size)
    if len(parts) > 1 and len(parts) == len(size.parents):
        for sign, combine in ((" × ", math.prod), (" + ", sum)):
            if combine(parts) == size:
                return sign.join(map(str, parts))
    return None
