import sys
import textwrap
import warnings
from types import ModuleType, NoneType

import pytest

from tests.capture.running import HEAD, run
from tests.capture.spies import show


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Runs a program both ways as an importable module, and gives its log, which must not differ, and the report."""

    def run_once(path, traced):
        module = ModuleType("users_module")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("default")
            error, report = run(path, vars(module), traced=traced)
        warnings_shown = [(str(w.message), w.lineno) for w in warned]
        assert not report or report.internal_errors == []
        return module.log, (type(error), str(error)), warnings_shown, report

    def both(text, raises=NoneType):
        path = tmp_path / "users_module.py"
        path.write_text(HEAD + textwrap.dedent(text), encoding="utf-8")
        plain, traced = run_once(path, False), run_once(path, True)
        assert plain[1][0] is raises, plain[1]
        assert (show(traced[0]), *traced[1:3]) == (show(plain[0]), *plain[1:3])
        return traced[0], traced[3]

    return both
