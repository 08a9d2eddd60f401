import socket

import pytest

from footnoted_evals.loopback.server import LoopbackServer
from footnoted_tools.server import build_server
from footnoted_tools.services import Services
from footnoted_tools.settings import ToolSettings
from tests.tools_server.helpers import NOW, Tools


@pytest.fixture
async def tools(home):
    """Builds a tools server from `ToolSettings` keywords. It has no search provider unless one is named."""
    built = []

    def build(*, web=True, **settings):
        built.append(Services(ToolSettings(**{"home": home, "allow_private_urls": True, **settings}), lambda: NOW))
        return Tools(build_server(built[-1], web=web), built[-1])

    yield build
    for services in built:
        await services.aclose()


@pytest.fixture
def site(start):
    """Starts a server from a function, or from the one response that it always gives."""
    return lambda answer, **options: start(LoopbackServer(answer if callable(answer) else lambda _: answer, **options))


@pytest.fixture
def closed_port():
    """Bound but not listening, so that no other program can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
