"""What the text of an error is about, for a call that has no rule. Libraries word their complaints much alike."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from tfdebug.core.report import Shape
from tfdebug.core.sources import is_users_file

_LONGEST_TEXT = 2_000

_OF_SIGNATURES = re.compile(
    r"keyword argument|positional argument|invalid combination of arguments|multiple values for|is not callable"
)
_OF_DEVICES = re.compile(r"\b(cuda|mps):\d")
_ONLY_DESCRIBES = re.compile(r"(?s:[aA]rguments received by.*)|shape=\([^)]*\)|with shape \w+\[[\d,]*\]|'[\w:]+'")
"""A tensor's repr and a list of a call's arguments give shapes whatever went wrong, and a quoted word is a name."""
_OF_RANKS = re.compile(
    r"(?i)\b(\d ?-?d|(\d|one|two|three|four)[- ]dim\w*|ndims?|rank \d|number of (dimensions|dims|axes)|"
    r"too (many|few) (dimensions|indices)|too deep)\b"
)
_OF_SHAPES = re.compile(
    r"(?i)\b((re|in)?shapes?|lengths?|dimension\w*|dims?|(un|non-)?broadcast\w*|square|axis -?\d|sizes|size mismatch|"
    r"out of bounds|scalars?|truth value)\b|\blen\("
)
_OF_COUNTS = re.compile(
    r"(?i)(\b|_)(size|sample|feature|row|column|channel|element|item|point|label|class|value|height|width)(e?s)?\b"
)
_COMPARES = re.compile(r"(?i)\b(numbers? of|same|equal|match\w*|mismatch\w*|inconsistent|incompatible)\b")
_OF_VALUES = re.compile(
    r"(?i)\b(invalid values|contains? values|nans?|infs?|infinity|finite|duplicates?|singular|ill-\w+|members?|"
    r"sorted|(a|de)scending|(in|de)creasing|monotonic\w*|precision error|"
    r"(negative|positive)(?! (dim|size|stride|ax|pad|length)))\b|\w [<>]=? 0$"
)
_NUMBER = re.compile(r"(?<![\w.])\d+(?!\w|\.\d)")
_NEEDS_ONE_VALUE = {
    "bool": re.compile(r"(?i)truth value of an? |boolean value of tensor"),
    "number": re.compile(r"(?i)converted to (a |python )?scalar|converted to an index|only scalar arrays|__round__"),
    "format": re.compile(r"unsupported format string passed to"),
}


def text_of(error: BaseException) -> str:
    """Empty for an error that is never about shapes. A class of the user's own is not asked for its text."""
    if isinstance(error, KeyError | AttributeError) or not _has_a_plain_text(error):
        return ""
    text = str(error)[:_LONGEST_TEXT]
    complaint = _ONLY_DESCRIBES.sub("", text)
    return "" if _OF_SIGNATURES.search(text) or _OF_DEVICES.search(complaint) else complaint


def _has_a_plain_text(error: BaseException) -> bool:
    code = getattr(type(error).__str__, "__code__", None)
    if code is not None:
        return not is_users_file(code.co_filename) and not code.co_filename.startswith("<")
    return all(type(part) in (str, int) for part in error.args)


def names_an_option(error: BaseException, options: Collection[str]) -> bool:
    """Whether it quotes a word that the call was given, as it does for one that is misspelt."""
    words = set(re.findall(r"\w{3,}", str(error)[:_LONGEST_TEXT]))
    return not words.isdisjoint(options)


def is_about_shapes(text: str, shapes: Sequence[Shape]) -> bool:
    """Whether it speaks of shapes, quotes one of these, or counts things as one of their sizes does."""
    first = text.strip().partition("\n\n")[0]
    if _OF_RANKS.search(text) or _OF_SHAPES.search(text) or any(quotes_shape(text, shape) for shape in shapes):
        return True
    quotes_a_size = any(size in numbers_in(first) for shape in shapes for size in shape if size != 1)
    compares_unquoted = _COMPARES.search(first) and not numbers_in(first)
    return bool(_OF_COUNTS.search(first.partition("\n")[0]) and (quotes_a_size or compares_unquoted))


def is_about_values(text: str) -> bool:
    """Whether it objects to what the arrays hold. Such an error may give their shapes too, only to describe them."""
    return _OF_VALUES.search(text.strip().partition("\n\n")[0]) is not None


def is_about_ranks(text: str) -> bool:
    return _OF_RANKS.search(text) is not None


def quotes_shape(text: str, shape: Shape) -> bool:
    sizes = r"\s*[,x]\s*".join(map(str, shape))
    return len(shape) > 1 and re.search(rf"[(\[]{sizes}[)\]]", text) is not None


def numbers_in(text: str) -> set[int]:
    return {int(number) for number in _NUMBER.findall(text)}


def values_to_unpack(text: str) -> int | None:
    """How many there were. Where there are too many, Python does not count them."""
    told = re.search(r"to unpack \(expected \d+, got (\d+)\)", text)
    return int(told[1]) if told else None


def is_about_a_gradients_dtype(text: str) -> bool:
    return text.startswith("Found dtype ")


def use_as_one_value(text: str) -> str | None:
    """`bool`, `number` or `format`, where Python asked an array for one."""
    return next((use for use, pattern in _NEEDS_ONE_VALUE.items() if pattern.search(text)), None)
