"""Where a tensor's elements lie in memory. A transposed or sliced array keeps those of the array that it views."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Memory:
    """Offsets count elements from the lowest address that the tensor uses."""

    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def row_major(cls, sizes: tuple[int, ...]) -> Memory:
        return cls(sizes, tuple(prod(sizes[axis + 1 :]) for axis in range(len(sizes))))

    @cached_property
    def is_row_major(self) -> bool:
        usual = zip(self.sizes, self.strides, Memory.row_major(self.sizes).strides, strict=True)
        return 0 in self.sizes or all(size == 1 or stride == expected for size, stride, expected in usual)

    @cached_property
    def start(self) -> int:
        """The offset of the first element, which is not 0 where an axis runs backwards."""
        return sum((size - 1) * -stride for size, stride in zip(self.sizes, self.strides, strict=True) if stride < 0)

    @cached_property
    def length(self) -> int:
        if 0 in self.sizes:
            return 0
        return 1 + sum((size - 1) * abs(stride) for size, stride in zip(self.sizes, self.strides, strict=True))

    def offset(self, position: Sequence[int]) -> int:
        """Of the first element whose leading coordinates are these."""
        return self.start + sum(int(at) * stride for at, stride in zip(position, self.strides, strict=False))

    def position(self, offset: int, preferred: Sequence[int]) -> tuple[int, ...] | None:
        """Of an element at this offset, with the `preferred` leading coordinates if it can be. `None` for a gap."""
        for fixed in (preferred, ()):
            if (position := self._search(offset, fixed)) is not None:
                return position
        return None

    def _search(self, offset: int, fixed: Sequence[int]) -> tuple[int, ...] | None:
        if not all(0 <= at < size for at, size in zip(fixed, self.sizes, strict=False)):
            return None
        free = range(len(fixed), len(self.sizes))
        # Start from the lowest address, and go as far as possible along each axis, the longest stride first.
        position = [*fixed, *(self.sizes[axis] - 1 if self.strides[axis] < 0 else 0 for axis in free)]
        left = offset - self.offset(position)
        for axis in sorted(free, key=lambda axis: -abs(self.strides[axis])):
            if (stride := self.strides[axis]) and left > 0:
                steps = min(left // abs(stride), self.sizes[axis] - 1)
                position[axis] += steps if stride > 0 else -steps
                left -= steps * abs(stride)
        return tuple(position) if left == 0 else None


def strides_of(array: Any) -> tuple[int, ...] | None:
    """In elements, as NumPy, CuPy and PyTorch tell them. `None` for anything else."""
    if isinstance(array, np.ndarray) or hasattr(type(array), "strides"):
        size = array.itemsize
        is_whole = size and not any(stride % size for stride in array.strides)
        return tuple(stride // size for stride in array.strides) if is_whole else None
    if hasattr(type(array), "stride") and str(getattr(array, "layout", "")).endswith("strided"):
        return tuple(array.stride())
    return None
