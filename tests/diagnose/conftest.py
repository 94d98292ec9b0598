import pytest

from tfdebug.diagnose import explanation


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
