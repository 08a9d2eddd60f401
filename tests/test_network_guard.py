import socket

import pytest

from tests import network_guard


def test_guard_stops_a_look_up_before_the_resolver(monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, port: asked.append(host))
    attempts = network_guard.install(monkeypatch.setattr)
    socket.getaddrinfo("127.0.0.1", 80)
    with pytest.raises(OSError, match="may not reach"):
        socket.getaddrinfo("site.example", 80)
    assert (asked, attempts) == (["127.0.0.1"], ["site.example"])
