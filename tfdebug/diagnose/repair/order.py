"""Failures that come from the order in which cells were run, and that no edit of the text would mend."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tfdebug.core.bindings import assigned, changed_in_place
from tfdebug.core.facts import Layer
from tfdebug.core.sources import Source
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.remembering import remembered
from tfdebug.diagnose.repair.cell_order import is_version_of
from tfdebug.diagnose.repair.text import Edit
from tfdebug.diagnose.walks import ancestors, arguments, assigned_name, tensor_arguments
from tfdebug.infer.graph import Node, loop_that_binds
from tfdebug.infer.merging import is_size
from tfdebug.infer.past import Run
from tfdebug.infer.python_semantics import is_known, length
from tfdebug.infer.sizes import shapes_in

MOST_STALE_CELLS = 6


@dataclass
class Disorder:
    sentence: str
    cells: list[Source]
    """Those to start again from."""
    read: Node
    """Where the first of them read the variable."""
    undo: Edit
    """What the variables would hold, had the cells been run once each from the top."""
    title: str | None = None
    needs_no_replay: bool = False
    """It is to be put right whether or not that is seen to mend the op."""
    is_checked: bool = False


def cell_name(case: Case, source: Source) -> str:
    if source is case.trace.sources.current:
        return "this cell"
    return "an earlier cell" if source.cell is None else f"cell [{source.cell}]"


@remembered
def _reads_of_its_own_result(case: Case) -> dict[Node, Node]:
    """Each read of what an earlier run of the same cell left, edited since or not, with that first run's read."""
    found = {}
    earlier: dict[str, list[Node]] = defaultdict(list)
    for read in first_reads_of_each_run(case):
        first = next((first for first in earlier[read.name] if _is_of_an_earlier_run(first, read)), None)
        if first and first in ancestors(read):
            found[read] = first
        earlier[read.name].append(read)
    return found


def first_reads_of_each_run(case: Case) -> list[Node]:
    """Those of a value that another run left, oldest first."""
    reads = [read for read in case.notebook_reads if read.inputs[0].scope.root is not read.scope.root]
    return sorted(reads, key=lambda read: read.id)


def _is_of_an_earlier_run(first: Node, read: Node) -> bool:
    if first.scope.caller or first.scope is read.scope.root or first.name != read.name:
        return False
    return is_version_of(first.scope.source, read.scope.source)


def run_twice(case: Case) -> Disorder | None:
    """A cell such as `x = x.T` reads what its own last run left."""
    changed = {read: first for read, first in _reads_of_its_own_result(case).items() if first.fact != read.fact}
    if not changed:
        return None
    read = max(changed, key=lambda node: node.id)
    if read.name not in assigned(read.scope.source.tree) | changed_in_place(read.scope.source.tree):
        return None
    earlier = {first.scope for first in first_reads_of_each_run(case) if _is_of_an_earlier_run(first, read)}
    left = [value for value in read.scope.visible(read.name) if value.scope is read.scope and value.id > read.id]
    stays = bool(left) and left[-1].ran and left[-1].fact == read.fact
    return _has_run_again(case, read, read.scope.source, len(earlier) + 1, changed, stays=stays)


def left_by_old_code(case: Case, runs: Sequence[Run]) -> Disorder | None:
    """To take `x = x.T` out of a cell does not undo it."""
    starts = first_reads_of_each_run(case)
    for read in starts:
        old = read.inputs[0].scope.root.source
        if not old.outdated or read.scope.source.outdated:
            continue
        edited = next((run.source for run in reversed(runs) if is_version_of(old, run.source)), old)
        if edited is old or read.name in assigned(edited.tree):
            continue
        for first in starts:
            if first.name == read.name and first.scope.source is old and first.fact != read.fact:
                sentence = f"An earlier version of {cell_name(case, edited)} changed `{read.name}`, and that stays."
                undo = Edit("run once", sentence, rebinds=with_every_read(case, {read: first}))
                return Disorder(sentence, [first.inputs[0].scope.root.source], read, undo)
    return None


def _has_run_again(
    case: Case, read: Node, cell: Source, count: int, first_reads: dict[Node, Node], *, stays: bool = False
) -> Disorder:
    """Without `first_reads` no replay can undo it. `stays` is for a variable that the last run left as it was."""
    times = "twice" if count == 2 else f"{count} times"
    effect = f"its first run changed `{read.name}`" if stays else f"each run changes `{read.name}` again"
    sentence = f"{cell_name(case, cell).capitalize()} has run {times}, and {effect}."
    undo = Edit("run once", sentence, rebinds=first_reads)
    return Disorder(sentence, [cell], read, undo, needs_no_replay=not first_reads)


def repeated_unseen(case: Case, runs: Sequence[Run]) -> Disorder | None:
    """No replay can undo a second run that shifts the labels, adds to a model or fills a list again."""
    finished = [run.source for run in runs if run.failed_at is None]
    for operand in case.operands if case.out_of_range else ():
        labels = case.expression(operand) if operand.role in ("indices", "target") else None
        for read in _reads_of_its_own_result(case).keys() & set(ancestors(labels)) if labels else ():
            shifts = any(user.op and not user.family.keeps_values for user in case.graph.users[read])
            count = sum(is_version_of(source, read.scope.source) for source in finished)
            if shifts and count > 1:
                return _has_run_again(case, read, read.scope.source, count, {})
    for given in arguments(case.node):
        cell, count = _most_frequent_adder(given.name, runs)
        fills_it_again = any(size == length(given.fact) == count * (wanted or 0) for _, size, wanted in case.misfits)
        if cell and count > 1 and (fills_it_again or isinstance(given.fact, Layer)):
            adding = (node for node in case.distance if node.call and is_version_of(node.scope.source, cell))
            return replace(_has_run_again(case, given, cell, count, {}), read=next(adding, given))
    return None


def _most_frequent_adder(name: str, runs: Sequence[Run]) -> tuple[Source | None, int]:
    """The cell that has most often added to a variable since it was assigned, and how often."""
    counts: Counter[Source] = Counter()
    for run in reversed(runs):
        if name in run.assigns:
            break
        if name in run.adds_to and run.failed_at is None:
            counts[next((later for later in counts if is_version_of(run.source, later)), run.source)] += 1
    return counts.most_common(1)[0] if counts else (None, 0)


def not_run_again(case: Case, runs: Sequence[Run]) -> Iterator[Disorder]:
    """A cell whose result is still in use read a setting, or an edited cell's variable, that has changed since."""
    latest = {run.source: run.scope for run in runs}
    stale: dict[Source, dict[Node, Node]] = {}
    for read in case.notebook_reads:
        cell = read.scope.root
        if latest.get(cell.source) is cell and (newer := _newer_value(case, read)):
            stale.setdefault(cell.source, {})[read] = newer
    newer_values = {read: new for reads in stale.values() for read, new in reads.items()}
    counted = _reads_that_a_size_is_counted_from(case)
    changed = {read: new for read, new in newer_values.items() if new.fact != read.inputs[0].fact or read in counted}
    cells = list(stale)  # all run again, since a model that was fitted on an earlier split raises nothing
    for number, source in enumerate(list(dict.fromkeys(read.scope.root.source for read in changed))[:MOST_STALE_CELLS]):
        own = {read: new for read, new in changed.items() if read.scope.root.source is source}
        resized = [
            read
            for read, new in own.items()
            if _is_from_above(read, new) and (read in counted or differ_in_size(new, read))
        ]
        read = resized[0] if resized else next(iter(own))
        newer = own[read]
        changer = cell_name(case, newer.scope.root.source)
        sentence = f"`{read.name}` was changed in {changer} after {cell_name(case, source)} had used it."
        if number == 0:
            yield Disorder(sentence, cells, read, Edit("run again", sentence, rebinds=with_every_read(case, changed)))
        yield Disorder(sentence, cells, read, Edit("run again", sentence, rebinds=own), needs_no_replay=bool(resized))


def _reads_that_a_size_is_counted_from(case: Case) -> set[Node]:
    """As by `np.unique(labels)`: other values of the same shape may give another size."""
    makers = [clash.size.node for clash in case.clashes if clash.size.node and not clash.size.parents]
    return {read for maker in makers for read in tensor_arguments(maker)}


def _is_from_above(read: Node, new: Node) -> bool:
    """Without ids, a cell that only looks like an edit of another may be a new one that uses the name again."""
    changer = new.scope.root.source
    is_a_guess = changer.cell_id is None and read.inputs[0].scope.root.source.outdated
    return read.scope.root.source.stands_below(changer) and not is_a_guess


def differ_in_size(one: Node, other: Node) -> bool:
    if is_size(one.fact) and is_size(other.fact):
        return bool(one.fact != other.fact)
    first, second = shapes_in(one.fact), shapes_in(other.fact)
    return bool(first and second) and first != second


def with_every_read(case: Case, newer: dict[Node, Node]) -> dict[Node, Node]:
    """As if the variables had always held their new values. What else used the old ones must change with them."""
    return {user: new for read, new in newer.items() for user in case.graph.reads_like(read)}


def _newer_value(case: Case, read: Node) -> Node | None:
    old, cell = read.inputs[0], read.scope.root
    if cell is case.node.scope.root or cell.source.outdated or isinstance(old.site, ast.alias):
        return None
    history = read.scope.module_names[read.scope.source.segment(read.site)]  # its `name` is cut short if it is long
    values = [value for value in history if value.ran and value.id < case.node.id]
    above = [value for value in values if value.id > read.id and cell.source.stands_below(value.scope.root.source)]
    if above:
        return above[-1]
    new = values[-1] if values else old
    if new.id < read.id or new.scope.root is cell:
        return None
    is_from_a_loop = new.turn is not None or loop_that_binds(new) is not None
    is_a_setting = is_known(old.fact) and is_known(new.fact) and not is_from_a_loop and new.fact != old.fact
    changer = new.scope.root.source
    if changer.saved_at is not None and changer.stands_below(case.node.scope.root.source):  # it is for other cells
        return None
    was_replaced = old.scope.root.source.outdated or old.scope.root.source is new.scope.root.source
    return new if (was_replaced or is_a_setting) and old not in ancestors(new) else None


def old_code(case: Case) -> Disorder | None:
    """Running the cell of a class or a function again leaves what was made with the old one as it was."""
    for node in sorted(case.distance, key=lambda node: node.id):
        scope, cell = node.scope, node.scope.root.source
        if scope.caller and not scope.library and scope.source.is_gone(node.site) and not cell.file:
            name = getattr(scope.source.top_statement(node.site), "name", None)
            call = [scope, *scope.callers()][-2].call_site
            runs = case.graph.runs.get(call, []) if call else []
            if name and runs and scope.root is not case.node.scope.root:
                made = f"`{target}`" if (target := assigned_name(runs[0])) else "what it made"
                sentence = f"`{name}` has been defined again since {cell_name(case, cell)} used it"
                sentence = f"{sentence}, and {made} still comes from the old one."
                return Disorder(sentence, [cell], runs[0], Edit("", ""), needs_no_replay=True)
    return None
