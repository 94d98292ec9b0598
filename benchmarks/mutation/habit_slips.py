"""Slips in the use of Python itself: its brackets, its scopes, its lists and its types of number."""

import ast
import re
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, replace, start_of
from tfdebug.mutation.sites import Call, Site, first_name, looks_like_an_array, operand
from tfdebug.mutation.slips import Kind

CHANGES_THE_SHAPE = re.compile(r"reshape|view|permute|transpose|(un)?squeeze|flatten|ravel|argm(ax|in)|mean|sum|max")
KEEPS_THE_SHAPE = re.compile(r"exp|log|sqrt|abs|sin|cos|tanh|relu|sigmoid|round|float|int|array|print")
JOINS_A_LIST = re.compile(r"(as)?array|\w*[Tt]ensor|\w*stack|cat|concat(enate)?|DataFrame")
OTHER_DTYPES = {"float32": "float64", "float": "long", "long": "float", "int": "float", "bool": "float"}
OTHER_TENSORS = {"FloatTensor": "tensor", "LongTensor": "Tensor", "tensor": "Tensor"}


def misplaced_parenthesis(site: Site) -> Iterator[Edit]:
    """`a - b.mean(0)` for `(a - b).mean(0)`, or `f(x).reshape(-1, 1)` for `f(x.reshape(-1, 1))`."""
    match site.node:
        case ast.Attribute(ast.BinOp() | ast.Compare() as inner, name) as node if CHANGES_THE_SHAPE.fullmatch(name):
            if not ast.unparse(inner)[-1].isdigit():
                yield replace(node, f"{ast.unparse(inner)}.{name}")
        case ast.BinOp(ast.BinOp(_, ast.Add() | ast.Sub()) as left, ast.MatMult(), right) as node:
            yield replace(node, f"{ast.unparse(left)} @ {operand(right)}")
    if not (call := site.call) or not call.args or KEEPS_THE_SHAPE.fullmatch(call.name):
        return
    first, *rest = call.args
    match first:
        case ast.Call(ast.Attribute(array, name)) if Call(first).is_method and CHANGES_THE_SHAPE.fullmatch(name):
            if not rest and call.name not in ("append", "extend"):
                step = ast.unparse(first).removeprefix(operand(array))
                yield replace(call.node, call.with_args([array]) + step)
        case ast.BinOp(left, _, right) if not rest and call.name not in ("range", "append", "extend"):
            is_a_number = isinstance(left, ast.Constant) or isinstance(right, ast.Constant)
            if not is_a_number:
                closed_early = ast.Call(call.node.func, [left], call.node.keywords)
                yield replace(call.node, operand(ast.BinOp(closed_early, first.op, right)))


def global_for_parameter(site: Site) -> Iterator[Edit]:
    """`y_train` for the parameter `labels`: left over from before the code became a function, and right just once."""
    node = site.node
    if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load) or site.function is None:
        return
    callers = _arguments_for(site, site.function, node.id)
    if len({ast.unparse(argument) for _, argument in callers}) < 2:
        return
    caller, argument = callers[0]
    while isinstance(argument, ast.Subscript) and isinstance(argument.slice, ast.Slice | ast.Name):
        argument = argument.value  # all the data, of which the function was given some rows
    if caller.function is None and isinstance(argument, ast.Name) and argument.id not in _locals(site.function):
        yield replace(node, argument.id)


def _arguments_for(site: Site, function: ast.FunctionDef, name: str) -> list[tuple[Site, ast.expr]]:
    """Each call of the function, in the notebook's order, with what it gives the parameter."""
    parameters = [parameter.arg for parameter in function.args.args if parameter.arg != "self"]
    if name not in parameters:
        return []
    position, given = parameters.index(name), []
    for other in site.notebook.sites:
        if (call := other.call) and call.name == function.name and len(call.args) > position:
            given.append((other, call.args[position]))
    return sorted(given, key=lambda pair: (pair[0].cell, start_of(pair[1])))


def _locals(function: ast.FunctionDef) -> set[str]:
    stored = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {parameter.arg for parameter in function.args.args}


def badly_collected(site: Site) -> Iterator[Edit]:
    """A result overwrites its collection, or is spliced in: `out = row` for `out[i] = row`, `extend` for `append`."""
    match site.node:
        case ast.Assign([ast.Subscript(ast.Name() as whole, index) as part], value):
            if not isinstance(index, ast.Constant | ast.List) and not isinstance(value, ast.Constant):
                yield replace(part, whole.id)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "extend") as method)):
            yield replace(method, f"{name}.append")
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append") as method, [value])) as statement:
            if not _is_read_as_an_array(site, name):
                return
            if looks_like_an_array(value):
                yield replace(method, f"{name}.extend")
            yield replace(statement, f"{name} = [{ast.unparse(value)}]")


def _is_read_as_an_array(site: Site, name: str) -> bool:
    """Whether the list is joined into one, or plotted against something: only then does its length matter."""
    calls = [other.call for other in site.notebook.sites if other.call]
    readers = [call for call in calls if name in map(ast.unparse, call.args)]
    return any(JOINS_A_LIST.fullmatch(call.name) or (call.name == "plot" and len(call.args) > 1) for call in readers)


def wrong_number_type(site: Site) -> Iterator[Edit]:
    """Floats where integers are needed, or doubles for floats: by `/` for `//`, a `dtype`, or a tensor's maker."""
    match site.node:
        case ast.BinOp(left, ast.FloorDiv(), right) as node:
            yield replace(node, ast.unparse(ast.BinOp(left, ast.Div(), right)))
    if not (call := site.call):
        return
    for dtype in call.keywords("dtype") + (call.args if call.name == "astype" else []):
        text = ast.unparse(dtype)
        word = text.strip("'").split(".")[-1]
        is_strict = "torch" in site.notebook.names or (word == "int" and call.name != "astype")
        if is_strict and word in OTHER_DTYPES and text != "float":
            yield replace(dtype, text.replace(word, OTHER_DTYPES[word]))
    if first_name(call.node.func) == "torch" and call.name in OTHER_TENSORS and not call.node.keywords:
        is_cast_next = isinstance(site.parent, ast.Attribute) and site.parent.attr in ("float", "long")
        if not is_cast_next:
            yield replace(call.node.func, f"torch.{OTHER_TENSORS[call.name]}")
    if ast.unparse(call.node.func) == "np.arange" and len(call.args) == 1 and isinstance(site.parent, ast.Tuple):
        count = operand(call.args[0])
        yield replace(call.node, f"np.linspace(0, {count} - 1, {count})")


HABITS: dict[str, Kind] = {
    "parenthesis": misplaced_parenthesis,
    "global": global_for_parameter,
    "collection": badly_collected,
    "number-type": wrong_number_type,
}
# Where one of these raises nothing, it is another correct program, or its bug is not one of shapes.
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(HABITS)
