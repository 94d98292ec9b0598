import os

import pytest

from tests.browser.lab import find_chromium, running_lab


@pytest.fixture(scope="package")
def shared_lab():
    if (chromium := find_chromium()) is None:
        reason = "the browser tests need chromium on the PATH"
        if os.environ.get("TFDEBUG_REQUIRE_BROWSER"):
            pytest.fail(f"TFDEBUG_REQUIRE_BROWSER is set, and {reason}")
        pytest.skip(reason)
    with running_lab(chromium) as lab:
        lab.run("%load_ext tfdebug\nimport numpy as np\nfrom tfdebug import widgets")
        yield lab


@pytest.fixture
def lab(shared_lab):
    """Every test also proves that the console stays clean, and that nothing is loaded from elsewhere."""
    shared_lab.complaints.clear()
    yield shared_lab
    assert shared_lab.complaints == [], "\n".join(shared_lab.complaints)
    local = (shared_lab.address, "blob:", "data:")
    assert [url for url in shared_lab.requests if not url.startswith(local)] == []
