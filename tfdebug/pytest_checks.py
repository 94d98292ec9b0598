"""What `pytest --tfcheck` does around each test."""

from __future__ import annotations

import sys
from collections.abc import Generator
from types import FunctionType, MethodType
from typing import Any

import pytest

from tfdebug.capture.hub import is_recording
from tfdebug.capture.recorder import Recorder
from tfdebug.core.report import Report
from tfdebug.core.sources import Source, Sources
from tfdebug.diagnose.investigation import Investigation
from tfdebug.render.document import counted, literal
from tfdebug.render.text import finding_text

_FINISHED_RUN = pytest.StashKey[tuple[Investigation, Recorder]]()
_CARDS = pytest.StashKey[str]()
_WAS_TRACED = pytest.StashKey[bool]()


class Checks:
    def __init__(self) -> None:
        self._tests = self._traced = 0

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if not isinstance(item, pytest.Function) or is_recording():
            return (yield)
        investigation = Investigation(Sources())
        recorder = investigation.record(Source(""), {})
        recorder.call_function(_without_patches(item.obj))
        # It is concluded with the test's report, since only then is the error of a unittest case known.
        try:
            return (yield)
        finally:
            item.stash[_FINISHED_RUN] = investigation, recorder

    @pytest.hookimpl(specname="pytest_runtest_makereport")
    def pytest_judge(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Runs before pytest makes the report, so that `xfail` and the like see a silent bug as any other failure."""
        error = call.excinfo.value if call.excinfo else None
        if _FINISHED_RUN in item.stash:
            investigation, recorder = item.stash[_FINISHED_RUN]
            del item.stash[_FINISHED_RUN]
            report = investigation.conclude(error)
            traced_calls, _ = recorder.sampling()
            item.stash[_WAS_TRACED] = traced_calls > 0
        elif error is not None:  # in a fixture or a subtest
            report = Investigation(Sources()).conclude(error)
        else:
            return
        if not report.findings:
            return
        if error is not None:
            item.stash[_CARDS] = _cards(report)
            return
        try:
            pytest.fail(_cards(report), pytrace=False)
        except pytest.fail.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """What is put on the report also reaches the main process under xdist."""
        report = yield
        if _WAS_TRACED in item.stash:
            vars(report)["tfcheck_traced"] = item.stash[_WAS_TRACED]
            del item.stash[_WAS_TRACED]
        if _CARDS in item.stash:
            if add_section := getattr(report.longrepr, "addsection", None):
                add_section("tfdebug", item.stash[_CARDS])
            else:
                report.sections.append(("tfdebug", item.stash[_CARDS]))
            del item.stash[_CARDS]
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            if _FINISHED_RUN in item.stash:  # an interrupt, after which pytest makes no report
                investigation, _ = item.stash[_FINISHED_RUN]
                del item.stash[_FINISHED_RUN]
                investigation.conclude(None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if "tfcheck_traced" in vars(report):
            self._tests += 1
            self._traced += vars(report)["tfcheck_traced"]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line(f"tfcheck: traced {self._traced:,} of {counted(self._tests, 'test')}")


def _without_patches(test: Any) -> Any:
    """The function under any `mock.patch` decorators, which are known to call it as it is."""
    mock = sys.modules.get("unittest.mock")
    function = test.__func__ if type(test) is MethodType else test
    while mock and type(function) is FunctionType and function.__globals__ is vars(mock):
        test = function = vars(function).get("__wrapped__")
    return test


def _cards(report: Report) -> str:
    return "\n\n".join([*map(finding_text, report.findings), *map(literal, report.notes)])
