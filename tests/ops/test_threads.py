import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest

import tfdebug
from tfdebug.ops import threads


def run_python(code):
    """In a fresh process, where four threads are used whatever the machine has."""
    prelude = "import numpy as np, os, tfdebug.ops.threads\n"
    prelude += "tfdebug.ops.threads.available = lambda: 4\nbig = np.ones(1 << 21)\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(code)]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


def test_large_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    rng = np.random.default_rng(0)
    terms = [rng.random((1100, 1001), "float32") for _ in range(3)]
    indices = rng.integers(1001, size=(300_000, 2))
    losses = []
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "available", lambda count=count: count)
        assert np.array_equal(tfdebug.add_n(terms), terms[0] + terms[1] + terms[2])
        assert np.array_equal(tfdebug.concat(terms), np.concatenate(terms))
        assert np.array_equal(tfdebug.concat(terms, 1), np.concatenate(terms, 1))
        assert np.array_equal(tfdebug.gather_nd(terms[0], indices), terms[0][tuple(indices.T)])
        losses.append(tfdebug.losses.binary_crossentropy(*terms[:2]).tobytes())
    assert len(set(losses)) == 1


def test_the_setting_lowers_the_number_of_threads(monkeypatch):
    monkeypatch.delenv(threads.SETTING, raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5, 6}, raising=False)
    monkeypatch.setattr(threads, "_own_quota", lambda: None)
    assert threads.available() == 3
    for setting, expected in ((" 2 ", 2), ("64", 3), ("", 3)):
        monkeypatch.setenv(threads.SETTING, setting)
        assert threads.available() == expected
    monkeypatch.setattr(threads, "_own_quota", lambda: 1)
    assert threads.available() == 1
    monkeypatch.setenv(threads.SETTING, "0")
    with pytest.raises(ValueError, match="TFDEBUG_NUM_THREADS is '0'"):
        threads.available()


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_container_s_quota_is_read(files, cpus, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert threads.quota(tmp_path) == cpus


def test_a_helper_s_failure_reaches_the_caller():
    both_started, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(_):
        both_started.wait()
        if threading.current_thread() is not caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        threads.share(work, 100, 2)


def test_the_pool_survives_a_fork_and_the_end_of_the_program():
    printed = run_python("""
        import atexit, threading
        tfdebug.add_n([big, big])
        if os.fork() == 0:
            print(tfdebug.add_n([big, big]).min(), threading.active_count() > 1, flush=True)
            os._exit(0)
        os.wait()
        atexit.register(lambda: print(tfdebug.add_n([big] * 3).min()))
    """)
    assert printed == ["2.0", "True", "3.0"]


def test_the_cpu_ops_import_no_framework():
    printed = run_python("""
        import sys
        tfdebug.gather_nd(tfdebug.concat([big, [1]], device="cpu"), [[0]])
        tfdebug.check_loss_and_target_compatibility([big], ["mse"], [(None, 1)])
        print(*{"cupy", "dask", "jax", "keras", "tensorflow", "torch"} & set(sys.modules), "end")
    """)
    assert printed == ["end"]
