"""Broadcasting in words and as a picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.facts import Tensor
from tfdebug.render.scene import Scene
from tfdebug.rules.axes import size_product
from tfdebug.widgets.common.drawing import number
from tfdebug.widgets.common.tensor_list import exhibits, result_exhibit, side_by_side


def growth(tensors: Sequence[Tensor], result: Tensor) -> str:
    """A sentence if the result is larger than every input, which pairs each element with others. Otherwise empty."""
    elements, largest = size_product(result.shape), max(size_product(tensor.shape) or 0 for tensor in tensors)
    if elements and largest and elements > largest:
        return f"That is {number(elements)} elements, where the largest input has {number(largest)}."
    return ""


def how_it_stretches(tensors: Sequence[Tensor], result: Tensor) -> list[str]:
    sentences = []
    if any(tensor.shape != result.shape for tensor in tensors):
        sentences.append("It lines shapes up from the right, and repeats a tensor along an axis that is 1 or missing.")
    if grown := growth(tensors, result):
        sentences.append(grown)
    return sentences


def draw_stretched(scene: Scene, y: float, shown: Sequence[Tensor], sign: str, result: Tensor) -> float:
    """Each tensor inside the outline that it is stretched to. Returns the `y` below them."""
    line = [replace(exhibit, stretched_to=result.shape) for exhibit in exhibits(shown, sign, [False] * len(shown))]
    return side_by_side(scene, y, [*line, result_exhibit(result)])
