"""A call gives something else than its caller takes it to: several things, or nothing."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, can_be_repeated_at
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, rewritten, text_of
from tfdebug.diagnose.walks import assigned_name, callee_name, taker_of, tensor_arguments
from tfdebug.infer.graph import Node, maker
from tfdebug.infer.symbols import Stream
from tfdebug.libraries.alternatives import GIVES_WHAT_IT_CHANGES, HAS_NO_MAIN_RESULT, SCORES_ITS_OWN_PREDICTIONS
from tfdebug.libraries.families import Formula

_ORDINALS = ("first", "second", "third")


def take_one_result(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A recurrent layer gives its state too, and `quad` an estimate of its error."""
    if not node.call or (assigned_name(node) or "").count(",") or not isinstance(node.fact, tuple):
        return
    has_a_main_one = (not node.inner or node.inner.library) and node.op not in HAS_NO_MAIN_RESULT
    for position, (ordinal, item) in enumerate(zip(_ORDINALS, node.fact, strict=False)):
        if not isinstance(item, Tensor | float) or (position and has_a_main_one):
            continue
        traits = dict(THE_KNOWN_WAY) if has_a_main_one and not _is_known_for_a_tuple(case, node) else {}
        title = f"take the {ordinal} of the things that `{callee_name(node)}` returns."
        change = Change(node, f"{text_of(node)}[{position}]")
        yield Edit("later item" if position else "first item", title, [change], traits)


def _is_known_for_a_tuple(case: Case, results: Node) -> bool:
    """Its author takes it apart, loops over it, or gives it to an op that accepts it."""
    for read in (results, *(user for user in case.graph.users[results] if maker(user) is results)):
        taker = taker_of(case.graph.parent, read)
        if taker and taker is not case.node and (taker.op or isinstance(taker.fact, Stream)) and taker.ran:
            return True
        match read.scope.source.parents.get(read.site):
            case ast.Subscript(whole) | ast.Assign([ast.Tuple()], whole) | ast.Attribute(whole) if whole is read.site:
                return True
    return False


def give_a_result(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`order = np.random.shuffle(rows)` is `None`."""
    old = getattr(node.call.func, "attr", "") if node.call and node.fact is None and assigned_name(node) else ""
    if new := GIVES_WHAT_IT_CHANGES.get(old):
        callee = node.operands[0]
        change = Change(node, rewritten(node, {callee.site: text_of(callee).removesuffix(old) + new}))
        yield Edit("give a result", f"use `{new}`, since `{old}` gives `None`.", [change], dict(THE_KNOWN_WAY))


def score_from_the_inputs(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A model's `score` is no metric: it takes the inputs and the truth, and makes the predictions itself."""
    given = tensor_arguments(node) if node is case.node and node.op == SCORES_ITS_OWN_PREDICTIONS else []
    predicted = [each for each in given if Formula.PREDICT.names(maker(each).op)]
    if len(given) != 2 or len(predicted) != 1:
        return
    truth = next(each for each in given if each not in predicted)
    for inputs in tensor_arguments(maker(predicted[0]))[:1]:
        if can_be_repeated_at(node, inputs):
            change = Change(node, rewritten(node, {given[0].site: text_of(inputs), given[1].site: text_of(truth)}))
            title = f"give `{node.op}` the inputs, `{inputs.name}`, and then the truth. It predicts by itself."
            yield Edit("score from the inputs", title, [change], dict(THE_KNOWN_WAY))


EDITS = (take_one_result, give_a_result, score_from_the_inputs)
