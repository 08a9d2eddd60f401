"""Writes a note inside a notes folder, and nowhere else."""

import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from footnoted_tools.collection_store import is_collection
from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes.folders import list_notes
from footnoted_tools.notes.ignoring import IgnoreRules
from footnoted_tools.reading.assistant_notes import marked
from footnoted_tools.reading.files import extension_of, is_real_path

_WRITTEN_TYPES = (".md", ".markdown", ".txt", ".rst")
# Windows' rules hold everywhere, since notes are synchronised between machines.
_NOT_IN_A_NAME = re.compile(r'[\\:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.I)
_LONGEST_PART = 200


def save_note(folders: Sequence[Path], name: str, text: str, *, overwrite: bool) -> tuple[Path, bool]:
    """Returns the file, and whether it replaced one. A new note goes into the first folder that is no collection."""
    if not (folders := [folder for folder in folders if not is_collection(folder)]):
        message = "A collection is only read. To save notes, start the server with a folder too: --notes DIR."
        raise ToolFailure("NOTES_NOT_CONFIGURED", message)
    name = _checked_name(name)
    listed = {file.name: Path(file.path) for file in list_notes(folders).files}
    path = listed.get(name) or _new_path(folders[0].resolve(), name)
    if any(map(is_collection, path.parents)):
        raise ToolFailure("INVALID_ARGUMENT", "name: It lies in a collection, which is only read. Choose another.")
    if "\0" in text:
        raise ToolFailure(
            "INVALID_ARGUMENT", "text: It holds a NUL character, so it could not be read back. Remove it."
        )
    try:
        return path, _write(path, marked(text.encode("utf-8", "replace")), name, overwrite=overwrite)
    except OSError as error:
        message = f"{name} was not saved: {error.strerror}. Check the notes folder's permissions and free space."
        # Windows replaces no file that is open.
        message += " Close any program that has the note open." * (os.name == "nt")
        raise ToolFailure("NOTE_NOT_SAVED", message) from error


def _checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    for part in name.split("/"):
        if not part or part == "..":
            problem = "must be a path inside the notes folder"
        elif part.startswith((".", "~")):
            problem = "would be a hidden file"
        elif _NOT_IN_A_NAME.search(part) or _DEVICE.match(part) or part.endswith((".", " ")):
            problem = 'is not a file name on every system: leave out \\ : * ? " < > | and names such as CON'
        elif len(part.encode()) > _LONGEST_PART:
            problem = "is too long"
        else:
            continue
        raise ToolFailure("INVALID_ARGUMENT", f"name: It {problem}. Use one like projects/dam-safety.md.")
    return name if extension_of(name) in _WRITTEN_TYPES else f"{name}.md"


def _new_path(folder: Path, name: str) -> Path:
    path, rules = folder, IgnoreRules.above(folder)
    for part in name.split("/"):
        rules, path = rules.entering(str(path)), path / part
        if not is_real_path(str(path)):
            raise ToolFailure("INVALID_ARGUMENT", "name: It goes through a link. Choose another name.")
        if rules.ignores(str(path), is_folder=path != folder / name):
            raise ToolFailure("INVALID_ARGUMENT", "name: Git ignores it, so no search would find it. Choose another.")
    return path


def _write(path: Path, data: bytes, name: str, *, overwrite: bool) -> bool:
    """The text is whole on disk before it takes the name, so a failure never costs the note that was there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        try:
            # Claims the name, so that of two callers only one gets it.
            path.open("xb").close()
            replaced = False
        except FileExistsError:
            if not overwrite:
                message = f"{name} exists. Choose another name, or pass overwrite=true if the user wants it replaced."
                raise ToolFailure("NOTE_EXISTS", message) from None
            shutil.copymode(path, draft)
            replaced = True
        draft.replace(path)
        return replaced
    finally:
        with suppress(FileNotFoundError):
            draft.unlink()
