"""Gives a finding its story, its fixes and its origins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfdebug.core.report import Fix
from tfdebug.core.sources import Source
from tfdebug.core.violations import NoRule
from tfdebug.diagnose.case import Case, Graph
from tfdebug.diagnose.failure.refits import cell_of_the_first_fit
from tfdebug.diagnose.lints.suspicion import Suspicion
from tfdebug.diagnose.origins import rank_origins
from tfdebug.diagnose.repair import order, page_order
from tfdebug.diagnose.repair.cell_order import place_cells
from tfdebug.diagnose.repair.disorders import cause_in_the_order
from tfdebug.diagnose.repair.edits import placing
from tfdebug.diagnose.repair.edits.ways_out import cells_of_ruined_models
from tfdebug.diagnose.repair.fixes import title_of, to_fix
from tfdebug.diagnose.repair.outcome import Outcome, Repair
from tfdebug.diagnose.repair.recent import choose_in_view_of_new_lines
from tfdebug.diagnose.repair.remedies import first_that_runs
from tfdebug.diagnose.repair.replay import Replayer
from tfdebug.diagnose.repair.rerun import cells_to_rerun
from tfdebug.diagnose.repair.scope import Names
from tfdebug.diagnose.repair.search import search
from tfdebug.diagnose.story import story
from tfdebug.diagnose.walks import is_seen
from tfdebug.infer.graph import maker
from tfdebug.infer.past import Run
from tfdebug.libraries.models import is_spoilt_by_a_failure

RUN_FROM_THE_TOP = "Run the cells once each, from the top."
_CHANGE_NO_CODE = "Change no code: the cause is the order in which the cells ran."
_CHANGE_NO_CODE_YET = "Change no code yet: first put right the order in which the cells ran."


def explain(case: Case, runs: Sequence[Run]) -> None:
    """The order of runs is suspected first, since no edit of the text is right where that is the cause."""
    if case.suspicion and case.remedies is not None:
        _follow_the_lint(case, case.suspicion, runs)
    elif (cell := page_order.cell_in_doubt(case, runs)) and _matters_where_it_stands(case, runs, cell):
        _explain_both_ways(case, runs, cell)
    else:
        _explain_as_the_cells_stand(case, runs)


def _matters_where_it_stands(case: Case, runs: Sequence[Run], cell: Source) -> bool:
    place_cells(runs, below=cell)
    is_of_the_order = cause_in_the_order(_afresh(case), runs) is not None
    place_cells(runs)
    return is_of_the_order


def _afresh(case: Case) -> Case:
    """Without what was worked out for another order of the cells."""
    return replace(case, graph=Graph(case.trace), sizes_at={})


def _explain_both_ways(case: Case, runs: Sequence[Run], cell: Source) -> None:
    """Only the user can see where a cell stands that the saved notebook lacks. The likelier place comes first."""
    finding, advice = case.finding, case.finding.advice
    is_likely_above = cell.is_inserted
    ways = []
    for is_above in (not is_likely_above, is_likely_above):
        place_cells(runs, above=cell if is_above else None, below=None if is_above else cell)
        finding.advice, finding.fixes = advice, []
        _explain_as_the_cells_stand(_afresh(case), runs)
        where = "stands above this cell" if is_above else "stands below this cell, or is deleted"
        ways.append([_only_if(f"If {order.cell_name(case, cell)} {where}", fix) for fix in finding.fixes[:1]])
    less_likely, likely = ways
    if likely:
        finding.fixes = [*likely, *less_likely]
    else:  # the other fix alone would look like the answer
        finding.advice = [*finding.advice, *(f"{fix.title} {RUN_FROM_THE_TOP}" for fix in less_likely)]


def _only_if(condition: str, fix: Fix) -> Fix:
    return replace(fix, title=f"{condition}, {fix.title[0].lower()}{fix.title[1:]}")


def _explain_as_the_cells_stand(case: Case, runs: Sequence[Run]) -> None:
    case.finding.story = story(case)
    if cause := cause_in_the_order(case, runs):
        _blame_the_order(case, cause, runs)
    else:
        _blame_the_code(case, runs)


def _blame_the_code(case: Case, runs: Sequence[Run]) -> None:
    finding, names, twice = case.finding, Names(), order.run_twice(case)
    if causes := placing.causes(case, names):
        _blame_the_placing(case, causes, names, runs)
        return
    plain = finding.violated(NoRule)
    can_be_checked = plain is None or plain.tried_on_dummies
    repairs = search(case, names, [twice.undo] if twice else []) if can_be_checked else []
    offered, guesses = choose_in_view_of_new_lines(case, repairs, runs)
    also = [*(twice.cells if twice else []), *_cell_of_a_half_trained_model(case)]
    also += cell_of_the_first_fit(finding, case.node) + cells_of_ruined_models(case)
    finding.fixes = [to_fix(case, repair, names, runs, also) for repair in offered]
    if case.changed_operand and not case.out_of_range:  # to change the op would break the run that worked
        finding.advice = [f"Find what made `{case.changed_operand[0].name}` differ this time.", *finding.advice]
    if guesses:
        titles = dict.fromkeys(title_of(case, guess) for guess in guesses)
        ways = " ".join(titles)
        lead = "Each of these makes" if len(titles) > 1 else "This makes"
        finding.advice = [*finding.advice, f"{lead} the shapes fit, but may not be what you meant. {ways}"]
    finding.story += [twice.sentence] if twice else []
    edited = [(repair.edits[0].node, "an edit here mends it") for repair in offered[:1] if not repair.outcome.later]
    finding.origins = rank_origins(case, repairs, edited)


def _follow_the_lint(case: Case, suspicion: Suspicion, runs: Sequence[Run]) -> None:
    names = Names()
    repairs = first_that_runs(case, names, suspicion.remedies or ())
    case.finding.fixes = [to_fix(case, repair, names, runs, []) for repair in repairs]
    places = [(repair.edits[0].node, "an edit here mends it") for repair in repairs]
    places.append((case.node, "the op itself"))
    places += [(cause, "or the slip is here") for cause in suspicion.causes if is_seen(cause)]
    case.finding.origins = rank_origins(case, [], places)


def _cell_of_a_half_trained_model(case: Case) -> list[Source]:
    if not case.node.operands or case.finding.severity != "error":
        return []
    callee = case.node.operands[0]
    spoilt = [owner for owner in (callee, *callee.operands) if is_spoilt_by_a_failure(owner.fact, case.node.op)]
    return [maker(model).scope.root.source for model in spoilt]


def _blame_the_placing(case: Case, causes: Sequence[placing.Cause], names: Names, runs: Sequence[Run]) -> None:
    finding = case.finding
    finding.story = [cause.sentence for cause in causes if cause.sentence] or finding.story
    finding.origins = rank_origins(case, [], [(causes[0].node, "this leaves an operand behind")])
    edits = [cause.edit for cause in causes if cause.edit]
    if len(edits) == len(causes):
        replayed = Replayer(case, names).replay(edits) if all(cause.can_replay for cause in causes) else None
        finding.fixes = [to_fix(case, Repair(edits, replayed or Outcome({}, certain=False), {}), names, runs, ())]


def _blame_the_order(case: Case, disorder: order.Disorder, runs: Sequence[Run]) -> None:
    finding = case.finding
    finding.story.insert(0, disorder.sentence)
    finding.advice = [RUN_FROM_THE_TOP]
    starts = [*disorder.cells, *_cell_of_a_half_trained_model(case)]
    rerun = cells_to_rerun(runs, starts, case.trace.sources.current) if disorder.cells else []
    title = disorder.title or (_CHANGE_NO_CODE if disorder.is_checked else _CHANGE_NO_CODE_YET)
    finding.fixes = [Fix(title, disorder.is_checked, at=case.trace.location(disorder.read), rerun=rerun)]
    cell = disorder.read.scope.source
    first = [] if cell.is_gone(disorder.read.site) else [(disorder.read, "this ran out of order")]
    finding.origins = rank_origins(case, [], first) if first or not cell.typed else []
