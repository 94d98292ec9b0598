"""A step is missing from a value's way: a cast, an encoding, a shift of its labels or a batching."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import LossMisfit, WrongDtype
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, spelling_of, variables, words
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    in_place_of,
    is_value,
    moved,
    text_of,
    tight,
)
from tfdebug.diagnose.walks import (
    arguments,
    assigned_name,
    is_in_a_loop,
    measure_of,
    taker_of,
    tensor_arguments,
)
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.libraries.alternatives import MISSING_STEPS
from tfdebug.libraries.families import Family, Formula, draws_at_random
from tfdebug.libraries.spelling import spelling_for

FARTHEST_WRAP = 14
"""In ops from the failure."""

NOT_OF_SHAPE = (Kind.DTYPE_MISMATCH, Kind.DEVICE_MISMATCH, Kind.ACTIVATION_MISMATCH, Kind.LABEL_OUT_OF_RANGE)

Option = tuple[str, str, str | None]
"""A kind of edit, its title, and its code."""


def can_wrap(case: Case, node: Node) -> bool:
    if not isinstance(node.fact, Tensor) or not is_value(node) or node is case.node or node not in case.distance:
        return False
    around = node.scope.source.parents.get(node.site)
    if node.site in (_written_into(around), getattr(around, "func", None)):
        return False
    parent = case.graph.parent.get(node)
    if getattr(parent and parent.site, "attr", None) in ("shape", "size", "dtype") or measure_of(
        case.graph.parent, node
    ):
        return False
    return case.distance[node] <= FARTHEST_WRAP and spelling_for(node.fact.framework) is not None


def _written_into(site: ast.AST | None) -> ast.expr | None:
    """The tensor that this syntax stores into. Wrapped, it would be a copy."""
    match site:
        case ast.Subscript(tensor, _, ast.Store()) | ast.Attribute(tensor, _, ast.Store()) | ast.keyword("out", tensor):
            return tensor
    return None


def edits_of(node: Node, options: Iterator[Option]) -> Iterator[Edit]:
    for kind, title, code in options:
        if code:
            yield Edit(kind, title.replace("{x}", f"`{node.name}`"), [Change(node, code)])


def encode(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not can_wrap(case, node) or node.fact.is_float or case.finding.kind in NOT_OF_SHAPE:
        return
    if node.fact.dtype is None and (node.fact.rank > 2 or node.family.is_learnt):
        return
    misfit = case.finding.violated(LossMisfit)
    widths = [operand.shape[-1] for operand in case.operands if operand.shape and len(operand.shape) > 1]
    labels = [tensor.fact.values for tensor in tensor_arguments(case.node) if tensor.fact.is_integer]
    low, high = next(((ids.min(), ids.max()) for ids in labels if ids is not None and ids.size), (0, 0))
    for classes in dict.fromkeys(widths):
        if not classes or classes == 1 or (misfit and classes != misfit.classes):
            continue
        title, ids = f"turn the class ids in `{node.name}` into one-hot rows", None
        if (low, high) == (1, classes):
            title, ids = f"{title}, counted from 0", f"({tight(node)} - 1)"
        elif low < 0 or high >= classes:
            continue
        if code := names.spelling(node, ids).one_hot(spelling_of(case, node, classes)):
            yield Edit("one-hot", f"{title}.", [Change(node, code)], {"asked for": _takes_ids_from_scores(case)})


def _takes_ids_from_scores(case: Case) -> bool:
    """As the gradient of a softmax does, written by hand. The rule's advice then asks for one-hot rows."""
    tensors = sorted((node.fact for node in tensor_arguments(case.node)), key=lambda tensor: tensor.rank)
    if not Formula.SUBTRACT.names(case.node.op) or [tensor.rank for tensor in tensors] != [1, 2]:
        return False
    ids, scores = tensors
    return bool(ids.is_integer and scores.is_float and ids.shape[0] == scores.shape[0])


def convert(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not can_wrap(case, node):
        return
    spelling, wrong = names.spelling(node), case.finding.violated(WrongDtype)
    if case.finding.kind is Kind.DTYPE_MISMATCH:
        wanted = wrong.wanted if wrong else None
        for dtype in dict.fromkeys([wanted, *(operand.dtype for operand in case.operands)]):
            if dtype and dtype != node.fact.dtype and (code := spelling.cast(dtype)):
                traits = {"asked for": dtype == wanted, "truncates": node.fact.is_float and "float" not in dtype}
                traits["holds whole numbers"] = traits["truncates"] and holds_whole_numbers(node.fact)
                yield Edit("cast", f"convert `{node.name}` to {dtype}.", [Change(node, code)], dict(traits))
    if case.finding.kind is Kind.DEVICE_MISMATCH and node in arguments(case.node):
        for other in tensor_arguments(case.node):
            if other.fact.device != node.fact.device and (code := spelling.beside(text_of(other))):
                traits = {"asked for": float("cpu" in (node.fact.device or "cpu"))}
                yield Edit("cast", f"move `{node.name}` to the device of `{other.name}`.", [Change(node, code)], traits)


def holds_whole_numbers(tensor: Tensor) -> bool:
    """As a column of labels does that was cut from a table of floats."""
    values = tensor.values
    return values is not None and values.dtype.kind == "f" and bool((values == values.round()).all())


def renumber(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only where that makes the labels fill their range exactly. Anything else would hide wrong ones."""
    bounds = case.out_of_range
    if not bounds or not can_wrap(case, node):
        return
    if not node.fact.is_integer and (node.fact.dtype is not None or node.fact.shape[1:] not in ((), (1,))):
        return
    if node.op and node.family is Family.OTHER and not (tensor_arguments(node) or draws_at_random(node.op)):
        return  # a blank tensor gets its labels later
    low, high, classes = bounds.low, bounds.high, bounds.size or 2
    spelling, span = names.spelling(node), f"it runs from {low:g} to {high:g}"
    if 0 < abs(low) < classes == high - low + 1:
        code = in_place_of(node, f"{spelling.x} {'-' if low > 0 else '+'} {abs(low):g}")
        match node.site:
            case ast.BinOp(op=ast.Add(), right=ast.Constant(added)) if added == low:
                code = moved(node.operands[0], node)
        title = f"count the classes in `{node.name}` from 0: {span}."
        traits = {"seen in one batch only": float(is_in_a_loop(case.node))}
        yield Edit("renumber", title, [Change(node, code)], traits, revalue=lambda values: values - int(low))
    values = [tensor.fact.values for tensor in tensor_arguments(case.node) if tensor.fact.values is not None]
    if low == 0 and high == 255 and classes == 2 and any(((v == 0) | (v == high)).all() for v in values):
        title = f"turn the 255 in `{node.name}` into 1: it holds only 0 and 255."
        code = in_place_of(node, f"{spelling.x} // 255")
        yield Edit("renumber", title, [Change(node, code)], revalue=lambda values: values // 255)


def start_without_rows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if isinstance(node.fact, Tensor) and node.fact.shape == (0,) and node.call and not tensor_arguments(node):
        for shape in dict.fromkeys(operand.shape for operand in case.operands if operand.shape):
            sizes = [spelling_of(case, node, size) for size in shape[1:] if size]
            if sizes and (code := names.spelling(node).no_rows(sizes)):
                title = "start with no rows, but with the columns of those to come."
                yield Edit("no rows", title, [Change(node, code)], dict(THE_KNOWN_WAY))


def nest_a_list(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """One sample was given as `[6.5]`, where a table of samples belongs."""
    taker = taker_of(case.graph.parent, node)
    if not isinstance(node.fact, list) or not is_value(node):
        return
    holds_numbers = bool(node.fact) and all(isinstance(item, int | float) for item in node.fact)
    is_data = taker is not None and node in taker.operands and taker.family in (Family.FROM_DATA, Family.SAMPLES)
    is_written = isinstance(node.site, ast.List) and (is_data or assigned_name(node))
    if holds_numbers and (is_written or node in case.node.operands):
        yield Edit("nest a list", f"make `{node.name}` a table of one row.", [Change(node, f"[{text_of(node)}]")])


def lacks_a_step(case: Case) -> bool:
    kinds = {node.fact.kind for node in case.distance if isinstance(node.fact, Layer)}
    called = {node.site.attr for node in case.distance if isinstance(node.site, ast.Attribute)}
    return any(kind in kinds and not any(step in name for name in called) for kind, (step, _) in MISSING_STEPS.items())


def add_step(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A dataset that was never batched. It is done at the end of the chain that makes it."""
    if not isinstance(node.fact, Layer) or node.fact.kind not in MISSING_STEPS or not assigned_name(node):
        return
    method, usual = MISSING_STEPS[node.fact.kind]
    chain = [other for other in case.distance if other.op and getattr(other.fact, "kind", None) == node.fact.kind]
    if lacks_a_step(case) and not any(other.id > node.id for other in chain):
        settings = (name for name, value in variables(node) if is_size(value.fact) and method in words(name))
        step = f".{method}({next(settings, usual)})"
        yield Edit("add step", f"add `{step}`.", [Change(node, tight(node) + step)], dict(THE_KNOWN_WAY))


EDITS = (
    add_step,
    convert,
    renumber,
    encode,
    start_without_rows,
    nest_a_list,
)
