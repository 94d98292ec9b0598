"""The user's code as a card quotes it: without its comments, and each line once."""

from __future__ import annotations

import io
import tokenize
from contextlib import suppress
from textwrap import dedent

from tfdebug.core.silence import no_warnings
from tfdebug.render.document import Listing, counted, literal

LISTING_LINES = 10
SOURCE_LIMIT = 200


def without_comments(source: str) -> str:
    if "#" not in source:
        return source
    return "\n".join(map(_without_comment, source.split("\n")))


def _without_comment(line: str) -> str:
    # One line of a longer statement need not be complete Python, so the tokens can end in an error.
    with suppress(tokenize.TokenError, SyntaxError, ValueError), no_warnings():
        for token in tokenize.generate_tokens(io.StringIO(line).readline):
            if token.type == tokenize.COMMENT:
                return line[: token.start[1]].rstrip()
            if token.type == tokenize.ERRORTOKEN and token.string in ("'", '"'):
                break  # a string that was cut short, in which `#` is no comment
    return line


class Quotes:
    """Remembers the lines that one card has shown."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def is_new(self, source: str) -> bool:
        """Whether this is the first time that the line is asked about."""
        code = without_comments(source).strip()
        is_new = bool(code) and code not in self._shown
        self._shown.add(code)
        return is_new

    def listing(self, source: str) -> Listing:
        self.is_new(source)
        return _listing(dedent(without_comments(source)).strip("\n").split("\n"))

    def diff(self, lines: list[str], *, whole: bool) -> Listing:
        """Unless it is to be `whole`, a line that is replaced is left out once the card has shown it."""
        replaces = any(line.startswith("+") for line in lines)
        signs, code = [], []
        for line in lines:
            sign, source = line[:2], without_comments(line[2:].replace("\n", " "))
            is_repeat = sign == "- " and not self.is_new(source)
            if whole or not (is_repeat and replaces):
                signs.append(sign)
                code.append(source)
        dedented = dedent("\n".join(code)).split("\n")
        return _listing([sign + source for sign, source in zip(signs, dedented, strict=True)], is_diff=True)


def removes(diff: list[str], source: str) -> bool:
    """Whether a diff shows this line as one that it replaces."""
    return any(line.startswith("- ") and line[2:].strip() == source.strip() for line in diff)


def _listing(lines: list[str], *, is_diff: bool = False) -> Listing:
    shown = [literal(line.rstrip(), SOURCE_LIMIT) for line in lines[:LISTING_LINES]]
    if hidden := len(lines) - len(shown):
        shown.append(f"… {counted(hidden, 'more line')}")
    return Listing(shown, is_diff)
