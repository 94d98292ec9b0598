"""`pytest --tfcheck`. pytest loads this module in every run, so without the option it imports nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tfdebug").addoption(
        "--tfcheck",
        action="store_true",
        help="trace each test: explain its shape errors, and fail it for a shape bug that raises nothing",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("tfcheck"):
        from tfdebug.pytest_checks import Checks

        config.pluginmanager.register(Checks(), "tfcheck")
