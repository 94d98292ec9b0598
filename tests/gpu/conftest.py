"""The `gpu` fixture is a stand-in. With `--gpu` it is the real one, and each test needs a process of its own."""

from pathlib import Path

import pytest

from tests.gpu import stand_in as stand_in_module
from tfdebug.core import sources
from tfdebug.libraries import device_asserts


def pytest_collection_modifyitems(config, items):
    """With a real GPU only the tests that can use one run, and without one only those that do not need it."""

    def runs(item):
        if Path(__file__).parent not in item.path.parents:
            return True
        fixtures = set(item.fixturenames)
        if config.getoption("--gpu"):
            return bool(fixtures & {"gpu", "real_gpu"}) and "stand_in" not in fixtures
        return "real_gpu" not in fixtures

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = filter(runs, items)


@pytest.fixture
def gpu(request, monkeypatch):
    if request.config.getoption("--gpu"):
        yield None
        return
    installed = (*sources._INSTALLED, stand_in_module.__file__)  # its frames are PyTorch's
    monkeypatch.setattr(sources, "_INSTALLED", installed)
    monkeypatch.setattr(device_asserts, "_gpu", device_asserts._Gpu())
    with stand_in_module.StandInGpu() as device:
        device.install(monkeypatch)
        yield device
        assert device.reads_after_assert == 0


@pytest.fixture
def stand_in(gpu):
    """For a test that sets how the device behaves."""
    return gpu


@pytest.fixture
def real_gpu():
    """For a test of what the stand-in cannot imitate."""
    import torch

    assert torch.cuda.is_available()
