"""Finds the notes in the user's folders, less what git would ignore, and never looks outside them."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from footnoted_tools.notes.ignoring import IgnoreRules
from footnoted_tools.notes.watching import Watcher
from footnoted_tools.reading.code import language_of
from footnoted_tools.reading.files import (
    DATA_TYPES,
    GONE,
    NOT_A_DOCUMENT,
    advice_for,
    extension_of,
    is_note_name,
)
from footnoted_tools.reading.ocr import NO_TEXT
from footnoted_tools.reading.screening import GENERATED, REASONS, SECRETS, is_left_out, is_plainly_a_document

MAX_DATA_BYTES = 32 * 2**20
"""Of spreadsheets, CSV and JSON, over all the folders. A folder of exports would take gigabytes to index."""
_DATA_ENDINGS = tuple(DATA_TYPES)
HIDDEN, IGNORED, OTHER = "hidden", "git-ignored", "not a document"
_KINDS = {NOT_A_DOCUMENT: OTHER, NO_TEXT: "with no text for OCR"} | {reason: kind for kind, reason in REASONS.items()}
PASSED_OVER_FOR_GOOD = frozenset((NOT_A_DOCUMENT, *REASONS.values()))
"""The reasons that hold for as long as the file stays as it is."""
_IS_WINDOWS = os.name == "nt"
_JUNCTION = 0xA0000003
_INSTALLED = ("node_modules", "bower_components", "site-packages", "__pycache__")
_MARKS_OF_INSTALLED = ("pyvenv.cfg", "CACHEDIR.TAG")
# Documents in these are read, since a built manual is often all that there is.
_BUILT = re.compile(r"(?:^|/)(?:dist|vendor|_build|_static|_site|htmlcov|build/lib)/")
_OF_SECRETS = re.compile(r"(?:^|/)(?:secrets|credentials)/", re.I)


class NoteFile(NamedTuple):
    path: str
    name: str
    stamp: str
    """Changes whenever the file does. It has the change time too, since tools restore the modification time."""
    size: int


@dataclass
class Listing:
    files: list[NoteFile] = field(default_factory=list)
    """Sorted by name."""
    skipped: dict[str, str] = field(default_factory=dict)
    unsupported: Counter[str] = field(default_factory=Counter)
    passed_over: Counter[str] = field(default_factory=Counter)
    """What nobody expects to be read, by reason. A folder counts once."""
    withheld: list[str] = field(default_factory=list)
    """The names of the files of secrets among those."""

    def pass_over(self, name: str, kind: str) -> None:
        self.passed_over[kind] += 1
        if kind == SECRETS:
            self.withheld.append(name)

    def leave_out(self, name: str, reason: str) -> None:
        """For a file that was listed, and then could not or must not be read."""
        if kind := _KINDS.get(reason):
            self.pass_over(name, kind)
        else:
            self.skipped[name] = reason

    def copy(self) -> "Listing":
        """One that can leave out more. The files are shared."""
        copied = copy(self)
        copied.names = self.names
        copied.skipped, copied.withheld = dict(self.skipped), list(self.withheld)
        copied.passed_over, copied.unsupported = self.passed_over.copy(), self.unsupported.copy()
        return copied

    @property
    def unread(self) -> dict[str, int]:
        """By extension, the commonest first: the files of other types, and those that failed."""
        counts = self.unsupported + Counter(extension_of(name) for name in self.skipped if not name.endswith("/"))
        counts += Counter({"": self.passed_over[OTHER]})
        return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))

    @cached_property
    def names(self) -> dict[str, str]:
        return {file.path: file.name for file in self.files}

    def path_of(self, name: str) -> str | None:
        at = bisect_left(self.files, name, key=attrgetter("name"))
        return self.files[at].path if at < len(self.files) and self.files[at].name == name else None


@dataclass
class _Directory:
    """What one holds, without what its folders hold."""

    rules: IgnoreRules
    """With its own."""
    has_rules: bool = False
    has_data: bool = False
    found: Listing = field(default_factory=Listing)
    folders: list[tuple[str, str]] = field(default_factory=list)
    """The path and the prefix of each."""
    is_whole_story: bool = True
    """False if it may read otherwise though nothing in it changes, as when a link's target goes."""

    def add(self, entry: os.DirEntry[str], name: str) -> None:
        status = entry.stat(follow_symlinks=False)
        self.found.files.append(NoteFile(entry.path, name, stamp_of(status), status.st_size))
        # It can be written under its other name.
        if status.st_nlink > 1:
            self.is_whole_story = False


class Lister:
    """Lists the same folders again and again. It returns the same `Listing` while nothing changes."""

    def __init__(self, watcher: Watcher | None = None) -> None:
        self._watcher = watcher
        self._directories: dict[tuple[Path, str], _Directory] = {}
        self._listing: Listing | None = None

    def list_notes(self, folders: Sequence[Path]) -> Listing:
        # If this fails half way, the next call trusts nothing.
        known, listing, self._directories, self._listing = self._directories, self._listing, {}, None
        folders, found = [folder.resolve() for folder in folders], {}
        if self._watcher:
            self._watcher.start_round()
        is_unchanged = cache(self._watcher.is_unchanged if self._watcher else lambda path: False)
        for folder in dict.fromkeys(folders):
            pending = [(str(folder), "", IgnoreRules.above(folder))]
            while pending:
                path, prefix, rules = pending.pop()
                directory = known.get((folder, path))
                # Rules can change in another folder, such as .git/info, so they are always read.
                if not (
                    is_unchanged(path)
                    and directory
                    and directory.is_whole_story
                    and directory.rules == (rules.entering(path) if directory.has_rules else rules)
                ):
                    directory = _scan(path, prefix, rules, folders)
                found[folder, path] = directory
                pending += [(*inner, directory.rules) for inner in directory.folders]
        if self._watcher:
            self._watcher.end_round()
        if listing is None or found != known:
            listing = _joined(found, folders)
        self._directories, self._listing = found, listing
        return listing

    def forget(self) -> None:
        """For when a file is seen to have changed unheard, as through a link from another folder."""
        self._directories, self._listing = {}, None


def list_notes(folders: Sequence[Path]) -> Listing:
    return Lister().list_notes(folders)


def stamp_of(status: os.stat_result) -> str:
    # A listing on Windows gives no inode, while a look at one file does.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{0 if _IS_WINDOWS else status.st_ino}"


def _joined(directories: dict[tuple[Path, str], _Directory], folders: Sequence[Path]) -> Listing:
    """A note's name is its path within its folder. Where two folders share a name, the folder's own comes first."""
    listing, files = Listing(), dict[Path, list[NoteFile]]()
    for (folder, _), directory in directories.items():
        files.setdefault(folder, []).extend(directory.found.files)
        listing.skipped |= directory.found.skipped
        listing.unsupported.update(directory.found.unsupported)
        listing.passed_over.update(directory.found.passed_over)
        listing.withheld += directory.found.withheld
    listing.files = next(iter(files.values())) if len(files) == 1 else _named_apart(files, folders)
    listing.files.sort(key=attrgetter("name"))
    if any(directory.has_data for directory in directories.values()):
        _leave_out_bulk_data(listing)
    return listing


def _named_apart(files: dict[Path, list[NoteFile]], folders: Sequence[Path]) -> list[NoteFile]:
    found: dict[str, tuple[Path, NoteFile]] = {}
    for folder, own in files.items():
        for file in own:
            found.setdefault(file.path, (folder, file))
    named, uses = [], Counter(file.name for _, file in found.values())
    for folder, file in found.values():
        name = file.name
        if uses[name] > 1:
            has_namesake = sum(other.name == folder.name for other in folders) > 1
            ambiguous = has_namesake or f"{folder.name}/{name}" in uses
            name = f"{folder.as_posix() if ambiguous else folder.name}/{name}"
        named.append(file if name == file.name else file._replace(name=name))
    return named


def _leave_out_bulk_data(listing: Listing) -> None:
    room = MAX_DATA_BYTES
    data = [file for file in listing.files if file.name.lower().endswith(_DATA_ENDINGS)]
    for file in sorted(data, key=lambda file: file.size):
        if (room := room - file.size) < 0:
            listing.skipped[file.name] = (
                f"The notes hold more than {MAX_DATA_BYTES >> 20} MiB of spreadsheets, CSV and JSON, and the smallest "
                "files are read first. Name a folder with less data, or list what you do not need in .gitignore."
            )
    if listing.skipped:
        listing.files = [file for file in listing.files if file.name not in listing.skipped]


def _scan(path: str, prefix: str, rules: IgnoreRules, folders: Sequence[Path]) -> _Directory:
    directory = _Directory(rules)
    listing = directory.found
    try:
        with os.scandir(path) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError as error:
        directory.is_whole_story = False
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            listing.skipped[prefix or path] = f"{error.strerror}. {advice_for(error, 'folder')}"
        else:
            listing.skipped[prefix or path] = GONE if prefix else "The folder has been deleted or moved. Put it back."
        return directory
    if prefix and not entries.keys().isdisjoint(_MARKS_OF_INSTALLED):
        listing.passed_over[GENERATED] += 1
        return directory
    if ".git" in entries or ".gitignore" in entries:
        directory.has_rules, directory.rules = True, (rules := rules.entering(path))
    for own_name, entry in entries.items():
        name = prefix + (own_name if own_name.isascii() else os.fsencode(own_name).decode("utf-8", "backslashreplace"))
        try:
            is_link = entry.is_symlink() or (_IS_WINDOWS and _is_junction(entry))
            is_folder = not is_link and entry.is_dir(follow_symlinks=False)
            # Word keeps a lock file named ~$... beside a document that is open.
            if own_name.startswith((".", "~$")):
                listing.passed_over[HIDDEN] += 1
            elif rules.rules and rules.ignores(entry.path, is_folder=is_folder):
                listing.passed_over[IGNORED] += 1
            elif is_plainly_a_document(own_name) and entry.is_file(follow_symlinks=False):
                directory.add(entry, name)
            elif kind := _left_out(own_name, prefix, is_folder=is_folder):
                listing.pass_over(name, kind)
            elif is_folder:
                directory.folders.append((entry.path, f"{name}/"))
            elif is_link and (is_note_name(own_name) or entry.is_dir()):
                directory.is_whole_story = False
                if not _is_listed(Path(entry.path), folders):
                    listing.skipped[name] = "It is a link that leaves the notes. Add its target with --notes."
            elif is_note_name(own_name) and entry.is_file():
                directory.add(entry, name)
                directory.has_data |= own_name.lower().endswith(_DATA_ENDINGS)
            elif is_note_name(own_name) and extension_of(name):
                listing.skipped[name] = "It is a pipe or a device, not a file. Save its text as a file."
            elif extension_of(name):
                listing.unsupported[extension_of(name)] += 1
            else:
                listing.passed_over[OTHER] += 1
        except (OSError, RuntimeError):  # Before Python 3.13, a loop of links is a RuntimeError.
            directory.is_whole_story = False
            # Otherwise it was deleted a moment ago.
            if _is_there(entry.path):
                listing.skipped[name] = "It is a broken link, or cannot be reached. Repair or remove it."
    return directory


def _is_there(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other link to a folder, which `is_symlink` does not know."""
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def _left_out(name: str, prefix: str, *, is_folder: bool) -> str | None:
    if is_folder:
        return GENERATED if name in _INSTALLED or name.endswith(".egg-info") else None
    if _BUILT.search(prefix) and language_of(name):
        return GENERATED
    # Such a folder holds one secret in each file, under any name. Code and pages in it are about secrets.
    if _OF_SECRETS.search(prefix) and is_left_out(f"secrets{extension_of(name)}") and not name.endswith(".rst.txt"):
        return SECRETS
    return is_left_out(name)


def _is_listed(link: Path, folders: Sequence[Path]) -> bool:
    """Whether a link leads to something that is found under its own name, or left out by the user's own rules."""
    target = link.resolve(strict=True)
    return (target.is_dir() or is_note_name(target.name)) and any(
        target.is_relative_to(folder) and not any(part.startswith(".") for part in target.relative_to(folder).parts)
        for folder in folders
    )
