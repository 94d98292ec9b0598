"""Says which edits do the same thing: they give the failing op the same numbers, wherever they are made."""

from __future__ import annotations

from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.preprocessing import skipped_steps
from tfdebug.diagnose.repair.text import Edit, tight
from tfdebug.diagnose.walks import measure_of, taker_of, tensor_arguments
from tfdebug.infer.graph import maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import shapes_in, tensors_in
from tfdebug.libraries.families import Family, draws_at_random

REPEAT_A_STEP = ("repeat a step", "filter both")

_KINDS_BY_MEANS = {
    "reshapes": "flatten, flatten samples, merge leading, merge heads, unflatten, shape back, like another, "
    "remove reshape, free size, add axis, drop axis, add axes, two more axes",
    "reorders": "transpose, reorder, other order, remove reorder",
    "indexes": "one index for two, index on other axis, index on last axis, swap indices",
    "encodes": "class ids, one-hot, remove encoding",
    "converts": "cast, remove cast, other type",
    "resizes": "other size, other number, pass a size, other entry of a shape, shape of a sample, "
    "shape without samples, one more size, remove term, one size, count the classes",
    "shortens a loop": "shorter loop",
    "leaves out a step": "remove step",
    "swaps": "swap operands, swap targets",
    "renumbers": "renumber",
    "aligns columns": "same columns",
    "averages": "one number",
    "takes the last step": "take one",
    "takes the first": "take the first",
    "takes a column": "take a column, positive class",
    "drops the alpha": "without alpha",
    "decides": "threshold",
    "adds a layer": "add layer, call a layer",
}
_MEANS = {kind: means for means, kinds in _KINDS_BY_MEANS.items() for kind in kinds.split(", ")}
_MEASURES_AGAIN = ("other axis", "other entry of a shape", "other number")
_CHANGES_AN_OP = ("remove layout", "remove a copy", "sibling", "other axis", "add axis argument", "drop option")
_CHANGES_ONLY_AN_AXIS = ("other axis", "add axis argument", "remove layout")
_OF_SHAPE_ALONE = ("reshapes", "reorders", "resizes")
_USES_OTHER_DATA = ("other variable", "other entry", "other mask", "swap operands", "swap targets", "swap factors")


def is_beside_the_point(case: Case, edit: Edit) -> bool:
    """No change of shape mends a dtype, and no size makes raw data like the transformed."""
    if resizes(edit) and skipped_steps(case):
        return True
    if case.finding.kind is Kind.DEVICE_MISMATCH:  # to leave out `.cuda()` would pass, but the author wants the GPU
        return edit.kind not in ("cast", "other variable")
    is_a_loss_misfed = case.node.family is Family.LOSS and case.finding.kind is Kind.ACTIVATION_MISMATCH
    # A softmax over another axis may be meant, so the rule lets it pass. As an edit it would only hide the slip.
    if edit.kind == "other axis" and is_a_loss_misfed:
        return True
    is_of_shape = (
        edit.kind in ("swap sizes", "shape gains a 1", "other nesting") or _MEANS.get(edit.kind) in _OF_SHAPE_ALONE
    )
    return is_of_shape and case.finding.kind is Kind.DTYPE_MISMATCH


def moves_only_axes(edit: Edit) -> bool:
    return _MEANS.get(edit.kind) in ("reshapes", "reorders", "indexes") or edit.kind in _CHANGES_ONLY_AN_AXIS


def resizes(edit: Edit) -> bool:
    return _MEANS.get(edit.kind) == "resizes"


def effect_of(case: Case, edit: Edit, outcome: Outcome) -> object:
    only_adds_or_drops_ones = _moves_only_axes_of_size_1(case, edit, outcome)
    if case.node.family.joins and (only_adds_or_drops_ones or edit.means == (case.node.site, "siblings")):
        return "joins", bool(outcome.later), *shapes_in(outcome.now(case.node))
    if _turns_a_product_of_a_vector(case, edit, outcome):
        return "turns", bool(outcome.later), *shapes_in(outcome.now(case.node))
    if only_adds_or_drops_ones:
        return "size 1", bool(outcome.later), _without_ones(outcome.now(case.node)), _lined_up(case, outcome)
    means = _means_of_a_measure(case, edit) or edit.means or _MEANS.get(edit.kind) or _means_of_a_layout(case, edit)
    if not means and _follows_its_tensor(edit):  # under whatever name that has there
        means = edit.kind, maker(edit.node).site
    if not means:
        return edit
    facts = [outcome.now(source) for source in case.node.inputs]
    tensors = [
        (tensor.shape, tensor.dtype if means == "converts" else None) for fact in facts for tensor in tensors_in(fact)
    ]
    layers = [fact.config for fact in facts if isinstance(fact, Layer) and means == "resizes"]
    drawn = frozenset(node.site for node in outcome.facts if means == "resizes" and draws_at_random(node.op))
    return means, bool(outcome.later), *tensors, repr(layers), drawn, *shapes_in(outcome.now(case.node))


def _turns_a_product_of_a_vector(case: Case, edit: Edit, outcome: Outcome) -> bool:
    """`A.T @ v` is `v @ A`."""
    is_at_the_op = edit.node is case.node or edit.node in tensor_arguments(case.node)
    is_a_vector = case.node.family is Family.PRODUCT and getattr(outcome.now(case.node), "rank", 0) == 1
    return is_a_vector and (_MEANS.get(edit.kind) == "reorders" or (is_at_the_op and edit.kind == "swap factors"))


def _follows_its_tensor(edit: Edit) -> bool:
    is_one_change = len(edit.changes) == 1 and isinstance(edit.node.fact, Tensor)
    return is_one_change and edit.changes[0].text.startswith((f"{tight(edit.node)}.", f"{tight(edit.node)}["))


def _means_of_a_measure(case: Case, edit: Edit) -> str | None:
    """To measure another axis or another tensor, as in `x.shape[1]` or `len(y)`, is to write another size."""
    if edit.kind in _MEASURES_AGAIN:
        measure = edit.node if edit.kind == "other number" else case.graph.parent.get(edit.node)
    else:
        measure = measure_of(case.graph.parent, edit.node)
    if not measure or not is_size(measure.fact):
        return None
    taker = taker_of(case.graph.parent, measure)
    return "reshapes" if taker and taker.family is Family.RESHAPE else "resizes"


def _means_of_a_layout(case: Case, edit: Edit) -> str | None:
    """Whatever is done to a `flatten` or a `squeeze`, the numbers stay in their order."""
    op = edit.node if edit.node.op else taker_of(case.graph.parent, edit.node)
    is_of_a_layout = op is not None and op.family.lays_out and op.family is not Family.REORDER
    return "reshapes" if is_of_a_layout and edit.kind in _CHANGES_AN_OP else None


def _moves_only_axes_of_size_1(case: Case, edit: Edit, outcome: Outcome) -> bool:
    facts = outcome.facts
    changed = [(node.fact, facts[node]) for node in facts if node in case.distance and node is not case.node]
    if edit.kind in _USES_OTHER_DATA or all(shapes_in(old) == shapes_in(new) for old, new in changed):
        return False
    return all(_without_ones(old) == _without_ones(new) for old, new in changed)


def _lined_up(case: Case, outcome: Outcome) -> object:
    """Which axes each operand runs along. A row is not a column, and in a broadcast two axes may be of one size."""
    result = outcome.now(case.node)
    tensors = [tensor for operand in tensor_arguments(case.node) for tensor in tensors_in(outcome.now(operand))]
    if not case.node.family.broadcasts or not isinstance(result, Tensor):
        return tuple(tuple(axis for axis, size in enumerate(tensor.shape) if size != 1) for tensor in tensors)
    axes = [axis for axis in range(-result.rank, 0) if result.shape[axis] != 1]
    return tuple(tuple(-axis <= tensor.rank and tensor.shape[axis] != 1 for axis in axes) for tensor in tensors)


def _without_ones(fact: Fact) -> tuple[object, ...]:
    return tuple(tuple(size for size in tensor.shape if size != 1) for tensor in tensors_in(fact))
