"""A document as text, whatever format it came in."""

from dataclasses import dataclass
from typing import Literal

Origin = Literal["html", "text", "pdf", "docx", "table", "json"]
"""`text` has the file's own lines and Markdown's inline marks; `table` (CSV) has its lines; the rest have neither."""


@dataclass(frozen=True)
class Document:
    origin: Origin
    title: str
    readable: str
    """The text that is stored and quoted: Markdown's block structure, with no inline markup added."""
    markdown: str
    text: str
    """No markup at all, where the format has a structure of its own."""
    raw: str = ""
    """The decoded source; empty for a binary format."""
    publisher: str | None = None
    author: str | None = None
    language: str | None = None
    published: str | None = None
    modified: str | None = None
    page_starts: tuple[int, ...] = ()
    """For a PDF, the offset in `readable` at which each page begins."""
    limitations: tuple[str, ...] = ()
    """What could not be read of a document that was read, such as scanned pages."""
