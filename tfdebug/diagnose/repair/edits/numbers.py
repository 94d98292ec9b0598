"""A size is wrong. It is solved for, and written with a name that has it where there is one."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Opaque, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import WrongElementCount
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import named_arguments, parameter_names, parameters_by_argument
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.scope import Names, spelling_of, spellings_of, words
from tfdebug.diagnose.repair.text import Change, Edit, in_place_of, is_value, text_of, with_argument
from tfdebug.diagnose.story import counts_positions
from tfdebug.diagnose.walks import assigned_name, family_of_layer, taker_of, tensor_arguments
from tfdebug.infer.axes import contradict
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size
from tfdebug.libraries.alternatives import FROM_THE_DATA, WINDOW_SIZES
from tfdebug.libraries.families import Family
from tfdebug.rules.axes import size_product

Goal = tuple[int, int, frozenset[int]]
"""A size, what it should be, and the `id` of every size that it was computed from."""

LARGEST_NUMBER_NUDGED = 3
LARGEST_WINDOW_NUDGED = 7


def solutions_for(case: Case, number: int) -> list[int]:
    solutions = (solution for solution, _ in _solutions(number, _goals(case), is_a_bound=False))
    return [solution for solution in dict.fromkeys(solutions) if solution > 0]


@remembered
def _goals(case: Case) -> list[Goal]:
    wanted: list[tuple[int | None, int | None]] = [(size, goal) for _, size, goal in case.misfits]
    if step := case.reshape_across_samples:
        wanted.insert(0, (step.fact.shape[1], size_product(tensor_arguments(step)[0].fact.shape[1:])))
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
        if size and goal and goal != size:
            lineage = size.lineage() if isinstance(size, Size) else []
            goals.append((size, goal, frozenset(map(id, lineage))))
    return goals


def _solutions(number: int, goals: list[Goal], is_a_bound: bool, is_nudged: bool = False) -> Iterator[tuple[int, str]]:
    """Each comes with how the number is known to give the size. A replay says which is right."""
    for size, goal, lineage in goals:
        if id(number) in lineage and number == size:
            yield goal, "direct"
    for size, goal, lineage in goals:
        ratio, gap = goal / size, goal - size
        if id(number) in lineage and number != size and goal > 1:
            scaled = (number * ratio, number * math.sqrt(max(ratio, 0)), number / ratio)
            for solution in (*scaled, number + gap, number - gap, number + 2 * gap):
                if abs(solution - round(solution)) < 1e-9:
                    yield round(solution), "indirect"
        elif number == size and goal > 1:  # its history was lost on the way, as in a library's container
            yield goal, "only equal"
        elif is_a_bound and abs(gap) == 1:
            yield from ((number + step, "only a bound") for step in (gap, -gap))
    if is_nudged:
        yield from ((other, "only a neighbour") for other in range(1, LARGEST_NUMBER_NUDGED + 1))


def other_size(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not is_size(node.fact) or not is_value(node) or node in case.counters:
        return
    if counts_positions(case) and len(case.graph.runs.get(case.node.site, ())) > 1:
        return  # a larger table would only put the failure off by a turn
    taker, goals = taker_of(case.graph.parent, node), _goals(case)
    solved = {1} if _scales_a_name(node) else set()
    is_a_bound = _is_a_bound(node) or (
        taker is not None and (taker.family is Family.COUNT or isinstance(taker.fact, range))
    )
    # No size may be at hand to solve for, as where too few pieces are unpacked or a -1 hides it.
    is_small = isinstance(node.site, ast.Constant) and 0 < node.fact <= LARGEST_NUMBER_NUDGED
    is_a_window = _sizes_a_window(node, taker)
    is_nudged = (is_small and (not goals or _in_a_reshape(taker))) or is_a_window
    for solution, link in _solutions(node.fact, goals, is_a_bound, is_nudged):
        keeps_its_sign = solution * node.fact > 0 or (is_a_bound and {solution, node.fact} == {0, 1})
        if solution in solved or solution == node.fact or not keeps_its_sign or (solution < 0 and not is_a_bound):
            continue
        solved.add(solution)
        of_the_size = _traits(case, node, taker, solution) | {"size of a window": float(is_a_window)}
        of_the_size["size becomes a usual window"] = float(is_a_window and solution in (2, 3) and node.fact > solution)
        is_a_guess = link == "only a neighbour" and not _in_a_reshape(taker)  # no other size is known to be this one
        for code, way in [(str(solution), "literal")] if is_a_guess else spellings_of(case, node, solution):
            traits = of_the_size | {f"size {way}": 1.0, f"size is {link}": 1.0}
            traits["size literal in a setting"] = float(way == "literal") * traits["size is a setting"]
            traits["size literal and direct"] = float(way == "literal" and link == "direct")
            traits["size scaled and indirect"] = float(way == "scaled" and link == "indirect")
            traits["size repeated its neighbour"] = float(way != "scaled" and _repeats_a_neighbour(node))
            traits["alike in name"] = 0.0 if text_of(node) in code else _shared_words(text_of(node), code)
            traits["size repeats its neighbour"] = float(code in _neighbours(node) and solution > 1)
            traits["size scales a setting"] = float(way == "scaled" and _is_only_use(case, node))
            traits["size set from another setting"] = float(way != "literal" and assigned_name(node) is not None)
            traits["size copies another setting"] = float(code.isidentifier() and assigned_name(node) is not None)
            if case.must_take_both_shapes and not case.out_of_range:
                traits["size follows what changed" if ".shape[" in code else "size has changed"] = 1.0
                traits["size becomes the batch"] = 0.0
            change = Change(node, in_place_of(node, code) if " " in code else code)
            shown = f"`{code}`" if way == "literal" else f"`{code}`, which is {solution},"
            title, means = f"write {shown} in place of `{node.name}`.", "reshapes" if _in_a_reshape(taker) else None
            yield Edit("other size", title, [change], traits, group=(node.site, solution), means=means)
    if _in_a_reshape(taker) and any(id(node.fact) in goal[2] for goal in goals):
        title = f"write -1 in place of `{node.name}`, so that the size follows the data."
        yield Edit(
            "free size",
            title,
            [Change(node, "-1")],
            {"is the batch": float(case.graph.axes.role(node.fact) == "batch")},
        )


def _sizes_a_window(node: Node, taker: Node | None) -> bool:
    """The sizes after it are rounded, and so cannot be solved for it."""
    if not taker or not isinstance(node.site, ast.Constant) or not 0 < node.fact <= LARGEST_WINDOW_NUDGED:
        return False
    is_of_a_window = Family.POOL in (taker.family, family_of_layer(taker.fact))
    return is_of_a_window or parameters_by_argument(taker).get(node) in WINDOW_SIZES


def _in_a_reshape(taker: Node | None) -> bool:
    return taker is not None and taker.family is Family.RESHAPE


def _traits(case: Case, node: Node, taker: Node | None, solution: int) -> dict[str, float]:
    axes, bounds = case.graph.axes, case.out_of_range
    counts_from_1 = bounds is not None and bounds.low >= 1 and bounds.high == bounds.size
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
        "size was a name": float(isinstance(node.site, ast.Name | ast.Attribute)),
        "size is of made-up data": float(makes_a_tensor and not node.scope.caller),
        "size was a literal": float(isinstance(node.site, ast.Constant)),
        "size was computed": float(isinstance(node.site, ast.BinOp)),
        "size was measured": float(not isinstance(maker(node).site, ast.Constant | ast.BinOp)),
        "size inside a sum": float(isinstance(node.scope.source.parents.get(node.site), ast.BinOp)),
        "size of a layer": float(makes_a_layer),
        "size of a new tensor": float(makes_a_tensor and not makes_a_layer),
        "size starts a count": float(_starts_a_count(node, taker)),
        "size of a slice": float(_is_a_bound(node)),
        "size of a reshape": float(_in_a_reshape(taker)),
        "size is expected": float(bool(expects)),
        "size was 1": float(node.fact == 1),
        "size becomes 1": float(solution == 1),
        "size becomes a factor of 1": float(solution == 1 and _is_a_factor(node)),
        "size changes by": math.log1p(abs(math.log(max(abs(solution), 1) / max(abs(node.fact), 1)))),
        "size is off by one": float(abs(solution - node.fact) == 1),
        "size is written elsewhere": float(isinstance(node.site, ast.Constant) and _is_written(case, node, node.fact)),
        "new size is written elsewhere": float(_is_written(case, node, solution)),
        "size feeds much": math.log1p(len(case.graph.users[maker(node)])) if assigned_name(node) else 0.0,
        "size becomes the batch": float("batch" in new_roles and old_role != "batch"),
        "size was the batch": float(old_role == "batch" and "batch" not in new_roles),
        "size changes its role": float(contradict(old_role, axes.role(solution))),
        "size keeps its role": float(old_role is not None and old_role in new_roles),
        "size fits the labels": float(case.out_of_range is not None),
        "size leaves class 0 unused": float(counts_from_1 and case.node.family is not Family.EMBEDDING),
        "size keeps 0 for padding": float(counts_from_1 and case.node.family is Family.EMBEDDING),
        "size was the width of cut samples": float(taker is not None and taker is case.reshape_across_samples),
        "size was a product": float(isinstance(getattr(node.site, "op", None), ast.Mult)),
    }


def _repeats_a_neighbour(node: Node) -> bool:
    return bool(text_of(node) in _neighbours(node) and node.fact > 1)


def _neighbours(node: Node) -> list[str]:
    """The other entries of the shape or the call that it stands in."""
    parent = node.scope.source.parents.get(node.site)
    items = getattr(parent, "elts", None) or getattr(parent, "args", None)
    others = [item for item in items if item is not node.site] if isinstance(items, list) else []
    return [node.scope.source.segment(item) for item in others]


def _starts_a_count(node: Node, taker: Node | None) -> bool:
    """People forget that a range leaves out its end, and seldom where it starts."""
    return taker is not None and taker.family is Family.COUNT and len(taker.operands) > 2 and taker.operands[1] is node


def _is_a_bound(node: Node) -> bool:
    return isinstance(node.scope.source.parents.get(node.site), ast.Slice)


def _is_a_factor(node: Node) -> bool:
    return isinstance(getattr(node.scope.source.parents.get(node.site), "op", None), ast.Mult)


def _scales_a_name(node: Node) -> bool:
    """Nobody writes `n // 1`. Another edit leaves the number out."""
    match node.scope.source.parents.get(node.site):
        case ast.BinOp(left, ast.Mult() | ast.FloorDiv(), ast.Constant() as right) if right is node.site:
            return not isinstance(left, ast.Constant)
        case ast.BinOp(ast.Constant() as left, ast.Mult(), right) if left is node.site:
            return not isinstance(right, ast.Constant)
    return False


def _is_written(case: Case, node: Node, number: int) -> bool:
    """A number that the author also wrote elsewhere in the node's cell is more likely to be meant."""
    others = (other.site for other in case.graph.written if other.scope.source is node.scope.source)
    return number > 1 and any(getattr(site, "value", None) == number for site in others if site is not node.site)


def _is_only_use(case: Case, node: Node) -> bool:
    """Whether a number that was set elsewhere is used for nothing but this."""
    carriers, uses = [maker(node)], set()
    for carrier in carriers:
        for user in case.graph.users[carrier]:
            if user.fact is carrier.fact and user.link is Link.SAME:
                carriers.append(user)
            elif user.op or not isinstance(user.fact, Opaque):  # a config object only keeps it
                uses.add(carrier.site)
    return carriers[0] is not node and isinstance(carriers[0].site, ast.Constant) and len(uses) == 1


def _shared_words(first: str, second: str) -> float:
    own, other = ({word for word in words(code) if word.isalpha()} for code in (first, second))
    return 2 * len(own & other) / (len(own) + len(other)) if own and other else 0.0


def unwritten_size(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A call that was not told a size takes it from the data at hand, and so gives another for other data."""
    if not node.call or not isinstance(node.fact, Tensor):
        return
    unset = [name for name in parameter_names(node) if name in FROM_THE_DATA and name not in named_arguments(node)]
    for name in unset:
        for size, goal, _ in _goals(case):
            if goal > 1 and size in node.fact.shape:
                code = spelling_of(case, node, goal)
                change = Change(node, with_argument(node, f"{name}={code}"))
                yield Edit("add size", f"give `{node.op}` the size to use: `{name}={code}`.", [change])


EDITS = (other_size, unwritten_size)
