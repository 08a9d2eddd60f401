"""A page as a flat list of blocks, and the elements that hold them."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["paragraph", "heading", "code", "row", "term"]
LINE_BREAK = "\x00"
"""Stands for <br> among a block's parts. The parser lets none through."""
_INVISIBLE = ("\u00ad", "\u200b", "\ufeff")


Style = tuple[str, str]
"""A link's target, and Markdown's mark for code or emphasis."""
PLAIN = ("", "")


@dataclass(slots=True)
class Run:
    """Text as the page has it. Markdown is made from it only for the blocks that are kept."""

    parts: list[str] = field(default_factory=list)
    styles: list[Style] = field(default_factory=list)

    def text(self) -> str:
        return tidy("".join(self.parts))

    def is_plain(self) -> bool:
        return self.styles.count(PLAIN) == len(self.styles)


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str
    runs: list[Run]
    """A row's cells, or a term's forms."""
    tag: str = ""
    path: int = 0
    """The same for blocks that lie in the same kinds of element all the way up."""
    indent: int = 0
    marker: str = ""
    """What opens a list item or a definition: `- `, `2. ` or `:   `."""
    table: int = 0
    is_header: bool = False


@dataclass(slots=True)
class Box:
    """An element, or several nested ones that hold the same blocks: `blocks[first:last]`."""

    first: int
    last: int
    roles: int
    tag: str


def tidy(text: str) -> str:
    if not text.isascii():
        for character in _INVISIBLE:
            text = text.replace(character, "")
    if LINE_BREAK not in text:
        return " ".join(text.split())
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split(LINE_BREAK))))
