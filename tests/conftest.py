"""Every test runs with a data folder of its own, no keys, and no way off the machine."""

import os
from contextlib import ExitStack

import pytest

from tests import network_guard

_SETTINGS = ("RESEARCH_", "SEARXNG_", "OPENAI_", "LOGFIRE_", "OTEL_", "SSL_CERT_")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        if name.startswith(_SETTINGS) or name.upper().endswith(("_PROXY", "_API_KEY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RESEARCH_HOME", str(folder / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    return folder / "data"


@pytest.fixture(autouse=True)
def refused_connections(monkeypatch):
    """The product turns a refused connection into a limitation, so the attempt itself must fail the test."""
    attempts = network_guard.install(monkeypatch.setattr)
    yield attempts
    assert not attempts, f"The test reached beyond loopback: {attempts}"


@pytest.fixture
def start():
    """Starts a loopback server, and stops it after the test."""
    with ExitStack() as running:
        yield running.enter_context
