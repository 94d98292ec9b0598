"""The changes that the rule itself names. `core/ways_out.py` has their kinds."""

from __future__ import annotations

import ast
import itertools
import json
import re
from collections.abc import Iterator

import numpy as np

from tfdebug.core.bindings import assigned, mentioned
from tfdebug.core.facts import Layer, Opaque, Tensor
from tfdebug.core.sources import Source, contains
from tfdebug.core.ways_out import (
    CLASSES_IN_THE_DATA,
    OF_LENGTH,
    FirstOfEach,
    Instead,
    MissingCall,
    NamedItems,
    OneRow,
    OtherOptions,
    OtherWayRound,
    WholeBatches,
)
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.parameters import named_arguments, parameter_names
from tfdebug.diagnose.repair.edits.arguments import set_argument
from tfdebug.diagnose.repair.scope import Names, is_left_over, variable
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    is_value,
    past_the_failure,
    rewritten,
    text_of,
    tight,
    without_item,
)
from tfdebug.diagnose.walks import arguments, assigned_name, callee_name, is_a_number, is_seen
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.infer.sizes import identity
from tfdebug.libraries.alternatives import DROPS_THE_LAST_BATCH, FINDS_GRADIENTS
from tfdebug.libraries.describe import describe

KIND = "way out"


def other_options(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    for way in case.finding.ways_out:
        if not isinstance(way, OtherOptions) or not node.call or node.op not in way.rows:
            continue
        if node is case.node and any(map(_stands_for_an_array, arguments(node))):
            continue
        given, codes = named_arguments(node), {}
        for name, value in way.options.items():
            value = _classes(case) if value is CLASSES_IN_THE_DATA else value
            if value != (given[name].fact if name in given else None):
                codes[name] = _code(value)
        if codes:
            yield _with_options(node, codes, way.length)


def _stands_for_an_array(given: Node) -> bool:
    """It is the last number of a loop, or an array's name in quotes. An option would hide that."""
    if isinstance(given.fact, str):
        is_a_key = given.site in getattr(given.scope.source.parents[given.site], "keys", ())
        return not is_a_key and isinstance(getattr(variable(given, given.fact), "fact", None), Tensor)
    return is_a_number(given.fact) and given.link is Link.SAME and is_left_over(given, given.inputs[0])


def _code(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return json.dumps(value) if value else None
    return str(value)


def _with_options(call: Node, codes: dict[str, str | None], length: int | None) -> Edit:
    assert call.call
    given, taker = named_arguments(call), callee_name(call).rpartition(".")[2]
    if isinstance(call.call.func, ast.Name):
        taker = call.operands[0].name
    dropped = [keyword for keyword in call.call.keywords if keyword.arg in codes and codes[keyword.arg] is None]
    if dropped:
        change = Change(call, without_item(call, dropped[0]))
        return Edit(KIND, f"leave out `{dropped[0].arg}`.", [change], dict(THE_KNOWN_WAY))
    text = rewritten(call, {given[name].site: code for name, code in codes.items() if name in given and code})
    text = _with_keywords(text, [f"{name}={code}" for name, code in codes.items() if name not in given])
    changes = [Change(call, text, _with_keywords(text, [f"{OF_LENGTH}={length}"]) if length else None)]
    written = ", ".join(f"{name}={code}" for name, code in codes.items())
    if len(codes) == 1 and (setting := _setting(given.get(next(iter(codes))))):
        code = next(iter(codes.values())) or ""
        changes = [Change(setting, code), changes[0]._replace(text=text_of(call), meaning=changes[0].meaning or text)]
        return Edit(KIND, f"set `{assigned_name(setting)}` to {code}.", changes, dict(THE_KNOWN_WAY))
    at = given.get(next(iter(codes)))  # a call of several lines is mended on the option's own
    return Edit(KIND, f"give `{taker}` `{written}`.", changes, dict(THE_KNOWN_WAY), at=at)


def _setting(argument: Node | None) -> Node | None:
    """A number that has a name is best changed where it is set."""
    made = maker(argument) if argument else None
    return made if made and isinstance(made.site, ast.Constant) and assigned_name(made) else None


def _with_keywords(call: str, keywords: list[str]) -> str:
    """They go right after the last argument, and so before any comment or closing comma."""
    source = Source(f"({call}\n)")
    site = source.tree.body[0].value  # type: ignore[attr-defined]
    items = [*site.args, *site.keywords]
    if not keywords or not items:
        return call[:-1] + ", ".join(keywords) + ")"
    last = max(items, key=lambda item: (item.end_lineno, item.end_col_offset))
    lines = f"({call}".split("\n")
    line = lines[last.end_lineno - 1].encode()
    lines[last.end_lineno - 1] = ", ".join([line[: last.end_col_offset].decode(), *keywords])
    lines[last.end_lineno - 1] += line[last.end_col_offset :].decode()
    return "\n".join(lines)[1:]


def _classes(case: Case) -> int:
    """One batch may lack the highest class, so the lists and vectors of ids that it came from are looked at too."""
    assert case.out_of_range
    highest = int(case.out_of_range.high)
    for node in case.distance:
        ids = _whole_numbers(node)
        if ids is not None and ids.size and ids.min() == 0 and len(np.unique(ids)) == ids.max() + 1 <= ids.size / 2:
            highest = max(highest, int(ids.max()))
    return highest + 1


def _whole_numbers(node: Node) -> np.ndarray | None:
    if not isinstance(node.site, ast.Name) or node.scope.library or node.scope.caller:
        return None
    is_a_vector = isinstance(node.fact, Tensor) and node.fact.rank == 1 and node.fact.is_integer
    value = node.scope.globals.get(node.site.id)
    if is_a_vector:
        now = describe(value, read_values=True)
        return now.values if isinstance(now, Tensor) and now.is_integer and now.shape == node.fact.shape else None
    return np.array(value) if type(value) is list and all(type(item) is int for item in value) else None


def missing_call(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """It goes after whichever came last: the making of the model, or the last growth of the other object."""
    model = case.node.inputs[0] if case.node.inputs else None
    if not model or not isinstance(node.fact, Layer) or not node.call or not node.op or not _makes(node, model):
        return
    statement = node.scope.source.statement(node.site)
    for way in case.finding.ways_out:
        if not isinstance(way, MissingCall) or not isinstance(statement, ast.Assign):
            continue
        growths = [other for other in case.trace.nodes[: case.node.id] if other.op in way.after and other.ran]
        if not growths or not isinstance(grown := growths[-1].operands[0].operands[0].site, ast.Name):
            continue
        last = max(node, growths[-1], key=lambda other: other.id)
        if growths[-1].scope.caller or (node.scope.caller and last is not node):
            continue  # one of the two names is out of reach there
        call = f"{node.scope.source.segment(statement.targets[0])}.{way.method}(len({grown.id}))"
        if (end := _end_of_statement(case, last)) is None:
            continue
        text = text_of(end) + _line_break(end) + call
        meaning = f"{text_of(node)}.{way.method}({way.size})"
        if end is node:
            changes = [Change(node, text, meaning)]
        else:
            changes = [Change(end, text, ""), Change(node, text_of(node), meaning)]
        yield Edit(KIND, f"call `{call}` after this line.", changes, dict(THE_KNOWN_WAY))


def _makes(call: Node, model: Node) -> bool:
    """Of the calls that lead to a model, the last: an earlier one may be undone by those after it."""
    return call is maker(model) and identity(call.fact) in (0, identity(model.fact))


def _end_of_statement(case: Case, node: Node) -> Node | None:
    while node in case.graph.parent:
        node = case.graph.parent[node]
    statement = node.scope.source.statement(node.site)
    return node if isinstance(statement, ast.Assign | ast.Expr) and statement.value is node.site else None


def _line_break(value: Node) -> str:
    statement = value.scope.source.statement(value.site)
    before = value.scope.source.lines[statement.lineno - 1].encode()[: statement.col_offset].decode()
    return "; " if before.strip() else f"\n{before}"


def first_of_each(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    for way in case.finding.ways_out:
        if isinstance(way, FirstOfEach) and node.call and node.op in way.rows and isinstance(node.fact, dict):
            text = f"{{key: value[0] for key, value in {text_of(node)}.items()}}"
            meaning = ", ".join(f"{key!r}: {text_of(node)}[{key!r}][0]" for key in node.fact)
            if not _is_read_by_attribute(case, node):
                title = "take the one sample out of each batch of one."
                yield Edit(KIND, title, [Change(node, text, f"{{{meaning}}}")], dict(THE_KNOWN_WAY))


def _is_read_by_attribute(case: Case, call: Node) -> bool:
    """A plain dict has its entries only as items."""
    holders = [call]
    for holder in holders:
        for user in case.graph.users[holder]:
            if maker(user) is call:
                holders.append(user)
            elif isinstance(user.site, ast.Attribute) and not hasattr(dict, user.site.attr):
                return True
    return False


def name_the_items(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    for way in case.finding.ways_out:
        if not isinstance(way, NamedItems) or not node.call or node.op != way.row:
            continue
        items: dict[str, Node] = {}
        for item in node.operands[1:]:
            if matching := [name for name, words in way.keywords.items() if re.search(words, text_of(item))]:
                items[matching[0]] = item
        if len(items) == len(node.operands) - 1 and (code := names.reach_from(node)(way.instead)):
            parts = {item.site: f"{name}={text_of(item)}" for name, item in items.items()}
            sample = ", ".join(f"{name!r}: {tight(item)}[0]" for name, item in items.items())
            change = Change(node, rewritten(node, {node.call.func: code, **parts}), f"[{{{sample}}}]")
            title = f"name the tensors, in a `{way.instead.rpartition('.')[2]}`."
            yield Edit(KIND, title, [change], dict(THE_KNOWN_WAY))


def one_row(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    is_a_grid = isinstance(node.fact, Tensor) and node.fact.rank > 1 and node.fact.dtype == "object"
    if OneRow() in case.finding.ways_out and is_a_grid and isinstance(node.site, ast.Name) and is_value(node):
        if not _reaches_another_in_each_turn(node) or any(map(_has_two_indices, case.graph.reads_like(node))):
            return
        reads = {read.site: read for read in (*case.graph.reads_like(node), node) if _use(read) == _use(node)}
        changes = [Change(read, f"{text_of(read)}.ravel()") for read in reads.values()]
        yield Edit(KIND, f"go through `{node.name}` as one row.", changes, dict(THE_KNOWN_WAY), at=node)


def _reaches_another_in_each_turn(grid: Node) -> bool:
    """Otherwise the index for the other loop is missing."""
    source, made = grid.scope.source, maker(grid).site
    index = source.parents[grid.site]
    loops = [outer for outer in source.ancestors(grid.site) if isinstance(outer, ast.For) and not contains(outer, made)]
    inner = [assigned(loop) for loop in loops[:1]]
    outer = [assigned(loop) - assigned(inside) for inside, loop in itertools.pairwise(loops)]
    return all(not changed.isdisjoint(mentioned(index)) for changed in (*inner, *outer))


def _has_two_indices(read: Node) -> bool:
    return isinstance(getattr(read.scope.source.parents[read.site], "slice", None), ast.Tuple)


def _use(read: Node) -> str:
    """`axes[i]`, for a read of `axes`."""
    return read.scope.source.segment(read.scope.source.parents[read.site])


def other_way_round(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    if node is case.node and node.call and len(node.call.args) > 1 and OtherWayRound() in case.finding.ways_out:
        first, second = node.operands[1:3]
        text = rewritten(node, {first.site: text_of(second), second.site: text_of(first)})
        yield Edit(KIND, f"swap `{first.name}` and `{second.name}`.", [Change(node, text)], dict(THE_KNOWN_WAY))


def another_function(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    for way in case.finding.ways_out if node is case.node and is_value(node) else ():
        if isinstance(way, Instead) and (function := names.reach_from(node)(way.path)):
            if node.call:
                code = rewritten(node, {node.call.func: function})
            else:
                code = f"{function}({', '.join(map(text_of, node.operands))})"
            yield Edit(KIND, f"use `{way.path}`.", [Change(node, code)], dict(THE_KNOWN_WAY))


def cells_of_ruined_models(case: Case) -> list[Source]:
    """Training with a loss the wrong way round leaves weights that no fix mends, so their cells must run again."""
    if OtherWayRound() not in case.finding.ways_out:
        return []
    callees = [node.operands[0] for node in case.distance if node.call and node is not case.node]
    models = [maker(callee) for callee in callees if type(callee.fact) in (Layer, Opaque)]
    return [model.scope.root.source for model in models if model.call and is_seen(model)]


def whole_batches(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The short turn then never comes, so the replay gives it the batch of the turn before."""
    if WholeBatches() not in case.finding.ways_out or DROPS_THE_LAST_BATCH not in parameter_names(node):
        return
    if not _trains_on(case, node):
        return  # nothing is trained, and no sample may be left out of a prediction
    earlier: dict[Node, Node] = {}
    for read in (*case.distance, *case.trace.nodes[case.node.id :]):
        if isinstance(read.site, ast.Name) and isinstance(read.fact, Tensor) and read.fact.shape[:1] == (1,):
            full = [run for run in case.graph.runs.get(read.site, ()) if run.id < read.id and run.fact != read.fact]
            earlier |= {read: full[-1]} if full and not read.scope.library else {}
    if earlier:
        change = set_argument(node, DROPS_THE_LAST_BATCH, "True")._replace(meaning="")
        title = f"leave out the last batch, which has one sample: `{DROPS_THE_LAST_BATCH}=True`."
        yield Edit(KIND, title, [change], dict(THE_KNOWN_WAY), rebinds=earlier)


def _trains_on(case: Case, loader: Node) -> bool:
    loops = [read.scope.source.statement(read.site) for read in case.distance if maker(read) is loader]
    sites = [site for loop in loops if isinstance(loop, ast.For) for site in ast.walk(loop)]
    return any(getattr(site, "attr", None) == FINDS_GRADIENTS for site in sites)


def keep_the_last_batch(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """Where what is missing from a result is less than one batch."""
    given = named_arguments(node) if isinstance(node.fact, Layer) else {}
    switch, batch = given.get(DROPS_THE_LAST_BATCH), given.get("batch_size")
    if not switch or switch.fact is not True or not batch or not is_size(batch.fact):
        return
    for _, size, wanted in case.misfits:
        if size and wanted and size == wanted - wanted % batch.fact < wanted:
            keyword = node.scope.source.parents[switch.site]
            text = without_item(node, keyword) if isinstance(keyword, ast.keyword) else None
            change = Change(node, text or rewritten(node, {switch.site: "False"}), "")
            title = f"keep the last batch, which has the {wanted - size} samples that are missing."
            yield past_the_failure(case.node, KIND, title, change)


EDITS = (
    other_options,
    missing_call,
    first_of_each,
    name_the_items,
    one_row,
    other_way_round,
    another_function,
    whole_batches,
    keep_the_last_batch,
)
