"""Reads a draft, which is Markdown with passage labels, into blocks of statements."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, pairwise
from typing import TYPE_CHECKING, Literal

from footnoted.brief import DISAGREEMENTS, NOT_FOUND, BlockKind, Cell
from footnoted.write.inline import Label, markdown_parser, merged, read_inline, storable
from footnoted_tools.text.outline import Span
from footnoted_tools.text.sentences import sentence_spans
from footnoted_tools.text.words import count_words

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

# A list that goes on after this line would be read as more of its paragraph.
_LABEL_UNDER_CODE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[ \t]*\n[ \t]*\[[^\[\]\n]*\][ \t]*\n", re.M)
_NO_GAP = re.compile(r"(?:none|nothing|n/a)\W*", re.I)
_SHORTEST_SENTENCE = 3
_LOWEST_HEADING = 4


@dataclass(eq=False)
class Statement:
    """What is checked as one."""

    text: str
    """Plain, apart from code spans."""
    kind: Literal["sentence", "cell", "code", "heading"] = "sentence"
    label: Label = field(default_factory=Label)
    is_label_borrowed: bool = False
    """From the end of its paragraph, its row or its lead-in. A heading has those of all that it heads."""
    bold: list[Span] = field(default_factory=list)
    cell: Cell | None = None
    introduces: bool = False
    """It is a lead-in, or bold words that stand for a heading. Like a heading, it may state nothing."""

    @property
    def in_full(self) -> str:
        return str(self.cell) if self.cell else self.text

    def borrow(self, label: Label) -> None:
        if not self.label.passages and label.passages:
            label = replace(label, is_conclusion=label.is_conclusion or self.label.is_conclusion)
            self.label, self.is_label_borrowed = replace(label, working=self.label.working), True


@dataclass(eq=False)
class DraftBlock:
    kind: BlockKind
    level: int = 0
    """Of a heading, from 2. For any other block, how many list items it stands in."""
    parts: list[Statement] = field(default_factory=list)
    rows: list[list[Statement]] = field(default_factory=list)
    number: int | None = None
    language: str = ""

    @property
    def statements(self) -> list[Statement]:
        return [one for one in (*self.parts, *(cell for row in self.rows for cell in row)) if _has_words(one)]


@dataclass(frozen=True)
class ParsedDraft:
    blocks: list[DraftBlock]
    not_found: list[Statement]
    """What the writer lists under that heading."""
    says_what_is_missing: bool = False
    """It has that heading, if only to say that nothing is."""

    @property
    def statements(self) -> list[Statement]:
        return [one for block in self.blocks for one in block.statements]


def parse_draft(markdown: str) -> ParsedDraft:
    text = _LABEL_UNDER_CODE.sub("\\g<0>\n", storable(markdown.replace("\r\n", "\n").lstrip("\ufeff")))
    blocks = list(_blocks(_nodes(text), 0))
    _mark_introductions(blocks)
    kept, not_found, gaps_level, says_what_is_missing = [], [], 0, False
    for block in _with_levels(share_labels(blocks)):
        words = " ".join(one.text for one in block.statements)
        if block.kind != "item" and words.casefold().rstrip(":.") == NOT_FOUND.casefold():
            gaps_level = block.level if block.kind == "heading" else _LOWEST_HEADING
            says_what_is_missing = True
        elif block.kind == "heading" and (not gaps_level or block.level <= gaps_level):
            kept.append(block)
            gaps_level = 0
        elif not gaps_level or _cited_in([block]).passages:
            kept.append(block)
        elif block.kind != "heading" and words and not (_NO_GAP.fullmatch(words) or words.endswith(":")):
            not_found.append(Statement(words, "heading"))
    _label_headings(kept)
    return ParsedDraft(kept, not_found, says_what_is_missing)


def in_sections(opening: str, bodies: Mapping[str, str]) -> ParsedDraft:
    """Parts that were written apart, by heading. What the opening has under headings of its own comes last."""
    first, blocks, not_found = parse_draft(opening), list[DraftBlock](), list[Statement]()
    for heading, body in bodies.items():
        draft = parse_draft(body)
        own = draft.blocks[_opens_with_title(draft.blocks, heading) :]
        top = min((block.level for block in own if block.kind == "heading"), default=0)
        for block in (block for block in own if block.kind == "heading"):
            block.level = min(block.level - top + 3, _LOWEST_HEADING)
        title = Statement(heading, "heading")
        title.borrow(_cited_in(own))
        blocks += [DraftBlock("heading", 2, [title]), *own]
        not_found += draft.not_found
    answer = first.blocks[_opens_with_title(first.blocks, "") :]
    end = next((at for at, block in enumerate(answer) if block.kind == "heading"), len(answer))
    if first.says_what_is_missing:
        return replace(first, blocks=[*answer[:end], *blocks, *answer[end:]])
    return ParsedDraft([*answer[:end], *blocks, *answer[end:]], not_found, bool(not_found))


def _opens_with_title(blocks: Sequence[DraftBlock], heading: str) -> bool:
    """Writers give one though they are told not to. Above the answer, any heading is one."""
    if not blocks or blocks[0].kind != "heading":
        return False
    text, peers = blocks[0].parts[0].text, [one for one in blocks if (one.kind, one.level) == ("heading", 2)]
    return text != DISAGREEMENTS and (not heading or text.casefold() == heading.casefold() or peers == [blocks[0]])


def parse_correction(markdown: str, original: Statement) -> list[Statement]:
    """What takes the place of one statement. It keeps that one's passages unless it names others."""
    if original.kind == "sentence":
        found = [one for one in parse_draft(markdown).statements if one.kind == "sentence"]
    else:
        found = [one for one in [_whole(storable(markdown).strip("#| "))] if _has_words(one)]
    for one in found:
        if cell := original.cell:
            one.text = one.text.removeprefix(str(cell.model_copy(update={"value": ""})))
            one.cell, one.bold = cell.model_copy(update={"value": one.text}), []
        one.kind, one.introduces = original.kind, original.introduces and one.text.endswith((":", "："))
        one.borrow(original.label)
    return found


def _nodes(markdown: str) -> list["SyntaxTreeNode"]:
    from markdown_it.tree import SyntaxTreeNode

    # Each line is read by `read_inline`. Here its emphasis could only nest the tree past Python's limit.
    return SyntaxTreeNode(markdown_parser("inline").parse(markdown)).children


def _blocks(nodes: Sequence["SyntaxTreeNode"], level: int) -> Iterator[DraftBlock]:
    for node in nodes:
        if node.type == "heading":
            heading = replace(_whole(node.children[0].content), kind="heading", bold=[])
            yield from [DraftBlock("heading", int(node.tag[1]), [heading])] * _has_words(heading)
        elif node.type == "paragraph" and (table := _as_table(node.children[0].content)):
            yield from _blocks(table, level)
        elif node.type == "paragraph":
            yield DraftBlock("paragraph", level, sentences_in(*read_inline(node.children[0].content)))
        elif node.type == "fence" and node.content.strip():
            language = node.info.split()[0] if node.info.split() else ""
            yield DraftBlock("code", level, [Statement(node.content.strip("\n"), "code")], language=language)
        elif node.type == "table":
            rows = [
                [_whole(cell.children[0].content) for cell in row.children] for row in node.walk() if row.type == "tr"
            ]
            yield DraftBlock("table", level, rows=table_of(rows))
        elif node.type in ("bullet_list", "ordered_list"):
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                inside = list(_blocks(item.children, level + 1))
                first = inside.pop(0).parts if inside and inside[0].kind == "paragraph" else []
                own = DraftBlock("item", level + 1, first, number=number if node.type == "ordered_list" else None)
                yield from [own, *inside] * bool(first or inside)
        else:
            yield from _blocks(node.children, level)


def _as_table(paragraph: str) -> list["SyntaxTreeNode"]:
    """Rows that lack the rule under their header."""
    header, *rows = paragraph.split("\n")
    if not rows or not all(line.lstrip().startswith("|") for line in (header, *rows)):
        return []
    rule = "|---" * len(re.split(r"(?<!\\)\|", header.strip().strip("|")))
    nodes = _nodes("\n".join([header, rule, *rows]))
    return nodes if nodes[0].type == "table" else []


def _mark_introductions(blocks: Sequence[DraftBlock]) -> None:
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        heads_items = block.kind == "item" and following and following.kind == "item" and following.level > block.level
        for one in block.parts if block.kind in ("paragraph", "item") else []:
            # In bold and alone, a sentence is an answer that is stressed. Before more text, it is a run-in heading.
            is_stressed = one is block.parts[-1] and one.text.endswith((".", "!", "。"))
            is_bold = one.bold == [(0, len(one.text))]
            one.introduces = one.text.endswith((":", "：")) or bool((is_bold or heads_items) and not is_stressed)


def _whole(markdown: str) -> Statement:
    text, labels, bold = read_inline(markdown)
    return Statement(text, label=merged(label for _, label in labels), bold=bold)


def sentences_in(text: str, labels: Sequence[tuple[int, Label]], bold: Sequence[Span]) -> list[Statement]:
    """A label before the first word makes a statement with no text, which belongs to the block above."""
    spans: list[Span] = []
    words = 0.0
    for start, end in sentence_spans(text):
        # A fragment such as "No." can be checked only with the sentence that explains it.
        goes_on = bool(spans) and words < _SHORTEST_SENTENCE
        words = words * goes_on + count_words(text[start:end])
        spans.append((spans.pop()[0] if goes_on else start, end))
    found, starts = [Statement(""), *(Statement(text[start:end]) for start, end in spans)], [one for one, _ in spans]
    for first, last in bold:
        for at in range(max(bisect_left(starts, first) - 1, 0), bisect_left(starts, last)):
            start, end = spans[at]
            if max(first, start) < min(last, end):
                found[at + 1].bold.append((max(first, start) - start, min(last, end) - start))
    # On either side of the full stop, a label belongs to the last sentence that starts before it.
    for at, own in groupby(labels, lambda placed: bisect_left(starts, placed[0])):
        found[at].label |= merged(label for _, label in own)
    return found if found[0].label.passages else found[1:]


def table_of(rows: list[list[Statement]]) -> list[list[Statement]]:
    header, *body = rows
    for row in body:
        shared = merged(cell.label for cell in row).passages
        for column, cell in enumerate(row):
            cell.borrow(Label(header[column].label.passages + shared))
    # A column that held only labels has done its work.
    kept = [column for column in range(len(header)) if not column or any(row[column].text for row in body)]
    header, *body = ([row[column] for column in kept] for row in rows)
    for heading in [*header, *(row[0] for row in body if len(kept) > 1)]:
        heading.kind = "heading"
    for row in body:
        for column, cell in enumerate(row[1:], 1):
            cell.kind = "cell"
            cell.cell = Cell(corner=header[0].text, row=row[0].text, column=header[column].text, value=cell.text)
    return [header, *body]


def share_labels(blocks: list[DraftBlock]) -> list[DraftBlock]:
    """A statement with no label takes the nearest one that can be meant for it."""
    served = 0
    for position, block in enumerate(blocks):
        if block.parts and not block.parts[0].text:
            label = block.parts.pop(0).label
            if position and blocks[position - 1].kind == "code":
                blocks[position - 1].parts[0].label |= label
            elif position and not block.parts:
                _label_above(blocks[served:position], label)
                served = position
            elif block.parts:
                block.parts[0].label |= label
        following = last = Label()
        for one in reversed(block.parts):
            if one.label.passages:
                following, last = one.label, last if last.passages else one.label
            else:
                one.borrow(following | Label(last.passages))
    # A step and its code share a label, on whichever it stands, and whether or not the code is indented.
    for block, following_block in pairwise(blocks):
        if following_block.kind == "code" and block.kind in ("paragraph", "item"):
            for one in block.parts:
                one.borrow(following_block.parts[0].label)
            following_block.parts[0].borrow(_cited_in([block]))
    # By level, the passages of the sentence that introduces what follows.
    introducing: dict[int, Label] = {}
    for block in blocks:
        if block.kind == "heading":
            introducing = {}
            continue
        deepest = block.level - (block.kind == "item")
        introducing = {level: label for level, label in introducing.items() if level <= deepest}
        if block.kind != "paragraph":
            for label in reversed(introducing.values()):
                for one in block.statements:
                    one.borrow(label)
        if block.kind in ("paragraph", "item") and block.parts:
            introducing[block.level] = Label(block.parts[-1].label.passages)
    return [block for block in blocks if block.statements or block.kind == "item"]


def _label_above(above: list[DraftBlock], label: Label) -> None:
    """A label on a line of its own serves the block above it, or the whole of a list."""
    for block in reversed(above):
        if block.kind == "heading" or not (block.level or block is above[-1]):
            return
        for one in block.statements:
            one.borrow(label)
        if not block.level:
            return


def _with_levels(blocks: list[DraftBlock]) -> list[DraftBlock]:
    """The topic is the title, so the writer's own goes, and the sections come under it."""
    levels = [block.level for block in blocks if block.kind == "heading"]
    if blocks and blocks[0].kind == "heading" and levels[0] == 1 and levels.count(1) == 1:
        blocks, levels = blocks[1:], levels[1:]
    ranks = sorted(set(levels))
    for block in blocks:
        if block.kind == "heading":
            block.level = min(2 + ranks.index(block.level), _LOWEST_HEADING)
    return blocks


def _label_headings(blocks: Sequence[DraftBlock]) -> None:
    """What has no label, and need not have one, is checked against all that it heads."""
    for position, (block, below) in enumerate(zip(blocks, _cited_below(blocks), strict=True)):
        own = _cited_in([block])
        for one in chain(*block.rows):
            if one.kind == "heading":
                one.borrow(own)
        # A lead-in may take its subject from the paragraph above it.
        above = [one for one in blocks[position - 1 : position] if "heading" not in (block.kind, one.kind)]
        heads = [one for one in block.parts if one.kind == "heading" or (one.kind == "sentence" and one.introduces)]
        label = merged((own, _cited_in(above), below)) if heads else Label()
        for one in heads:
            if not one.label.passages:
                one.kind = "heading"
                one.borrow(label)


def _cited_below(blocks: Sequence[DraftBlock]) -> list[Label]:
    """For each block, what is cited up to the next heading. For a heading, the next that is not of a lower level."""
    found = []
    ahead = dict.fromkeys(range(2, _LOWEST_HEADING + 1), Label())
    for block in reversed(blocks):
        is_heading, own = block.kind == "heading", _cited_in([block])
        found.append(ahead[block.level if is_heading else _LOWEST_HEADING])
        for level, label in ahead.items():
            ahead[level] = Label() if is_heading and block.level <= level else own | label
    return found[::-1]


def _cited_in(blocks: Sequence[DraftBlock]) -> Label:
    return Label(merged(one.label for block in blocks for one in block.statements).passages)


def _has_words(statement: Statement) -> bool:
    """A tick or a cross in a table says something, and a dash does not."""
    return bool(statement.text.strip("-–—−.… "))
