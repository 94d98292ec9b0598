"""What the matmul widget shows: two tensors in one of the ways that they can be multiplied."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Finding
from tfdebug.render.document import one_line
from tfdebug.rules.arguments import followed_by
from tfdebug.rules.arrays.matmul import matmul
from tfdebug.rules.dialects import Dialect
from tfdebug.widgets.common.drawing import attempt

NAME_LIMIT = 20
_RANKS = {"mm": (2, 2), "bmm": (3, 3), "mv": (2, 1)}


class Arrangement(NamedTuple):
    swapped: bool = False
    first_transposed: bool = False
    second_transposed: bool = False


# The fewest changes first.
ARRANGEMENTS = sorted((Arrangement(*flags) for flags in product((False, True), repeat=3)), key=sum)


@dataclass(frozen=True)
class Product:
    first: Tensor
    second: Tensor
    arrangement: Arrangement = ARRANGEMENTS[0]
    dialect: Dialect = Dialect.NUMPY
    op: str = "matmul"

    @cached_property
    def factors(self) -> tuple[Tensor, Tensor]:
        """The left one and the right one."""
        first = _transposed(self.first) if self.arrangement.first_transposed else self.first
        second = _transposed(self.second) if self.arrangement.second_transposed else self.second
        return (second, first) if self.arrangement.swapped else (first, second)

    @cached_property
    def outcome(self) -> Tensor | Finding:
        return attempt(matmul, *self.factors, self.dialect, self.op, ranks=_RANKS.get(self.op))

    @property
    def code(self) -> str:
        return " @ ".join(one_line(factor.name, NAME_LIMIT) for factor in self.factors)

    @property
    def paired_axes(self) -> tuple[int, int]:
        left, right = self.factors
        return left.rank - 1, max(right.rank - 2, 0)

    def alternatives(self) -> list[Product]:
        """Every arrangement, this one too. Transposing a vector changes nothing, so that is none."""
        return [
            replace(self, arrangement=each)
            for each in ARRANGEMENTS
            if (self.first.rank > 1 or not each.first_transposed)
            and (self.second.rank > 1 or not each.second_transposed)
        ]


def _transposed(tensor: Tensor) -> Tensor:
    if tensor.rank < 2:
        return tensor
    *batch, rows, columns = tensor.shape
    # `.T` would reverse the batch axes too.
    return replace(tensor, shape=(*batch, columns, rows), name=followed_by(tensor, ".mT" if batch else ".T"))
