"""A real Temporal development server on loopback."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from footnoted.errors import FootnotedError

NOT_INSTALLED = "Temporal's command is not on PATH. Install conda-forge's temporalio-cli, which provides `temporal`."
_START_SECONDS = 90
_NO_CALLS_HOME = {"TEMPORAL_VERSION_CHECK_DISABLED": "true"}
_NO_SETTINGS = ("--disable-config-env", "--disable-config-file")


def is_installed() -> bool:
    return shutil.which("temporal") is not None


@contextmanager
def temporal_server() -> Iterator[str]:
    """Yields its address. It keeps its data in memory."""
    if (program := shutil.which("temporal")) is None:
        raise FootnotedError(NOT_INSTALLED)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"127.0.0.1:{port}"
    start = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port), *_NO_SETTINGS]
    with tempfile.TemporaryDirectory() as home, open(f"{home}/log", "w+") as log:
        environment = _NO_CALLS_HOME | {"HOME": home}
        with subprocess.Popen(start, env=environment, stdout=log, stderr=log) as server:
            try:
                give_up = time.monotonic() + _START_SECONDS
                # It prints its address once it serves.
                while f":{port}\n" not in (said := Path(log.name).read_text()):
                    if server.poll() is not None or time.monotonic() > give_up:
                        raise FootnotedError(f"The Temporal server did not start:\n{said[-2000:]}")
                    time.sleep(0.05)
                yield address
            finally:
                server.kill()
