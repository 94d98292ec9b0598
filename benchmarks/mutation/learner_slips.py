"""Kinds of slip that people ask about in forums."""

import ast
import re
from collections.abc import Iterator

from tfdebug.mutation.edits import Edit, remove, replace
from tfdebug.mutation.sites import Call, Site, integer, last_name, operand
from tfdebug.mutation.slips import Kind

CONVOLUTION = re.compile(r"Conv(Transpose)?\dd|Conv\dD(Transpose)?")
POOLING = re.compile(r"(Max|Avg|Average)Pool(ing)?\d[dD]|(max|avg)_pool\dd|UpSampling\dD")
HAS_A_RANK = re.compile(r"(Conv|BatchNorm|\w*Pool(?:ing)?|(?:max|avg)_pool)([123])([dD])")
MAKES_AN_ARRAY = re.compile(r"array|asarray|tensor|as_tensor|(Float|Long)?Tensor|constant")
TAKES_ROWS = re.compile(r"predict(_proba)?|(fit_|inverse_)?transform")
TAKES_NAMES = {"columns", "index", "target_names", "display_labels", "labels", "tick_label"}
PREPARES_A_TABLE = {"drop", "get_dummies", "reindex", "select_dtypes"}
TAKES_SCORES = re.compile(r"criterion|loss_f\w*|cross_entropy|nll_loss")
TAKES_LABELS = re.compile(r"confusion_matrix|classification_report|(accuracy|f1|precision|recall)_score")
NAMES_LABELS = re.compile(r"(?i)y|y_?(train|tr|all)|\w*(label|target|class|grade)(e?s)?")


def wrong_window(site: Site) -> Iterator[Edit]:
    """A kernel or a pool is resized, and the layers after it are not: `Conv2d(3, 6, 5)` for `Conv2d(3, 6, 3)`."""
    if not (call := site.call):
        return
    windows = call.keywords("kernel_size", "pool_size")
    if CONVOLUTION.fullmatch(call.name):
        if "'same'" in map(ast.unparse, call.keywords("padding")):
            return  # the result keeps its size, whatever the kernel
        is_of_torch = call.name.endswith("d")  # its layers are told their input's channels first
        windows += call.args[2:3] if is_of_torch else call.args[1:2]
    elif POOLING.fullmatch(call.name):
        windows += call.args[1:2] if call.name.islower() else call.args[:1]
    for window in windows:
        sides = window.elts if isinstance(window, ast.Tuple) else [window]
        if size := integer(sides[0]):
            other = site.choose([3, 4]) if size == 2 else 3 if size > 3 else size + 2
            yield replace(sides[0], ", ".join([str(other)] * len(sides)), through=sides[-1])


def layer_of_another_rank(site: Site) -> Iterator[Edit]:
    """A layer for pictures on sequences, or the reverse: `BatchNorm2d` for `BatchNorm1d`, `Conv1D` for `Conv2D`."""
    if not (call := site.call) or not (parts := HAS_A_RANK.fullmatch(call.name)):
        return
    name = f"{parts[1]}{1 if parts[2] == '2' else 2}{parts[3]}"
    if any(isinstance(argument, ast.Tuple) for argument in call.args + call.keywords("kernel_size", "pool_size")):
        return  # whoever writes out both sides of a window knows the rank
    if call.owner is not None:
        yield replace(call.node.func, f"{operand(call.owner)}.{name}")
    elif name in site.notebook.names:
        yield replace(call.node.func, name)


def item_left_out(site: Site) -> Iterator[Edit]:
    """A typed list lacks an item: `columns=["a", "b"]` for three columns, or a new sample with a value too few."""
    node = site.node
    if not isinstance(node, ast.List) or len(node.elts) < 2 or node.lineno != node.end_lineno:
        return
    if not all(isinstance(item, ast.Constant | ast.UnaryOp) for item in node.elts):
        return
    user = site.parent
    if isinstance(user, ast.List):
        if node is not user.elts[-1]:
            return  # one row stands for a table, or long tables would crowd out the other lists
        user = site.notebook.parents.get(user)
    match user:
        case ast.keyword(name):
            is_counted = name in TAKES_NAMES and not _is_in_call(site, user, "drop", "get_dummies")
        case ast.Call(function):
            name = last_name(function)
            is_counted = bool(MAKES_AN_ARRAY.fullmatch(name) or TAKES_ROWS.fullmatch(name))
        case _:
            is_counted = isinstance(user, ast.Assign)
    if is_counted:
        forgotten = site.choose(node.elts)
        yield replace(node, ast.unparse(ast.List([item for item in node.elts if item is not forgotten])))


def _is_in_call(site: Site, node: ast.AST, *names: str) -> bool:
    call = site.notebook.parents.get(node)
    return isinstance(call, ast.Call) and last_name(call.func) in names


def unprepared_table(site: Site) -> Iterator[Edit]:
    """The target, an id or raw text stays among the features: `df` for `df.drop(columns="y")` or `get_dummies(df)`."""
    if (call := site.call) and call.name in PREPARES_A_TABLE and "pd" in site.notebook.names:
        table = call.args[0] if call.name == "get_dummies" and call.args else call.owner
        if table is not None and ast.unparse(table) != "self":
            yield from _without_step(site, call, table)
    match site.node:
        case ast.Subscript(ast.Name(table_name), ast.Name(columns), ast.Load()) as node:
            if "pd" in site.notebook.names and re.search(r"(?i)cols|columns|features|predictors", columns):
                yield replace(node, table_name)
        case ast.Subscript(ast.Attribute(_, "iloc"), ast.Tuple([ast.Slice(), ast.Slice() as kept]), ast.Load()):
            yield replace(kept, ":")


def _without_step(site: Site, step: Call, table: ast.expr) -> Iterator[Edit]:
    """Nobody writes `df = df`, so there the whole line goes."""
    match site.parent:
        case ast.Assign([target]) as statement if ast.unparse(target) == ast.unparse(table):
            body = getattr(site.notebook.parents[statement], "body", [])
            if statement in body and len(body) > 1:
                yield remove(statement, body)
        case _:
            yield replace(step.node, operand(table))


def counted_from_one(site: Site) -> Iterator[Edit]:
    """An id reaches the size of its table: labels from 1 to `n`, or `Embedding(len(words), 8)` with 0 for padding."""
    match site.node:
        case ast.BinOp(ast.Call(function) as count, ast.Add(), ast.Constant(1 | 2)) as node:
            is_a_size = isinstance(site.parent, ast.Assign) or _is_in_call(site, node, "Embedding", "zeros", "eye")
            if is_a_size and last_name(function) in ("len", "max", "nunique"):
                yield replace(node, ast.unparse(count))
        case ast.Assign([target], ast.BinOp(ids, ast.Sub(), ast.Constant(1)) as node):
            if NAMES_LABELS.fullmatch(last_name(target)):
                yield replace(node, ast.unparse(ids))
        case ast.DictComp(_, ast.Name(number) as value, [ast.comprehension(ast.Tuple([counter, _]), ast.Call() as of)]):
            starts_at_zero = last_name(of.func) == "enumerate" and len(of.args) == 1 and not of.keywords
            if starts_at_zero and last_name(counter) == number:
                yield replace(value, f"{number} + 1")
    if not (call := site.call) or call.name not in ("randint", "integers") or not isinstance(site.parent, ast.Assign):
        return
    if len(call.args) > 2 and integer(call.args[0]) == 0:
        stop = call.args[1]
        if (size := integer(stop)) not in (255, 256):  # those are pixels, not ids
            yield replace(call.args[0], f"1, {size + 1 if size else ast.unparse(stop) + ' + 1'}", through=stop)


def needless_argmax(site: Site) -> Iterator[Edit]:
    """Classes are picked from labels, or before the loss: `criterion(out.argmax(1), y)` for `criterion(out, y)`."""
    if not (call := site.call) or len(call.args) < 2:
        return
    if TAKES_SCORES.fullmatch(call.name) and "torch" in site.notebook.names:
        is_of_classes = call.name in ("cross_entropy", "nll_loss") or any(
            other.call and other.call.name in ("CrossEntropyLoss", "NLLLoss") for other in site.notebook.sites
        )
        if not is_of_classes:
            return
        forms = ["{}.argmax(1)", "torch.argmax({}, dim=1)", "torch.max({}, 1)[1]"]
    elif TAKES_LABELS.fullmatch(call.name) and "np" in site.notebook.names:
        forms = ["np.argmax({}, axis=1)"]
    else:
        return
    for argument in call.args[:2]:
        if "argmax" not in ast.unparse(argument):
            yield replace(argument, site.choose(forms).format(operand(argument)))


def transpose_on_the_other_side(site: Site) -> Iterator[Edit]:
    """The wrong factor of a product is transposed: `X @ delta.T` for `X.T @ delta`."""
    match site.node:
        case ast.BinOp(left, ast.MatMult(), right):
            pass
        case ast.Call(ast.Attribute(_, "dot" | "matmul" | "mm" | "bmm"), [left, right]):
            pass
        case ast.Call(ast.Attribute(left, "dot" | "matmul" | "mm" | "bmm"), [right]):
            pass
        case _:
            return
    (first, first_turn), (second, second_turn) = _transposed(left), _transposed(right)
    if bool(first_turn) == bool(second_turn):
        return
    left = ast.parse(operand(first) + second_turn, mode="eval").body
    right = ast.parse(operand(second) + first_turn, mode="eval").body
    if (call := site.call) is None:
        yield replace(site.node, ast.unparse(ast.BinOp(left, ast.MatMult(), right)))
    elif len(call.args) == 2:
        yield replace(call.node, call.with_args([left, right]))
    else:
        yield replace(call.node, f"{operand(left)}.{call.name}({ast.unparse(right)})")


def _transposed(factor: ast.expr) -> tuple[ast.expr, str]:
    """The array, and the text that transposes it, which is empty if nothing does."""
    match factor:
        case ast.Attribute(array, "T" | "mT"):
            return array, f".{factor.attr}"
        case ast.Call(ast.Attribute(array, "t" | "transpose")) if Call(factor).is_method:
            return array, ast.unparse(factor).removeprefix(operand(array))
    return factor, ""


def wrong_count_of_names(site: Site) -> Iterator[Edit]:
    """Too few or too many names are unpacked: `h, w = img.shape` for `h, w, _ =`, or `out, (h, c) = gru(x)`."""
    match site.node:
        case ast.Assign([ast.Tuple(names)], ast.Call() | ast.Attribute(_, "shape") | ast.Name() as source):
            pass
        case ast.For(ast.Tuple(names), ast.Name() as source):
            pass
        case _:
            return
    read = {
        other.node.id
        for other in site.notebook.sites
        if isinstance(other.node, ast.Name) and isinstance(other.node.ctx, ast.Load)
    }
    texts = [ast.unparse(name) for name in names]
    unused = [name for name in names if isinstance(name, ast.Name) and name.id not in read]
    maker = last_name(source.func) if isinstance(source, ast.Call) else last_name(source)
    if unused and len(names) > 2:
        texts.pop(names.index(unused[-1]))
    elif re.search("(?i)gru|rnn", maker) and names[-1] in unused:
        texts[-1] = "(h_n, c_n)"  # as an LSTM would give
    elif re.search("(?i)shape|size|loader|batch|data|step|evaluate", maker) and "*" not in "".join(texts):
        texts.append("_")  # as the tutorial's pictures, batches or environment had one more
    else:
        return
    yield replace(names[0], ", ".join(texts), through=names[-1])


def wrapped_in_a_list(site: Site) -> Iterator[Edit]:
    """What is a list or an array already gets brackets too: `np.array([rows])` for `np.array(rows)`."""
    if not (call := site.call):
        return
    takes_data = MAKES_AN_ARRAY.fullmatch(call.name) or call.name == "DataFrame"
    if TAKES_ROWS.fullmatch(call.name) and site.notebook.names.isdisjoint({"keras", "tf", "layers"}):
        # Keras reads a list as the model's several inputs, and a vectoriser fails over the type of a text.
        takes_data = not any(name.endswith("Vectorizer") for name in site.notebook.names)
    if takes_data and call.args and isinstance(data := call.args[0], ast.Name | ast.Subscript | ast.Attribute):
        yield replace(data, f"[{ast.unparse(data)}]")


def chained_index(site: Site) -> Iterator[Edit]:
    """An array is indexed like a list of lists: `x[:][0]` for `x[:, 0]`, or `x[a:b][c:d]` for `x[a:b, c:d]`."""
    match site.node:
        case ast.Subscript(array, ast.Tuple([ast.Slice() as rows, columns])) as node:
            adds_an_axis = ast.unparse(columns) == "None" or last_name(columns) == "newaxis"
            if not adds_an_axis and ast.unparse(columns) != ":" and last_name(array) not in ("loc", "iloc", "at"):
                yield replace(node, f"{operand(array)}[{ast.unparse(rows)}][{ast.unparse(columns)}]")


LEARNERS: dict[str, Kind] = {
    "window": wrong_window,
    "layer-rank": layer_of_another_rank,
    "short-list": item_left_out,
    "unprepared-table": unprepared_table,
    "from-one": counted_from_one,
    "needless-argmax": needless_argmax,
    "transpose-side": transpose_on_the_other_side,
    "name-count": wrong_count_of_names,
    "wrapped": wrapped_in_a_list,
    "chained-index": chained_index,
}
# Where one of these raises nothing, it is another correct program, or its bug is not one of shapes.
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(LEARNERS)
