"""Flattens the visible part of an HTML tree into paragraphs, headings, code, table rows and definition terms."""

import re

from selectolax.lexbor import LexborNode

from footnoted_tools.reading.html.roles import roles_in
from footnoted_tools.reading.html.structure import LINE_BREAK, PLAIN, Block, Box, Kind, Run, Style
from footnoted_tools.reading.html.tables import is_data_table, read_rows
from footnoted_tools.reading.html.visibility import NEVER_TEXT, Attributes, Visibility

_PLAIN_BLOCKS = frozenset(
    "address article aside blockquote caption center details div dl fieldset figcaption figure footer form header "
    "hgroup hr legend main nav noscript p section summary tbody td tfoot th thead tr ul".split()
)
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_BLOCKS = _PLAIN_BLOCKS | _HEADINGS | {"ol", "li", "dt", "dd", "pre", "table"}
_MARKS = {"code": "`", "kbd": "`", "tt": "`", "samp": "`", "b": "**", "strong": "**", "em": "*"}
_FURNITURE_ROLES = frozenset(("navigation", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar"))
_RUN_TOGETHER = re.compile(r"[a-z\d%:][A-Z$€£]|\d\d|[.?!][A-Z]")
# Python's recursion limit is near; deeper markup is read as plain text.
_MAX_DEPTH = 200
_MAX_INDENT = 40


class BlockReader:
    """`strict` leaves out what declares itself a menu, a footer or a dialog."""

    def __init__(self, body: LexborNode, visibility: Visibility, *, strict: bool) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        """Inner ones before the ones that hold them."""
        self._visibility = visibility
        self._strict = strict
        self._run = Run()
        self._style = PLAIN
        self._in_one_line = False
        self._tag, self._path = "body", 0
        self._indent, self._marker, self._number = 0, "", 0
        self._roles_of_run: tuple[Run, int, int] | None = None
        self._read_children(body, 0)
        self._end_block()
        self._add_box(0, 0, "body")

    def _read_children(self, node: LexborNode, depth: int) -> None:
        child, previous = node.first_child, ""
        while child is not None:
            tag = child.tag or "-"
            if tag == "-text":
                self._write(child.text_content or "")
            elif tag[0] != "-" and tag not in NEVER_TEXT:
                self._read_element(child, tag, depth + 1, follows_element=previous in ("span", "a", "time"))
            child, previous = child.next, tag

    def _read_element(self, node: LexborNode, tag: str, depth: int, *, follows_element: bool) -> None:
        attributes = node.attributes
        if (attributes and self._visibility.hides(node, attributes)) or self._is_furniture(node, tag, attributes):
            if tag in _BLOCKS:
                self._write(" ")
            return
        if depth > _MAX_DEPTH:
            self._read_flat(node)
        elif tag == "br":
            self._break_line()
        elif tag not in _BLOCKS:
            self._read_inline(node, tag, attributes, depth, follows_element)
        elif self._in_one_line:
            self._write(" ")
            self._read_children(node, depth)
            self._write(" ")
        else:
            self._end_block()
            first, outer, roles = len(self.blocks), (self._tag, self._path), _roles(tag, attributes)
            self._tag, self._path = tag, hash((self._path, tag, roles))
            if tag in _PLAIN_BLOCKS:
                self._read_children(node, depth)
            else:
                self._read_block(node, tag, attributes, depth)
            self._end_block()
            self._tag, self._path = outer
            if len(self.blocks) > first:
                self._add_box(first, roles, tag)

    def _is_furniture(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        if tag == "button":
            # Unless it is the question of a folded answer.
            return self._tag not in _HEADINGS and not node.text().rstrip().endswith(("?", "？"))
        declared = tag in ("nav", "footer") or attributes.get("role") in _FURNITURE_ROLES
        # An unclosed <nav> takes in the rest of the page.
        return declared and self._strict and node.css_first("main, h1") is None

    def _read_inline(self, node: LexborNode, tag: str, attributes: Attributes, depth: int, follows: bool) -> None:
        outer, run, first = self._style, self._run, len(self.blocks)
        start = len(run.parts)
        opens_run = not start or (start < 4 and "".join(run.parts).isspace())
        if tag == "a" and (link := attributes.get("href")):
            self._style = Style(link, outer.mark)
        elif tag in _MARKS and outer.mark != "`":
            self._style = Style(outer.link, _MARKS[tag])
        self._read_children(node, depth)
        self._style = outer
        if len(self.blocks) > first:
            self._add_box(first + (not opens_run), _roles(tag, attributes), tag)
        elif len(run.parts) > start:
            if opens_run and attributes:
                self._roles_of_run = (run, len(run.parts), _roles(tag, attributes))
            elif follows and start and outer.mark != "`":
                # Style sheets set such neighbours apart, as in <span>12</span><span>99</span>.
                edges = run.parts[start - 1][-1:] + run.parts[start][:1]
                if _RUN_TOGETHER.fullmatch(edges) and len(run.parts[start - 1]) > 1 and self._tag != "dt":
                    run.parts[start] = f" {run.parts[start]}"

    def _read_block(self, node: LexborNode, tag: str, attributes: Attributes, depth: int) -> None:
        if tag in _HEADINGS:
            self._add("heading", [self._one_line(node, depth)])
        elif tag == "pre":
            self._read_code(node)
        elif tag == "ol":
            start, outer = attributes.get("start") or "", self._number
            self._number = int(start) if start.isdecimal() and len(start) < 4 else 1
            self._read_children(node, depth)
            self._number = outer
        elif tag == "li":
            is_numbered = node.parent is not None and node.parent.tag == "ol"
            self._read_indented(node, f"{self._number}. " if is_numbered else "- ", depth)
            self._number += is_numbered
        elif tag == "dt":
            self._read_term(node, depth)
        elif tag == "dd":
            self._read_indented(node, ":   " if self.blocks and self.blocks[-1].kind == "term" else "    ", depth)
        elif is_data_table(node):
            self._read_table(node, depth)
        else:
            self._read_children(node, depth)

    def _read_indented(self, node: LexborNode, marker: str, depth: int) -> None:
        outer = self._indent
        # A definition that opens with a list keeps both markers on its first line.
        self._marker = (self._marker if self._marker.startswith(":") else "") + marker
        self._indent = min(outer + len(marker), _MAX_INDENT)
        self._read_children(node, depth)
        self._end_block()
        self._indent, self._marker = outer, ""

    def _read_term(self, node: LexborNode, depth: int) -> None:
        run, last = self._one_line(node, depth), self.blocks[-1] if self.blocks else None
        if last and last.kind == "term" and last.indent == self._indent and len(last.text) < 300 and run.text():
            last.text += f", {run.text()}"
            last.runs.append(run)
        else:
            self._add("term", [run])

    def _read_code(self, node: LexborNode) -> None:
        code = "".join(self._visible_text(node, line_tags=("br", "div"))).strip("\n").rstrip()
        self._add("code", [], code)

    def _read_flat(self, node: LexborNode) -> None:
        self._write("".join(self._visible_text(node, line_tags=(*_BLOCKS, "br"))))

    def _visible_text(self, node: LexborNode, line_tags: tuple[str, ...]) -> list[str]:
        """Without recursion, and with its whitespace."""
        parts: list[str] = []
        pending = [node]
        while pending:
            current = pending.pop()
            tag = current.tag or "-"
            if tag == "-text":
                parts.append(current.text_content or "")
            elif tag[0] != "-" and tag != "button" and (current is node or self._is_shown(current)):
                if tag in line_tags and (tag == "br" or (parts and not parts[-1].endswith("\n"))):
                    parts.append("\n")
                pending += reversed(list(current.iter(include_text=True)))
        return parts

    def _is_shown(self, node: LexborNode) -> bool:
        tag = node.tag or "-"
        return tag[0] != "-" and tag not in NEVER_TEXT and not self._visibility.hides(node, node.attributes)

    def _read_table(self, table: LexborNode, depth: int) -> None:
        if (caption := next((child for child in table.iter() if child.tag == "caption"), None)) is not None:
            self._add("paragraph", [self._one_line(caption, depth)] if self._is_shown(caption) else [])
        number = len(self.blocks)
        for cells, is_header in read_rows(table, lambda cell: self._one_line(cell, depth), self._is_shown):
            if any(texts := [cell.text() for cell in cells]):
                self._add("row", cells, " | ".join(texts))
                self.blocks[-1].table, self.blocks[-1].is_header = number, is_header

    def _one_line(self, node: LexborNode, depth: int) -> Run:
        self._in_one_line = True
        self._read_children(node, depth)
        run, self._run, self._in_one_line = self._run, Run(), False
        return run

    def _write(self, text: str) -> None:
        run = self._run
        if run.parts or not text.isspace():
            run.parts.append(text)
            run.styles.append(self._style)

    def _break_line(self) -> None:
        if self._in_one_line:
            self._write(" ")
        elif "".join(self._run.parts[-2:]).rstrip().endswith(LINE_BREAK):
            # Two line breaks in a row are how older pages end a paragraph.
            self._end_block()
        else:
            self._write(LINE_BREAK)

    def _end_block(self) -> None:
        run = self._run
        if not run.parts:
            return
        self._run, first = Run(), len(self.blocks)
        self._add("paragraph", [run])
        # An inline element that is all of its block names it, as in <span class="caption">.
        if (named := self._roles_of_run) and named[0] is run and not "".join(run.parts[named[1] :]).strip():
            self._add_box(first, named[2], self._tag)

    def _add(self, kind: Kind, runs: list[Run], text: str = "") -> None:
        if text := text or (runs[0].text() if runs else ""):
            marker, self._marker = self._marker if self._marker.strip() else "", ""
            self.blocks.append(Block(kind, text, runs, self._tag, self._path, self._indent, marker))

    def _add_box(self, first: int, roles: int, tag: str) -> None:
        last, inner = len(self.blocks), self.boxes[-1] if self.boxes else None
        if inner and inner.first == first and inner.last == last:
            inner.roles |= roles
        elif first < last:
            self.boxes.append(Box(first, last, roles, tag))


def _roles(tag: str, attributes: Attributes) -> int:
    roles = roles_in(f"<{tag}>")
    # A manual makes the ids of its sections from their headings, as in id="cookies".
    for name in ("class", "role", "itemprop", "id") if tag in ("div", "ul") else ("class", "role", "itemprop"):
        if value := attributes.get(name):
            roles |= roles_in(value)
    return roles
