"""HTML to text: limits -> visible blocks -> the main content among them -> layout."""

from footnoted_tools.reading.html.extract import extract_html, read_html

__all__ = ["extract_html", "read_html"]
