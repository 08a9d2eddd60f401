"""A document as text, whatever format it came in."""

from dataclasses import dataclass

from footnoted_tools.results import Origin


@dataclass(frozen=True)
class Document:
    origin: Origin
    title: str
    readable: str
    """The text that is stored and quoted: Markdown's block structure, with no inline markup added."""
    markdown: str
    text: str
    """No markup at all, where the format was HTML."""
    publisher: str | None = None
    published: str | None = None
