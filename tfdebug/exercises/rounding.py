"""Tells a zero that rounding has blurred, such as 2e-08, from a value that is truly so small.

Size alone cannot. But when the inputs change in their last digits, a true value hardly moves, and noise is all new.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.exercises.book import BrokenExerciseError
from tfdebug.exercises.compare import TOLERANCES, as_tensor
from tfdebug.libraries.inputs import has_shape

_NUDGES = (1, -2, 3, -5, 7, -11, 13, -17)
"""In units of an input's last digit. Noise has few possible values, and may come out the same for some of these."""
_LAST_DIGIT = {"float16": 2.0**-10, "bfloat16": 2.0**-7, "float32": 2.0**-23, "complex64": 2.0**-23}
_LAST_DIGIT_OF_DOUBLES = 2.0**-52
_MARGIN = 10
"""Another order of the same arithmetic may have this much more noise."""


def tolerance_of(value: Any) -> float:
    """That of the least exact floats in it."""
    return max((TOLERANCES[dtype] for dtype, _ in _floats(value)), default=0.0)


def noise_in(expected: Any, solve: Callable[[Sequence[Any]], Any], arguments: Callable[[], Sequence[Any]]) -> float:
    """The size up to which the values of `expected` are noise, or 0."""
    values = _all_values(expected)
    inputs = np.abs(_all_values(arguments()))
    scale = float(inputs[np.isfinite(inputs)].max(initial=1.0))
    ceiling = max(tolerance_of(expected), tolerance_of(arguments())) * scale
    if not (np.abs(values) <= ceiling).any():
        return 0.0
    noise = 0.0
    for steps in _NUDGES:
        try:
            again = _all_values(solve(_nudged(arguments(), steps)))
        except BrokenExerciseError:  # the solution needs its inputs exactly as they are
            continue
        if again.shape != values.shape:
            continue
        sizes = np.maximum(np.abs(values), np.abs(again))
        small = sizes <= ceiling
        has_moved = np.abs(values[small] - again[small]) > sizes[small] / _MARGIN
        noise = max(noise, float(sizes[small][has_moved].max(initial=0.0)))
    return min(_MARGIN * noise, ceiling)


def _floats(value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The dtype and the values of each float tensor or number in it."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _floats(item)
    elif isinstance(value, float | complex) or (has_shape(value) and hasattr(value, "dtype")):
        tensor = None if isinstance(value, type) else as_tensor(value)
        if tensor and tensor.dtype in TOLERANCES and tensor.values is not None:
            yield tensor.dtype, tensor.values


def _all_values(value: Any) -> NDArray[Any]:
    return np.concatenate([np.zeros(0), *(np.ravel(values) for _, values in _floats(value))])


def _nudged(value: Any, steps: int) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_nudged(item, steps) for item in value)
    found = None if isinstance(value, list | tuple) else next(_floats(value), None)
    if found is None:
        return value
    return value * (1 + steps * _LAST_DIGIT.get(found[0], _LAST_DIGIT_OF_DOUBLES))
