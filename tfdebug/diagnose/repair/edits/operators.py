"""Python's operators on bits do not mean what they do on paper."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, past_the_failure, text_of
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size

_JOINS_MASKS = {ast.BitAnd: "&", ast.BitOr: "|"}


def power_for_a_caret(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    match node.site:
        case ast.BinOp(op=ast.BitXor()) if node is case.node and text_of(node).count("^") == 1:
            change = Change(node, text_of(node).replace("^", "**"))
            yield Edit("power", "write `**` for a power.", [change], dict(THE_KNOWN_WAY))


def bracket_the_comparisons(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`x > 0 & x < 1` is read as `x > (0 & x) < 1`."""
    source = node.scope.source
    chain = source.parents.get(node.site)
    if not isinstance(node.site, ast.BinOp) or type(node.site.op) not in _JOINS_MASKS or is_size(node.fact):
        return
    if not isinstance(chain, ast.Compare) or len(chain.ops) != 2 or chain.comparators[0] is not node.site:
        return
    sign, text = _JOINS_MASKS[type(node.site.op)], source.segment(chain)
    if text.count(sign) == 1:
        code = f" {sign} ".join(f"({side.strip()})" for side in text.split(sign))
        title = f"put each comparison in brackets, since `{sign}` is worked out before them."
        yield past_the_failure(case.node, "brackets", title, Change(replace(node, site=chain), code, ""), node)


EDITS = (power_for_a_caret, bracket_the_comparisons)
