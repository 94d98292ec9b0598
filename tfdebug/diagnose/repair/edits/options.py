"""A call has a wrong option, lacks one, or is given its arguments in the wrong way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.core.violations import LossMisfit, SeparateArguments, WrongActivation, WrongDtype
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import default_of, is_optional, named_arguments, parameter_names
from tfdebug.diagnose.repair.edits.arguments import drop_argument, is_asked_for, name_of, set_argument
from tfdebug.diagnose.repair.scope import Names, means_the_same, variable
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    rewritten,
    text_of,
)
from tfdebug.diagnose.walks import ancestors, arguments, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.symbols import Symbol
from tfdebug.libraries import alternatives
from tfdebug.libraries.families import Family, draws_at_random

_QUOTES = "'\""


def another_option(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    given = named_arguments(node)
    config = node.fact.config if isinstance(node.fact, Layer) else {}
    for name in dict.fromkeys([*parameter_names(node), *given]):
        written = given.get(name)
        if name in alternatives.SWITCHES:
            is_on = (written.fact if written else config.get(name, default_of(node, name))) is True
            can_be_dropped = is_on and written and default_of(node, name) is not True
            change = (can_be_dropped and drop_argument(node, name)) or set_argument(node, name, str(not is_on))
            keeps = name in alternatives.KEEPS_THE_AXIS
            traits = {
                "keeps the axis": float(keeps),
                "of a statistic": float(keeps and node.family is Family.STATISTIC),
            }
            if name == alternatives.READS_RAW_SCORES and case.finding.kind is Kind.ACTIVATION_MISMATCH:
                traits |= THE_KNOWN_WAY if not is_on and _wants_an_activation(case) else {"asked for": 1.0}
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
                    "asked for": float(is_asked_for(case, value.strip(_QUOTES))),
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
    if not isinstance(node.fact, Tensor | Layer) or node is case.node:
        return
    for name, given in named_arguments(node).items():
        is_a_keyword = isinstance(node.scope.source.parents.get(given.site), ast.keyword)
        is_a_number = is_a_keyword and isinstance(given.fact, int | tuple) and name not in alternatives.AXIS_PARAMETERS
        is_a_choice = isinstance(node.fact, Tensor) and isinstance(given.fact, str | Symbol)
        is_an_option = (is_a_number or is_a_choice) and name not in alternatives.SWITCHES
        if is_an_option and is_optional(node, name) and (change := drop_argument(node, name)):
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


def _wants_an_activation(case: Case) -> bool:
    misfit = case.finding.violated(LossMisfit)
    return bool(misfit and isinstance(misfit.cause, WrongActivation) and misfit.cause.wanted)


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


EDITS = (another_option, without_a_keyword, size_for_a_factor, pass_one_list)
