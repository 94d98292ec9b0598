import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from tfdebug import latest
from tfdebug.exercises import book


class Notebook:
    """A real shell. After `run`, `text` and `html` hold what the cell showed, and `error` what it raised."""

    def __init__(self, shell):
        self.shell = shell

    def run(self, source):
        with capture_output() as captured:
            result = self.shell.run_cell(source, store_history=True)
        self.error = result.error_before_exec or result.error_in_exec
        self.text = captured.stdout + "\n".join(output.data["text/plain"] for output in captured.outputs)
        self.html = "\n".join(output.data.get("text/html", "") for output in captured.outputs)
        assert latest.get() is None or latest.get().internal_errors == []
        return self.text


@pytest.fixture
def no_exercises(monkeypatch):
    monkeypatch.setattr(book, "exercises", {})
    monkeypatch.setattr(book, "_solutions", [])
    for name in [name for name in sys.modules if name.startswith("tfdebug.exercises.lessons.")]:
        del sys.modules[name]


@pytest.fixture
def notebook(no_exercises):
    main = sys.modules["__main__"]
    InteractiveShell.clear_instance()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    shell.display_formatter.active_types = ["text/plain", "text/html"]
    notebook = Notebook(shell)
    notebook.run("%load_ext tfdebug\nimport numpy as np\nfrom tfdebug import exercises")
    yield notebook
    shell.run_line_magic("unload_ext", "tfdebug")
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main
