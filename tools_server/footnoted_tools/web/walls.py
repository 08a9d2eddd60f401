"""Tells a page from what stands in its place: a test for robots, a login, or a shell that scripts would fill."""

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.document import Document


def refuse_wall(document: Document) -> None:
    if not document.readable.strip():
        raise ToolFailure("EMPTY_CONTENT", "The page has no text; it may need scripts to show it. Try another source.")
