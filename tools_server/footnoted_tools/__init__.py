"""Search, fetch and notes tools, served over MCP. Nothing here knows of language models."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from footnoted_tools.reading.html import extract_html

__all__ = ["extract_html"]


def __getattr__(name: str) -> Any:
    # Imported on first use, since every command imports this package.
    if name != "extract_html":
        raise AttributeError(f"module 'footnoted_tools' has no attribute '{name}'")
    from footnoted_tools.reading.html import extract_html

    return extract_html
