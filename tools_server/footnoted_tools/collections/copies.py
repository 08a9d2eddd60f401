"""Writes a collection's copies of documents, and removes those that it no longer lists."""

import re
import shutil
import stat
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from footnoted_tools.collection_store import COPIES, Collection, Entry, copy_of, intact_bytes, write_whole
from footnoted_tools.errors import ToolFailure

MAX_BYTES = 4 * 2**30
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9._-]")
# A hidden file's name, or one that Windows takes for a device's, whatever its extension.
_NEEDS_A_PREFIX = re.compile(r"^(?=\.|(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))", re.I)
_LONGEST_NAME = 120


def keep_copy(folder: Path, name: str, url: str, data: bytes) -> Entry:
    """An unchanged document keeps its file, so it is not indexed again. No name from a source becomes a path."""
    digest = sha256(data).hexdigest()
    key = sha256(f"{name}\n{digest}".encode(errors="replace")).hexdigest()[:24]
    # The reader tells the format by the end of the name.
    file_name = _NOT_IN_A_NAME.sub("_", name.rpartition("/")[2])[-_LONGEST_NAME:]
    entry = Entry(name=name, url=url, file=f"{key}/{_NEEDS_A_PREFIX.sub('_', file_name)}", sha256=digest)
    if intact_bytes(folder, entry) is None:
        write_whole(copy_of(folder, entry), data)
    return entry


def drop_unlisted(folder: Path, collection: Collection) -> None:
    listed = {copy_of(folder, entry).parent for entry in collection.entries}
    for path in set(folder.glob(f"{COPIES}/*")) - listed:
        shutil.rmtree(path, ignore_errors=True)


def remove_folder(folder: Path) -> None:
    """Git's objects are read-only, and Windows does not delete such files."""
    if sys.platform == "win32":
        for path in folder.glob("git/objects/*/*"):
            with suppress(OSError):
                path.chmod(stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)


def require_room(size: int) -> None:
    if size > MAX_BYTES:
        message = f"It holds more than {MAX_BYTES >> 30} GiB of documents, the limit of a collection."
        raise ToolFailure("RESPONSE_TOO_LARGE", f"{message} Give a smaller part of it.")
