"""Several files at once. Each has a process of its own, so a thread for each only waits."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait

from tfdebug.cli.results import FileResult
from tfdebug.cli.time_limit import POLL_SECONDS, family, kill


def in_order(check: Callable[[int], FileResult], count: int, jobs: int) -> Generator[FileResult, None, None]:
    """The result for each index below `count`. Closing it early ends the files that are still running."""
    if jobs == 1:
        yield from map(check, range(count))
        return
    with ThreadPoolExecutor(jobs) as pool:
        futures = [pool.submit(check, index) for index in range(count)]
        try:
            for future in futures:
                yield future.result()
        finally:
            running = {future for future in futures if not future.cancel() and not future.done()}
            while running:  # more than once, since a thread may not have started its process yet
                kill(family(os.getpid())[1:])
                running = wait(running, POLL_SECONDS).not_done
