"""The version of a stored file of JSON lines, each of which begins with its `format_version`."""

import re
from pathlib import Path

_VERSION = re.compile(rb'\s*\{\s*"format_version":\s*(\d{1,9})')


def is_newer(path: Path, newest: int) -> bool:
    """By its first line. Such a file is never added to, replaced or pruned."""
    try:
        with path.open("rb") as file:
            found = _VERSION.match(file.read(64))
    except OSError:
        return False
    return found is not None and int(found[1]) > newest
