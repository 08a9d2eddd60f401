"""Takes running headers, footers, page numbers and line numbers off a PDF's pages."""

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


def without_margins(
    pages: list[list[Stretch]], middles: list[tuple[float, float]], body_size: float
) -> list[list[Stretch]]:
    """A row set apart at a page's edge goes if it is a page number, or if nearby pages have its like there."""
    pages = list(map(_without_line_numbers, pages))
    edges = [
        [row for row in _edges(rows_of(page)) if not top < row[0].baseline < bottom]
        for page, (top, bottom) in zip(pages, middles, strict=True)
    ]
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


def _without_line_numbers(page: list[Stretch]) -> list[Stretch]:
    """Manuscripts and bills count their lines. Unlike a table's numbered rows, those lines run on."""
    if sum(stretch.text.isdecimal() for stretch in page) < 10:
        return page
    numbered = [row for row in rows_of(page) if row[0].text.isdecimal() and len(row[0].text) < 6]
    counted = sum(int(below[0].text) - int(above[0].text) == 1 for above, below in pairwise(numbered))
    running_on = sum(len(row) == 2 and len(row[1].text) > 40 and row[1].text[0].islower() for row in numbered)
    if counted < max(9, 0.8 * len(numbered)) or running_on < 0.3 * len(numbered):
        return page
    numbers = {id(row[0]) for row in numbered}
    return [stretch for stretch in page if id(stretch) not in numbers]


def _edges(rows: list[Row]) -> Iterator[Row]:
    """The first and the last few rows, where a gap parts them from the rest."""
    for ordered in (rows[: _MOST_ROWS + 1], rows[: -_MOST_ROWS - 2 : -1]):
        gaps = [
            abs(inner[0].baseline - outer[0].baseline) / min(outer[0].style.size, inner[0].style.size)
            for outer, inner in pairwise(ordered)
        ]
        apart = next((index for index, gap in enumerate(gaps) if gap > 1.75), -1)
        # A long table has its header at the top of every page.
        if apart >= 0 and gaps[apart] < 3.2 and _line_up(ordered[apart], ordered[apart + 1]):
            continue
        yield from ordered if len(rows) == 1 else ordered[: apart + 1]
        # A page number may have a line of the footer between it and the text.
        if apart == 0 and len(gaps) > 1 and gaps[1] > 1.75 and _PAGE_NUMBER.fullmatch(ordered[0][0].text):
            yield ordered[1]


def _line_up(first: Row, second: Row) -> bool:
    if len(first) < 2 or len(first) != len(second):
        return False
    return all(
        abs(a.left - b.left) < 2 or (len(first) > 3 and a.left < b.right) for a, b in zip(first, second, strict=True)
    )


def _marks(row: Row, page: int) -> Iterator[tuple[object, ...]]:
    """What a running row has in common with its like: its words, or a number that keeps step with the page's."""
    height, text = round(row[0].baseline / 6), " ".join(stretch.text for stretch in row)
    yield "same", height, text
    if len(text) < 200 and not text.endswith("."):
        for number in _NUMBER.finditer(text):
            yield "numbered", height, text[: number.start()], text[number.end() :], int(number[0]) - page
        ends = {row[0].text, row[-1].text} if len(row) > 1 else set()
        for end in ends:
            if _PAGE_NUMBER.fullmatch(end):
                yield "counts", height, int(digits[0]) - page if (digits := _NUMBER.search(end)) else None
