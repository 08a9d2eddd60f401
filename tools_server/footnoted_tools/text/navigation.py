"""Finds tables of contents, indexes and lists of links by their shape. They match any question, and answer none."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from footnoted_tools.text.outline import Block

_LEADER = r"(?: ?[.·_]){4,} ?| … "
_PAGES = r"\d{1,4}(?: ?[-–] ?\d{1,4})?"
# A PDF's short lines may have been joined into a paragraph.
_ENTRY_END = re.compile(
    r"[\n ](?:(?<=\n)|(?<=\d )(?:(?<=[.…,] \d )|(?<=[.…,] \d\d )|(?<=[.…,] \d\d\d )|(?<=[-–]\d\d ))(?=[^\W\d]|\d+\.))"
)
_NUMBERED_ENTRY = re.compile(rf"(.*?[^\W\d].*?)({_LEADER}|, |\s+)({_PAGES}(?:, ?{_PAGES})*)")
_LINK = re.compile(r"(?:[\d.]+ )?(?:\*\*)?(?:\[[^\n]+\]\((?!\w+:)([^()\s]+)\)|\[\[[^\[\]]+\]\])(?:\*\*)?")
_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)+\.? +[^\W\d]{3}")
_LABEL = re.compile(r"\W*(?:(?:\w+ )?\d[\d.]*[a-z]?\b\W*)?", re.I)
_FIGURE_CELL = re.compile(r"\|[^\w|]*\d[\d\W]*$")
_PAGE_COLUMN = re.compile(r"\b(?:p[aá]g|seite|стр|pp?\.)|[页頁]", re.I)
_FEWEST_ENTRIES = 3
_LONGEST_ENTRY = 200
_LONGEST_DIVIDER = 40


@dataclass(frozen=True, slots=True)
class _Entry:
    title: str
    gap: str = ""
    """What stands between the title and its pages."""
    pages: tuple[int, ...] = ()
    link: str | None = None


def navigation(text: str, blocks: Sequence[Block]) -> set[int]:
    """The offsets at which such blocks start."""
    found: set[int] = set()
    names: dict[str, int] | None = None
    for run, entries in _runs(text, blocks):
        if len(entries) < _FEWEST_ENTRIES:
            continue
        names = names or {_name(text[one.start : one.end]): one.start for one in blocks if _may_be_title(one)}
        recurring = sum(names.get(_name(entry.title), 0) > run[-1].start for entry in entries) / len(entries)
        if entries[0].pages:
            has_sign = recurring >= 0.5 or _is_under_page_label(text, run[0])
            is_navigation = _is_contents(entries, has_sign) or _is_index(entries)
        else:
            is_navigation = _is_list_of_places(text, run[0], entries, recurring)
        if is_navigation:
            found.update(block.start for block in run)
    return found


def is_announced(opening: str) -> bool:
    """A list that completes a sentence says something, even if each item is a link."""
    return opening.rstrip("*_ ").endswith((":", "：")) and len(opening.split()) > 3


def _runs(text: str, blocks: Sequence[Block]) -> Iterator[tuple[list[Block], list[_Entry]]]:
    """Neighbouring blocks of one shape. Entries with pages go on past a divider, such as "Part II" or "B"."""
    run: list[Block] = []
    entries: list[_Entry] = []
    for block in blocks:
        own = _entries(text, block)
        is_divider = block.end - block.start < _LONGEST_DIVIDER and not (own and own[0].pages)
        if entries and entries[0].pages and is_divider:
            continue
        if entries and not (own and _goes_on(entries[-1], own[0])):
            yield run, entries
            run, entries = [], []
        if own:
            run.append(block)
            entries += own
    yield run, entries


def _goes_on(last: _Entry, entry: _Entry) -> bool:
    is_alike = bool(last.pages) == bool(entry.pages) and (last.link is None) == (entry.link is None)
    return is_alike and (last.gap == "|") == (entry.gap == "|")


def _entries(text: str, block: Block) -> list[_Entry]:
    """There are none, unless nearly all of the block is entries."""
    written = text[block.start : block.end]
    if block.kind == "row":
        return _row_entries(written, text[slice(*block.lead_in)] if block.lead_in else "")
    if block.kind not in ("paragraph", "item") or (written[-1] in ".:" and "\n" not in written):
        return []
    lines = [line.strip() for line in _ENTRY_END.split(written)]
    entries = [entry for line in lines if len(line) < _LONGEST_ENTRY and (entry := _entry(line))]
    if len(entries) >= 0.7 * len(lines):
        return entries
    return [_Entry(written)] if block.kind == "item" and len(written) < _LONGEST_ENTRY else []


def _row_entries(row: str, header: str) -> list[_Entry]:
    """A row with a second figure, or in a column that is named for something else, is data."""
    title, _, page = row.strip("| ").rpartition("|")
    if len(row) > _LONGEST_ENTRY or not re.fullmatch(_PAGES, page.strip()) or not re.search(r"[^\W\d]{3}", title):
        return []
    column = header.rstrip().removesuffix("|").rpartition("|")[2]
    is_named = re.search(r"[^\W\d]", column) and not _PAGE_COLUMN.search(column)
    return [] if is_named or _FIGURE_CELL.search(title) else [_Entry(title, "|", _numbers(page))]


def _entry(line: str) -> _Entry | None:
    if link := _LINK.fullmatch(line):
        return _Entry(line, link=link[1] or "")
    if line[-1:].isdigit() and (numbered := _NUMBERED_ENTRY.fullmatch(line)):
        return _Entry(numbered[1], numbered[2], _numbers(numbered[3]))
    return None


def _is_under_page_label(text: str, first: Block) -> bool:
    """In print, the one word "Page" often heads the column."""
    above = text[max(0, first.start - _LONGEST_DIVIDER) : first.start].rstrip().rpartition("\n")[2]
    return above.isalpha() and bool(_PAGE_COLUMN.match(above))


def _is_contents(entries: Sequence[_Entry], has_sign: bool) -> bool:
    """Figures may rise down a table too, so there must be a second sign: leaders, titles or a label."""
    pages = [entry.pages[0] for entry in entries]
    if _share_in_order(pages) < 0.85 or pages[0] >= pages[-1]:
        return False
    marked = sum(bool(re.fullmatch(_LEADER, one.gap) or _SECTION_NUMBER.match(one.title)) for one in entries)
    return marked > len(entries) / 2 or has_sign


def _is_index(entries: Sequence[_Entry]) -> bool:
    """Terms in the order of the alphabet. Unlike columns of figures, their pages rise, and differ in number."""
    if any(entry.gap == "|" for entry in entries) or len({len(entry.pages) for entry in entries}) < 2:
        return False
    rising = sum(list(entry.pages) == sorted(set(entry.pages)) for entry in entries) / len(entries)
    # Sub-entries break the order of the terms.
    in_order = _share_in_order([entry.title.casefold() for entry in entries])
    return len(entries) > _FEWEST_ENTRIES and rising >= 0.9 and in_order >= 0.7


def _is_list_of_places(text: str, first: Block, entries: Sequence[_Entry], recurring: float) -> bool:
    """Links within the same collection, or the document's own headings."""
    if all(entry.link and entry.link.startswith("#") for entry in entries):
        return True
    if first.lead_in and is_announced(text[slice(*first.lead_in)]):
        return False
    return entries[0].link is not None or recurring >= 0.8


def _may_be_title(block: Block) -> bool:
    """Plain text and PDFs have headings that are not marked as such."""
    return block.kind in ("heading", "paragraph", "row") and block.end - block.start < _LONGEST_ENTRY


def _name(title: str) -> str:
    """Without its number, as in "2.1" or "Item 7A", which the contents and the heading may write differently."""
    label = _LABEL.match(title)
    return "".join(re.findall(r"\w+", title[label.end() if label else 0 :] or title)).casefold()


def _numbers(pages: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", pages)))


def _share_in_order(values: Sequence[int] | Sequence[str]) -> float:
    return sum(map(operator.le, values, values[1:])) / (len(values) - 1)
