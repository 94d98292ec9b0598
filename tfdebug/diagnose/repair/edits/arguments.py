"""A call has the wrong axis or option, lacks one, or is to a sibling of the op that was meant."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence

from tfdebug.core.facts import UNSEEN, Fact, Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import LossMisfit, SeparateArguments, WrongActivation, WrongDtype
from tfdebug.core.ways_out import Converted
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import default_of, named_arguments, parameter_names, parameters_of
from tfdebug.diagnose.repair.scope import Names, means_the_same, variable
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    rewritten,
    text_of,
    tight,
    with_argument,
    without_item,
)
from tfdebug.diagnose.walks import ancestors, arguments, assigned_name, callee_name, family_of_layer, tensor_arguments
from tfdebug.infer import semantics
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Method, Symbol
from tfdebug.libraries import alternatives, registry
from tfdebug.libraries.families import Family, draws_at_random, family_of, takes_one_number

MOST_AXES_OF_A_LAYER = 4
MOST_AXES_REORDERED_FREELY = 4

_QUOTES = "'\""
_OTHER_OPERATOR = {ast.Mult: "@", ast.MatMult: "*"}


def set_argument(call: Node, name: str, value: str) -> Change:
    given = named_arguments(call).get(name)
    return Change(given, value) if given else Change(call, with_argument(call, f"{name}={value}"))


def _drop(call: Node, name: str) -> Change | None:
    assert call.call
    given = named_arguments(call)[name].site
    keyword = next((keyword for keyword in call.call.keywords if keyword.arg == name), None)
    is_the_last = call.call.args[-1:] == [given]
    return Change(call, without_item(call, keyword or given)) if keyword or is_the_last else None


def name_of(call: Node) -> str:
    return f"`{callee_name(call).rpartition('.')[2]}`"


def another_axis(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not node.call or _names_columns(node):
        return
    given = named_arguments(node)
    ranks = [tensor.rank for operand in node.operands for tensor in tensors_in(operand.fact)]
    count = max(ranks, default=MOST_AXES_OF_A_LAYER) + (node.family in (Family.STACK, Family.ADD_AXIS))
    for name in dict.fromkeys([*parameter_names(node), *given]):
        if name not in alternatives.AXIS_PARAMETERS or node.family is Family.REORDER:
            continue
        written = given.get(name)
        if written and isinstance(written.site, ast.Tuple | ast.List):
            yield from _one_of_several_axes(node, written, count)
        if node.family in (Family.REDUCE, Family.STATISTIC) and count > 2:
            yield from _several_axes(node, name, count, bool(written))
        if written and not is_size(written.fact):
            continue
        present = written.fact if written else default_of(node, name)
        for axis in range(count):
            if is_size(present) and present % count == axis and -count <= present < count:
                continue
            code = "-1" if axis == count - 1 > 1 else str(axis)
            title = f"apply {name_of(node)} along axis {code}" + (f", not {written.fact}." if written else ".")
            if is_size(node.fact) and not node.family.reduces:
                title = f"measure axis {code}" + (f", not {written.fact}." if written else ".")
            traits = _axis_traits(case, node, axis, count)
            if written and assigned_name(maker(written)):  # it is best changed where it is set
                written = maker(written)
            change = Change(written, code) if written else set_argument(node, name, code)
            yield Edit("other axis" if written else "add axis argument", title, [change], traits, means=_joining(node))
        if written and (dropped := _drop(node, name)):
            what = "to all axes at once" if node.family.reduces else "along its default axis"
            yield Edit("drop option", f"apply {name_of(node)} {what}.", [dropped], means=_joining(node))


def _names_columns(call: Node) -> bool:
    """As a table's `drop` does. The other axis does not have those names."""
    labels = [label for table in tensor_arguments(call) for label in table.fact.labels or ()]
    return any(isinstance(argument.fact, str) and argument.fact in labels for argument in arguments(call))


def _joining(call: Node) -> object:
    """Joins of the same tensors that give the same shape give the same numbers."""
    return (call.site, "siblings") if call.family.joins or family_of_layer(call.fact).joins else None


def _axis_traits(case: Case, call: Node, axis: int, count: int) -> dict[str, float]:
    """People average over samples, and pick or normalise along the last axis. Like calls use like axes."""
    source = [maker(operand) for operand in tensor_arguments(call)[:1]]
    is_alike = False
    for other in case.graph.written:
        is_sibling = other.family is call.family and other.site is not call.site and other.call
        if is_sibling and source and source == [maker(operand) for operand in tensor_arguments(other)[:1]]:
            axes = [arg.fact for name, arg in named_arguments(other).items() if name in alternatives.AXIS_PARAMETERS]
            is_alike |= any(is_size(written) and written % count == axis for written in axes)
    shape = source[0].fact.shape if source and isinstance(source[0].fact, Tensor) else ()
    is_over_samples = axis < len(shape) and case.graph.axes.role(shape[axis]) == "batch" and call.family.reduces
    return {
        "over the samples": is_over_samples,
        "over the first axis in a function": call.family.reduces and axis == 0 and call.scope.caller is not None,
        "usual axis": axis == 0 if call.family is Family.STATISTIC else axis in (1, count - 1),
        "like its siblings": is_alike,
        "at a join": call.family.joins,
    }


def _several_axes(call: Node, name: str, count: int, is_written: bool) -> Iterator[Edit]:
    """The height and the width, all but the samples, all but the features or the channels, or those within blocks."""
    usual = [(count - 2, count - 1), (1, 2), tuple(range(1, count)), tuple(range(count - 1))]
    for axes in dict.fromkeys([*usual, *([(0, 2, 3), (1, 3)] if count == 4 else [])]):
        change = set_argument(call, name, str(axes))
        yield Edit(
            "several axes", f"apply {name_of(call)} along the axes {axes}.", [change], {"replaces one": is_written}
        )


def _one_of_several_axes(call: Node, axes: Node, count: int) -> Iterator[Edit]:
    for item in axes.operands:
        for axis in range(count) if item.fact is None or is_size(item.fact) else ():
            title = f"give {name_of(call)} axis {axis}, not {item.fact}."
            yield Edit("other axis", title, [Change(item, str(axis))])
        if call.inner:
            yield Edit("other axis", f"give {name_of(call)} `None`, not {item.fact}.", [Change(item, "None")])


def another_order(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    sources = tensor_arguments(node)
    if node.family is not Family.REORDER or not sources or not sources[0].fact.rank:
        return
    rank = sources[0].fact.rank
    axes = [argument for argument in arguments(node) if is_size(argument.fact)]
    if len(axes) > 2 and abs(len(axes) - rank) == 1:
        yield from _order_for_the_rank(node, axes, rank)
    written = tuple(argument.fact % rank for argument in axes)
    for order in _other_orders(written, rank):
        is_whole = len(order) == rank
        traits = {
            "keeps first axis": order[0] == 0 if is_whole else 0 not in order,
            "moves one axis": is_whole and any(_is_sorted([a for a in order if a != axis]) for axis in order),
        }
        changes = [Change(axis, str(new)) for axis, new in zip(axes, order, strict=True)]
        yield Edit("other order", f"give {name_of(node)} the axes {order}.", changes, dict(traits))


def _order_for_the_rank(call: Node, axes: Sequence[Node], rank: int) -> Iterator[Edit]:
    """The order was written for a batch and is given one sample, or the reverse."""
    written = [axis.fact for axis in axes]
    order = [0, *(axis + 1 for axis in written)] if len(axes) < rank else [axis - 1 for axis in written[1:]]
    old = ", ".join(map(text_of, axes))
    if sorted(order) == list(range(rank)) and text_of(call).count(old) == 1:
        code = text_of(call).replace(old, ", ".join(map(str, order)))
        yield Edit("order for the rank", f"give {name_of(call)} the axes {tuple(order)}.", [Change(call, code)])


def _other_orders(written: tuple[int, ...], rank: int) -> Iterator[tuple[int, ...]]:
    if len(written) == 2 < rank:
        yield from (pair for pair in itertools.combinations(range(rank), 2) if set(pair) != set(written))
    elif len(written) == rank <= MOST_AXES_REORDERED_FREELY:
        yield from (order for order in itertools.permutations(range(rank)) if not _is_sorted(order))
    elif len(written) == rank:
        for first, second in itertools.combinations(written, 2):
            yield tuple({first: second, second: first}.get(axis, axis) for axis in written)


def _is_sorted(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


def another_option(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    given = named_arguments(node)
    config = node.fact.config if isinstance(node.fact, Layer) else {}
    for name in dict.fromkeys([*parameter_names(node), *given]):
        written = given.get(name)
        if name in alternatives.SWITCHES:
            is_on = (written.fact if written else config.get(name, default_of(node, name))) is True
            can_be_dropped = is_on and written and default_of(node, name) is not True
            change = (can_be_dropped and _drop(node, name)) or set_argument(node, name, str(not is_on))
            keeps = name in alternatives.KEEPS_THE_AXIS
            traits = {
                "keeps the axis": float(keeps),
                "of a statistic": float(keeps and node.family is Family.STATISTIC),
            }
            if name == alternatives.READS_RAW_SCORES and not is_on and _wants_an_activation(case):
                traits |= THE_KNOWN_WAY
            traits[f"kind: set {name} to {not is_on}"] = 1.0
            title = f"give {name_of(node)} `{name}={not is_on}`."
            means = "reorders" if name in alternatives.TRANSPOSES else None
            yield Edit("drop option" if is_on and written else "switch on", title, [change], traits, means=means)
        is_shared = name in alternatives.CHOICES and name != "activation"  # a head's is not the hidden layers'
        usual = _as_its_siblings_have_it(case, node, name) if is_shared else []
        if is_shared and not written and _is_at_hand(node, name):
            usual.insert(0, name)
        for value in dict.fromkeys([*usual, *alternatives.CHOICES.get(name, ())]):
            if isinstance(config.get(name), str) and value.isdigit():
                continue
            if (name == "activation") == (case.finding.kind is Kind.ACTIVATION_MISMATCH):
                if written and text_of(written).startswith("'"):
                    value = value.replace('"', "'")
                kind = "other option" if written else "add option"
                traits = {
                    "pads": float("padding" in name),
                    "option is its siblings'": float(value in usual),
                    "option is not its siblings'": float(bool(usual) and value not in usual),
                    "asked for": float(_is_asked_for(case, value.strip(_QUOTES))),
                }
                traits[f"kind: set {name} to {value.strip(_QUOTES)}"] = 1.0
                if name == "activation" and traits["asked for"]:
                    traits |= THE_KNOWN_WAY
                title, change = f"give {name_of(node)} `{name}={value}`.", set_argument(node, name, value)
                yield Edit(kind, title, [change], traits, means=(node.site, name))
    wrong = case.finding.violated(WrongDtype)
    takes_a_dtype = "dtype" in given or ("dtype" in parameter_names(node) and not tensor_arguments(node))
    if wrong and wrong.wanted and takes_a_dtype and isinstance(node.fact, Tensor):
        if draws_at_random(node.op) and node.fact.is_float != ("float" in wrong.wanted):
            return  # a draw of whole numbers takes no float type, nor the reverse
        if "float" not in wrong.wanted and _lists_fractions(node):
            return
        owner, dot, _ = text_of(given["dtype"]).rpartition(".") if "dtype" in given else ("", "", "")
        if code := f"{owner}.{wrong.wanted}" if dot else names.spelling(node).dtype(wrong.wanted):
            yield Edit(
                "other type",
                f"make `{node.name}` {wrong.wanted}.",
                [set_argument(node, "dtype", code)],
                {"asked for": 1},
            )


def _lists_fractions(call: Node) -> bool:
    numbers = [given.fact for given in arguments(call)] if call.family is Family.FROM_DATA else []
    return any(isinstance(number, float) and not number.is_integer() for number in numbers)


def _is_at_hand(call: Node, option: str) -> bool:
    """A block that is told its `stride` passes that on, and not a number."""
    return call.scope.caller is not None and option in call.scope.names and variable(call, option) is not None


def _as_its_siblings_have_it(case: Case, call: Node, option: str) -> list[str]:
    """The values that other calls of the same function or class give an option."""
    others = (other for other in case.graph.calls if other.site is not call.site)
    given = [named_arguments(other).get(option) for other in others if other.operands[0].name == call.operands[0].name]
    return [text_of(value) for value in given if value and isinstance(value.site, ast.Constant)]


def without_a_keyword(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only an option, and not at the op that fails, where leaving it out would just stop the check."""
    if not isinstance(node.fact, Tensor) or node is case.node:
        return
    for name, given in named_arguments(node).items():
        is_an_option = isinstance(given.fact, str | bool | Symbol) and name not in alternatives.SWITCHES
        if is_an_option and name in parameter_names(node) and (change := _drop(node, name)):
            traits = {f"kind: drop {name}": 1.0}
            yield Edit("drop keyword", f"leave out `{name}={given.name}`.", [change], traits, means=(node.site, name))


def size_for_a_factor(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    keywords = node.call.keywords if node.call and isinstance(node.fact, Tensor) else []
    for keyword in keywords:
        for other in tensor_arguments(case.node) if keyword.arg == alternatives.RESIZES_BY else ():
            if isinstance(other.site, ast.Name) and node not in ancestors(other) and means_the_same(node, other):
                code = rewritten(node, {keyword: f"{alternatives.RESIZES_TO}={other.name}.shape[2:]"})
                title = f"resize `{node.name}` to the size of `{other.name}`."
                yield Edit("size for a factor", title, [Change(node, code)], dict(THE_KNOWN_WAY))


def _is_asked_for(case: Case, name: str) -> bool:
    """Whether the rule that rejected the op named this as what would fit."""
    misfit = case.finding.violated(LossMisfit)
    cause = misfit.cause if misfit else case.finding.violation
    wanted = [misfit and misfit.fitting_loss, getattr(cause, "wanted", None)]
    return any(isinstance(word, str) and _letters(word) == _letters(name) for word in wanted)


def _wants_an_activation(case: Case) -> bool:
    misfit = case.finding.violated(LossMisfit)
    return bool(misfit and isinstance(misfit.cause, WrongActivation) and misfit.cause.wanted)


def _letters(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("loss")


def sibling_op(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    site = node.site
    if isinstance(site, ast.Constant) and isinstance(site.value, str):
        quote = text_of(node)[-1]
        for name in alternatives.siblings(site.value):
            yield _sibling(case, node, name, Change(node, f"{quote}{name}{quote}"))
    elif isinstance(site, ast.BinOp) and type(site.op) in _OTHER_OPERATOR:
        operator = _OTHER_OPERATOR[type(site.op)]
        have_axes = all(isinstance(operand.fact, Tensor) and operand.fact.rank for operand in node.operands)
        if node.op and (have_axes or operator == "*"):
            code = f"{tight(node.operands[0])} {operator} {tight(node.operands[1])}"
            yield Edit("product" if operator == "@" else "sibling", f"use `{operator}`.", [Change(node, code)])
    elif node.call and not _stacks_ragged_samples(node):
        yield from _renamed(case, node, names)
    elif isinstance(site, ast.Attribute):
        is_called = getattr(node.scope.source.parents.get(site), "func", None) is site
        for name in () if is_called else alternatives.siblings(site.attr):
            yield _sibling(case, node, name, Change(node, text_of(node).removesuffix(site.attr) + name))


def _stacks_ragged_samples(call: Node) -> bool:
    """Batches are of one length but for the last. Samples of any length need padding, and not another join."""
    shapes = {tensor.shape for operand in call.operands for tensor in tensors_in(operand.fact)}
    is_a_callback = call.scope.caller is not None and (call.scope.caller.library or not call.scope.returns_to_caller)
    is_written_out = any(isinstance(given.site, ast.List | ast.Tuple) for given in call.operands)
    axes = [given.fact for name, given in named_arguments(call).items() if name in alternatives.AXIS_PARAMETERS]
    may_be_samples = call.family is Family.STACK and not is_written_out and not any(axes)
    return may_be_samples and len(shapes) > (1 if is_a_callback else 2)


def _renamed(case: Case, call: Node, names: Names) -> Iterator[Edit]:
    callee = call.operands[0]
    old = getattr(callee.site, "attr", getattr(callee.site, "id", ""))
    if old in alternatives.APPLIED_AGAIN and not _was_fitted(case, callee):
        return  # this is what fits it
    if case.out_of_range and takes_one_number(call.op):
        return  # it would be the same number
    has_written_pieces = any(isinstance(operand.site, ast.List) for operand in call.operands)
    for name in alternatives.siblings(old):
        if call.family.joins and family_of(name) is Family.FROM_DATA:
            continue  # it takes any list, an empty one too
        if call.family is Family.FROM_DATA and family_of(name).joins and not has_written_pieces:
            continue  # samples of any length need padding
        if isinstance(callee.site, ast.Attribute) and callee.operands:
            code: str | None = text_of(callee).removesuffix(old) + name
            sibling = _method(callee.operands[0], name)
        else:
            code = name if name in call.scope.globals else names.reach_beside(call, old, name)
            sibling = names.fact(call, code or "")
        if not code or sibling is UNSEEN or (isinstance(sibling, Method) and not semantics.callee_op(sibling)):
            continue
        text = rewritten(call, {callee.site: code})
        taken = parameters_of(sibling)
        for parameter, given in named_arguments(call).items():
            is_an_axis = parameter in alternatives.AXIS_PARAMETERS and not isinstance(given.fact, Tensor)
            if is_an_axis and alternatives.AXIS_PARAMETERS.isdisjoint(taken):
                keyword = call.scope.source.parents[given.site]
                bare = without_item(call, keyword if isinstance(keyword, ast.keyword) else given.site)
                text = code + bare.removeprefix(text_of(callee))
        yield _sibling(case, call, name, Change(call, text))


def _method(owner: Node, name: str) -> Fact:
    """Classes that share their rows may each lack some of them."""
    cls = registry.resolve(owner.fact.kind) if isinstance(owner.fact, Layer) else None
    if cls is not None and name not in dir(cls):
        return UNSEEN
    return semantics.apply(ast.Attribute(ast.Name(owner.name), name), [owner.fact])


def _was_fitted(case: Case, method: Node) -> bool:
    owner = text_of(method).rpartition(".")[0]
    earlier = (call for call in case.graph.calls if call.id < method.id)
    fits = [call for call in earlier if call.family is Family.SAMPLES and text_of(call).startswith(f"{owner}.fit")]
    return bool(fits) or any(step.family is Family.SAMPLES for step in ancestors(method))


def _sibling(case: Case, node: Node, name: str, change: Change) -> Edit:
    old = (
        node.fact
        if isinstance(node.fact, str)
        else (callee_name(node) if node.call else text_of(node)).rpartition(".")[2]
    )
    family = family_of(name)
    kind = {Family.LOSS: "other loss", Family.JOIN: "other join", Family.STACK: "other join", Family.PRODUCT: "product"}
    traits = {"asked for": float(_is_asked_for(case, name)), f"kind: use {alternatives.SYNONYMS.get(name, name)}": 1.0}
    means: object = (node.site, "siblings") if family.joins or family is Family.PRODUCT else None
    wants_a_conversion = any(isinstance(way, Converted) for way in case.finding.ways_out)
    converts_by_itself = node is case.node and family is node.family and wants_a_conversion  # `reshape` for `view`
    if converts_by_itself or (family in (Family.FROM_DATA, Family.CAST) and case.finding.kind is Kind.DTYPE_MISMATCH):
        means = "converts"
    revalue = None if family.keeps_values or family is Family.LOSS else lambda _: None  # the values are others now
    return Edit(
        kind.get(family, "sibling"), f"use `{name}`, not `{old}`.", [change], traits, revalue=revalue, means=means
    )


def pass_one_list(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if (
        node is case.node
        and node.call
        and (case.finding.violated(SeparateArguments) or case.finding.kind is Kind.BAD_ARGUMENT)
    ):
        items = [item for item in node.operands[1 : 1 + len(node.call.args)] if isinstance(item.fact, Tensor | list)]
        if len(items) > 1:
            text = rewritten(node, {items[0].site: f"[{text_of(items[0])}", items[-1].site: f"{text_of(items[-1])}]"})
            yield Edit("one list", "pass them in one list.", [Change(node, text)])


EDITS = (another_axis, another_order, another_option, without_a_keyword, size_for_a_factor, sibling_op, pass_one_list)
