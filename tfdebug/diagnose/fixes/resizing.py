"""Fixes that change a number: a layer's setting, or the size of a weight or a blank. Never the size of the data."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Iterator

import numpy as np

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.fixes.edits import Edit, Proposal, named_arguments, renamed, suffixed, text_of, without_item
from tfdebug.diagnose.fixes.places import module_name, places
from tfdebug.diagnose.fixes.replay import variable
from tfdebug.diagnose.fixes.spelling import numbers_for, variables
from tfdebug.diagnose.sizes_in_code import Entry, entries
from tfdebug.diagnose.walks import (
    Case,
    Clash,
    ancestors,
    arguments,
    assigned_name,
    axis_parent,
    changes,
    creates,
    maker,
    tensor_arguments,
)
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import Size, tensors_in

_BLANKS = frozenset({"zeros", "ones", "empty", "full", "fill", "eye", "new_zeros", "new_ones"})
_RESHAPES = frozenset({"view", "reshape"})
_ENCODES = frozenset({"one_hot", "to_categorical"})
_RESIZES = frozenset({"interpolate", "resize", "Input"})
_OUTPUT_SETTINGS = frozenset(
    {"out_features", "out_channels", "units", "filters", "hidden_size", "embedding_dim", "output_dim"}
)
_LAYOUT_HINTS = frozenset({"permutation", "flatten_from", "add_axis", "reshape", "repeat", "trailing_axes"})
_RESIZABLE = (Kind.DIM_MISMATCH, Kind.INDEX_OUT_OF_RANGE, Kind.LABEL_OUT_OF_RANGE)


def change_a_size(case: Case) -> Iterator[Proposal]:
    finding = case.finding
    # Where the data only lies the wrong way round, a layer made to fit it would hide that.
    if finding.kind not in _RESIZABLE or _LAYOUT_HINTS & finding.details.keys() or finding.details.get("low", 0) < 0:
        return
    if finding.details.get("conversion") in ("move_class_axis", "one_hot", "argmax"):
        return
    if case.counts_positions and case.changed_operand:  # a sequence that grows would outgrow any table
        return
    if finding.kind is Kind.LABEL_OUT_OF_RANGE and not _are_all_classes(case):
        return
    for clash in case.clashes:
        for entry in entries(case.node, clash.size) if clash.wanted else ():
            if clash.wanted and (cost := _cost(case, clash, entry)):
                why = f"so that `{clash.operand.name}` has {clash.wanted} in place of {clash.size}."
                if "high" in finding.details:
                    why = f"so that ids up to {clash.wanted - 1} fit. Check that your data has no larger one."
                yield from _resized(case, entry, clash.wanted, cost, why)


def _are_all_classes(case: Case) -> bool:
    """A label far above the others, such as a mask's 255, is a marker, and no reason for more output units."""
    details = case.finding.details
    read = (t.values for node in case.node.inputs for t in tensors_in(node.fact) if t.is_integer)
    distinct = max((len(np.unique(values)) for values in read if values is not None), default=0)
    return bool(details.get("high", 0) < max(2 * details.get("size", 0), 2 * distinct))


def _cost(case: Case, clash: Clash, entry: Entry) -> float | None:
    call, role = entry.call, clash.operand.role
    if isinstance(call.fact, Layer) or call.op == "Input":
        setting = next((name for name, node in named_arguments(call).items() if node is entry.number), None)
        # A model that is asked for predictions is finished, and it is the data that has to fit.
        if setting in ("batch_size", "kernel_size", "pool_size") or (
            case.node.op in ("predict", "evaluate") and call.scope.recalled
        ):
            return None
        if setting in _OUTPUT_SETTINGS and role not in ("prediction", "expected"):
            return 1.8 if role == "input" and not _residual(case) else None
        if role == "input":
            return None
        four_axes = case.finding.op in ("linear", "dense") and len(case.finding.operands[0].shape or ()) > 3
        return None if four_axes else 1.0
    if call.op in _BLANKS or call.op in _ENCODES or (call.op in ("arange", "range") and role == "indices"):
        is_placeholder = role in ("input", "source") and case.finding.op not in ("concat", "assign", "add", "stack")
        # Where both are blanks they stand in for data, and nothing says which is wrong.
        other = entries(case.node, clash.wanted) if isinstance(clash.wanted, Size) else []
        if role == "input" and not _is_weight(case, clash) and any(e.call.op in _BLANKS for e in other):
            return None
        return None if is_placeholder and not _is_weight(case, clash) and call.op in _BLANKS else 1.2
    if call.op in _RESHAPES:
        return 2.2 if -1 in (number.fact for number in arguments(call) if is_size(number.fact)) else None
    if not creates(call):
        return None
    if _keeps_a_full_batch(case, clash) and isinstance(entry.number.site, ast.Name):
        return 1.1  # noise, drawn for the nominal batch size
    has_one_index = "high" in case.finding.details and len(tensor_arguments(case.node)) <= 2
    is_table = has_one_index and role == "source" and clash.operand.axes == [0] and len(clash.operand.shape or ()) == 2
    return 1.3 if role == "state" or _is_weight(case, clash) or is_table else None


def _keeps_a_full_batch(case: Case, clash: Clash) -> bool:
    return case.short_batch is not None and clash.operand is not case.short_batch and clash.operand.axes == [0]


def _is_weight(case: Case, clash: Clash) -> bool:
    is_product = case.finding.op in ("matmul", "dot", "mm", "bmm", "einsum")
    return clash.operand.role == "weight" or (is_product and clash.operand is case.finding.operands[-1])


def _residual(case: Case) -> tuple[Node, Node] | None:
    """A sum's shortcut and its branch, where the branch was computed from what the shortcut carries."""
    terms = tensor_arguments(case.node) if case.finding.op == "add" else []
    for shortcut, branch in itertools.permutations(terms if len(terms) == 2 else (), 2):
        start = maker(shortcut)
        start = maker(tensor_arguments(start)[0]) if start.op == "Identity" else start
        if start in ancestors(branch):
            return shortcut, branch
    return None


def project_the_shortcut(case: Case) -> Iterator[Proposal]:
    residual = _residual(case)
    sizes = {clash.operand.name: clash for clash in case.clashes}
    if not residual or len(case.clashes) != 2 or not (clash := sizes.get(residual[0].name)) or not clash.wanted:
        return
    shortcut, branch = maker(residual[0]), residual[1]
    if shortcut.op == "Identity":
        layer, rank = maker(shortcut.operands[0]), shortcut.fact.rank
        kind = "Linear" if clash.operand.axes == [rank - 1] else f"Conv{rank - 2}d"
        if layer.call and (edit := renamed(layer.operands[0], kind)):
            old, new = (_parameter_for(layer, size) for size in (clash.size, clash.wanted))
            text = f"{edit.text}({old}, {new}{'' if kind == 'Linear' else ', 1'})"
            text = text if old.isdigit() or new.isdigit() else f"{text_of(layer)} if {old} == {new} else {text}"
            yield Proposal("project the shortcut to the width of the branch.", [Edit(layer, text)], 1.0, "project")
    elif clash.operand.axes == [shortcut.fact.rank - 1]:
        projections = [node for node in ancestors(branch) if node.op in ("matmul", "dot", "Linear", "Dense")]
        for projection in projections[1:][-1:]:
            for place, extra in places(residual[0]) if (name := assigned_name(projection)) else ():
                if variable(place, name or "") is projection:
                    title = f"start the shortcut from `{name}`, if that is the input at the branch's width."
                    yield Proposal(title, [Edit(place, name or "")], 1.5 + extra, "project")


def _parameter_for(node: Node, size: int) -> str:
    """The constructor's one parameter that has this value, so that the edit suits its other instances too."""
    names = [name for name, value in variables(node) if is_size(value.fact) and value.fact == size]
    return names[0] if len(names) == 1 else str(int(size))


def _resized(case: Case, entry: Entry, wanted: int, cost: float, why: str) -> Iterator[Proposal]:
    chain = [node for node in entry.chain() if isinstance(node.site, ast.expr)]
    # The definition is the place to edit, unless its number also sizes something else.
    others = [other for other in _all_entries(case, entry.number.fact) if other.call.site is not entry.call.site]
    shared = {node.site for other in others for node in other.chain()}
    own = [node for node in chain if node.site not in shared]
    for steps, node in enumerate(own[::-1] + [node for node in chain if node.site in shared]):
        texts = numbers_for(case, node, wanted)
        # No one number suits every batch, or every layer that one line builds.
        varies = case.short_batch or any(n.site is node.site and n.fact != node.fact for n in case.trace.nodes)
        for rank, text in enumerate(texts[:-1] if varies else texts):
            title = f"change `{node.name}` to `{text}`, {why}"
            yield Proposal(title, [Edit(node, text)], cost + 0.02 * steps + 0.1 * rank, f"size {id(entry.call.site)}")


def _all_entries(case: Case, size: Size) -> Iterator[Entry]:
    for call in case.trace.nodes[size.node.id if size.node else 0 :]:
        if call.call and isinstance(call.fact, Tensor | Layer) and not call.inner:
            yield from (Entry(call, number) for number in arguments(call) if number.fact is size)


def keep_the_batch(case: Case) -> Iterator[Proposal]:
    """`x.view(-1, n)` with the wrong `n` fails, or spreads the samples over other rows."""
    for call in (node for node in case.ancestors[:80] if node.op in _RESHAPES):
        sources, numbers = tensor_arguments(call), [node for node in arguments(call) if is_size(node.fact)]
        if len(sources) != 1 or len(numbers) != 2 or sources[0].fact.rank < 3 or None in sources[0].fact.shape:
            continue
        batch, *sample = sources[0].fact.shape
        first, width = numbers
        if first.fact not in (-1, batch) or width.fact in (-1, math.prod(sample)):
            continue
        text = " * ".join(map(str, sample))
        layers = [node for node in case.trace.nodes if isinstance(node.fact, Layer) and node.call]
        readers = [named_arguments(layer).get("in_features") for layer in layers]
        edits = {
            maker(node).site: Edit(maker(node), text) for node in (width, *readers) if node and node.fact == width.fact
        }
        if call is case.node or len(edits) > 1:
            title = f"change `{width.name}` to `{text}`, the size of one sample"
            yield Proposal(
                title + (", in the layer too." if len(edits) > 1 else "."), list(edits.values()), 0.9, "batch"
            )


def fit_a_reshape(case: Case) -> Iterator[Proposal]:
    """The dense layer that feeds a reshape, or one number of the shape asked for."""
    if case.finding.kind is not Kind.SIZE_MISMATCH or len(case.finding.operands) != 2:
        return
    given, asked = ([size for size in operand.shape or () if size is not None] for operand in case.finding.operands)
    batch = given[:1] if len(given) > 1 and given[0] in asked[:1] else []
    sample, wanted = given[len(batch) :], asked[len(batch) :]
    if None in (case.finding.operands[1].shape or ())[:1] and None not in (case.finding.operands[0].shape or ()):
        sample = sample[1:]
    if len(sample) == 1 and isinstance(sample[0], Size):
        for entry in (entry for entry in entries(case.node, sample[0]) if isinstance(entry.call.fact, Layer)):
            yield from _resized(case, entry, math.prod(wanted), 1.1, "so that the layer fills the shape after it.")
    for position, size in enumerate(wanted):
        others = math.prod(wanted[:position] + wanted[position + 1 :])
        quotient = math.prod(sample) // others if others and not math.prod(sample) % others else 0
        is_an_axis = quotient > 1 and any(quotient == axis and axis not in wanted for axis in sample)
        is_the_width = (
            quotient > 1
            and position == len(wanted) - 1
            and len(sample) > 1
            and sample[:-1] == wanted[: len(sample) - 1]
        )
        if isinstance(size, Size) and size not in sample and (is_an_axis or is_the_width):
            why = "if the tensor's own size is the right one."
            number = next((axis for axis in sample if axis == quotient), quotient)
            for entry in entries(case.node, size):
                if entry.call is case.node or isinstance(entry.call.fact, Layer):
                    yield from _resized(case, entry, number, 1.4, why)


def follow_the_batch(case: Case) -> Iterator[Proposal]:
    """A fixed number of samples in a reshape, or of rows in an index, where the tensor has another number."""
    details = case.finding.details
    if (
        case.finding.kind is Kind.SIZE_MISMATCH
        and case.node.op in _RESHAPES
        and (sources := tensor_arguments(case.node))
    ):
        shape, numbers = sources[0].fact.shape, [node for node in arguments(case.node) if is_size(node.fact)]
        if len(numbers) > 1 and shape and shape[0] and numbers[0].fact not in (-1, 1, shape[0]):
            rest = math.prod(number.fact for number in numbers[1:])
            if None not in shape and (rest < 0 or rest == math.prod(shape[1:])):
                text = suffixed(sources[0], ".shape[0]") if rest < 0 else "-1"
                title = f"change `{numbers[0].name}` to `{text}`, so that any number of samples fits."
                yield Proposal(title, [Edit(numbers[0], text)], 1.0, "batch")
    for call in (node for node in case.ancestors[:60] if node.op in ("range", "arange") and "high" in details):
        numbers = [node for node in arguments(call) if is_size(node.fact)]
        is_fixed = len(numbers) == 1 and isinstance(maker(numbers[0]).site, ast.Constant)
        wanted = next((clash.size for clash in case.clashes), None)
        if is_fixed and wanted and numbers[0].fact == details["high"] + 1 and case.finding.op != "embedding":
            for text in numbers_for(case, numbers[0], wanted)[:-1]:
                title = f"change `{numbers[0].name}` to `{text}`, so that there is one index for each row."
                yield Proposal(title, [Edit(numbers[0], text)], 0.9, "batch")


def widen_a_crop(case: Case) -> Iterator[Proposal]:
    """Two sizes that began as one come apart where halving rounds down. A slightly larger start does not round."""
    chains = [changes(clash.size) for clash in case.clashes] if case.finding.kind is Kind.DIM_MISMATCH else []
    roots = {id(chain[0]): chain[0] for chain in chains if len(chain) > 2 and sum(c[0] is chain[0] for c in chains) > 1}
    ends = [(root, _end_of(case, root)) for root in roots.values()]
    for multiple in (2, 4, 8, 16, 32) if ends and all(end for _, end in ends) else ():
        grown = [(root, end, -root % multiple) for root, end in ends if end and root % multiple]
        edits = {end.site: Edit(end, str(int(end.fact + more))) for _, end, more in grown}
        sizes = " and ".join(f"{root} to {root + more}" for root, _, more in grown)
        if edits:
            yield Proposal(f"make the size divisible by {multiple}: {sizes}.", list(edits.values()), 1.0, "widen")


def _end_of(case: Case, size: Size) -> Node | None:
    """The number that says where a slice ends, or what size an image is resized to."""
    birth = size.node
    if birth and isinstance(birth.site, ast.Subscript):
        stops = [maker(node) for node in arguments(birth) if is_size(node.fact) and node.fact > 0]
        return next((stop for stop in reversed(stops) if any(stop.fact is parent for parent in size.parents[:1])), None)
    found = (entry for clash in case.clashes for entry in entries(case.node, size, clash.size))
    resized = (entry for entry in found if entry.call.op in _RESIZES)
    return next((maker(entry.number) for entry in resized), None)


def resize_for_the_model(case: Case) -> Iterator[Proposal]:
    """Images are resized to one size, and the other operand was computed from another."""
    for clash in (clash for clash in case.clashes if isinstance(clash.wanted, Size)):
        resizes = [
            e
            for size in clash.size.lineage(30)[1:]
            for e in entries(case.node, size, clash.size)
            if e.call.op in ("resize", "interpolate")
        ]
        sides = {int(size) for size in clash.wanted.lineage(30) if size > 1}  # type: ignore[union-attr]
        for side in sorted(sides) if resizes else ():
            numbers = (maker(n) for entry in resizes for n in arguments(entry.call) if n.fact == entry.number.fact)
            edits = {number.site: Edit(number, str(side)) for number in numbers}
            title = f"resize to {side}, the size that the other operand was made for."
            yield Proposal(title, list(edits.values()), 0.95, "size")


def drop_the_sample_count(case: Case) -> Iterator[Proposal]:
    """`keras.Input` takes the shape of one sample."""
    given = case.finding.operands[0].shape if case.finding.operands else None
    for call in (node for node in case.ancestors if node.op == "Input" or isinstance(node.fact, Layer)):
        settings = named_arguments(call)
        shape = settings.get("shape") or settings.get("input_shape")
        if not shape or not isinstance(shape.fact, tuple | list) or len(shape.fact) != len(given or ()):
            continue
        if given and tuple(shape.fact[1:]) == tuple(given[1:]) and case.finding.kind is Kind.RANK_MISMATCH:
            edit = Edit(shape, suffixed(shape, "[1:]"))
            if isinstance(shape.site, ast.Tuple | ast.List):
                rest = without_item(shape, shape.site.elts[0]).text
                edit = Edit(shape, rest.rstrip(",) ") + ",)" if len(shape.fact) == 2 and rest[0] == "(" else rest)
            yield Proposal("give the shape of one sample, without the number of samples.", [edit], 0.5, "input")


def scale_with_the_data(case: Case) -> Iterator[Proposal]:
    """A resize to the other operand's size, where up-sampling has come out a little short."""
    operands = case.finding.operands
    nodes = [case.expression(operand) for operand in operands[:2]]
    apart = case.finding.kind is Kind.DIM_MISMATCH and len(case.clashes) >= 2 and case.finding.op in ("concat", "add")
    if not apart or not all(node and isinstance(node.site, ast.Name) for node in nodes):
        return
    resampled = (len(changes(clash.size)) > 2 and axis_parent(clash.size) is not None for clash in case.clashes)
    slight = all(clash.wanted and abs(clash.size - clash.wanted) <= 1 for clash in case.clashes)
    if not any(resampled) or not slight or min(axis for operand in operands[:2] for axis in operand.axes or [0]) < 2:
        return
    small, large = sorted(filter(None, nodes), key=lambda node: sum(size or 0 for size in node.fact.shape[2:]))
    if small.fact.framework == "torch" and (functional := module_name(small, "torch.nn.functional")):
        title = f"resize `{small.name}` to `{large.name}`, if inputs of any size should work."
        for place, extra in places(small):
            text = f"{functional}.interpolate({text_of(place)}, size={large.name}.shape[2:])"
            yield Proposal(title, [Edit(place, text)], 1.5 + extra, "interpolate")


PROPOSERS = (
    change_a_size,
    project_the_shortcut,
    keep_the_batch,
    fit_a_reshape,
    follow_the_batch,
    widen_a_crop,
    resize_for_the_model,
    drop_the_sample_count,
    scale_with_the_data,
)
