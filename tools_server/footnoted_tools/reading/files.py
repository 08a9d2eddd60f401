"""Which files count as notes, and reading one without following a link."""

import os
import stat
import sys
from contextlib import suppress
from dataclasses import replace

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading import ocr
from footnoted_tools.reading.assistant_notes import BY_ASSISTANT, is_marked, unmarked
from footnoted_tools.reading.code import language_of
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.formats import read_document
from footnoted_tools.reading.own_output import OWN_AUTHOR, is_own_output
from footnoted_tools.reading.screening import is_left_out, screened

_SHEET_TYPES = ".xlsx .xlsm .xlsb .xls .ods".split()
DATA_TYPES = frozenset((*".csv .tsv .json .jsonl .ndjson".split(), *_SHEET_TYPES))
_IMAGE_TYPES = ocr.IMAGE_TYPES if ocr.is_installed() else ()
_PACKED_TYPES = frozenset(
    (*".pdf .docx .pptx .pptm .ppsx .epub .eml .mbox .ipynb".split(), *_SHEET_TYPES, *_IMAGE_TYPES)
)
_NOTE_TYPES = frozenset(
    ("", *".html .htm .xhtml .md .markdown .mdx .txt .text .rst .canvas".split(), *DATA_TYPES, *_PACKED_TYPES)
)
MAX_TEXT_BYTES = 20 * 2**20
MAX_PACKED_BYTES = 100 * 2**20
"""Such a file is mostly pictures, fonts or attachments."""
MAX_CODE_BYTES = 2 * 2**20
"""Nobody writes more in one file. It is a dump or an export."""
# Without O_NONBLOCK, opening a pipe waits for a writer.
_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
NOT_A_DOCUMENT = "It has no extension, and is not a document."
GONE = "It was deleted or moved while the notes were being read."
# Windows finds no file whose path is too long, though it lists it.
GONE += " Or its path is too long for Windows." * (os.name == "nt")


def advice_for(error: OSError, kind: str) -> str:
    """`kind` is "file" or "folder"."""
    if not isinstance(error, PermissionError):
        return f"Check the drive that the {kind} is on."
    # Windows reports a file that a program holds open in the same way.
    return f"Check the {kind}'s permissions{', and close any program that has it open' * (os.name == 'nt')}."


def extension_of(name: str) -> str:
    """As `os.path.splitext`, which takes a fifth of the time of listing a large folder."""
    stem, dot, extension = name.rpartition(os.sep)[2].rpartition("/")[2].lstrip(".").rpartition(".")
    return (dot + extension).lower() if stem else ""


def is_note_name(name: str) -> bool:
    return (extension_of(name) in _NOTE_TYPES or language_of(name) is not None) and not is_left_out(name)


def note_bytes(path: str) -> bytes:
    """With secrets masked. `path` has no links in it. If it has come to have one, the file is not read."""
    name, extension = os.path.basename(path), extension_of(path)
    limit = MAX_PACKED_BYTES if extension in _PACKED_TYPES else MAX_CODE_BYTES if language_of(name) else MAX_TEXT_BYTES
    try:
        data = read_bytes(path, limit)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ToolFailure("DOC_UNREADABLE", GONE) from error
    except OSError as error:
        raise ToolFailure("DOC_UNREADABLE", f"{error.strerror}. {advice_for(error, 'file')}") from error
    if not extension and b"\0\0\0" in data[:4096] and not data.startswith(b"PK"):
        raise ToolFailure("UNSUPPORTED_CONTENT", NOT_A_DOCUMENT)
    return screened(name, data, lambda book: read_document(book, label=name))


def read_note(path: str) -> Document:
    extension, data = extension_of(path), note_bytes(path)
    by_assistant = extension not in _PACKED_TYPES and is_marked(data)
    document = read_document(unmarked(data) if by_assistant else data, label=os.path.basename(path))
    if by_assistant:
        document = replace(document, publisher=BY_ASSISTANT)
    return replace(document, author=OWN_AUTHOR) if document.origin != "code" and is_own_output(document) else document


def read_bytes(path: str, limit: int) -> bytes:
    replaced = ToolFailure("DOC_UNREADABLE", "It has been replaced by a link or a device. Put the file itself there.")
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise replaced
    with open(path, "rb", opener=lambda name, _: os.open(name, _FLAGS)) as file:
        # Checked once it is open, so that a swap in between shows.
        status = os.fstat(file.fileno())
        if not _is_at(file.fileno(), status, path) or not stat.S_ISREG(status.st_mode):
            raise replaced
        if status.st_size > limit:
            raise ToolFailure("DOC_UNREADABLE", f"It is larger than {limit >> 20} MiB. Split it into smaller files.")
        return file.read(status.st_size)


def is_real_path(path: str) -> bool:
    """Whether it has no link in it. Windows gives a real path in the case that it has on disk."""
    return os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)


def _is_at(descriptor: int, status: os.stat_result, path: str) -> bool:
    # Linux knows where an open file is, which spares a look at each folder above it.
    with suppress(OSError):
        if sys.platform == "linux" and os.readlink(f"/proc/self/fd/{descriptor}") == path:
            return True
    return is_real_path(path) and os.path.samestat(status, os.lstat(path))
