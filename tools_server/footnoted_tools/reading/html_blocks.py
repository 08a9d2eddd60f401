"""Flattens an HTML tree into paragraphs, headings, code, table rows and definition terms."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborNode

Kind = Literal["paragraph", "heading", "code", "row", "term"]

_BLOCK_TAGS = frozenset(
    "address article aside blockquote caption center details div dl fieldset figcaption figure footer form header "
    "hgroup hr legend main nav p section summary table tbody td tfoot th thead tr".split()
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_INLINE_MARKS = {"code": "`", "kbd": "`", "tt": "`", "b": "**", "strong": "**", "em": "*"}
_SAFE_IN_LINK = "%/:=&?~#+!$,;'@*[]"
_SPACE = re.compile(r"\s+")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))
# Python's recursion limit is near; deeper markup is read as plain text.
_MAX_DEPTH = 200
_MAX_INDENT = 40
_ATOM = re.compile(r"[-−+]?(?:\d+(?:\.\d+)?|[^\W\d])")
_FORMULA = re.compile(r"[-−+]?(?:\d+[a-zA-Z]|[\w.]+(?: ?[-−+*/×^] ?[\w.()^]+)+)")
_MATHML = {"msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mfrac": "{}/{}", "mroot": "{}^(1/{})"}


@dataclass(slots=True)
class HtmlBlock:
    kind: Kind
    text: str
    markdown: str
    link_chars: int = 0
    indent: int = 0
    marker: str = ""
    """What opens a list item or a definition: `- `, `2. ` or `:   `."""
    level: int = 0
    table: int = 0
    header_cells: int = 0


def read_blocks(root: LexborNode, url: str | None) -> list[HtmlBlock]:
    reader = _Reader(url)
    reader.read_children(root, 0)
    reader.end_block()
    return reader.blocks


def spell_out_notation(root: LexborNode) -> None:
    """Put into characters what position alone shows, or 2<sup>32</sup> would read as 232."""
    # Inner elements first.
    for node in reversed(root.css(f"sup, sub, msqrt, {', '.join(_MATHML)}")):
        text, tag = node.text(), node.tag or ""
        if tag == "sup":
            node.replace_with(_superscript(node, text))
        elif tag == "sub":
            if text[:1].isdigit() and node.prev is not None and (node.prev.text() or "")[-1:].isdigit():
                node.insert_before("_")
        elif tag == "msqrt":
            node.replace_with(f"√{_grouped(text)}")
        elif len(parts := [_grouped(child.text()) for child in node.iter()]) == _MATHML[tag].count("{}"):
            node.replace_with(_MATHML[tag].format(*parts))


def _superscript(node: LexborNode, text: str) -> str:
    mark, outer = text.strip(), node.parent
    while outer is not None and outer.tag in ("span", "small", "b", "i"):
        outer = outer.parent
    is_whole_link = outer is not None and outer.tag == "a" and outer.text().strip() == mark
    if mark.startswith("[") or is_whole_link or node.css_first("a[href]") is not None:
        return ""  # A footnote's mark.
    return text.replace(mark, f"^{_grouped(mark)}").lstrip() if _is_exponent(mark) else text


def _is_exponent(text: str) -> bool:
    return len(text) < 80 and bool(_ATOM.fullmatch(text) or _FORMULA.fullmatch(text))


def _grouped(text: str) -> str:
    text = " ".join(text.split())
    return text if _ATOM.fullmatch(text) else f"({text})"


class _Reader:
    def __init__(self, url: str | None) -> None:
        self.blocks: list[HtmlBlock] = []
        self._url = url or ""
        self._text: list[str] = []
        self._markdown: list[str] = []
        self._link_chars = 0
        self._in_link = False
        self._in_code = False
        self._in_one_line = False
        self._indent = 0
        self._marker = ""

    def read_children(self, node: LexborNode, depth: int) -> None:
        child = node.first_child
        while child is not None:
            tag = child.tag or ""
            if tag == "-text":
                self._write(child.text_content or "")
            elif depth > _MAX_DEPTH:
                self._write(child.text(separator=" "))
            elif not tag.startswith("-"):
                self._read_element(child, tag, depth + 1)
            child = child.next

    def end_block(self) -> None:
        if self._text:
            text, markdown, link_chars = self._take()
            # Two line breaks in a row are how older pages end a paragraph.
            for part, marked in zip(text.split("\n\n"), markdown.split("\n\n"), strict=False):
                self._add(HtmlBlock("paragraph", part, marked, link_chars * len(part) // max(len(text), 1)))

    def _read_element(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag == "a":
            self._read_link(node, depth)
        elif tag in _INLINE_MARKS:
            self._read_marked(node, _INLINE_MARKS[tag], depth)
        elif tag == "br":
            self._text.append(" " if self._in_one_line else "\n")
            self._markdown.append(self._text[-1])
        elif tag not in _BLOCK_TAGS and tag not in _HEADINGS and tag not in ("ul", "ol", "li", "dt", "dd", "pre"):
            self.read_children(node, depth)
        elif self._in_one_line:
            self._write(" ")
            self.read_children(node, depth)
            self._write(" ")
        else:
            self.end_block()
            self._read_block(node, tag, depth)
            self.end_block()

    def _read_block(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag in _HEADINGS:
            self._add(HtmlBlock("heading", *self._one_line(node, depth), level=_HEADINGS[tag]))
        elif tag == "pre":
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            code = node.text().strip("\n").rstrip()
            self._add(HtmlBlock("code", code, code))
        elif tag == "ol":
            self._read_numbered(node, depth)
        elif tag == "li":
            self._read_indented(node, "- ", depth)
        elif tag == "dt":
            self._read_term(node, depth)
        elif tag == "dd":
            self._read_indented(node, ":   " if self.blocks and self.blocks[-1].kind == "term" else "    ", depth)
        elif tag == "table" and _is_data_table(node):
            self._read_table(node, depth)
        else:
            self.read_children(node, depth)

    def _read_numbered(self, node: LexborNode, depth: int) -> None:
        start = node.attributes.get("start") or ""
        number = int(start) if start.isdecimal() and len(start) < 4 else 1
        for child in node.iter(include_text=True):
            if child.tag == "-text":
                self._write(child.text_content or "")
            elif child.tag == "li":
                self.end_block()
                self._read_indented(child, f"{number}. ", depth)
                number += 1
            elif not (child.tag or "-").startswith("-"):
                self._read_element(child, child.tag or "", depth + 1)

    def _read_indented(self, node: LexborNode, marker: str, depth: int) -> None:
        outer = self._indent
        # A definition that opens with a list keeps both markers on its first line.
        self._marker = (self._marker if self._marker.startswith(":") else "") + marker
        self._indent = min(outer + len(marker), _MAX_INDENT)
        self.read_children(node, depth)
        self.end_block()
        self._indent, self._marker = outer, ""

    def _read_term(self, node: LexborNode, depth: int) -> None:
        text, markdown, _ = self._one_line(node, depth)
        last = self.blocks[-1] if self.blocks else None
        if text and last and last.kind == "term" and last.indent == self._indent and len(last.text) < 300:
            last.text += f", {text}"
            last.markdown += f", {markdown}"
        else:
            self._add(HtmlBlock("term", text, markdown))

    def _read_table(self, table: LexborNode, depth: int) -> None:
        if (caption := table.css_first("caption")) is not None:
            self._add(HtmlBlock("paragraph", *self._one_line(caption, depth)))
        number = len(self.blocks)
        for index, row in enumerate(table.css("tr")):
            cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
            read = [self._one_line(cell, depth) for cell in cells]
            if not any(text for text, _, _ in read):
                continue
            in_head = row.parent is not None and row.parent.tag == "thead"
            is_header = index == 0 and (in_head or all(cell.tag == "th" or not cell.text().strip() for cell in cells))
            self._add(
                HtmlBlock(
                    "row",
                    " | ".join(text for text, _, _ in read),
                    " | ".join(markdown.replace("|", "\\|") for _, markdown, _ in read),
                    0 if is_header else sum(links for _, _, links in read),
                    table=number,
                    header_cells=len(cells) if is_header else 0,
                )
            )

    def _read_link(self, node: LexborNode, depth: int) -> None:
        href = (node.attributes.get("href") or "").strip()
        was_in_link, self._in_link = self._in_link, self._in_link or bool(href)
        try:
            target = urljoin(self._url, href) if href and not href.lower().startswith(("javascript:", "data:")) else ""
        except ValueError:
            target = ""
        if target and not self._in_code:
            self._read_wrapped(node, "[", f"]({quote(target, safe=_SAFE_IN_LINK)})", depth)
        else:
            self.read_children(node, depth)
        self._in_link = was_in_link

    def _read_marked(self, node: LexborNode, mark: str, depth: int) -> None:
        if self._in_code:
            self.read_children(node, depth)
            return
        self._in_code = mark == "`"
        self._read_wrapped(node, mark, mark, depth)
        self._in_code = False

    def _read_wrapped(self, node: LexborNode, opening: str, closing: str, depth: int) -> None:
        parts, start = self._markdown, len(self._markdown)
        self.read_children(node, depth)
        # If a block ended inside the element, there is no one run of text to wrap.
        if parts is self._markdown and (inner := "".join(parts[start:])).strip() and "\n" not in inner:
            parts[start:] = [inner.replace(inner.strip(), f"{opening}{inner.strip()}{closing}", 1)]

    def _one_line(self, node: LexborNode, depth: int) -> tuple[str, str, int]:
        self._in_one_line = True
        self.read_children(node, depth)
        self._in_one_line = False
        return self._take()

    def _write(self, text: str) -> None:
        text = _SPACE.sub(" ", text)
        self._text.append(text)
        self._markdown.append(text)
        if self._in_link:
            self._link_chars += len(text) - text.count(" ")

    def _take(self) -> tuple[str, str, int]:
        taken = _tidy(self._text), _tidy(self._markdown), self._link_chars
        self._text, self._markdown, self._link_chars = [], [], 0
        return taken

    def _add(self, block: HtmlBlock) -> None:
        if block.text:
            block.indent = self._indent
            block.marker, self._marker = self._marker if self._marker.strip() else "", ""
            self.blocks.append(block)


def _tidy(parts: list[str]) -> str:
    text = "".join(parts)
    if not text.isascii():
        text = text.translate(_INVISIBLE)
    lines = "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()
    return re.sub(r"\n{3,}", "\n\n", lines) if "\n" in lines else lines


def _is_data_table(table: LexborNode) -> bool:
    """As opposed to a table that only lays out the page."""
    if table.css_first("td table, td h1, td h2, td h3") is not None:
        return False
    if table.css_first("th") is not None:
        return True
    rows, cells = table.css("tr"), table.css("td")
    return 1 < len(rows) < len(cells) and all(len(cell.text()) < 600 for cell in cells)
