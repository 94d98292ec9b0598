"""Gives a finding its story, its fixes and its origins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfdebug.core.report import Fix
from tfdebug.core.sources import Source
from tfdebug.core.violations import NoRule
from tfdebug.diagnose.case import Case
from tfdebug.diagnose.failure.refits import cell_of_the_first_fit
from tfdebug.diagnose.lints.suspicion import Suspicion
from tfdebug.diagnose.origins import rank_origins
from tfdebug.diagnose.repair import order, page_order
from tfdebug.diagnose.repair.choice import choose
from tfdebug.diagnose.repair.edits import placing
from tfdebug.diagnose.repair.edits.ways_out import cells_of_ruined_models
from tfdebug.diagnose.repair.fixes import title_of, to_fix
from tfdebug.diagnose.repair.outcome import Outcome, Repair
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


def explain(case: Case, runs: Sequence[Run]) -> None:
    """The order of runs is suspected first, since no edit of the text is right where that is the cause."""
    finding, names = case.finding, Names()
    if case.suspicion and case.remedies is not None:
        _follow_the_lint(case, case.suspicion, runs)
        return
    finding.story = story(case)
    twice = order.run_twice(case)
    for disorder in filter(None, _disorders(case, runs, twice)):
        outcome = Replayer(case, names).replay([disorder.undo]) if disorder.undo.rebinds else None
        mends = outcome is not None and not outcome.passes_blindly
        if mends or disorder.needs_no_replay:
            if disorder.otherwise:
                _blame_the_code(case, names, runs, twice)
            is_checked = outcome is not None and mends and outcome.certain and not outcome.later
            _blame_the_order(case, disorder, runs, checked=is_checked)
            return
    _blame_the_code(case, names, runs, twice)


def _disorders(case: Case, runs: Sequence[Run], twice: order.Disorder | None) -> Iterator[order.Disorder | None]:
    yield page_order.edited_and_not_run(case)
    yield twice
    yield order.left_by_old_code(case, runs)
    yield from order.not_run_again(case, runs)
    yield page_order.undone_from_above(case, runs)
    yield page_order.changed_from_below(case, runs)
    yield order.old_code(case)
    yield order.repeated_unseen(case, runs)
    yield page_order.skipped(case, runs)


def _blame_the_code(case: Case, names: Names, runs: Sequence[Run], twice: order.Disorder | None) -> None:
    finding = case.finding
    if causes := placing.causes(case, names):
        _blame_the_placing(case, causes, names, runs)
        return
    plain = finding.violated(NoRule)
    can_be_checked = plain is None or plain.tried_on_dummies
    repairs = search(case, names, [twice.undo] if twice else []) if can_be_checked else []
    offered, guesses = choose(repairs)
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


def _blame_the_order(case: Case, disorder: order.Disorder, runs: Sequence[Run], *, checked: bool) -> None:
    finding = case.finding
    finding.story.insert(0, disorder.sentence)
    finding.advice = ["Run the cells once each, from the top.", *(finding.advice if disorder.otherwise else ())]
    runs = [run for run in runs if run.source not in disorder.below]
    rerun = cells_to_rerun(runs, [*disorder.cells, *_cell_of_a_half_trained_model(case)], case.trace.sources.current)
    edits = [replace(fix, title=f"{disorder.otherwise}: {fix.title}") for fix in finding.fixes[:1]]
    at = case.trace.location(disorder.read)
    finding.fixes = [Fix(disorder.title, checked, at=at, rerun=rerun if disorder.cells else []), *edits]
    cell = disorder.read.scope.source
    first = [] if cell.is_gone(disorder.read.site) else [(disorder.read, "this ran out of order")]
    finding.origins = rank_origins(case, [], first) if first or not cell.typed else []
