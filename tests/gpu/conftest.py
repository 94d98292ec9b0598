"""The `gpu` fixture is a stand-in. With `--gpu`, the tests in test_cases.py run on a real one, one to a process."""

import pytest

from tests.gpu import stand_in
from tfdebug.core import sources
from tfdebug.libraries import device_asserts


@pytest.fixture
def gpu(request, monkeypatch):
    if request.config.getoption("--gpu"):
        yield None
        return
    monkeypatch.setattr(sources, "_INSTALLED", (*sources._INSTALLED, stand_in.__file__))  # its frames are PyTorch's
    monkeypatch.setattr(device_asserts, "_gpu", device_asserts._Gpu())
    with stand_in.StandInGpu() as device:
        device.install(monkeypatch)
        yield device
