"""Slips that come of a mistaken belief about what a call does, gives or is given."""

import ast
import re
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, end_of, replace, start_of
from tfdebug.mutation.sites import ARRAY_MODULES, Call, Site, first_name, integer, operand, unpacked
from tfdebug.mutation.slips import Kind

SOUNDS_IN_PLACE = re.compile(r"reshape|view|permute|transpose|(un)?squeeze|flatten|ravel|float|long|astype|reindex")
COUNTS_ROWS = re.compile(r"len\(\w+\)|\w+\.shape\[0\]|\w+\.size\(0\)")
MAKES_AN_ARRAY = re.compile(r"zeros|ones|full|empty|eye|randn?|randperm|normal|uniform")
NAMES_A_COUNT = re.compile(r"(?i)(n|nb|num)_\w+|n|b|bs|batch\w*")
FOR_TWO_NUMBERS = {"maximum": "max", "minimum": "min"}
FOR_ONE_NUMBER = {"exp", "log", "log2", "sqrt"}


def discarded_result(site: Site) -> Iterator[Edit]:
    """`x.unsqueeze(1)` on a line of its own for `x = x.unsqueeze(1)`, as if the step changed the array in place."""
    match site.node:
        case ast.Assign([ast.Name(name)], ast.Call() as value) as statement:
            call = Call(value)
        case _:
            return
    if call.array is None:
        return
    if ast.unparse(call.array) == name:
        yield replace(statement, ast.unparse(value))
    elif call.is_method and SOUNDS_IN_PLACE.fullmatch(call.name) and not isinstance(call.array, ast.Name):
        step = ast.Call(ast.Attribute(ast.Name(name), call.name), value.args, value.keywords)
        indent = " " * statement.col_offset
        edit = replace(statement, f"{name} = {ast.unparse(call.array)}\n{indent}{ast.unparse(step)}")
        yield Edit(edit.start, edit.end, edit.text, edit.lines[1:])
    elif call.is_method and SOUNDS_IN_PLACE.fullmatch(call.name):
        indent = " " * statement.col_offset
        yield replace(statement, f"{ast.unparse(value)}\n{indent}{name} = {ast.unparse(call.array)}")


def wrong_unpacking(site: Site) -> Iterator[Edit]:
    """`state, out = rnn(x)` for `out, state = rnn(x)`, or `for a, b in xs, ys` without its `zip` or `enumerate`."""
    match site.node:
        case ast.Assign([ast.Tuple([first, second])], ast.Call() as value):
            is_from_a_library = first_name(value.func) in {"plt", *ARRAY_MODULES}
            if not is_from_a_library:
                yield replace(first, f"{ast.unparse(second)}, {ast.unparse(first)}", through=second)
        case ast.For(ast.Tuple(), ast.Call(ast.Name("zip" | "enumerate"), [ast.Name(), *_] as sequences) as pairs):
            yield replace(pairs, ", ".join(ast.unparse(sequence) for sequence in sequences))


def assumed_row_count(site: Site) -> Iterator[Edit]:
    """`batch_size` or `n_samples` for `len(x)` or `-1`: wrong for the last batch, a subset or a single sample."""
    node, call = site.node, site.call
    if isinstance(node, ast.Call | ast.Subscript) and COUNTS_ROWS.fullmatch(ast.unparse(node)):
        count: ast.expr = node
    elif call and call.name in ("view", "reshape") and len(shape := unpacked(call.rest)) > 1:
        count = shape[0]
        if integer(count) != -1:
            return
    else:
        return
    if not _runs_repeatedly(site):
        return
    if usual := _batch_size(site) or _number_of_samples(site):
        yield replace(count, ast.unparse(usual))


def _runs_repeatedly(site: Site) -> bool:
    """Whether the site is in a function or in the body of a loop, where it meets more than one array."""
    node = site.node
    while (parent := site.notebook.parents.get(node)) is not None:
        if isinstance(parent, ast.FunctionDef | ast.For | ast.While) and node in parent.body:
            return True
        node = parent
    return False


def _batch_size(site: Site) -> ast.expr | None:
    """As the notebook gives it to a loader, to a tensor's `split`, or as the step of a `range`."""
    for other in site.notebook.sites:
        if not (call := other.call):
            continue
        sizes = call.keywords("batch_size")
        if call.name in ("split", "batch") and call.is_method:
            sizes += [size for size in call.args[:1] if not ast.unparse(size).startswith("'")]
        elif call.name == "range":
            sizes += call.args[2:]
        if sizes:
            return sizes[0]
    return None


def _number_of_samples(site: Site) -> ast.expr | None:
    """The name of the first axis of the first array that is made outside a function."""
    for other in site.notebook.sites:
        call = other.call
        if call and other.function is None and (MAKES_AN_ARRAY.fullmatch(call.name) or call.name == "random"):
            for size in unpacked(call.keywords("size", "shape") or call.args)[:1]:
                if isinstance(size, ast.Name) and NAMES_A_COUNT.fullmatch(size.id):
                    return size
    return None


def array_as_one_number(site: Site) -> Iterator[Edit]:
    """Plain Python on a whole array: `max(0, x)`, `math.exp(x)`, `float(x)` for `x.float()`, `not` for `~`."""
    match site.node:
        case ast.UnaryOp(ast.Invert(), mask) as node:
            is_alone = isinstance(site.parent, ast.Assign | ast.Subscript)
            yield replace(node, f"not {operand(mask)}" if is_alone else f"(not {operand(mask)})")
        case ast.BinOp(ast.Compare() as left, ast.BitAnd() | ast.BitOr() as op, right) as node:
            word = "and" if isinstance(op, ast.BitAnd) else "or"
            yield replace(node, f"({operand(left)} {word} {operand(right)})")
    if not (call := site.call) or call.node.keywords:
        return
    if call.name in FOR_TWO_NUMBERS and len(call.args) == 2:
        yield replace(call.node.func, FOR_TWO_NUMBERS[call.name])
    elif call.name in ("float", "long") and call.is_method and call.owner is not None:
        if not isinstance(site.parent, ast.Attribute):
            yield replace(call.node, f"{'float' if call.name == 'float' else 'int'}({ast.unparse(call.owner)})")
    elif call.name in FOR_ONE_NUMBER and not call.is_method and len(call.args) == 1:
        yield from _from_math(site, call)


def _from_math(site: Site, call: Call) -> Iterator[Edit]:
    """The import goes on a line before the statement, and is not to blame."""
    statement = site.parent
    while statement is not None and not isinstance(statement, ast.stmt):
        statement = site.notebook.parents.get(statement)
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Return | ast.Expr):
        return
    text, written = ast.unparse(statement), ast.unparse(call.node)
    if text.count(written) == 1:
        text = text.replace(written, f"math.{call.name}({ast.unparse(call.args[0])})")
        text = f"import math\n{' ' * statement.col_offset}{text}"
        yield Edit(start_of(statement), end_of(statement), text, (statement.lineno + 1,))


BELIEFS: dict[str, Kind] = {
    "discarded-result": discarded_result,
    "unpacking": wrong_unpacking,
    "row-count": assumed_row_count,
    "one-number": array_as_one_number,
}
# Where one of these raises nothing, it is another correct program, or its bug is not one of shapes.
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(BELIEFS)
