"""Fixes for a tensor that should have been boiled down first."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial

from tfdebug.core.facts import Layer, Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.fixes import places as spell
from tfdebug.diagnose.fixes.edits import Proposal, suffixed
from tfdebug.diagnose.fixes.layout import wrapped
from tfdebug.diagnose.fixes.places import operands_with_tensors
from tfdebug.diagnose.walks import Case, ancestors


def compare_classes(case: Case) -> Iterator[Proposal]:
    """Scores or one-hot rows compared with class ids."""
    operands = list(operands_with_tensors(case)) if case.node.op in ("eq", "ne", "equal", "not_equal") else []
    for (operand, node), (_, other) in itertools.permutations(operands, 2):
        if node.fact.rank == 2 and node.fact.shape[:1] == other.fact.shape and node.fact.shape[1] != 1:
            title = f"compare the class that `{operand.name}` rates highest."
            yield from wrapped(node, partial(spell.class_ids, axis=1), title, 0.8, "argmax", nearest=True)


def take_the_last_step(case: Case) -> Iterator[Proposal]:
    """One label for a sequence, against a recurrent layer's output for every step."""
    roles = {operand.role: operand.shape or () for operand in case.finding.operands}
    if len(roles.get("prediction", ())) != 3 or not 0 < len(roles.get("target", ())) < 3:
        return
    if case.finding.details.get("conversion") == "move_class_axis":
        return
    for node in (node for node in case.ancestors[:120] if isinstance(node.fact, Tensor) and node.fact.rank == 3):
        layers = (source.fact for source in ancestors(node)[:8] if isinstance(source.fact, Layer))
        if any(layer.config.get("batch_first") and "hidden_size" in layer.config for layer in layers):
            title = "take the last time step, if each sequence has one label."
            yield from wrapped(node, partial(suffixed, suffix="[:, -1]"), title, 1.0, "last", nearest=True)


def flatten_to_join(case: Case) -> Iterator[Proposal]:
    """Images or feature maps beside a table with one row for each."""
    is_sideways = case.finding.op in ("concat", "hstack") and case.finding.details.get("axis") != 0
    operands = list(operands_with_tensors(case)) if is_sideways and case.finding.kind is Kind.RANK_MISMATCH else []
    for (operand, node), (_, other) in itertools.permutations(operands, 2):
        if node.fact.rank > other.fact.rank == 2 and node.fact.shape[0] == other.fact.shape[0]:
            title = f"flatten each sample of `{operand.name}` into one row."
            yield from wrapped(node, partial(spell.flattened, first=1), title, 1.35, "flatten")


PROPOSERS = (compare_classes, take_the_last_step, flatten_to_join)
