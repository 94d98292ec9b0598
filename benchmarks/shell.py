"""An IPython shell that times cells, by default in processor time, which other programs do not inflate."""

from __future__ import annotations

import gc
import os
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import tfdebug

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # an idle worker spins, and its time would count

HEADER = "%%tfcheck\n"


@dataclass
class Run:
    seconds: float
    output_bytes: int
    has_card: bool


class Shell:
    def __init__(self, clock: Callable[[], float] = time.process_time) -> None:
        self.clock = clock
        config = Config({"HistoryManager": {"hist_file": ":memory:"}, "InteractiveShell": {"xmode": "Minimal"}})
        self.ipython = InteractiveShell.instance(config=config)

    def run(self, cell: str, *, fails: bool = False) -> Run:
        with capture_output() as captured:
            started = self.clock()
            result = self.ipython.run_cell(cell, store_history=True)
            seconds = self.clock() - started
        if result.success == fails or tfdebug.last_report().internal_errors:
            raise SystemExit(f"{cell}\n{captured.stdout}\n{tfdebug.last_report().internal_errors}")
        shown = [str(data) for output in captured.outputs for data in output.data.values()]
        output_bytes = sum(len(text.encode()) for text in (*shown, captured.stdout, captured.stderr))
        return Run(seconds, output_bytes, any("text/html" in output.data for output in captured.outputs))

    def peak_bytes(self, cell: str, *, fails: bool = False) -> tuple[int, Run]:
        tracemalloc.start()
        run = self.run(cell, fails=fails)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, run

    def restart(self) -> None:
        """As a new kernel, but with the libraries loaded."""
        gc.freeze()  # a reset collects garbage, which takes seconds over all that the frameworks have loaded
        with capture_output():
            self.ipython.reset(new_session=True)
            self.ipython.extension_manager.reload_extension("tfdebug")

    def ratio(self, cell: str, rounds: int) -> str:
        """The traced time over the plain one. The machine's speed drifts, so each run is set against its neighbour."""
        pairs = [(self.run(cell).seconds, self.run(HEADER + cell).seconds) for _ in range(rounds)]
        low, median, high = statistics.quantiles(traced / plain for plain, traced in pairs)
        plain = statistics.median(plain for plain, _ in pairs)
        return f"{median:.2f} × {plain * 1e3:,.0f} ms ({low:.2f} to {high:.2f})"
