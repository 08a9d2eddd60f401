"""A reader for a worker process, which says that it has begun and never ends."""

from pathlib import Path


def read(file):
    Path(f"{file.path}.begun").touch()
    while True:
        pass
