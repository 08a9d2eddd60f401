"""Finds the notes in the user's folders, and never looks outside them."""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.formats import read_document

MAX_NOTE_BYTES = 20 * 2**20
_HTML = (".html", ".htm", ".xhtml")
_NOTES = frozenset((*_HTML, ".md", ".markdown", ".mdx", ".txt", ".text"))
# Someone who keeps these among their notes expects them to be read, and must be told that they are not.
_OTHER_DOCUMENTS = frozenset(".pdf .doc .docx .odt .rtf .epub .ppt .pptx .xls .xlsx .csv .rst .adoc .org .tex".split())


@dataclass(frozen=True, slots=True)
class NoteFile:
    path: str
    name: str
    stamp: str
    """Changes whenever the file does. It has the change time too, since tools restore the modification time."""


@dataclass
class Listing:
    files: list[NoteFile] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    unsupported: Counter[str] = field(default_factory=Counter)


def list_notes(folders: Sequence[Path]) -> Listing:
    """A note's name is its path within its folder. Where two folders share a name, the folder's own comes first."""
    listing = Listing()
    found: dict[str, tuple[Path, NoteFile]] = {}
    for folder in folders:
        for file in _walk(folder, folders, listing):
            found.setdefault(file.path, (folder, file))
    uses = Counter(file.name for _, file in found.values())
    for folder, file in found.values():
        name = file.name
        if uses[name] > 1:
            has_namesake = sum(other.name == folder.name for other in folders) > 1
            ambiguous = has_namesake or f"{folder.name}/{name}" in uses
            name = f"{folder.as_posix() if ambiguous else folder.name}/{name}"
        listing.files.append(NoteFile(file.path, name, file.stamp))
    listing.files.sort(key=lambda file: file.name)
    return listing


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def read_note(path: str) -> Document:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_NOTE_BYTES + 1)
    except OSError as error:
        raise ToolFailure("DOC_UNREADABLE", f"{error.strerror}. Check the file's permissions.") from error
    if len(data) > MAX_NOTE_BYTES:
        raise ToolFailure(
            "DOC_UNREADABLE", f"It is larger than {MAX_NOTE_BYTES >> 20} MiB. Split it into smaller files."
        )
    return read_document(data, label=path)


def _walk(folder: Path, folders: Sequence[Path], listing: Listing) -> list[NoteFile]:
    files, pending = [], [(str(folder), "")]
    while pending:
        directory, prefix = pending.pop()
        try:
            with os.scandir(directory) as scan:
                entries = [entry for entry in scan if not entry.name.startswith(".")]
        except OSError as error:
            listing.skipped[prefix or str(folder)] = f"{error.strerror}. Check the folder's permissions."
            continue
        for entry in entries:
            name = prefix + os.fsencode(entry.name).decode("utf-8", "backslashreplace")
            extension = os.path.splitext(entry.name)[1].lower()
            try:
                if entry.is_symlink():
                    if (extension in _NOTES or entry.is_dir()) and not _is_listed(Path(entry.path), folders):
                        listing.skipped[name] = "It is a link that leaves the notes. Add its target with --notes."
                elif entry.is_dir():
                    pending.append((entry.path, f"{name}/"))
                elif extension in _NOTES and stat.S_ISREG((status := entry.stat()).st_mode):
                    files.append(NoteFile(entry.path, name, stamp_of(status)))
                elif extension in _OTHER_DOCUMENTS:
                    listing.unsupported[extension] += 1
            except (OSError, RuntimeError):  # Before Python 3.13, a loop of links is a RuntimeError.
                listing.skipped[name] = "It is a broken link, or cannot be reached. Repair or remove it."
    return files


def _is_listed(link: Path, folders: Sequence[Path]) -> bool:
    """Whether a link leads to something that is found under its own name."""
    target = link.resolve(strict=True)
    return (target.is_dir() or target.suffix.lower() in _NOTES) and any(
        target.is_relative_to(folder) and not any(part.startswith(".") for part in target.relative_to(folder).parts)
        for folder in folders
    )
