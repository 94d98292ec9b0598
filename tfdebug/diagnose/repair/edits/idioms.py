"""Python's way with one number or a list was used on an array. Each has a counterpart for arrays."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tfdebug.core.facts import Tensor
from tfdebug.core.report import Kind
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.demands import would_fail_on_an_array
from tfdebug.diagnose.repair.scope import Names, variable, words
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    in_place_of,
    is_value,
    past_the_failure,
    rewritten,
    text_of,
    tight,
)
from tfdebug.diagnose.walks import assigned_name, is_a_condition, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.infer.merging import is_size
from tfdebug.infer.python_semantics import length
from tfdebug.infer.symbols import Repeated
from tfdebug.libraries.alternatives import FOR_EACH_ELEMENT
from tfdebug.libraries.families import Family

MOST_CHANNELS = 4

_OF_A_PICTURE = {"h", "w", "height", "width", "img", "im", "image", "photo", "picture", "frame", "gray", "grey"}
_TWO_STRINGS = re.compile(r"""(?P<first>(["'])[^"']*\2)(?P<rest>\s+(["'])[^"']*\4)""")


def for_each_element(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Python asked an array for one truth value or one number."""
    if case.node.op not in ("bool", "number") or node not in case.node.operands or not isinstance(node.fact, Tensor):
        return
    source, spelling = node.scope.source, names.spelling(node)
    around, code, title = source.parents.get(node.site), None, ""
    is_a_mask = node.fact.dtype == "bool"
    match around:
        case ast.BoolOp(op, values) if is_a_mask and not any(isinstance(value, ast.Constant) for value in values):
            word, sign = ("and", "&") if isinstance(op, ast.And) else ("or", "|")
            code = f" {sign} ".join(_bracketed(node, value) for value in values)
            title = f"write `{sign}` in place of `{word}`, to combine the masks element by element."
        case ast.UnaryOp(ast.Not()) if is_a_mask:
            code, title = f"~{tight(node)}", "write `~` in place of `not`."
        case ast.IfExp(test, body, other) if test is node.site and is_a_mask:
            function = spelling.function("where")
            code = function and f"{function}({', '.join(map(source.segment, (test, body, other)))})"
            title = f"choose for each element, with `{function}`."
        case ast.Call(called, given, []) if name := FOR_EACH_ELEMENT.get((source.segment(called), len(given))):
            function = spelling.function(name)
            code = function and f"{function}({', '.join(map(source.segment, given))})"
            title = f"use `{function}`, which takes whole arrays."
    if around and code and (whole := case.graph.run_beside(node, around)) and not is_a_condition(whole):
        yield past_the_failure(case.node, "for each element", title, Change(whole, code), node)


def _bracketed(beside: Node, site: ast.expr) -> str:
    code = beside.scope.source.segment(site)
    return f"({code})" if isinstance(site, ast.Compare | ast.BoolOp | ast.UnaryOp) else code


def cast_each_element(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`float(x)` gives one number. It does not convert an array."""
    match node.call:
        case ast.Call(ast.Name("float" | "int" as number), [_], []) if node is case.node and tensor_arguments(node):
            array = node.operands[1]
            spelling = names.spelling(array)
            if code := spelling.cast(spelling.USUAL_FLOAT if number == "float" else "int64"):
                yield Edit("cast each", f"convert each element of `{array.name}`.", [Change(node, code)])


def pair_them_up(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`for a, b in xs, ys` goes through the two sequences, and not through their items."""
    loop = node.scope.source.parents.get(node.site)
    if case.node.op != "unpack" or not isinstance(node.site, ast.Tuple) or getattr(loop, "iter", None) is not node.site:
        return
    targets = getattr(loop.target, "elts", ())  # type: ignore[union-attr]
    if len(targets) == len(node.operands) and len({length(part.fact) for part in node.operands}) == 1:
        change = Change(node, f"zip({', '.join(map(text_of, node.operands))})", "")
        yield past_the_failure(case.node, "zip", "take one item of each at a time, with `zip`.", change, node)


def list_as_an_array(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Only an array can be indexed by an array."""
    index = node.scope.source.parents.get(node.site)
    if case.node.op != "number" or node not in case.node.operands or not isinstance(index, ast.Subscript):
        return
    made = variable(node, index.value.id) if isinstance(index.value, ast.Name) else None
    if not made or not isinstance(made.fact, list | Repeated) or getattr(node.fact, "is_float", False):
        return
    array = names.reach_from(node)("numpy.array")
    if not array or (array in names.imports and node.fact.framework != "numpy"):
        return
    if not assigned_name(made) or made.fact == [] or would_fail_on_an_array(case.graph.users[made]):
        made = case.graph.run_beside(node, index.value)
    if made:
        change = Change(made, f"{array}({text_of(made)})")
        yield past_the_failure(case.node, "list as an array", "make the list an array.", change)


def part_of_a_shape(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`height, width = image.shape`, for an image that has channels too."""
    shape = case.graph.parent.get(node)
    if case.node.op != "unpack" or not shape or node not in case.node.operands or getattr(node.fact, "rank", 0) != 3:
        return
    match node.scope.source.parents.get(shape.site):
        case ast.Assign([ast.Tuple([ast.Name(first), ast.Name(_)])], ast.Attribute(attr="shape")):
            channels_first, _, channels_last = ((size or 0) <= MOST_CHANNELS for size in node.fact.shape)
            if (channels_first or channels_last) and not _OF_A_PICTURE.isdisjoint([*words(first), *words(node.name)]):
                change = Change(shape, f"{text_of(shape)}[{':2' if channels_last else '1:'}]")
                yield past_the_failure(case.node, "part of a shape", "take only the height and the width.", change)


def missing_comma(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Python joins two strings that have no comma between them."""
    is_listed = isinstance(node.scope.source.parents.get(node.site), ast.List | ast.Tuple)
    if not is_listed or not isinstance(node.site, ast.Constant) or not isinstance(node.fact, str):
        return
    if (joined := _TWO_STRINGS.fullmatch(text_of(node))) and (whole := case.graph.parent.get(node)):
        change = Change(whole, rewritten(whole, {node.site: f"{joined['first']},{joined['rest']}"}))
        title = f"put a comma after {joined['first']}. Without it, Python reads one string, {node.fact!r}."
        yield Edit("comma", title, [change], dict(THE_KNOWN_WAY), at=node)


def comma_between_rows(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Without one, the second row is read as an index into the first."""
    index = node.scope.source.parents.get(node.site)
    if not isinstance(node.site, ast.List) or not isinstance(index, ast.Subscript) or index.value is not node.site:
        return
    is_a_row = isinstance(node.scope.source.parents.get(index), ast.List | ast.Tuple)
    if is_a_row and node in case.node.operands:
        change = Change(node, f"{text_of(node)},", "")
        yield past_the_failure(case.node, "comma", f"put a comma after `{node.name}`.", change)


def number_in_a_tensor(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """`loss.data[0]` comes from the time when a PyTorch loss had an axis."""
    match node.site:
        case ast.Subscript(ast.Attribute(_, "data"), ast.Constant(0)) if node is case.node:
            for owner in node.operands[0].operands:
                if isinstance(owner.fact, Tensor) and owner.fact.rank == 0:
                    change = Change(node, f"{tight(owner)}.item()", "")
                    yield past_the_failure(node, "one number", "take the number with `item`.", change)


def sizes_as_one_shape(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if node is not case.node or not node.call or case.finding.kind is not Kind.BAD_ARGUMENT:
        return
    sizes = node.operands[1 : 1 + len(node.call.args)]
    if len(sizes) > 1 and all(is_size(size.fact) for size in sizes):
        code = rewritten(node, {sizes[0].site: f"({text_of(sizes[0])}", sizes[-1].site: f"{text_of(sizes[-1])})"})
        yield Edit("one list", "give the sizes as one shape.", [Change(node, code)], dict(THE_KNOWN_WAY))


def whole_number(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if not isinstance(node.site, ast.BinOp) or not isinstance(node.fact, float):
        return
    if _divides_sizes(node):
        code = in_place_of(node, " // ".join(map(tight, node.operands)))
        title = "divide with `//`, which gives a whole number."
        yield Edit("other type", title, [Change(node, code)], dict(THE_KNOWN_WAY), slip="divides sizes")
    elif not isinstance(node.scope.source.parents.get(node.site), ast.BinOp):
        change = Change(node, f"int({text_of(node)})")
        yield Edit("other type", f"make `{node.name}` a whole number.", [change], dict(THE_KNOWN_WAY))


def _divides_sizes(node: Node) -> bool:
    return isinstance(getattr(node.site, "op", None), ast.Div) and all(is_size(part.fact) for part in node.operands)


def by_position(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A table's square brackets were given positions."""
    if node is not case.node or not isinstance(node.site, ast.Subscript) or case.finding.kind is not Kind.BAD_ARGUMENT:
        return
    table = node.operands[0]
    if isinstance(table.fact, Tensor) and (code := names.spelling(table).by_position()):
        alike = [other.operands[0] for other in case.graph.written if _is_picked_alike(other, node)]
        changes = [Change(each, code) for each in dict.fromkeys([table, *alike])]
        yield Edit("by position", "select by position.", changes, dict(THE_KNOWN_WAY))


def _is_picked_alike(other: Node, failed: Node) -> bool:
    """As the test rows are, after the training rows."""
    is_an_index = (
        isinstance(other.site, ast.Subscript) and other.site is not failed.site and other.scope is failed.scope
    )
    return is_an_index and other.failed and text_of(other.operands[0]) == text_of(failed.operands[0])


def position_on_each_axis(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """An `argmax` over all axes counts along the flattened array."""
    sources = tensor_arguments(node) if case.out_of_range and node.family is Family.PICK and is_value(node) else []
    if not sources or sources[0].fact.rank < 2 or getattr(node.fact, "rank", 0):
        return
    unravel = names.spelling(sources[0]).function("unravel_index")
    if unravel and isinstance(sources[0].site, ast.Name):
        code = f"{unravel}({text_of(node)}, {sources[0].name}.shape)"
        corner = str(tuple((size or 1) - 1 for size in sources[0].fact.shape))
        title = "turn the position into one for each axis."
        yield Edit("unravel", title, [Change(node, code, corner)], dict(THE_KNOWN_WAY))


EDITS = (
    for_each_element,
    cast_each_element,
    pair_them_up,
    list_as_an_array,
    part_of_a_shape,
    missing_comma,
    comma_between_rows,
    number_in_a_tensor,
    sizes_as_one_shape,
    whole_number,
    by_position,
    position_on_each_axis,
)
