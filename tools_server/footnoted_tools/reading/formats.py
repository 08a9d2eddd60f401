"""Judges a document's format by its content, and reads it."""

import re
import sys
from dataclasses import replace
from pathlib import Path

from footnoted_tools.errors import FootnotedError, ToolFailure
from footnoted_tools.reading.charsets import decode
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.html import extract_html
from footnoted_tools.reading.outline import outline

_SIGNATURES = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip or office file", b"\x1f\x8b": "a gzip file"}
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*){0,3}<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_TAG = re.compile(r"<[a-z][a-z0-9]*[\s>/]", re.I)
_FRONT_MATTER_TITLE = re.compile(r"---[ \t]*\n(?:(?!---).*\n){0,30}?title:[ \t]*(.+)")


def to_source(data: bytes, charset: str | None = None) -> str:
    """The characters of a document in a format that can be read."""
    for signature, kind in _SIGNATURES.items():
        if data[:1024].lstrip().startswith(signature):
            raise ToolFailure("UNSUPPORTED_CONTENT", f"It is {kind}. Use an HTML, Markdown or text copy.")
    return decode(data, charset)


def read_text_file(path: Path) -> str:
    """A file that the user named on the command line, however their editor saved it. "-" is standard input."""
    try:
        return to_source(sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes())
    except OSError as error:
        raise FootnotedError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ToolFailure as failure:
        raise FootnotedError(f"Cannot read {path}. {failure.message}") from failure


def is_html(source: str, *, labelled: bool) -> bool:
    """`labelled` is what the media type or file name says; it decides only for a fragment of HTML."""
    return bool(_HTML_START.match(source[:8192]) or (labelled and _TAG.search(source)))


def read_document(data: bytes, *, label: str = "", charset: str | None = None, url: str | None = None) -> Document:
    """`label` is the media type or the file's name. It decides only what the content leaves open."""
    source = to_source(data, charset)
    if is_html(source, labelled="htm" in label.lower().rpartition(".")[2]):
        return replace(extract_html(source, url), raw=source)
    # Markdown and text are kept as they are, so that a citation's line number is the file's.
    return Document("text", title=_title(source[:8192]), readable=source, markdown=source, text=source, raw=source)


def _title(start: str) -> str:
    if declared := _FRONT_MATTER_TITLE.match(start):
        return declared[1].strip("\"' \t")
    first = next(iter(outline(start)), None)
    return first.section[-1] if first and first.kind == "heading" else ""
