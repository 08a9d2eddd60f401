"""Tables of words: finds the rows of a column that line up, and sorts their stretches into cells."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from footnoted_tools.reading.pdf.cells import Cells, Column, Table, is_amount, nearest, step
from footnoted_tools.reading.pdf.layout import drawing_breaks
from footnoted_tools.reading.pdf.words import WIDE_GAP, Row, Rule

Gap = tuple[float, float]

# A bullet, or the number of an item, a section or a reference.
_LABEL = re.compile(r"[^\w\s]|o|\[\w{1,8}\]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|(?:\d+|[A-Z])(?:\.\d+)+\.?")
_EQUATION_NUMBER = re.compile(r"\(\d\d?(?:\.\d+)?[a-z]?\)")
_FIGURE = re.compile(r"\W?\d[\d.,]*%?")
_YEAR = re.compile(r"(?:19|20)\d\d\b")
# Accounts write a dash for nothing.
_AMOUNT = re.compile(rf"\W{{0,3}}(?!{_YEAR.pattern})\d|[—–]$")
_MOST_LABELS = 3
_MOST_PILED = 40
_NEAREST_RULES = 12


def table_at(rows: list[Row], start: int) -> Table | None:
    # A wrapped cell begins above the others in its row when they are centred on it.
    is_centred = start + 1 < len(rows) and step(rows[start], rows[start + 1]) < 0.9
    first = _merged(rows[start : start + 2]) if is_centred else rows[start]
    if not has_cells(first) or _are_piled_up(rows[start : start + _MOST_PILED]):
        return None
    lines, gaps = _aligned(rows, start, _gaps(first))
    groups: list[list[Row]] = []
    labels: list[Row] = []
    for group in _drawn_together(lines):
        if groups and not labels and len(group) == 1 and _continues(groups[-1], group[0]):
            groups[-1] += group
        elif len(_merged(group)) > 1:
            if labels and not _are_within(labels, groups[-1], group):
                break
            # A name that wraps has its figures on its last line.
            wrapped = [labels.pop()] if labels and group[0][0].text[0].islower() else []
            groups += [*([label] for label in labels), wrapped + group]
            labels = []
        elif groups and len(labels) < _MOST_LABELS:
            labels += group
        else:
            break
    widest = max(right - left for left, right in gaps) / rows[start][0].style.size
    count = sum(len(_merged(group)) > 1 for group in groups)
    if count < 2 or (count == 2 and widest < 1.5 and len(gaps) < 2):
        return None
    fullest = max([*map(_merged, groups), *(row for group in groups for row in group)], key=len)
    columns = [Column(cell.left, cell.right) for cell in fullest]
    table = [_cells(group, columns) for group in groups]
    end, is_plain = start + sum(map(len, groups)), groups[0][0][-1].style == groups[-1][0][-1].style
    return Table(table, _is_header(groups[0][0], table), columns, start, end, is_header_guessed=is_plain)


def _are_piled_up(lines: list[Row]) -> bool:
    """Lines that each overlap the next would make one endless row, and be gone through again from each of them."""
    return len(lines) == _MOST_PILED and all(step(*pair) < 0.9 for pair in pairwise(lines))


def ruled_tables(rows: list[Row]) -> Iterator[Table]:
    """Those with a rule under each row and text that wraps. Only the rules show which lines make up such a row."""
    if not any(len(row) > 1 and len(row[0].rules) > 2 for row in rows):
        return
    runs: list[tuple[int, list[list[Row]]]] = []
    index, last = 0, None
    for band, lines in groupby(rows, _band):
        group = list(lines)
        if band and last and last[1] == band[0]:
            runs[-1][1].append(group)
        elif band:
            runs.append((index, [group]))
        index, last = index + len(group), band
    for start, groups in runs:
        # A title or a note can have a band of its own.
        while groups and len(_merged(groups[0])) < 2:
            start += len(groups.pop(0))
        while groups and len(_merged(groups[-1])) < 2:
            groups.pop()
        if len(groups) > 1 and (table := _ruled_table(groups, start)):
            yield table


def _band(row: Row) -> tuple[Rule, Rule] | None:
    """The rules above and below a line, if they are of one width."""
    rules, left, right = row[0].rules, row[0].left + 1, row[-1].right - 1
    at = bisect_left(rules, (row[0].baseline,))
    above, below = (
        next((rule for rule in side if rule.left < left and right < rule.right and _is_wide(rule, row)), None)
        for side in (rules[max(0, at - _NEAREST_RULES) : at][::-1], rules[at : at + _NEAREST_RULES])
    )
    is_band = above and below and abs(above.left - below.left) + abs(above.right - below.right) < 4
    return (above, below) if above and below and is_band else None


def _is_wide(rule: Rule, row: Row) -> bool:
    """Wider than an underline."""
    return rule.right - rule.left > row[-1].right - row[0].left + 2


def _ruled_table(groups: list[list[Row]], start: int) -> Table | None:
    cells = _merged([row for group in groups if len(_merged(group)) > 1 for row in group])
    if len(cells) != max(len(_merged(group)) for group in groups) or not has_cells(cells):
        return None
    columns = [Column(cell.left, cell.right) for cell in cells]
    table = [_cells(group, columns) for group in groups]
    for group, row in zip(groups, table, strict=True):
        # Many tables rule off only their header, or groups of rows.
        has_rows = any(sum(map(is_amount, cell)) > 1 for cell in row) or any(
            step(*pair) > 2 for pair in pairwise(group)
        )
        if has_rows or (len(groups) < 4 and all(len(cell) != 1 for cell in row)):
            return None
    if not any(line[0].islower() for row in table[1:] for cell in row[1:] for line in cell[1:]):
        return None
    end, is_plain = start + sum(map(len, groups)), groups[0][0][-1].style == groups[-1][0][-1].style
    return Table(table, _is_header(_merged(groups[0]), table), columns, start, end, is_header_guessed=is_plain)


def _aligned(rows: list[Row], start: int, gaps: list[Gap]) -> tuple[list[Row], list[Gap]]:
    """The lines from `start` on that leave a gap in the same place, and those gaps."""
    lines = [rows[start]]
    for index in range(start + 1, len(rows)):
        row, shared = rows[index], _shared(gaps, rows[index])
        if len(row) == 1 and len(shared) < len(gaps) > 1 and step(lines[-1], row) <= 3.2:
            # The name of a group of rows may run over several columns.
            lines.append(row)
            continue
        if not shared or (len(row) > 3 and not has_cells(row)) or step(lines[-1], row) > 3.2:
            break
        gaps = shared if len(row) <= len(gaps) + 1 else _gaps(row)
        lines.append(row)
    return lines, gaps


def _drawn_together(lines: list[Row]) -> Iterator[list[Row]]:
    """Most tables are drawn cell by cell, which shows the lines of wrapped cells to be one row."""
    breaks = [index for index in drawing_breaks(lines) if step(lines[index - 1], lines[index]) > 0.9]
    for start, end in pairwise([0, *breaks, len(lines)]):
        group = lines[start:end]
        with_figures = sum(len(row) > 1 and any(_FIGURE.fullmatch(s.text) for s in row) for row in group)
        is_one_row = len(group) <= 15 and with_figures < 2 and len(group) < len(lines)
        yield from [group] if is_one_row else ([row] for row in group)


def _are_within(labels: list[Row], above: list[Row], below: list[Row]) -> bool:
    """Whether lines with one cell name the rows below, as "Current assets:" does, and do not open another table."""
    cells = _merged(below)
    values = cells[1:]
    may_be_header = all(cell.style.bold for cell in cells) or not any(_AMOUNT.match(cell.text) for cell in values)
    goes_on = len(cells) == len(_merged(above)) > 2 and not any(cell.style.bold for cell in values)
    has_date = any(_YEAR.fullmatch(cell.text) or re.match(r"(?>.*?[^\W\d]{3}).*\d", cell.text) for cell in values)
    if has_date or (may_be_header and not goes_on):
        return False
    spans_columns = goes_on and len(labels) == 1 and not labels[0][0].text.lower().startswith("table ")
    return all(
        label.style.size < 1.1 * cells[0].style.size
        and not label.text.endswith(".")
        and (spans_columns or sum(label.left < cell.right and cell.left < label.right for cell in cells) <= 1)
        for row in labels
        for label in row
    )


def _merged(lines: list[Row]) -> Row:
    """One stretch for each column that the lines fill."""
    merged: Row = []
    for stretch in sorted((stretch for row in lines for stretch in row), key=lambda stretch: stretch.left):
        if merged and stretch.left < merged[-1].right:
            stretch = replace(merged[-1], right=max(stretch.right, merged.pop().right))
        merged.append(stretch)
    return merged


def has_cells(row: Row) -> bool:
    if len(row) < 2:
        return False
    # "3  Results" is a heading, and "2018  2019" heads two columns.
    is_heading = row[0].text.isdigit() and not _YEAR.match(row[1].text) and row[0].style.bold and row[1].style.bold
    if len(row) == 2 and (is_heading or _LABEL.fullmatch(row[0].text) or _EQUATION_NUMBER.fullmatch(row[1].text)):
        return False
    # A justified line may be loose, but all its spaces are alike, and what they part are single words.
    widths = [right - left for left, right in _gaps(row)]
    is_even = max(widths) - min(widths) < 0.5 and max(widths) < 2.5 * row[0].style.size
    is_loose = len(row) > 3 and is_even and all(" " not in s.text for s in row) and any(s.text.islower() for s in row)
    return not is_loose and max(widths) >= WIDE_GAP * row[0].style.size


def _gaps(row: Row) -> list[Gap]:
    return [(left.right, right.left) for left, right in pairwise(row)]


def _shared(gaps: list[Gap], row: Row) -> list[Gap]:
    """What is left of the gaps between columns, once a row's text has narrowed them."""
    free = [(-1e9, row[0].left), *_gaps(row), (row[-1].right, 1e9)]
    overlaps = ((max(left, start), min(right, end)) for left, right in gaps for start, end in free if start < right)
    return [(left, right) for left, right in overlaps if right - left > 0.5 * row[0].style.size]


def _continues(group: list[Row], row: Row) -> bool:
    """Whether a line holds the rest of cells that have wrapped."""
    first, distance = min(group, key=lambda line: line[0].left), step(group[-1], row)
    if distance < 0.9:
        return True
    runs_on = row[0].text[0].islower() and not first[0].text[0].islower() and len(row) < len(first)
    return (
        distance < 1.45
        and (row[0].left > first[0].right or runs_on)
        and not any(_FIGURE.fullmatch(s.text) for s in row)
    )


def _cells(group: list[Row], columns: list[Column]) -> Cells:
    cells: Cells = [[] for _ in columns]
    for row in group:
        for position, stretch in enumerate(row):
            index = position if len(row) == len(columns) else nearest(stretch, columns)
            is_name = len(group) == len(row) == 1
            cells[0 if is_name else index].append(stretch.text)
    return cells


def _is_header(first: Row, table: list[Cells]) -> bool:
    """A table of names and values has none."""
    if all(stretch.style.bold for stretch in first) and not (len(first) == 2 and is_amount(first[1].text)):
        return True
    texts = [[line for cell in cells for line in cell] for cells in table]
    has_amounts = [any(map(_AMOUNT.match, row)) for row in texts]
    if has_amounts[0]:
        return False
    if sum(bool(_YEAR.fullmatch(text)) for text in texts[0]) > 1:
        return any(has_amounts)
    has_figures = [any(re.match(r"\W?\d", text) for text in row) for row in texts]
    return not has_figures[0] and (len(table[0]) > 2 or all(has_figures[1:]))
