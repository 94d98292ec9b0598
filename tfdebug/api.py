"""Tracing and explaining without IPython."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from tfdebug import latest
from tfdebug.capture.hub import is_recording
from tfdebug.core.report import Report
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation
from tfdebug.render.bundle import report_bundle
from tfdebug.render.text import report_text

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class _Readable(Report):
    """A report that prints as its card, and shows as one in a notebook."""

    def __str__(self) -> str:
        return report_text(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return report_bundle(self)


def last_report() -> Report:
    """The report of the last traced run, or of the last untraced cell that got a card. Empty before either."""
    return _Readable(**vars(latest.get() or Report()))


def explain(error: BaseException) -> Report:
    """Explains an exception that was caught, from the frames that it left. Print the report to read its card."""
    if not isinstance(error, BaseException):
        raise TypeError(f"explain takes an exception that was caught, not {type(error).__name__}")
    return _Readable(**vars(Investigation(Sources()).conclude(error)))


def trace(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Wraps a function or model as `%%tfcheck` wraps a cell. After each call, `last_report()` has its report.

    Results and exceptions pass through unchanged. A call inside another traced run becomes part of that run.
    """
    if not callable(function):
        raise TypeError(f"trace takes a function or a model, not {type(function).__name__}")

    @functools.wraps(function, updated=())
    def traced(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if is_recording():
            return function(*args, **kwargs)
        latest.replace(Report(traced=True))
        investigation = Investigation(Sources())
        investigation.record(Source(""), {}).call_function(function)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            latest.replace(investigation.conclude(error))
            raise
        latest.replace(investigation.conclude(None))
        return result

    return traced
