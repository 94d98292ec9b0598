"""Slips that follow the grammar and no habit: any step, index, argument, operator or callee is changed at random.

Fitted on people's habits alone, the cost would rule out each edit that happens to mend none of those.
"""

import ast
import copy
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, replace
from tfdebug.mutation.sites import ARRAY_MODULES, Site, first_name, integer, looks_like_an_array, operand
from tfdebug.mutation.slips import Kind

STEPS = (
    *("{}[0]", "{}[-1]", "{}[1:]", "{}[:-1]", "{}[:5]", "{}[::2]", "{}[:, 0]", "{}[:, 1:]", "{}[:, :1]", "{}[None]"),
    *("{}.T", "{}.flatten()", "{}.squeeze()", "{}.mean(0)", "{}.sum(-1)", "{}.max()", "{}.argmax(-1)", "{}.shape"),
    *("len({})", "[{}]", "np.unique({})", "np.diff({})", "np.tile({}, 2)", "np.concatenate({})", "np.diag({})"),
)
STEPS_OF_A_SIZE = ("{} + 1", "{} - 1", "{} * 2", "{} // 2")
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv)


def _is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store)


def _is_an_array(site: Site, node: ast.AST) -> bool:
    """A guess: it looks like one, or is a variable that is indexed or was assigned one."""
    if not isinstance(node, ast.Name):
        return looks_like_an_array(node)
    for other in site.notebook.sites:
        match other.node:
            case ast.Assign([ast.Name(name)], value) if name == node.id and looks_like_an_array(value):
                return True
            case ast.Subscript(ast.Name(name), ast.Tuple() | ast.Slice()) if name == node.id:
                return True
    return False


def extra_step(site: Site) -> Iterator[Edit]:
    node, parent = site.node, site.parent
    is_handed_on = isinstance(parent, ast.Call | ast.Assign | ast.BinOp | ast.Return) and _is_read(node)
    if is_handed_on and node is not getattr(parent, "func", None) and _is_an_array(site, node):
        steps = [step for step in STEPS if "np" in site.notebook.names or not step.startswith("np.")]
        yield replace(node, site.choose(steps).format(operand(node)))


def changed_size(site: Site) -> Iterator[Edit]:
    sizes = site.call.sizes() if site.call else []
    if isinstance(site.node, ast.Slice):
        sizes = [bound for bound in (site.node.lower, site.node.upper) if bound]
    for size in sizes:
        if integer(size) is None and not isinstance(site.notebook.parents[size], ast.BinOp):
            yield replace(size, site.choose(STEPS_OF_A_SIZE).format(operand(size)))


def missing_step(site: Site) -> Iterator[Edit]:
    """An operand stands for the whole expression."""
    node = site.node
    if site.call and site.call.array and looks_like_an_array(node):
        yield replace(site.call.node, operand(site.call.array))
    elif isinstance(node, ast.Subscript) and _is_read(node) and _is_an_array(site, node.value):
        yield replace(node, operand(node.value))
    elif isinstance(node, ast.BinOp) and integer(node.right) in (1, 2):
        yield replace(node, operand(node.left))


def changed_index(site: Site) -> Iterator[Edit]:
    if not isinstance(site.node, ast.Subscript) or isinstance(getattr(site.node.slice, "value", None), str):
        return
    key = site.node.slice
    items = [ast.unparse(item) for item in getattr(key, "elts", [key])]
    keys = [[":", *items], [*items, "0"], items[::-1], items[1:], items[:-1]]
    for position, item in enumerate(items):
        lower, colon, upper = item.partition(":")
        others = [f"{upper}:{lower}", lower or upper, f"{lower}:", f":{upper}"] if colon else [f"{item}:", f":{item}"]
        others += [item.replace("-", "", 1)]
        keys += [[*items[:position], other, *items[position + 1 :]] for other in others if other]
    if not isinstance(key, ast.List):
        yield replace(key, ", ".join(site.choose([other for other in keys if other and other != items])))


def changed_arguments(site: Site) -> Iterator[Edit]:
    """One is left out, or two change places."""
    if not (call := site.call) or any(isinstance(given, ast.Starred) for given in call.args):
        return
    if call.name == "print" or not (looks_like_an_array(call.node) or call.sizes()):
        return
    calls = [call.without(keyword) for keyword in call.node.keywords]
    for position in range(1, len(call.args)):
        before, after = call.args[: position - 1], call.args[position + 1 :]
        calls.append(call.with_args([*before, call.args[position], call.args[position - 1], *after]))
    if len(call.rest) > 1:
        calls.append(call.with_args(call.args[:-1]))
    if calls:
        yield replace(call.node, site.choose(calls))


def changed_operator(site: Site) -> Iterator[Edit]:
    node = site.node
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, OPERATORS) or isinstance(site.parent, ast.BinOp):
        return
    if not _is_an_array(site, node) and isinstance(site.parent, ast.Call | ast.Tuple | ast.Slice | ast.keyword):
        changed = copy.copy(node)
        changed.op = site.choose([other for other in OPERATORS if not isinstance(node.op, other)])()
        yield replace(node, ast.unparse(changed))


def changed_callee(site: Site) -> Iterator[Edit]:
    """For another function of the same library, which the notebook calls with as many arguments."""
    if not (call := site.call) or not call.owner or first_name(call.owner) not in {*ARRAY_MODULES, "nn", "layers"}:
        return
    owner, names = ast.unparse(call.owner), set()
    for other in filter(None, (each.call for each in site.notebook.sites)):
        if other.owner and ast.unparse(other.owner) == owner and len(other.args) == len(call.args):
            names.add(other.name)
    if others := sorted(names - {call.name}):
        yield replace(call.node.func, f"{owner}.{site.choose(others)}")


RANDOM: dict[str, Kind] = {
    "any-step": extra_step,
    "any-size": changed_size,
    "any-missing-step": missing_step,
    "any-index": changed_index,
    "any-argument": changed_arguments,
    "any-operator": changed_operator,
    "any-callee": changed_callee,
}
