"""Tells a report's list of sources from its text, and finds the URL behind each number and footnote."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import parse_qs, urlsplit

from footnoted.verify.blocks import BARE_URL, CLOSE, LINK, MIDDLE, OPEN, ReportBlock, without_marks, working_in
from footnoted.verify.repairs import DOCUMENT_TYPE

_ADDRESS = re.compile(f"{LINK}|{BARE_URL}", re.I)
_NAMES = r"(?:sources?|references?|citations?|further reading|bibliography|footnotes|endnotes|works cited)"
_TITLE = re.compile(
    rf"\W*(?:\d+\W+)?(?:(?:list of |key |cited |notes and )?{_NAMES}"
    rf"(?: (?:cited|used|consulted|list|(?:and|&) (?:{_NAMES}|notes|links)))?|"
    r"quellen|literatur|références|fuentes|referencias|источники|参考文献|参考资料|引用的著作)"
    r"(?: \([^()]{1,30}\))?\W*",
    re.I,
)
# The number may be the start of a link's words, or all of them.
_ENTRY = re.compile(
    rf"^[ \t]*(?:{OPEN}[^{MIDDLE}]*{MIDDLE})?"
    rf"(?:\[(?:source )?(\d{{1,4}})\]{CLOSE}?[:.]?|\(?(\d{{1,4}})(?:[.)]\s|{CLOSE}?\s?(?={OPEN}?https?:)))",
    re.M | re.I,
)
_ARXIV = re.compile(r"\barXiv: ?(\d{4}\.\d{4,5}(?:v\d+)?)", re.I)
_FILE = re.compile(rf"[^\s\"“(](?:[^\"“(,;:]|\([\w -]+\)|(?<=\b[A-Z]):){{0,200}}?{DOCUMENT_TYPE}")
_CITES_BY_NUMBER = re.compile(rf"\[\d[\d,–\- ]*\](?!{CLOSE})|[a-z]{{3}}\.\d{{1,3}}(?: [A-Z]|$)")
# As a brief tells of a page that it could not read, or read only in part. That cites nothing.
_ABOUT_A_PAGE = re.compile(r"(?:Could not read )?https?:\S+: ")
_CITES_WITHIN = re.compile(rf"[a-z]\W{{0,2}}\[\^?\d|\({OPEN}|\b[a-z]+ {OPEN}[^{CLOSE}]*{CLOSE} ?[a-z]|\w \(https?://")
# An item of a list that is a cited sentence, and so no entry in a list of sources.
_ENDS_IN_NUMBER = re.compile(r"[a-z](?: ?\[\^?\d[\d, ]*\]\.|\.\[\^?\d[\d, ]*\])")
_ENDS_IN_LINK = re.compile(rf"\({OPEN}[^{OPEN}{CLOSE}]*{CLOSE}\)\.$")


@dataclass
class SplitReport:
    """A report's text, and the entries of its list of sources."""

    body: dict[int, ReportBlock] = field(default_factory=dict)
    """By position in the report."""
    entries: dict[str, dict[int, str | None]] = field(default_factory=dict)
    """By number, footnote label or `#id`, and then by position. None is an entry with no URL, as for a book."""
    workings: dict[str, str] = field(default_factory=dict)
    """By label, the formula that a brief's footnote gives."""
    has_notes: bool = False
    """Whether the name of a file is an address."""

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        return {label: list(listed) for label, listed in self.entries.items()}

    def url(self, label: str, position: int) -> str | None:
        """Some reports number each section's sources from 1, so the nearest entry below counts."""
        listed = self.entries.get(label, {0: None})
        positions = self._positions.get(label, [0])
        return listed[positions[min(bisect_right(positions, position), len(positions) - 1)]]


def split_off_sources(blocks: Sequence[ReportBlock], *, has_notes: bool = False) -> SplitReport:
    report, closing = SplitReport(has_notes=has_notes), _closing_list(blocks, has_notes)
    links = [found for block in blocks for found in re.finditer(LINK, block.text)]
    cited_ids = {
        link["target"]
        for link in links
        if re.fullmatch(r"\W*\d+\W*", link["words"]) or link["target"].startswith("#ref-")
    }
    listing_level, heading = 0, ""
    last_entry: tuple[int, list[str]] = (0, [])
    citing: list[int] = []
    for position, block in enumerate(blocks):
        if block.is_code:
            report.body |= {} if listing_level else {position: block}
            continue
        if block.rows and listing_level:
            block = replace(block, text=re.sub(r"(?m)^\[?(\d+)[.\]]?;", r"[\1]", block.text))
        heading = block.text if block.heading else heading
        if block.is_item and heading.strip().startswith("Limitations") and _ABOUT_A_PAGE.match(block.text.strip()):
            continue
        first_line, _, rest = block.text.partition("\n")
        numbered = _ENTRY.match(block.text)
        if _TITLE.fullmatch(block.text if block.heading else first_line):
            listing_level, block = block.heading or 6, ReportBlock("" if block.heading else rest)
        elif 0 < block.heading <= listing_level or (
            not (numbered or block.is_item) and _CITES_WITHIN.search(block.text)
        ):
            listing_level = 0
        is_listed = numbered and (numbered[1] or not block.text.startswith(f"{numbered[2]}.")) and not block.rows
        is_entry = (
            block.is_footnote or cited_ids.intersection(block.ids) or (is_listed and _url_in(block.text, has_notes))
        )
        is_sentence = block.is_item and not (numbered or block.number) and _ENDS_IN_NUMBER.search(block.text)
        if not (listing_level or is_entry or position >= closing) or (is_sentence and not _url_in(block.text)):
            report.body[position] = block
            citing += [position] * bool(_CITES_BY_NUMBER.search(block.text))
        elif urls := _entries(block, has_notes):
            last_entry = position, list(urls)[-1:] if _ENTRY.search(block.text) else list(urls)
            for label, url in urls.items():
                listed = report.entries.setdefault(label, {})
                if listed and url and _completes(block, listed[first := next(reversed(listed))], first, citing):
                    listed[first] = url
                listed[position] = url
                if len(urls) == 1 and (working := working_in(block.text)):
                    report.workings[label] = working
        else:
            # An entry may give its URL in a paragraph or a bullet of its own.
            at, labels = last_entry
            for label in labels:
                report.entries[label][at] = report.entries[label][at] or _url_in(block.text, has_notes)
    return report


def _completes(entry: ReportBlock, url: str | None, position: int, citing: Sequence[int]) -> bool:
    """Whether it gives the address of the entry with its number at `position`. Sonar lists titles, then addresses."""
    above = bisect_left(citing, position)
    between = len(citing) - above
    if re.match(rf"\W*+\d*+\W*+{BARE_URL}\s*(?:$|\n)", without_marks(entry.text)):
        # A closing remark may stand between the two lists, but not a section with sources of its own.
        return 3 * between < above or (url is None and between <= above)
    return url is None and not between


def as_url(address: str, has_notes: bool = False) -> str | None:
    """None for a link within the report or its site, which cites nothing. With notes, a path is a file's."""
    if address.lower().startswith("doi:"):
        return f"https://doi.org/{address[4:].strip()}"
    if re.match(r"https?://www\.google\.com/url\?", address):
        # Google Docs exports each link through its own redirect.
        address = parse_qs(urlsplit(address).query).get("q", [address])[0]
    is_path = has_notes and not re.match(r"[a-z][\w+.-]+:|#|$", address, re.I)
    return address.partition("#")[0] if is_path or re.match(r"https?://|file:", address, re.I) else None


def _closing_list(blocks: Sequence[ReportBlock], has_notes: bool) -> int:
    """Where a last, untitled, numbered list of links starts, if the text before it cites by number."""
    start = end = len(blocks) - sum(block.is_footnote for block in blocks)
    while start and ((last := blocks[start - 1]).number is not None or _ENTRY.match(last.text)):
        if _ends_in_link(last.text) or not any(_entries(last, has_notes).values()):
            break
        start -= 1
    cites_by_number = any(_CITES_BY_NUMBER.search(block.text) for block in blocks[:start])
    return start if start < end and cites_by_number else len(blocks)


def _ends_in_link(text: str) -> bool:
    link = _ENDS_IN_LINK.search(text)
    return bool(link and sum(map(str.islower, text[: link.start()].split())) > 2)


def _entries(block: ReportBlock, has_notes: bool) -> dict[str, str | None]:
    """In plain text, a whole list is one block with an entry on each line."""
    labels = [*block.ids, *([str(block.number)] if block.number is not None else [])]
    url = _url_in(block.text, has_notes)
    urls: dict[str, str | None] = dict.fromkeys(labels, url)
    entries = list(_ENTRY.finditer(block.text))
    for entry, end in zip(entries, [*(entry.start() for entry in entries[1:]), len(block.text)], strict=False):
        urls[str(int(entry[1] or entry[2]))] = _url_in(block.text[entry.start() : end], has_notes)
    if block.is_item and block.number is None and not _ENTRY.match(block.text):
        # A brief in a terminal has each source after a bullet, with all its numbers.
        for first, last in re.findall(r"\b(\d{1,3})(?:-(\d{1,3}))?(?=[\d,\s-]{0,200}\])", without_marks(block.text)):
            urls |= dict.fromkeys(map(str, range(int(first), int(last or first) + 1)), url)
    return urls


def _url_in(text: str, has_notes: bool = False) -> str | None:
    """Wikipedia's references link the author's and the publisher's own articles too."""
    addresses = (found["target"] or found["bare"] or "" for found in _ADDRESS.finditer(text))
    if urls := [url for address in addresses if (url := as_url(address, has_notes))]:
        return min(urls, key=lambda url: "/wiki/" in url)
    if paper := _ARXIV.search(text):
        return f"https://arxiv.org/abs/{paper[1]}"
    file = _FILE.search(_ENTRY.sub("", without_marks(text))) if has_notes else None
    return file[0] if file else None
