"""A size is worked out with the wrong operator, or an operator on bits is taken to mean what it does on paper."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, past_the_failure, text_of, tight
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size

_JOINS_MASKS: dict[type, str] = {ast.BitAnd: "&", ast.BitOr: "|"}
_BETWEEN_SIZES: dict[type, tuple[str, ...]] = {
    ast.Add: ("-", "*"),
    ast.Sub: ("+",),
    ast.Mult: ("+", "//"),
    ast.FloorDiv: ("*",),
    ast.Pow: ("*",),
    ast.Mod: ("//",),
}


def other_operator(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if isinstance(node.site, ast.BinOp) and is_size(node.fact):
        is_a_term = isinstance(node.scope.source.parents[node.site], ast.BinOp)
        for sign in _BETWEEN_SIZES.get(type(node.site.op), ()):
            code = f" {sign} ".join(map(tight, node.operands))
            change = Change(node, f"({code})" if is_a_term else code)
            yield Edit("other operator", f"write `{code}` in place of `{node.name}`.", [change], means="resizes")


def power_for_a_caret(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    match node.site:
        case ast.BinOp(op=ast.BitXor()) if node is case.node and text_of(node).count("^") == 1:
            if isinstance(node.operands[1].site, ast.Name) and getattr(node.operands[1].fact, "rank", 0) > 0:
                return  # two arrays are as likely to be bits that are stored as floats
            change = Change(node, text_of(node).replace("^", "**"))
            yield Edit("power", "write `**` for a power.", [change], dict(THE_KNOWN_WAY))


def bracket_the_comparisons(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`x > 0 & x < 1` is read as `x > (0 & x) < 1`."""
    source = node.scope.source
    sites = (node.site, *source.ancestors(node.site))
    join = next((site for site in sites if type(getattr(site, "op", None)) in _JOINS_MASKS), None)
    chain = source.parents.get(join) if join and node in case.node.operands else None
    if not isinstance(join, ast.BinOp) or not isinstance(chain, ast.Compare) or chain.comparators[:-1] != [join]:
        return
    sign, text = _JOINS_MASKS[type(join.op)], source.segment(chain)
    if text.count(sign) == 1:
        code = f" {sign} ".join(f"({side.strip()})" for side in text.split(sign))
        title = f"put each comparison in brackets, since `{sign}` is worked out before them."
        yield past_the_failure(case.node, "brackets", title, Change(replace(node, site=chain), code, ""), node)


EDITS = (other_operator, power_for_a_caret, bracket_the_comparisons)
