"""Traced code runs as written among threads, forks, interrupts and tasks. Each program fills `log`."""

import inspect
import itertools
import signal
import sys
import textwrap
import traceback

import pytest

from tests.capture.running import HEAD, run, shapes_in
from tfdebug.capture.rewrite import HUB


def test_other_threads_can_run_a_function_while_it_is_tapped(compare):
    log, report = compare("""
        import threading
        def work(x):
            for turn in range(3):
                x = np.concatenate([x, x])
            return x
        def arguments():  # runs between the swap and the call
            thread = threading.Thread(target=lambda: log.append(work(np.ones(5))))
            thread.start()
            thread.join()
            yield np.ones(3)
        log.append(work(*arguments()))
    """)
    assert [len(x) for x in log] == [40, 24]
    assert (24,) in shapes_in(report) and (40,) not in shapes_in(report)


def test_a_thread_can_go_on_in_a_tapped_function_after_the_trace(tmp_path):
    path = tmp_path / "threaded.py"
    text = """
        import threading
        started, go_on = threading.Event(), threading.Event()
        def work(wait):
            started.set()
            if wait: go_on.wait()
            log.append(wait)
        thread = threading.Thread(target=work, args=[True])
        work(*(False for _ in "x" if thread.start() or started.wait()))
    """
    path.write_text(HEAD + textwrap.dedent(text))
    namespace = {}
    error, report = run(path, namespace, traced=True)
    in_twin = any(HUB in frame.f_code.co_names for frame in frames_of(namespace["thread"]))
    namespace["go_on"].set()
    namespace["thread"].join()
    assert (error, report.internal_errors, in_twin, namespace["log"]) == (None, [], True, [False, True])


def frames_of(thread):
    return [frame for frame, _ in traceback.walk_stack(sys._current_frames()[thread.ident])]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_the_functions_as_written(compare):
    log, _ = compare("""
        import os
        def work(x): return x + 1
        written = work.__code__
        def arguments():
            if not (child := os.fork()):
                os._exit(7 if work.__code__ is written and work(1) == 2 else 1)
            yield os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.append(work(*arguments()))
    """)
    assert log == [8]


INTERRUPTED = """
def inner(x):
    return x + 1
def outer(x):
    for turn in range(2):
        try:
            x = inner(x)
        except KeyboardInterrupt:
            log.append("caught")
    return x
written = inner.__code__, outer.__code__
outer(np.ones(2))
sys.setprofile(interrupt)
try:
    outer(np.ones(2))
finally:
    sys.setprofile(None)
log.append(outer(np.ones(2)).tolist())
"""


def test_an_interrupt_anywhere_reaches_the_user_and_leaves_no_twin(tmp_path):
    path = tmp_path / "interrupted.py"
    path.write_text(HEAD + INTERRUPTED)
    caught = 0
    for moment in itertools.count(1, 23):  # of the calls and returns inside the recorder
        left = moment

        def interrupt(frame, event, _):
            nonlocal left
            watched = frame.f_code.co_filename.endswith(("recorder.py", "twins.py", "gates.py"))
            if watched and not frame.f_code.co_flags & inspect.CO_GENERATOR and (left := left - 1) == 0:
                raise KeyboardInterrupt

        namespace = {"interrupt": interrupt}
        error, report = run(path, namespace, traced=True)
        sys.setprofile(None)
        assert report.internal_errors == []
        assert (namespace["inner"].__code__, namespace["outer"].__code__) == namespace["written"]
        if left > 0:
            break
        assert type(error) is KeyboardInterrupt or (error, namespace["log"]) == (None, ["caught", [3, 3]])
        caught += error is None
    assert caught > 3


def test_what_a_signal_handler_raises_inside_a_tap_reaches_the_user(tmp_path):
    path = tmp_path / "timed.py"
    path.write_text(HEAD + "sys.setprofile(signals)\nx = np.ones(2) + 1\n")

    def time_is_up(*_):
        raise TimeoutError

    def signals(frame, *_):
        if frame.f_code.co_name == "evaluate":
            signal.raise_signal(signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, time_is_up)
    try:
        error, report = run(path, {"signals": signals}, traced=True)
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGUSR1, before)
    assert (type(error), report.internal_errors) == (TimeoutError, [])


def test_generators_and_tasks_interleave_as_they_would(compare):
    log, _ = compare("""
        import asyncio
        def double(x): log.append(len(x)); return np.concatenate([x, x])
        def batches(x):
            try:
                while True:
                    x = double((yield x))
            finally:
                log.append("closed")
        async def task(x):
            for turn in range(2):
                await asyncio.sleep(0)
                x = double(x)
            return x
        async def main(): return await asyncio.gather(task(np.ones(3)), task(np.ones(5)))
        def make(): return batches(np.ones(1)), (double(x) for x in [np.ones(7)])
        first, second = make()
        first.send(next(first))
        next(second)
        del first
        asyncio.run(main())
    """)
    assert log == [1, 7, "closed", 3, 5, 6, 10]
