"""A size is wrong. It is solved for, and written with a name that has it where there is one."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import WrongElementCount
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, spellings_of, words
from tfdebug.diagnose.repair.text import Change, Edit, in_place_of, is_value, text_of
from tfdebug.diagnose.story import counts_positions
from tfdebug.diagnose.walks import assigned_name, taker_of, tensor_arguments
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size
from tfdebug.libraries.families import Family

Goal = tuple[int, int, frozenset[int]]
"""A size, what it should be, and the `id` of every size that it was computed from."""

_GOALS: WeakKeyDictionary[Case, list[Goal]] = WeakKeyDictionary()


def _goals(case: Case) -> list[Goal]:
    wanted: list[tuple[int | None, int | None]] = [(clash.size, clash.wanted) for clash in case.clashes]
    if case.finding.align == "right":  # a size of 1 would stretch
        wanted += [(clash.size, 1) for clash in case.clashes]
    if count := case.finding.violated(WrongElementCount):
        given, asked = (operand.shape or () for operand in case.operands[:2])
        for sizes, has, needs in ((given, count.elements, count.wanted), (asked, count.wanted, count.elements)):
            wanted += [(size, size * needs // has) for size in sizes if size and has and size * needs % has == 0]
        if None in asked:
            rows = [math.prod(size or 1 for size in given[first:]) for first in range(1, len(given))]
            wanted += [(size, other) for size in asked for other in (*given, *rows)]
            wanted += [(size, other) for size in given for other in asked]
            row = math.prod(size or 1 for size in given[1:])
            wanted += [(size, size * row // count.wanted) for size in asked if size and size * row % count.wanted == 0]
        if not count.wanted or count.elements % count.wanted:
            wanted += [(size, 1) for size in asked]
    elif not any(goal for _, goal in wanted) and case.finding.kind is not Kind.DTYPE_MISMATCH:
        last = [operand.shape[-1] for operand in case.operands if operand.shape]
        wanted += [(size, other) for size in last for other in (*last, 1)]
    goals: list[Goal] = []
    for size, goal in wanted:
        if isinstance(size, Size) and goal and goal != size:
            goals.append((size, goal, frozenset(id(member) for member in size.lineage())))
    return goals


def _solutions(number: int, goals: list[Goal]) -> Iterator[tuple[int, bool]]:
    """Each comes with whether the number is the size itself. A replay says which is right."""
    for size, goal, lineage in goals:
        if number is size or (id(number) in lineage and number == size):
            yield goal, True
        elif goal == 1:
            continue
        elif id(number) in lineage and size > 0:
            ratio, gap = goal / size, goal - size
            for solution in (
                number * ratio,
                number * math.sqrt(max(ratio, 0)),
                number / ratio,
                number + gap,
                number + 2 * gap,
            ):
                if solution > 0 and abs(solution - round(solution)) < 1e-9:
                    yield round(solution), False


def other_size(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not is_size(node.fact) or not is_value(node):
        return
    if counts_positions(case) and len(case.graph.runs.get(case.node.site, ())) > 1:
        return  # a larger table would only put the failure off by a turn
    taker, goals = taker_of(case.graph.parent, node), _GOALS.get(case) or _GOALS.setdefault(case, _goals(case))
    solved: set[int] = set()
    for solution, is_direct in _solutions(node.fact, goals):
        if solution in solved or solution == node.fact:
            continue
        solved.add(solution)
        for code, way in spellings_of(case, node, solution):
            traits = _traits(case, node, taker, solution) | {f"size {way}": 1.0, "size indirect": float(not is_direct)}
            traits["alike in name"] = 0.0 if text_of(node) in code else _shared_words(text_of(node), code)
            if case.changed_operand and not case.out_of_range:
                traits["size follows what changed" if ".shape[" in code else "size has changed"] = 1.0
                traits["size becomes the batch"] = 0.0
            change = Change(node, in_place_of(node, code) if " " in code else code)
            shown = f"`{code}`" if way == "literal" else f"`{code}`, which is {solution},"
            yield Edit(
                "other size", f"write {shown} in place of `{node.name}`.", [change], traits, group=(node.site, solution)
            )
    if taker and taker.family is Family.RESHAPE and any(id(node.fact) in goal[2] for goal in goals):
        title = f"write -1 in place of `{node.name}`, so that the size follows the data."
        yield Edit(
            "free size",
            title,
            [Change(node, "-1")],
            {"is the batch": float(case.graph.axes.role(node.fact) == "batch")},
        )


def _traits(case: Case, node: Node, taker: Node | None, solution: int) -> dict[str, float]:
    axes = case.graph.axes
    is_own_call = taker is not None and bool(taker.call) and not taker.op and not isinstance(taker.fact, Layer | range)
    is_passed_on = is_own_call and isinstance(node.site, ast.Constant)
    is_a_default = isinstance(node.scope.source.parents.get(node.site), ast.arguments)
    is_a_setting = assigned_name(node) is not None or is_a_default or is_passed_on
    sources = solution.lineage() if isinstance(solution, Size) else []
    old_role, new_roles = axes.role(node.fact), {axes.role(size) for size in sources}
    makes_a_layer = taker is not None and (isinstance(taker.fact, Layer) or taker.family is Family.INPUT)
    makes_a_tensor = taker is not None and isinstance(taker.fact, Tensor) and not tensor_arguments(taker)
    expects = [c for c in case.clashes if c.operand.role in ("weight", "expected", "state") and c.size == node.fact]
    return {
        "size is a setting": float(is_a_setting),
        "size leaves a setting unused": float(_is_only_use(case, node)),
        "size was a literal": float(isinstance(node.site, ast.Constant)),
        "size was computed": float(isinstance(node.site, ast.BinOp)),
        "size was measured": float(not isinstance(maker(node).site, ast.Constant | ast.BinOp)),
        "size inside a sum": float(isinstance(node.scope.source.parents.get(node.site), ast.BinOp)),
        "size of a layer": float(makes_a_layer),
        "size of a new tensor": float(makes_a_tensor and not makes_a_layer),
        "size of a slice": float(isinstance(node.scope.source.parents.get(node.site), ast.Slice)),
        "size of a reshape": float(taker is not None and taker.family is Family.RESHAPE),
        "size is expected": float(bool(expects)),
        "size becomes 1": float(solution == 1),
        "size becomes a factor of 1": float(solution == 1 and _is_a_factor(node)),
        "size changes by": abs(math.log(solution / max(node.fact, 1))),
        "size is off by one": float(abs(solution - node.fact) == 1),
        "size is written elsewhere": float(_is_written_elsewhere(case, node)),
        "size feeds much": math.log1p(len(case.graph.users[maker(node)])) if assigned_name(node) else 0.0,
        "size becomes the batch": float("batch" in new_roles and old_role != "batch"),
        "size was the batch": float(old_role == "batch" and "batch" not in new_roles),
        "size fits the labels": float(case.out_of_range is not None),
    }


def _is_a_factor(node: Node) -> bool:
    return isinstance(getattr(node.scope.source.parents.get(node.site), "op", None), ast.Mult)


def _is_written_elsewhere(case: Case, node: Node) -> bool:
    """A number that the author wrote twice in one cell is less likely to be a slip."""
    if not isinstance(node.site, ast.Constant) or node.fact <= 1:
        return False
    others = (site for site, runs in case.graph.runs.items() if runs and runs[0].scope.source is node.scope.source)
    return any(isinstance(site, ast.Constant) and site is not node.site and site.value == node.fact for site in others)


def _is_only_use(case: Case, node: Node) -> bool:
    """Whether a number that was set elsewhere is used for nothing but this."""
    carriers, uses = [maker(node)], set()
    for carrier in carriers:
        for user in case.graph.users[carrier]:
            if user.fact is carrier.fact and user.link is Link.SAME:
                carriers.append(user)
            else:
                uses.add(carrier.site)
    return carriers[0] is not node and isinstance(carriers[0].site, ast.Constant) and len(uses) == 1


def _shared_words(first: str, second: str) -> float:
    own, other = ({word for word in words(code) if word.isalpha()} for code in (first, second))
    return 2 * len(own & other) / (len(own) + len(other)) if own and other else 0.0


EDITS = (other_size,)
