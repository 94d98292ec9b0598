"""What the groups of features share."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfdebug.core.facts import Fact, Tensor
from tfdebug.diagnose.case import Case
from tfdebug.infer.sizes import tensors_in

Features = dict[str, float]
MOST_OPS_READ = 60


def elements(tensor: Tensor) -> int:
    return math.prod(size or 2 for size in tensor.shape)


def batch_axes(case: Case, facts: Sequence[Fact]) -> int:
    tensors = [tensor for fact in facts for tensor in tensors_in(fact)]
    return sum(tensor.rank > 0 and case.graph.axes.role(tensor.shape[0]) == "batch" for tensor in tensors)
