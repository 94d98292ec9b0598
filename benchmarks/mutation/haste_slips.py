"""Slips of haste: too little of an array is taken, a name is taken twice, or a function is the wrong one."""

import ast
import re
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, end_of, replace, start_of
from tfdebug.mutation.sites import Call, Site, first_name, looks_like_an_array, operand
from tfdebug.mutation.slips import Kind

PAIRS_ROWS = re.compile(r"fit|\w+_score|confusion_matrix|train_test_split|TensorDataset|scatter|plot|barh?|polyfit")
LABELS_FIRST = re.compile(r"(accuracy|f1|precision|recall|roc_auc)_score|brier_\w+|confusion_matrix|sparse_softmax_\w+")
LABELS_SECOND = re.compile(r"fit|cross_entropy|nll_loss|criterion")
OTHER_MAKERS = {"eye": "ones", "outer": "dot", "column_stack": "array"}


def one_partner_shortened(site: Site) -> Iterator[Edit]:
    """One array is cut down for a quick try, and its partner is not: `x = load()[:20]`, and later `fit(x, y)`."""
    match site.node:
        case ast.Assign([ast.Name(name)], value) if site.function is None and not isinstance(value, ast.List):
            if _has_a_partner(site, name):
                yield replace(value, operand(value) + site.choose(["[:10]", "[:20]", "[::2]"]))


def _has_a_partner(site: Site, name: str) -> bool:
    for other in site.notebook.sites:
        call = other.call
        if call and other.cell >= site.cell and len(call.args) > 1 and PAIRS_ROWS.fullmatch(call.name):
            arrays = call.args[1:] if call.name == "cross_val_score" else call.args  # its first is the model
            if name in map(ast.unparse, arrays):
                return True
    return False


def misplaced_colon(site: Site) -> Iterator[Edit]:
    """A slice's colon is missing or on the wrong side: `x[:, -1]` for `x[:, :-1]`, or `y[:80]` for `y[80:]`."""
    match site.node:
        case ast.Slice(None, ast.expr() as bound, None) as node:
            flipped = f"{ast.unparse(bound)}:"
        case ast.Slice(ast.expr() as bound, None, None) as node:
            flipped = f":{ast.unparse(bound)}"
        case _:
            return
    is_one_item = ast.unparse(node) in (":1", "-1:")  # without the colon, that is a slip of brackets
    yield replace(node, flipped if is_one_item else site.choose([flipped, ast.unparse(bound)]))


def overwritten_input(site: Site) -> Iterator[Edit]:
    """A result takes the name of an input that is needed again: `x = x.mean(0)` for `centre = x.mean(0)`."""
    match site.node:
        case ast.Assign([ast.Name(name)], value) as statement if looks_like_an_array(value):
            block = getattr(site.parent, "body", [])
        case _:
            return
    uses = _mentions_after(site, name, statement)
    if statement not in block or not uses:
        return
    # The result's uses are renamed with it, so they must be close by for the edit to stay small.
    steps = block[block.index(statement) :][:3]
    while steps and not any(use in ast.walk(steps[-1]) for use in uses):
        steps.pop()
    inside = [node for step in steps for node in ast.walk(step)]
    if not all(use in inside for use in uses) or any(hasattr(step, "body") for step in steps):
        return
    inputs = set()
    for node in ast.walk(value):
        if isinstance(node, ast.Name) and node.id != name and _is_data(site, node):
            later = [use for use in _mentions_after(site, node.id, steps[-1]) if isinstance(use.ctx, ast.Load)]
            if later and not any(use in inside for use in _mentions_after(site, node.id, statement)):
                inputs.add(node.id)
    if inputs:
        text = ("\n" + " " * statement.col_offset).join(ast.unparse(step) for step in steps)
        text = re.sub(rf"(?<![\w.'\"]){name}\b(?!=)", site.choose(sorted(inputs)), text)
        yield Edit(start_of(statement), end_of(steps[-1]), text, (statement.lineno,))


def _mentions_after(site: Site, name: str, statement: ast.stmt) -> list[ast.Name]:
    mentions = []
    for other in site.notebook.sites:
        if not isinstance(node := other.node, ast.Name) or node.id != name or other.function is not site.function:
            continue
        if (other.cell, start_of(node)) > (site.cell, end_of(statement)):
            mentions.append(node)
    return mentions


def _is_data(site: Site, name: ast.Name) -> bool:
    """A guess: the name is indexed, is a factor of a matrix product, or is the array that a step works on."""
    user = site.notebook.parents[name]
    if isinstance(user, ast.Subscript):
        return user.value is name and not isinstance(user.slice, ast.Constant)
    if isinstance(user, ast.BinOp):
        return isinstance(user.op, ast.MatMult)
    if isinstance(user, ast.Attribute):
        is_a_step = re.fullmatch(r"T|reshape|view|permute|(un)?squeeze|mean|sum|dot|argmax|to_numpy", user.attr)
        return is_a_step is not None and name.id not in ("np", "jnp", "tf", "torch")
    makes_an_array = re.compile(r"zeros|ones|eye|full|arange|linspace|randn?|randint|len|range")
    return isinstance(user, ast.Call) and Call(user).array is name and not makes_an_array.fullmatch(Call(user).name)


def needless_one_hot(site: Site) -> Iterator[Edit]:
    """Labels are one-hot encoded for what takes class numbers: `svm.fit(x, to_categorical(y))` for `svm.fit(x, y)`."""
    if not (call := site.call) or len(call.args) < 2:
        return
    names = site.notebook.names
    if LABELS_FIRST.fullmatch(call.name):
        labels = call.args[0]
    elif LABELS_SECOND.fullmatch(call.name) and names.isdisjoint({"Ridge", "Lasso", "LinearRegression"}):
        labels = call.args[1]
    else:
        return
    encoders = {
        "to_categorical": "to_categorical",
        "keras": "keras.utils.to_categorical",
        "tf": "tf.keras.utils.to_categorical",
        "F": "F.one_hot",
        "nn": "nn.functional.one_hot",
        "pd": "pd.get_dummies",
    }
    if offered := [encoder for needed, encoder in encoders.items() if needed in names]:
        yield replace(labels, f"{offered[0]}({ast.unparse(labels)})")


def wrong_maker(site: Site) -> Iterator[Edit]:
    """An array is made by the wrong function: `arange(0, 1, 50)` for `linspace(0, 1, 50)`, or `ones` for `eye`."""
    if not (call := site.call) or call.owner is None or first_name(call.owner) not in ("np", "jnp", "torch"):
        return
    if call.node.keywords or not call.args:
        return
    module = ast.unparse(call.owner)
    if call.name in ("linspace", "arange") and len(call.args) == 3:
        yield replace(call.node.func, f"{module}.{'arange' if call.name == 'linspace' else 'linspace'}")
    elif call.name == "zeros" and isinstance(call.args[0], ast.Tuple) and module != "torch":
        yield replace(call.node.func, f"{module}.{site.choose(['array', 'zeros_like'])}")  # the shape is read as data
    elif call.name in OTHER_MAKERS:
        yield replace(call.node.func, f"{module}.{OTHER_MAKERS[call.name]}")


HASTE: dict[str, Kind] = {
    "partner-shortened": one_partner_shortened,
    "misplaced-colon": misplaced_colon,
    "overwritten-input": overwritten_input,
    "needless-one-hot": needless_one_hot,
    "wrong-maker": wrong_maker,
}
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(HASTE)
