"""Cuts a long text into the stretches that a tool returns."""

from typing import Any

from footnoted_tools.errors import ToolFailure


def window(text: str, start: int, size: int) -> dict[str, Any]:
    if start > len(text):
        raise ToolFailure("INVALID_ARGUMENT", f"start_index is past the end. The text has {len(text)} characters.")
    truncated = start + size < len(text)
    return {
        "content": text[start : start + size],
        "truncated": truncated,
        "next_index": start + size if truncated else None,
    }


def fair_share(sizes: list[int], total: int) -> int:
    """The most that one page may have. What short pages leave goes to the long ones."""
    for taken, size in enumerate(sorted(sizes)):
        if size > (share := total // (len(sizes) - taken)):
            return share
        total -= size
    return max(sizes, default=0)
