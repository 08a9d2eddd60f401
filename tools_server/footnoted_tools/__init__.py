"""Search, fetch and notes tools, served over MCP. Nothing here knows of language models."""

from footnoted_tools.reading.html import extract_html

__all__ = ["extract_html"]
