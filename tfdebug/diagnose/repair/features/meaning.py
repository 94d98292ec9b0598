"""Whether the ops that an edit reaches still make sense: by their axes' roles, their broadcasts and their reshapes."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Sequence

from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.lints.pairs import stretched_axis
from tfdebug.diagnose.repair.features.terms import MOST_OPS_READ, Features, elements
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import Edit
from tfdebug.infer.axes import arguments_of, contradict, paired_sizes, roles_read
from tfdebug.infer.graph import Node
from tfdebug.libraries.families import Family


def of_the_meaning(case: Case, edit: Edit, outcome: Outcome) -> Features:
    edited = {change.node for change in edit.changes}
    ops = [case.node, *(node for node in outcome.facts if node.op and node is not case.node)][:MOST_OPS_READ]
    agreements: set[ast.AST] = set()
    conflicts = outer = stretches = mixes = recounts = 0
    for node in ops:
        if node in edited and node.family is Family.ARITHMETIC and edit.kind == "product":
            continue
        was = arguments_of(node, [source.fact for source in node.inputs])
        now = arguments_of(node, [outcome.now(source) for source in node.inputs])
        had_run = node.ran and node is not case.node
        result = outcome.now(node)
        conflicts += _conflicts(case, node, now, result) - (had_run and _conflicts(case, node, was, node.fact))
        if not node.ran and node is not case.node:
            sizes = paired_sizes(node.family, now)
            agreements |= {node.site for a, b in sizes if a and a == b > 1}
        if node.family.broadcasts:
            outer += _is_outer(now, result) - (had_run and _is_outer(was, node.fact))
            stretches += _stretches_by_accident(now) - (had_run and _stretches_by_accident(was))
        if node.family is Family.RESHAPE:
            recounts += _recounts(now, result) - (had_run and _recounts(was, node.fact))
            mixes += _scrambles(now, result) - (had_run and _scrambles(was, node.fact))
    return {
        "agrees with its neighbours": math.log1p(len(agreements)),
        "goes against a role": math.copysign(min(abs(conflicts), 2), conflicts),
        "pairs all with all": max(-1, min(outer, 1)),
        "broadcasts by accident": max(-1, min(stretches, 1)),
        "changes the number of samples": max(-1, min(recounts, 1)),
        "scrambles": max(-1, min(mixes, 1)),
    }


def _conflicts(case: Case, node: Node, args: Sequence[Fact], result: Fact) -> int:
    role = case.graph.axes.role
    read = sum(contradict(role(size), wanted) for size, wanted in roles_read(node, args, UNSEEN))
    paired = sum(a == b != 1 and contradict(role(a), role(b)) for a, b in paired_sizes(node.family, args))
    return min(read + paired, 2)


def _is_outer(args: Sequence[Fact], result: Fact) -> bool:
    """Whether a broadcast's result is larger than each of its operands."""
    sizes = [elements(arg) for arg in args if isinstance(arg, Tensor)]
    return isinstance(result, Tensor) and bool(sizes) and elements(result) > max(sizes)


def _stretches_by_accident(args: Sequence[Fact]) -> bool:
    return stretched_axis([arg for arg in args if isinstance(arg, Tensor)]) is not None


def _recounts(args: Sequence[Fact], result: Fact) -> bool:
    """Whether a reshape leaves its result without the first size of its input."""
    source = next((arg for arg in args if isinstance(arg, Tensor)), None)
    if not source or not isinstance(result, Tensor) or source.rank < 2 or result.rank < 2:
        return False
    return source.shape[0] not in (result.shape[0], 1, None)


def _scrambles(args: Sequence[Fact], result: Fact) -> bool:
    """Whether a reshape does more than split axes and merge neighbours."""
    source = next((arg for arg in args if isinstance(arg, Tensor)), None)
    if not source or not isinstance(result, Tensor):
        return False
    before, after = ([size for size in tensor.shape if size and size != 1] for tensor in (source, result))
    takes_the_first_last = len(before) > 1 < len(after) and before[0] is after[-1] and before[0] != before[-1]
    if takes_the_first_last or (before != after and sorted(before) == sorted(after)):
        return True
    cuts = sorted({math.prod(sizes[:count]) for sizes in (before, after) for count in range(1, len(sizes))})
    return any(larger % smaller for smaller, larger in itertools.pairwise(cuts))
