"""Finds the rows of a column that line up as a table, and sorts their stretches into cells."""

import re
from itertools import pairwise

from footnoted_tools.reading.pdf_columns import Row
from footnoted_tools.reading.pdf_words import WIDE_GAP

Cells = list[list[str]]
"""For each column, the lines of its cell."""

# A bullet, or the number of an item, a section or a reference.
_LABEL = re.compile(r"[^\w\s]|o|\[\w{1,8}\]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|(?:\d+|[A-Z])(?:\.\d+)+\.?")


def table_at(rows: list[Row], start: int) -> tuple[list[Cells], bool, int] | None:
    """The table that begins at a row, whether its first row is a header, and the index of the row after it."""
    if not _has_cells(rows[start]):
        return None
    groups, gaps, end = [[rows[start]]], _gaps(rows[start]), start + 1
    while end < len(rows):
        row, above = rows[end], rows[end - 1]
        step = (row[0].baseline - above[0].baseline) / row[0].style.size
        shared = _shared(gaps, row)
        if step > 3.2 or not shared:
            break
        if _continues(groups[-1], row, step):
            groups[-1].append(row)
        elif len(row) > 1:
            groups.append([row])
            shared = shared if len(row) <= len(gaps) + 1 else _gaps(row)
        else:
            break
        gaps, end = shared, end + 1
    widest = max(right - left for left, right in gaps) / rows[start][0].style.size
    if len(groups) < 2 or (len(groups) == 2 and widest < 1.5 and len(gaps) < 2):
        return None
    fullest = max((row for group in groups for row in group), key=len)
    table = [_cells(group, fullest) for group in groups]
    return table, _is_header(groups[0][0], table), end


def _has_cells(row: Row) -> bool:
    if len(row) < 2 or (len(row) == 2 and _LABEL.fullmatch(row[0].text)):
        return False
    # A justified line may be loose, but all its spaces are alike, and what they part are single words.
    widths = [right - left for left, right in _gaps(row)]
    is_even = max(widths) - min(widths) < 0.5 and max(widths) < 2.5 * row[0].style.size
    is_loose = len(row) > 3 and is_even and all(" " not in s.text for s in row) and any(s.text.islower() for s in row)
    return not is_loose and max(widths) >= WIDE_GAP * row[0].style.size


def _gaps(row: Row) -> list[tuple[float, float]]:
    return [(left.right, right.left) for left, right in pairwise(row)]


def _shared(gaps: list[tuple[float, float]], row: Row) -> list[tuple[float, float]]:
    """What is left of the gaps between columns, once a row's text has narrowed them."""
    free = [(-1e9, row[0].left), *_gaps(row), (row[-1].right, 1e9)]
    overlaps = ((max(left, start), min(right, end)) for left, right in gaps for start, end in free if start < right)
    return [(left, right) for left, right in overlaps if right - left > 0.5 * row[0].style.size]


def _continues(group: list[Row], row: Row, step: float) -> bool:
    """Whether a line holds the rest of cells that have wrapped."""
    first = group[0]
    if min(s.order for s in row) < max(s.order for s in first) and row[0].order <= group[-1][0].order + len(first):
        # Drawn before the last cell of the row above, yet after its first: cell by cell, not column by column.
        return step < 1.6 and first[-1].order - first[0].order < 40 and len(row) < len(first) + row[0].text[0].islower()
    is_indented = row[0].left > first[0].right
    return step < 1.45 and (is_indented or len(row) < len(first)) and not all(s.text[0].isdigit() for s in row)


def _cells(group: list[Row], columns: Row) -> Cells:
    cells: Cells = [[] for _ in columns]
    for row in group:
        for position, stretch in enumerate(row):
            overlaps = [min(stretch.right, other.right) - max(stretch.left, other.left) for other in columns]
            cells[position if len(row) == len(columns) else overlaps.index(max(overlaps))].append(stretch.text)
    return cells


def _is_header(first: Row, table: list[Cells]) -> bool:
    """A table of names and values has none."""
    if all(stretch.style.bold for stretch in first):
        return True
    has_figures = [any(re.match(r"\W?\d", line) for cell in cells for line in cell) for cells in table]
    return not has_figures[0] and (len(table[0]) > 2 or all(has_figures[1:]))
