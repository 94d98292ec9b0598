"""seaborn makes a pandas table of the vectors that it is given."""

from __future__ import annotations

from functools import partial

from tfdebug.core.facts import ACCEPTED, Fact, Tensor
from tfdebug.libraries.base import Framework, Table
from tfdebug.rules.data import plots, tables

_OF_VECTORS = "scatterplot lineplot barplot boxplot violinplot stripplot"


def _of_vectors(op: str, data: None = None, *, x: Fact = None, y: Fact = None, hue: Fact = None, **_: Fact) -> Fact:
    given = [vector.called(name) for name, vector in (("x", x), ("y", y), ("hue", hue)) if isinstance(vector, Tensor)]
    # A Series is lined up by its index, whatever its length.
    arrays = [vector for vector in given if vector.framework == "numpy" and vector.rank]
    tables.require_equal_columns(arrays, op)
    return ACCEPTED


def _heatmap(data: Tensor, **_: Fact) -> Fact:
    plots.require_rank(data.called("data"), "heatmap", (2,))
    return ACCEPTED


_FUNCTIONS: Table = {f"seaborn.{name}": partial(_of_vectors, name) for name in _OF_VECTORS.split()}

FRAMEWORK = Framework("seaborn", functions={**_FUNCTIONS, "seaborn.heatmap": _heatmap})
