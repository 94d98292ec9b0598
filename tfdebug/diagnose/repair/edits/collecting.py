"""Results are collected wrongly: in the wrong loop, by the wrong method, or over the collection itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.bindings import assigned, mentioned, reads_in
from tfdebug.core.facts import UNSEEN, Tensor
from tfdebug.core.sources import contains
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import (
    THE_KNOWN_WAY,
    Change,
    Edit,
    is_value,
    past_the_failure,
    statement_before,
    text_of,
    tight,
    with_operands,
)
from tfdebug.diagnose.walks import assigned_name, tensor_arguments
from tfdebug.infer import python_semantics as python
from tfdebug.infer.graph import Link, Node
from tfdebug.infer.symbols import Method, Repeated

_OTHER_METHOD = {"append": "extend", "extend": "append"}


def other_method(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    match node.operands[0].fact if node.call else None:
        case Method(receiver=list() | Repeated(), name="append" | "extend" as name):
            method, other = node.operands[0], _OTHER_METHOD[name]
            change = Change(method, text_of(method).removesuffix(name) + other)
            kind, title = f"use {other}", f"use `{other}`, not `{name}`."
            if name == "append" and _holds_all_samples_in_batches(case, _collection(node)):
                yield past_the_failure(case.node, kind, title, change._replace(meaning=""))
            else:
                yield Edit(kind, title, [change])


def _holds_all_samples_in_batches(case: Case, name: str) -> bool:
    """The failing op is given that list, and beside it as many samples as its batches have together."""
    given = {operand.name: operand.fact for operand in case.node.operands[1:]}
    batches = given.pop(name, None)
    if not isinstance(batches, list) or len(batches) < 2:
        return False
    if not all(isinstance(batch, Tensor) and batch.rank for batch in batches):
        return False
    rank = batches[0].rank - (batches[0].shape[-1] == 1)  # a column is as good as a vector
    alike = [other for other in given.values() if getattr(other, "rank", 1) >= rank]
    return sum(batch.shape[0] or 0 for batch in batches) in map(python.length, alike)


def into_the_loop(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """After its loop, an `append` or an `extend` keeps only what the last turn left."""
    if not (method := _adding_method(node)):
        return
    source, item = node.scope.source, node.operands[1]
    loop = statement_before(source, source.statement(node.site))
    if not isinstance(loop, ast.For) or loop.orelse or loop.body[0].lineno == loop.lineno:
        return
    count = _turns(case, loop) if method == "append" else _length_wanted(case)
    if count and not assigned(loop).isdisjoint(mentioned(item.site)):
        example = "0.0" if item.fact is UNSEEN else text_of(item) if method == "append" else f"{tight(item)}[0]"
        indent = source.lines[loop.body[0].lineno - 1][loop.col_offset : loop.body[0].col_offset]
        change = Change(node, indent + text_of(node), f"{_collection(node)} + [{example}] * {count}")
        title = "indent it, so that it runs in each turn."
        yield Edit("into the loop", title, [change], dict(THE_KNOWN_WAY), certain=method == "append")


def out_of_the_loop(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """In an inner loop, an `append` keeps too much."""
    if _adding_method(node) != "append":
        return
    source = node.scope.source
    statement = source.statement(node.site)
    inner = source.parents[statement]
    if not isinstance(inner, ast.For) or inner.orelse or statement not in inner.body[1:][-1:]:
        return
    outer = _loop_around(node, inner)
    if outer and (turns := _turns(case, outer)) and source.line(statement.lineno).startswith(text_of(node)):
        head, _, _ = source.segment(inner).rpartition("\n")
        indent = source.lines[inner.lineno - 1][: inner.col_offset]
        change = Change(replace(node, site=inner), f"{head}\n{indent}{text_of(node)}", "")
        reads = _final_reads(case, _collection(node), outer, node)
        assumed = {read: f"[{read.name}[0]] * {turns}" for read in reads}
        title = "take it out of the inner loop, so that it runs once in each turn of the outer."
        yield Edit("out of the loop", title, [change], assumes=assumed, at=node)


def _adding_method(node: Node) -> str | None:
    """For a call that adds to a list, on one line of its own."""
    match node.scope.source.parents.get(node.site):
        case ast.Expr(ast.Call(ast.Attribute(_, "append" | "extend" as method), [_], [])):
            return method if node.call and "\n" not in text_of(node) else None
    return None


def _collection(call: Node) -> str:
    return text_of(call.operands[0]).rpartition(".")[0]


def keep_the_collection(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """A list or an array was made ready, and then replaced before anything was put in it."""
    name, source = assigned_name(node), node.scope.source
    statement = source.statement(node.site)
    if not name or not isinstance(statement, ast.Assign):
        return
    earlier = (value for value in reversed(node.scope.visible(name)) if value.id < node.id)
    made = next((value for value in earlier if value.site is not node.site), None)
    if not made or _is_read(case, made, name):
        return
    loop = _loop_around(node, statement)
    if loop and any(read.id == name and not contains(statement, read) for read in reads_in(loop)):
        return  # there it stands for one turn's value
    reads, whole = _final_reads(case, name, loop or statement, node), replace(node, site=statement)
    if made.fact == [] and isinstance(made.site, ast.List) and loop and (turns := _turns(case, loop)):
        is_wrapped = isinstance(node.site, ast.List) and len(node.operands) == 1
        change = Change(whole, f"{name}.append({text_of(node.operands[0] if is_wrapped else node)})", "")
        assumed = dict.fromkeys(reads, f"[{name}{'[0]' * is_wrapped}] * {turns}")
        yield Edit("collect", f"append it to `{name}`.", [change], dict(THE_KNOWN_WAY), assumes=assumed, at=node)
        batch, wanted = python.length(node.fact), _length_wanted(case)
        if wanted and isinstance(batch, int) and turns < wanted and batch * turns <= wanted + batch:
            change = Change(whole, f"{name}.extend({text_of(node)})", "")
            assumed = dict.fromkeys(reads, f"[{name}[0]] * {wanted}")
            title = f"add its items to `{name}`, with `extend`."
            yield Edit("collect", title, [change], dict(THE_KNOWN_WAY), assumes=assumed, at=node, certain=False)
    elif isinstance(made.fact, Tensor) and made.op and (key := _place_in(case, made, node, loop)):
        change = Change(whole, f"{name}[{key}] = {text_of(node)}", "")
        title, rebinds = f"put it into `{name}[{key}]`, and keep the rest of `{name}`.", dict.fromkeys(reads, made)
        yield Edit("collect", title, [change], dict(THE_KNOWN_WAY), rebinds, at=node)


def _place_in(case: Case, whole: Node, part: Node, loop: ast.For | None) -> str | None:
    """The rows that the part was worked out for, or else the loop's counter."""
    shape = getattr(part.fact, "shape", ())
    for step in with_operands(part):
        if isinstance(step.site, ast.Subscript) and (sources := tensor_arguments(step)[:1]):
            has_its_rows = sources[0].fact.shape[:1] == whole.fact.shape[:1]
            if has_its_rows and getattr(step.fact, "shape", ())[:1] == shape[:1] and len(shape) == whole.fact.rank:
                return text_of(step.operands[-1])
    if not loop or shape != whole.fact.shape[1:] or _turns(case, loop) not in (None, whole.fact.shape[0]):
        return None
    match loop:
        case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), [_] | [ast.Constant(0), _])):
            return counter
        case ast.For(ast.Tuple([ast.Name(counter), _]), ast.Call(ast.Name("enumerate"), [_], [])):
            return counter
    return None


def _is_read(case: Case, value: Node, name: str) -> bool:
    return any(getattr(user.site, "id", None) == name for user in case.graph.users[value])


def _loop_around(node: Node, statement: ast.AST) -> ast.For | None:
    return next((outer for outer in node.scope.source.ancestors(statement) if isinstance(outer, ast.For)), None)


def _turns(case: Case, loop: ast.For) -> int | None:
    runs = case.graph.runs.get(loop.iter, ())
    turns = python.length(runs[-1].fact) if runs else None
    return int(turns) if isinstance(turns, int) and turns > 1 else None


def _length_wanted(case: Case) -> int | None:
    """How many items all the turns add cannot be worked out. The list's partner at the failing op is taken to tell."""
    return next((wanted for _, size, wanted in case.misfits if size and wanted and size < wanted), None)


def _final_reads(case: Case, name: str, filling: ast.AST, inside: Node) -> list[Node]:
    """Those after the code that fills the collection."""
    reads = [node for node in case.trace.nodes[inside.id :] if getattr(node.site, "id", None) == name]
    reads = [read for read in reads if read.link is Link.SAME and is_value(read)]
    return [read for read in reads if filling not in read.scope.source.ancestors(read.site)]


EDITS = (other_method, into_the_loop, out_of_the_loop, keep_the_collection)
