"""Takes running headers, footers and page numbers off a PDF's pages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from footnoted_tools.reading.pdf_columns import Row, rows_of
from footnoted_tools.reading.pdf_words import Stretch

_ROMAN = r"(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(rf"[-–—\[( ]*(?:page |p\. ?)?(?:\d{{1,4}}|{_ROMAN})(?: ?(?:of|/) ?\d+)?[-–—\]) ]*", re.I)
_NUMBER = re.compile(r"\d+")
_MOST_ROWS = 3
_NEARBY_PAGES = 4


def without_margins(pages: list[list[Stretch]], body_size: float) -> list[list[Stretch]]:
    """A row set apart at a page's edge goes if it is a page number, or if nearby pages have its like there."""
    edges = [list(_edges(rows_of(page))) for page in pages]
    pages_with: defaultdict[tuple[object, ...], set[int]] = defaultdict(set)
    for number, rows in enumerate(edges):
        for row in rows:
            for mark in _marks(row, number):
                pages_with[mark].add(number)

    def is_running(row: Row, number: int) -> bool:
        if len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text) and not re.fullmatch(r"(?:19|20)\d\d", row[0].text):
            return True
        is_large = max(stretch.style.size for stretch in row) > 1.25 * body_size
        nearby = range(number - _NEARBY_PAGES, number + _NEARBY_PAGES + 1)
        return any(
            sum(other in pages_with[mark] for other in nearby) >= (2 if len(pages) <= 4 or mark[0] != "counts" else 3)
            for mark in _marks(row, number)
            # "Chapter 2" stands where "Chapter 1" did, and is a heading.
            if not is_large or (mark[0] == "same" and len(pages_with[mark]) > max(2, 0.6 * len(pages)))
        )

    kept = []
    for number, (page, rows) in enumerate(zip(pages, edges, strict=True)):
        running = {id(stretch) for row in rows if is_running(row, number) for stretch in row}
        kept.append([stretch for stretch in page if id(stretch) not in running])
    # Pages that hold nothing else are not all margin.
    return kept if any(kept) else pages


def _edges(rows: list[Row]) -> Iterator[Row]:
    """The first and the last few rows, where a gap parts them from the rest."""
    for ordered in (rows[: _MOST_ROWS + 1], rows[: -_MOST_ROWS - 2 : -1]):
        gaps = [
            abs(inner[0].baseline - outer[0].baseline) / min(outer[0].style.size, inner[0].style.size)
            for outer, inner in pairwise(ordered)
        ]
        apart = next((index for index, gap in enumerate(gaps) if gap > 1.75), -1)
        yield from ordered if len(rows) == 1 else ordered[: apart + 1]
        # A page number may have a line of the footer between it and the text.
        if apart == 0 and len(gaps) > 1 and gaps[1] > 1.75 and _PAGE_NUMBER.fullmatch(ordered[0][0].text):
            yield ordered[1]


def _marks(row: Row, page: int) -> Iterator[tuple[object, ...]]:
    """What a running row has in common with its like: its words, or a number that keeps step with the page's."""
    height, text = round(row[0].baseline / 6), " ".join(stretch.text for stretch in row)
    yield "same", height, text
    if len(text) < 200:
        for number in _NUMBER.finditer(text):
            yield "numbered", height, text[: number.start()], text[number.end() :], int(number[0]) - page
        ends = {row[0].text, row[-1].text} if len(row) > 1 else set()
        for end in ends:
            if _PAGE_NUMBER.fullmatch(end):
                yield "counts", height, int(digits[0]) - page if (digits := _NUMBER.search(end)) else None
