"""Writes a tensor's elements with as many digits as it takes to tell them apart."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.widgets.common.drawing import number

USUAL_DIGITS = 3
MOST_DIGITS = 12
_SAMPLE = 256


@dataclass(frozen=True)
class ElementFormat:
    digits: int = USUAL_DIGITS
    longest: int = 0
    """The characters that most elements fit in."""

    @classmethod
    def of(cls, values: NDArray[Any]) -> ElementFormat:
        sample = values.flat[:_SAMPLE]
        unmeasured = cls(_digits(sample) if values.dtype.kind == "f" else USUAL_DIGITS)
        return cls(unmeasured.digits, max((len(unmeasured(value)) for value in sample), default=0))

    def __call__(self, value: Any) -> str:
        if self.digits > USUAL_DIGITS and isinstance(value, float | np.floating):
            return f"{float(value):.{self.digits}g}"
        return number(value)


def _digits(sample: NDArray[Any]) -> int:
    """Enough to show a typical step from one value to the next, where that is small beside the values."""
    distinct = np.unique(sample[np.isfinite(sample)].astype(float))
    if len(distinct) < 2:
        return USUAL_DIGITS
    # The middle half, so that neither a stray zero nor a stray giant decides.
    low, high = distinct[len(distinct) // 4], distinct[-1 - len(distinct) // 4]
    size, spread = max(abs(low), abs(high)), high / 2 - low / 2
    if not spread:
        return USUAL_DIGITS
    return min(USUAL_DIGITS + max(round(math.log10(size / 2 / spread)), 0), MOST_DIGITS)
