import json

import pytest

from tfdebug.diagnose import explanation
from tfdebug.magic.saved_notebook import PATH_FROM_JUPYTER


@pytest.fixture
def repairs(monkeypatch):
    """All that the last search found, by the new text."""
    found, search = {}, explanation.search

    def watched(*args):
        results = search(*args)
        found.update({repair.edits[0].changes[0].text: repair for repair in reversed(results)})
        return results

    monkeypatch.setattr(explanation, "search", watched)
    return found


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Saves a notebook of these cells, whose ids are id0, id1 and so on, where the kernel looks for it."""
    file = tmp_path / "Übung 1.ipynb"
    monkeypatch.setenv(PATH_FROM_JUPYTER, str(file))

    def write(*cells):
        code = [{"cell_type": "code", "id": f"id{n}", "source": cell.splitlines(True)} for n, cell in enumerate(cells)]
        file.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# Marks"}, *code]}))
        return file

    return write
