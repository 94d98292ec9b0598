"""Pillow's images, as the arrays that NumPy makes of them. Pillow itself gives a size as (width, height)."""

from __future__ import annotations

import sys
from typing import Any

from tfdebug.core.facts import Tensor
from tfdebug.libraries.base import Framework

_BANDS = {"L": (), "P": (), "LA": (2,), "RGB": (3,), "HSV": (3,), "YCbCr": (3,), "RGBA": (4,), "CMYK": (4,)}


def _tensor(obj: Any) -> Tensor | None:
    cls = type(obj)
    if not cls.__module__.startswith("PIL.") or not issubclass(cls, sys.modules["PIL.Image"].Image):
        return None
    width, height = obj.size
    return Tensor((height, width, *_BANDS[obj.mode]), "uint8", "PIL") if obj.mode in _BANDS else None


FRAMEWORK = Framework("PIL", tensor=_tensor)
