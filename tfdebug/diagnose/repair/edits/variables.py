"""The wrong variable is used, or the wrong entry of an object or a dict."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterator
from functools import partial

from tfdebug.core.bindings import assigned
from tfdebug.core.facts import Fact, Layer, Tensor
from tfdebug.core.sources import contains
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.steps import MEANS_OF_A_STEP
from tfdebug.diagnose.repair.scope import Names, is_left_over, lookups_at, variables, words
from tfdebug.diagnose.repair.text import Change, Edit, is_value, text_of, would_assign_to_itself
from tfdebug.diagnose.walks import (
    ancestors,
    arguments,
    assigned_name,
    callee_name,
    is_made_just_before,
    measure_of,
    taker_of,
    tensor_arguments,
)
from tfdebug.infer.graph import Link, Node, Scope, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import tensors_in
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries.alternatives import SYMBOLIC
from tfdebug.libraries.families import Family

MOST_OTHER_VARIABLES = 8
MOST_OTHER_NUMBERS = 3

_HOLD_DATA = (Tensor, Layer, list, Repeated)
_FITS = {"fit", "train", "update", "step", "lstsq", "polyfit"}
_JUDGES = {"evaluate", "predict", "score", "test"}
_HELD_OUT = {"test", "val", "valid", "validation"}


def other_variable(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if isinstance(node.site, ast.Name) and is_value(node) and isinstance(node.fact, _HOLD_DATA):
        reads_a_global = node.scope.caller is not None and node.site.id not in node.scope.names
        others = variables(node, with_global_data=reads_a_global)
        if node.scope.caller and not reads_a_global:
            own = node.scope.passing_names | {name: values for name, values in node.scope.names.items() if values}
            others = [(name, value) for name, value in others if name in own or node.scope.enclosing]
        others = [(name, value) for name, value in others if not would_assign_to_itself(node, name)]
        yield from _replacements(case, node, "other variable", others)


def other_number(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Where a size cannot be solved for, the function's other parameters and the settings of a like name are tried."""
    if (
        not is_size(node.fact)
        or not is_value(node)
        or not isinstance(node.site, ast.Name | ast.Attribute | ast.Subscript)
    ):
        return
    own = text_of(node)
    if isinstance(node.site, ast.Name):
        is_local = node.scope.caller is not None and own in node.scope.names
        others = [
            (name, value)
            for name, value in variables(node)
            if (is_local and name in node.scope.names) or _share_a_word(own, name)
        ]
    else:
        others = _entries_beside(case, node)
    others = [(name, value) for name, value in others if is_size(value.fact) and value.fact != node.fact]
    for name, value in sorted(others, key=lambda pair: -_likeness(own, pair[0]))[:MOST_OTHER_NUMBERS]:
        traits = partial(_traits_of_a_number, case, node, name, value)
        yield Edit("other number", f"use `{name}`, not `{own}`.", [Change(node, name)], costly_traits=traits)


def _share_a_word(first: str, second: str) -> bool:
    return not set(words(first)).isdisjoint(words(second))


def _traits_of_a_number(case: Case, node: Node, name: str, value: Node) -> dict[str, float]:
    labels = case.out_of_range if case.node.family is Family.LOSS else None
    return {
        "alike in name": _likeness(text_of(node), name),
        "never used": float(not _is_read(case, value)),
        "counts more classes than there are": float(labels is not None and value.fact > labels.high + 1),
    }


def _entries_beside(case: Case, node: Node) -> list[tuple[str, Node]]:
    if text_of(node) not in case.graph.lookups or not node.operands:
        return []
    owner = text_of(node.operands[0])
    return [(text, read) for text, read in lookups_at(case, node) if text_of(read.operands[0]) == owner]


def other_entry(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """As `self.conv2` for `self.conv1`, or `biases["out"]` for `biases["hidden"]`."""
    if isinstance(node.fact, Tensor | Layer) and is_value(node) and text_of(node) in case.graph.lookups:
        others = _entries_beside(case, node)
        yield from _replacements(case, node, "other entry", others)
        yield from _unread_entries(node, {text for text, _ in others})


def layer_never_called(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A model makes `self.conv2`, and calls `self.conv1` twice."""
    if not isinstance(node.fact, Layer) or not isinstance(node.site, ast.Attribute) or not is_value(node):
        return
    made = maker(node)
    if assigned_name(made) != text_of(node) or not _is_read_twice(node):
        return
    for other in case.graph.written:
        name = assigned_name(other) if other.scope is made.scope and isinstance(other.fact, Layer) else None
        if name and name.startswith(f"{text_of(node.operands[0])}.") and not _reads(node, name):
            traits = {"never used": 1.0, "same kind": float(_same_kind(node.fact, other.fact))}
            rebinds = dict.fromkeys(case.graph.runs[node.site], other)
            yield Edit("other entry", f"use `{name}`, not `{node.name}`.", [Change(node, name, "")], traits, rebinds)


def _is_read_twice(node: Node) -> bool:
    return _reads(node, text_of(node)) > 1


def _reads(node: Node, text: str) -> int:
    """How often the class or function around a node reads an attribute, also in what has not run."""
    source = node.scope.source
    sites = (site for site in ast.walk(source.top_statement(node.site)) if isinstance(site, ast.Attribute))
    return sum(isinstance(site.ctx, ast.Load) and source.segment(site) == text for site in sites)


def _unread_entries(node: Node, read: set[str]) -> Iterator[Edit]:
    owner, key = node.operands[0], node.operands[-1]
    for name in list(owner.fact)[:MOST_OTHER_VARIABLES] if isinstance(owner.fact, dict) and key is not owner else ():
        quoted = text_of(key).replace(str(key.fact), str(name))
        if f"{text_of(owner)}[{quoted}]" not in read and isinstance(name, str) and name.isidentifier():
            title = f"take {quoted} from `{owner.name}`, not {text_of(key)}."
            yield Edit("other entry", title, [Change(key, quoted)], {"never used": 1.0})


def _replacements(case: Case, node: Node, kind: str, others: list[tuple[str, Node]]) -> Iterator[Edit]:
    """`others` have the nearest first. Those are tried, and those that are most like the one that is there."""
    own = text_of(node)
    there = {own, *map(text_of, _neighbours(case, node))}
    others = [(name, value) for name, value in others if name not in there]
    others = [pair for pair in others if _could_help(case, node.fact, pair[1].fact) or _is_its_turn(node, pair[1])]
    is_an_owner = isinstance(node.scope.source.parents.get(node.site), ast.Attribute)
    # No rule says that a loss has no items, or a scaler no coefficients.
    if isinstance(node.fact, Layer) and (is_an_owner or _is_looped_over(case, node)):
        others = [(name, value) for name, value in others if _same_kind(node.fact, value.fact)]
    alike = sorted(others, key=lambda pair: -_likeness(own, pair[0]) - _same_kind(node.fact, pair[1].fact) / 4)
    half = MOST_OTHER_VARIABLES // 2
    for name, value in dict([*alike[:half], *others[:half]]).items():
        traits = partial(_traits, case, node, name, value)
        title, means = f"use `{name}`, not `{own}`.", _as_a_step(node, value)
        yield Edit(kind, title, [Change(node, name)], means=means, slip=(own, name), costly_traits=traits)


def _is_its_turn(whole: Node, value: Node) -> bool:
    """Whether the value is the part of it that a loop around it has reached."""
    source = whole.scope.source
    loops = [loop for outer in source.ancestors(whole.site) for loop in getattr(outer, "generators", [outer])]
    is_a_target = any(
        contains(loop.target, value.site)
        for loop in loops
        if isinstance(loop, ast.For | ast.comprehension) and not contains(loop.iter, whole.site)
    )
    return is_a_target and maker(whole) in ancestors(value)


def _as_a_step(node: Node, value: Node) -> str | None:
    """To use `ids` for `scores`, after `ids = scores.argmax(1)`, is the same as to take that step again."""
    step = maker(value)
    is_one_step_on = [maker(source) for source in tensor_arguments(step)] == [maker(node)]
    return MEANS_OF_A_STEP.get(step.family) if is_one_step_on else None


def _neighbours(case: Case, node: Node) -> list[Node]:
    """The other arguments of its op. Only a product, or the fit of an autoencoder, takes one tensor twice."""
    taker = taker_of(case.graph.parent, node)
    if not taker or taker.family is Family.PRODUCT or (taker.op == "fit" and getattr(node.fact, "rank", 0) > 1):
        return []
    if measure_of(case.graph.parent, node) or isinstance(node.scope.source.parents.get(node.site), ast.keyword):
        return []  # as in `x.reshape(len(x), -1)` and `split(x, y, stratify=y)`
    return list(arguments(taker))


def _is_looped_over(case: Case, node: Node) -> bool:
    """Itself, or through a call such as `enumerate`."""
    taker = case.graph.parent.get(node)
    sites = [node.site, *([taker.site] if taker and node in taker.operands[1:] else [])]
    return any(getattr(node.scope.source.parents.get(site), "iter", None) is site for site in sites)


def _could_help(case: Case, old: Fact, new: Fact) -> bool:
    """Where values are at fault, a tensor of the same shape and type may."""
    if _is_symbolic(old) != _is_symbolic(new):
        return False
    is_alike = type(old) is type(new) or (_is_a_sequence(old) and _is_a_sequence(new))
    return is_alike and (old != new or case.out_of_range is not None)


def _is_symbolic(fact: Fact) -> bool:
    return isinstance(fact, Tensor) and fact.framework == SYMBOLIC


def _is_a_sequence(fact: Fact) -> bool:
    """Names and numbers come in lists and in vectors alike."""
    if isinstance(fact, Tensor):
        return fact.rank == 1
    return isinstance(fact, list | Repeated) and not any(tensors_in(fact))


def _traits(case: Case, node: Node, name: str, value: Node) -> dict[str, float]:
    own, partners = text_of(node), _partners(case, node)
    new_words, old_words = set(words(name)) - set(words(own)), set(words(own)) - set(words(name))
    result_words = _result_words(node)
    is_global = isinstance(node.site, ast.Name) and own not in node.scope.names
    gain = _suits_the_step(case, node, new_words) - _suits_the_step(case, node, old_words)
    is_its_source = value in ancestors(node)
    other_operands = _other_operands(case, node)
    is_derived = maker(node) in ancestors(value) and _dtype(value) == _dtype(node)
    return {
        "alike in name": _likeness(own, name),
        "goes with its partner": float(any(new_words & set(words(other)) for other in partners if other != name)),
        "leaves its partner": float(any(old_words & set(words(other)) for other in partners)),
        "goes with its result": float(bool(new_words & result_words)) - float(bool(old_words & result_words)),
        "suits the step": gain if new_words & {"train", *_HELD_OUT} else min(gain, 0.0),
        "is its partner": float(name in partners),
        "is what it describes": float(name in _described_by(case, node)),
        "is the other operand": float(any(maker(other) is maker(value) for other in other_operands)),
        "never used": float(not _is_read(case, value)),
        "never used in its function": float(node.scope.caller is not None and not _is_mentioned(node.scope, name)),
        "made just before": float(is_made_just_before(node, value)),
        "made just before and never used": float(is_made_just_before(node, value) and not _is_read(case, value)),
        "it was made just before": float(is_made_just_before(node, maker(node))),
        "is in its statement": float(not isinstance(node.site, ast.Name) and name in _entries_of_its_statement(node)),
        "led to its partner": float(any(value in ancestors(other) for other in other_operands)),
        "is this turn's part of it": float(_is_its_turn(node, value)),
        "made from it": float(is_derived),
        "is a summary of it": float(is_derived and maker(value).family.reduces),
        "it was made from": float(is_its_source),
        "goes round a model": float(is_its_source and _passes_a_model(value, node)),
        "it is left over from a loop": float(node.link is Link.SAME and is_left_over(node, node.inputs[0])),
        "is of another sort": float(type(node.fact) is not type(value.fact)),
        "is the function's own": float(node.scope.caller is not None and name in node.scope.names and is_global),
        "made later": float(maker(value).id > maker(node).id),
        "made in the same cell": float(value.scope.source is node.scope.source),
        "leaves it unused": float(len(case.graph.users[node.inputs[0]]) == 1 if node.link is Link.SAME else 0),
        "same kind": float(_same_kind(node.fact, value.fact)),
        "another type of number": float(_dtype(value) != _dtype(node) and None not in (_dtype(value), _dtype(node))),
    }


def _passes_a_model(source: Node, result: Node) -> bool:
    is_made_without = source in ancestors(result, through=lambda step: not step.family.is_learnt)
    return not is_made_without and not isinstance(source.fact, Layer)


def _described_by(case: Case, node: Node) -> list[str]:
    """The data of the op to which it gives only a size or an option."""
    measure = measure_of(case.graph.parent, node)
    taker = taker_of(case.graph.parent, measure or node)
    is_an_option = isinstance(node.scope.source.parents.get(node.site), ast.keyword)
    return [text_of(given) for given in tensor_arguments(taker)] if taker and (measure or is_an_option) else []


def _result_words(node: Node) -> set[str]:
    return {word for name in assigned(node.scope.source.statement(node.site)) for word in words(name)}


def _likeness(first: str, second: str) -> float:
    """The share of their words that is the same, or else of their letters."""
    own, other = words(first), words(second)
    shared = len(set(own) & set(other))
    if shared or min(len(own), len(other)) > 1 or "_" in first + second:
        return shared * 2 / (len(own) + len(other) or 1)
    return difflib.SequenceMatcher(None, first.lower(), second.lower()).ratio() / 2


def _partners(case: Case, node: Node) -> set[str]:
    """The other variables of its statement."""
    statement = node.scope.source.statement(node.site)
    value = getattr(statement, "value", None) or getattr(statement, "iter", statement)
    return {site.id for site in ast.walk(value) if isinstance(site, ast.Name) and site is not node.site}


def _entries_of_its_statement(node: Node) -> set[str]:
    source = node.scope.source
    sites = ast.walk(source.statement(node.site))
    return {source.segment(site) for site in sites if isinstance(site, ast.Attribute | ast.Subscript)}


def _suits_the_step(case: Case, node: Node, its_words: set[str]) -> float:
    """A model is fitted on the training data, and judged on the rest, unless the result's name says which is meant."""
    if _result_words(node) & {"train", *_HELD_OUT}:
        return 0.0
    taker = taker_of(case.graph.parent, node)
    step = set(words(callee_name(taker).rpartition(".")[2])) if taker and taker.call else set()
    keywords = [outer.arg or "" for outer in node.scope.source.ancestors(node.site) if isinstance(outer, ast.keyword)]
    if keywords and not _HELD_OUT.isdisjoint(words(keywords[0])):  # as `validation_data`
        step = _JUDGES
    is_for_training = float("train" in its_words) - float(bool(its_words & _HELD_OUT))
    return is_for_training * (float(bool(step & _FITS)) - float(bool(step & _JUDGES)))


def _dtype(node: Node) -> object:
    return getattr(node.fact, "dtype", None)


def _is_read(case: Case, value: Node) -> bool:
    return any(isinstance(user.site, ast.Name) for user in case.graph.users[value])


def _is_mentioned(scope: Scope, name: str) -> bool:
    """Whether the function reads it anywhere, also in what has not run."""
    reads = (site for site in ast.walk(scope.owner) if isinstance(getattr(site, "ctx", None), ast.Load))
    return any(scope.source.segment(site) == name for site in reads)


def _other_operands(case: Case, node: Node) -> list[Node]:
    """Those of the failing op that do not come from the node."""
    return [operand for operand in tensor_arguments(case.node) if node not in ancestors(operand)]


def _same_kind(first: Fact, second: Fact) -> bool:
    if not isinstance(first, Tensor) or not isinstance(second, Tensor):
        return type(first) is type(second) and getattr(first, "kind", None) == getattr(second, "kind", None)
    return bool((first.rank, first.dtype, first.shape[1:]) == (second.rank, second.dtype, second.shape[1:]))


EDITS = (other_variable, other_number, other_entry, layer_never_called)
