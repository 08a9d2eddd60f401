"""The block structure of readable text, with offsets.

Readable text is Markdown, plain text, or HTML laid out as Markdown. Markdown libraries give line numbers at best,
and treat indented plain text as code; a citation needs character offsets.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal

Kind = Literal["heading", "paragraph", "item", "row", "code"]
Span = tuple[int, int]

_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([=\-~^])\1{2,}")
_RULE = re.compile(r"[-*_=~+ ]{3,}")
_FENCE = re.compile(r"(`{3,}+)[^`]*|(~{3,}+)[^~]*")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)")
_DEFINITION = re.compile(r":[ \t]+(?=\S)")
_HEADER_RULE = re.compile(r"\|?[ :]*-[-: ]*\|[-:| ]*")
_FRONT_MATTER = re.compile(
    r"\n{0,3}(---|\+\+\+)[ \t]*\n(?:(?:#.*)?\n){0,5}[\"']?[\w-]+(?: [\w-]+)?[\"']?[ \t]*[:=].*\n"
    r"(?:.*\n){0,400}?(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_LINK_DEFINITION = re.compile(r"\[[^\]^]+\]:\s+\S+$")
# AsciiDoc's `ifdef::name[]` and `include::file[]`, and the tags of site generators.
DIRECTIVE = re.compile(r"^(?:[a-z]+::[^\s\[]*\[.*\]|\{%.*%\}|\{\{[<%].*[>%]\}\}|\[!INCLUDE ?\[.*\])$", re.M)
CALLOUT = re.compile(r"note|warning|caution|tip|important|proof", re.I)
"""The label of a box. As a heading it would claim the text after the box too."""
_MAX_NAME = 200
PLACE_MARK = "<!-- at "
"""Opens a slide, a sheet or the like, which is under no heading of the one before. A notebook's cell is."""
ROW_GOES_ON = "|"
"""Fills the further lines of a row that took several in its file, so that the rows below keep their line numbers."""


@dataclass(slots=True)
class Block:
    kind: Kind
    start: int
    end: int
    """The span leaves out a list item's marker and takes in a code block's fences."""
    section: tuple[str, ...]
    """The headings above the block, then the defined terms that it belongs to."""
    lead_in: Span | None = None
    """The block that introduces a list item, or a row's table header."""
    term: str = ""


@dataclass(slots=True)
class _Line:
    indent: int
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def after(self, chars: int) -> "_Line":
        return _Line(self.indent + chars, self.start + chars, self.text[chars:])


@dataclass
class _Parser:
    lines: list[_Line]
    blocks: list[Block] = field(default_factory=list)
    headings: list[tuple[int, str]] = field(default_factory=list)
    terms: list[tuple[int, str]] = field(default_factory=list)
    # For each open list: the indent of its markers, and the block that introduces it.
    lists: list[tuple[int, Span | None]] = field(default_factory=list)
    unclosed: set[str] = field(default_factory=set)

    def read(self, index: int) -> int:
        """Read the block that starts at a line, and return the index of the line after it."""
        line, following = self.lines[index], self._text_at(index + 1)
        if _RULE.fullmatch(line.text) or _LINK_DEFINITION.match(line.text) or self._is_directive(index):
            return index + 1
        if line.text.startswith(PLACE_MARK) and not line.text.startswith(f"{PLACE_MARK}cell"):
            self.headings = []
        if line.text.startswith("<!--") and (last := self._find(index, "-->", whole_line=False)) is not None:
            return last + 1
        if definition := _DEFINITION.match(line.text):
            line = self.lines[index] = line.after(definition.end())
        self.terms = self.terms and [entry for entry in self.terms if entry[0] < line.indent]
        if item := _ITEM.match(line.text):
            lead_in = self._enter_list(line.indent)
            return self._read_text(index, line.after(item.end()), "item", lead_in)
        self.lists = self.lists and [entry for entry in self.lists if entry[0] < line.indent]

        if line.indent < 4 and (heading := _HEADING.fullmatch(line.text)):
            self._add_heading(line, len(heading[1]), heading[2].rstrip(" #") if " #" in heading[2] else heading[2])
            return index + 1
        if _UNDERLINE.fullmatch(following) and len(line.text) < _MAX_NAME and not _FENCE.fullmatch(line.text):
            self._add_heading(line, "=-~^".index(following[0]) + 1, line.text)
            return index + 2
        if _DEFINITION.match(following) and not definition:
            self.terms.append((line.indent, line.text[:_MAX_NAME]))
            return index + 1
        if line.text.startswith("|") or ("|" in line.text and _HEADER_RULE.fullmatch(following)):
            return self._read_table(index)
        return self._read_text(index, line, "paragraph", self.lists[-1][1] if self.lists else None)

    def _read_text(self, index: int, line: _Line, kind: Kind, lead_in: Span | None) -> int:
        fence = _FENCE.fullmatch(line.text)
        if fence and (last := self._find(index + 1, fence[1] or fence[2], whole_line=True)) is not None:
            self._add("code", line.start, self.lines[last].end)
            return last + 1
        while self._continues_paragraph(index + 1):
            index += 1
        self._add(kind, line.start, self.lines[index].end, lead_in)
        return index + 1

    def _continues_paragraph(self, index: int) -> bool:
        text = self._text_at(index)
        if not text or self._is_directive(index):
            return False
        if item := _ITEM.match(text):
            # A wrapped line can begin with a number that ends the sentence before it.
            return not self.lists and text[0].isdigit() and int(item[0].rstrip(".) \t")) != 1
        opens_block = _HEADING.fullmatch(text) or _FENCE.fullmatch(text) or _RULE.fullmatch(text)
        return not (opens_block or text.startswith(("|", "<!--")) or _DEFINITION.match(text))

    def _is_directive(self, index: int) -> bool:
        """An indented one is an example."""
        return not self.lines[index].indent and bool(DIRECTIVE.match(self.lines[index].text))

    def _read_table(self, index: int) -> int:
        header = None
        if _HEADER_RULE.fullmatch(self._text_at(index + 1)):
            header = (self.lines[index].start, self.lines[index].end)
            index += 2
        elif self._text_at(index).startswith("|| ") and self._text_at(index).endswith(" ||"):
            header = (self.lines[index].start + 1, self.lines[index].end - 1)
            index += 1
        while "|" in self._text_at(index):
            if self._text_at(index) != ROW_GOES_ON:
                self._add("row", self.lines[index].start, self.lines[index].end, header)
            index += 1
        return index

    def _enter_list(self, indent: int) -> Span | None:
        self.lists = [entry for entry in self.lists if entry[0] <= indent]
        if not self.lists or self.lists[-1][0] < indent:
            before = self.blocks[-1] if self.blocks else None
            introduces = before and before.kind in ("paragraph", "item") and before.section == self._section()
            self.lists.append((indent, (before.start, before.end) if before and introduces else None))
        return self.lists[-1][1]

    def _find(self, first: int, closing: str, *, whole_line: bool) -> int | None:
        if closing not in self.unclosed:
            for index in range(first, len(self.lines)):
                text = self.lines[index].text
                if closing in text and not (whole_line and text.strip(closing[0])):
                    return index
            # Remembered, or a file full of openings would take quadratic time.
            self.unclosed.add(closing)
        return None

    def _add_heading(self, line: _Line, level: int, name: str) -> None:
        self.headings = [*(entry for entry in self.headings if entry[0] < level), (level, name[:_MAX_NAME])]
        self.terms = []
        self._add("heading", line.start, line.end)

    def _add(self, kind: Kind, start: int, end: int, lead_in: Span | None = None) -> None:
        self.blocks.append(Block(kind, start, end, self._section(), lead_in, self.terms[-1][1] if self.terms else ""))

    def _section(self) -> tuple[str, ...]:
        return tuple(map(itemgetter(1), self.headings + self.terms))

    def _text_at(self, index: int) -> str:
        return self.lines[index].text if index < len(self.lines) else ""


def table_row(cells: Iterable[str]) -> str:
    return "| {} |".format(" | ".join(cell.replace("|", "\\|") for cell in cells))


def table_header(cells: Iterable[str]) -> str:
    """A header that needs no rule under it, for a file that has no line to spare for one."""
    return f"|{table_row(cells)}|"


def fence_for(code: str) -> str:
    """One that nothing in the code can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", code))])


def front_matter_end(text: str) -> int:
    found = _FRONT_MATTER.match(text)
    return found.end() if found else 0


def outline(text: str) -> list[Block]:
    parser, index = _Parser(list(_lines(text))), 0
    while index < len(parser.lines):
        index = parser.read(index) if parser.lines[index].text else index + 1
    return parser.blocks


def opening_heading(text: str) -> str:
    """The first block, if it is a heading."""
    first = next((line for line in _lines(text) if line.text), None)
    # Such a line is a heading whatever follows it.
    blocks = outline(text[: first.end] if first and first.indent < 4 and _HEADING.fullmatch(first.text) else text)
    return blocks[0].section[-1] if blocks and blocks[0].kind == "heading" else ""


def _lines(text: str) -> Iterator[_Line]:
    start = front_matter_end(text)
    for line in text[start:].split("\n"):
        margin = len(line) - len(rest := line.lstrip(" \t>"))
        yield _Line(margin and len(line[:margin].expandtabs(4)), start + margin, rest.rstrip())
        start += len(line) + 1
