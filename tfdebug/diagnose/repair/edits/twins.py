"""A slip is often made twice, in one line or in two like expressions. One edit alone then mends nothing."""

from __future__ import annotations

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import Change, Edit, overlap, text_of, with_operands
from tfdebug.diagnose.walks import outermost
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size

MOST_LINES_APART = 1

EditsAt = Callable[[Case, Node, Names], Iterator[Edit]]

_NUMBERS_ALONE = re.compile(r"[\d *+]+")
_TWICE = {"in both twins": 1.0}


class Twins:
    def __init__(self, case: Case, names: Names, suspects: Iterable[Node]) -> None:
        self._case, self._names = case, names
        self._by_slip: dict[tuple[EditsAt, Node], dict[object, Edit]] = {}
        alike: dict[object, list[Node]] = defaultdict(list)
        self._products: dict[object, list[Node]] = defaultdict(list)
        for node in suspects:
            if is_size(node.fact) and isinstance(node.site, ast.BinOp):
                self._products[text_of(node), node.fact].append(node)
            if node.call or (is_size(node.fact) and self._is_in_a_shape(node)):
                alike[node.scope, text_of(node)].append(node)
        self._twin: dict[Node, Node] = {}
        for nodes in alike.values():
            for first, second in itertools.pairwise(nodes):
                if self._are_twins(first, second):
                    self._twin[first] = second

    def with_repeats(self, edits_at: EditsAt, node: Node) -> Iterator[Edit]:
        """The edits at a node, each followed by the same edit made wherever the slip is repeated."""
        for edit in edits_at(self._case, node, self._names):
            yield edit
            repeats = self._all_through_the_line(edit, edits_at, node), self._in_both(edit), self._everywhere(edit)
            yield from filter(None, repeats)

    def _all_through_the_line(self, edit: Edit, edits_at: EditsAt, node: Node) -> Edit | None:
        together = [edit]
        for part in with_operands(outermost(self._case.graph.parent, node)) if edit.slip else ():
            other = self._slips(edits_at, part).get(edit.slip) if _is_like(part, node) else None
            if other and not any(overlap(other, made) for made in together):
                together.append(other)
        if len(together) == 1:
            return None
        changes = [change for each in together for change in each.changes]
        title = f"{edit.title} Do the same all through the line."
        return replace(edit, title=title, changes=changes, traits=edit.traits | _TWICE)

    def _slips(self, edits_at: EditsAt, node: Node) -> dict[object, Edit]:
        if (edits_at, node) not in self._by_slip:
            self._by_slip[edits_at, node] = {edit.slip: edit for edit in edits_at(self._case, node, self._names)}
        return self._by_slip[edits_at, node]

    def _is_in_a_shape(self, node: Node) -> bool:
        return isinstance(node.scope.source.parents.get(node.site), ast.Tuple | ast.List)

    def _are_twins(self, first: Node, second: Node) -> bool:
        if first.call:
            return abs(first.line - second.line) <= MOST_LINES_APART and first.fact == second.fact
        return self._case.graph.parent.get(first) is self._case.graph.parent.get(second)

    def _in_both(self, edit: Edit) -> Edit | None:
        """For an expression that is written twice, as an LSTM's two states are."""
        if not self._twin or edit.rebinds or edit.assumes:
            return None
        whole: Node | None = edit.changes[0].node
        while whole and whole not in self._twin:
            whole = self._case.graph.parent.get(whole)
        if not whole:
            return None
        twin = self._twin[whole]
        parts = dict(zip(with_operands(whole), with_operands(twin), strict=False))
        if not all(change.node in parts for change in edit.changes):
            return None
        return self._also_at(twin, edit, [change._replace(node=parts[change.node]) for change in edit.changes])

    def _everywhere(self, edit: Edit) -> Edit | None:
        """A size such as `16 * 5 * 5` is written both in a reshape and in the layer that follows it."""
        change, *more = edit.changes
        if edit.kind != "other size" or more or not _NUMBERS_ALONE.fullmatch(change.text):
            return None
        alike = self._products.get((text_of(change.node), change.node.fact), ())
        others = [other for other in alike if other is not change.node]
        return self._also_at(others[0], edit, [change._replace(node=other) for other in others]) if others else None

    def _also_at(self, twin: Node, edit: Edit, changes: list[Change]) -> Edit:
        where = "beside it" if twin.place == edit.node.place else f"on {self._case.trace.location(twin)}"
        return replace(
            edit,
            title=f"{edit.title} Do the same {where}.",
            changes=[*edit.changes, *changes],
            traits=edit.traits | _TWICE,
            group=edit.group and (edit.group, twin.site),
        )


def _is_like(part: Node, node: Node) -> bool:
    """Such as could have the same slip: a read of the same variable, or an expression of the same form."""
    if part is node or type(part.site) is not type(node.site):
        return False
    return not isinstance(node.site, ast.Name) or text_of(part) == text_of(node)
