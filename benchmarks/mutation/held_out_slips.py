"""Kinds of slip that are only for testing: fit and tune nothing on them."""

import ast
import re
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, insert_after, replace
from tfdebug.mutation.sites import Call, Site, integer, last_name, operand, unpacked
from tfdebug.mutation.slips import ADDS_AN_AXIS, TAKES_AN_INPUT_SIZE, Kind

# For each function, the keywords whose value goes to another parameter when it is given as the next argument.
NOT_NEXT_IN_LINE = {
    "norm": {"axis", "dim"},
    "DataFrame": {"columns"},
    "Conv2d": {"padding"},
    "conv2d": {"padding"},
    "eye": {"k"},
    "cov": {"rowvar"},
    "gather": {"batch_dims"},
    "GRU": {"bidirectional", "batch_first"},
    "LSTM": {"bidirectional", "batch_first"},
    "MultiheadAttention": {"batch_first"},
    "train_test_split": {"test_size"},
    "scatter": {"c"},
}
JOINS_END_TO_END = {"cat", "concat", "concatenate", "hstack", "vstack", "column_stack"}
MAKES_A_VECTOR = re.compile(r"arange|linspace|ravel|r?fftfreq|b?date_range|unique|setdiff1d|convolve")
KEEPS_THE_RANK = re.compile(r"sin|cos|exp|sqrt|abs|radians|sort|tile|to_numpy|astype|copy")
MAY_GIVE_NANS = re.compile(r"log(2|10|1p)?|sqrt|randn|normal|lognormal|(fit_)?transform")


def keyword_given_by_position(site: Site) -> Iterator[Edit]:
    """An option loses its name and fills another parameter: `np.linalg.norm(x, 1)` for `norm(x, axis=1)`."""
    if not (call := site.call) or not call.args:
        return
    names = NOT_NEXT_IN_LINE.get(call.name, set())
    if call.name in ("randint", "integers") and len(call.args) == 1:
        names = {"size"}  # it is read as the upper bound
    for keyword in call.node.keywords[:1]:  # an argument without a name cannot follow one with a name
        if keyword.arg in names:
            slipped = ast.Call(call.node.func, [*call.args, keyword.value], call.node.keywords[1:])
            yield replace(call.node, ast.unparse(slipped))


def plus_for_joining(site: Site) -> Iterator[Edit]:
    """Arrays are joined as lists are, which adds them: `a + b` for `torch.cat([a, b], dim=1)`."""
    if not (call := site.call) or call.is_method or call.name not in JOINS_END_TO_END:
        return
    match call.args:
        case [ast.List([first, second]) | ast.Tuple([first, second]), *_]:
            total = ast.BinOp(first, ast.Add(), second)
            is_an_operand = isinstance(site.parent, ast.Attribute | ast.BinOp | ast.Subscript | ast.UnaryOp)
            yield replace(call.node, operand(total) if is_an_operand else ast.unparse(total))


def factor_left_out(site: Site) -> Iterator[Edit]:
    """A size that is worked out lacks a factor: `n_points` for `n_points * 2`, or `height` for `height // 2`."""
    node = site.node
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Mult | ast.FloorDiv) or not _is_a_size(site):
        return
    if isinstance(node.op, ast.FloorDiv):
        yield replace(node, operand(node.left))
    elif not isinstance(site.parent, ast.BinOp):
        kept = node.right if integer(node.left) else node.left
        yield replace(node, ast.unparse(kept))


def _is_a_size(site: Site) -> bool:
    """Whether the site is in a shape, in a count, or in what the author's own layer is told."""
    node, parents = site.node, site.notebook.parents
    while isinstance(parents[node], ast.BinOp | ast.Tuple | ast.List | ast.keyword):
        node = parents[node]
    user, text = parents[node], ast.unparse(site.node)
    is_a_quotient = isinstance(site.node, ast.BinOp) and isinstance(site.node.op, ast.FloorDiv)
    if isinstance(user, ast.Assign):
        return is_a_quotient or (user.value is site.node and "len(" in text and "." not in text)
    if not isinstance(user, ast.Call):
        return False
    call = Call(user)
    if TAKES_AN_INPUT_SIZE.fullmatch(call.name) and node is [*call.args, *user.keywords][0]:
        return is_a_quotient  # a product that is a layer's input size belongs to the kind "size"
    own = {other.node.name for other in site.notebook.sites if isinstance(other.node, ast.ClassDef)}
    if call.name in own or call.name == "arange":
        return True
    return any(size in ast.walk(site.node) for size in call.sizes())


def cleaned_by_an_elementwise_mask(site: Site) -> Iterator[Edit]:
    """Missing values are dropped item by item, which flattens a table: a new line `x = x[~np.isnan(x)]`."""
    match site.node:
        case ast.Assign([ast.Name(name)], value) as statement if isinstance(site.parent, ast.Module):
            text = ast.unparse(value)
        case _:
            return
    if not any(_may_give_nans(node) for node in ast.walk(value)) or _is_a_vector(site, value):
        return
    if isinstance(value, ast.Dict | ast.List) or re.search(r"\b(pd|tf|th)\.", text):
        return  # these are not cleaned with NumPy's or torch's `isnan`
    module = "torch" if "torch." in text else "np"
    if module in site.notebook.names:
        mask = site.choose([f"~{module}.isnan({name})", f"{module}.isfinite({name})"])
        yield insert_after(statement, f"{name} = {name}[{mask}]")


def _may_give_nans(node: ast.AST) -> bool:
    """Random numbers count, because they stand in for measurements."""
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Div) and isinstance(node.right, ast.Subscript | ast.Call)
    return isinstance(node, ast.Call) and MAY_GIVE_NANS.fullmatch(last_name(node.func)) is not None


def vector_indexed_as_a_table(site: Site) -> Iterator[Edit]:
    """A vector is taken to have columns, as its partner does: `y[:100, :]` or `y[keep, 0]` for `y[:100]`, `y[keep]`."""
    match site.node:
        case ast.Subscript(ast.Name() as array, index) if not isinstance(index, ast.Tuple | ast.Constant):
            if _is_a_vector(site, array):
                yield replace(index, f"{ast.unparse(index)}, {site.choose([':', ':', '0'])}")


def _is_a_vector(site: Site, node: ast.expr, seen: tuple[str, ...] = ()) -> bool:
    """A guess, from how the value is first made."""
    match node:
        case ast.Name(name) if name not in seen:
            for other in site.notebook.sites:
                match other.node:
                    case ast.Assign([ast.Name(target)], value) if target == name:
                        return _is_a_vector(site, value, (*seen, name))
        case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
            if not any(_adds_an_axis(part) for part in ast.walk(node)):
                return _is_a_vector(site, left, seen) or _is_a_vector(site, right, seen)
        case ast.Subscript(_, ast.Constant(str())) | ast.Attribute(ast.Attribute(), "values"):
            return "pd" in site.notebook.names  # a table's column
        case ast.Subscript(array, index) if not isinstance(index, ast.Tuple):
            return _is_a_vector(site, array, seen)
        case ast.Call():
            call = Call(node)
            if call.name in ("zeros", "ones", "randn", "rand"):
                return len(unpacked(call.args)) == 1
            if call.name in ("uniform", "normal", "randint"):
                return len(call.args) == 3 and not any(isinstance(arg, ast.Tuple | ast.List) for arg in call.args)
            if KEEPS_THE_RANK.fullmatch(call.name) and call.array is not None:
                is_a_column = call.name == "to_numpy" and isinstance(call.array, ast.Attribute)
                return is_a_column or _is_a_vector(site, call.array, seen)
            return MAKES_A_VECTOR.fullmatch(call.name) is not None
    return False


def _adds_an_axis(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and ADDS_AN_AXIS.fullmatch(ast.unparse(node.slice)) is not None


def position_counted_from_one(site: Site) -> Iterator[Edit]:
    """A column or a shape's entry is numbered as in R or MATLAB: `xy[:, 2]` for `xy[:, 1]`, the second column."""
    match site.node:
        case ast.Subscript(_, ast.Tuple([_, *_, last])) | ast.Subscript(ast.Attribute(_, "shape"), last):
            # 1 for 0 is another valid column, or belongs to the kind "size".
            if (value := integer(last)) is not None and value > 0:
                yield replace(last, str(value + 1))


HELD_OUT: dict[str, Kind] = {
    "held-out-1": keyword_given_by_position,
    "held-out-2": plus_for_joining,
    "held-out-3": factor_left_out,
    "held-out-4": cleaned_by_an_elementwise_mask,
    "held-out-5": vector_indexed_as_a_table,
    "held-out-6": position_counted_from_one,
}
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(HELD_OUT)
