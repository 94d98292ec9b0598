"""A loop runs on for longer than the data lasts, or its variable takes the name of one that is still needed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.bindings import assigned
from tfdebug.core.facts import Tensor
from tfdebug.core.sources import contains
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.scope import Names, spellings_of, variable
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, is_value, rewritten
from tfdebug.diagnose.story import counts_positions
from tfdebug.diagnose.walks import ancestors, tensor_arguments
from tfdebug.infer.graph import Link, Node


def stop_sooner(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """The turn that failed becomes the first that is left out."""
    counted = case.counters.get(node)
    if not counted or not counted.call or counts_positions(case) or node.fact not in counted.fact[1:]:
        return
    stop = counted.operands[min(2, len(counted.operands) - 1)]
    for code, way in [*_lengths(case, node, stop), *spellings_of(case, stop, node.fact)]:
        traits = {f"size {way}": 1.0, "only the last turn fails": float(node.fact == counted.fact[-1])}
        title = f"stop the loop at `{code}`, not at `{stop.name}`."
        yield Edit("shorter loop", title, [Change(stop, code, str(node.fact))], traits, group=stop.site)


def _lengths(case: Case, counter: Node, stop: Node) -> Iterator[tuple[str, str]]:
    """Of the array that ran out. That follows the data, as a last batch needs."""
    for array in tensor_arguments(case.node)[:1]:
        is_there = isinstance(array.site, ast.Name) and array.scope is stop.scope and variable(stop, array.name)
        if (
            is_there
            and array.name not in assigned(stop.scope.source.statement(stop.site))
            and array.fact.shape[:1] == (counter.fact,)
        ):
            yield f"len({array.name})", "related"


def keep_the_whole(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """After `for xb, y in loader`, `y` is the last batch, and no longer all the targets."""
    if not (loop := _ended_loop_of(node)):
        return
    reads = [read for read in case.trace.nodes[node.inputs[0].id :] if _ended_loop_of(read) is loop]
    wholes = {read: whole for read in reads if (whole := _before_the_loop(read, loop))}
    if node not in wholes:
        return
    renamed = {read.name: f"{read.name}_batch" for read in wholes}
    if any(node.scope.visible(new) for new in renamed.values()):
        return
    inside = [site for part in (loop.target, *loop.body) for site in ast.walk(part) if isinstance(site, ast.Name)]
    whole_loop = replace(node.inputs[0], site=loop)
    code = rewritten(whole_loop, {site: renamed[site.id] for site in inside if site.id in renamed})
    olds, news = (" and ".join(f"`{name}`" for name in each) for each in (renamed, renamed.values()))
    title = f"write {news} in the loop, so that it does not overwrite {olds}."
    yield Edit("keep the whole", title, [Change(whole_loop, code, "")], dict(THE_KNOWN_WAY), wholes)


def _ended_loop_of(read: Node) -> ast.For | None:
    """The loop whose own variable it is, where it is read after that loop."""
    if not isinstance(read.site, ast.Name) or not is_value(read) or read.link is not Link.SAME:
        return None
    value = read.inputs[0]
    loop = value.scope.source.statement(value.site)
    if not isinstance(loop, ast.For) or not contains(loop.target, value.site) or not isinstance(read.fact, Tensor):
        return None
    return None if loop in read.scope.source.ancestors(read.site) else loop


def _before_the_loop(read: Node, loop: ast.For) -> Node | None:
    """What the variable held, if that is what the loop's batches were cut from."""
    batch = read.inputs[0]
    earlier = [value for value in read.scope.visible(read.name) if value.id < batch.id]
    whole = next((value for value in reversed(earlier) if loop not in value.scope.source.ancestors(value.site)), None)
    return whole if whole and isinstance(whole.fact, Tensor) and whole in ancestors(batch) else None


EDITS = (stop_sooner, keep_the_whole)
