"""Tries each new exercise, and warns its teacher of what would give wrong marks. It never stops a file from loading."""

from __future__ import annotations

import inspect
import io
import linecache
import symtable
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from functools import partial
from typing import Any

from IPython import get_ipython

from tfdebug.exercises import book, time_limit
from tfdebug.exercises.book import BrokenExerciseError, Exercise, Function, WrongMethodError
from tfdebug.exercises.draw import TRIALS
from tfdebug.exercises.time_limit import OutOfTime
from tfdebug.exercises.trial import Trial

PATIENCE_SECONDS = 2
"""After computing for this long, a slow solution is tried on no more inputs, unless wrong answers need them."""

_is_skipped = ContextVar("is_skipped", default=False)


@contextmanager
def skipped() -> Iterator[None]:
    """For exercises that are reviewed elsewhere."""
    token = _is_skipped.set(True)
    try:
        yield
    finally:
        _is_skipped.reset(token)


def defined(exercise: Exercise) -> None:
    exercise.is_reviewed = _is_skipped.get()
    shell = get_ipython()
    if shell and exercise.names.namespace is shell.user_global_ns:
        # The rest of the cell may define what the solution calls.
        if _after_cell not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", _after_cell)
    else:
        warn_once(exercise, is_still_loading=True)


def _after_cell(_: Any) -> None:
    for exercise in list(book.exercises.values()):
        exercise.names.cell_ended()
        warn_once(exercise)


def warn_once(exercise: Exercise, *, is_still_loading: bool = False) -> None:
    if exercise.is_reviewed:
        return
    exercise.is_reviewed = True
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            found = faults(exercise)
    except BrokenExerciseError as error:
        if is_still_loading and _needs_what_follows(exercise, error.__cause__):
            exercise.is_reviewed = False
            return
        found = [str(error)]
    code = getattr(inspect.unwrap(exercise.solution), "__code__", None)
    filename, line = (code.co_filename, code.co_firstlineno) if code else ("<exercise>", 0)
    for fault in found:
        warnings.warn_explicit(f"Exercise {exercise.name}: {fault}", UserWarning, filename, line)


def faults(exercise: Exercise) -> list[str]:
    """Raises `BrokenExerciseError` where the solution or the inputs do not even run."""
    trials, started = [], time.thread_time()
    try:
        for number in range(TRIALS):
            trials.append(time_limit.call_within(time_limit.SECONDS, partial(Trial, exercise, number)))
            if not exercise.wrong and time.thread_time() - started > PATIENCE_SECONDS:
                break
    except OutOfTime:
        return [f"Its solution did not end within {time_limit.SECONDS:g} s, so it has not been tried."]
    for other in exercise.also_right:
        exercise.result_of(other, trials[0].arguments())
    if not _passes(exercise.solution, trials[0]):
        return ["Its solution gives another result each time, so no answer can pass. Take all randomness from `draw`."]
    found = []
    for place, mistake in enumerate(exercise.wrong):
        if not _takes(mistake, trials[0].arguments()):
            found.append(f"`wrong[{place}]` does not have the solution's parameters, so its failure proves nothing.")
        elif all(_passes(mistake, trial) for trial in trials):
            found.append(f"`wrong[{place}]` passes all {TRIALS} trials. Draw inputs on which its mistake shows.")
    return found


def _takes(function: Function, arguments: tuple[Any, ...]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # one written in C may not tell
        pass
    return True


def _passes(function: Function, trial: Trial) -> bool:
    try:
        result = trial.run(partial(trial.exercise.result_of, function, trial.arguments()))
    except (BrokenExerciseError, WrongMethodError, OutOfTime):
        return False
    return trial.judge(result) is None


def _needs_what_follows(exercise: Exercise, error: BaseException | None) -> bool:
    """Whether the error is about a name that the solution's file may yet define."""
    code = getattr(inspect.unwrap(exercise.solution), "__code__", None)
    if not isinstance(error, NameError) or code is None:
        return False
    text = "".join(linecache.getlines(code.co_filename))
    if not text or "import *" in text:
        return True
    try:
        symbol = symtable.symtable(text, code.co_filename, "exec").lookup(error.name or "")
    except (KeyError, SyntaxError):
        return False
    return symbol.is_assigned() or symbol.is_imported()
