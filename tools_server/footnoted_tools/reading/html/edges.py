"""Trims furniture that no markup names from the two ends of the chosen content, as on pages made by hand."""

import re

from footnoted_tools.reading.html.signals import Page

_LONGEST_NOTICE = 300
_NOTICE = re.compile(
    r"^(?:copyright\s*)?©|^copyright (?:\(c\) )?\d{4}|all rights reserved\.?$|版权所有|"
    r"^(?:we|(?:this|our) (?:web ?)?site) uses? cookies\b",
    re.I,
)
_BETWEEN_LINKS = re.compile(r" [|>»\u203a·/] ")
SENTENCE_ENDS = (".", "。")


def without_edges(page: Page, kept: list[int], title: int | None) -> list[int]:
    """A page that is about cookies or copyright, or holds nothing else, stays as it is."""
    if title is not None and re.search("cookie|copyright|licen[cs]e", page.blocks[title].text, re.I):
        return kept
    start, end = 0, len(kept)
    while start < end and kept[start] != title and _is_furniture(page, kept[start], before=title):
        start += 1
    while start < end and kept[end - 1] != title and _is_furniture(page, kept[end - 1], before=None):
        end -= 1
    inner = kept[start:end]
    return inner if any(position != title for position in inner) else kept


def _is_furniture(page: Page, position: int, before: int | None) -> bool:
    block = page.blocks[position]
    if block.kind != "paragraph" or len(block.text) > _LONGEST_NOTICE:
        return False
    linked = page.linked[position] / page.size[position]
    if before is not None and position < before and linked > 0.9:
        return True
    if block.marker:
        return False
    is_row_of_links = linked > 0.4 and not block.text.endswith(SENTENCE_ENDS) and _BETWEEN_LINKS.search(block.text)
    return bool(is_row_of_links or _NOTICE.search(block.text))
