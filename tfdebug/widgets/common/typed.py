"""Reads shapes and indices as people type them. Nothing is evaluated, and every refusal is a `ValueError`."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdebug.core.report import Shape
from tfdebug.render.document import literal

MOST_CHARACTERS = 2_000
MOST_AXES = 16
MOST_DIGITS = 18

_CLOSERS = {"(": ")", "[": "]"}
_SHAPE_NAME = re.compile(r"(?:torch\.)?Size(?=\()|(?:tf\.)?TensorShape(?=\()|shape\s*[=:]", re.IGNORECASE)
_ARRAY_NAME = re.compile(r"(?:\w+\.)?(?:array|tensor|constant)(?=\()", re.IGNORECASE)
_SEPARATOR = re.compile(r"\s*[,xX×]\s*|\s+")
_SIZE = re.compile(r"0|[1-9][0-9]*(?:_[0-9]+)*")
_INDEX_TOKEN = re.compile(r"[][(),]|[^][(),\s]+")
_INDEX = re.compile(rf"[-+]?[0-9]{{1,{MOST_DIGITS}}}")
_UNKNOWN = {"none", "null", "?"}


def parse_shape(text: str) -> Shape:
    """`32, 10`, `(32,10)`, `[None, 10]`, `32x10`, `(?, 10)`, `torch.Size([32, 10])` and the like."""
    return limited(tuple(map(_size, _words(text))))


def parse_new_shape(text: str) -> Shape:
    """The shape that a reshape asks for, in which -1 is read as `None`."""
    return limited(tuple(None if word == "-1" else _size(word) for word in _words(text)))


def _words(text: str) -> list[str]:
    body = _without(_SHAPE_NAME, _tidied(text))
    if not body:
        raise ValueError("Type a shape such as 32, 10, or () for a scalar.")
    while body and _CLOSERS.get(body[0]) == body[-1]:
        body = body[1:-1].strip()
    if any(bracket in body for bracket in "()[]"):
        raise ValueError("A shape is one list of sizes, in matching brackets or none.")
    return _SEPARATOR.split(body.removesuffix(",").strip()) if body else []


def limited(shape: Shape) -> Shape:
    if len(shape) > MOST_AXES:
        raise ValueError(f"A widget draws at most {MOST_AXES} axes, and this shape has {len(shape):,}.")
    if any(size is not None and not 0 <= size < 10**MOST_DIGITS for size in shape):
        raise ValueError(f"A size must be 0 or more, with at most {MOST_DIGITS} digits.")
    return shape


def parse_indices(text: str) -> NDArray[np.int64]:
    """`[[0, 4], [1, 2]]`, `(0, 4), (1, 2)`, `0, 4`, or an array as NumPy or PyTorch prints it."""
    tidied = _tidied(text)
    body = _without(_ARRAY_NAME, tidied)
    if body != tidied:
        body = body.removeprefix("(").removesuffix(")")
    items = _nested(_INDEX_TOKEN.findall(body))
    if not items:
        raise ValueError("Type indices such as [[0, 1], [1, 2]].")
    try:
        return np.array(items[0] if len(items) == 1 and isinstance(items[0], list) else items, dtype=np.int64)
    except ValueError:
        raise ValueError("Every index needs the same number of coordinates.") from None


def _nested(tokens: list[str]) -> list[Any]:
    lists: list[list[Any]] = [[]]
    closers: list[str] = []
    for previous, token in zip(["[", *tokens], tokens, strict=False):
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
            lists.append([])
            lists[-2].append(lists[-1])
            if len(closers) > MOST_AXES:
                raise ValueError(f"A widget draws at most {MOST_AXES} axes.")
        elif token in ")]":
            if not closers or closers.pop() != token:
                raise ValueError("The brackets do not match.")
            lists.pop()
        elif token == ",":
            if previous in "([,":
                raise ValueError("A number is missing before a comma.")
        elif _INDEX.fullmatch(token):
            lists[-1].append(int(token))
        else:
            raise ValueError(f"{_quoted(token)} is not a whole number of at most {MOST_DIGITS} digits.")
    if closers:
        raise ValueError("A bracket is still open.")
    return lists[0]


def _size(word: str) -> int | None:
    if word.lower() in _UNKNOWN:
        return None
    if _SIZE.fullmatch(word):
        return int(word)
    if not word:
        raise ValueError("A size is missing beside a separator.")
    raise ValueError(f"{_quoted(word)} is not a size. Use a whole number, or None for one that is not known.")


def _tidied(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"That is longer than {MOST_CHARACTERS:,} characters.")
    # Full-width digits and commas come from East Asian keyboards. Folding everything would also read 3² as 32.
    folded = (unicodedata.normalize("NFKC", char) if "\uff01" <= char <= "\uff5e" else char for char in text)
    return "".join(folded).replace("−", "-").strip()


def _without(name: re.Pattern[str], text: str) -> str:
    return text[match.end() :].strip() if (match := name.match(text)) else text


def _quoted(word: str) -> str:
    return f"‘{literal(word, 24)}’"
