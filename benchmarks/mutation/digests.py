"""Sums up the numbers that a notebook leaves behind, so that two runs can be compared."""

import math
import sys
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Digest:
    shape: tuple[int, ...]  # without the axes of size 1
    sums: tuple[float, ...]  # the same for the same numbers in any layout
    weighted_sum: float  # the same only for the same order


def digests_of(variables: dict[str, Any]) -> dict[str, Digest]:
    """Of the variables that hold numbers or weights, and of the images in open figures."""
    digests = {}
    for name, value in (variables | _pictures()).items():
        if name.startswith("_") or isinstance(value, type):
            continue
        try:
            numbers = _numbers(value)
        except Exception:  # a list of words, a ragged list, a model that was never built
            continue
        if numbers is not None:
            digests[name] = _digest(numbers)
    return digests


def differing(expected: dict[str, Digest], got: dict[str, Digest], reassigned: Collection[str] = ()) -> list[str]:
    """A fix may leave a variable in another layout, and one that it assigns in any shape, if the rest agree."""
    names = []
    for name, digest in expected.items():
        if name not in got:
            agrees = False
        elif got[name].shape == digest.shape:
            agrees = _close((*digest.sums, digest.weighted_sum), (*got[name].sums, got[name].weighted_sum))
        else:
            agrees = name in reassigned or _close(digest.sums, got[name].sums)
        if not agrees:
            names.append(name)
    return names


def _close(expected: tuple[float, ...], got: tuple[float, ...]) -> bool:
    return all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-7) for a, b in zip(expected, got, strict=True))


def _numbers(value: Any) -> np.ndarray | None:
    if hasattr(value, "get_weights"):
        value = np.concatenate([np.ravel(weight) for weight in value.get_weights()])
    elif hasattr(value, "named_parameters"):
        value = np.concatenate([np.ravel(np.asarray(weight.detach())) for weight in value.parameters()])
    if not isinstance(value, int | float | list) and not hasattr(value, "shape"):
        return None
    return np.asarray(value.detach() if hasattr(value, "detach") else value).astype("float64")


def _digest(numbers: np.ndarray) -> Digest:
    sizes = np.abs(numbers[np.isfinite(numbers)])
    return Digest(
        shape=tuple(size for size in numbers.shape if size != 1),
        sums=(sizes.size, float(sizes.sum()), float(np.square(sizes).sum())),
        weighted_sum=float(sizes @ np.random.default_rng(0).random(sizes.size)),
    )


def _pictures() -> dict[str, Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return {}
    images = []
    for number in pyplot.get_fignums():
        for axes in pyplot.figure(number).axes:
            images += axes.images
    return {f"picture {number}": image.get_array() for number, image in enumerate(images)}
