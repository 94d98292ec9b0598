"""Kinds of slip in which one thing is taken for a related one."""

import ast
import re
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, replace
from tfdebug.mutation.sites import Call, Site, first_name, integer, last_name, operand, unpacked
from tfdebug.mutation.slips import Kind

MAKES_AN_ARRAY = {"zeros", "ones", "empty", "randn", "rand"}
WRAPS_DATA = re.compile(r"enumerate|zip|\w*Dataset|DataLoader|from_tensor_slices|batch|shuffle")
NAMES_A_NUMBER = re.compile(r"(?i)lr|l2|pi|eps\w*|lam\w*|gamma|\w*(rate|size|dim|scale|decay)|(n|num)_\w+")
OTHER_ANSWERS = {"argmax": "max", "argmin": "min", "predict": "predict_proba", "predict_proba": "predict"}
OTHER_ANSWERS |= {"argsort": "sort", "transform": "fit_transform", "inverse_transform": "transform"}


def shape_of_another_rank(site: Site) -> Iterator[Edit]:
    """A shape with an entry too few or too many: `zeros(n)` for `zeros((n, 1))`, or a batch axis in `input_shape`."""
    if not (call := site.call):
        return
    for shape in call.keywords("shape") + call.args[:1] if call.name == "Input" else call.keywords("input_shape"):
        if isinstance(shape, ast.Tuple):
            yield replace(shape, ast.unparse(ast.Tuple([ast.Constant(None), *shape.elts])))
            if len(shape.elts) > 1:
                yield replace(shape, ast.unparse(ast.Tuple(shape.elts[:-1])))
    if call.name not in ("reshape", "view", *MAKES_AN_ARRAY):
        return
    entries = unpacked(call.args if call.name in MAKES_AN_ARRAY else call.rest)
    sizes = [ast.unparse(entry) for entry in entries]
    if len(sizes) == 2 and "1" in sizes and call.name not in MAKES_AN_ARRAY:
        return  # it would be the same as no reshape at all
    if len(sizes) > 1 and "1" in sizes:
        sizes.remove("1")
        yield replace(entries[0], ", ".join(sizes), through=entries[-1])
    elif (len(sizes) > 2 and call.name in MAKES_AN_ARRAY) or sizes[1:] == ["-1"]:
        yield replace(entries[0], ", ".join(sizes[1:]), through=entries[-1])
    elif len(sizes) == 1 and call.name in ("zeros", "ones") and not sizes[0].endswith("shape"):
        yield replace(call.args[0], f"({sizes[0]}, 1)")


def not_this_turns_data(site: Site) -> Iterator[Edit]:
    """A loop uses all the data, or an earlier loop's last batch: `loss(out, y_train)` for `loss(out, yb)`."""
    if not isinstance(loop := site.node, ast.For | ast.comprehension):
        return
    items, wholes = unpacked([loop.target]), _looped_over(site, loop.iter)
    for node in ast.walk(loop if isinstance(loop, ast.For) else site.parent or loop):
        user = site.notebook.parents.get(node)
        is_looked_up = isinstance(user, ast.Call) and last_name(user.func) in ("index", "get")
        is_data = isinstance(user, ast.Call | ast.BinOp | ast.Compare | ast.Attribute) and not is_looked_up
        if isinstance(node, ast.Name) and is_data and len(items) == len(wholes):
            for item, whole in zip(items, wholes, strict=True):
                if whole and last_name(item) == node.id:
                    yield replace(node, whole)
    if not isinstance(loop, ast.For) or len(items) < 2:
        return
    left_over = set()
    for other in site.notebook.sites:
        if isinstance(other.node, ast.For) and other.function is None and other.cell < site.cell:
            left_over |= {last_name(item) for item in unpacked([other.node.target])}
    for item in items:
        if len(name := last_name(item)) > 1 and name in left_over:
            yield replace(item, name[:-1] if name.endswith("s") else f"{name}s")


def _looped_over(site: Site, source: ast.expr) -> list[str]:
    """What each loop variable is a part of, seen through loaders and `zip`. Empty text where it has no name."""
    if isinstance(source, ast.Name):
        values = _values_of(site, source.id)
        if values and isinstance(values[0], ast.Call) and WRAPS_DATA.fullmatch(last_name(values[0].func)):
            return _looped_over(site, values[0]) if source.id not in ast.unparse(values[0]) else []
        is_of_arrays = not any(isinstance(value, ast.List) and value.elts for value in values)
        return [source.id if is_of_arrays and not re.search("(?i)loader|layer|block", source.id) else ""]
    if not isinstance(source, ast.Call) or not WRAPS_DATA.fullmatch((call := Call(source)).name) or not call.args:
        return [""]
    if call.name in ("batch", "shuffle") and call.owner is not None:
        return _looped_over(site, call.owner)
    wholes = [""] if call.name == "enumerate" else []
    for part in call.args[:1] if call.name in ("enumerate", "DataLoader") else unpacked(call.args):
        wholes += _looped_over(site, part)
    return wholes


def _values_of(site: Site, name: str) -> list[ast.expr]:
    assignments = [other.node for other in site.notebook.sites if isinstance(other.node, ast.Assign)]
    return [assignment.value for assignment in assignments if last_name(assignment.targets[0]) == name]


def other_answer(site: Site) -> Iterator[Edit]:
    """A related question is asked: `max` for `argmax`, `predict_proba` for `predict`, `size` for the row count."""
    match site.node:
        case ast.Subscript(ast.Attribute(array, "shape"), ast.Constant(0)) as node:
            if site.notebook.names.isdisjoint({"torch", "tf"}):
                yield replace(node, f"{operand(array)}.size")
    if not (call := site.call) or call.owner is None or call.name not in OTHER_ANSWERS:
        return
    owner = operand(call.owner)
    if call.name == "predict":
        is_offered = any(name.endswith(("Classifier", "LogisticRegression", "NB")) for name in site.notebook.names)
    elif call.name == "transform":
        fits = [other.call for other in site.notebook.sites if other.call and other.call.name.startswith("fit")]
        is_offered = not any(len(fit.args) > 1 and last_name(fit.owner or fit.node) == owner for fit in fits)
        for made in _values_of(site, owner):
            if isinstance(made, ast.Call) and last_name(made.func) == "fit" and len(made.args) > 1:
                is_offered = False  # a new fit would need the labels
    else:
        gives_a_pair = "torch" in site.notebook.names and bool(call.rest or call.keywords("dim"))
        is_in_place = call.name == "argsort" and call.is_method
        is_offered = not gives_a_pair and not is_in_place and first_name(call.owner) != "tf"
    if is_offered:
        yield replace(call.node.func, f"{owner}.{OTHER_ANSWERS[call.name]}")


def matrix_product_for_elementwise(site: Site) -> Iterator[Edit]:
    """A formula's product read as one of matrices: `np.dot(delta, 1 - h**2)` or `x @ mask` for `x * mask`."""
    match site.node:
        case ast.BinOp(left, ast.Mult(), right) as node if not (_is_a_number(site, left) or _is_a_number(site, right)):
            product = ast.BinOp(left, ast.MatMult(), right)
            forms = [operand(product) if isinstance(site.parent, ast.BinOp) else ast.unparse(product)]
            if site.notebook.names & {"torch", "jnp", "tf", "np"} == {"np"}:
                forms.append(f"np.dot({ast.unparse(left)}, {ast.unparse(right)})")
            yield replace(node, site.choose(forms))


def _is_a_number(site: Site, node: ast.expr) -> bool:
    """A guess. Nobody would write a matrix product with a plain number, or with a list."""
    match node:
        case ast.BinOp(left, _, right):
            return _is_a_number(site, left) and _is_a_number(site, right)
        case ast.UnaryOp(_, inner):
            return _is_a_number(site, inner)
        case ast.Call(function):
            return last_name(function) in ("len", "size", "item", "int") or first_name(function) == "math"
        case ast.Subscript(owner, index):
            return last_name(owner) == "shape" or (isinstance(index, ast.Constant) and integer(index) is None)
        case ast.Name(name) if any(isinstance(value, ast.Constant) for value in _values_of(site, name)):
            return True
    return isinstance(node, ast.Constant | ast.List) or NAMES_A_NUMBER.fullmatch(last_name(node)) is not None


CONFUSIONS: dict[str, Kind] = {
    "shape-rank": shape_of_another_rank,
    "whole-for-part": not_this_turns_data,
    "other-answer": other_answer,
    "matrix-product": matrix_product_for_elementwise,
}
# Where one of these raises nothing, it is another correct program, or its bug is not one of shapes.
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(CONFUSIONS)
