"""How well an edit fits the rest of the program. A notebook repeats its code and shapes, and a slip stands out."""

from __future__ import annotations

import ast
import math
import re
from collections import Counter

from tfdebug.core.facts import Fact, Tensor
from tfdebug.core.sources import Source, contains, start
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.features.terms import MOST_OPS_READ, Features
from tfdebug.diagnose.repair.outcome import Outcome
from tfdebug.diagnose.repair.text import Edit, spliced
from tfdebug.diagnose.walks import assigned_name, tensor_arguments
from tfdebug.infer.graph import Node
from tfdebug.libraries.families import Family

MOST_LINES_READ = 2_000

_OTHER_DATA = ("other variable", "other entry", "other mask")
_TOKEN = re.compile(r"\w+|\S")

Triple = tuple[str, ...]
"""Three tokens in a row, with the author's own names."""


def of_the_echoes(case: Case, before: list[str], after: list[str]) -> Features:
    """What was done to the training data, say, is as a rule done to the test data too."""
    known = _known_triples(case.graph)
    old, new = _triples(before), _triples(after)
    added, removed = new - old, old - new
    return {
        "echoes other code": sum(known[triple] > 0 for triple in added) / (len(added) or 1),
        "breaks an echo": sum(known[triple] > removed[triple] for triple in removed) / (len(removed) or 1),
    }


@remembered
def _known_triples(graph: Graph) -> Counter[Triple]:
    return _triples([line for source in graph.sources for line in source.lines][:MOST_LINES_READ])


def _triples(lines: list[str]) -> Counter[Triple]:
    found: Counter[Triple] = Counter()
    for line in lines:
        tokens = _TOKEN.findall(line.partition("#")[0])
        found.update(zip(tokens, tokens[1:], tokens[2:], strict=False))
    return found


def of_the_neighbours(case: Case, edit: Edit) -> Features:
    """Nobody subtracts a thing from itself, and the arrays of one statement are as a rule cut to the same rows."""
    source = edit.node.scope.source
    statement = source.statement(edit.node.site)
    if hasattr(statement, "body") or any(c.node.scope.source is not source for c in edit.changes):
        return {}
    parts = {change.node.site: change.text for change in edit.changes if contains(statement, change.node.site)}
    edited = Source(spliced(source.segment(statement).split("\n"), parts, start(statement)).strip()).tree
    doubles, keys = _doubles(edited) - _doubles(statement), _row_keys(edited) - _row_keys(statement)
    return {
        "doubles a neighbour": doubles > 0,
        f"kind: doubles at {case.node.family.name.lower()}": doubles > 0 and contains(statement, case.node.site),
        "tells two neighbours apart": doubles < 0,
        "takes the rows of its neighbour": keys < 0 and edit.kind.startswith("other"),
        "takes other rows than its neighbour": keys > 0 and edit.kind.startswith("other"),
        "computes what another line does": edit.kind in _OTHER_DATA and _is_computed_elsewhere(case, statement, edited),
    }


def _is_computed_elsewhere(case: Case, statement: ast.stmt, edited: ast.Module) -> bool:
    match statement, edited.body:
        case ast.Assign(_, old), [ast.Assign(_, new)]:
            return ast.dump(old) != ast.dump(new) and ast.dump(new) in _assigned_values(case.graph)
    return False


@remembered
def _assigned_values(graph: Graph) -> set[str]:
    return {ast.dump(value.site) for value in graph.written if assigned_name(value) and tensor_arguments(value)}


def _doubles(statement: ast.AST) -> int:
    count = 0
    for site in ast.walk(statement):
        parts = [part for part in ast.iter_child_nodes(site) if isinstance(part, ast.expr)]
        written = [ast.dump(part) for part in parts if not isinstance(part, ast.Constant | ast.Slice)]
        count += len(written) - len(set(written))
    return count


def _row_keys(statement: ast.AST) -> int:
    keys = [site.slice for site in ast.walk(statement) if isinstance(site, ast.Subscript)]
    rows = [key.elts[0] if isinstance(key, ast.Tuple) and key.elts else key for key in keys]
    return len({ast.dump(key) for key in rows if not isinstance(key, ast.Constant)})


def of_the_shapes(case: Case, edit: Edit, outcome: Outcome) -> Features:
    known, facts = _nodes_by_shape(case.graph), outcome.facts

    def is_elsewhere(shape: object) -> bool:
        return any(other not in facts for other in known.get(shape, ())[:MOST_OPS_READ])

    changed = [node for node in facts if node.ran and _shape(node.fact) != _shape(facts[node])][:MOST_OPS_READ]
    before = {shape for node in changed if (shape := _shape(node.fact))}
    after = {shape for node in changed if (shape := _shape(facts[node]))}
    result = _shape(outcome.now(case.node))
    return {
        "gives known shapes": sum(map(is_elsewhere, after)) / (len(after) or 1),
        "gives up known shapes": sum(map(is_elsewhere, before)) / (len(before) or 1),
        "gives new shapes": math.log1p(sum(not is_elsewhere(shape) for shape in after)),
        "its result has a known shape": bool(result) and is_elsewhere(result),
        "its result has a new 1": 1 in (result or ()) and not any(1 in (o.shape or ()) for o in case.operands),
    }


@remembered
def _nodes_by_shape(graph: Graph) -> dict[object, list[Node]]:
    found: dict[object, list[Node]] = {}
    for node in graph.trace.nodes:
        if node.ran and isinstance(node.fact, Tensor):
            found.setdefault(node.fact.shape, []).append(node)
    return found


def _shape(fact: Fact) -> tuple[int | None, ...] | None:
    return fact.shape if isinstance(fact, Tensor) else None


def of_idle_ops(edit: Edit, outcome: Outcome, reached: list[Node]) -> Features:
    """The author had a reason for each op. One that does nothing shows that its input is not as they thought."""
    idled = used = 0
    edited = {change.node for change in edit.changes}
    for node in reached:
        sources = tensor_arguments(node)
        if not sources or node in edited or node.scope.library:
            continue
        was = node.ran and _is_idle(node.family, sources[0].fact, node.fact)
        now = _is_idle(node.family, outcome.now(sources[0]), outcome.now(node))
        idled, used = idled + (now and not was), used + (was and not now)
    return {"leaves an op idle": idled > 0, "gives an idle op a use": used > 0}


def _is_idle(family: Family, given: Fact, result: Fact) -> bool:
    if not isinstance(given, Tensor) or not isinstance(result, Tensor) or None in given.shape:
        return False
    if family is Family.REORDER:
        return given.shape == result.shape and sum(size != 1 for size in given.shape) < 2
    if family is Family.INDEX:
        return given.shape == result.shape and not given.is_integer
    if family.lays_out or family in (Family.POOL, Family.STRETCH, Family.SAMPLES):
        return given.shape == result.shape
    return family.reduces and [size for size in given.shape if size != 1] == [n for n in result.shape if n != 1]
