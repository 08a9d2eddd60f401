"""Tells a report's list of sources from its text, and finds the URL behind each number and footnote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from footnoted.verify.markup import CLOSE, MIDDLE, OPEN, Block

LINK = rf"{OPEN}(?P<target>[^{MIDDLE}]*){MIDDLE}(?P<words>[^{OPEN}{CLOSE}]*){CLOSE}"
BARE_URL = rf"(?P<bare>\b(?:https?://|doi: ?(?=10\.))(?:[^\s<>\"()\[\]{OPEN}-{CLOSE}]|\([^\s()]*\))+(?<![.,;:!?'”。]))"
_ADDRESS = re.compile(f"{LINK}|{BARE_URL}", re.I)
_TITLE = re.compile(
    r"\W*(?:\d+\W+)?(?:(?:list of |key |cited )?(?:sources?|references?|citations?)"
    r"(?: (?:cited|used|consulted|list|and \w+(?: \w+)?))?|"
    r"bibliography|footnotes|endnotes|works cited|further reading|quellen|literatur|références|fuentes|referencias|"
    r"источники|参考文献|参考资料)\W*",
    re.I,
)
_ENTRY = re.compile(r"^[ \t]*(?:\[(\d{1,4})\][:.]?|\(?(\d{1,4})[.)])\s", re.M)


@dataclass
class SortedReport:
    body: list[Block] = field(default_factory=list)
    sources: dict[str, str | None] = field(default_factory=dict)
    """By number, footnote label or `#id`. None where the entry has no URL, as for a book."""


def as_url(address: str) -> str | None:
    """None for a link within the report or its site, which cites nothing."""
    if address.lower().startswith("doi:"):
        return f"https://doi.org/{address[4:].strip()}"
    return address.partition("#")[0] if re.match(r"(?:https?|file)://", address, re.I) else None


def sort_blocks(blocks: Sequence[Block]) -> SortedReport:
    report, listing_level = SortedReport(), 0
    cited_ids = {
        found["target"]
        for block in blocks
        for found in re.finditer(LINK, block.text)
        if re.fullmatch(r"\W*\d+\W*", found["words"])
    }
    closing = _closing_list(blocks)
    for index, block in enumerate(blocks):
        first_line, _, rest = block.text.strip().partition("\n")
        if _TITLE.fullmatch(block.text if block.heading else first_line):
            listing_level, block = block.heading or 6, Block("" if block.heading else rest)
        elif block.heading and block.heading <= listing_level:
            listing_level = 0
        numbered = _ENTRY.match(block.text.strip())
        is_entry = (
            block.is_footnote
            or bool(cited_ids.intersection(block.ids))
            or bool(numbered and numbered[1] and _first_url(block.text))
        )
        if listing_level or is_entry or index >= closing:
            _add_entries(block, report.sources)
        elif not block.heading:
            report.body.append(block)
    return report


def _closing_list(blocks: Sequence[Block]) -> int:
    """Where a last, untitled, numbered list of links starts, if the text before it cites by number."""
    end = len(blocks)
    while end and blocks[end - 1].is_footnote:
        end -= 1
    start = end
    while start and blocks[start - 1].number is not None and _first_url(blocks[start - 1].text):
        start -= 1
    return (
        start
        if start < end and any(re.search(r"\[\d[\d,–\- ]*\](?!\ue002)", block.text) for block in blocks[:start])
        else len(blocks)
    )


def _add_entries(block: Block, sources: dict[str, str | None]) -> None:
    """In plain text, a whole list is one block with an entry on each line."""
    for label in [*block.ids, *([str(block.number)] if block.number is not None else [])]:
        sources[label] = sources.get(label) or _first_url(block.text)
    entries = list(_ENTRY.finditer(block.text))
    for entry, end in zip(entries, [*(entry.start() for entry in entries[1:]), len(block.text)], strict=False):
        sources[str(int(entry[1] or entry[2]))] = _first_url(block.text[entry.end() : end])


def _first_url(text: str) -> str | None:
    return next(
        filter(None, (as_url(found["target"] or found["bare"] or "") for found in _ADDRESS.finditer(text))), None
    )
