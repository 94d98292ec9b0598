"""An IPython shell that times cells, for the benchmarks of tracing."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import tfdebug

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

HEADER = "%%tfcheck\n"


@dataclass
class Run:
    seconds: float
    output_bytes: int


class Shell:
    def __init__(self) -> None:
        config = Config({"HistoryManager": {"hist_file": ":memory:"}, "InteractiveShell": {"xmode": "Minimal"}})
        self.ipython = InteractiveShell.instance(config=config)

    def run(self, cell: str, *, fails: bool = False) -> Run:
        with capture_output() as captured:
            started = time.perf_counter()
            result = self.ipython.run_cell(cell, store_history=True)
            seconds = time.perf_counter() - started
        if result.success == fails or tfdebug.last_report().internal_errors:
            raise SystemExit(f"{cell}\n{captured.stdout}\n{tfdebug.last_report().internal_errors}")
        shown = [str(data) for output in captured.outputs for data in output.data.values()]
        return Run(seconds, sum(len(text.encode()) for text in (*shown, captured.stdout, captured.stderr)))

    def ratio(self, cell: str, rounds: int) -> tuple[float, float]:
        """The plain time, and the traced time over it: the best of each, from runs that take turns."""
        pairs = [(self.run(cell).seconds, self.run(HEADER + cell).seconds) for _ in range(rounds)]
        plain, traced = map(min, zip(*pairs, strict=True))
        return plain, traced / plain
