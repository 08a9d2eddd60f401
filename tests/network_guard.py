"""Refuses name look-ups and connections beyond loopback before they reach the operating system."""

import socket
from ipaddress import ip_address


def install(patch):
    """Returns the list in which refused attempts are collected."""
    attempts = []

    def require_loopback(host):
        host = host.decode() if isinstance(host, bytes) else host
        if not is_loopback(host):
            attempts.append(host)
            raise OSError(f"tests may not reach {host}")

    def guarded(method):
        def call(self, address):
            if self.family in (socket.AF_INET, socket.AF_INET6):
                require_loopback(address[0])
            return method(self, address)

        return call

    look_up = socket.getaddrinfo

    def getaddrinfo(host, *arguments, **keywords):
        require_loopback(host)
        return look_up(host, *arguments, **keywords)

    patch(socket, "getaddrinfo", getaddrinfo)
    patch(socket.socket, "connect", guarded(socket.socket.connect))
    patch(socket.socket, "connect_ex", guarded(socket.socket.connect_ex))
    return attempts


def is_loopback(host):
    try:
        return host in (None, "localhost") or ip_address(host).is_loopback
    except ValueError:
        return False
