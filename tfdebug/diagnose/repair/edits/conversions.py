"""An operand holds the right numbers in the wrong kind of object, and its rule names the conversion."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.ways_out import Converted
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.demands import would_fail_on_an_array
from tfdebug.diagnose.repair.edits.ways_out import KIND
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, is_value, separator_before, text_of, tight
from tfdebug.diagnose.walks import arguments, is_in_a_loop, is_seen
from tfdebug.infer.graph import Link, Node, maker


def convert(case: Case, node: Node, names: Names) -> Iterator[Edit]:
    """All the arguments that the finding shows, at once."""
    if node is not next(iter(case.node.operands), None) or not is_value(node):
        return
    given = [part for part in arguments(case.node) if any(operand.node == part.id for operand in case.operands)]
    for way in case.finding.ways_out:
        if not isinstance(way, Converted):
            continue
        function = None if way.by.startswith(".") else names.reach_from(node)(way.by)
        if function in names.imports and not way.by.startswith("numpy."):
            continue  # the notebook does not use that library
        if function or way.by.startswith("."):
            parts = given or [node]
            changes = [Change(part, _converted(part, way, function, names)) for part in parts]
            listed = " and ".join(f"`{part.name}`" for part in parts)
            edit = Edit(KIND, f"convert {listed} with `{function or way.by}`.", changes, dict(THE_KNOWN_WAY))
            edit.means = "converts"
            yield _for_all_its_uses(case, edit) or edit
            if function and len(parts) == 1 and _is_written_out(made := maker(parts[0])) and made is not parts[0]:
                change = Change(made, f"{function}({text_of(made)})")
                yield replace(edit, title=f"convert `{made.name}` with `{function}`.", changes=[change])


def _converted(part: Node, way: Converted, function: str | None, names: Names) -> str:
    if not function:
        return tight(part) + way.by
    is_wide = way.usual_float and getattr(part.fact, "dtype", None) == "float64"
    dtype = names.reach_from(part)(way.usual_float or "") if is_wide else None
    return f"{function}({text_of(part)}, dtype={dtype})" if dtype else f"{function}({text_of(part)})"


def _is_written_out(made: Node) -> bool:
    """And so whole from the start, unlike a list that is filled later."""
    is_listed = isinstance(made.site, ast.List | ast.ListComp) and made.fact != []
    return (is_listed or isinstance(made.fact, range)) and is_seen(made)


def _for_all_its_uses(case: Case, edit: Edit) -> Edit | None:
    """A list or a picture that the code goes on to use as an array is converted once, on a line of its own."""
    (read, code, _), *more = edit.changes
    is_a_variable = isinstance(read.site, ast.Name) and read.link is Link.SAME
    statement = replace(read, site=read.scope.source.statement(read.site))
    if more or not is_a_variable or is_in_a_loop(read) or hasattr(statement.site, "body"):
        return None
    reads = [user for user in case.graph.reads_like(read) if user.id >= read.id]
    is_read_again = len({user.site for user in reads}) > 1
    if Converted("numpy.array") not in case.finding.ways_out or not is_read_again or would_fail_on_an_array(reads):
        return None
    text = f"{read.name} = {code}{separator_before(statement, in_a_list=False)}{text_of(statement)}"
    return replace(edit, changes=[Change(statement, text, "")], assumes=dict.fromkeys(reads, code), at=read)


EDITS = (convert,)
