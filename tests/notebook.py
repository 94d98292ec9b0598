"""A real IPython shell with the extension loaded, as the tests drive it."""

import contextlib
import gc
import io
import textwrap
import warnings
from dataclasses import dataclass

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import tfdebug
from tfdebug.core.report import Report

HEADER = "%%tfcheck\n"


@dataclass
class Ran:
    error: BaseException | None
    result: object
    report: Report
    cards: list[dict]
    stdout: str
    stderr: str

    @property
    def text(self):
        return "\n".join(card["text/plain"] for card in self.cards)

    @property
    def finding(self):
        (finding,) = self.report.findings
        return finding


class Notebook:
    def __init__(self):
        config = Config({"HistoryManager": {"hist_file": ":memory:"}, "InteractiveShell": {"xmode": "Minimal"}})
        self.shell = InteractiveShell.instance(config=config)
        self.shell.init_sys_modules()
        self.shell.extension_manager.reload_extension("tfdebug")
        self.clear()

    def clear(self):
        gc.freeze()  # a reset collects garbage, which takes seconds over all that the frameworks have loaded
        with contextlib.redirect_stdout(io.StringIO()):
            self.shell.reset(new_session=True)
        self.shell.execution_count = 1
        tfdebug.latest.replace(Report())

    def __getitem__(self, name):
        return self.shell.user_ns[name]

    def run_raw(self, cell, cell_id=None):
        with capture_output() as captured, warnings.catch_warnings():
            ran = self.shell.run_cell(cell, store_history=True, cell_id=cell_id)
        report = tfdebug.last_report()
        assert not report.internal_errors, "\n".join(report.internal_errors)
        assert "Error in callback" not in captured.stdout + captured.stderr, captured.stdout
        cards = [output.data for output in captured.outputs if "text/html" in output.data]
        error = ran.error_before_exec or ran.error_in_exec
        return Ran(error, ran.result, report, cards, captured.stdout, captured.stderr)

    def run(self, cell):
        return self.run_raw(textwrap.dedent(cell).lstrip("\n"))

    def setup(self, cell):
        ran = self.run(cell)
        assert ran.error is None, repr(ran.error)

    def check(self, cell):
        return self.run_raw(HEADER + textwrap.dedent(cell).lstrip("\n"))
