"""The commands for a machine with a GPU, as far as they can be run without one."""

import os
import subprocess
import sys
from pathlib import Path

from tests.gpu.test_cases import CASES

ROOT = Path(__file__).parents[2]
LACKING = [
    "anywidget",
    "dask",
    "IPython",
    "ipywidgets",
    "keras",
    "matplotlib",
    "pandas",
    "psutil",
    "sklearn",
    "tensorflow",
    "traitlets",
]

# Stands in for pytest. It lists tests for real, and only notes what it is asked to run.
NOTING_PYTEST = """\
#!/usr/bin/env bash
if [[ "$*" == *--collect-only* ]]; then exec "{python}" -m pytest "$@"; fi
echo "$1" >>"{log}"
"""


def run(*command):
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_op_suite_loads_without_the_other_libraries():
    code = f"import sys, pytest; sys.modules.update(dict.fromkeys({LACKING})); sys.exit(pytest.main(sys.argv[1:]))"
    listed = run(sys.executable, "-c", code, "tests/ops", "--gpu", "--collect-only", "--quiet")
    assert "test_gpu.py::" in listed and "test_conformance.py::" in listed


def test_make_runs_the_op_suite_and_then_each_test_in_a_process_of_its_own(tmp_path):
    pytest, log = tmp_path / "pytest", tmp_path / "log"
    pytest.write_text(NOTING_PYTEST.format(python=sys.executable, log=log))
    pytest.chmod(0o755)
    run("make", "test-gpu", f"BIN={tmp_path}", f"VENV={tmp_path}", f"--assume-old={tmp_path}/.test")
    suite, *tests = log.read_text().splitlines()
    assert suite == "tests/ops"
    listed = run(sys.executable, "-m", "pytest", "tests/gpu", "--gpu", "--collect-only", "--quiet").splitlines()
    assert sorted(tests) == sorted(line for line in listed if "::" in line)
    assert all(any(case in test for test in tests) for case in CASES)
    assert not any("cublas_may_be" in test for test in tests), "it needs the stand-in"
