"""A call leaves a parameter at its default, where it should pass an argument."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from dataclasses import replace

from tfdebug.core.sources import end
from tfdebug.core.violations import CheckpointMisfit
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.repair.edits.numbers import solutions_for
from tfdebug.diagnose.repair.edits.swaps import swap
from tfdebug.diagnose.repair.scope import spelling_of
from tfdebug.diagnose.repair.text import THE_KNOWN_WAY, Change, Edit, text_of, with_argument
from tfdebug.diagnose.walks import ancestors
from tfdebug.infer.graph import Link, Node, maker
from tfdebug.infer.merging import is_size
from tfdebug.libraries.alternatives import AN_AXIS_FOR_EACH_ARGUMENT

MOST_ARGUMENTS_MAPPED = 4


def pass_an_argument(case: Case) -> Iterator[Edit]:
    for parameter in case.distance:
        if not isinstance(parameter.site, ast.arg) or parameter.link is not Link.SAME:
            continue
        if parameter.scope.library and parameter.name == AN_AXIS_FOR_EACH_ARGUMENT:
            yield from _other_mappings(case, parameter)
        elif not parameter.scope.library and is_size(parameter.fact) and (last := _last_argument(case, parameter)):
            traits = {"is passed elsewhere": float(_is_passed_elsewhere(case, parameter))}
            for size in solutions_for(case, parameter.inputs[0].fact):
                yield _passing("pass a size", parameter, last, spelling_of(case, last, size), str(size), traits)


def build_as_saved(case: Case) -> Iterator[Edit]:
    """A model is made anew for a checkpoint, with another size than it was trained with. No replay can check that."""
    misfit = case.finding.violated(CheckpointMisfit)
    if not misfit or not case.misfits or not case.node.operands:
        return
    _, current, saved = case.misfits[0]
    calls = (node for node in ancestors(case.node.operands[0]) if node.inner and not node.inner.library)
    build = next(calls, None)
    received = [values[0] for values in build.inner.names.values() if values] if build and build.inner else []
    sizes = [parameter for parameter in received if isinstance(parameter.site, ast.arg) and is_size(parameter.fact)]
    for parameter in sizes if saved else ():
        if parameter.fact != current or maker(parameter).call:
            continue  # a size that is measured is meant to follow the new data
        given, last = parameter.inputs[0], _last_argument(case, parameter)
        rival = next((other.inputs[0] for other in sizes if other.fact == saved), None)
        if (
            rival and misfit.has_sizes_swapped and not last and not _is_a_default(rival)
        ):  # it has the size that was saved
            edit = swap("build as saved", given, rival)
        elif last:
            edit = _passing("build as saved", parameter, last, str(saved), str(saved), {})
        else:
            title = f"write `{saved}` in place of `{given.name}`, as when it was saved."
            edit = Edit("build as saved", title, [Change(given, str(saved), "")])
        yield replace(edit, traits=dict(THE_KNOWN_WAY), assumes={case.node: "None"})


def _passing(kind: str, parameter: Node, last: Node, code: str, value: str, traits: dict[str, float]) -> Edit:
    argument, default = f"{parameter.name}={code}", parameter.inputs[0]
    is_the_call = last.site is parameter.scope.call_site
    change = Change(last, with_argument(last, argument) if is_the_call else f"{text_of(last)}, {argument}", "")
    title = f"pass `{argument}`. Left out, it is {text_of(default)}."
    return Edit(kind, title, [change], traits, assumes={default: value})


def _is_a_default(node: Node) -> bool:
    return isinstance(node.scope.source.parents.get(node.site), ast.arguments)


def _last_argument(case: Case, parameter: Node) -> Node | None:
    """Of the user's call that left a parameter at its default. A call that failed has no node, but its arguments do.

    Of a call without arguments, it is the call itself.
    """
    call = parameter.scope.call_site
    if not _is_a_default(parameter.inputs[0]) or not isinstance(call, ast.Call):
        return None
    written = [*call.args, *(keyword.value for keyword in call.keywords)]
    runs = case.graph.runs.get(max(written, key=end, default=call), ())
    return next((run for run in runs if run.scope is parameter.scope.caller), None)


def _is_passed_elsewhere(case: Case, parameter: Node) -> bool:
    return any(run.inputs and not _is_a_default(run.inputs[0]) for run in case.graph.runs.get(parameter.site, ()))


def _other_mappings(case: Case, parameter: Node) -> Iterator[Edit]:
    """Each argument is either cut along its first axis, or shared by all turns."""
    given, last = parameter.inputs[0], _last_argument(case, parameter)
    packs = (node for node in case.distance if node.scope.enclosing is parameter.scope)
    arguments = next((node.fact for node in packs if isinstance(node.site, ast.arg)), None)
    if not isinstance(arguments, tuple) or not 1 < len(arguments) <= MOST_ARGUMENTS_MAPPED:
        return
    for axes in itertools.product((0, None), repeat=len(arguments)):
        code = str(axes)
        traits = {"arguments mapped": float(axes.count(0)), "shares the first argument": float(axes[0] is None)}
        traits["asked for"] = float(case.node.scope.enclosing is parameter.scope)
        if 0 in axes and last:
            yield replace(_passing("other mapping", parameter, last, code, code, traits), means=code)
        elif 0 in axes and not given.scope.library:
            yield Edit("other mapping", f"map over the axes `{code}`.", [Change(given, code)], traits, means=code)
