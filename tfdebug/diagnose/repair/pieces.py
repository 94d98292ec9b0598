"""Works out the unseen pieces of a join from its result, so that another join can be tried on them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from tfdebug.core.errors import ShapeError
from tfdebug.core.facts import UNSEEN, Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.infer import python_semantics as python
from tfdebug.infer.graph import Node
from tfdebug.infer.symbols import Repeated


def infer_pieces(case: Case) -> None:
    """They are taken to be alike, and only where just one shape gives the result that was seen."""
    for join in case.distance:
        if not (join.family.joins and join.call and join.predicted is UNSEEN and isinstance(join.fact, Tensor)):
            continue
        pieces = join.operands[1] if len(join.operands) > 1 else None
        count = python.length(pieces.fact) if pieces and isinstance(pieces.fact, list | Repeated) else None
        if not pieces or not isinstance(count, int) or count < 2 or python.item(pieces.fact, 0) is not UNSEEN:
            continue
        results = {piece.shape: (piece, _joined(join, piece, count)) for piece in _candidates(join.fact, count)}
        fitting = [pair for pair in results.values() if getattr(pair[1], "shape", None) == join.fact.shape]
        if len(fitting) == 1:
            pieces.fact, join.predicted = Repeated(fitting[0][0], count), fitting[0][1]


def _candidates(whole: Tensor, count: int) -> Iterator[Tensor]:
    for axis, size in enumerate(whole.shape):
        before, after = whole.shape[:axis], whole.shape[axis + 1 :]
        if size == count:
            yield whole.result((*before, *after))
        elif size and size % count == 0:
            yield whole.result((*before, size // count, *after))


def _joined(join: Node, piece: Tensor, count: int) -> Fact:
    facts = [source.fact for source in join.inputs]
    with contextlib.suppress(ShapeError):
        return join.compute([facts[0], Repeated(piece, count), *facts[2:]])
    return UNSEEN
