"""One cost ranks the edits, and another the lines. `python -m benchmarks.mutation.fit` fits the weights of both."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

NONE_IS_RIGHT = "none of them"


@cache
def weights(model: Literal["edits", "lines"]) -> dict[str, float]:
    stored: dict[str, dict[str, float]] = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
    return stored[model]


def probabilities(model: Literal["edits", "lines"], options: Sequence[Mapping[str, float]]) -> list[float]:
    """That each is the one that the author meant. What they lack of 1 is the chance that none is."""
    return softmax(weights(model), options)


def softmax(known: Mapping[str, float], options: Sequence[Mapping[str, float]]) -> list[float]:
    scores = [sum(known.get(name, 0.0) * value for name, value in option.items()) for option in options]
    scores.append(known.get(NONE_IS_RIGHT, 0.0))
    highest = max(scores)
    shares = [math.exp(score - highest) for score in scores]
    total = sum(shares)
    return [share / total for share in shares[:-1]]
